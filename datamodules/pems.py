"""The PeMS flow benchmarks of Song et al. (AAAI 2020), from Caltrans' 5-minute detector data."""

import zipfile
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from zgc_lightning import Graph, GraphDataModule, GraphSeries, ZgcError, files
from zgc_lightning.data.download import Remote, fetch
from zgc_lightning.tables.edges import read_edges

SOURCE = "guoshnBJTU/ASTGNN/9c2e19b98c4cedf1f35214d8789685b6381b3aad/data"
FEATURES = ["flow", "occupancy", "speed"]


class Benchmark(NamedTuple):
    """The first day, the number of sensors and the blob id of each file."""

    start: str
    sensors: int
    blobs: dict[str, str]


BENCHMARKS = {
    "pems03": Benchmark(
        "2018-09-01",
        358,
        {
            "npz": "b4487154fc9611a3bf9856b0aad34efa610ea8ae",
            "csv": "00dec00c904e85045f41fd5325eccbbbdf30e70d",
            "txt": "4d5aacb57797d3d701a890e7a91d2f7458646531",
        },
    ),
    "pems04": Benchmark(
        "2018-01-01",
        307,
        {
            "npz": "a1a39eac4b86963b1ac22874fd1cc693eb642cd2",
            "csv": "2569623e29fa9685ae230246a20f31741ee6cf01",
        },
    ),
    "pems07": Benchmark(
        "2017-05-01",
        883,
        {
            "npz": "28c547f80eb8804d3e378168c80f77f82db2680a",
            "csv": "0a5a3bb0b5a1510fbe424fe7887f31ea2e178fbc",
        },
    ),
    "pems08": Benchmark(
        "2016-07-01",
        170,
        {
            "npz": "f5f3e84a00417573aa8487fe1e9e8cd13c6026c8",
            "csv": "cf11bea3ff4229d2d900fdcf1085828d25429c88",
        },
    ),
}


class PeMSDataModule(GraphDataModule):
    """Vehicles in 5 minutes. A zero is a reading: it counts in MAE and RMSE, but not in MAPE.

    Args:
        name: The benchmark.
        weights: Every road weighs 1, or the Gaussian kernel of its length.
    """

    name: str

    def __init__(
        self,
        name: Literal["pems03", "pems04", "pems07", "pems08"] = "pems08",
        weights: Literal["connectivity", "distance"] = "connectivity",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.name, self.weights, self.inputs = name, weights, self.inputs or ["flow"]

    def path(self, suffix: str) -> Path:
        """Where one of the benchmark's files belongs."""
        return files.data_dir() / self.name / f"{self.name.upper()}.{suffix}"

    def download(self) -> None:
        """Fetch the files that are not there."""
        for suffix, blob in BENCHMARKS[self.name].blobs.items():
            fetch(Remote(f"{SOURCE}/{self.name.upper()}/{self.path(suffix).name}", blob), self.path(suffix))

    def load(self) -> GraphSeries:
        """The readings, with one channel or three, on the undirected road graph."""
        benchmark, path = BENCHMARKS[self.name], self.path("npz")
        remedy = "Delete it, and it is downloaded again."
        try:
            values = np.atleast_3d(np.load(path, allow_pickle=False)["data"])
        except (ValueError, LookupError, EOFError, zipfile.BadZipFile) as error:
            raise ZgcError(f"{path} is not an npz file with a numeric array `data`. {remedy}") from error
        if values.shape[1:] not in ((benchmark.sensors, 1), (benchmark.sensors, 3)):
            raise ZgcError(
                f"{path} has shape {values.shape}, not (steps, {benchmark.sensors}, 1 or 3). {remedy}"
            )
        named = "txt" in benchmark.blobs
        ids = (
            self.path("txt").read_text("utf-8-sig").split()
            if named
            else list(map(str, range(benchmark.sensors)))
        )
        roads, lengths = read_edges(self.path("csv"), ids)
        roads, lengths = np.hstack([roads, roads[::-1]]), np.tile(lengths, 2)
        return GraphSeries(
            values,
            times=pd.date_range(benchmark.start, periods=len(values), freq="5min"),
            node_ids=ids,
            feature_names=FEATURES[: values.shape[2]],
            graph=Graph.from_distances(roads, lengths, threshold=0)
            if self.weights == "distance"
            else Graph.from_edges(roads),
        )
