"""The zigzag barcode in H0, in one pass over the steps.

Every node is always present, so a class is born only when a component splits and dies only when
two merge. Each living bar is held as a *bridge*: a vanished edge that would join two of today's
components. When new edges close a loop of bridges, the oldest bridge on the loop dies, which is
Kruskal's algorithm with the youngest bridges offered first.
"""

import numpy as np

from zgc_lightning.topology.edges import join, kernel, union


@kernel
def component_bars(offsets: np.ndarray, keys: np.ndarray, num_nodes: int) -> np.ndarray:
    """The closed ranges of complexes, `(bars, 2)`, on which each H0 class lives."""
    steps = len(offsets) - 1
    bars = [(0, 2 * steps - 2)]
    bridges = [(np.int64(0), 0) for _ in range(0)]  # (edge, birth), oldest first
    vanished = np.arange(1, num_nodes)  # before the first step, a star holds all nodes together
    for step in range(steps):
        graph = keys[offsets[step] : offsets[step + 1]]
        parent = np.arange(num_nodes)
        for key in graph:
            join(parent, key)

        before = parent.copy()
        for key in vanished:
            if join(before, key):
                bridges.append((key, 2 * step))
        if step == steps - 1:
            break

        following = keys[offsets[step + 1] : offsets[step + 2]]
        for key in union(graph, following)[0][len(graph) :]:
            join(parent, key)
        oldest = len(bridges)
        for i in range(len(bridges) - 1, -1, -1):
            if join(parent, bridges[i][0]):
                oldest -= 1
                bridges[oldest] = bridges[i]
            else:
                bars.append((bridges[i][1], 2 * step))
        del bridges[:oldest]
        vanished = union(following, graph)[0][len(following) :]

    for _, birth in bridges:
        bars.append((birth, 2 * steps - 2))
    return np.array(bars)
