"""From recent readings to a dated forecast, with nothing but a checkpoint."""

import os
from typing import Any

import numpy as np
import pandas as pd
import torch

from zgc_lightning import runs
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.data.windows import Windows
from zgc_lightning.data.zigzag import SeriesTopology
from zgc_lightning.forecaster import Forecaster
from zgc_lightning.tables.recent import Files, RecentReader


def load(run_or_checkpoint: str | os.PathLike[str] = "best") -> Predictor:
    """Open `best`, `last`, a run folder or a checkpoint file."""
    path = runs.find_checkpoint(run_or_checkpoint)
    own_network = runs.Run(path.parent).settings().get("model", {}).get("network")
    return Predictor(Forecaster.load_from_checkpoint(path, own_network))


class Predictor:
    """A fitted model, which `zgc_lightning.load` returns."""

    def __init__(self, forecaster: Forecaster) -> None:
        self.forecaster, self.schema = forecaster, forecaster.schema

    def forecast(
        self, readings: pd.DataFrame | Files | GraphSeries, graph: Any = None, **form: Any
    ) -> pd.DataFrame:
        """The steps after the last reading, as `time, sensor, step, forecast, lower, upper`.

        With several targets, a column `feature` follows `sensor`.

        Args:
            readings: At least a window of readings: a wide or long table, files of such, or a series.
            graph: If the graph changes, a dated edge list (a table or a file), or a graph for each step.
            form: Fields of `TableFormat`, where the readings differ from the files of the fit.
        """
        reader = RecentReader(self.schema, self.forecaster.takes("zigzag") or self.schema.topology.hops > 0)
        series = readings if isinstance(readings, GraphSeries) else reader.read(readings, graph, form)
        return self._forecast(reader.aligned(series))

    @torch.inference_mode()
    def _forecast(self, series: GraphSeries) -> pd.DataFrame:
        schema, forecaster = self.schema, self.forecaster
        first = len(series) - schema.window
        diagrams = SeriesTopology(series, schema).diagrams(first) if forecaster.takes("zigzag") else None
        windows = Windows(series, schema, diagrams, forecaster.takes("history"), forecaster.typical, first)
        forecast = forecaster(windows.inputs(torch.tensor([len(series)])))
        lower, upper = forecaster.model.intervals(forecast)

        step, node, target = np.indices(forecast.shape[1:]).reshape(3, -1)
        if series.times is None:
            times = pd.RangeIndex(len(series), len(series) + schema.horizon)
        else:
            times = pd.date_range(series.times[-1], periods=schema.horizon + 1, freq=series.times.freq)[1:]
        columns = {
            "time": times[step],
            "sensor": pd.Index(schema.targets if schema.graph_level else schema.node_ids)[node],
        }
        if len(schema.targets) > 1:
            columns["feature"] = pd.Index(schema.targets)[target]
        values = {"forecast": forecast, "lower": lower, "upper": upper}
        return pd.DataFrame(
            columns | {"step": step + 1} | {name: part.ravel().numpy() for name, part in values.items()}
        )
