"""Time and peak memory of whole commands, as the series grows."""

import pandas as pd

from benchmarks.timing import command, header, row, show
from zgc_lightning import files, runs

STEPS = 6


def run() -> None:
    """The published network at batch 16. Each time includes starting Python and reading the data."""
    header("Scale", "Steps", "Sensors", "`prepare`", "Training step", "`predict`")
    root = files.cache_dir() / "scale"
    for repeats, sensors in [(1, 170), (10, 170), (1, 1700), (1, 8600)]:
        data = ["--data=benchmarks.sources.Tiled", f"--data.repeats={repeats}", f"--data.sensors={sensors}"]
        cells = [command("prepare", *data)]
        if sensors < 8600:
            limits = f"--trainer.limit_train_batches={STEPS}", "--trainer.limit_val_batches=2"
            _, peak = command("fit", *data, f"--runs={root}", "--trainer.max_epochs=2", *limits)
            epoch = pd.read_csv(runs.all_runs(root)[0].folder / "metrics.csv")["seconds"].iloc[-1]
            cells += [
                (epoch / STEPS, peak),
                command("predict", f"--runs={root}", f"--output={root}/forecast.csv"),
            ]
        texts = [f"{show(seconds)}, {peak:.2f} GB" for seconds, peak in cells]
        row(f"{17_856 * repeats:,}", f"{sensors:,}", *texts, *["-"] * (3 - len(texts)))
