"""Cells as times."""

import warnings
from datetime import date, timedelta

import pandas as pd

from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables import dates, zones
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.table import as_text, is_empty, plain

HAS_DATE = r"\d{4}|\d[./ -]\w+[./ -]\d|[A-Za-z]{3}[ -]\d\d"
OFFSET = r"(?<=:\d\d)(?:\.\d+)?\s*(Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)$"
RANGE = r"(?:\s+(?:-|\N{EN DASH}|to|bis)\s+\d.*|(?<=-\d\d)/\d{4}-.*|(?<=:\d\d)/\d{4}-.*)$"
WEEK = r"^(\d{4})[ -]?[Ww][ -]?(\d{1,2})$"
COMPACT = {
    6: r"\1-\2-01",
    8: r"\1-\2-\3",
    10: r"\1-\2-\3 \4:00",
    12: r"\1-\2-\3 \4:\5",
    14: r"\1-\2-\3 \4:\5:\6",
}
EPOCH_UNITS = {9: "s", 10: "s", 12: "ms", 13: "ms", 16: "us", 19: "ns"}


def parse_times(cells: pd.Series, form: TableFormat) -> tuple[pd.Index, TableFormat]:
    """Times, with a zone only if the cells have one, or else step numbers; and the format that they show."""
    if (empty := is_empty(cells)).any():
        raise ZgcError(
            f"Data row {empty.argmax() + 1} has values but no time. Fill in the time, or delete the row."
        )
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype.kind == "M":
        return pd.DatetimeIndex(cells).as_unit("us"), form
    codes, distinct = pd.factorize(cells)
    text = pd.Series(as_text(distinct))
    if text.str.fullmatch(r"-?\d+([.,]\d*)?").all():
        times = _from_numbers(text.str.replace(r"[.,]0*$", "", regex=True), plain(str(cells.name)))
    else:
        times, form = _from_text(text, form)
    return times[codes], form


def _from_numbers(text: pd.Series, name: str) -> pd.Index:
    """Digits run together, Unix times, years, a spreadsheet's days, or step numbers."""
    numbers, digits = pd.Index(text.str.replace(",", ".").astype(float)), len(text.max().split(".")[0])
    if digits in COMPACT and text.str.fullmatch(rf"(19|20)\d{{{digits - 2}}}").all():
        if digits == 6 and ("week" in name or (numbers % 100 > 12).any()):
            if ((numbers % 100 > 0) & (numbers % 100 < 54)).all():
                return _from_weeks(text.str[:4], text.str[4:])
        else:
            iso = text.str.replace(r"^(\d{4})" + r"(\d\d)" * (digits // 2 - 2), COMPACT[digits], regex=True)
            if not (times := _to_datetimes(iso, "ISO8601")).hasnans:
                return times
    if digits in EPOCH_UNITS:
        exact = pd.Index(text.astype("int64")) if text.str.isdigit().all() else numbers
        return pd.to_datetime(exact, unit=EPOCH_UNITS[digits], utc=True).as_unit("us")
    whole = (numbers % 1 == 0).all()
    if whole and name in ("year", "date") and numbers.min() > 1500 and numbers.max() < 2500:
        return _to_datetimes(text, "%Y")
    if numbers.min() > 20_000 and numbers.max() < 70_000 and (not whole or "date" in name):
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").round("s").as_unit("us")
    if not whole or digits > 15:
        raise _unreadable(text)
    return numbers.astype("int64")


def _from_text(text: pd.Series, form: TableFormat) -> tuple[pd.DatetimeIndex, TableFormat]:
    if text.str.match(WEEK).all():
        return _from_weeks(*(part for _, part in text.str.extract(WEEK).items())), form
    dated = text.str.contains(HAS_DATE) & ~text.str.fullmatch(r"\d+[.,]?\d*")
    iso = text.str.replace(RANGE, "", regex=True)  # a range is dated by its start
    iso = iso.str.replace(r"^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*\.?,? ", "", regex=True, case=False)
    iso = iso.str.replace(r"(?<=\d )(\d\d?)\.(\d\d)(?:\.\d\d)?$", r"\1:\2", regex=True)
    iso = iso.str.replace(r"^([A-Za-z]{3})[ -](\d\d)$", r"1 \1 \2", regex=True)
    iso = iso.str.replace(r"^(\d{4})M(\d\d)$", r"\1-\2", regex=True)
    iso, form = dates.to_iso(iso, form)
    offsets = iso.str.extract(OFFSET)[0]
    if offsets.notna().any() and offsets[dated].hasnans:
        raise ZgcError(
            f"Some times have a UTC offset, but not {some(text[offsets.isna()], 1)}. Write all alike."
        )
    wall = iso.str.replace(r"\s*(Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)$", "", regex=True)
    wall = wall.where(offsets.notna(), iso).where(dated)
    for spelling in ("ISO8601", None, "mixed"):  # one format guessed from the first cell is much faster
        if not (times := _to_datetimes(wall, spelling)).hasnans:
            break
    else:
        raise _unreadable(text[times.isna()])
    return (zones.from_offsets(times, offsets, form.timezone) if offsets.notna().any() else times), form


def _to_datetimes(text: pd.Series, spelling: str | None) -> pd.DatetimeIndex:
    """24:00 is the next midnight."""
    midnight = r"(?<=[ T])24(?=:00(?::00)?$)"
    with warnings.catch_warnings(action="ignore"):
        try:
            times = pd.to_datetime(
                text.str.replace(midnight, "00", regex=True), format=spelling, errors="coerce"
            )
        except ValueError:  # zones by name
            raise _unreadable(text) from None
    return pd.DatetimeIndex(times).as_unit("us") + pd.to_timedelta(
        text.str.contains(midnight).to_numpy(int), "D"
    )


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
