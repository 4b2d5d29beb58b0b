"""A sequence of undirected graphs on one set of nodes, packed for the kernels."""

from collections.abc import Sequence
from dataclasses import dataclass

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
        try:
            edges, counts = np.concatenate(graphs, axis=1), [graph.shape[1] for graph in graphs]  # type: ignore[union-attr]
        except ValueError, AttributeError:  # lists, and empty ones
            indices = [np.asarray(graph) if np.size(graph) else np.zeros((2, 0), int) for graph in graphs]
            if wrong := [step for step, index in enumerate(indices) if index.ndim != 2 or len(index) != 2]:
                raise ZgcError(
                    f"Graph {wrong[0]} has shape {indices[wrong[0]].shape}; give a (2, E) edge index."
                ) from None
            edges, counts = np.hstack(indices), [index.shape[1] for index in indices]
        if edges.ndim != 2 or len(edges) != 2:
            raise ZgcError(f"Graph 0 has shape {np.shape(graphs[0])}; give a (2, E) edge index.")
        whole = edges.astype(np.int64, copy=False)
        if edges.size and (
            edges.min() < 0 or edges.max() >= num_nodes or (whole is not edges and (whole != edges).any())
        ):
            raise ZgcError(f"Edges must join nodes numbered from 0 to {num_nodes - 1}.")
        return cls(*tidy(np.cumsum([0, *counts]), edge_keys(whole)), num_nodes)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def packed(self) -> tuple[np.ndarray, np.ndarray, int]:
        """The arguments of a kernel."""
        return self.offsets, self.keys, self.num_nodes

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
