"""Local times across the two clock changes."""

from collections.abc import Sequence
from datetime import timedelta, timezone
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError

# Of the zones that share their clock changes, these are tried first.
USUAL = """Europe/Berlin Europe/London Europe/Athens America/New_York America/Chicago America/Denver
America/Los_Angeles America/Anchorage America/Halifax Australia/Sydney Australia/Adelaide Pacific/Auckland"""


def from_offsets(wall: pd.DatetimeIndex, offsets: pd.Series, zone: str | None) -> pd.DatetimeIndex:
    """Local times with offsets such as +01:00, in the zone that is given or else in one that has them."""
    codes, distinct = pd.factorize(offsets.str.replace("Z|UTC|GMT", "", regex=True))
    shifts = pd.TimedeltaIndex(
        [pd.Timestamp(f"2000-01-01 00:00{one or 'Z'}").utcoffset() for one in distinct]
    )
    moments = (wall - shifts[codes]).tz_localize("UTC").as_unit("us")
    return moments if zone else moments.tz_convert(_zone_with(moments, shifts[codes]))


def with_named_zone(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """In a zone whose name a checkpoint can keep, which those of dateutil and some of pytz lack."""
    if times.tz is None or isinstance(times.tz, ZoneInfo | timezone):
        return times
    if name := getattr(times.tz, "zone", None):
        return times.tz_convert(name)
    shifts = times.tz_localize(None) - times.tz_convert(None)
    path = str(times.tz).partition("zoneinfo/")[2].rstrip("')")
    return times.tz_convert(path or _zone_with(times.tz_convert("UTC"), shifts))


def in_one_zone(parts: Sequence[pd.DatetimeIndex]) -> list[pd.DatetimeIndex]:
    """Several files' times, of which one may have been written in winter and one in summer."""
    if len({str(part.tz) for part in parts}) == 1:
        return list(parts)
    if any(part.tz is None for part in parts):
        raise ZgcError(
            "The times of some files have a UTC offset and others' have none. Set --data.timezone."
        )
    moments = pd.DatetimeIndex(np.concatenate([part.tz_convert(None) for part in parts]))
    wall = pd.DatetimeIndex(np.concatenate([part.tz_localize(None) for part in parts]))
    zone = _zone_with(moments.tz_localize("UTC"), wall - moments)
    return [part.tz_convert(zone) for part in parts]


def _zone_with(moments: pd.DatetimeIndex, shifts: pd.TimedeltaIndex) -> timezone | ZoneInfo:
    if shifts.nunique() == 1:
        return timezone(timedelta(seconds=shifts[0].total_seconds()))
    order = moments.argsort()
    changes = np.flatnonzero(np.diff(shifts.asi8[order]))[:50]
    telling = order[np.r_[0, changes, changes + 1, -1]]
    for name in USUAL.split() + sorted(available_timezones()):
        zone = ZoneInfo(name)
        if all(moments[i].tz_convert(zone).utcoffset() == shifts[i] for i in telling):
            return zone
    raise ZgcError(
        "The times have UTC offsets that no one time zone has. Choose a zone with --data.timezone."
    )


def like(times: pd.Index, readings: pd.Index, what: str, ends: np.ndarray) -> pd.Index:
    """The times of some edges, on the clock of the readings."""
    if isinstance(times, pd.DatetimeIndex) != isinstance(readings, pd.DatetimeIndex):
        raise ZgcError(
            f"Of the readings and the {what}, one has dates and the other step numbers. Give both alike."
        )
    if not isinstance(readings, pd.DatetimeIndex) or readings.tz is times.tz is None:
        return times
    if readings.tz is None:
        raise ZgcError(
            f"The times of the {what} have a UTC offset and the readings' have none. Set --data.timezone."
        )
    return localise(times, str(readings.tz), ends[0] << 32 | ends[1], ends.T)


def localise_rows(
    times: pd.DatetimeIndex, rows: np.ndarray, zone: str, sensors: np.ndarray | None, values: np.ndarray
) -> tuple[np.ndarray, pd.DatetimeIndex]:
    """Like `localise`, for rows that number distinct times. An hour that repeats adds to those."""
    if not (local := _in_zone(times, zone)).hasnans:
        return rows, local
    return pd.factorize(localise(times[rows], zone, sensors, values))


def localise(
    times: pd.DatetimeIndex,
    zone: str | None,
    sensors: np.ndarray | None = None,
    values: np.ndarray | None = None,
) -> pd.DatetimeIndex:
    """Put times into a zone. In the hour that repeats, each sensor's order of rows tells which is which."""
    if zone is None:
        return times
    if not (local := _in_zone(times, zone)).hasnans:
        return local
    sensors = np.zeros(len(times)) if sensors is None else sensors
    values = np.zeros((len(times), 1)) if values is None else values
    summer = np.ones(len(times), bool)
    early = times.tz_localize(zone, ambiguous=summer, nonexistent="NaT")
    if early.hasnans:
        raise ZgcError(
            f"{times[early.isna()][0]} does not exist in {zone}, whose clocks skip it. Check --data.timezone."
        )
    repeats = early != times.tz_localize(zone, ambiguous=~summer)
    for rows in pd.Series(sensors).groupby(sensors).indices.values():
        if repeats[rows].any():
            rows = _chronological(rows, times, repeats)
            for day in times[rows].normalize().unique():
                hour = rows[times[rows].normalize() == day]
                summer[hour] = _first_pass(times[hour], values[hour])
    return times.tz_localize(zone, ambiguous=summer)


def _in_zone(times: pd.DatetimeIndex, zone: str) -> pd.DatetimeIndex:
    """With NaT for the times that the clocks skip or repeat."""
    try:
        pd.Timestamp(0, tz=zone)
    except KeyError, ValueError:
        raise ZgcError(f"There is no time zone {zone!r}. Use a name such as Europe/Berlin.") from None
    return times.tz_convert(zone) if times.tz else times.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")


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
    clock = times.asi8
    _, first, same, counts = np.unique(clock, return_index=True, return_inverse=True, return_counts=True)
    by_order = np.arange(len(clock)) == first[same]
    by_value = [
        row.tobytes() == other.tobytes() for row, other in zip(values, values[first[same]], strict=True)
    ]
    before_turn = np.cumsum(np.diff(clock, prepend=clock[0]) < 0) == 0
    return np.select([counts[same] == 1, counts[same] == 2], [before_turn, by_order], by_value)
