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
def union(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first's keys followed by those only the second has, and where the second's all lie."""
    keys = np.empty(len(first) + len(second), np.int64)
    rows = np.empty(len(second), np.int64)
    for i in range(len(first)):
        keys[i] = first[i]
    i, count = 0, len(first)
    for j, key in enumerate(second):
        while i < len(first) and first[i] < key:
            i += 1
        if i < len(first) and first[i] == key:
            rows[j] = i
        else:
            keys[count], rows[j] = key, count
            count += 1
    return keys[:count], rows


@kernel
def two_core(keys: np.ndarray, scratch: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """What is left of a graph when leaves are taken off until none is left, on nodes numbered anew.

    Returns its keys, each edge's place among them or -1, and the number of its nodes. `scratch` is `(nodes, 2)`
    zeros, and is left so: a node's degree, and the xor of its edges, which names a leaf's only edge.
    """
    places = np.zeros(len(keys), np.int64)
    for edge, key in enumerate(keys):
        for node in ends(key):
            scratch[node, 0] += 1
            scratch[node, 1] ^= edge
    for key in keys:
        for leaf in ends(key):
            while scratch[leaf, 0] == 1:
                edge = scratch[leaf, 1]
                u, v = ends(keys[edge])
                places[edge], scratch[leaf, 0], scratch[leaf, 1] = -1, 0, 0
                leaf ^= u ^ v
                scratch[leaf, 0] -= 1
                scratch[leaf, 1] ^= edge
    core = np.empty(len(keys), np.int64)
    count = nodes = 0
    for edge, key in enumerate(keys):
        if places[edge] == 0:
            u, v = ends(key)
            for node in (u, v):
                if scratch[node, 0] > 0:
                    scratch[node, 0], scratch[node, 1] = 0, nodes
                    nodes += 1
            core[count], places[edge] = np.int64(scratch[u, 1]) << 32 | scratch[v, 1], count
            count += 1
    for key in keys:
        for node in ends(key):
            scratch[node, 1] = 0
    return core[:count], places, nodes


@kernel
def tidy(offsets: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort each step's keys in place, and drop its repeats and self-loops."""
    kept = np.zeros_like(offsets)
    count = 0
    for step in range(len(offsets) - 1):
        mine = keys[offsets[step] : offsets[step + 1]]
        for i in range(1, len(mine)):
            if mine[i] < mine[i - 1]:
                mine.sort()
                break
        previous = -1
        for key in mine:
            u, v = ends(key)
            if u != v and key != previous:
                keys[count] = previous = key
                count += 1
        kept[step + 1] = count
    return kept, keys[:count]
