"""Local times across the two clock changes."""

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError


def localise(
    times: pd.DatetimeIndex, zone: str | None, sensors: np.ndarray, values: np.ndarray
) -> pd.DatetimeIndex:
    """Put times into a zone. In the hour that repeats, each sensor's order of rows tells which is which."""
    if zone is None:
        return times
    try:
        pd.Timestamp(0, tz=zone)
    except KeyError, ValueError:
        raise ZgcError(f"There is no time zone {zone!r}. Use a name such as Europe/Berlin.") from None
    if times.tz is not None:
        return times.tz_convert(zone)
    summer = np.ones(len(times), bool)
    early = times.tz_localize(zone, ambiguous=summer, nonexistent="NaT")
    if early.hasnans:
        raise ZgcError(
            f"{times[early.isna()][0]} does not exist in {zone}, whose clocks skip it. Check --data.timezone."
        )
    repeats = early != times.tz_localize(zone, ambiguous=~summer)
    if repeats.any():
        for rows in pd.Series(sensors).groupby(sensors).indices.values():
            if repeats[rows].any():
                rows = _chronological(rows, times, repeats)
                for day in times[rows].normalize().unique():
                    hour = rows[times[rows].normalize() == day]
                    summer[hour] = _first_pass(times[hour], values[hour])
    return times.tz_localize(zone, ambiguous=summer)


def _chronological(rows: np.ndarray, times: pd.DatetimeIndex, repeats: np.ndarray) -> np.ndarray:
    """The rows in repeated hours, oldest first."""
    steps = np.sign(np.diff(times.asi8[rows[~repeats[rows]]]))
    rising, falling = (steps > 0).sum(), (steps < 0).sum()
    if min(rising, falling) > 0.1 * max(rising, falling):
        raise ZgcError(
            f"{times[rows[repeats[rows]][0]]} comes twice when the clocks go back, and the rows are in no "
            "order that tells which is meant. Keep the rows in the order of recording, or write times with "
            "UTC offsets."
        )
    return rows[repeats[rows]][:: -1 if falling > rising else 1]


def _first_pass(times: pd.DatetimeIndex, values: np.ndarray) -> np.ndarray:
    """Whether each row is from before the clocks went back."""
    rows = pd.DataFrame({"time": times, "values": [row.tobytes() for row in values]})
    same_time = rows.groupby("time")["values"]
    count = same_time.transform("size")
    by_value = rows["values"] == same_time.transform("first")
    by_order = same_time.cumcount() == 0
    before_turn = rows["time"].diff().lt(pd.Timedelta(0)).cumsum() == 0
    return np.select([count == 1, count == 2], [before_turn, by_order], by_value).astype(bool)
