"""The calendar, and what the targets were at the same time on earlier days."""

from math import ceil

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from zgc_lightning.networks.base import RECENT_BLOCKS

DAY = 86_400_000_000  # microseconds
WEEK = 7 * DAY
MONDAY = 4 * DAY  # the first one of 1970


def wall_clock(times: pd.DatetimeIndex, before: int = 0, after: int = 0) -> np.ndarray:
    """Local time in microseconds since a Monday midnight, with more steps at either end."""
    if before or after:
        start = times[0] - before * times.freq if before else times[0]
        times = pd.date_range(start, periods=before + len(times) + after, freq=times.freq, unit="us")
    return times.tz_localize(None).asi8 - MONDAY


def calendar(times: pd.DatetimeIndex | None, steps: int) -> Tensor:
    """The fraction of the day and the weekday, `(time, 2)`. Zeros if there are no times."""
    clock = np.zeros(steps) if times is None else wall_clock(times)
    return torch.tensor(np.stack([clock % DAY / DAY, clock % WEEK // DAY], 1), dtype=torch.float32)


def steps_per_day(times: pd.DatetimeIndex | None) -> int:
    """How many steps make a day, or 0 if no whole number does."""
    if times is None or not isinstance(times.freq, pd.offsets.Tick | pd.offsets.Day):
        return 0
    step = times.freq.nanos // 1000
    return 0 if DAY % step else DAY // step


def typical_week(targets: np.ndarray, times: pd.DatetimeIndex | None) -> Tensor | None:
    """The mean of the last four weeks at each time of the week, `(slots, nodes, targets)`."""
    slots = 7 * steps_per_day(times)
    if times is None or not 0 < slots <= 4 * len(targets):
        return None
    slot = torch.tensor(wall_clock(times[: len(targets)])[-4 * slots :] % WEEK // (WEEK // slots))
    values = torch.from_numpy(targets[-4 * slots :])
    empty = values.new_zeros(slots, *values.shape[1:])
    return empty.index_add(0, slot, values.nan_to_num()) / empty.index_add(0, slot, (~values.isnan()).float())


class History(nn.Module):
    """Means of earlier rows of the targets, all from before the forecast origin.

    A mean with no readings falls back to the next shorter one, and at last to the latest value.
    Where the rows do not reach back far enough, a `typical` week stands in, if one is given.
    """

    table: Tensor
    rows: Tensor
    lags: Tensor

    def __init__(
        self,
        targets: np.ndarray,
        times: pd.DatetimeIndex | None,
        window: int,
        horizon: int,
        typical: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.window, self.horizon, self.cell = window, horizon, targets.shape[1:]
        steps, per_day = len(targets), steps_per_day(times)
        self.before = max(RECENT_BLOCKS * window, 0 if typical is None else 28 * per_day + horizon)
        missing = steps  # the table is the targets, one missing row, and the typical week
        parts = [torch.from_numpy(targets), torch.full((1, *self.cell), torch.nan)]
        rows = np.full(self.before + steps + horizon, missing)
        rows[self.before : -horizon] = np.arange(steps)
        lags = np.full((steps + horizon, 11), missing)
        if times is not None and per_day:
            clock = wall_clock(times, self.before, horizon)
            if typical is not None:
                parts.append(typical)
                rows[: self.before] = missing + 1 + clock[: self.before] % WEEK // (DAY // per_day)
            days, weeks = ceil(horizon / per_day), ceil(horizon / per_day / 7)
            ago = np.concatenate([days + np.arange(7), 7 * (weeks + np.arange(4))])
            wanted = clock[self.before :, None] - DAY * ago
            found = np.searchsorted(np.maximum.accumulate(clock), wanted)
            known = found <= np.arange(self.before, len(clock))[:, None] - horizon
            lags = np.where(known & (clock[found] == wanted), rows[found], missing)
        values = torch.cat(parts).flatten(1)
        self.register_buffer("table", torch.cat([values.nan_to_num(), (~values.isnan()).float()], 1))
        self.register_buffer("rows", torch.from_numpy(rows))
        self.register_buffer("lags", torch.from_numpy(lags))

    def seasons(self, rows: Tensor, latest: Tensor) -> list[Tensor]:
        """At `(batch, time)` rows: the day before, the mean of 7 days, and the mean of 4 weeks."""
        lags = self.lags[rows]
        daily = self._mean(lags[..., :7], latest)
        return [self._mean(lags[..., :1], daily), daily, self._mean(lags[..., 7:], daily)]

    def recent(self, origins: Tensor, latest: Tensor) -> Tensor:
        """The mean of each of the windows before those that end at the origins."""
        offsets = torch.arange(-(RECENT_BLOCKS + 1) * self.window, -self.window, device=origins.device)
        return self._mean(
            self.rows[self.before + origins[:, None, None] + offsets.view(RECENT_BLOCKS, -1)], latest
        )

    def _mean(self, rows: Tensor, fallback: Tensor) -> Tensor:
        sums = functional.embedding_bag(rows.flatten(0, 1), self.table, mode="sum")
        total, count = sums.view(*rows.shape[:2], 2, *self.cell).unbind(2)
        return torch.where(count > 0, total / count, fallback)
