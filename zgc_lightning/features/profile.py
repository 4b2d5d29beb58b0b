"""What a fit learns of each series before it trains: its size, its neighbours, and its stand-in."""

import numpy as np
import torch
from torch import Tensor, nn

from zgc_lightning.data.correlations import EXACT_NODES, SEARCH_ROWS, best_matches, unit_columns
from zgc_lightning.data.graphs import NO_EDGES
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.data.wild import sample_rows
from zgc_lightning.features.base import on_device, take
from zgc_lightning.features.calendar import Calendar, clock_channels

GROUPS, NEIGHBOURS = 3, 5  # upstream in the graph, downstream, and the series whose changes come first


class Profile(nn.Module):
    """A series is one target at one node. It is the last axis of every buffer but `features`.

    Attributes:
        mean, spread: Its mean, and its mean distance from that.
        neighbours, weights: `(GROUPS, NEIGHBOURS, series)`. A group's weights add up to 1, or are 0.
        stand_in: Its regression on a constant, its groups of neighbours and the calendar.
        doubt: The deviation of that regression's errors.
        features: The mean and the spread of each input at each node, `(2, nodes, inputs)`.
        whole: Whether all readings of its target are whole numbers.
    """

    mean: Tensor
    spread: Tensor
    neighbours: Tensor
    weights: Tensor
    stand_in: Tensor
    doubt: Tensor
    features: Tensor
    whole: Tensor

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        _, nodes, targets = schema.output_shape
        shapes = dict.fromkeys(["mean", "spread", "doubt", "whole"], ()) | {"weights": (GROUPS, NEIGHBOURS)}
        for name, shape in (shapes | {"stand_in": (1 + GROUPS + clock_channels(schema),)}).items():
            self.register_buffer(name, torch.zeros(*shape, nodes * targets))
        self.register_buffer("neighbours", torch.zeros_like(self.weights, dtype=torch.int32))
        self.register_buffer("features", torch.zeros(2, nodes, len(schema.inputs)))

    def fit(self, series: GraphSeries, schema: Schema) -> Profile:
        """Learn from all rows of a series."""
        targets = schema.target_values(series)
        values, rows = targets.reshape(len(series), -1), sample_rows(targets, 4_000_000)
        mean, spread, counts = (one.ravel() for one in _moments(targets[rows]))
        whole = (np.nan_to_num(targets[rows]) % 1 == 0).all((0, 1))
        self.link(schema)
        neighbours, weights = self.neighbours.cpu().numpy(), self.weights.cpu().double().numpy()
        neighbours[2], weights[2] = _leaders(values, mean, spread, schema)
        weights = weights * (counts > 0)[neighbours]
        weights /= weights.sum(1, keepdims=True).clip(1e-30)
        for group in (1, 0):  # a sensor that has never reported takes after its neighbours
            unmet = (counts == 0) & weights[group].any(0)
            mean, spread = (
                np.where(unmet, (weights[group] * one[neighbours[group]]).sum(0), one)
                for one in (mean, spread)
            )
        inputs = node_inputs(series.but(values=series.values[rows]), schema)
        learned = {"mean": mean, "spread": spread, "neighbours": neighbours, "weights": weights}
        learned |= {"features": np.stack(_moments(inputs)[:2]), "whole": np.tile(whole, targets.shape[1])}
        for name, array in learned.items():
            self.get_buffer(name).copy_(torch.from_numpy(array))
        clock = Calendar(series.index, schema, self.mean.device).channels(0)
        self._fit_stand_ins(on_device(values[rows], self.mean.device), clock[:, rows])
        return self

    def link(self, schema: Schema) -> None:
        """Take the first two groups of neighbours from the graph."""
        graph = NO_EDGES if schema.graph_level else schema.graph
        for group, (sources, sinks) in enumerate((graph.edge_index, graph.edge_index[::-1])):
            others, weights = strongest(sources, sinks, graph.edge_weight, schema.output_shape[1:])
            self.neighbours[group], self.weights[group] = (
                torch.from_numpy(others),
                torch.from_numpy(weights / weights.sum(0).clip(1e-30)),
            )

    def importance(self) -> Tensor:
        """How much each series counts in training. A large one counts more, but none is drowned."""
        size = self.spread.view(self.features.shape[1], -1) ** 0.75
        size = size.maximum(size.quantile(0.95, dim=0) / 30)
        return (size / size.mean(0)).flatten()

    def regressors(self, values: Tensor, clock: Tensor, series: Tensor) -> Tensor:
        """What stands in for some series, from `(rows, all series)` to `(series, rows, regressors)`."""
        others, weights = self.neighbours[..., series], self.weights[..., series, None]
        near = (take(values.T, others) - take(self.mean, others)[..., None]) / take(self.spread, others)[
            ..., None
        ]
        groups = (weights * near.nan_to_num().clamp(-20, 20)).sum(1) / (weights * ~near.isnan()).sum(1).clamp(
            min=1e-9
        )
        shared = torch.cat([torch.ones_like(values[:, :1].T), clock])[:, None].expand(-1, len(series), -1)
        return torch.cat([shared[:1], groups, shared[1:]]).permute(1, 2, 0)

    def _fit_stand_ins(self, values: Tensor, clock: Tensor) -> None:
        """Ridge regressions, which start from following the first group of neighbours."""
        values, size = values.T.contiguous().T, len(self.stand_in)
        start = 0.8 * (torch.arange(size, device=values.device) == 1)[:, None]
        for series in torch.arange(len(self.mean), device=values.device).split(max(2**18 // len(values), 1)):
            y = ((values.T[series] - self.mean[series, None]) / self.spread[series, None]).clamp(-20, 20)[
                ..., None
            ]
            x = self.regressors(values, clock, series) * ~y.isnan()
            gram = x.mT @ x + 3 * torch.eye(size, device=x.device)
            slopes = start + torch.linalg.solve(gram, x.mT @ (y.nan_to_num() - x @ start))
            errors, count = (y - x @ slopes).square().nansum((1, 2)), (~y.isnan()).sum((1, 2))
            self.stand_in[:, series] = slopes[..., 0].T
            self.doubt[series] = ((errors + 9) / (count - size).clamp(min=1)).sqrt() * self.spread[series]


def node_inputs(series: GraphSeries, schema: Schema) -> np.ndarray:
    """The inputs, `(time, nodes, inputs)`. For a graph-level target they are the mean over the nodes."""
    values = series.select(schema.inputs)
    if not schema.graph_level:
        return values
    return (np.nansum(values, 1) / (~np.isnan(values)).sum(1).clip(1))[:, None].astype(np.float32)


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the spread and the count of each column. One that never moves gets a spread all the same."""
    counts = (~np.isnan(values)).sum(0)
    mean = np.nansum(values, 0, float) / counts.clip(1)
    spread = np.nansum(abs(values - mean.astype(np.float32)), 0, float) / counts.clip(1)
    for feature in range(values.shape[2]):
        own, moving, met = (
            spread[:, feature],
            spread[:, feature] > 1e-6 * abs(mean[:, feature]),
            counts[:, feature] > 0,
        )
        usual = np.median(own[moving]) if moving.any() else 1
        own[~moving] = np.where(met, np.where(mean[:, feature], abs(mean[:, feature]), usual) / 100, usual)[
            ~moving
        ]
        mean[~met, feature] = np.median(mean[met, feature]) if met.any() else 0
    return mean, spread, counts


def strongest(
    sources: np.ndarray, sinks: np.ndarray, weight: np.ndarray, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The sources of each node's heaviest edges, as series of the same target."""
    nodes, targets = shape
    order = np.lexsort([-weight, sinks])
    sources, sinks, weight = sources[order], sinks[order], weight[order]
    rank = np.arange(len(sinks)) - np.searchsorted(sinks, sinks)
    kept = rank < NEIGHBOURS
    found, weights = np.zeros((NEIGHBOURS, nodes), np.int64), np.zeros((NEIGHBOURS, nodes))
    found[rank[kept], sinks[kept]], weights[rank[kept], sinks[kept]] = sources[kept], weight[kept]
    return (found[..., None] * targets + np.arange(targets)).reshape(NEIGHBOURS, -1), weights.repeat(
        targets, 1
    )


def _leaders(
    values: np.ndarray, mean: np.ndarray, spread: np.ndarray, schema: Schema
) -> tuple[np.ndarray, np.ndarray]:
    """The series whose last change says most of each one's next, beyond what its own last change says."""
    span = max(schema.horizon // 3, 1)
    recent = values[-(SEARCH_ROWS if values.shape[1] > EXACT_NODES else 4000) :]
    z = torch.from_numpy((recent - mean.astype("f")) / spread.astype("f")).clamp_(-6, 6)
    period = schema.seasons[0] if schema.seasons else len(z)
    if 5 * period < len(z):  # the seasons are no news
        z = z[3 * period :] - sum(z[(3 - lag) * period : -lag * period] for lag in (1, 2, 3)) / 3
    found, weights = np.zeros((NEIGHBOURS, len(mean)), np.int64), np.zeros((NEIGHBOURS, len(mean)))
    if len(z) > 3 * span + 2:
        smooth = z.unfold(0, span, 1).nanmean(2)
        changes = (smooth[span:] - smooth[:-span]).numpy()
        last, following = unit_columns(changes[:-span]), unit_columns(changes[span:])
        best, products = best_matches(following - last * (following * last).sum(0), last, NEIGHBOURS)
        found[: best.shape[1]], weights[: best.shape[1]] = best.T, np.square(products.T.clip(1e-6))
    return found, weights
