"""Cells as times."""

import re
import warnings
from datetime import date, timedelta

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables import dates, zones
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.table import as_text, is_empty, plain
from zgc_lightning.tables.time_columns import YEAR_NAMES

ISO = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?"
HAS_DATE = r"^\d{4}|[A-Za-z]{3}.*\d{4}|\d[./ -][A-Za-z]{3,}\.?[./ -]\d|[A-Za-z]{3}\.? \d\d?,? \d\d\b"
OFFSET = r"\s*(Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)$"
WEEK = r"^(\d{4})[ /-]?[Ww]?[ -]?(\d{1,2})(?:-1)?$"
REWRITES = {  # other spellings as usual ones, in this order
    r"(?:\s+(?:-|\N{EN DASH}|to|bis)\s+\d.*|(?<=[-:]\d\d)/\d{4}-.*)$": "",  # a range is dated by its start
    r"(?i)^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*\.?,? | Uhr$|(?<=[+-]\d{4}) [A-Z]+$": "",
    r"(?i)^(\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?),? (.*\d)$": r"\2 \1",
    r"(?<=\d)_(?=\d\d[:-])|(?<=\d{4}):(?=\d\d:?\d\d)": " ",
    r"^(\d{4})\u5e74(\d\d?)\u6708(\d\d?)\u65e5": r"\1-\2-\3",
    r"(?<=\d[ T])(\d\d?)([.-])(\d\d)\2(\d\d)$": r"\1:\3:\4",
    r"(?<=\d[ T])(\d\d?)\.(\d\d)$": r"\1:\2",
    r"(?<=T\d\d)Z$": ":00Z",
    r"^([A-Za-z]{3})[ /-](\d\d)$": r"1 \1 \2",
    r"^(\d{4})[M.](\d\d)$": r"\1-\2",
    r"^(\d\d?)[./-](\d{4})$": r"\2-\1",
    r"^(?:Q(\d)[ /-](\d{4})|(\d{4})[ /-]Q(\d))$": r"\2\3Q\1\4",
    r"(?i)^(?:K?W|week) ?(\d\d?)[ /-](\d{4})$": r"\2-W\1",
}
ZONE_HOURS = {"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3}
ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
COMPACT = {
    6: r"\1-\2-01",
    8: r"\1-\2-\3",
    10: r"\1-\2-\3 \4:00",
    12: r"\1-\2-\3 \4:\5",
    14: r"\1-\2-\3 \4:\5:\6",
}
EPOCH_UNITS = {9: "s", 10: "s", 12: "ms", 13: "ms", 16: "us", 19: "ns"}
LAST_EPOCH_YEAR = 2040  # digits that give a later one are something else


def parse_times(cells: pd.Series, form: TableFormat) -> tuple[pd.Index, TableFormat]:
    """Times, with a zone only if the cells have one, or else step numbers; and the format that they show."""
    rows, times, form = distinct_times(cells, form)
    return times[rows], form


def distinct_times(cells: pd.Series, form: TableFormat) -> tuple[np.ndarray, pd.Index, TableFormat]:
    """Likewise, as each cell's place among the distinct times."""
    if (empty := is_empty(cells)).any():
        raise ZgcError(
            f"Data row {empty.argmax() + 1} has values but no time. Fill in the time, or delete the row."
        )
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    codes, distinct = pd.factorize(cells)
    if cells.dtype.kind == "M":
        return codes, zones.with_named_zone(pd.DatetimeIndex(distinct).as_unit("us")), form
    text, name = pd.Series(as_text(distinct)), plain(str(cells.name))
    months = text.str.fullmatch(r"[01]\d\.(19|20)\d\d").all() or text.str.fullmatch(r"\d{4}\.[01]\d").all()
    if text.str.fullmatch(r"-?\d+([.,]\d*)?").all() and not months:
        times, form = _from_numbers(text.str.replace(r"[.,]0*$", "", regex=True), name, form)
    else:
        times, form = _from_text(text, name, form)
    merged, times = pd.factorize(times)  # one time may be spelt in two ways
    return merged[codes], times, form


def _from_numbers(text: pd.Series, name: str, form: TableFormat) -> tuple[pd.Index, TableFormat]:
    """Digits run together, Unix times, years, a spreadsheet's days, or step numbers."""
    numbers = pd.Index(text.str.replace(",", ".").astype(float))
    digits, whole = len(str(int(numbers.max()))), (numbers % 1 == 0).all()
    dated = "date" in name or "datum" in name
    if (times := _from_compact(text, digits, name)) is not None:
        return times, form
    if digits in EPOCH_UNITS:
        return _from_epochs(text, EPOCH_UNITS[digits]), form
    if whole and (dated or name in YEAR_NAMES) and numbers.min() > 1500 and numbers.max() < 2500:
        return _to_datetimes(text, "%Y"), form
    if numbers.min() > 20_000 and numbers.max() < 70_000 and (not whole or dated):
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").round("s").as_unit("us"), form
    if whole and dated and digits in (6, 7, 8):  # as 240331 or 31032024
        padded = text.str.zfill(digits + digits % 2)
        return _from_text(padded.str.replace(r"^(\d\d)(\d\d)", r"\1-\2-", regex=True), name, form)
    if not whole or digits > 15:
        raise _unreadable(text)
    return numbers.astype("int64"), form


def _from_compact(text: pd.Series, digits: int, name: str) -> pd.DatetimeIndex | None:
    """A year of four digits with a week, a day of the year, or a month and whatever follows it."""
    if digits not in (*COMPACT, 7) or not text.str.fullmatch(rf"(19|20)\d{{{digits - 2}}}").all():
        return None
    if digits == 6:
        part = text.str[4:].astype(int)
        if ("week" in name or part.max() > 12) and part.between(1, 53).all():
            return _from_weeks(text.str[:4], text.str[4:])
    if digits == 7:
        times = _to_datetimes(text, "%Y%j")
    else:
        pairs = r"^(\d{4})" + r"(\d\d)" * (digits // 2 - 2)
        times = _to_datetimes(text.str.replace(pairs, COMPACT[digits], regex=True), "ISO8601")
    return None if times.hasnans else times


def _from_epochs(text: pd.Series, unit: str) -> pd.DatetimeIndex:
    numbers = text.astype("int64") if text.str.isdigit().all() else text.str.replace(",", ".").astype(float)
    times = pd.to_datetime(pd.Index(numbers), unit=unit, utc=True, errors="coerce").as_unit("us")
    if times.hasnans or times.max().year > LAST_EPOCH_YEAR:
        raise _unreadable(text)
    return times


def _from_text(text: pd.Series, name: str, form: TableFormat) -> tuple[pd.DatetimeIndex, TableFormat]:
    usual = text
    if not text.str.fullmatch(ISO).all():
        usual, form = dates.to_iso(_rewritten(text), form)
    if usual.str.match(WEEK).all() and ("week" in name or usual.str.contains("[Ww]").all()):
        return _from_weeks(*(part for _, part in usual.str.extract(WEEK).items())), form
    dated = usual.str.contains(HAS_DATE) & ~usual.str.fullmatch(r"\d+[.,]?\d*")
    zoned = usual.str.contains(r"(?::\d\d|T\d{4,6})(?:[.,]\d+)?(?: [AP]M)?" + OFFSET.replace("(Z", "(?:Z"))
    if zoned.any() and not zoned[dated].all():
        raise ZgcError(f"Some times have a UTC offset, but not {some(text[~zoned], 1)}. Write all alike.")
    wall = (usual.str.replace(OFFSET, "", regex=True) if zoned.any() else usual).where(dated)
    for spelling in ("ISO8601", None, "mixed"):  # one format guessed from the first cell is much faster
        if not (times := _to_datetimes(wall, spelling)).hasnans:
            break
    else:
        raise _unreadable(text[times.isna()])
    if zoned.any():
        return zones.from_offsets(times, usual.str.extract(OFFSET)[0], form.timezone), form
    return times, form


def _rewritten(text: pd.Series) -> pd.Series:
    for pattern, usual in REWRITES.items():
        text = text.str.replace(re.compile(pattern), usual, regex=True)
    names = re.compile(rf" ({'|'.join(ZONE_HOURS)})$")
    return text.str.replace(names, lambda found: f"{ZONE_HOURS[found[1]]:+03}:00", regex=True)


def _to_datetimes(text: pd.Series, spelling: str | None) -> pd.DatetimeIndex:
    """24:00 is the next midnight."""
    midnight = r"([ T])24(:00(?::00)?)$"
    late = text.str.contains(r"[ T]24:00(?::00)?$").to_numpy(int)
    with warnings.catch_warnings(action="ignore"):
        try:
            text = text.str.replace(midnight, r"\g<1>00\2", regex=True) if late.any() else text
            times = pd.to_datetime(text, format=spelling, errors="coerce")
        except ValueError:  # zones by name
            raise _unreadable(text) from None
    return pd.DatetimeIndex(times).as_unit("us") + pd.to_timedelta(late, "D")


def _from_weeks(years: pd.Series, weeks: pd.Series) -> pd.DatetimeIndex:
    """The Mondays of ISO weeks. If some week 53 is none of those, the Sundays of the CDC's weeks."""
    pairs = [(date(int(year), 1, 4), int(week)) for year, week in zip(years, weeks, strict=True)]
    for shift in (0, 1):
        starts = [day + timedelta(7 * (week - 1) - (day.weekday() + shift) % 7) for day, week in pairs]
        if all(
            (start + timedelta(3)).year == day.year for start, (day, _) in zip(starts, pairs, strict=True)
        ):
            return pd.DatetimeIndex(starts).as_unit("us")
    raise ZgcError("The weeks are neither ISO's nor the CDC's. Give the date on which each starts.")


def _unreadable(text: pd.Series) -> ZgcError:
    return ZgcError(
        f"The time {some(text[:1])} cannot be read. Write times like 2024-03-31 08:05, or name the right "
        "column with --data.time_column."
    )
