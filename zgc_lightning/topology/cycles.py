"""The zigzag barcode in H1, with work only where an edge comes or goes.

A new edge that closes a loop and no triangle starts a bar. A new triangle that makes a class of the `Basis`
redundant ends that class's bar, and so does an edge that leaves and is its pivot.
"""

import numpy as np

from zgc_lightning import limits
from zgc_lightning.errors import ZgcError
from zgc_lightning.topology import adjacency, chains
from zgc_lightning.topology.adjacency import Adjacency
from zgc_lightning.topology.basis import FILED, FREE, UNTRACED, Basis, birth, empty_basis, file, triangle_rank
from zgc_lightning.topology.chains import OutOfRoom
from zgc_lightning.topology.edges import helper
from zgc_lightning.topology.stays import Stays

WITNESSES = 8  # apexes that are tried to show a triangle redundant


class TooDense(Exception):
    """One step takes too much work."""


def cycle_bars(stays: Stays, pushed: np.ndarray, num_nodes: int, steps: int) -> tuple[np.ndarray, Basis]:
    """The first and the last complex of each H1 class, and its rank; and the basis after some steps.

    `pushed` is what `component_bars` returns.
    """
    room, apexes = 2**16 + 32 * len(pushed), np.zeros((num_nodes, 3), np.int32)
    while True:
        basis = empty_basis(stays, num_nodes, min(room, limits.CYCLE_BYTES))
        bars = np.empty((room // 24, 3), np.int64)
        try:
            most = limits.TRIANGLES, limits.ADDITIONS
            return bars[: _sweep(basis, pushed, steps, most, apexes, bars)], basis
        except (OutOfRoom, TooDense) as error:
            if isinstance(error, TooDense) or room >= limits.CYCLE_BYTES:
                raise ZgcError(
                    f"The graph is too dense for zigzag persistence: a step brings over {limits.TRIANGLES:,} "
                    "triangles, or its loops are too entangled to follow. Give a sparser graph, shorter "
                    "steps or a lower threshold (in a fit, --data.topology.threshold)."
                ) from None
        room *= 16


@helper
def _sweep(
    basis: Basis, pushed: np.ndarray, steps: int, most: tuple[int, int], apexes: np.ndarray, bars: np.ndarray
) -> int:
    """Fill `bars`, and return their number. `most` bounds a step's triangles and additions."""
    stays, found, met = basis.stays, 0, 0
    for step in range(steps):
        leaving, met_before, basis.store.work[0] = stays.gone[max(step - 1, 0)], met, 0
        for arrival in range(stays.come[step], stays.come[step + 1]):
            stay, out = stays.arrivals[arrival], pushed[arrival]
            if out >= leaving:  # it closes a loop
                count = adjacency.triangles(basis.graph, stay, apexes)
                if not count:
                    basis.first[out], basis.rank[out] = UNTRACED, arrival
                for i in range(count):
                    if not _is_redundant(basis.graph, stay, apexes, count, i):
                        rank = _fill(basis, stay, apexes[i, 1], apexes[i, 2], met + i)
                        found = _end(basis, rank, 2 * step - 2, bars, found)
                met += count
                if met - met_before > most[0] or basis.store.work[0] > most[1]:
                    raise TooDense
            adjacency.connect(basis.graph, stay, arrival)
        for stay in range(leaving, stays.gone[step]):
            adjacency.disconnect(basis.graph, stay)
            if basis.first[stay] != FREE:
                found = _end(basis, basis.rank[stay], 2 * step - 1, bars, found)
                chains.release(basis.store, basis.first[stay])
                basis.first[stay] = FREE
    for stay in range(stays.gone[steps - 1], len(pushed)):
        if basis.first[stay] != FREE:
            found = _end(basis, basis.rank[stay], 2 * steps - 2, bars, found)
    return found


@helper
def _is_redundant(graph: Adjacency, stay: int, apexes: np.ndarray, count: int, i: int) -> bool:
    """Whether a triangle is a face of a tetrahedron whose other faces last as long, and do not rely on it."""
    lowest = min(stay, apexes[i, 1])
    for j in range(min(i if lowest == stay else count, WITNESSES)):
        if apexes[j, 1] > lowest and adjacency.between(graph, apexes[i, 0], apexes[j, 0]) > lowest:
            return True
    return False


@helper
def _fill(basis: Basis, stay: int, lower: int, higher: int, serial: int) -> int:
    """Add a triangle, and return the rank that it makes redundant."""
    for side in (np.int64(stay), np.int64(lower), np.int64(higher)):
        chains.flip(basis.total, side)
    return file(basis, min(stay, lower), triangle_rank(min(stay, lower), serial))


@helper
def _end(basis: Basis, rank: int, last: int, bars: np.ndarray, found: int) -> int:
    """Record the bar of a rank, if it was a class by its last complex. Returns the new number of bars."""
    if rank == FILED or birth(basis, rank) > last:
        return found
    if found == len(bars):
        raise OutOfRoom
    bars[found, 0], bars[found, 1], bars[found, 2] = birth(basis, rank), last, rank
    return found + 1
