"""The one container that every data source returns."""

import copy
import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from zgc_lightning import limits
from zgc_lightning.data import covariates
from zgc_lightning.data.graphs import Graph
from zgc_lightning.errors import ZgcError, some


class GraphSeries:
    """Readings at the nodes of a graph, at regular times. It checks itself on construction.

    Args:
        values: `(time, nodes)` or `(time, nodes, features)`, with NaN where a reading is missing.
        times: The time of each step, or a range of step numbers.
        node_ids: The name of each node. The default is its number.
        feature_names: The name of each feature.
        graph: A fixed graph, in any form that `Graph.of` reads.
        snapshots: A graph for each step, likewise.
        target: One series for the whole graph, `(time,)`, to forecast instead of the nodes' values.
        target_name: What the forecast table calls that series.
        zero_is_missing: Whether a zero stands for a missing reading, here and when predicting.
        past_covariates: By name, numbers or categories known up to each step: `(time, nodes)`, or
            `(time,)` if all nodes share them.
        future_covariates: Likewise, those known over the horizon. They may run past the readings.
        static_covariates: By name, a number or a category for each node.
    """

    def __init__(
        self,
        values: ArrayLike,
        times: Any = None,
        node_ids: Iterable[object] | None = None,
        feature_names: Iterable[object] | None = None,
        graph: Any = None,
        snapshots: Sequence[Any] | None = None,
        target: ArrayLike | None = None,
        target_name: str = "target",
        zero_is_missing: bool = False,
        past_covariates: Mapping[str, Any] | None = None,
        future_covariates: Mapping[str, Any] | None = None,
        static_covariates: Mapping[str, Any] | None = None,
    ) -> None:
        self.values = _readings(values, zero_is_missing)
        steps, nodes, features = self.values.shape
        given = None if node_ids is None else pd.Index(_listed(node_ids), tupleize_cols=False)
        self.node_ids = _names(given, nodes, "node_ids", "{}")
        self.labels = pd.Index(self.node_ids) if given is None else given  # the ids as they were typed
        self.feature_names = _names(
            feature_names, features, "feature_names", "value{}" if features > 1 else "value"
        )
        self.index = pd.RangeIndex(steps) if times is None else _regular(times)
        self.graph = None if graph is None else Graph.of(graph, nodes)
        self.snapshots = None if snapshots is None else [Graph.of(one, nodes) for one in snapshots]
        self.target = None if target is None else _readings(np.asarray(target).reshape(-1, 1), False)
        self.target_name, self.zero_is_missing = target_name, zero_is_missing
        self.covariates = covariates.collect(
            steps, nodes, past=past_covariates, future=future_covariates, static=static_covariates
        )
        self.notes: list[str] = []  # what its reader left out
        self.skipped: tuple[str, ...] = ()  # the columns of its readings that hold covariates
        self.file_format: dict[str, dict[str, Any]] = {}  # how its files were written
        for name, part in {"times": self.index, "snapshots": self.snapshots, "target": self.target}.items():
            if part is not None and len(part) != steps:
                raise ZgcError(f"values has {steps} steps, but {name} has {len(part)}.")

    def __len__(self) -> int:
        return len(self.values)

    @property
    def times(self) -> pd.DatetimeIndex | None:
        """The time of each step, unless the steps are only numbered."""
        return self.index if isinstance(self.index, pd.DatetimeIndex) else None

    def but(self, **changes: Any) -> Self:
        """A series that shares all other parts with this one. It is not checked again."""
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    def rows(self, start: int, stop: int) -> Self:
        """Some of the steps. The future covariates still run to their end."""
        ends = {"past": slice(start, stop), "future": slice(start, None), "static": slice(None)}
        return self.but(
            values=self.values[start:stop],
            index=self.index[start:stop],
            snapshots=self.snapshots and self.snapshots[start:stop],
            target=None if self.target is None else self.target[start:stop],
            covariates={
                name: replace(one, values=one.values[ends[one.kind]]) for name, one in self.covariates.items()
            },
        )

    def in_zone(self, zone: str | None) -> Self:
        """With its times in a zone. Times without one are taken as local there."""
        times = self.times
        if times is None or zone is None or str(times.tz) == zone:
            return self
        local = (
            times.tz_convert(zone)
            if times.tz
            else times.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        )
        grid = (
            None if local.hasnans else pd.date_range(local[0], periods=len(times), freq=times.freq, unit="us")
        )
        if grid is None or not grid.equals(local):
            raise ZgcError(
                f"The times are not evenly spaced in {zone}, the zone of the fit. Give them in that zone."
            )
        return self.but(index=grid)

    def with_nodes(self, ids: Sequence[str]) -> Self:
        """These nodes in this order. One that the series lacks has no readings."""
        if list(ids) == self.node_ids:
            return self
        order = pd.Index(self.node_ids).get_indexer(ids)
        values = self.values.take(order, axis=1)
        values[:, order < 0] = np.nan
        places, labels = pd.Index(ids).get_indexer(self.node_ids), self.labels.tolist()
        return self.but(
            values=values,
            node_ids=list(ids),
            labels=pd.Index([name if i < 0 else labels[i] for name, i in zip(ids, order, strict=True)]),
            graph=self.graph and self.graph.renumbered(places),
            snapshots=self.snapshots and [one.renumbered(places) for one in self.snapshots],
            covariates={name: one.at_nodes(order) for name, one in self.covariates.items()},
        )

    def select(self, names: Sequence[str]) -> np.ndarray:
        """The values of some features."""
        if unknown := [name for name in names if name not in self.feature_names]:
            raise ZgcError(
                f"There is no feature {some(unknown)}. The data has {some(self.feature_names, 20)}."
            )
        if list(names) == self.feature_names:
            return self.values
        return self.values.take([self.feature_names.index(name) for name in names], axis=2)


