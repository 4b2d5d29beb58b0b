"""The dated barcode of a changing graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError
from zgc_lightning.topology.change import change_scores
from zgc_lightning.topology.components import component_bars
from zgc_lightning.topology.diagrams import loops
from zgc_lightning.topology.snapshots import Snapshots

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Track:
    """The components and loops of a graph at some times, each followed from its birth to its death.

    Every node is present at every step, so an idle one is a component. A triangle counts as filled.
    """

    snapshots: Snapshots
    times: pd.Index
    labels: pd.Index

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each step: `time, components, loops`, the bars `born` and that `died`, and a `change` score."""
        dimension, birth, death, _ = self._bars.T
        steps = len(self.times)
        born, died = (
            np.bincount(2 * one + dimension, minlength=2 * steps + 2).reshape(-1, 2)[:steps]
            for one in (birth, death)
        )
        alive = (born - died).cumsum(0)
        ages = np.bincount(2 * death + dimension, np.log2(death - birth), 2 * steps + 2).reshape(-1, 2)[
            :steps
        ]
        turnover = np.hstack([born, died, ages]).astype(float)
        turnover[0] = np.nan  # all that is there at the start counts as born
        change = change_scores(np.hstack([self.snapshots.num_nodes - alive[:, :1], alive[:, 1:], turnover]))
        counts = {"components": alive[:, 0], "loops": alive[:, 1], "born": born.sum(1), "died": died.sum(1)}
        return pd.DataFrame({"time": self.times} | counts | {"change": change})

    @cached_property
    def bars(self) -> pd.DataFrame:
        """`dimension, birth, death`: 0 for a component and 1 for a loop, its first step, and the first without it."""
        dimension, birth, death, _ = self._bars.T
        times = self.times if isinstance(self.times, pd.DatetimeIndex) else self.times.astype("Int64")
        ended = pd.Series(times.take(death.clip(max=len(times) - 1))).mask(death == len(times))
        return pd.DataFrame({"dimension": dimension, "birth": self.times.take(birth), "death": ended})

    def nodes(self, bar: int) -> list[Any]:
        """Where a row of `bars` is: the component as it split off, or the nodes along a loop at its last step."""
        from zgc_lightning.topology import locating

        if not 0 <= bar < len(self._bars):
            raise ZgcError(f"There is no bar {bar}. They are numbered from 0 to {len(self._bars) - 1}.")
        dimension, birth, death, place = self._bars[bar]
        if dimension == 1:
            return self.labels[locating.loop(self.snapshots, death - 1, place)].tolist()
        return self.labels[locating.component(self.snapshots, birth or death - 1, place)].tolist()

    def diagrams(self) -> list[np.ndarray]:
        """For H0 and H1, `(bars, 2)` births and deaths in steps, with infinity for the living, as persim takes them."""
        points = np.where(self._bars[:, 1:3] == len(self.times), np.inf, self._bars[:, 1:3])
        return [points[self._bars[:, 0] == dimension] for dimension in (0, 1)]

    def persistence(self) -> list[tuple[int, tuple[float, float]]]:
        """The same as `(dimension, (birth, death))` pairs, as GUDHI takes them."""
        return [
            (dimension, (birth, death))
            for dimension, points in enumerate(self.diagrams())
            for birth, death in points.tolist()
        ]

    def plot(self) -> Figure:
        """The counts, the change score and the longest bars."""
        from zgc_lightning.report import barcodes

        return barcodes.figure(self)

    @cached_property
    def _bars(self) -> np.ndarray:
        """Sorted rows of a dimension, a first step, the step after the last, and what locates the bar."""
        parts = []
        for dimension, bars in enumerate([component_bars(*self.snapshots.packed), loops(self.snapshots)[0]]):
            first, stop = (bars[:, 0] + 1) // 2, bars[:, 1] // 2 + 1
            order = np.argsort(first << 32 | stop, kind="stable")
            order = order[
                first[order] < stop[order]
            ]  # a loop that lives only in the union of two steps is in no graph
            parts.append(
                np.column_stack([np.full(len(order), dimension), first[order], stop[order], bars[order, 2]])
            )
        return np.concatenate(parts)
