"""The zigzag barcode in H0, with work only where an edge appears.

Every node is always present, so a class is born only when a component splits and dies only when two merge.
Keep the spanning forest, of all stays so far, whose stays leave last. A new stay that closes a loop in it
pushes out the lowest stay of that loop. If that one has left already, the two have bounded a bar: the
component that it cut off has been joined again.

The forest is kept as a merge tree (Smirnov and Morozov's triplets), whose depth random ranks hold down.
"""

import numpy as np

from zgc_lightning.topology.edges import ends, helper, kernel
from zgc_lightning.topology.stays import Stays

NONE = -1  # lower than every stay


@kernel
def component_bars(stays: Stays, num_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last complex of each H0 class, and a key; and the stay that each arrival pushes out.

    The key is that of the edge whose loss began the bar; for one that was there from the start, of the edge
    that ended it, or else of one of its nodes with itself.
    """
    steps = len(stays.come) - 1
    parent, weight = np.arange(num_nodes), np.full(num_nodes, NONE)
    bars, found = np.empty((len(stays.keys) + num_nodes, 3), np.int64), 0
    pushed = np.empty(len(stays.keys), np.int32)
    for step in range(steps):
        for arrival in range(stays.come[step], stays.come[step + 1]):
            stay = stays.arrivals[arrival]
            pushed[arrival] = out = _insert(parent, weight, stays.keys[stay], stay)
            birth = _birth(stays, out)
            if birth < 2 * step:
                bars[found] = birth, 2 * step - 2, stays.keys[stay if out == NONE else out]
                found += 1
    for node, out in enumerate(weight):
        birth = _birth(stays, out)
        if birth < 2 * steps:
            key = node << 32 | node if out == NONE else stays.keys[out]
            bars[found] = birth, 2 * steps - 2, key
            found += 1
    return bars[:found], pushed


@helper
def _birth(stays: Stays, stay: int) -> int:
    """The first complex without a stay."""
    return 0 if stay == NONE else 2 * stays.last[stay] + 2


@helper
def _insert(parent: np.ndarray, weight: np.ndarray, key: int, stay: int) -> int:
    """Add a stay, and return the one that it pushes out, which may be itself."""
    u, v = ends(key)
    while stay != NONE:
        u, v = _top(parent, weight, u, stay), _top(parent, weight, v, stay)
        if u == v:
            break
        if (u * 2654435761) & 0xFFFFFFFF > (v * 2654435761) & 0xFFFFFFFF:
            u, v = v, u
        above, lower = parent[u], weight[u]
        parent[u], weight[u] = v, stay
        u, stay = above, lower
    return stay


@helper
def _top(parent: np.ndarray, weight: np.ndarray, node: int, lowest: int) -> int:
    """The highest node that stays from `lowest` up lead to. The path is shortened on the way."""
    while weight[node] >= lowest:
        while weight[parent[node]] >= weight[node]:
            parent[node] = parent[parent[node]]
        node = parent[node]
    return node
