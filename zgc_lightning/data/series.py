"""The one container that every data source returns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from zgc_lightning import limits
from zgc_lightning.data.graphs import Graph
from zgc_lightning.errors import ZgcError, some


class GraphSeries:
    """Readings at the nodes of a graph, at regular times. It checks itself on construction.

    Args:
        values: `(time, nodes)` or `(time, nodes, features)`, with NaN where a reading is missing.
        times: The time of each step.
        node_ids: The name of each node. The default is its number.
        feature_names: The name of each feature.
        graph: A fixed graph, in any form that `Graph.of` reads.
        snapshots: A graph for each step, likewise.
        target: One series for the whole graph, `(time,)`, to forecast instead of the nodes' values.
        target_name: What the forecast table calls that series.
        zero_is_missing: Whether a zero stands for a missing reading, here and when predicting.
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
    ) -> None:
        self.values = _readings(values, zero_is_missing)
        steps, nodes, features = self.values.shape
        self.node_ids = _names(node_ids, nodes, "node_ids", "{}")
        self.feature_names = _names(
            feature_names, features, "feature_names", "value{}" if features > 1 else "value"
        )
        self.times = None if times is None else _regular(times)
        self.graph = None if graph is None else Graph.of(graph, nodes)
        self.snapshots = None if snapshots is None else [Graph.of(one, nodes) for one in snapshots]
        self.target = None if target is None else _readings(np.asarray(target).reshape(-1, 1), False)
        self.target_name, self.zero_is_missing = target_name, zero_is_missing
        for name, part in {"times": self.times, "snapshots": self.snapshots, "target": self.target}.items():
            if part is not None and len(part) != steps:
                raise ZgcError(f"values has {steps} steps, but {name} has {len(part)}.")

    def __len__(self) -> int:
        return len(self.values)

    def select(self, names: Sequence[str]) -> np.ndarray:
        """The values of some features."""
        if unknown := [name for name in names if name not in self.feature_names]:
            raise ZgcError(
                f"There is no feature {some(unknown)}. The data has {some(self.feature_names, 20)}."
            )
        if list(names) == self.feature_names:
            return self.values
        return self.values.take([self.feature_names.index(name) for name in names], axis=2)


def fill_from_past(values: np.ndarray) -> np.ndarray:
    """Repeat each column's last reading over its gaps. A gap at the start stays NaN."""
    if not np.isnan(values).any():
        return values
    filled = values.copy()
    for step in range(1, len(filled)):
        np.copyto(filled[step], filled[step - 1], where=np.isnan(filled[step]))
    return filled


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
            array = np.array(np.atleast_3d(array), np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise ZgcError(f"values must be numbers, with NaN for missing ones: {error}.") from None
    if np.isinf(array).any():
        step, node, _ = np.argwhere(np.isinf(array))[0]
        raise ZgcError(f"The reading at step {step} of node {node} is infinite. Mark it missing (NaN).")
    if zero_is_missing:
        array[array == 0] = np.nan
    return array


def _names(given: Iterable[object] | None, count: int, what: str, default: str) -> list[str]:
    if given is None:
        return [default.format(number) for number in range(count)]
    names = [str(name) for name in (given.tolist() if hasattr(given, "tolist") else given)]
    if len(names) != count:
        raise ZgcError(f"{what} has {len(names)} names, but values needs {count}.")
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ZgcError(f"{what} repeats {some(repeated)}.")
    return names


def _regular(times: Any) -> pd.DatetimeIndex:
    index = pd.DatetimeIndex(times)
    if index.freq is None and len(index) > 2 and index.is_monotonic_increasing:
        index = pd.DatetimeIndex(index, freq="infer")
    if index.freq is None or not index.is_monotonic_increasing:
        raise ZgcError("times must rise in equal steps. Put a row of NaN at each time that is absent.")
    return index.as_unit("us")
