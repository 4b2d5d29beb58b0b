"""Time and peak memory of reading large tables, each in a process of its own."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from zgc_lightning.tables.series import SeriesReader

# The name, the layout, the sensors, the steps, the steps in a file, and whether coordinates give a graph.
CASES = [
    ("Long Parquet, a file a day", "long", 8_600, 35_040, 96, False),
    ("Long Parquet, with coordinates", "long", 100_000, 2_016, 2_016, True),
    ("Wide Parquet, with coordinates", "wide", 100_000, 2_016, 2_016, True),
]
ROWS = 2**20  # in a row group of a long file


def run(share: float = 1) -> None:
    """A `share` below 1 takes that many of the sensors. The files, of up to 2 GB, are made and deleted."""
    from benchmarks.timing import header, row, show

    header("Reading", "Table", "Sensors", "Steps", "Time", "CPU time", "Peak memory", "Times its values")
    for name, layout, sensors, steps, per_file, with_graph in CASES:
        sensors = round(share * sensors)
        with tempfile.TemporaryDirectory() as folder:
            paths = write(Path(folder), layout, sensors, steps, per_file)[: 1 + with_graph]
            output = subprocess.check_output([sys.executable, "-m", "benchmarks.reading", *map(str, paths)])
        seconds, cpu, peak, size = json.loads(output)
        figures = show(seconds), show(cpu), f"{peak / 1e9:.2f} GB", f"{peak / size:.1f}"
        row(name, f"{sensors:,}", f"{steps:,}", *figures)


def write(folder: Path, layout: str, sensors: int, steps: int, per_file: int) -> tuple[Path, Path]:
    """A folder of readings every quarter of an hour, and a file of coordinates.

    Values are float64 and ids are text, as pandas writes them. A long table lacks 2% of its rows.
    """
    random, ids = np.random.default_rng(0), pa.array([f"sensor-{number}" for number in range(sensors)])
    times = pd.date_range("2023-01-01", periods=steps, freq="15min").to_numpy()
    (readings := folder / "readings").mkdir()
    for start in range(0, steps, per_file):
        path, own = readings / f"{start:06}.parquet", times[start : start + per_file]
        if layout == "wide":
            columns = [own, *random.uniform(0, 500, (sensors, len(own))).round(1)]
            parquet.write_table(pa.table(columns, ["time", *ids.to_pylist()]), path)
        else:
            _write_long(path, own, ids, random)
    latitude, longitude = random.uniform(40, 50, (2, sensors))
    pd.DataFrame({"sensor": ids, "lat": latitude, "lon": longitude}).to_csv(
        folder / "places.csv", index=False
    )
    return readings, folder / "places.csv"


def _write_long(path: Path, times: np.ndarray, ids: pa.Array, random: np.random.Generator) -> None:
    schema = pa.schema({"time": pa.timestamp("us"), "sensor": pa.string(), "value": pa.float64()})
    with parquet.ParquetWriter(path, schema) as file:
        for start in range(0, cells := len(times) * len(ids), ROWS):
            rows = np.arange(start, min(start + ROWS, cells))
            step, node = np.divmod(rows[random.random(len(rows)) > 0.02], len(ids))
            values = random.uniform(0, 500, len(step)).round(1)
            file.write_table(pa.table([times[step], ids.take(node), values], schema=schema))


def measure(readings: str, graph: str | None = None) -> tuple[float, float, int, int]:
    """The seconds, the CPU seconds, the whole process's peak bytes, and the values' bytes. Needs Linux."""
    start, cpu = time.perf_counter(), time.process_time()
    series = SeriesReader().read(readings, graph)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    return seconds, cpu, peak, series.values.nbytes


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
