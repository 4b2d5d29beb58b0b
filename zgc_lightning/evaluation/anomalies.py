"""Readings that the forecast and the neighbours make unlikely, and what kind of thing each is."""

import numpy as np
import pandas as pd
import torch

from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.errors import ZgcError
from zgc_lightning.evaluation.departures import STEPS, Departures
from zgc_lightning.evaluation.standstills import run_lengths, surprise
from zgc_lightning.features.local import RECENT
from zgc_lightning.model.model import Model

SPIKE, SHIFT, EVENT, STUCK, DEAD = "spike", "level_shift", "event", "stuck", "dead"
REFERENCE_CELLS = 150_000
FLOORS = 2.5, 2, 1.5, 1.5  # of the thresholds of `Departures.signs`


@torch.inference_mode()
def find_anomalies(model: Model, series: GraphSeries, asked: set[str], rate: float) -> pd.DataFrame:
    """The series starts with the model's nodes, of which only those `asked` for are listed.

    A score of 1 is at the threshold, which the readings that the model remembers pass at the given rate.
    """
    if not 0 < rate <= 0.2:
        raise ZgcError(f"The false alarm rate must be above 0 and at most 0.2, not {rate}.")
    schema, steps = model.schema, len(series)
    whole = model.memory.before(series, schema, steps + model.reach(series), steps + model.runner.context)
    first = max(len(whole) - steps, min(RECENT, steps // 3) if model.needs.single_nodes else schema.window, 1)
    if first >= len(whole):
        raise ZgcError(f"Anomalies need more than {first} steps of readings.")
    found = Departures.of(model, whole, np.arange(first, len(whole)))
    limits = _limits(found, _remembered(model, series), rate)
    longer = model.memory.before(series, schema)
    still = _standstills(found, model, longer, rate)
    jumps = (found.signs > limits).any(0)
    found = _again(model, whole, found, jumps | (still > 1), (jumps & ~found.stays) | (still > 1))
    scores, kinds = (found.signs / limits).max(0), _kinds(found)
    kinds[still > 1] = np.where(found.values == 0, DEAD, STUCK)[still > 1]
    wanted = np.repeat(
        True if schema.graph_level else pd.Index(series.node_ids).isin(asked), len(schema.targets)
    )
    silent = _silences(schema.target_values(longer).reshape(len(longer), -1), wanted)[-len(scores) :]
    kinds[silent > 1] = DEAD
    columns = {"value": found.values, "expected": found.expected}
    columns |= {"score": np.maximum.reduce([scores, still, silent], dtype=np.float32) * wanted, "kind": kinds}
    return _table(columns, whole.rows(first, len(whole)), schema)


def _limits(found: Departures, clean: Departures | None, rate: float) -> np.ndarray:
    """Each sign's threshold, for an equal part of the rate. Without clean readings, the found ones serve."""
    reference, faulty = clean or found, clean is None
    usual = reference.signs[:, ~np.isnan(reference.z)]
    sizes = np.maximum([_exceeded(one, rate / len(usual), faulty) for one in usual], FLOORS)[:, None]
    return sizes[..., None] * max(_exceeded((usual / sizes).max(0), rate, faulty), 0.5)


def _again(
    model: Model, series: GraphSeries, found: Departures, suspect: np.ndarray, faulty: np.ndarray
) -> Departures:
    """With each suspect cell judged anew, by a forecast that has not read the faulty ones.

    A fault throws off the forecasts just after it and a season later. Those readings are no faults.
    """
    if not faulty.any():
        return found
    schema, first, (rows,) = model.schema, len(series) - len(faulty), suspect.any(1).nonzero()
    targets = schema.target_values(series).copy()
    targets[first:][faulty.reshape(targets[first:].shape)] = np.nan
    if schema.graph_level:
        past = series.but(target=targets)
    else:
        past = series.but(values=series.values.copy())
        past.values[..., [series.feature_names.index(name) for name in schema.targets]] = targets
    result = Departures(*(one.copy() for one in found))
    for old, new in zip(result, Departures.of(model, series, first + rows, past), strict=True):
        old[suspect] = new[suspect[rows]]
    return result


def _kinds(found: Departures) -> np.ndarray:
    """What each reading is, if it jumps."""
    shared = found.near * np.sign(found.z) > np.clip(abs(found.z) / 4, 1.5, 4)
    return np.array([SPIKE, SHIFT, EVENT], object)[np.where(shared, 2, found.stays)]


def _standstills(found: Departures, model: Model, series: GraphSeries, rate: float) -> np.ndarray:
    """A score for each cell of a run of equal readings. Zeros count only if the forecast was for more.

    Where the fit's own readings stand still too often the threshold rises, but not so far as to excuse it.
    """
    values, steps = model.schema.target_values(series).reshape(len(series), -1), len(found.values)
    evidence = np.stack([surprise(column, model.schema.seasons) for column in values.T], 1)
    seen, least = (
        (evidence * (values != 0))[: max(model.memory.unseen(series.index), 1)],
        -2 * np.log(rate / 5),
    )
    threshold = np.clip(np.quantile(seen, 1 - rate), least, 1.5 * least)

    zeros, evidence = found.values == 0, evidence[-steps:]
    starts = np.where(zeros & np.diff(zeros, axis=0, prepend=False), np.arange(steps)[:, None], 0)
    drop = np.take_along_axis(found.drop, np.maximum.accumulate(starts), 0)
    dead = (drop + evidence) * (drop > STEPS / 2) * (run_lengths(found.values) > 2)
    return np.where(zeros, dead / least, evidence / threshold)


def _silences(values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A score for each cell of a long gap that follows a reading, and that most other sensors do not have."""
    missing = np.isnan(values)
    alone = missing & np.logical_or.accumulate(~missing) & (missing[:, wanted].mean(1, keepdims=True) < 0.6)
    return np.where(alone, 1 + np.log(run_lengths(alone) / (RECENT - 1)), 0).clip(0)


def _remembered(model: Model, like: GraphSeries) -> Departures | None:
    """Those at the end of the fit, if the model remembers enough of it."""
    series, window = model.memory.as_series(model.schema, like), model.schema.window
    if series is None or len(series) < max(30, 2 * window):
        return None
    wanted = max(REFERENCE_CELLS // series.values[0].size, 24)
    first = max(len(series) - wanted, len(series) // 3, window)
    return Departures.of(model, series, np.arange(first, len(series)))


def _exceeded(values: np.ndarray, rate: float, faulty: bool) -> float:
    """The value that a share exceed. Where few do, or faults may, the tail is continued from the bulk."""
    known = max(rate, 0.02 if faulty else 20 / max(len(values), 200))
    bulk, edge = np.quantile(values, [1 - min(4 * known, 0.5), 1 - known]) if len(values) else (1, 1)
    return float(edge * (edge / max(bulk, edge / 2, 1e-9)) ** (0.7 * np.log(known / rate) / np.log(4)))


def _table(columns: dict[str, np.ndarray], series: GraphSeries, schema: Schema) -> pd.DataFrame:
    """The cells of `(time, series)` columns that score above 1, the highest first."""
    row, column = np.nonzero(columns["score"] > 1)
    node, target = np.divmod(column, len(schema.targets))
    sensors = pd.Index(schema.targets) if schema.graph_level else series.labels
    table = pd.DataFrame({"time": series.index[row], "sensor": sensors[node]})
    if len(schema.targets) > 1:
        table["feature"] = pd.Index(schema.targets)[target]
    table = table.assign(**{name: values[row, column] for name, values in columns.items()})
    return table.astype({"kind": str}).sort_values("score", ascending=False, kind="stable", ignore_index=True)
