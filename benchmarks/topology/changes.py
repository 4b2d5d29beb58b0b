"""The `change` score as a detector, beside the same score on cheap statistics."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from benchmarks import league_tasks
from benchmarks.topology import features
from benchmarks.topology.inputs import track_of
from benchmarks.topology.outcomes import CHEAP, SEEDS, SHUFFLED, TOPOLOGY, Outcome
from zgc_lightning.topology import Track
from zgc_lightning.topology.change import LEAST, change_scores

Random = np.random.Generator
Case = tuple[list[np.ndarray], int]  # each step's edges, and the first step after the change

DRAWS = 10  # for each seed
NODES, STEPS = 300, 60
LOCKDOWNS = {"covid_italy": "2020-03-09", "covid_england": "2020-03-23"}  # the days of the announcements


def outcomes() -> Iterator[Outcome]:
    """A planted change is to be found at its step, and a lockdown within two days of its announcement."""
    yield _outcome("Planted: shortcuts across a spatial graph", _shortcuts)
    yield _outcome("Planted: two communities part", _parting)
    yield _outcome("Planted: a random graph is partly redrawn", _redrawn)
    yield _outcome("Planted: shortcuts, where each step's graph is new", _fresh)
    yield _outcome("Planted: AdEx's transfers are rewired", partial(_rewired, features.adex()))
    for task in league_tasks.tasks(*LOCKDOWNS):
        found = track_of(task)
        draw = partial(_most_regions, found, found.times.get_loc(LOCKDOWNS[task.name]))
        yield _outcome(f"Lockdown in `{task.name}`", draw, span=3)


def _outcome(name: str, draw: Callable[[Random], Case], span: int = 1) -> Outcome:
    randoms = map(np.random.default_rng, SEEDS)
    alarms = np.array([[_false_alarms(*draw(one), span, one) for _ in range(DRAWS)] for one in randoms])
    arms = dict(zip((CHEAP, SHUFFLED, TOPOLOGY), alarms.transpose(2, 0, 1), strict=True))
    return Outcome(name, "False alarms", arms)


def _false_alarms(graphs: list[np.ndarray], change: int, span: int, random: Random) -> list[float]:
    """The share of other steps that score at least as high as the change. The next two are not judged."""
    found = features.track_of(graphs, np.hstack(graphs).max() + 1)
    counts = features.cheap(found).astype(float)
    counts.loc[0, ["came", "went", "novel"]] = np.nan
    ours = found.summary["change"].to_numpy()
    shuffled = np.r_[ours[:LEAST], random.permutation(ours[LEAST:])]
    others = np.r_[LEAST:change, change + span + 2 : len(graphs)]
    detectors = change_scores(counts.to_numpy()), shuffled, ours
    return [np.mean(scores[others] >= scores[change : change + span].max()) for scores in detectors]


def _shortcuts(random: Random) -> Case:
    edges = _spatial(random, NODES)
    return _observed(edges, _swapped(edges, 0.02, random), random)


def _parting(random: Random) -> Case:
    """Six edges on each side swap ends with the other side's, until the change."""
    left, right = _spatial(random, NODES // 2), _spatial(random, NODES // 2) + NODES // 2
    apart = np.hstack([left, right])
    left[1, :6], right[1, :6] = right[1, :6].copy(), left[1, :6].copy()
    return _observed(np.hstack([left, right]), apart, random)


def _redrawn(random: Random) -> Case:
    edges = _swapped(_spatial(random, NODES), 1, random)
    return _observed(edges, _swapped(edges, 0.2, random), random)


def _fresh(random: Random) -> Case:
    """Hardly an edge lasts, so turnover says nothing."""
    change = random.integers(30, 50)
    return [
        _swapped(_spatial(random, NODES), 0.02 * (step >= change), random) for step in range(STEPS)
    ], change


def _rewired(found: Track, random: Random) -> Case:
    """Some real days, each of which is rewired on its own from the change on."""
    start, change = random.integers(len(found.times) - STEPS), random.integers(30, 50)
    graphs = [found.snapshots.edge_index(start + step) for step in range(STEPS)]
    return graphs[:change] + [_swapped(edges, 1, random) for edges in graphs[change:]], change


def _most_regions(found: Track, change: int, random: Random) -> Case:
    """The real graphs, without a random tenth of the regions."""
    kept = random.random(len(found.labels)) < 0.9
    graphs = map(found.snapshots.edge_index, range(len(found.times)))
    return [edges[:, kept[edges].all(0)] for edges in graphs], change


def _spatial(random: Random, nodes: int) -> np.ndarray:
    """Points in a square, each joined to about eight near ones. The edges are in random order."""
    pairs = KDTree(random.random((nodes, 2))).query_pairs((8 / np.pi / nodes) ** 0.5, output_type="ndarray")
    return random.permutation(pairs).T


def _swapped(edges: np.ndarray, share: float, random: Random) -> np.ndarray:
    """Pairs among a share of the edges swap ends, unless that makes a self-loop or a repeat."""
    rows = random.permuted(edges, axis=0).T.tolist()
    present = set(map(frozenset, rows))
    for i, j in random.permutation(len(rows))[: 2 * int(share * len(rows) / 2)].reshape(-1, 2):
        (a, b), (c, d) = rows[i], rows[j]
        if len({a, b, c, d}) == 4 and present.isdisjoint(map(frozenset, [(a, d), (c, b)])):
            present ^= set(map(frozenset, [(a, b), (c, d), (a, d), (c, b)]))
            rows[i], rows[j] = (a, d), (c, b)
    return np.transpose(rows)


def _observed(before: np.ndarray, after: np.ndarray, random: Random) -> Case:
    """A step shows each true edge with probability 0.9, and about two stray ones."""
    change, graphs = random.integers(30, 50), []
    for edges in [before] * change + [after] * (STEPS - change):
        stray = random.integers(NODES, size=(2, random.poisson(2)))
        graphs.append(np.hstack([edges[:, random.random(edges.shape[1]) < 0.9], stray]))
    return graphs, change
