"""The dated barcode of a changing graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError
from zgc_lightning.topology.change import UNUSUAL, change_scores
from zgc_lightning.topology.diagrams import sweep
from zgc_lightning.topology.snapshots import Snapshots

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Track:
    """The components and loops of a graph at some times, each followed from its birth to its death.

    Every node is present at every step, so an idle one is a component. A triangle counts as filled.
    """

    snapshots: Snapshots
    times: pd.Index
    labels: pd.Index

    def __repr__(self) -> str:
        edges = len(self.snapshots.keys)
        sizes = f"steps: {len(self.times):,}, nodes: {len(self.labels):,}"
        return f"Track from {self.time_label(0)} to {self.time_label(-1)} ({sizes}, edges: {edges:,})"

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each step: `time, components, loops`, the bars `born` and that `died`, and a `change` score."""
        _, birth, death, _ = self._bars.T
        born, died = self._tally(birth), self._tally(death)
        components, loops = (born - died).cumsum(0).T
        turnover = np.hstack([born, died, self._tally(death, np.log2(death - birth))], dtype=float)
        turnover[0] = np.nan  # all that is there at the start counts as born
        joined = self.snapshots.num_nodes - components  # to which idle nodes make no difference
        counts = {"components": components, "loops": loops, "born": born.sum(1), "died": died.sum(1)}
        change = change_scores(np.column_stack([joined, loops, turnover]))
        return pd.DataFrame({"time": self.times} | counts | {"change": change})

    @cached_property
    def bars(self) -> pd.DataFrame:
        """`dimension` (0 for a component, 1 for a loop), `birth`, and `death`: the first step without it."""
        dimension, birth, death, _ = self._bars.T
        times = self.times if isinstance(self.times, pd.DatetimeIndex) else self.times.astype("Int64")
        ended = pd.Series(times.take(death.clip(max=len(times) - 1))).mask(death == len(times))
        return pd.DataFrame({"dimension": dimension, "birth": self.times.take(birth), "death": ended})

    def nodes(self, bar: int) -> list[Any]:
        """Where a row of `bars` is: the nodes that were cut off, or those along a loop at its last step."""
        from zgc_lightning.topology import locating

        if not 0 <= bar < len(self._bars):
            raise ZgcError(f"There is no bar {bar}. They are numbered from 0 to {len(self._bars) - 1}.")
        dimension, birth, death, place = self._bars[bar]
        if dimension == 1:
            return self.labels[locating.loop(self.snapshots, death - 1, place)].tolist()
        return self.labels[locating.component(self.snapshots, birth, death, place)].tolist()

    def diagrams(self) -> list[np.ndarray]:
        """For persim: H0's and H1's `(bars, 2)` births and deaths, in steps. The living die at infinity."""
        points = np.where(self._bars[:, 1:3] == len(self.times), np.inf, self._bars[:, 1:3])
        return [points[self._bars[:, 0] == dimension] for dimension in (0, 1)]

    def persistence(self) -> list[tuple[int, tuple[float, float]]]:
        """For GUDHI: the same as `(dimension, (birth, death))` pairs."""
        return [
            (dimension, (birth, death))
            for dimension, points in enumerate(self.diagrams())
            for birth, death in points.tolist()
        ]

    def plot(self) -> Figure:
        """The counts, the change score and the longest bars."""
        from zgc_lightning.report import barcodes

        return barcodes.figure(self)

    def time_label(self, step: int) -> str:
        """A step's time, to the day where all steps start at midnight."""
        daily = isinstance(self.times, pd.DatetimeIndex) and self.times.is_normalized
        return str(self.times[step].date() if daily else self.times[step])

    def largest_changes(self) -> pd.Series:
        """The scores, by step, of up to three steps that stand out."""
        largest = self.summary["change"].nlargest(3)
        return largest[largest >= UNUSUAL]

    def _tally(self, steps: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """The sum over the bars that name each step, `(steps, dimensions)`."""
        cells = np.bincount(2 * steps + self._bars[:, 0], weights, 2 * len(self.times) + 2)
        return cells.reshape(-1, 2)[:-1]

    @cached_property
    def _bars(self) -> np.ndarray:
        """Sorted rows of a dimension, a first step, the step after the last, and what locates the bar."""
        parts = []
        for dimension, bars in enumerate(sweep(self.snapshots)[0]):
            first, stop = (bars[:, 0] + 1) // 2, bars[:, 1] // 2 + 1
            order = np.argsort(first << 32 | stop, kind="stable")
            order = order[first[order] < stop[order]]  # the others live only in the union of two steps
            columns = np.full(len(order), dimension), first[order], stop[order], bars[order, 2]
            parts.append(np.column_stack(columns))
        return np.concatenate(parts)
