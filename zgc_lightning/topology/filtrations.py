"""Each step's graph: give every candidate edge a length, then cut a filtration at one scale."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from zgc_lightning import limits
from zgc_lightning.topology.settings import Topology
from zgc_lightning.topology.snapshots import Snapshots, edge_ends, edge_keys


def from_readings(readings: np.ndarray, edge_index: np.ndarray, topology: Topology) -> Snapshots:
    """Filter a fixed graph by `(time, nodes, features)` readings. A NaN reading has no edges."""
    num_nodes = readings.shape[1]
    keys = np.unique(edge_keys(edge_index[:, edge_index[0] != edge_index[1]]))
    u, v = edge_ends(keys)
    threshold = 0.3 if topology.threshold is None else topology.threshold
    steps: list[np.ndarray] = []
    block = max(1, 2**18 // max(len(keys), 1))  # steps whose lengths fit in the processor's cache
    for start in range(0, len(readings), block):
        rows = readings[start : start + block].astype(np.float64)
        squared = np.square(rows.take(u, axis=1) - rows.take(v, axis=1)).sum(-1)
        if topology.edge_rule == "released":
            lengths = _over_largest(np.sqrt(squared))
        else:
            mean = np.nansum(squared, 1, keepdims=True) / np.isfinite(squared).sum(1, keepdims=True).clip(1)
            lengths = np.exp(-squared / (topology.gamma or np.where(mean > 0, mean, 1)))
        steps += [FILTRATIONS[topology.filtration](keys, row, threshold, num_nodes) for row in lengths]
    return Snapshots.from_keys(steps, num_nodes)


def from_weights(
    graphs: Sequence[tuple[np.ndarray, np.ndarray]], num_nodes: int, topology: Topology
) -> Snapshots:
    """Filter each step's own (edge index, weights). An edge's length is 1 - weight / largest.

    The weights of an edge's two directions add up.
    """
    threshold = 1.0 if topology.threshold is None else topology.threshold
    steps = []
    for edge_index, weight in graphs:
        proper = edge_index[0] != edge_index[1]
        keys, which = np.unique(edge_keys(edge_index[:, proper]), return_inverse=True)
        lengths = 1 - _over_largest(np.bincount(which, weight[proper]))
        steps.append(FILTRATIONS[topology.filtration](keys, lengths, threshold, num_nodes))
    return Snapshots.from_keys(steps, num_nodes)


def _over_largest(values: np.ndarray) -> np.ndarray:
    largest = np.fmax.reduce(values, axis=-1, keepdims=True, initial=0)
    return values / np.where(largest > 0, largest, 1)


def _clique(keys: np.ndarray, lengths: np.ndarray, threshold: float, num_nodes: int) -> np.ndarray:
    """The edges no longer than the threshold."""
    return keys[lengths <= threshold]


def _power(keys: np.ndarray, lengths: np.ndarray, threshold: float, num_nodes: int) -> np.ndarray:
    """The pairs of nodes whose shortest path is no longer than the threshold."""
    limits.require_at_most(num_nodes, limits.POWER_NODES, "nodes", "Use topology.filtration clique.")
    short = lengths <= threshold
    graph = csr_array((lengths[short], edge_ends(keys[short]).astype(np.int32)), shape=(num_nodes, num_nodes))
    paths = dijkstra(graph, directed=False, limit=threshold)
    return edge_keys(np.stack(np.triu(paths <= threshold, 1).nonzero()))


def _degree(keys: np.ndarray, lengths: np.ndarray, threshold: float, num_nodes: int) -> np.ndarray:
    """The edges between nodes whose weighted degree, over the largest, is within the threshold."""
    keys, lengths = keys[~np.isnan(lengths)], lengths[~np.isnan(lengths)]
    ends = edge_ends(keys)
    degree = _over_largest(np.bincount(ends.ravel(), np.tile(1 - lengths, 2), num_nodes))
    return keys[(degree[ends] <= threshold).all(0)]


FILTRATIONS = {"clique": _clique, "power": _power, "degree": _degree}
