"""Topology as an input of a ridge regression on a target of the whole graph."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.topology import features
from benchmarks.topology.outcomes import ARMS, CHEAP, SEEDS, SHUFFLED, TOPOLOGY, WITHOUT, Outcome
from datamodules.tokens import NODES, TOKENS, TokenDataModule
from zgc_lightning.topology import Track

WEEK, GAP = 7, 3  # GraphPulse compares a week with the one that starts three days after it
BLOCK = 14  # days that are resampled together
PENALTIES = np.logspace(-1, 4, 11)
BAGS = 10


def outcomes() -> Iterator[Outcome]:
    """Each day of the second half is predicted by a fit on the targets that were known by then."""
    yield _growth()
    yield from map(_volatility, TOKENS)


def _growth() -> Outcome:
    found, seconds = features.adex(), pd.read_csv(features.adex_file(), sep=" ", header=None, usecols=[2])[2]
    transfers = pd.Series(np.bincount(seconds // 86_400 - seconds.min() // 86_400))
    weekly = np.log(transfers.rolling(WEEK).sum())
    growth = weekly.shift(-GAP - WEEK) - weekly
    arms, truth = _predictions(growth, np.log1p(transfers), found, GAP + WEEK)
    return Outcome("Growth of AdEx's transfers", "AUC", arms, BLOCK, truth > 0)


def _volatility(token: str) -> Outcome:
    data = TokenDataModule(token)
    data.download()
    series = data.series
    returns = np.log(pd.Series(series.target.ravel(), dtype=float)).diff().fillna(0)
    volatility = np.log(returns.pow(2).rolling(WEEK).mean()).shift(-WEEK) / 2
    found = features.track_of([graph.edge_index for graph in series.snapshots], NODES)
    arms, truth = _predictions(volatility, np.log(returns.abs() + 0.01), found, WEEK)
    errors = {arm: np.abs(values - truth) for arm, values in arms.items()}
    return Outcome(f"Next week's volatility of {token.title()}", "MAE of its log", errors, BLOCK)


def _predictions(
    target: pd.Series, own: pd.Series, found: Track, delay: int
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each arm's `(seeds, days)` predictions, and the truth. A day's target is known `delay` days later."""
    known = np.flatnonzero(target.notna())
    days, arms = known[len(known) // 2 :], {arm: [] for arm in ARMS}
    cheap, topology = (np.log1p(one(found)) for one in (features.cheap, features.topology))
    for seed in SEEDS:
        earlier = np.random.default_rng(seed).integers(days[0], size=len(topology))
        shuffled = topology.iloc[earlier].set_index(topology.index)
        for arm, extra in {WITHOUT: [], CHEAP: [cheap], SHUFFLED: [shuffled], TOPOLOGY: [topology]}.items():
            inputs, random = _recent(pd.concat([own, *extra], axis=1)), np.random.default_rng(seed)
            weeks = np.split(days, range(WEEK, len(days), WEEK))
            fits = [(known[known <= week[0] - delay], week) for week in weeks]
            parts = [_predict(inputs, target.to_numpy(), *fit, delay, random) for fit in fits]
            arms[arm].append(np.concatenate(parts))
    return {arm: np.array(rows) for arm, rows in arms.items()}, target.to_numpy()[days]


def _recent(columns: pd.DataFrame) -> list[np.ndarray]:
    """Two sets of inputs: the means over the last 2, 7 and 28 days, and the first two less the third."""
    days, week, month = (columns.rolling(span, min_periods=1).mean() for span in (2, WEEK, 4 * WEEK))
    return [np.hstack([days, week, month]), np.hstack([days - month, week - month])]


def _predict(
    inputs: list[np.ndarray], y: np.ndarray, past: np.ndarray, days: np.ndarray, delay: int, random: Generator
) -> np.ndarray:
    """The last third of the past chooses the inputs and the penalty. Then fits on resamples are averaged."""
    held = past[2 * len(past) // 3 :]
    tried = np.array([_ridge(x, y, past[past <= held[0] - delay], held, PENALTIES) for x in inputs])
    chosen, penalty = divmod(np.square(tried - y[held]).mean(-1).argmin(), len(PENALTIES))
    starts = random.integers(len(past), size=(BAGS, len(past) // BLOCK + 1, 1))
    bags = past[(starts + np.arange(BLOCK)).reshape(BAGS, -1) % len(past)]
    return np.mean([_ridge(inputs[chosen], y, bag, days, PENALTIES[[penalty]])[0] for bag in bags], axis=0)


def _ridge(
    x: np.ndarray, y: np.ndarray, rows: np.ndarray, days: np.ndarray, alphas: np.ndarray
) -> np.ndarray:
    """`(penalties, days)` predictions of fits on some rows."""
    scaled = (x - x[rows].mean(0)) / (x[rows].std(0) + 0.01)
    u, s, vt = np.linalg.svd(scaled[rows], full_matrices=False)
    weights = s / (s**2 + alphas[:, None]) * (u.T @ (y[rows] - y[rows].mean())) @ vt
    return weights @ scaled[days].T + y[rows].mean()
