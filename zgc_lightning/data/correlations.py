"""Which columns of a series move together."""

import numpy as np

EXACT_NODES = 4096  # past this many, a column is compared only with those in its block
SEARCH_ROWS = 384
BLOCK = 1024


def unit_columns(values: np.ndarray) -> np.ndarray:
    """Centred columns of length 1, so that their products are correlations. A gap counts as the mean."""
    known = ~np.isnan(values)
    centred = np.where(
        known, values - (np.nansum(values, 0, float) / known.sum(0).clip(1)).astype(np.float32), 0
    )
    centred /= abs(centred).max(0, initial=1e-30)
    return (centred / np.linalg.norm(centred, axis=0).clip(1e-30)).astype(np.float32, copy=False)


def best_matches(queries: np.ndarray, keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each column of the queries, the other columns of the keys with the largest products, and those."""
    nodes = keys.shape[1]
    count = min(count, nodes - 1)
    best, products = np.zeros((nodes, count), np.int64), np.zeros((nodes, count), np.float32)
    for block in _blocks(keys) if count else []:
        product = queries[:, block].T @ keys[:, block]
        np.fill_diagonal(product, -np.inf)
        top = np.argpartition(product, -count, axis=1)[:, -count:]
        best[block], products[block] = block[top], np.take_along_axis(product, top, 1)
    return best, products


def _blocks(keys: np.ndarray) -> list[np.ndarray]:
    """Columns that are most like the same one of some pivots share a block, so the cost is linear."""
    nodes = keys.shape[1]
    if nodes <= EXACT_NODES:
        return [np.arange(nodes)]
    nearest = (keys.T @ keys[:, :: nodes // 256]).argmax(1)
    return np.array_split(np.argsort(nearest, kind="stable"), nodes // BLOCK)
