"""Time and peak memory of a default fit and of a forecast, as a Parquet table grows."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import command, header, row, show, side_by_side
from zgc_lightning import files, load

SIZES = (10_000, 2_016, False), (10_000, 20_160, False), (100_000, 2_016, False), (100_000, 2_016, True)


def run() -> None:
    """A fit is the whole command. A forecast is from a loaded model and a DataFrame of the last two days."""
    header("The default network at scale", "Sensors", "Steps", "Graph", "`zgc fit`", "`forecast`")
    folder = files.cache_dir()
    for sensors, steps, placed in SIZES:
        recent = write_city(folder, sensors, steps)
        flags = [f"--data.readings={folder}/city.parquet", *[f"--data.graph={folder}/places.csv"] * placed]
        seconds, peak = command("fit", "--config=table", *flags, f"--runs={folder}/scale")
        (forecast,) = side_by_side(partial(load(runs=folder / "scale").forecast, recent), repeats=3)
        graph = "Coordinates" if placed else "None"
        row(f"{sensors:,}", f"{steps:,}", graph, f"{show(seconds)}, {peak:.1f} GB", show(forecast))


def write_city(folder: Path, sensors: int, steps: int) -> pd.DataFrame:
    """Simulate daily waves whose phase follows the place, every 5 minutes. Returns the last two days."""
    random = np.random.default_rng(0)
    places, ids = random.random((2, sensors), np.float32), [f"s{i}" for i in range(sensors)]
    values = np.sin(np.arange(steps, dtype=np.float32)[:, None] * np.float32(np.pi / 144) + 3 * places[0])
    values += 2 + 0.2 * random.standard_normal(values.shape, np.float32)
    values *= random.lognormal(4, 1, sensors).astype(np.float32)
    table = pd.DataFrame(values, pd.date_range("2024-01-01", periods=steps, freq="5min", name="time"), ids)
    table.to_parquet(folder / "city.parquet", use_dictionary=False)
    pd.DataFrame({"id": ids, "lat": 48 + places[0], "lon": 11 + places[1]}).to_csv(
        folder / "places.csv", index=False
    )
    return table[-576:].copy()
