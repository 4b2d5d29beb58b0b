"""The zigzag barcode in H1, in one pass over the steps.

The pass carries one cocycle for each living bar from a graph to its union with the next, and
from there down to the next graph. The cocycles stay in the order of Carlsson and de Silva's
right filtration (arXiv 0812.0197): classes born in a union go last, and classes born in a graph
go first. Memory is that of one step, however long the series is.
"""

import numpy as np

from zgc_lightning.topology import bits
from zgc_lightning.topology.cocycles import adjacency, connect, extend
from zgc_lightning.topology.edges import ends, kernel, union


@kernel
def cycle_bars(offsets: np.ndarray, keys: np.ndarray, num_nodes: int) -> np.ndarray:
    """The closed ranges of complexes on which each H1 class lives, flat: birth, death, ..."""
    steps = len(offsets) - 1
    bars = [0 for _ in range(0)]
    births = [0 for _ in range(0)]
    graph, cocycles = keys[:0], bits.zeros(0, 0)
    for step in range(steps):  # the graph before the first is empty
        following = keys[offsets[step] : offsets[step + 1]]
        both, rows = union(graph, following)
        cocycles, killed, starters, _ = extend(both, cocycles, len(births), num_nodes, 24 + len(births) // 4)
        births = _bury(births, killed, 2 * step - 2, bars) + [2 * step - 1 for _ in starters]

        cocycles, killed, born = _restrict(cocycles, len(births), rows, following, num_nodes)
        births = [2 * step for _ in range(born)] + _bury(births, killed, 2 * step - 1, bars)
        graph = following
    _bury(births, np.ones(len(births), np.bool_), 2 * steps - 2, bars)
    return np.array(bars)


@kernel
def _bury(births: list[int], killed: np.ndarray, death: int, bars: list[int]) -> list[int]:
    """Record the bars of the killed classes, and return the births of the rest."""
    for i, birth in enumerate(births):
        if killed[i]:
            bars.append(max(birth, 0))
            bars.append(death)
    return [birth for i, birth in enumerate(births) if not killed[i]]


@kernel
def _restrict(
    cocycles: np.ndarray, rank: int, rows: np.ndarray, keys: np.ndarray, num_nodes: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Restrict a union's cocycles to the subgraph that has these `rows` of it.

    A cocycle dies if later ones explain its values on the subgraph's loops. A loop that the
    cocycles cannot tell from the other loops starts a class.

    Returns the subgraph's cocycles, which of the union's were killed, and how many were born.
    """
    own, _, starters, in_forest = extend(keys, bits.zeros(0, 0), np.int64(0), num_nodes, 48 + 2 * rank)
    from_root = _sums_from_root(cocycles, rows, keys, in_forest, num_nodes)
    echelon = bits.zeros(rank + 1, rank)
    survives = np.zeros(rank, np.bool_)
    own_renamed = bits.zeros(len(starters), len(starters))
    born = 0
    for loop, edge in enumerate(starters):
        u, v = ends(keys[edge])
        bits.add(echelon, rank, cocycles, rows[edge])
        bits.add(echelon, rank, from_root, u)
        bits.add(echelon, rank, from_root, v)
        if not bits.insert(echelon, survives):
            bits.flip(own_renamed, loop, born)
            born += 1

    renamed = bits.zeros(rank, len(starters))
    count = born
    for old in range(rank):
        if survives[old]:
            bits.flip(renamed, old, count)
            count += 1
    result = bits.zeros(len(keys), len(starters))
    for edge in range(len(keys)):
        bits.add_image(result, edge, own, edge, own_renamed)
        bits.add_image(result, edge, cocycles, rows[edge], renamed)
    return result, np.logical_not(survives), born


@kernel
def _sums_from_root(
    cocycles: np.ndarray, rows: np.ndarray, keys: np.ndarray, in_forest: np.ndarray, num_nodes: int
) -> np.ndarray:
    """The cocycles summed along the forest, from each node's root to the node."""
    head, link, far = adjacency(keys, num_nodes)
    for edge, key in enumerate(keys):
        if in_forest[edge]:
            connect(head, link, far, edge, key)
    sums = np.zeros((num_nodes, cocycles.shape[1]), np.int64)
    seen = np.zeros(num_nodes, np.bool_)
    stack = np.empty(num_nodes, np.int64)
    for root in range(num_nodes):
        stack[0], depth = root, 0 if seen[root] else 1
        seen[root] = True
        while depth:
            depth -= 1
            node = stack[depth]
            half = head[node]
            while half >= 0:
                child = far[half]
                if not seen[child]:
                    seen[child], stack[depth] = True, child
                    depth += 1
                    bits.add(sums, child, sums, node)
                    bits.add(sums, child, cocycles, rows[half >> 1])
                half = link[half]
    return sums
