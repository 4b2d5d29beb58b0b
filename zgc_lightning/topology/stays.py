"""A sequence of graphs as its changes. A stay is an edge with the unbroken run of steps that it is in."""

from typing import NamedTuple

import numpy as np

from zgc_lightning.topology.edges import kernel


class Stays(NamedTuple):
    """Stays are numbered in the order in which they leave, so a higher one outlasts a lower one.

    Step t brings `arrivals[come[t]:come[t + 1]]`, and is the last of those from `gone[t]` to `gone[t + 1]`.
    """

    keys: np.ndarray
    first: np.ndarray
    last: np.ndarray
    arrivals: np.ndarray
    come: np.ndarray
    gone: np.ndarray


@kernel
def stays_of(offsets: np.ndarray, keys: np.ndarray) -> Stays:
    """Of those that leave together the oldest is highest, and of those that come together the highest leads.

    Any order would give the same bars. In this one, a new stay seldom displaces an older one.
    """
    steps = len(offsets) - 1
    places, lasts, come = _runs(offsets, keys)
    gone = np.zeros(steps + 1, np.int64)
    for step in lasts:
        gone[step + 1] += 1
    for step in range(steps):
        gone[step + 1] += gone[step]

    edges, free = np.empty(len(places), np.int64), gone[1:].copy()
    first, last, arrivals = np.empty_like(lasts), np.empty_like(lasts), np.empty_like(lasts)
    for step in range(steps):
        for run in range(come[step], come[step + 1]):
            free[lasts[run]] -= 1
            stay = free[lasts[run]]
            edges[stay], first[stay], last[stay] = keys[places[run]], step, lasts[run]
    free = come.copy()
    for stay in range(len(edges) - 1, -1, -1):
        arrivals[free[first[stay]]] = stay
        free[first[stay]] += 1
    return Stays(edges, first, last, arrivals, come, gone)


@kernel
def _runs(offsets: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where among the keys each run begins, its last step, and how many have begun before each step."""
    steps, widest = len(offsets) - 1, (offsets[1:] - offsets[:-1]).max()
    places, lasts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int32)
    come, count = np.zeros(steps + 1, np.int64), 0
    before, runs = np.empty(widest, np.int64), np.empty(widest, np.int64)
    for step in range(steps):
        start, earlier_start = offsets[step], offsets[max(step - 1, 0)]
        earlier = earlier_start
        for place in range(start, offsets[step + 1]):
            while earlier < start and keys[earlier] < keys[place]:
                earlier += 1
            if earlier < start and keys[earlier] == keys[place]:
                run = before[earlier - earlier_start]
                earlier += 1
            else:
                run, places[count] = count, place
                count += 1
            runs[place - start], lasts[run] = run, step
        before, runs, come[step + 1] = runs, before, count
    return places[:count], lasts[:count], come
