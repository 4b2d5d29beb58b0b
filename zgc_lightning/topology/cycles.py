"""The zigzag barcode in H1, in one pass over the steps.

The pass carries one cocycle for each living bar from a graph to its union with the next, and
from there down to the next graph. The cocycles stay in the order of Carlsson and de Silva's
right filtration (arXiv 0812.0197): classes born in a union go last, and classes born in a graph
go first. Memory is that of one step, however long the series is. On a sparse graph a step's work is on the
2-core of the union, since no loop passes through the trees that hang from it, nor through idle nodes.
"""

import numpy as np

from zgc_lightning.topology import bits
from zgc_lightning.topology.cocycles import adjacency, connect, extend
from zgc_lightning.topology.edges import ends, kernel, two_core, union


@kernel
def cycle_bars(offsets: np.ndarray, keys: np.ndarray, num_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """The closed range of complexes on which each H1 class lives, and the cocycles of the last graph.

    A bar's third number is the column of its cocycle in the last graph that it lives in.
    """
    steps = len(offsets) - 1
    bars = [0 for _ in range(0)]
    births, columns = [0 for _ in range(0)], [0 for _ in range(0)]
    graph, cocycles = keys[:0], bits.zeros(0, 0)
    scratch = np.zeros((num_nodes, 2), np.int32)
    for step in range(steps):  # the graph before the first is empty
        following = keys[offsets[step] : offsets[step + 1]]
        both, rows = union(graph, following)
        graph, nodes, sparse = following, num_nodes, len(both) < num_nodes
        if sparse:
            both, places, nodes = two_core(both, scratch)
            if not len(both):
                cocycles = bits.zeros(len(following), 0)
                continue
            cocycles = _moved(cocycles, places, np.count_nonzero(places[: len(cocycles)] >= 0))
            kept = np.flatnonzero(places[rows] >= 0)
            rows = places[rows[kept]]
        cocycles, killed, starters, _ = extend(both, cocycles, len(births), nodes, 24 + len(births) // 4)
        _bury(births, columns, killed, 2 * step - 2, bars)
        for _ in starters:
            births.append(2 * step - 1)
            columns.append(-1)

        cocycles, killed, born = _restrict(cocycles, len(births), rows, both[rows], nodes)
        if sparse:
            cocycles = _moved(cocycles, kept, len(following))
        _bury(births, columns, killed, 2 * step - 1, bars)
        for _ in range(born):
            births.insert(0, 2 * step)
        columns = list(range(len(births)))
    _bury(births, columns, np.ones(len(births), np.bool_), 2 * steps - 2, bars)
    return np.array(bars).reshape(-1, 3), cocycles


@kernel
def _bury(births: list[int], columns: list[int], killed: np.ndarray, death: int, bars: list[int]) -> None:
    """Record the bars of the killed classes, and keep the births and the columns of the rest."""
    alive = 0
    for i, birth in enumerate(births):
        if killed[i]:
            bars.extend((max(birth, 0), death, columns[i]))
        else:
            births[alive], columns[alive] = birth, columns[i]
            alive += 1
    del births[alive:], columns[alive:]


@kernel
def _moved(cocycles: np.ndarray, places: np.ndarray, count: int) -> np.ndarray:
    """The rows that have a place, at that place."""
    result = np.zeros((count, cocycles.shape[1]), np.int64)
    for row in range(len(cocycles)):
        if places[row] >= 0:
            bits.add(result, places[row], cocycles, row)
    return result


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
    on_loops = _on_loops(cocycles, rows, keys, in_forest, num_nodes)
    echelon = bits.zeros(rank + 1, rank)
    survives = np.zeros(rank, np.bool_)
    own_renamed = bits.zeros(len(starters), len(starters))
    born = 0
    for loop, edge in enumerate(starters):
        bits.add(echelon, rank, on_loops, edge)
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
        if not in_forest[edge]:
            bits.add_image(result, edge, own, edge, own_renamed)
            bits.add_image(result, edge, on_loops, edge, renamed)
    return result, np.logical_not(survives), born


@kernel
def _on_loops(
    cocycles: np.ndarray, rows: np.ndarray, keys: np.ndarray, in_forest: np.ndarray, num_nodes: int
) -> np.ndarray:
    """Each cocycle summed around the loop that an edge closes in the forest: the same classes, with sparse rows."""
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
    result = np.zeros((len(keys), cocycles.shape[1]), np.int64)
    for edge, key in enumerate(keys):
        if not in_forest[edge]:
            u, v = ends(key)
            for word in range(cocycles.shape[1]):
                result[edge, word] = cocycles[rows[edge], word] ^ sums[u, word] ^ sums[v, word]
    return result
