"""The barcodes of whole series beside Dionysus, and `track` on large graphs.

`ZGC_DIONYSUS_PYTHON` may name a Python 3.11 with Dionysus 2.1.1, which is faster than later releases on
sparse graphs. It is timed beside the release that is installed here.
"""

import math
import multiprocessing
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from zgc_lightning.topology import dionysus_engine, track, zigzag_diagrams

NODES, STEPS, EVENTS = 100_000, 1_000, 5_000_000
PATIENCE = 40  # seconds for one Dionysus on one series


def run() -> None:
    """Each on one thread."""
    against_dionysus()
    at_scale()


def against_dionysus() -> None:
    """Dionysus is handed its complex ready-made; zgc starts from edge indices."""
    from benchmarks import sources
    from benchmarks.timing import header, row, show, side_by_side
    from zgc_lightning.data.zigzag import SeriesTopology

    pythons = [*filter(None, [os.environ.get("ZGC_DIONYSUS_PYTHON")]), sys.executable]
    code = "from importlib.metadata import version; print('Dionysus', version('dionysus'), end='')"
    peers = [subprocess.check_output([python, "-c", code], text=True) for python in pythons]
    header("Barcodes", "Series", "Steps", *peers, "zgc", "Ratio to the faster")
    for name, data in sources.real().items():
        try:
            data.download()
            snapshots = SeriesTopology(data.series, data.schema).snapshots(0, len(data.series))
        except (OSError, ValueError) as error:
            row(name, f"not timed: {error}")
            continue
        graphs = [snapshots.edge_index(step) for step in range(len(snapshots))]
        (ours,) = side_by_side(partial(zigzag_diagrams, graphs, snapshots.num_nodes))
        complex_ = pickle.dumps(dionysus_engine.simplex_times(snapshots))
        theirs = [_seconds(python, complex_) for python in pythons]
        cells = [show(seconds) if seconds < math.inf else f"stopped after {PATIENCE} s" for seconds in theirs]
        ratio = f"{min(theirs) / ours:.1f}x" if min(theirs) < math.inf else ""
        row(name, f"{len(graphs):,}", *cells, show(ours), ratio)


def _seconds(python: str, complex_: bytes) -> float:
    """Dionysus's seconds in an interpreter, or infinity if it is not done in time."""
    command = [python, "-P", Path(__file__).with_name("dionysus_peer.py")]
    try:
        return float(subprocess.check_output(command, input=complex_, timeout=PATIENCE))
    except subprocess.TimeoutExpired:
        return math.inf


def at_scale() -> None:
    """From a DataFrame of dated events to the summary and the bars, in a process of its own. Needs Linux."""
    from benchmarks.timing import header, row, show

    title = f"`track` on {NODES:,} nodes, {STEPS:,} steps and {EVENTS:,} events"
    header(title, "Events", "Components", "Loops", "Time", "Peak memory")
    for name, ends in {"Transfers, mostly with hubs": _transfers, "Contacts, in circles": _contacts}.items():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            bars, seconds, peak = pool.apply(_tracked, [ends])
        row(name, *[f"{count:,} bars" for count in bars], show(seconds), f"{peak:.2f} GB")


def _transfers(random: np.random.Generator, days: np.ndarray) -> np.ndarray:
    """Degrees follow a power law."""
    return (NODES * random.random((2, len(days))) ** 5).astype(int)


def _contacts(random: np.random.Generator, days: np.ndarray) -> np.ndarray:
    """Near neighbours on a ring meet, in a stretch that moves around it: many triangles and loops."""
    first = days * (NODES // STEPS) + random.integers(1500, size=len(days))
    return np.stack([first, first + random.integers(1, 12, len(days))]) % NODES


def _tracked(ends: Callable[..., np.ndarray]) -> tuple[list[int], float, float]:
    """The bars of each dimension, the seconds, and the process's peak gigabytes, the table's included."""
    random = np.random.default_rng(0)
    moments = random.integers(STEPS * 86_400, size=EVENTS)
    sources, targets = ends(random, moments // 86_400)
    events = pd.DataFrame({"time": pd.to_datetime(moments, unit="s"), "from": sources, "to": targets})
    assert len(track(events[:1000], every="1D").bars)  # loads the compiled kernels
    start = time.perf_counter()
    found = track(events, every="1D", nodes=range(NODES))
    assert len(found.summary) == STEPS
    bars, seconds = np.bincount(found.bars["dimension"]).tolist(), time.perf_counter() - start
    return (
        bars,
        seconds,
        int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9,
    )
