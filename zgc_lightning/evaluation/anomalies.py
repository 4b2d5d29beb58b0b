"""Readings that the forecast and the neighbours make unlikely, and what kind of thing each is."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from zgc_lightning.data.graphs import NO_EDGES, Graph
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.errors import ZgcError
from zgc_lightning.features.local import RECENT
from zgc_lightning.features.profile import strongest
from zgc_lightning.model.model import Model

SPIKE, SHIFT, EVENT, STUCK, DEAD = "spike", "level_shift", "event", "stuck", "dead"
AFTER = 5  # steps after a reading that tell a spike from a shift
REFERENCE_CELLS = 150_000


class Residuals(NamedTuple):
    """`(time, series)`: readings, one-step forecasts, deviations between them, and the neighbours'."""

    values: np.ndarray
    expected: np.ndarray
    z: np.ndarray
    near: np.ndarray

    @classmethod
    def of(cls, model: Model, series: GraphSeries, first: int) -> Residuals:
        """From a row on."""
        features = model.features(series, first, quiet=True)
        batches = torch.arange(first, len(series)).split(max(2**16 // features.y[0].numel(), 1))
        forecasts = [
            model.forecast(features, batch, (0.05, 0.95), steps=1)
            for batch in tqdm(batches, "anomalies", leave=False, delay=1, disable=None)
        ]
        expected = torch.cat([one.point for one in forecasts]).flatten(1).numpy()
        lower, upper = torch.cat([one.quantiles for one in forecasts], 1).flatten(2).numpy()
        values = model.schema.target_values(series)[first:].reshape(expected.shape)
        grain = (
            0.8 * np.resize(model.bounds.whole.numpy(), expected.shape[1])
            + 0.05 * np.mean(upper - lower, 0)
            + 1e-30
        )
        z = (
            1.645
            * (values - expected)
            / np.hypot(np.where(values > expected, upper - expected, expected - lower), grain)
        )
        return cls(values, expected, z, _neighbourhood(z, model, series))

    def signs(self, repeats: np.ndarray) -> np.ndarray:
        """How strongly each reading looks like a spike, a shift, a shared event and a stuck sensor."""
        z, near = np.nan_to_num(self.z), self.near
        tame, around = z.clip(-3, 3), near.clip(-3, 3)
        own = z - near * np.clip((tame * around).sum(0) / (np.square(around).sum(0) + 10), 0, 1)
        ahead = [_later(own, step) for step in range(1, AFTER + 1)]
        limit = np.maximum(abs(own), 1)
        spike = abs(own - 0.5 * ahead[0].clip(-limit, limit))
        shift = abs(own + sum(0.8**step * one.clip(-limit, limit) for step, one in enumerate(ahead)))
        event = np.sqrt((z * near).clip(0) * np.minimum(abs(z) / (abs(near) + 1e-9), 1))
        return np.stack(
            [spike, shift, event, -np.log(repeats) * (_run_lengths(self.values) - 1) * (self.values != 0)]
        ) * ~np.isnan(self.z)


@torch.inference_mode()
def find_anomalies(model: Model, series: GraphSeries, asked: set[str], rate: float) -> pd.DataFrame:
    """The series starts with the model's nodes, of which only those `asked` for are listed.

    Each sign counts against its size on the readings that the model remembers, and the threshold is the
    one that those pass at the given rate. A score of 1 is at the threshold.
    """
    if not 0 < rate <= 0.2:
        raise ZgcError(f"The false alarm rate must be above 0 and at most 0.2, not {rate}.")
    schema, steps = model.schema, len(series)
    whole = model.memory.before(series, schema, steps + model.reach(series), steps + model.runner.context)
    first = max(len(whole) - steps, min(RECENT, steps // 3) if model.needs.single_nodes else schema.window, 1)
    if first >= len(whole):
        raise ZgcError(f"Anomalies need more than {first} steps of readings.")
    found = Residuals.of(model, whole, first)
    clean = _remembered(model, series)
    repeats = _repeats(
        found.values if clean is None or clean.values.shape[1] != found.values.shape[1] else clean.values
    )
    signs = found.signs(repeats)
    usual = signs if clean is None else clean.signs(repeats[: clean.values.shape[1]])
    usual = usual[:, ~np.isnan((clean or found).z)]
    sizes = np.maximum([_exceeded(one, rate / 4, clean is None) for one in usual], [2, 2, 2, 9])[:, None]
    ratios = signs / sizes[..., None] / max(_exceeded((usual / sizes).max(0), rate, clean is None), 0.5)

    scores = _without_echoes(ratios.max(0), found.z)
    kinds = _kinds(model, whole, first, found, ratios, scores > 1)
    dead = _dead(found, scores > 1)
    scores, kinds[dead > 0] = np.maximum(scores, dead), DEAD
    row, column = np.nonzero(scores > 1)
    node, target = np.divmod(column, len(schema.targets))
    sensors = pd.Index(schema.targets) if schema.graph_level else whole.labels
    table = {"time": whole.index[first + row], "sensor": sensors[node]} | (
        {"feature": pd.Index(schema.targets)[target]} if len(schema.targets) > 1 else {}
    )
    table |= {
        name: values[row, column]
        for name, values in {
            "value": found.values,
            "expected": found.expected,
            "score": scores,
            "kind": kinds,
        }.items()
    }
    listed = pd.DataFrame(table).astype({"kind": str})[
        pd.Index(whole.node_ids)[node].isin(asked) | schema.graph_level
    ]
    return listed.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def _remembered(model: Model, like: GraphSeries) -> Residuals | None:
    """The residuals of the end of the fit, if the model remembers enough of it."""
    series = model.memory.as_series(model.schema, like)
    if series is None or len(series) < max(30, 2 * model.schema.window):
        return None
    return Residuals.of(
        model,
        series,
        max(
            len(series) - max(REFERENCE_CELLS // series.values[0].size, 24),
            len(series) // 3,
            model.schema.window,
        ),
    )


def _exceeded(values: np.ndarray, rate: float, faulty: bool) -> float:
    """The value that a share exceed. Where few do, or faults may, the tail is continued from the bulk."""
    known = max(rate, 0.02 if faulty else 20 / max(len(values), 200))
    bulk, edge = np.quantile(values, [1 - min(4 * known, 0.5), 1 - known]) if len(values) else (1, 1)
    return float(edge * (edge / max(bulk, edge / 2, 1e-9)) ** (0.7 * np.log(known / rate) / np.log(4)))


def _neighbourhood(z: np.ndarray, model: Model, series: GraphSeries) -> np.ndarray:
    """The median over each series' strongest neighbours, so that no single one can make an event."""
    schema = (
        model.schema.on_nodes_of(series, len(series))
        if len(series.node_ids) > len(model.schema.node_ids)
        else model.schema
    )
    graph = NO_EDGES if schema.graph_level else schema.graph
    both = Graph.from_edges(
        np.hstack([graph.edge_index, graph.edge_index[::-1]]), np.tile(graph.edge_weight, 2)
    )
    others, weights = strongest(
        both.edge_index[0], both.edge_index[1], both.edge_weight, schema.output_shape[1:]
    )
    medians = []
    for rows in np.array_split(z, z.size // 2**20 + 1):
        near = np.sort(np.where(weights > 0, rows[:, others], np.nan), axis=1)
        count = (~np.isnan(near)).sum(1, keepdims=True)
        low, high = (
            np.take_along_axis(near, rank.clip(0), 1)[:, 0] for rank in ((count - 1) // 2, count // 2)
        )
        medians.append(np.where(count[:, 0] > 1, np.clip(0, low, high), 0))
    return np.concatenate(medians)


def _later(values: np.ndarray, steps: int) -> np.ndarray:
    """Each row's value so many steps on, or before, and 0 past the ends."""
    moved = np.roll(values, -steps, axis=0)
    moved[slice(max(len(values) - steps, 0), None) if steps > 0 else slice(-steps)] = 0
    return moved


def _run_lengths(values: np.ndarray) -> np.ndarray:
    """The length of the run of equal values that each cell is in."""
    starts = np.ones(values.shape, bool)
    starts[1:] = values[1:] != values[:-1]
    runs = starts.T.cumsum() - 1
    return np.bincount(runs)[runs].reshape(values.shape[::-1]).T


def _repeats(values: np.ndarray) -> np.ndarray:
    """How often each series repeats a value other than zero, counting no run for more than three."""
    lengths, counted = _run_lengths(values), ~np.isnan(values) & (values != 0)
    return ((counted * (lengths - 1).clip(max=3) / lengths).sum(0) + 1) / (
        (counted * lengths.clip(max=4) / lengths).sum(0) + 2
    )


def _without_echoes(scores: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The forecast after a spike is thrown off by it, which does not make the next reading a fault."""
    z = np.nan_to_num(z)
    before = _later(z, -1)
    return np.where((_later(scores, -1) > 1) & (z * before < 0) & (abs(before) > abs(z) / 2), 0, scores)


def _kinds(
    model: Model, series: GraphSeries, first: int, found: Residuals, ratios: np.ndarray, flagged: np.ndarray
) -> np.ndarray:
    """A shift is a jump after which the readings stay away from what was forecast before it."""
    kinds = np.full(flagged.shape, SPIKE, object)
    row, column = np.nonzero(flagged)
    if len(row):
        steps, (node, target) = (
            min(model.schema.horizon, AFTER + 1),
            np.divmod(column, len(model.schema.targets)),
        )
        origins, features = torch.from_numpy(first + row), model.features(series, first, quiet=True)
        ahead = (
            model.forecast(features, origins, (), torch.from_numpy(node)[:, None], steps)
            .point[np.arange(len(row)), :, 0, target]
            .numpy()
        )
        later = np.pad(found.values, ((0, AFTER), (0, 0)), constant_values=np.nan)[
            row[:, None] + np.arange(AFTER + 1), column[:, None]
        ]
        gaps = later - ahead[:, np.arange(AFTER + 1).clip(max=steps - 1)]
        stays = (gaps[:, 1:] * np.sign(gaps[:, :1]) > 0.4 * abs(gaps[:, :1])).sum(1) > 0.7 * (
            ~np.isnan(gaps[:, 1:])
        ).sum(1).clip(2)
        kinds[row[stays], column[stays]] = SHIFT
    z = np.nan_to_num(found.z)
    kinds[(found.near * np.sign(z) > np.clip(abs(z) / 4, 1.5, 4))] = EVENT
    kinds[ratios[3] > 1] = STUCK
    return kinds


def _dead(found: Residuals, flagged: np.ndarray) -> np.ndarray:
    """A score for each cell of a run of zeros that starts with an alarm, and of a lone long gap."""
    missing = np.isnan(found.values)
    zeros, gaps = (
        _run_lengths(np.where(found.values == 0, 0, np.nan)),
        _run_lengths(np.where(missing, 0, np.nan)),
    )
    alone = (
        missing
        & (missing.cumsum(0) <= np.arange(len(missing))[:, None])
        & (missing.mean(1, keepdims=True) < 0.6)
    )
    scores = np.where(alone & (gaps >= RECENT), 1 + np.log(gaps / (RECENT - 1)), 0)
    for row, column in np.argwhere(
        flagged & (zeros > AFTER) & (found.z < 0) & (_later(found.values, -1) != 0)
    ):
        scores[row : row + zeros[row, column], column] = 1 + np.log(zeros[row, column] / AFTER)
    return scores
