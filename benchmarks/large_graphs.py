"""Time and peak memory of the networks of whole graphs, at their default sizes."""

import pandas as pd

from benchmarks.timing import command, header, row, show
from zgc_lightning import files
from zgc_lightning.storage.runs import all_runs

STEPS = 3


def run() -> None:
    """On shifted copies of PeMSD8. The peak is that of a whole short `zgc fit`."""
    header("Networks of whole graphs", "Network", "Sensors", "A step", "Peak")
    root = files.cache_dir() / "large"
    short = f"--trainer.limit_train_batches={STEPS} --trainer.limit_val_batches=1 --trainer.max_epochs=1"
    for network in ("zgcnet", "stgcn", "graph_wavenet"):
        for sensors in (8_600, 12_000):
            data = "--data=benchmarks.sources.Tiled", f"--data.sensors={sensors}"
            _, peak = command("fit", *data, f"--model.network={network}", f"--runs={root}", *short.split())
            seconds = pd.read_csv(all_runs(root)[0].folder / "metrics.csv")["seconds"].iloc[-1]
            row(f"`{network}`", f"{sensors:,}", show(seconds / STEPS), f"{peak:.1f} GB")
