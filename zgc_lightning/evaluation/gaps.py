"""Missing readings, from the seasons on both sides, the other sensors, and both ends of the gap.

A forecast knows only one end of a gap and nothing of the other sensors during it, so this is a regression
of its own.
"""

import numpy as np
import pandas as pd
from tqdm import tqdm

from zgc_lightning.data.correlations import best_matches, unit_columns
from zgc_lightning.data.seasons import calendar_seasons
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.errors import some, warn
from zgc_lightning.model.model import Model

OTHERS = 16  # sensors in each one's regression
ENDS = 8  # readings on each side of a gap that bridge it
LONGEST_LAG = 512


def filled(model: Model, series: GraphSeries, ids: list[str]) -> np.ndarray:
    """The values of some nodes, with each gap filled. The series starts with the model's nodes."""
    schema, steps = model.schema, len(series)
    whole = model.memory.before(series, schema)  # for a short table, the fit's last rows give the seasons
    whole = whole if len(whole) < 2 * steps + model.reach(series) + 10_000 else series
    tamed, seasons = (
        model.tamed(whole, quiet=True).values,
        schema.seasons or list(calendar_seasons(series.times))[:1],
    )
    numbers = [
        one.numbers(whole.covariates[one.name])[: len(whole)]
        for one in schema.covariates
        if one.kind != "static" and one.categories is None
    ]
    values, nodes = series.values.copy(), pd.Index(series.node_ids).get_indexer(ids)
    for feature, name in enumerate(schema.features):
        own = tamed[..., feature]
        sides = numbers + [tamed[..., other] for other in range(tamed.shape[2]) if other != feature]
        guess = estimate(own, seasons, sides)[-steps:]
        if name in schema.targets:
            guess = np.clip(guess, model.bounds.given[0], model.bounds.given[1])
        column = values[..., series.feature_names.index(name)]
        np.copyto(column, guess, where=np.isnan(column), casting="same_kind")
    if len(empty := np.array(ids)[np.isnan(values[:, nodes]).all((0, 2))]):
        warn(f"There are no readings at all of {some(empty)}, so their gaps stay.")
    return values[:, nodes]


def estimate(values: np.ndarray, seasons: list[int], sides: list[np.ndarray]) -> np.ndarray:
    """A value for each missing cell of `(time, nodes)`, within the range of its sensor's target.

    `sides` are further `(time, nodes or 1)` regressors. Amounts are worked on as square roots, where their
    noise is even.
    """
    low, high = np.fmin.reduce(values, None), np.fmax.reduce(values, None)
    y = np.sqrt(values) if low >= 0 else values
    mean = np.nansum(y, 0) / np.where(np.isnan(y).all(0), np.nan, (~np.isnan(y)).sum(0))
    usual = [_seasonal_mean(y, period, mean) for period in seasons] or [np.broadcast_to(mean, y.shape)]
    base = np.mean(usual, 0)
    unusual = np.nan_to_num(bridged(y - base))
    unit = unit_columns(unusual[-20_000:])
    others, _ = best_matches(unit, unit, OTHERS)
    fit = np.full(y.shape, np.nan, np.float32)
    for node in tqdm(
        np.flatnonzero(np.isnan(y).any(0) & ~np.isnan(mean)), "gaps", leave=False, delay=1, disable=None
    ):
        near = others[node]
        nearest = near[np.argsort(-(unit[:, node] @ unit[:, near]))[:4]]
        columns = [*(one[:, [node]] for one in usual), unusual[:, near], np.nan_to_num(base[:, nearest])]
        columns += [np.roll(unusual[:, nearest], lag, 0) for lag in (-1, 1)] + [
            side[:, [node % side.shape[1]]] for side in sides
        ]
        fit[:, node] = _ridge(np.hstack(columns), y[:, node])
    result = fit + bridged(y - fit)
    result = np.square(result.clip(0)) if low >= 0 else result
    return (result.round() if not (np.nan_to_num(values[:5000]) % 1).any() else result).clip(low, high)


def bridged(residuals: np.ndarray) -> np.ndarray:
    """Each gap of `(time, nodes)`, kriged from the readings at its ends by the columns' autocorrelation."""
    result, steps = residuals.copy(), len(residuals)
    gappy = np.flatnonzero(np.isnan(residuals).any(0) & ~np.isnan(residuals).all(0))
    if not len(gappy):
        return result
    spectrum = np.square(abs(np.fft.rfft(unit_columns(residuals[:, gappy[:256]]), 2 * steps, axis=0))).sum(1)
    products = np.fft.irfft(spectrum)[: min(steps, LONGEST_LAG)]
    correlation = np.append(
        products / max(products[0], 1e-9) * (1 - np.arange(len(products)) / len(products)), 0
    )
    for node in gappy:
        column = residuals[:, node]
        known, missing = np.flatnonzero(~np.isnan(column)), np.flatnonzero(np.isnan(column))
        following, gap = np.unique(np.searchsorted(known, missing), return_inverse=True)
        places = following[:, None] + np.arange(-ENDS, ENDS)
        there = (places >= 0) & (places < len(known))
        rows = np.where(
            there, known[places.clip(0, len(known) - 1)], -LONGEST_LAG * (2 + np.arange(2 * ENDS))
        )
        among = correlation[
            abs(rows[..., None] - rows[:, None]).clip(max=len(correlation) - 1)
        ] + 0.003 * np.eye(2 * ENDS)
        weights = np.linalg.solve(among, np.where(there, column[rows.clip(0)], 0)[..., None])[..., 0]
        result[missing, node] = (
            correlation[abs(missing[:, None] - rows[gap]).clip(max=len(correlation) - 1)] * weights[gap]
        ).sum(1)
    return result


def _seasonal_mean(y: np.ndarray, period: int, fallback: np.ndarray) -> np.ndarray:
    """The mean at the same time of the four seasons before and after. The nearer ones count more."""
    total, mass = np.zeros_like(y), np.zeros_like(y)
    values, known = np.nan_to_num(y), ~np.isnan(y)
    for turn in range(1, 5):
        lag, weight = turn * period, np.float32(0.75**turn)
        for here, there in ((np.s_[lag:], np.s_[:-lag]), (np.s_[:-lag], np.s_[lag:])):
            total[here] += weight * values[there]
            mass[here] += weight * known[there]
    return (total + 1e-6 * fallback) / (mass + 1e-6)


def _ridge(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The fit at every row. A second pass counts outliers less, since the aim is the median."""
    known = ~np.isnan(y)
    x = np.hstack([unit_columns(x) * np.sqrt(len(x)), np.ones((len(x), 1))])
    rows, target, weights = x[known], y[known], np.ones(known.sum())
    for _ in range(2):
        weighted = rows * weights[:, None]
        penalty = np.diag(np.append(np.full(x.shape[1] - 1, 2 + 0.002 * len(target)), 1e-9))
        slopes = np.linalg.solve(weighted.T @ rows + penalty, weighted.T @ target)
        errors = abs(target - rows @ slopes)
        weights = np.minimum(1, (errors.mean() + 1e-30) / (errors + 1e-30))
    return x @ slopes
