"""Compiled operations on edge keys (see `snapshots.edge_keys`)."""

from typing import Any

import numpy as np
from numba import njit

kernel: Any = njit(cache=True, nogil=True)
# For helpers that allocate nothing. Counting references to their arrays would cost more than their work.
helper: Any = njit(cache=True, nogil=True, _nrt=False, forceinline=True)  # type: ignore[call-overload]


@helper
def ends(key: int) -> tuple[int, int]:
    """The two nodes of an edge."""
    return key >> 32, key & 0xFFFFFFFF


@helper
def join(parent: np.ndarray, key: int) -> bool:
    """Add an edge to a union-find forest, and say whether it joined two components."""
    u, v = ends(key)
    while parent[u] != parent[v]:  # Rem's algorithm: climb on the side with the larger parent
        if parent[u] < parent[v]:
            u, v = v, u
        above = parent[u]
        parent[u] = parent[v]
        if above == u:
            return True
        u = above
    return False


@kernel
def tidy(edges: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and the sorted keys of steps with some counts of edges, without repeats and self-loops."""
    offsets, keys = np.zeros(len(counts) + 1, np.int64), np.empty(edges.shape[1], np.int64)
    start = 0
    for step, count in enumerate(counts):
        mine, sources, targets = keys[offsets[step] :][:count], edges[0, start:], edges[1, start:]
        untidy = False
        for i in range(count):
            mine[i] = min(sources[i], targets[i]) << 32 | max(sources[i], targets[i])
            untidy |= sources[i] == targets[i]
        for i in range(count - 1):
            untidy |= mine[i] >= mine[i + 1]
        offsets[step + 1] = offsets[step] + (_sift(mine) if untidy else count)
        start += count
    return offsets, keys[: offsets[-1]]


@kernel
def _sift(keys: np.ndarray) -> int:
    """Move the distinct edges to the front, in order, and count them."""
    keys.sort()
    count, previous = 0, -1
    for key in keys:
        u, v = ends(key)
        if u != v and key != previous:
            keys[count] = previous = key
            count += 1
    return count
