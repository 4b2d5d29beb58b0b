"""Dated edges or raw events, as a graph for each step."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from zgc_lightning import limits
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables import zones
from zgc_lightning.tables.edges import EdgeList, spelt, split_edges
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.grid import frequency_of, regular_grid
from zgc_lightning.tables.numbers import to_numbers
from zgc_lightning.tables.table import Table

ASK = "Say how long a step is with --every, as in --every 1D."


class Events(NamedTuple):
    """Event i is at `times[steps[i]]`, between the nodes `ends[:, i]`, which number `labels`."""

    steps: np.ndarray
    ends: np.ndarray
    times: pd.Index
    labels: pd.Index


def read_events(
    tables: Iterable[Table], form: TableFormat, every: Any = None, nodes: Iterable[Any] | None = None
) -> Events:
    """Rows of a time and two ends, in any order. One whose `weight` is 0 is no edge.

    Args:
        tables: The edge lists.
        form: How they are written.
        every: The length of a step. Without it, the times must be regular.
        nodes: The nodes, of which some may have no edge. Edges of other nodes are left out.
    """
    sides: tuple[list[pd.Series], ...] = [], []
    times, present = [], []
    for table in tables:
        edges = split_edges(table, form)
        if edges.times is None:
            raise ZgcError(
                f"{table.name} has no times. Add a column `time`, or give readings beside a fixed graph."
            )
        dated = isinstance(edges.times, pd.DatetimeIndex)
        times.append(zones.localise(edges.times, form.timezone) if dated else edges.times)
        present.append(_are_edges(edges))
        sides[0].append(edges.sources)
        sides[1].append(edges.targets)
    ends, labels = _numbered(pd.concat(sides[0] + sides[1], ignore_index=True), nodes)
    if all(isinstance(one, pd.DatetimeIndex) for one in times):
        times = zones.in_one_zone(times)
    grid, steps = _steps(times[0].append(times[1:]), every)
    kept = np.concatenate(present) & (ends >= 0).all(0)
    return Events(steps[kept], ends[:, kept], grid, labels)


def _are_edges(edges: EdgeList) -> np.ndarray:
    if (weight := edges.rest.find("weight")) is None:
        return np.ones(len(edges.sources), bool)
    return to_numbers(edges.rest.select([weight]), edges.form)[0][:, 0] != 0


def _numbered(cells: pd.Series, nodes: Iterable[Any] | None) -> tuple[np.ndarray, pd.Index]:
    codes, met = pd.factorize(cells, sort=cells.dtype != object)
    labels = met[~spelt(met).duplicated()] if nodes is None else pd.Index(list(nodes)).unique()
    places = spelt(labels).get_indexer(spelt(met))
    if (places < 0).all():
        raise ZgcError(
            f"The edges join {some(met, 3)}, and none of the nodes {some(labels, 3)}. Write the ids alike."
        )
    labels = pd.Index(np.asarray(labels)) if isinstance(labels, pd.CategoricalIndex) else labels
    return places[codes].reshape(2, -1), labels


def _steps(times: pd.Index, every: Any) -> tuple[pd.Index, np.ndarray]:
    """The start of each step, and the step of each time."""
    if every is None:
        codes, distinct = pd.factorize(times, sort=True)
        try:
            grid, rows = (
                regular_grid(distinct, None, distinct) if len(distinct) > 1 else (distinct, np.zeros(1, int))
            )
        except ZgcError:
            raise ZgcError(f"The times of the edges are not regular. {ASK}") from None
        if len(grid) > max(3 * len(distinct), 20) or len(np.unique(rows)) < len(distinct) / 2:
            raise ZgcError(f"The times of the edges look like those of single events. {ASK}")
        return grid, rows[codes]
    if not isinstance(times, pd.DatetimeIndex):
        if not str(every).isdigit() or int(every) < 1:
            raise ZgcError(
                f"The edges have step numbers and no dates, so `every` must be a whole number, not {every!r}."
            )
        grid = pd.RangeIndex(times.min(), times.max() + 1, int(every))
    else:
        step = frequency_of(every)
        later = times[0] + step
        count = (times.max() - times.min()) // (later + step - later)
        limits.require_at_most(count, limits.STEPS, "steps", "Raise --every.")
        anchored = not isinstance(step, pd.offsets.Tick | pd.offsets.Day)
        start = step.rollback(times.min().normalize()) if anchored else times.min().normalize()
        grid = pd.date_range(start, times.max(), freq=step, unit="us")
        grid = grid[grid.searchsorted(times.min(), side="right") - 1 :]
    limits.require_at_most(len(grid), limits.STEPS, "steps", "Raise --every.")
    return grid, np.asarray(grid.searchsorted(times, side="right")) - 1
