"""Sensors that stand still for longer than their own habits explain."""

import numpy as np

FAULTY_RUNS = 2  # of one value's runs, so many of the longest may be faults and do not count as a habit
PRIOR = 3  # trials by which a value's own rate of repeats is held to that of all values


def surprise(values: np.ndarray, seasons: list[int]) -> np.ndarray:
    """For each reading of one series, minus the log probability of the run of equal readings that it is in.

    Each value has its own rate of repeats, since a low count or a gauge's limit repeats more readily than the
    rest. A repeat of what was read a season earlier, as in the hours that a place is closed, is no surprise.
    """
    before = np.append(np.nan, values[:-1])
    repeats, trials = values == before, ~np.isnan(values + before)
    for period in seasons:
        trials[period:] &= before[period:] != values[:-period]
    run = np.cumsum(~repeats) - 1
    lengths = np.bincount(run, repeats & trials)
    ended = np.append(trials[~repeats][1:], False)
    value = np.unique(values[~repeats], return_inverse=True)[1]
    habitual, ends = np.bincount(value, _capped(lengths, value)), np.bincount(value, ended)
    overall = (_capped(lengths, 0 * value).sum() + 1) / (trials.sum() + 2)
    rate = (habitual + PRIOR * overall) / (habitual + ends + PRIOR)
    return (-lengths * np.log(rate[value]))[run]


def run_lengths(values: np.ndarray) -> np.ndarray:
    """The length of the run of equal values that each cell of `(time, series)` is in."""
    starts = np.ones(values.shape, bool)
    starts[1:] = values[1:] != values[:-1]
    runs = starts.T.cumsum() - 1
    return np.bincount(runs)[runs].reshape(values.shape[::-1]).T


def _capped(lengths: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """With the longest few of each group cut to the length of the next."""
    order, sizes = np.lexsort([-lengths, groups]), np.bincount(groups)
    places = (sizes.cumsum() - sizes + FAULTY_RUNS).clip(max=len(order) - 1)
    return np.minimum(lengths, np.where(sizes > FAULTY_RUNS, lengths[order[places]], 0)[groups])
