"""The same barcodes from Dionysus, which is given every simplex and the times it comes and goes."""

from collections import defaultdict
from types import ModuleType
from typing import Any

import numpy as np

from zgc_lightning import limits
from zgc_lightning.errors import ZgcError
from zgc_lightning.topology.snapshots import Snapshots

Simplex = tuple[int, ...]


def barcodes(snapshots: Snapshots) -> list[np.ndarray]:
    """The closed ranges of complexes on which each class lives, in H0 and in H1."""
    dionysus = _import()
    times = simplex_times(snapshots)
    filtration = dionysus.Filtration([list(simplex) for simplex in times])
    _, diagrams, _ = dionysus.zigzag_homology_persistence(filtration, list(times.values()))
    end = 2 * len(snapshots) - 1
    both: list[Any] = [*diagrams, [], []][:2]
    bars = [[(point.birth, min(point.death, end) - 1) for point in diagram] for diagram in both]
    return [np.array(rows, np.int64).reshape(-1, 2) for rows in bars]


def simplex_times(snapshots: Snapshots) -> dict[Simplex, list[float]]:
    """The complexes at which each simplex enters and leaves in turn, faces first."""
    graphs = [set(map(tuple, snapshots.edge_index(t).T.tolist())) for t in range(len(snapshots))]
    times: dict[Simplex, list[float]] = defaultdict(list)
    times.update({(node,): [0] for node in range(snapshots.num_nodes)})
    neighbours: list[set[int]] = [set() for _ in range(snapshots.num_nodes)]

    def toggle(u: int, v: int, time: int) -> None:
        times[u, v].append(time)
        for w in neighbours[u] & neighbours[v]:
            times[tuple(sorted((u, v, w)))].append(time)
        neighbours[u] ^= {v}
        neighbours[v] ^= {u}
        remedy = "Use topology.engine numba, or lower topology.threshold."
        limits.require_at_most(len(times), limits.DIONYSUS_SIMPLICES, "simplices", remedy)

    for step, (before, graph) in enumerate(zip([set(), *graphs], graphs, strict=False)):
        for u, v in graph - before:
            toggle(u, v, max(2 * step - 1, 0))
        for u, v in before - graph:
            toggle(u, v, 2 * step)
    return dict(sorted(times.items(), key=lambda item: len(item[0])))


def _import() -> ModuleType:
    try:
        import dionysus
    except ImportError as error:
        raise ZgcError(
            "Dionysus is not installed. Run `pip install '.[dionysus]'` in the checkout, on Python 3.14, "
            "or set topology.engine to numba, which gives the same result."
        ) from error
    return dionysus
