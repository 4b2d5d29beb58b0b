"""The real data that is timed, from the data folder."""

from typing import Any

import numpy as np
import pandas as pd

from datamodules.england_covid import EnglandCovidDataModule
from datamodules.pems import PeMSDataModule
from datamodules.table import TableDataModule
from datamodules.transfers import TransferDataModule
from zgc_lightning import GraphDataModule, GraphSeries, files


def real() -> dict[str, GraphDataModule]:
    """The four series whose barcodes are timed."""
    root = files.data_dir()
    los_loop = str(root / "los-loop/los_speed.csv"), str(root / "los-loop/los_adj.csv")
    return {
        "PeMSD8": PeMSDataModule("pems08"),
        "Los-loop": TableDataModule(*los_loop, start="2012-03-01", frequency="5min"),
        "England COVID": EnglandCovidDataModule(window=7, horizon=3),
        "AdEx, 1,000 addresses": TransferDataModule(str(root / "transfers/networkadex.txt"), addresses=1000),
    }


class Tiled(GraphDataModule):
    """PeMSD8 repeated in time, and in copies of its roads that each lag the last by a day and an hour."""

    def __init__(self, repeats: int = 1, sensors: int = 170, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.repeats, self.sensors = repeats, sensors

    def load(self) -> GraphSeries:
        """One connected graph: each copy's first sensor is joined to the next copy's."""
        pems = PeMSDataModule("pems08").load()
        assert pems.graph is not None
        copies = range(-(-self.sensors // 170))
        values = np.hstack([np.roll(pems.values[..., 0], 300 * copy, axis=0) for copy in copies])
        roads = np.hstack([pems.graph.edge_index, [[0, 170], [170, 0]]])
        edges = np.hstack([roads + 170 * copy for copy in copies])
        values = np.tile(values[:, : self.sensors], (self.repeats, 1))
        times = pd.date_range("2016-07-01", periods=len(values), freq="5min")
        return GraphSeries(values, times, graph=edges[:, edges.max(0) < self.sensors])
