"""Cells as times."""

import re
import warnings

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.cells import TableFormat, find_column

TIME_NAMES = "timestamp", "datetime", "time", "date", "ds", "day"
DAY_AND_MONTH = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})(?!\d),?(.*)$"
HAS_DATE = r"\d{4}|\d[./-]\w+[./-]\d"
OFFSET = r":\d\d(?:\.\d+)?\s*(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"


def split_times(table: pd.DataFrame, form: TableFormat) -> tuple[pd.Series | None, pd.DataFrame]:
    """A table's time cells, if it has any, and its other columns."""
    if (
        form.time_column is None
        and (date := find_column(table, ["date"]))
        and (clock := find_column(table, ["time"]))
    ):
        return table[date].astype("str") + " " + table[clock].astype("str"), table.drop(columns=[date, clock])
    column = find_column(table, [form.time_column] if form.time_column else TIME_NAMES)
    if column is None and len(table) and re.search(r"\d[./-]\w+[./-]\d|\d:\d\d", str(table.iat[0, 0])):
        column = table.columns[0]
    if column is None and form.time_column:
        raise ZgcError(
            f"{table.attrs['name']} has no column {form.time_column!r}. It has {some(table.columns)}."
        )
    return (None, table) if column is None else (table[column], table.drop(columns=column))


def parse_times(cells: pd.Series, form: TableFormat) -> pd.DatetimeIndex:
    """The times as written: with a zone only if the cells have one."""
    if cells.isna().any() or (cells == "").any():
        row = (cells.isna() | (cells == "")).argmax() + 1
        raise ZgcError(f"Data row {row} has values but no time. Fill in the time, or delete the row.")
    if pd.api.types.is_datetime64_any_dtype(cells):
        return pd.DatetimeIndex(cells).as_unit("us")
    codes, distinct = pd.factorize(cells.astype("str"))
    text = pd.Series(distinct)
    if text.str.fullmatch(r"1\d{9}(\d{3})?").all():
        unit = "s" if len(text[0]) == 10 else "ms"
        return pd.to_datetime(pd.Index(text.astype("int64")), unit=unit, utc=True).as_unit("us")[codes]
    dated = text.str.contains(HAS_DATE) & ~text.str.fullmatch(r"\d{5}(?:[.,]\d+)?")
    iso, zoned = _year_first(text, form).where(dated), text.str.contains(OFFSET)
    if zoned.any() and not zoned[dated].all():
        raise ZgcError(f"Some times have a UTC offset, but not {some(text[~zoned], 1)}. Write all alike.")
    offsets = text[zoned].str.extract(f"({OFFSET})")[0].str.replace(r"^:[\d.]+", "", regex=True)
    in_utc = offsets.nunique() > 1
    times = pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=in_utc)
    for spelling in (None, "mixed"):  # one format guessed from the first cell is much faster
        if times.isna().any():
            with warnings.catch_warnings(action="ignore"):
                times = pd.to_datetime(iso, format=spelling, errors="coerce", utc=in_utc)
    if times.isna().any():
        raise ZgcError(
            f"The time {some(text[times.isna()], 1)} cannot be read. Write times like 2024-03-31 08:05, "
            "or name the right column with --data.time_column."
        )
    return pd.DatetimeIndex(times).as_unit("us")[codes]


def _year_first(text: pd.Series, form: TableFormat) -> pd.Series:
    """Rewrite day and month in the one order that the whole column allows."""
    numeric = text.str.match(DAY_AND_MONTH)
    if not numeric.any():
        return text
    first, second, year, rest = (part for _, part in text[numeric].str.extract(DAY_AND_MONTH).items())
    first_is_day, second_is_day = ((part.astype(int) > 12).any() for part in (first, second))
    if first_is_day != second_is_day:
        form.day_first = bool(first_is_day)
    elif first_is_day:
        raise ZgcError(
            "Some dates have the day first and others the month. Write all alike, as in 2024-03-31."
        )
    elif form.day_first is None and (unclear := first.astype(int) != second.astype(int)).any():
        raise ZgcError(
            f"In {text[unclear.idxmax()]!r}, either number may be the day. "
            "Set --data.day_first to true or false."
        )
    day, month = (first, second) if form.day_first else (second, first)
    year = year.where(year.str.len() == 4, np.where(year < "70", "20", "19") + year)
    return text.mask(numeric, year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + rest)
