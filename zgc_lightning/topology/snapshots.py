"""A sequence of undirected graphs on one set of nodes, packed for the kernels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zgc_lightning.errors import ZgcError
from zgc_lightning.topology.edges import tidy


@dataclass(frozen=True)
class Snapshots:
    """Step t's edges are `keys[offsets[t]:offsets[t + 1]]`, sorted and distinct."""

    offsets: np.ndarray
    keys: np.ndarray
    num_nodes: int

    @classmethod
    def from_keys(cls, steps: Sequence[np.ndarray], num_nodes: int) -> Snapshots:
        """Join each step's sorted edge keys."""
        return cls(np.cumsum([0, *map(len, steps)]), np.concatenate(steps), num_nodes)

    @classmethod
    def from_graphs(cls, graphs: Sequence[ArrayLike], num_nodes: int) -> Snapshots:
        """Pack `(2, E)` edge indices. Direction, repeats and self-loops are ignored."""
        if len(graphs) == 0 or num_nodes < 1:
            raise ZgcError("Zigzag persistence needs at least one graph and one node.")
        edges, counts = _joined(graphs)
        whole = edges.astype(np.int64, copy=False)
        outside = whole.view(np.uint64).max(initial=0) >= num_nodes  # so is a negative one
        if (whole is not edges and (whole != edges).any()) or outside:
            raise ZgcError(f"Edges must join nodes numbered from 0 to {num_nodes - 1}.")
        return cls.from_edges(whole, counts, num_nodes)

    @classmethod
    def from_edges(cls, edges: np.ndarray, counts: ArrayLike, num_nodes: int) -> Snapshots:
        """Pack one edge index, of which each step in turn has a count of edges."""
        offsets, keys = tidy(edges, np.asarray(counts, np.int64))
        return cls(offsets, keys, num_nodes)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def edge_index(self, step: int) -> np.ndarray:
        """The `(2, E)` edges of one step, smaller node first."""
        return edge_ends(self.keys[self.offsets[step] : self.offsets[step + 1]])


def edge_keys(edge_index: np.ndarray) -> np.ndarray:
    """One int64 for each undirected edge: the smaller node above the larger."""
    u, v = edge_index.astype(np.int64, copy=False)
    return np.minimum(u, v) << 32 | np.maximum(u, v)


def edge_ends(keys: np.ndarray) -> np.ndarray:
    """The `(2, E)` edge index of some keys."""
    return np.stack([keys >> 32, keys & 0xFFFFFFFF])


def _joined(graphs: Sequence[Any]) -> tuple[np.ndarray, list[int]]:
    """All edges as one edge index, and how many each graph has."""
    with suppress(ValueError, AttributeError):  # arrays of the right shape need no look at each
        edges = np.concatenate(graphs, axis=1)
        if edges.shape[:-1] == (2,):
            return edges, [graph.shape[1] for graph in graphs]
    indices = [np.asarray(graph) if np.size(graph) else np.zeros((2, 0), int) for graph in graphs]
    for step, index in enumerate(indices):
        if index.shape[:-1] != (2,):
            raise ZgcError(f"Graph {step} has shape {index.shape}; give a (2, E) edge index.")
    return np.hstack(indices), [index.shape[1] for index in indices]
