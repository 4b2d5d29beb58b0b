"""The zigzag barcode in H0, with work only where an edge appears.

Every node is always present, so a class is born only when a component splits and dies only when two merge. Keep
the spanning forest, of all edges so far, whose edges vanish last. A new edge that closes a loop in it pushes out
the edge of that loop which vanishes first. If that one is gone already, the two have bounded a bar: the component
that it cut off has been joined again.

The forest is kept as a merge tree (Smirnov and Morozov's triplets), whose depth random ranks hold down.
"""

import numpy as np

from zgc_lightning.topology.edges import ends, helper, kernel

NEVER = -1  # the strength of no edge


@kernel
def component_bars(offsets: np.ndarray, keys: np.ndarray, num_nodes: int) -> np.ndarray:
    """The closed range of complexes on which each H0 class lives, and a key that locates it: `(bars, 3)`.

    The key is that of the edge whose loss began the bar; for one that was there from the start, of the edge that
    ended it, or else of one of its nodes with itself.
    """
    end = 2 * len(offsets) - 4
    last, count = _last_steps(offsets, keys)
    parent, strength = np.arange(num_nodes), np.full(num_nodes, NEVER)
    bars = np.empty((count + num_nodes, 3), np.int64)
    found = 0
    for step in range(len(offsets) - 1):
        for edge in range(offsets[step], offsets[step + 1]):
            if last[edge] >= 0:
                out = _insert(parent, strength, keys[edge], np.int64(last[edge]) << 32 | edge)
                birth = 2 * (out >> 32) + 2
                if birth < 2 * step:
                    bars[found] = birth, 2 * step - 2, keys[edge if out == NEVER else out & 0xFFFFFFFF]
                    found += 1
    for node in range(num_nodes):
        out = strength[node]
        if 2 * (out >> 32) + 2 <= end:
            bars[found] = (
                2 * (out >> 32) + 2,
                end,
                node << 32 | node if out == NEVER else keys[out & 0xFFFFFFFF],
            )
            found += 1
    return bars[:found]


@kernel
def _last_steps(offsets: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, int]:
    """For each edge that the step before lacks, the last step of its stay, and -1 for the rest; and how many are new."""
    last, count = np.empty(len(keys), np.int32), len(keys)
    for step in range(len(offsets) - 2, -1, -1):
        later, stop = offsets[step + 1], offsets[min(step + 2, len(offsets) - 1)]
        for edge in range(offsets[step], offsets[step + 1]):
            while later < stop and keys[later] < keys[edge]:
                later += 1
            last[edge] = step
            if later < stop and keys[later] == keys[edge]:
                last[edge], last[later] = last[later], -1
                count -= 1
    return last, count


@helper
def _insert(parent: np.ndarray, strength: np.ndarray, key: int, weight: int) -> int:
    """Add an edge, and return the strength of the one that it pushes out, which may be itself."""
    u, v = ends(key)
    while weight != NEVER:
        u, v = _top(parent, strength, u, weight), _top(parent, strength, v, weight)
        if u == v:
            break
        if (u * 2654435761) & 0xFFFFFFFF > (v * 2654435761) & 0xFFFFFFFF:
            u, v = v, u
        above, weaker = parent[u], strength[u]
        parent[u], strength[u] = v, weight
        u, weight = above, weaker
    return weight


@helper
def _top(parent: np.ndarray, strength: np.ndarray, node: int, weight: int) -> int:
    """The highest node that edges of at least a weight lead to. The path is shortened on the way."""
    while strength[node] >= weight:
        while strength[parent[node]] >= strength[node]:
            parent[node] = parent[parent[node]]
        node = parent[node]
    return node
