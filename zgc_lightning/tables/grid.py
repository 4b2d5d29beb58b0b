"""Times as a regular grid."""

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from zgc_lightning.errors import ZgcError, some

JITTER = 0.1  # of a step
ROUND_STEPS = (
    "1s 2s 5s 10s 15s 20s 30s 1min 2min 3min 5min 6min 10min 15min 20min 30min 1h 2h 3h 4h 6h 8h 12h"
)
DAY = pd.Timedelta(days=1)
MONTHLY = pd.offsets.MonthBegin, pd.offsets.QuarterBegin, pd.offsets.YearBegin


def frequency_of(text: str) -> pd.DateOffset:
    """A pandas frequency such as 5min, 1h, D or MS."""
    try:
        offset = to_offset(text)
    except ValueError:
        offset = None
    if offset is None or offset.n < 1:
        raise ZgcError(f"{text!r} is no frequency. Use one such as 30s, 5min, 1h, 1D, 7D or MS.")
    return offset


def usual_step(times: pd.DatetimeIndex) -> pd.DateOffset:
    """The most common step between some sorted, distinct times."""
    if len(times) < 2:
        raise ZgcError("The readings have only one time. Give a longer span.")
    wall = times.tz_localize(None)
    step, days = _mode(times[1:] - times[:-1]), _mode(wall[1:] - wall[:-1]) / DAY
    months = np.diff(wall.year * 12 + wall.month) if days >= 28 else np.zeros(1, int)
    if months.all() and days % 7 + (abs(np.diff(wall.asi8)) % (7 * DAY.value // 1000)).any():
        return to_offset(f"{np.bincount(months).argmax()}{'ME' if wall.is_month_end.all() else 'MS'}")
    if days == 1 and len(times) > 10 and (wall.day_of_week < 5).all():
        return to_offset("B")
    return pd.offsets.Day(int(days)) if days and days.is_integer() else to_offset(step)


def regular_grid(times: pd.Index, frequency: str | None, typical: pd.Index) -> tuple[pd.Index, np.ndarray]:
    """All the times from the first to the last, gaps included, and the row of each of some times in it.

    Args:
        times: Sorted, distinct times or step numbers. Each may be off the grid by a tenth of a step.
        frequency: The step, if it is known.
        typical: The sorted times of one sensor, whose step shows even if each sensor has its own jitter.
    """
    if not isinstance(times, pd.DatetimeIndex):
        return _numbered(times)
    step = frequency_of(frequency) if frequency else usual_step(times)
    own = pd.Series(typical[1:] - typical[:-1]).median() if len(typical) > 2 and not frequency else None
    exact = own is None or times[0] + 20 * step > times[0] + own  # or the step is that of the jitter
    if exact and (placed := _place(times, step)) and (placed[1] >= 0).all():
        return placed
    if isinstance(step, MONTHLY):  # a month is dated by its first day
        near = times.tz_localize(None).to_period("M").to_timestamp().tz_localize(times.tz).as_unit("us")
    else:
        step = step if frequency else _round_step(own or _length(times[0], step), step)
        near = _snapped(times, length := _length(times[0], step))
        if length >= DAY and len(set(near.time)) > 1 and typical.normalize().is_unique:
            near = times.normalize()  # one reading a day, at no fixed hour
    if (placed := _place(near, step)) is None:
        gap = np.diff(times.asi8).argmax()
        raise ZgcError(
            f"Over 99% of the steps of {step.freqstr} have no row; none lies from {times[gap]} to "
            f"{times[gap + 1]}. Look for a mistyped time, or set --data.frequency."
        )
    if (placed[1] < 0).any():
        raise ZgcError(
            f"The times {some(times[placed[1] < 0], 3)} are not on the grid of {step.freqstr} that starts at "
            f"{near[0]}. Round them, or set --data.frequency."
        )
    return placed


def steps_of(times: pd.Index, grid: pd.Index) -> np.ndarray:
    """The rows that `regular_grid` gave some of its times."""
    if not isinstance(grid, pd.DatetimeIndex):
        return grid.get_indexer(times)
    length = _length(grid[0], grid.freq)
    by_day = length >= DAY and grid.is_normalized and pd.DatetimeIndex(times).normalize().is_unique
    slack = 0 * DAY if by_day else JITTER * min(length, DAY)
    return (grid.searchsorted(times + slack, side="right") - 1).clip(0)


def _mode(gaps: pd.TimedeltaIndex) -> pd.Timedelta:
    values, counts = np.unique(gaps.to_numpy(), return_counts=True)
    return pd.Timedelta(values[counts.argmax()])


def _length(start: pd.Timestamp, step: pd.DateOffset) -> pd.Timedelta:
    wall = start.tz_localize(None) + step
    return DAY if isinstance(step, pd.offsets.BusinessDay) else wall + step - wall


def _place(times: pd.DatetimeIndex, step: pd.DateOffset) -> tuple[pd.DatetimeIndex, np.ndarray] | None:
    if times[-1] - times[0] > 100 * len(times) * _length(times[0], step):
        return None
    grid = pd.date_range(times[0], times[-1], freq=step, unit="us")
    return grid, np.arange(len(grid)) if grid.equals(times) else grid.get_indexer(times)


def _round_step(typical: pd.Timedelta, otherwise: pd.DateOffset) -> pd.DateOffset:
    if typical > (1 - JITTER) * DAY:
        return (
            otherwise
            if isinstance(otherwise, pd.offsets.BusinessDay)
            else pd.offsets.Day(round(typical / DAY))
        )
    near = [step for step in ROUND_STEPS.split() if abs(typical / pd.Timedelta(step) - 1) < JITTER]
    return to_offset(near[0]) if near else otherwise


def _snapped(times: pd.DatetimeIndex, length: pd.Timedelta) -> pd.DatetimeIndex:
    """Each time moved to the nearest point of the grid that most are near, if it is near enough."""
    daily = length >= DAY
    clock = (times.tz_localize(None) if daily else times).asi8
    size = length // pd.Timedelta(1, "us")
    around = (clock - clock[0] + size // 2) % size - size // 2
    phase = int(clock[0] + np.median(around))
    tolerance = JITTER * min(size, DAY.value // 1000)
    for unit in (size, 86_400_000_000, 3_600_000_000, 900_000_000, 60_000_000, 1_000_000):
        if (
            unit <= size
            and abs(rounded := round(phase / unit) * unit)
            and abs(rounded - phase) < tolerance / 2
        ):
            phase = rounded
            break
    off = (clock - phase + size // 2) % size - size // 2
    moved = pd.DatetimeIndex((clock - np.where(abs(off) <= tolerance, off, 0)).astype("datetime64[us]"))
    if daily or times.tz is None:
        return moved.tz_localize(times.tz)
    return moved.tz_localize("UTC").tz_convert(times.tz)


def _numbered(steps: pd.Index) -> tuple[pd.RangeIndex, np.ndarray]:
    stride = int(np.gcd.reduce(np.diff(steps))) if len(steps) > 1 else 1
    grid = pd.RangeIndex(steps[0], steps[-1] + stride, stride)
    if len(grid) > 100 * len(steps):
        raise ZgcError(
            f"The times from {steps[0]} to {steps[-1]} are neither dates nor evenly numbered steps. Write "
            "them like 2024-03-31 08:05, or name the right column with --data.time_column."
        )
    return grid, ((steps - steps[0]) // stride).to_numpy()
