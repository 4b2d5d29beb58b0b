"""How far each reading, and the few after it, depart from what was forecast just before it."""

from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from zgc_lightning.data.graphs import NO_EDGES, Graph
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.features.base import Features
from zgc_lightning.features.profile import strongest
from zgc_lightning.model.calibration import INTERVAL, deviates
from zgc_lightning.model.model import Model

STEPS = 6  # from a reading on, which tell a spike from a shift
SHARED = 0.5  # of the neighbours' departure, which a sensor is expected to follow


class Departures(NamedTuple):
    """Each is `(time, series)`. Distances are in deviations of the forecast.

    Attributes:
        values, expected: The readings, and their one-step forecasts.
        z: The distance between them, which is NaN where there is no reading.
        near: The median `z` of the neighbours, so that no single one can make an event.
        spike: How far a reading lies from both its forecast and the next reading.
        shift: How far the readings stay from the forecast, less their spread and what the neighbours share.
        stays: Whether most of the next readings keep a good part of the distance.
        drop: Minus the log likelihood of the zeros that start here, against that of the forecast itself.
    """

    values: np.ndarray
    expected: np.ndarray
    z: np.ndarray
    near: np.ndarray
    spike: np.ndarray
    shift: np.ndarray
    stays: np.ndarray
    drop: np.ndarray

    @classmethod
    def of(
        cls, model: Model, series: GraphSeries, rows: np.ndarray, past: GraphSeries | None = None
    ) -> Departures:
        """At some rising rows. The forecasts read `past`, if it is given, instead of the series."""
        features = model.features(series if past is None else past, int(rows[0]), quiet=True)
        values, neighbours = model.schema.target_values(series), _neighbours(model, series)
        batches = torch.from_numpy(rows).split(max(2**16 // features.y[0].numel(), 1))
        parts = [
            cls.between(_ahead(values, batch.numpy()), _forecasts(model, features, batch), neighbours)
            for batch in tqdm(batches, "anomalies", leave=False, delay=1, disable=None)
        ]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def between(cls, values: np.ndarray, forecasts: list[np.ndarray], neighbours: np.ndarray) -> Departures:
        """From the `(STEPS, origins, series)` arrays of `_ahead` and `_forecasts`, and `_neighbours`."""
        expected, below, above = forecasts
        errors, deviation = values - expected, np.where(values > expected, above, below)
        z, later = errors / deviation, ~np.isnan(errors[1:])
        near = np.stack([_median_of(step, neighbours) for step in z])
        away = errors * np.sign(z[0]) / deviation[0]
        own = (errors - SHARED * deviation * near.clip(-4, 4)) * np.sign(z[0]) / deviation[0]
        own = np.where(np.isnan(own), own[0], own)
        return cls(
            values[0],
            expected[0],
            z[0],
            near[0],
            spike=np.minimum(away[0], away[0] - away[1]),
            shift=(own.min(0) - own.std(0)) * (later.sum(0) > 2),
            stays=(away[1:] > 0.4 * away[0]).sum(0) > 0.7 * later.sum(0).clip(2),
            drop=np.where(np.logical_and.accumulate(values == 0), z.clip(-30, 0) ** 2 / 2, 0).sum(0),
        )

    @property
    def signs(self) -> np.ndarray:
        """How much each reading looks like any jump, a spike, a shift and an event: `(4, time, series)`."""
        event = np.minimum(abs(self.z), self.near * np.sign(self.z))
        return np.nan_to_num([abs(self.z), self.spike, self.shift, event]).clip(0)


def _ahead(values: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """The readings from each origin on, which are missing past the end."""
    rows = origins + np.arange(STEPS)[:, None]
    ahead = values[rows.clip(max=len(values) - 1)].reshape(*rows.shape, -1)
    return np.where(rows[..., None] < len(values), ahead, np.nan)


def _forecasts(model: Model, features: Features, origins: torch.Tensor) -> list[np.ndarray]:
    """Forecasts, and their deviations below and above. A short horizon's last step is carried on."""
    steps = min(model.schema.horizon, STEPS)
    forecast, carried = (
        model.forecast(features, origins, steps=steps),
        torch.arange(STEPS).clamp(max=steps - 1),
    )
    point, (lower, upper) = forecast.point[:, carried], forecast.quantiles[:, :, carried]
    grain = 0.8 * model.bounds.whole + 0.05 * (upper - lower).mean(0) + 1e-6 * point.abs() + 1e-30
    sides = [side.hypot(grain) / deviates(INTERVAL)[1] for side in (point - lower, upper - point)]
    return [one.flatten(2).transpose(0, 1).numpy() for one in (point, *sides)]


def _neighbours(model: Model, series: GraphSeries) -> np.ndarray:
    """Each series' strongest neighbours in either direction, `(neighbours, series)`, and -1 past the last."""
    schema = model.schema
    if len(series.node_ids) > len(schema.node_ids):
        schema = schema.on_nodes_of(series, len(series))
    graph = NO_EDGES if schema.graph_level else schema.graph
    ends = np.hstack([graph.edge_index, graph.edge_index[::-1]])
    both = Graph.from_edges(ends, np.tile(graph.edge_weight, 2))
    sources, sinks = both.edge_index
    others, weights = strongest(sources, sinks, both.edge_weight, schema.output_shape[1:])
    return np.where(weights > 0, others, -1)


def _median_of(z: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Of two middle values it is the one nearer to zero, and of a single neighbour it is zero."""
    near = np.sort(np.where(neighbours >= 0, z[:, neighbours], np.nan), axis=1)
    count = (~np.isnan(near)).sum(1, keepdims=True)
    low, high = (np.take_along_axis(near, rank.clip(0), 1)[:, 0] for rank in ((count - 1) // 2, count // 2))
    return np.where(count[:, 0] > 1, np.clip(0, low, high), 0)
