"""Graphs, and the ways to make one: from distances, coordinates or correlations."""

from dataclasses import dataclass, replace
from itertools import batched
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zgc_lightning import limits
from zgc_lightning.data.correlations import EXACT_NODES, SEARCH_ROWS, best_matches, unit_columns
from zgc_lightning.errors import ZgcError

LOCAL_NEIGHBOURS = 8


@dataclass(frozen=True)
class Graph:
    """Directed edges `(2, E)` with positive weights `(E,)`, each edge once and no self-loops.

    Make one with `Graph.of` or a `from_` method, which see to those rules.
    """

    edge_index: np.ndarray
    edge_weight: np.ndarray
    places: np.ndarray | None = None  # where the nodes are on a map, if the graph came from coordinates

    @classmethod
    def of(cls, source: Any, num_nodes: int) -> Graph:
        """Read a graph in any usual form.

        Args:
            source: A `(2, E)` edge index, an (edge index, weights) pair, an `(N, N)` matrix of
                weights, or PyG `Data` with `edge_index` and perhaps `edge_weight`, `edge_attr` or
                `distance`, or with only `pos`.
            num_nodes: The number of nodes N.
        """
        if isinstance(source, cls):
            graph = source
        elif hasattr(source, "edge_index"):
            graph = cls._from_pyg(source)
        elif isinstance(source, tuple) and len(source) == 2 and np.ndim(source[0]) == 2:
            graph = cls.from_edges(*source)
        else:
            array = np.asarray(source)
            square = array.shape == (num_nodes, num_nodes) and (num_nodes != 2 or array.dtype.kind != "i")
            graph = cls.from_edges(array.nonzero(), array[array != 0]) if square else cls.from_edges(array)
        if graph.edge_index.max(initial=0) >= num_nodes:
            raise ZgcError(
                f"The graph has node {graph.edge_index.max()}, but the readings have only {num_nodes} nodes, "
                "numbered from 0."
            )
        return graph

    @classmethod
    def from_edges(cls, edge_index: ArrayLike, weight: ArrayLike | None = None) -> Graph:
        """A repeated edge keeps its largest weight. Self-loops and zero weights are dropped."""
        index, weights = _distinct(edge_index, weight, "weight", np.maximum)
        return cls(index[:, weights > 0], weights[weights > 0])

    @classmethod
    def from_distances(
        cls, edge_index: ArrayLike, distance: ArrayLike, width: float | None = None, threshold: float = 0.1
    ) -> Graph:
        """Weigh edges by exp(-(distance / width)^2), and drop those under the threshold.

        The default width is the root mean square of each node's distance to the farthest of its 8
        nearest neighbours. It does not depend on the unit, and it suits a list of roads as well as
        a table of all pairs. A repeated edge keeps its shortest distance.
        """
        index, distances = _distinct(edge_index, distance, "distance", np.minimum)
        if width is not None and not width > 0:
            raise ZgcError(f"The kernel's width must be above 0, not {width}.")
        weights = np.exp(-np.square(distances / (width or _local_width(index, distances))))
        return cls.from_edges(index[:, weights >= threshold], weights[weights >= threshold])

    @classmethod
    def from_coordinates(cls, coordinates: ArrayLike, neighbours: int = 5, geographic: bool = False) -> Graph:
        """Link each node both ways with its nearest, by `(N, D)` positions or (latitude, longitude)."""
        from scipy.spatial import KDTree

        places = points = np.asarray(coordinates, np.float64)
        if points.ndim != 2 or not np.isfinite(points).all():
            raise ZgcError("Coordinates must be one row of finite numbers for each node.")
        if geographic:
            if (abs(points) > [90, 360]).any():
                raise ZgcError("Latitudes must lie within 90 degrees. Are the two columns swapped?")
            latitude, longitude = np.radians(points).T
            ring = np.cos(latitude)
            places = np.stack([np.unwrap(longitude) * ring.mean(), latitude], 1)
            points = np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], 1)
        _, nearest = KDTree(points).query(points, range(1, min(neighbours + 1, len(points)) + 1))
        index = _both_ways(nearest)
        distances = np.linalg.norm(points[index[0]] - points[index[1]], axis=1)
        return replace(cls.from_distances(index, distances, threshold=0), places=places)

    @classmethod
    def from_correlations(cls, values: np.ndarray, neighbours: int = 5) -> Graph:
        """Link each column of `(time, nodes)` both ways with those it correlates with best."""
        unit = unit_columns(values[-SEARCH_ROWS:] if values.shape[1] > EXACT_NODES else values)
        best, weights = best_matches(unit, unit, neighbours)
        return cls.from_edges(_both_ways(best), np.tile(weights.ravel().clip(0), 2))

    @classmethod
    def mean(cls, graphs: list[Graph]) -> Graph:
        """The graph of each edge's mean weight."""
        index, weights = np.zeros((2, 0), np.int64), np.zeros(0)
        size = max(limits.EDGES * len(graphs) // max(sum(len(one.edge_weight) for one in graphs), 1), 1)
        for some in batched(graphs, size, strict=False):
            index = np.hstack([index, *(graph.edge_index for graph in some)])
            weights = np.concatenate([weights, *(graph.edge_weight / len(graphs) for graph in some)])
            index, weights = _distinct(index, weights, "weight", np.add)
        return cls(index, weights)

    def renumbered(self, places: np.ndarray) -> Graph:
        """With node i as `places[i]`, and without those whose place is -1."""
        index = places[self.edge_index]
        kept = (index >= 0).all(0)
        return Graph.from_edges(index[:, kept], self.edge_weight[kept])

    @classmethod
    def _from_pyg(cls, data: Any) -> Graph:
        if data.edge_index is None:
            return cls.from_coordinates(data.pos)
        if "distance" in data:
            return cls.from_distances(data.edge_index, data.distance)
        return cls.from_edges(
            data.edge_index, data.edge_attr if data.edge_weight is None else data.edge_weight
        )


NO_EDGES = Graph(np.zeros((2, 0), np.int64), np.zeros(0))  # as before the first date of a dated list


def _distinct(
    edge_index: ArrayLike, value: ArrayLike | None, name: str, merge: np.ufunc
) -> tuple[np.ndarray, np.ndarray]:
    """Checked and sorted edges without self-loops, with the values of repeats merged."""
    given = np.asarray(edge_index)
    given = given.reshape(2, 0) if given.size == 0 else given
    if given.ndim != 2 or len(given) != 2:
        raise ZgcError(f"A graph has shape {given.shape}. Give a (2, E) edge index or an (N, N) matrix.")
    index = given.astype(np.int64)
    if (index != given).any() or (index < 0).any():
        raise ZgcError("An edge index must hold node numbers, counted from 0.")
    values = np.ones(index.shape[1]) if value is None else np.asarray(value, np.float64).ravel()
    if len(values) != index.shape[1] or not (np.isfinite(values) & (values >= 0)).all():
        raise ZgcError(f"Each edge needs one {name} that is finite and not negative.")
    proper = np.flatnonzero(index[0] != index[1])
    keys = index[0] << 32 | index[1]
    order = proper[np.argsort(keys[proper], kind="stable")]
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    limits.require_at_most(len(starts), limits.EDGES, "edges", "Keep each node's nearest neighbours.")
    return index[:, order[starts]], merge.reduceat(values[order], starts)


def _local_width(index: np.ndarray, distances: np.ndarray) -> float:
    pairs, lengths = _distinct(np.hstack([index, index[::-1]]), np.tile(distances, 2), "distance", np.minimum)
    _, starts, counts = np.unique(pairs[0], return_index=True, return_counts=True)
    reach = lengths[np.lexsort([lengths, pairs[0]])][starts + counts.clip(max=LOCAL_NEIGHBOURS) - 1]
    return float(np.sqrt(np.square(reach).mean())) if reach.any() else 1.0


def _both_ways(nearest: np.ndarray) -> np.ndarray:
    index = np.stack([np.indices(nearest.shape)[0].ravel(), nearest.ravel()])
    return np.hstack([index, index[::-1]])
