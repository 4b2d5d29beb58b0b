"""The barcodes of whole series, against Dionysus."""

from functools import partial
from importlib.metadata import version

import dionysus

from benchmarks import sources
from benchmarks.timing import header, row, show, side_by_side
from zgc_lightning import GraphDataModule, files
from zgc_lightning.data.zigzag import SeriesTopology
from zgc_lightning.topology import dionysus_engine, zigzag_diagrams


def run() -> None:
    """Dionysus is handed its complex ready-made; zgc starts from edge indices. Both use one thread."""
    release = version("dionysus")
    routine = "zigzag_homology_persistence" if release.startswith("2.1.") else "fast_zigzag"
    header("Barcodes", "Series", "Steps", f"Dionysus {release} `{routine}`", "zgc", "Ratio", "All windows")
    for name, data in sources.real().items():
        try:
            data.download()
            row(name, *_times(data, routine))
        except (OSError, ValueError) as error:
            row(name, f"not timed: {error}")
    data = sources.real()["PeMSD8"]
    topology = SeriesTopology(data.series, data.schema)
    (seconds,) = side_by_side(topology.cached_diagrams, repeats=1, warm=False)
    size = max(path.stat().st_size for path in files.cache_dir().glob("zigzag-*"))
    print(f"\nPeMSD8 from readings to a cache file: {show(seconds)}, {size / 1e6:.1f} MB.")


def _times(data: GraphDataModule, routine: str) -> list[str]:
    topology = SeriesTopology(data.series, data.schema)
    snapshots = topology.snapshots(0, len(data.series))
    graphs = [snapshots.edge_index(step) for step in range(len(snapshots))]
    times = dionysus_engine.simplex_times(snapshots)
    complex_, schedule = dionysus.Filtration([list(simplex) for simplex in times]), list(times.values())

    def peer() -> None:
        if routine == "fast_zigzag":
            cone = dionysus.fast_zigzag(complex_, schedule)
            reduced = dionysus.homology_persistence(cone)
            dionysus.init_zigzag_diagrams(reduced, cone)
        else:
            dionysus.zigzag_homology_persistence(complex_, schedule)

    ours, windows = side_by_side(partial(zigzag_diagrams, graphs, snapshots.num_nodes), topology.diagrams)
    (theirs,) = side_by_side(peer, repeats=1 if routine == "fast_zigzag" else 3, warm=False)
    return [f"{len(graphs):,}", show(theirs), show(ours), f"{theirs / ours:.1f}x", show(windows)]
