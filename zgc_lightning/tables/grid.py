"""Times as a regular grid."""

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from zgc_lightning.errors import ZgcError, some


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
    step = pd.Series(times[1:] - times[:-1]).mode()[0]
    if step >= pd.Timedelta(days=28) and (wall.is_month_start.all() or wall.is_month_end.all()):
        return to_offset(f"{round(step.days / 30.44)}{'MS' if wall.is_month_start.all() else 'ME'}")
    days = pd.Series(wall[1:] - wall[:-1]).mode()[0] / pd.Timedelta(days=1)
    if days == 1 and len(times) > 10 and (wall.day_of_week < 5).all():
        return to_offset("B")
    return pd.offsets.Day(int(days)) if days and days.is_integer() else to_offset(step)


def regular_grid(times: pd.DatetimeIndex, frequency: str | None) -> pd.DatetimeIndex:
    """All the times from the first to the last, gaps included."""
    distinct = times.unique().sort_values()
    step = frequency_of(frequency) if frequency else usual_step(distinct)
    if distinct[-1] - distinct[0] > 100 * len(distinct) * (distinct[0] + step - distinct[0]):
        gap = np.diff(distinct.asi8).argmax()
        raise ZgcError(
            f"Over 99% of the steps of {step.freqstr} have no row; none lies from {distinct[gap]} to "
            f"{distinct[gap + 1]}. Look for a mistyped time, or set --data.frequency."
        )
    grid = pd.date_range(distinct[0], distinct[-1], freq=step, unit="us")
    if len(stray := distinct[grid.get_indexer(distinct) < 0]):
        raise ZgcError(
            f"The times {some(stray, 3)} are not on the grid of {step.freqstr} that starts at {distinct[0]}. "
            "Round them, or set --data.frequency."
        )
    return grid
