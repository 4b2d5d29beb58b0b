"""The shape of each node's own neighbourhood, where an image is one summary of the whole graph."""

import numpy as np
from scipy.sparse import csr_array, eye_array

from zgc_lightning import limits
from zgc_lightning.topology.edges import ends, join, kernel
from zgc_lightning.topology.settings import LOCAL_FEATURES
from zgc_lightning.topology.snapshots import Snapshots, edge_ends, edge_keys


class Neighbourhoods:
    """For each node, the nodes of a fixed graph within some hops, and the edges between them."""

    def __init__(self, edge_index: np.ndarray, num_nodes: int, hops: int) -> None:
        self.keys = np.unique(edge_keys(edge_index))
        u, v = edge_ends(self.keys)
        shape, edges = (num_nodes, len(self.keys)), np.arange(len(self.keys))
        incidence = csr_array((np.ones(2 * len(edges)), (np.r_[u, v], np.r_[edges, edges])), shape)
        near, degrees = eye_array(num_nodes, format="csr"), incidence.sum(1)
        for hop in range(hops + 1):
            size, remedy = int((near @ degrees).sum()), "Lower topology.hops, or give a sparser graph."
            limits.require_at_most(size, limits.NEIGHBOURHOOD_EDGES, "edges in all neighbourhoods", remedy)
            touched = near @ incidence  # how many of each edge's ends are near
            if hop < hops:
                near = (near + touched @ incidence.T).sign()
        self.sizes, self.edges = np.diff(near.indptr), csr_array(touched == 2)

    def betti_numbers(self, snapshots: Snapshots) -> np.ndarray:
        """The components and the independent loops of each step's graph in each, `(time, nodes, 2)`."""
        rows = self.edges.indptr.astype(np.int64), self.edges.indices.astype(np.int64)
        return _count(snapshots.offsets, snapshots.keys, self.keys, *rows, self.sizes.astype(np.int64))


@kernel
def _count(
    offsets: np.ndarray,
    keys: np.ndarray,
    fixed: np.ndarray,
    starts: np.ndarray,
    edges: np.ndarray,
    sizes: np.ndarray,
) -> np.ndarray:
    """An edge either joins two components or closes a loop."""
    counts = np.zeros((len(offsets) - 1, len(sizes), LOCAL_FEATURES), np.float32)
    parent, present = np.arange(len(sizes)), np.empty(len(fixed), np.bool_)
    for step in range(len(counts)):
        i = offsets[step]
        for edge, key in enumerate(fixed):
            while i < offsets[step + 1] and keys[i] < key:
                i += 1
            present[edge] = i < offsets[step + 1] and keys[i] == key
        for node in range(len(sizes)):
            kept = joins = 0
            for j in range(starts[node], starts[node + 1]):
                u, v = ends(fixed[edges[j]])
                parent[u], parent[v] = u, v
            for j in range(starts[node], starts[node + 1]):
                if present[edges[j]]:
                    kept += 1
                    joins += join(parent, fixed[edges[j]])
            counts[step, node, 0], counts[step, node, 1] = sizes[node] - joins, kept - joins
    return counts
