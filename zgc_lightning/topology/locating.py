"""Where in the graph a bar is."""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from zgc_lightning.topology.diagrams import loops
from zgc_lightning.topology.snapshots import Snapshots, edge_ends

TRIES = 64  # edges of a cocycle through which a shortest loop is looked for


def component(snapshots: Snapshots, step: int, key: int) -> np.ndarray:
    """The nodes of the smaller of the components, at a step, that an edge's two ends lie in."""
    labels = connected_components(_matrix(snapshots.edge_index(step), snapshots.num_nodes), directed=False)[1]
    return min((np.flatnonzero(labels == labels[end]) for end in edge_ends(np.array(key))), key=len)


def loop(snapshots: Snapshots, step: int, column: int) -> np.ndarray:
    """The nodes, in order, of a short loop at a step on which a column of the kernel's cocycles is 1.

    Such a loop is a path between a node's two copies in the double cover that the cocycle defines. One that
    takes in no younger class is preferred, since it has been there for all of the bar's life.
    """
    offsets, nodes = snapshots.offsets[: step + 2], snapshots.num_nodes
    words = loops(Snapshots(offsets, snapshots.keys[: offsets[-1]], nodes))[1]
    classes = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")[:, column:]
    (u, v), flips = snapshots.edge_index(step), classes[:, 0].astype(np.int64) * nodes
    cover = _matrix(np.hstack([[u, v + flips], [u + nodes, v + nodes - flips]]), 2 * nodes)
    numbers = csr_array((np.tile(np.arange(len(u)), 2), (np.r_[u, v], np.r_[v, u])), (nodes, nodes))
    found = []
    for start in np.unique(u[flips > 0])[:TRIES]:
        before, path = breadth_first_order(cover, start, directed=False)[1], [start + nodes]
        while before[path[-1]] >= 0:
            path.append(before[path[-1]])
        if len(walk := np.array(path) % nodes) > 1:
            younger = (classes[numbers[walk[:-1], walk[1:]], 1:].sum(0) % 2).any()
            found.append((len(set(walk)) < len(walk) - 1, younger, len(walk), walk[:-1].tolist()))
    return np.array(min(found)[-1])


def _matrix(edges: np.ndarray, nodes: int) -> csr_array:
    return coo_array((np.ones(edges.shape[1]), edges.astype(np.int32)), (nodes, nodes)).tocsr()
