"""Forecasts beside their outcomes and the baselines, and whether the difference is more than chance."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy.special import stdtrit
from tqdm import tqdm

from zgc_lightning.features.base import Features
from zgc_lightning.model.baselines import LAST_VALUE, Baselines
from zgc_lightning.model.model import Model

BLOCKS = 20  # of time, at most, whose mean differences give an interval
PERIODS = "h", "D", "W", "M", "Y"


class Outcomes(NamedTuple):
    """`origins` are rows, and all else is `(origins, steps, nodes, targets)`."""

    origins: np.ndarray
    forecast: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    actual: np.ndarray
    baselines: dict[str, np.ndarray]

    @classmethod
    def of(cls, model: Model, features: Features, origins: np.ndarray, title: str | None = None) -> Outcomes:
        """Forecast at some origins. With a title, a terminal shows the progress."""
        baselines, parts = Baselines(features), []
        batches = torch.as_tensor(origins, device=features.device).split(
            max(2**15 // features.y[0].numel(), 1)
        )
        for batch in tqdm(batches, title, leave=False, delay=1, disable=None if title else True):
            forecast = model.forecast(features, batch)
            own = [batch, forecast.point, *forecast.quantiles, features.truth(batch)]
            naive = {name: values.cpu().numpy() for name, values in baselines.at(batch).items()}
            parts.append(cls(*(one.cpu().numpy() for one in own), naive))  # type: ignore[call-arg, arg-type]
        return cls.joined(parts)

    @classmethod
    def joined(cls, parts: list[Outcomes]) -> Outcomes:
        """One after the other, with the baselines that all have."""
        baselines = {
            name: np.concatenate([part.baselines[name] for part in parts])
            for name in parts[0].baselines
            if all(name in part.baselines for part in parts)
        }
        return cls(*(np.concatenate([part[i] for part in parts]) for i in range(5)), baselines)  # type: ignore[call-arg, arg-type]


def with_interval(
    differences: np.ndarray, counts: np.ndarray, origins: np.ndarray, together: int
) -> np.ndarray:
    """The mean difference of each column of `(origins, groups)` sums, and its 95% interval: `(3, groups)`.

    Errors go together over so many steps. So the origins are cut into blocks at least that long, and the
    interval is Student's, from the spread between the blocks. With fewer than three blocks there is none.
    """
    blocks = int(min((origins[-1] - origins[0]) // together + 1, len(origins), BLOCKS))
    starts = np.linspace(0, len(origins), blocks, endpoint=False).astype(int)
    sums, sizes = (np.add.reduceat(one, starts, dtype=float) for one in (differences, counts))
    with np.errstate(invalid="ignore", divide="ignore"):
        mean, filled = sums.sum(0) / sizes.sum(0), (sizes > 0).sum(0)
        error = np.sqrt(np.square(sums - mean * sizes).sum(0) * filled / (filled - 1)) / sizes.sum(0)
        half = np.where(filled > 2, stdtrit(filled - 1, 0.975) * error, np.nan)
    return np.stack([mean, mean - half, mean + half])


def scores(
    outcomes: Outcomes, index: pd.Index, sensors: pd.Index, targets: list[str], together: int
) -> pd.DataFrame:
    """A row for all forecasts, and one for each step, sensor and period. Several targets each get their own.

    `last_value` and `seasonal` are MAEs, and the second is that of the best seasonal baseline.
    `difference` is the model's MAE less that of `baseline`, the better of the two over all forecasts.
    """
    tables = [_scores(outcomes, target, index, sensors, together) for target in range(len(targets))]
    if len(targets) == 1:
        return tables[0]
    return pd.concat(tables, keys=targets, names=["feature"]).reset_index(0).reset_index(drop=True)


def _scores(
    outcomes: Outcomes, target: int, index: pd.Index, sensors: pd.Index, together: int
) -> pd.DataFrame:
    origins, actual = outcomes.origins, outcomes.actual[..., target]
    known = ~np.isnan(actual)
    errors = np.nan_to_num(outcomes.forecast[..., target] - actual)
    naive = {
        name: np.nan_to_num(abs(values[..., target] - actual)) for name, values in outcomes.baselines.items()
    }
    sizes = {name: float(values.sum(dtype=float)) for name, values in naive.items()}
    seasonal = min(sizes.keys() - {LAST_VALUE}, key=lambda name: (sizes[name], name), default=LAST_VALUE)
    best = min(LAST_VALUE, seasonal, key=sizes.__getitem__)
    held = (outcomes.lower[..., target] <= actual) & (actual <= outcomes.upper[..., target])
    cells = {
        "count": known,
        "mae": abs(errors),
        "bias": errors,
        "coverage": held,
        "last_value": naive[LAST_VALUE],
        "seasonal": naive[seasonal],
    }

    def rows(
        by: str, groups: pd.Index | list[object], sums: dict[str, np.ndarray], own: np.ndarray = origins
    ) -> pd.DataFrame:
        counts, rival = sums["count"], sums["last_value" if best == LAST_VALUE else "seasonal"]
        means = {
            name: values.sum(0) / np.where(counts.any(0), counts.sum(0), np.nan)
            for name, values in sums.items()
        }
        means |= {"count": counts.sum(0).astype(int), "coverage": 100 * means["coverage"], "baseline": best}  # type: ignore[dict-item]
        difference = with_interval(sums["mae"] - rival, counts, own, together)
        means |= dict(zip(("difference", "difference_low", "difference_high"), difference, strict=True))
        return pd.DataFrame({"by": by, "group": pd.Series(list(groups), dtype=object)} | means)

    by_step, by_sensor = (
        {name: values.sum(axis, dtype=float) for name, values in cells.items()} for axis in (2, 1)
    )
    overall = {name: values.sum(1, keepdims=True) for name, values in by_step.items()}
    tables = [
        rows("all", ["all"], overall),
        rows("step", pd.RangeIndex(1, actual.shape[1] + 1), by_step),
        rows("sensor", sensors, by_sensor),
    ]
    periods = _periods(index[origins])
    for period in periods.unique():
        own = np.asarray(periods == period)
        tables.append(
            rows("period", [period], {name: values[own] for name, values in overall.items()}, origins[own])
        )
    return pd.concat(tables, ignore_index=True)


def _periods(times: pd.Index) -> pd.Index:
    """The start of each origin's hour, day, week, month or year: the shortest unit that gives few."""
    if not isinstance(times, pd.DatetimeIndex):
        return times[np.arange(len(times)) // -(-len(times) // 12) * -(-len(times) // 12)]
    for unit in PERIODS:
        if (starts := times.tz_localize(None).to_period(unit).start_time).nunique() <= min(
            31, max(len(times) // 3, 1)
        ):
            break
    return starts
