"""What a user waits for: whole commands on a small table, beside Python's import of torch and pandas."""

import subprocess
import sys
from functools import partial

import pandas as pd

from benchmarks.timing import command, header, row, show, side_by_side
from datamodules.demo import DemoDataModule
from zgc_lightning import files


def run() -> None:
    """On the demo's readings, as a CSV file."""
    series, folder = DemoDataModule().load(), files.cache_dir()
    table, runs = folder / "readings.csv", f"--runs={folder}/commands"
    pd.DataFrame(series.values[..., 0], series.times, series.node_ids).to_csv(table, index_label="time")
    fit, _ = command("fit", "--config=table", f"--data.readings={table}", runs)
    commands = {
        "--help": [],
        "runs": [runs],
        "predict": [runs, f"--input={table}", f"--output={folder}/forecast.csv"],
        "impute": [runs, f"--input={table}", f"--output={folder}/filled.csv"],
        "anomalies": [runs, f"--input={table}", f"--output={folder}/anomalies.csv"],
        "test": [runs],
        "report": [runs],
    }
    imports = partial(subprocess.run, [sys.executable, "-c", "import torch, pandas"], check=True)
    works = (partial(command, name, *flags) for name, flags in commands.items())
    floor, *times = side_by_side(imports, *works, repeats=3, warm=False)
    header(f"Commands, {len(series):,} steps of {len(series.node_ids)} sensors", "Command", "Time", "Ratio")
    row('`python -c "import torch, pandas"`', show(floor), "")
    for name, seconds in zip([*commands, "fit"], [*times, fit], strict=True):
        row(f"`zgc {name}`", show(seconds), f"{seconds / floor:.2f}")
