"""Readings so far from all others of their sensor that they can only be faults."""

import numpy as np

from zgc_lightning.data.series import GraphSeries

FACTOR = 100  # times a sensor's reach
SAMPLE = 10_000_000


def sample_rows(values: np.ndarray, cells: int = SAMPLE) -> np.ndarray:
    """Some rows of a large array, for statistics. An even stride could meet only one hour of the day."""
    count = max(cells // values[0].size, 64)
    if count >= len(values):
        return np.arange(len(values))
    return np.sort(np.random.default_rng(0).choice(len(values), count, replace=False))


def fit_limits(values: np.ndarray) -> np.ndarray:
    """The lowest and the highest credible value of each column of `(time, nodes, features)`.

    A column's reach is the third largest distance from its median, so two wild cells cannot stretch it.
    One that hardly moves borrows from the liveliest, since a rare event there need not be a fault.
    """
    ordered = np.sort(values[sample_rows(values)], axis=0)
    counts = (~np.isnan(ordered)).sum(0)

    def at(ranks: np.ndarray) -> np.ndarray:
        return np.take_along_axis(ordered, ranks.clip(0, len(ordered) - 1)[None], 0)[0].astype(float)

    middle = at(counts // 2)
    own = np.maximum(at(counts - 3) - middle, middle - at(np.full_like(counts, 2))).clip(abs(middle) / 10)
    own = np.where(counts > 9, own, np.nan)
    liveliest = np.fmax.reduce(own)
    reach = FACTOR * np.where(own > 0, np.minimum(liveliest, 1000 * own), liveliest)
    limits = np.nan_to_num(middle) + np.stack([-reach, reach])
    return np.where(reach > 0, limits, [[[-np.inf]], [[np.inf]]]).clip(-3e38, 3e38).astype(np.float32)


def without_wild(values: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values with each wild cell missing, and the `(cells, 3)` places of those.

    A cell that follows another beyond the limits stays: the sensor has moved to a new level.
    """
    nodes = limits.shape[1]  # any further ones are new, and have limits of their own
    if values.shape[1] > nodes:
        limits = np.concatenate([limits, fit_limits(values)[:, nodes:]], 1)
    suspect = np.argwhere((np.fmin.reduce(values) < limits[0]) | (np.fmax.reduce(values) > limits[1]))
    node, feature = suspect.T
    beyond = (values[:, node, feature] < limits[0, node, feature]) | (
        values[:, node, feature] > limits[1, node, feature]
    )
    beyond[1:] &= ~beyond[:-1]
    row, which = beyond.nonzero()
    places = np.column_stack([row, suspect[which]])
    if len(places):
        values = values.copy()
        values[tuple(places.T)] = np.nan
    return values, places


def describe(series: GraphSeries, places: np.ndarray) -> str:
    """The first few wild cells of a series, for a message."""
    cells = [
        f"{series.values[row, node, feature]:g} of {series.node_ids[node]!r} at {series.index[row]}"
        for row, node, feature in places[:3]
    ]
    return ", ".join(cells) + f" and {len(places) - 3} more" * (len(places) > 3)
