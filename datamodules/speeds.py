"""The speed benchmarks METR-LA and PEMS-BAY of Li et al. (ICLR 2018)."""

import io
import zipfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from zgc_lightning import Graph, GraphDataModule, GraphSeries, ZgcError, files, limits
from zgc_lightning.data.download import Remote, fetch
from zgc_lightning.tables.edges import read_edges
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.readings import to_readings
from zgc_lightning.tables.table import from_frame

SPEEDS = "deepkashiwa20/DL-Traff-Graph/ccc038aeef05ffd43fab42e0752c8f94b90163a7"
ROADS = "liyaguang/DCRNN/602afd9d767d3aa1c9b3eac51710d6aeee12c227/data/sensor_graph"


class Benchmark(NamedTuple):
    """The two files, the HDF5 group, and the zone if the times follow the clock changes."""

    speeds: Remote
    distances: Remote
    group: str
    timezone: str | None


BENCHMARKS = {
    "metr-la": Benchmark(
        Remote(f"{SPEEDS}/METRLA/metr-la.h5", "7df0003054d1bccd255d38949b2ef011dcadad3f"),
        Remote(f"{ROADS}/distances_la_2012.csv", "759d2bc751c89b91fd63dc1fc8ceba904a85b1c2"),
        "df",
        None,
    ),
    "pems-bay": Benchmark(
        Remote(f"{SPEEDS}/PEMSBAY/pems-bay.zip", "78618384cc8d7e0e0d99fc15b021dad8cbbf4da2"),
        Remote(f"{ROADS}/distances_bay_2017.csv", "7ab39dbef8e7722c733f8cfdfbf3d1d3baef305b"),
        "speed",
        "America/Los_Angeles",
    ),
}


class SpeedDataModule(GraphDataModule):
    """Speeds in miles an hour, split 70/10/20. A zero is a missing reading.

    Args:
        name: The benchmark.
        val_share: The share of the steps that validate.
    """

    name: str

    def __init__(
        self, name: Literal["metr-la", "pems-bay"] = "metr-la", val_share: float = 0.1, **kwargs: Any
    ) -> None:
        super().__init__(val_share=val_share, **kwargs)
        self.name, self.benchmark = name, BENCHMARKS[name]

    def path(self, remote: Remote) -> Path:
        """Where one of the benchmark's files belongs."""
        return files.data_dir() / self.name / Path(remote.address).name

    def download(self) -> None:
        """Fetch the files that are not there."""
        for remote in (self.benchmark.speeds, self.benchmark.distances):
            fetch(remote, self.path(remote))

    def load(self) -> GraphSeries:
        """The speeds, on the paper's graph: a kernel as wide as the deviation of the distances."""
        path = self.path(self.benchmark.speeds)
        if find_spec("h5py") is None:
            raise ZgcError(
                f"{path.name} is read with h5py, which has no build for Python 3.15 yet. Install zgc on 3.14."
            )
        try:
            frame = self._read_speeds(path)
        except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise ZgcError(
                f"{path} is not the benchmark's file ({error}). Delete it, and it is downloaded again."
            ) from None
        readings = to_readings(
            [from_frame(frame, str(path))], TableFormat(timezone=self.benchmark.timezone, missing_values=[])
        )
        roads, lengths = read_edges(
            self.path(self.benchmark.distances), readings.sensors.tolist(), skip_unknown=True
        )
        graph = Graph.from_distances(roads, lengths, width=lengths.std() or None)
        return GraphSeries(
            readings.values, readings.times, readings.sensors, ["speed"], graph, zero_is_missing=True
        )

    def _read_speeds(self, path: Path) -> pd.DataFrame:
        """Read with h5py, since pandas would unpickle. An archive is read in memory, never unpacked."""
        import h5py

        source: Path | io.BytesIO = path
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                member = archive.getinfo(f"{self.name}.h5")
                limits.require_at_most(
                    member.file_size, 2**30, "unpacked bytes", "The real file is far smaller"
                )
                source = io.BytesIO(archive.read(member))
        with h5py.File(source, "r") as file:
            group = file[self.benchmark.group]
            limits.require_at_most(
                group["block0_values"].size, limits.READINGS, "readings", "The real file has far fewer"
            )
            times = pd.DatetimeIndex(group["axis1"][:].astype("datetime64[ns]"))
            return pd.DataFrame(group["block0_values"][:], times, group["axis0"][:].astype(str))