def extend(index: pd.Index, after: int, before: int = 0) -> pd.Index:
    """Regular times or step numbers, with some more at either end."""
    if isinstance(index, pd.RangeIndex):
        return pd.RangeIndex(
            index.start - before * index.step, index.start + (len(index) + after) * index.step, index.step
        )
    start = index[0] - before * index.freq if before else index[0]
    return pd.date_range(start, periods=before + len(index) + after, freq=index.freq, unit="us")


def row_of(index: pd.Index, moment: Any) -> int:
    """The row of the first step at or after a time or a step number, counted on past either end."""
    if isinstance(index, pd.RangeIndex):
        return -((index.start - int(moment)) // index.step)
    try:
        time = pd.Timestamp(moment)
    except ValueError:
        raise ZgcError(f"{moment!r} is no time. Write it like 2024-03-31 or '2024-03-31 08:05'.") from None
    if time.tz is None:
        time = time.tz_localize(index.tz, ambiguous=True, nonexistent="shift_forward")
    time = time.tz_convert(index.tz) if index.tz else time.tz_localize(None)
    if isinstance(index.freq, pd.offsets.Tick):
        return -((index[0] - time) // pd.Timedelta(index.freq))
    if time < index[0]:
        return 1 - len(pd.date_range(index[0], time, freq=-index.freq))
    return len(pd.date_range(index[0], time, freq=index.freq, inclusive="left")) if time > index[0] else 0


def plain_time(moment: Any) -> str | int:
    """A time or a step number as a checkpoint keeps it."""
    return moment.isoformat() if isinstance(moment, pd.Timestamp) else int(moment)


def fill_from_past(values: np.ndarray, first: int = 0) -> np.ndarray:
    """The rows from `first` on, with each column's last reading over its gaps. A gap at the start stays."""
    gaps = np.isnan(values[first:])
    if not gaps.any():
        return values[first:]
    filled = values[first:].copy()
    if first and gaps[0].any():
        earlier = values[first::-1, gaps[0]]
        filled[0, gaps[0]] = earlier[np.isnan(earlier).argmin(0), np.arange(earlier.shape[1])]
    for step in np.flatnonzero(gaps.reshape(len(gaps), -1)[1:].any(1)) + 1:
        np.copyto(filled[step], filled[step - 1], where=gaps[step])
    return filled


def digest(arrays: Iterable[np.ndarray], text: str = "") -> str:
    """The SHA-256 of some arrays, their shapes and a text."""
    state = hashlib.sha256(text.encode())
    for array in arrays:
        state.update(repr(array.shape).encode())
        state.update(np.ascontiguousarray(array).ravel().data)
    return state.hexdigest()


def require_room(steps: int, nodes: int, features: int = 1) -> None:
    """Refuse a series past the limits, before it is built."""
    limits.require_at_most(nodes, limits.NODES, "nodes", "Split the network into regions.")
    remedy = "Use a shorter span or a coarser frequency, and look for a mistyped time."
    limits.require_at_most(steps * nodes * features, limits.READINGS, "readings", remedy)


def _readings(values: ArrayLike, zero_is_missing: bool) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim not in (2, 3) or array.size == 0:
        raise ZgcError(f"values must be (time, nodes) or (time, nodes, features), not {array.shape}.")
    require_room(*array.shape)
    try:
        with np.errstate(over="ignore"):
            array = np.ascontiguousarray(np.atleast_3d(array), np.float32)
    except (TypeError, ValueError) as error:
        raise ZgcError(f"values must be numbers, with NaN for missing ones: {error}.") from None
    if array.size and np.isinf([np.fmin.reduce(array, None), np.fmax.reduce(array, None)]).any():
        step, node, _ = np.argwhere(np.isinf(array))[0]
        raise ZgcError(f"The reading at step {step} of node {node} is infinite. Mark it missing (NaN).")
    return np.where(array == 0, np.float32(np.nan), array) if zero_is_missing else array


def _listed(given: Iterable[object]) -> list[object]:
    return given.tolist() if hasattr(given, "tolist") else list(given)


def _names(given: Iterable[object] | None, count: int, what: str, default: str) -> list[str]:
    if given is None:
        return [default.format(number) for number in range(count)]
    names = list(map(str, _listed(given)))
    if len(names) != count:
        raise ZgcError(f"{what} has {len(names)} names, but values needs {count}.")
    if len(set(names)) < count:
        repeated = [name for name, times in Counter(names).items() if times > 1]
        raise ZgcError(f"{what} repeats {some(repeated)}.")
    return names


def _regular(times: Any) -> pd.Index:
    if isinstance(times, range | pd.RangeIndex):
        return pd.RangeIndex(times)
    index = pd.DatetimeIndex(times)
    if index.freq is None and len(index) > 2 and index.is_monotonic_increasing:
        index = pd.DatetimeIndex(index, freq="infer")
    if index.freq is None or not index.is_monotonic_increasing:
        raise ZgcError("times must rise in equal steps. Put a row of NaN at each time that is absent.")
    return index.as_unit("us")
