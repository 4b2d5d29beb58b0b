"""Zigzag persistence diagrams of a sequence of graphs, and of every window of it.

T graphs give the zigzag of clique complexes K(G0) -> K(G0 u G1) <- K(G1) -> ..., numbered from 0
to 2T - 2. A bar is the closed range of those numbers on which a class lives.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
from numba import config
from numpy.typing import ArrayLike

from zgc_lightning.errors import ZgcError
from zgc_lightning.topology import dionysus_engine
from zgc_lightning.topology.basis import Basis
from zgc_lightning.topology.components import component_bars
from zgc_lightning.topology.cycles import cycle_bars
from zgc_lightning.topology.edges import kernel
from zgc_lightning.topology.settings import Convention, Engine
from zgc_lightning.topology.snapshots import Snapshots, edge_ends
from zgc_lightning.topology.stays import stays_of


def zigzag_diagrams(
    graphs: Sequence[ArrayLike], num_nodes: int, convention: Convention = "released", engine: Engine = "numba"
) -> list[np.ndarray]:
    """The H0 and H1 diagrams of a sequence of `(2, E)` edge indices.

    Each is a sorted `(k, 2)` array of (birth, death), with times counted in steps from 0.
    """
    snapshots = Snapshots.from_graphs(graphs, num_nodes)
    return [_sorted(_half_steps(bars, convention), len(snapshots)) for bars in barcodes(snapshots, engine)]


def window_diagrams(
    snapshots: Callable[[int, int], Snapshots],
    num_steps: int,
    window: int,
    convention: Convention = "released",
    engine: Engine = "numba",
    chunk: int = 256,
) -> np.ndarray:
    """The diagrams of all windows, `(windows, 2, points, 3)`, padded with zeros.

    A point is (birth, death, count), in half steps from the window's start. A window's barcode is
    that of any longer run clipped to the window, so one pass serves a whole chunk of windows and
    nothing after a window affects it. `snapshots(start, stop)` gives the graphs of a chunk.
    """

    def chunk_diagrams(start: int) -> list[np.ndarray]:
        graphs = snapshots(start, min(start + chunk + window - 1, num_steps))
        windows = len(graphs) - window + 1
        return [_clip(_half_steps(bars, convention), windows, window) for bars in barcodes(graphs, engine)]

    if num_steps > window:  # refuse a graph past the limits before a whole chunk of it is built
        barcodes(snapshots(0, 1), engine)
    starts = range(0, num_steps - window + 1, chunk)
    chunks = [chunk_diagrams(0)]  # alone, so that a graph past the limits is refused only once
    if len(starts) > 1:
        with ThreadPoolExecutor(config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
            chunks += pool.map(chunk_diagrams, starts[1:])
    most = max(points.shape[1] for both in chunks for points in both)
    diagrams = np.zeros((num_steps - window + 1, 2, most, 3), np.int32)
    for start, both in zip(starts, chunks, strict=True):
        for dimension, points in enumerate(both):
            diagrams[start : start + chunk, dimension, : points.shape[1]] = points
    return diagrams


def barcodes(snapshots: Snapshots, engine: Engine = "numba") -> list[np.ndarray]:
    """The bars in H0 and in H1, each `(k, 2)`."""
    if engine not in get_args(Engine):
        raise ZgcError(f"engine must be 'numba' or 'dionysus', not {engine!r}.")
    if engine == "dionysus":
        return dionysus_engine.barcodes(snapshots)
    return [np.ascontiguousarray(bars[:, :2]) for bars in sweep(snapshots)[0]]


def sweep(snapshots: Snapshots, steps: int | None = None) -> tuple[list[np.ndarray], Basis]:
    """`component_bars` and `cycle_bars`, which follows the loops through all steps or the first few."""
    stays = stays_of(snapshots.offsets, snapshots.keys)
    components, pushed = component_bars(stays, snapshots.num_nodes)
    loops, basis = cycle_bars(stays, pushed, snapshots.num_nodes, steps or len(snapshots))
    return [components, loops], basis


def _half_steps(bars: np.ndarray, convention: Convention) -> np.ndarray:
    """The diagram points of some bars, in half steps.

    The paper's point is the bar itself. The released code sees only bars that include a graph,
    and widens them to the unions on either side.
    """
    if convention not in get_args(Convention):
        raise ZgcError(f"convention must be 'released' or 'paper', not {convention!r}.")
    if convention == "paper":
        return bars
    return _widened(bars)


@kernel
def _widened(bars: np.ndarray) -> np.ndarray:
    points, count = np.empty((len(bars), 2), np.int64), 0
    for i in range(len(bars)):
        first, last = (bars[i, 0] + 1) >> 1, bars[i, 1] >> 1
        points[count, 0], points[count, 1] = 2 * first - 1, 2 * last + 1
        count += first <= last
    return points[:count]


def _sorted(points: np.ndarray, steps: int) -> np.ndarray:
    """Points in half steps, as a sorted diagram in steps."""
    births, deaths = points.clip(0, 2 * steps - 2).T
    return np.ascontiguousarray(edge_ends(np.sort(births << 32 | deaths)).T) / 2


@kernel
def _clip(points: np.ndarray, windows: int, window: int) -> np.ndarray:
    """Each window's distinct points and their counts, `(windows, points, 3)`."""
    end = 2 * window - 2
    # Group the points by the first window that they meet, in one list that drops them after the last.
    first_met = np.full(windows + 1, -1)
    also_met = np.empty(len(points), np.int64)
    for i in range(len(points)):
        start = min(max((points[i, 0] - end + 1) >> 1, 0), windows)
        also_met[i], first_met[start] = first_met[start], i
    living = np.empty(len(points), np.int64)
    slots = np.full((end + 1, end + 1), -1, np.int32)
    result = np.zeros((windows, max(min(len(points), (end + 1) * window), 1), 3), np.int32)
    alive, most = 0, 1
    for start in range(windows):
        i = first_met[start]
        while i >= 0:
            living[alive], i = i, also_met[i]
            alive += 1
        kept = used = 0
        for i in living[:alive]:
            birth, death = max(points[i, 0] - 2 * start, 0), min(points[i, 1] - 2 * start, end)
            if death < 0:
                continue
            living[kept] = i
            kept += 1
            if slots[birth, death] < 0:
                slots[birth, death], result[start, used, 0], result[start, used, 1] = (used, birth, death)
                used += 1
            result[start, slots[birth, death], 2] += 1
        for slot in range(used):
            slots[result[start, slot, 0], result[start, slot, 1]] = -1
        alive, most = kept, max(most, used)
    return result[:, :most].copy()
