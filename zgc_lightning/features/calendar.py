"""The time of day, the kind of day, and which earlier row was at the same time on the clock."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from zgc_lightning.data import holidays
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import extend

DAY = 86_400_000_000  # microseconds
WEEK = 7 * DAY
MONDAY = 4 * DAY  # the first one of 1970
CHANNELS = {"day": 8, "weekday": 7, "weekend": 1, "year": 4}


def wall_clock(times: pd.DatetimeIndex) -> np.ndarray:
    """Local time in microseconds since a Monday midnight."""
    return (times.tz_localize(None) if times.tz else times).asi8 - MONDAY


def steps_per_day(times: pd.DatetimeIndex | None) -> int:
    """How many steps make a day, or 0 if no whole number does."""
    if times is None or not isinstance(times.freq, pd.offsets.Tick | pd.offsets.Day):
        return 0
    step = times.freq.nanos // 1000
    return 0 if DAY % step else DAY // step


def clock_channels(schema: Schema) -> int:
    """The size of `Calendar.channels`."""
    return sum(CHANNELS[part] for part in schema.clock)


class Calendar:
    """The rows of a series and of one more horizon. Without times, all its values are zero."""

    def __init__(self, index: pd.Index, schema: Schema, device: torch.device) -> None:
        self.index, self.schema, self.device = extend(index, schema.horizon + 1), schema, device
        self.dated = isinstance(index, pd.DatetimeIndex)
        self.clock = wall_clock(self.index) if self.dated else np.zeros(len(self.index), np.int64)
        self.holidays = None if schema.holidays is None else holidays.shares(schema.holidays, self.index)
        off = self.clock % WEEK >= 5 * DAY
        if self.holidays is not None:
            off |= self.holidays[:, 0] > 0.5
        self.off = self._tensor(off)
        self.drift = None
        if self.dated and steps_per_day(self.index) > 1 and np.ptp(shifts := self.clock - self.index.asi8):
            self.drift = torch.tensor(
                shifts // (DAY // steps_per_day(self.index)), dtype=torch.int32, device=device
            )

    def day_and_weekday(self) -> Tensor:
        """The fraction of the day and the weekday, `(time, 2)`."""
        return self._tensor(np.stack([self.clock % DAY / DAY, self.clock % WEEK // DAY], 1))

    def channels(self, first: int) -> Tensor:
        """Waves over the day and the year, and flags for the weekday, `(channels, time)`, from a row on."""
        clock = self.clock[first:]
        parts: list[np.ndarray] = [np.zeros((0, len(clock)))]
        for part in self.schema.clock:
            if part in ("day", "year"):
                period = DAY if part == "day" else 365.2425 * DAY
                angles = np.arange(1, CHANNELS[part] // 2 + 1)[:, None] * (
                    2 * np.pi * (clock % period) / period
                )
                parts += [np.sin(angles), np.cos(angles)]
            else:
                weekday = clock % WEEK // DAY
                parts.append(weekday == np.arange(7)[:, None] if part == "weekday" else weekday[None] > 4)
        return self._tensor(np.concatenate(parts))

    def earlier(self, origins: Tensor, offsets: Tensor, lags: Tensor) -> Tensor:
        """The negative offsets from the origins that lie `lags` before `offsets` on the local clock."""
        found = offsets - lags
        if self.drift is not None:
            now, then = (
                self.drift[(origins + one).clamp(0, len(self.drift) - 1)] for one in (offsets, found)
            )
            found = (found + now - then).clamp(max=-1)
        return found

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values.astype(np.float32)).to(self.device)
