"""A basis of H1 of a clique complex, as cocycles: an `(edges, classes)` matrix of bits.

Summing the rows along a loop gives the loop's class. Triangles are met one by one and never stored.
"""

import numpy as np

from zgc_lightning.limits import COCYCLE_BYTES, TRIANGLES
from zgc_lightning.topology import bits
from zgc_lightning.topology.edges import ends, helper, join, kernel


class TooDense(Exception):
    """One step's complex is past the limits."""


@kernel
def extend(
    keys: np.ndarray, cocycles: np.ndarray, rank: int, num_nodes: int, room: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Carry `rank` cocycles on the first edges of a graph over to all of it.

    A new edge that closes a loop and no triangle starts a class. A triangle whose boundary has a
    class kills the highest class in it. `room` is a guess at how many classes will start.

    Returns the cocycles (survivors in their order, then the new ones), which of the old classes were
    killed, the edge that started each new one, and which edges form a spanning forest.
    """
    parent = np.arange(num_nodes)
    in_forest = np.empty(len(keys), np.bool_)
    for edge, key in enumerate(keys):
        in_forest[edge] = join(parent, key)

    started = -1
    while started < 0:
        if (len(keys) + rank + room) * (rank + room) // 8 > COCYCLE_BYTES:
            raise TooDense
        grown = bits.zeros(len(keys), rank + room)
        for edge in range(len(cocycles)):
            bits.add(grown, edge, cocycles, edge)
        relations = bits.zeros(rank + room + 1, rank + room)
        killed = np.zeros(rank + room, np.bool_)
        starters = np.empty(rank + room, np.int64)
        started = _close_loops(
            keys, len(cocycles), in_forest, num_nodes, grown, rank, relations, killed, starters
        )
        room *= 2

    alive = started - np.count_nonzero(killed)
    renamed = bits.zeros(started, alive)  # each class in terms of those that survive
    count = born = 0
    for old in range(started):
        if killed[old]:
            bits.flip(relations, old, old)
            bits.add_image(renamed, old, relations, old, renamed)
            continue
        bits.flip(renamed, old, count)
        count += 1
        if old >= rank:
            starters[born] = starters[old]
            born += 1
    result = bits.zeros(len(keys), alive)
    for edge in range(len(keys)):
        bits.add_image(result, edge, grown, edge, renamed)
    return result, killed[:rank], starters[:born], in_forest


@kernel
def _close_loops(
    keys: np.ndarray,
    known: int,
    in_forest: np.ndarray,
    num_nodes: int,
    cocycles: np.ndarray,
    classes: int,
    relations: np.ndarray,
    killed: np.ndarray,
    starters: np.ndarray,
) -> int:
    """Add the new edges outside the forest. Returns the number of classes, or -1 if out of room."""
    head, link, far = adjacency(keys, num_nodes)
    for edge, key in enumerate(keys):
        if edge < known or in_forest[edge]:
            connect(head, link, far, edge, key)
    marked_by = np.full(num_nodes, -1)
    marked_edge = np.empty(num_nodes, np.int64)
    scratch, marking, triangles = len(relations) - 1, -1, 0
    for edge in range(known, len(keys)):
        if in_forest[edge]:
            continue
        u, v = ends(keys[edge])
        if u != marking:  # keys are sorted, so each node's neighbours are marked once
            marking, half = u, head[u]
            while half >= 0:
                marked_by[far[half]], marked_edge[far[half]] = u, half >> 1
                half = link[half]
        filled, half = False, head[v]
        while half >= 0:
            if marked_by[far[half]] == u:
                a, b = half >> 1, marked_edge[far[half]]
                triangles += 1
                differs = 0
                for word in range(cocycles.shape[1]):
                    if not filled:
                        cocycles[edge, word] = cocycles[a, word] ^ cocycles[b, word]
                    boundary = cocycles[edge, word] ^ cocycles[a, word] ^ cocycles[b, word]
                    relations[scratch, word] = boundary
                    differs |= boundary
                if differs:
                    bits.insert(relations, killed)
                filled = True
            half = link[half]
        if triangles > TRIANGLES:
            raise TooDense
        if not filled:
            if classes == len(starters):
                return -1
            bits.flip(cocycles, edge, classes)
            starters[classes] = edge
            classes += 1
        connect(head, link, far, edge, keys[edge])
        marked_by[v], marked_edge[v] = u, edge
    return classes


@kernel
def adjacency(keys: np.ndarray, num_nodes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Empty linked lists of half edges: each node's first, each one's next, and its far node."""
    return (
        np.full(num_nodes, -1, np.int32),
        np.empty(2 * len(keys), np.int32),
        np.empty(2 * len(keys), np.int32),
    )


@helper
def connect(head: np.ndarray, link: np.ndarray, far: np.ndarray, edge: int, key: int) -> None:
    """Put an edge on the lists of both its nodes."""
    u, v = ends(key)
    link[2 * edge], far[2 * edge], head[u] = head[u], v, 2 * edge
    link[2 * edge + 1], far[2 * edge + 1], head[v] = head[v], u, 2 * edge + 1
