"""Rolling origins, each forecast with only the rows before it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import torch

from zgc_lightning import limits
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries, row_of
from zgc_lightning.errors import ZgcError
from zgc_lightning.evaluation import comparison
from zgc_lightning.evaluation.comparison import Outcomes
from zgc_lightning.model.model import Model
from zgc_lightning.tables.grid import frequency_of
from zgc_lightning.tables.output import forecast_table


@dataclass(frozen=True)
class Backtest:
    """What `backtest` returns.

    Attributes:
        forecasts: `origin, time, sensor, step, forecast, lower, upper, actual`. An origin is the time of
            its first step.
        scores: Overall and by step, sensor and period, beside the baselines, with a 95% interval on the
            difference.
    """

    forecasts: pd.DataFrame
    scores: pd.DataFrame


def roll(
    series: GraphSeries, fit: Callable[[int], Model], horizon: int, start: Any, every: Any, refit: Any
) -> Backtest:
    """`fit(rows)` gives a model that has learned so many of the series' first rows."""
    index, stop = series.index, len(series) - horizon + 1
    first = min(len(series) * 4 // 5, stop - 1) if start is None else row_of(index, start)
    if not 0 < first < stop:
        raise ZgcError(
            f"The start, {start}, must leave rows before it to learn from and {horizon} steps after it. "
            f"The data runs from {index[0]} to {index[-1]}."
        )
    origins = _rows(index, first, stop, horizon if every is None else every, "every")
    limits.require_at_most(
        len(origins) * horizon * series.values[0].size,
        limits.BACKTEST_ROWS,
        "forecast rows",
        "Raise --every, or start later.",
    )
    fits = [first] if refit is None else _rows(index, first, stop, refit, "refit").tolist()
    parts = []
    for rows, following in pairwise([*fits, stop]):
        if len(own := origins[(origins >= rows) & (origins < following)]):
            model = fit(rows)
            with torch.inference_mode():
                parts.append(
                    Outcomes.of(
                        model, model.features(series.rows(0, own[-1] + horizon), own[0]), own, "backtest"
                    )
                )
    return _tables(Outcomes.joined(parts), series, model.schema)


def together(schema: Schema) -> int:
    """Over how many steps errors are taken to go together: two horizons, or a short season."""
    return max(2 * schema.horizon, min([*schema.seasons[:1], 6 * schema.horizon]) if schema.seasons else 0)


def _rows(index: pd.Index, first: int, stop: int, step: Any, name: str) -> np.ndarray:
    """Rows from `first` on, a number of steps or a time apart."""
    if isinstance(step, int | np.integer) or str(step).isdigit():
        if int(step) < 1:
            raise ZgcError(f"{name} must be 1 step or more, not {step}.")
        return np.arange(first, stop, int(step))
    if not isinstance(index, pd.DatetimeIndex):
        raise ZgcError(f"The readings have no dates, so {name} must be a number of steps, not {step!r}.")
    times = pd.date_range(index[first], index[stop - 1], freq=frequency_of(step))
    return np.unique(np.append(first, index.searchsorted(times)))


def _tables(outcomes: Outcomes, series: GraphSeries, schema: Schema) -> Backtest:
    sensors = pd.Index(schema.targets) if schema.graph_level else series.labels
    rows = (outcomes.origins[:, None] + np.arange(schema.horizon)).ravel()
    values = {name: getattr(outcomes, name) for name in ("forecast", "lower", "upper", "actual")}
    forecasts = forecast_table(series.index.take(rows), sensors, schema.targets, values)
    forecasts.insert(0, "origin", series.index.take(outcomes.origins.repeat(outcomes.actual[0].size)))
    scores = comparison.scores(outcomes, series.index, sensors, schema.targets, together(schema))
    return Backtest(forecasts, scores.astype(dict.fromkeys(scores.select_dtypes(float), np.float32)))
