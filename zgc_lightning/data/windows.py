"""Batches of windows, gathered from one copy of the series on the device."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from zgc_lightning.data.history import History, calendar
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries, fill_from_past
from zgc_lightning.data.zigzag import SeriesTopology
from zgc_lightning.networks.base import Inputs
from zgc_lightning.topology.images import render


class Batch(NamedTuple):
    """Inputs and targets in real units. A missing target is NaN. Only scoring needs baselines."""

    inputs: Inputs
    y: Tensor
    seasonal: Tensor | None = None


def with_neighbourhoods(readings: np.ndarray, series: GraphSeries, schema: Schema) -> np.ndarray:
    """The readings of a series' last steps, with their neighbourhoods' features if `hops` is set."""
    if not schema.topology.hops:
        return readings
    local = SeriesTopology(series, schema).local_features(len(series) - len(readings))
    return np.concatenate([readings, local], axis=2)


def target_values(series: GraphSeries, schema: Schema) -> np.ndarray:
    """What is forecast, `(time, nodes or 1, targets)`."""
    return series.select(schema.targets) if series.target is None else series.target


class Windows(nn.Module):
    """A window is named by its origin: the row of its first target, one past its last input.

    Args:
        series: The readings.
        schema: The features and the sizes.
        diagrams: `window_diagrams` of the windows from `first` on, if the network takes images.
        history: Whether the network takes history.
        typical: A week that stands in for history before the series.
        first: The row at which the earliest window that will be asked for starts.
    """

    x: Tensor
    y: Tensor
    past: Tensor
    calendar: Tensor
    offsets: Tensor
    diagrams: Tensor | None

    def __init__(
        self,
        series: GraphSeries,
        schema: Schema,
        diagrams: np.ndarray | None = None,
        history: bool = False,
        typical: Tensor | None = None,
        first: int = 0,
    ) -> None:
        super().__init__()
        self.schema, self.with_history, self.first = schema, history, first
        inputs, targets = series.select(schema.inputs), target_values(series, schema)
        x = fill_from_past(inputs)
        self.register_buffer("x", torch.from_numpy(with_neighbourhoods(x[first:], series, schema)))
        self.register_buffer("y", torch.from_numpy(targets))
        self.register_buffer("past", torch.from_numpy(x if inputs is targets else fill_from_past(targets)))
        self.register_buffer("calendar", calendar(series.times, len(series)))
        self.register_buffer("offsets", torch.arange(-schema.window, schema.horizon))
        self.register_buffer("diagrams", None if diagrams is None else torch.from_numpy(diagrams))
        self.history = History(targets, series.times, schema.window, schema.horizon, typical)

    def inputs(self, origins: Tensor) -> Inputs:
        """What is known at these origins."""
        window = self.schema.window
        rows = origins[:, None] + self.offsets
        x = _take(self.x, rows[:, :window] - self.first)
        past, dates = (_take(table, rows[:, :window]) for table in (self.past, self.calendar))
        image = seasons = recent = None
        if self.diagrams is not None:
            image = render(self.diagrams[origins - window - self.first], window, self.schema.topology)
        if self.with_history:
            seasons = torch.cat(self.history.seasons(rows, past[:, -1:]), 1)
            recent = self.history.recent(origins, past[:, -1:])
        return Inputs(x, image, dates, past, seasons, recent)

    def batch(self, origins: Tensor, baselines: bool = False) -> Batch:
        """The inputs and the targets at these origins."""
        ahead = origins[:, None] + self.offsets[self.schema.window :]
        seasonal = self.history.seasons(ahead, self.past[origins - 1, None])[-1] if baselines else None
        return Batch(self.inputs(origins), _take(self.y, ahead), seasonal)


def _take(table: Tensor, rows: Tensor) -> Tensor:
    return table.index_select(0, rows.flatten()).unflatten(0, rows.shape)
