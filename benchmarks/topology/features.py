"""What topology says of each step, and what plain counting says. A step's row uses no later step."""

import numpy as np
import pandas as pd

from zgc_lightning import files
from zgc_lightning.topology import Snapshots, Track, track
from zgc_lightning.topology.neighbourhoods import Neighbourhoods
from zgc_lightning.topology.snapshots import edge_ends


def adex_file() -> str:
    """The raw transfers of the AdEx token."""
    return str(files.data_dir() / "transfers/networkadex.txt")


def adex() -> Track:
    """Its graph of each day."""
    return track(adex_file(), every="1D")


def track_of(graphs: list[np.ndarray], nodes: int) -> Track:
    """Of edge indices, with steps and nodes numbered from 0."""
    return Track(Snapshots.from_graphs(graphs, nodes), pd.RangeIndex(len(graphs)), pd.RangeIndex(nodes))


def topology(found: Track) -> pd.DataFrame:
    """The summary, counted so that nodes which are yet to appear play no part in it."""
    summary = found.summary.drop(columns="time")
    summary.loc[0, "born"] = 0
    return summary.assign(components=len(found.labels) - summary["components"])


def cheap(found: Track) -> pd.DataFrame:
    """The edges; the active nodes and the largest degree; the edges that came, went, and came first."""
    steps, rows = _steps(found), []
    seen = np.unique(found.snapshots.keys, return_index=True)[1]
    novel = np.diff(np.searchsorted(np.sort(seen), found.snapshots.offsets))
    for step, (before, keys) in enumerate(zip(steps[:1] + steps, steps, strict=False)):
        degrees, kept = np.bincount(edge_ends(keys).ravel(), minlength=1), np.isin(keys, before).sum()
        turnover = len(keys) - kept, len(before) - kept, novel[step] * (step > 0)
        rows.append((len(keys), np.count_nonzero(degrees), degrees.max(), *turnover))
    return pd.DataFrame(rows, columns=["edges", "active", "hub", "came", "went", "novel"])


def node_topology(found: Track, cutoff: int) -> np.ndarray:
    """`(steps, nodes, 2)`: the components and loops among each node's neighbours from before the cutoff."""
    known = edge_ends(np.concatenate(_steps(found)[:cutoff]))
    return Neighbourhoods(known, len(found.labels), hops=1).betti_numbers(found.snapshots)


def node_cheap(found: Track) -> np.ndarray:
    """`(steps, nodes, 2)`: each node's degree, and how many of its edges came or went."""
    steps = _steps(found)
    changes = map(np.setxor1d, steps[:1] + steps, steps, strict=False)
    degrees = [
        [np.bincount(edge_ends(keys).ravel(), minlength=len(found.labels)) for keys in both]
        for both in zip(steps, changes, strict=True)
    ]
    return np.transpose(degrees, (0, 2, 1))


def _steps(found: Track) -> list[np.ndarray]:
    return np.split(found.snapshots.keys, found.snapshots.offsets[1:-1])
