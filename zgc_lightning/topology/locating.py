"""Where in the graph a bar is."""

from collections import defaultdict, deque
from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from zgc_lightning.topology.basis import FREE, cycle, involves
from zgc_lightning.topology.diagrams import sweep
from zgc_lightning.topology.snapshots import Snapshots, edge_ends


def component(snapshots: Snapshots, start: int, stop: int, key: int) -> np.ndarray:
    """The smaller of the components that an edge's two ends lie in, in the union of some steps."""
    edges = edge_ends(snapshots.keys[snapshots.offsets[start] : snapshots.offsets[stop]]).astype(np.int32)
    union = coo_array((np.ones(edges.shape[1], bool), edges), (snapshots.num_nodes,) * 2)
    labels = connected_components(union, directed=False)[1]
    return min((np.flatnonzero(labels == labels[end]) for end in edge_ends(np.array(key))), key=len)


def loop(snapshots: Snapshots, step: int, rank: int) -> list[int]:
    """The nodes, in order, of a loop at a step that has the class of a rank in it."""
    basis = sweep(snapshots, step + 1)[1]
    pivot = np.flatnonzero((basis.first != FREE) & (basis.rank == rank))[0]
    present = np.flatnonzero((basis.stays.first <= step) & (step <= basis.stays.last))
    ends = edge_ends(basis.stays.keys[present]).T.tolist()
    stays = dict(zip(map(frozenset, ends), present.tolist(), strict=True))

    def has_class(nodes: list[int]) -> bool:
        sides = [stays[frozenset(pair)] for pair in zip(nodes, nodes[1:] + nodes[:1], strict=True)]
        return involves(basis, np.array(sides), pivot)

    parts = _simple_loops(edge_ends(basis.stays.keys[cycle(basis, pivot)]))
    return min((_tightened(nodes, stays) for nodes in filter(has_class, parts)), key=len)


def _simple_loops(edges: np.ndarray) -> Iterator[list[int]]:
    """Split a cycle into loops that pass no node twice."""
    near = defaultdict(list)
    for u, v in edges.T.tolist():
        near[u].append(v)
        near[v].append(u)
    for start in near:
        path, node = {start: None}, start  # an ordered set
        while near[node]:
            node, before = near[node].pop(), node
            near[node].remove(before)
            if node in path:
                nodes = [node]
                while next(reversed(path)) != node:
                    nodes.append(path.popitem()[0])
                yield nodes
            path[node] = None


def _tightened(nodes: list[int], edges: dict[frozenset[int], int]) -> list[int]:
    """Cut every corner that a triangle fills, which keeps the loop's class."""
    ring, passed = deque(nodes), 0
    while passed < len(ring):
        if frozenset((ring[-1], ring[1])) in edges:
            ring.popleft()
            passed = 0
        else:
            ring.rotate(-1)
            passed += 1
    return list(ring)
