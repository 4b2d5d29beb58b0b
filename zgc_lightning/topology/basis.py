"""A basis of the cycles of one moment's graph, from which the H1 barcode is read.

Each cycle is filed under its lowest stay, its pivot, and no two share one. So a stay that leaves breaks just
the cycle filed under it. Each cycle also has a rank, and only one of lower rank is ever added to it:

    boundaries of triangles < cycles whose triangle is lost < cycles that a new edge closed

The first two kinds are ranked by when the triangle is lost, the later the lower, and the third by when the
edge came. That is the right filtration of Carlsson and de Silva (arXiv 0812.0197), carried on into the
boundaries. Since the order of leaving is known, losing a triangle takes no work: its rank is in place.
"""

from typing import NamedTuple

import numpy as np

from zgc_lightning.topology import chains
from zgc_lightning.topology.adjacency import Adjacency, add_loop, empty_graph
from zgc_lightning.topology.chains import Store, Sum
from zgc_lightning.topology.edges import helper, kernel
from zgc_lightning.topology.stays import Stays

FREE = -1  # no cycle has this pivot
UNTRACED = -2  # the loop that an edge closed, whose path is looked for only if it is needed
FILED = -(2**63)  # no rank


class Basis(NamedTuple):
    """For each pivot, its cycle's `first` cell in the `store`, and its `rank`."""

    stays: Stays
    graph: Adjacency
    first: np.ndarray
    rank: np.ndarray
    store: Store
    total: Sum


def empty_basis(stays: Stays, num_nodes: int, room: int) -> Basis:
    """Whose cycles may take `room` bytes."""
    count = len(stays.keys)
    first, rank = np.full(count, FREE, np.int32), np.empty(count, np.int64)
    graph, store = empty_graph(stays, num_nodes), chains.empty_store(room)
    return Basis(stays, graph, first, rank, store, chains.empty_sum(count))


@helper
def triangle_rank(lowest: int, serial: int) -> int:
    """Of a triangle with a lowest stay. That of a loop which an edge closed is the number of its arrival."""
    return (-1 - lowest) << 32 | serial & 0xFFFFFFFF


@helper
def birth(basis: Basis, rank: int) -> int:
    """The first complex in which the cycle of a rank is a class."""
    if rank >= 0:
        return max(2 * basis.stays.first[basis.stays.arrivals[rank]] - 1, 0)
    return 2 * basis.stays.last[-1 - (rank >> 32)] + 2


@helper
def file(basis: Basis, pivot: int, rank: int) -> int:
    """Move the cycle in `total` into the basis. Returns the rank that it makes redundant, or `FILED`.

    Of two cycles with one pivot, the lower in rank keeps it, and their sum goes on with the higher rank.
    """
    while basis.total.size[0]:
        pivot = chains.lowest(basis.total, pivot)
        first, held = basis.first[pivot], basis.rank[pivot]
        takes_over = first == FREE or rank < held
        if takes_over:
            basis.first[pivot], basis.rank[pivot] = chains.keep(basis.store, basis.total, pivot), rank
            rank = FILED if first == FREE else held
        _add(basis, pivot, basis.first[pivot] if first == FREE else first, held)
        if takes_over:
            chains.release(basis.store, first)
    return rank


@kernel
def cycle(basis: Basis, pivot: int) -> np.ndarray:
    """The stays of a cycle of the basis."""
    _add(basis, pivot, basis.first[pivot], basis.rank[pivot])
    return chains.members(basis.total)


@kernel
def involves(basis: Basis, stays: np.ndarray, pivot: int) -> bool:
    """Whether a cycle, as a sum of those of the basis, has the one with a pivot in it."""
    for stay in stays:
        chains.flip(basis.total, stay)
    lowest = 0
    while basis.total.size[0]:
        lowest = chains.lowest(basis.total, lowest)
        if lowest >= pivot:
            return chains.members(basis.total)[0] == pivot
        _add(basis, lowest, basis.first[lowest], basis.rank[lowest])
    return False


@helper
def _add(basis: Basis, pivot: int, first: int, rank: int) -> None:
    if first == UNTRACED:
        add_loop(basis.total, basis.graph, basis.stays.arrivals[rank], pivot)
    else:
        chains.add(basis.total, basis.store, first)
