"""The last readings of a fit, which stand in for history that a later input lacks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from zgc_lightning.data.graphs import NO_EDGES
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries, extend, plain_time, row_of
from zgc_lightning.features.calendar import WEEK, steps_per_day, wall_clock

MOST_CELLS = 5_000_000


@dataclass(frozen=True)
class Memory:
    """What a model has seen.

    Attributes:
        values: The last rows of the targets, or None.
        until: The time or the number of the last step.
        since: That of the fit's first step. With None, the rows are a typical week and no real one.
    """

    values: Tensor | None = None
    until: str | int | None = None
    since: str | int | None = None

    @classmethod
    def of(cls, series: GraphSeries, schema: Schema, reach: int) -> Memory:
        """The end of a series."""
        targets = schema.target_values(series)
        rows = min(reach, MOST_CELLS // targets[0].size)
        return cls(
            torch.tensor(targets[len(targets) - rows :] if rows < len(targets) else targets),
            *map(plain_time, series.index[[-1, 0]]),
        )

    def unseen(self, index: pd.Index) -> int:
        """The row of the first step that the model has not seen. It may lie outside the index."""
        if self.until is None or isinstance(self.until, str) != isinstance(index, pd.DatetimeIndex):
            return len(index)
        return row_of(index, self.until) + 1

    def before(
        self, series: GraphSeries, schema: Schema, reach: int | None = None, window: int = 0
    ) -> GraphSeries:
        """The series with earlier rows, none from before the fit's first, up to `reach` in all.

        Remembered rows keep their times. From them to the series, each time of the week takes its mean
        over the last four weeks, but for the last `window` steps, which a guess would only blur. With no
        `reach`, there are all remembered rows and no guesses.
        """
        unseen = self.unseen(series.index)
        remembered = 0 if self.values is None or self.since is None else len(self.values)
        wanted = remembered - unseen if reach is None else reach - len(series)
        if remembered and reach:  # on a large network, the rows beyond would be many, and empty
            wanted = min(wanted, remembered - unseen, 2 * MOST_CELLS // schema.output_shape[1])
        if self.since is not None and self.until is not None:
            wanted = (
                min(wanted, -row_of(series.index, self.since))
                if isinstance(self.since, str) == (series.times is not None)
                else 0
            )
        if (
            self.values is None
            or wanted <= 0
            or not (reach or remembered)
            or (self.since is None and unseen > len(series))
        ):
            return series
        values, index = self.values.numpy(), extend(series.index, 0, wanted)
        rows = np.arange(-wanted, 0) - (unseen - len(values))
        own = (rows >= 0) & (rows < len(values))
        earlier = np.where(own[:, None, None], values[rows.clip(0, len(values) - 1)], np.float32(np.nan))
        if (per_day := steps_per_day(series.times)) and reach and unseen <= len(series):
            guessed = (
                ~own & (np.arange(-wanted, 0) < len(series) - window) & ((rows > 0) | (self.since is None))
            )
            slots = wall_clock(index[:wanted][guessed]) % WEEK // (WEEK // (7 * per_day))
            earlier[guessed] = self._typical_week(index, per_day)[slots] if len(slots) else 0
        return _prepended(series, schema, index, earlier)

    def as_series(self, schema: Schema, like: GraphSeries) -> GraphSeries | None:
        """The remembered rows, on the clock of another series. All but the targets is missing."""
        if (
            self.values is None
            or self.since is None
            or isinstance(self.until, str) != (like.times is not None)
        ):
            return None
        last: Any = pd.Timestamp(self.until) if like.times is not None else self.until
        if like.times is None:
            index = pd.RangeIndex(last, last + like.index.step, like.index.step)
        else:
            last = last.tz_convert(like.times.tz) if last.tz else last
            index = pd.date_range(last, periods=1, freq=like.times.freq, unit="us")
        nothing = like.with_nodes(schema.node_ids).rows(0, 0)
        covariates = {
            name: one if one.kind == "static" else replace(one, values=one.values[:0])
            for name, one in nothing.covariates.items()
        }
        series = _prepended(
            nothing.but(covariates=covariates),
            schema,
            extend(index, 0, len(self.values) - 1),
            self.values.numpy(),
        )
        return series.but(snapshots=like.snapshots and [NO_EDGES] * len(series))

    def to_plain(self) -> dict[str, Any]:
        """Tensors and plain values only."""
        return dict(vars(self))

    def _typical_week(self, like: pd.DatetimeIndex, per_day: int) -> np.ndarray:
        assert self.values is not None
        values, last = self.values[-28 * per_day :], pd.Timestamp(self.until)
        times = pd.date_range(
            end=last.tz_convert(like.tz) if last.tz and like.tz else last,
            periods=len(values),
            freq=like.freq,
            unit="us",
        )
        slots = torch.from_numpy(wall_clock(times) % WEEK // (WEEK // (7 * per_day)))
        empty = values.new_zeros(7 * per_day, *values.shape[1:])
        return (
            empty.index_add(0, slots, values.nan_to_num())
            / empty.index_add(0, slots, (~values.isnan()).float())
        ).numpy()


def _prepended(series: GraphSeries, schema: Schema, index: pd.Index, targets: np.ndarray) -> GraphSeries:
    def padded(array: np.ndarray) -> np.ndarray:
        return np.concatenate([np.full((len(targets), *array.shape[1:]), np.nan, np.float32), array])

    values, target = (
        padded(series.values),
        None if series.target is None else np.concatenate([targets, series.target]),
    )
    if not schema.graph_level:
        values[
            : len(targets), : targets.shape[1], [series.feature_names.index(name) for name in schema.targets]
        ] = targets
    return series.but(
        values=values,
        index=index,
        target=target,
        snapshots=series.snapshots and [NO_EDGES] * len(targets) + series.snapshots,
        covariates={
            name: one if one.kind == "static" else replace(one, values=padded(one.values))
            for name, one in series.covariates.items()
        },
    )
