"""The columns that together give a row's time."""

import re

import numpy as np
import pandas as pd

from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.table import Table, as_text, is_empty, plain

NAMES = "timestamp", "datetime", "date", "time", "ds", "day", "datum", "fecha", "unix_seconds", "unix_time"
STEP_NAMES = "step", "time_step", "time_idx", "t", "period", "week", "year_week", "epiweek", "month", "year"
YEAR_NAMES = "year", "yr", "yyyy", "yy", "jahr"
CLOCK_NAMES = "time hour hr hour_of_day time_of_day hour_ending he hh uhrzeit zeit stunde hora heure ora"
LIKE_A_DATE = re.compile(
    r"\d{1,4}([./-]) ?\d\d?\1 ?\d{2,4}(?!\d)|\d{4}([./-])\d\d?\2\d|\d{4}(-\d\d$|[ -]?[WQM]\d\d?$)"
    r"|Q\d[ /-]\d{4}$"
    r"|(\w+\.?,? )?(\d\d?\.?[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[ -]\d",
    re.IGNORECASE,
)
MIDNIGHT = r"[ T]0?0:00(?::00)?$"
NO_DAY = r"^0 days |^1(?:899-12-3[01]|900-01-01) "  # in front of a time of day
DIGITS_OF_A_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d\d){0,3}$")
UNIX_TIME = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d*)?$")
HINT = re.compile(r"time|date|datum|epoch|unix|^(ts|dt|utc)$")


def split_times(table: Table, form: TableFormat) -> tuple[pd.Series | None, list[str]]:
    """A table's time cells, if it has any, and the columns that they come from."""
    column = table.require(form.time_column) if form.time_column else _dated_column(table)
    used: list[str] = []
    if column is None or plain(column) in YEAR_NAMES:
        cells, used = _from_parts(table)
    if not used:
        column = column or table.find(*NAMES, *STEP_NAMES)
        if column is None:
            return None, []
        cells, used = table[column], [column]
    return _with_clock(cells, used, table)


def _dated_column(table: Table) -> str | None:
    """One that holds dates: by preference the most exact of those with a usual name, and else the first."""
    named = [column for column in map(table.find, NAMES) if column]
    for columns in (named, table.columns[:12] + table.columns[-2:]):
        samples = {name: sample for name in columns if _holds_dates(name, sample := _sample(table[name]))}
        changing = [name for name, sample in samples.items() if len(set(sample)) > 1] or list(samples)
        if changing and columns is named:
            return max(changing, key=lambda name: max(map(len, samples[name])))
        if changing:
            return changing[0]
    return None


def _sample(cells: pd.Series) -> list[str]:
    """Some cells from all over a column, at no stride that a day could share."""
    rows = (np.linspace(0, 1, 11 * bool(len(cells))) ** 1.3 * (len(cells) - 1)).astype(int)
    cells = cells.iloc[rows]
    cells = cells.dt.to_timestamp() if isinstance(cells.dtype, pd.PeriodDtype) else cells
    return [re.sub(MIDNIGHT, "", str(cell)) for cell in cells]


def _holds_dates(name: str, sample: list[str]) -> bool:
    def mostly(pattern: re.Pattern[str] | str) -> bool:
        return 2 * sum(bool(re.match(pattern, cell)) for cell in sample) > len(sample)

    if mostly(LIKE_A_DATE):
        return not mostly(NO_DAY)
    return bool(HINT.search(plain(name))) and (mostly(DIGITS_OF_A_DATE) or mostly(UNIX_TIME))


def _from_parts(table: Table) -> tuple[pd.Series, list[str]]:
    """A year with a month and a day, a month, a week, a quarter or a day of the year."""
    year, month = table.find(*YEAR_NAMES), table.find("month", "mo", "MM", "mon", "mnth", "monat")
    day = table.find("day", "dd", "dy", "day_of_month", "tag")
    week, quarter = table.find("week", "week_of_year", "week_number", "kw"), table.find("quarter")
    ordinal = table.find("day_of_year", "doy", "julian_day")

    def text(column: str) -> pd.Series:
        return pd.Series(as_text(table[column]), table.cells.index)

    if year and month and (day or not (week or ordinal)):
        days = text(day).str.zfill(2) if day else "01"
        if text(month).str.isdigit().any():
            cells = text(year) + "-" + text(month).str.zfill(2) + "-" + days
        else:
            cells = days + " " + text(month) + " " + text(year)
        return cells, [year, month, *filter(None, [day])]
    if year and ordinal:
        dates = pd.to_datetime(text(year) + " " + text(ordinal), format="%Y %j", errors="coerce")
        return dates.astype("str"), [year, ordinal]
    if year and (part := week or quarter):
        return text(year) + ("-W" if week else "Q") + text(part).str.lstrip("WQ"), [year, part]
    return pd.Series(), []


def _with_clock(cells: pd.Series, used: list[str], table: Table) -> tuple[pd.Series, list[str]]:
    """Join dates that have no time of day with a column that has it."""
    column = _clock_column(table, used)
    if column is None or any(re.search(r":|^(\d{1,4}|\d{9,})$", cell) for cell in _sample(cells)):
        return cells, used
    days = pd.Series(as_text(cells), cells.index).str.replace(MIDNIGHT, "", regex=True)
    clock = pd.Series(as_text(table[column]), cells.index).str.replace(NO_DAY, "", regex=True)
    clock = clock.str.replace(r"^(\d\d?(?::\d\d)?) ?[-\N{EN DASH}] ?\d\d?(?::\d\d)?$", r"\1", regex=True)
    if not clock.str.contains(r"\d:\d|^\d\d\.\d\d\.|\d ?[APap][Mm]$").any():
        hours = clock.str.fullmatch(r"\d{1,4}|\d\d?\.[0-5]\d|") | clock.isna()
        if not hours.all() or not days.duplicated().any():  # so these are readings
            return cells, used
    minute = table.find("minute", "mn", "mm", None if table.find("max") else "min")
    if clock.str.fullmatch(r"\d{3,4}").any():
        clock = clock.str.zfill(4).str.replace(r"^(\d\d)(\d\d)$", r"\1:\2", regex=True)
    elif clock.str.isdigit().any() and minute and minute not in used:
        clock, used = clock.str.zfill(2) + ":" + as_text(table[minute]).str.zfill(2), [*used, minute]
    elif clock.str.isdigit().any():
        clock = clock.str.zfill(2) + ":00"
    days = days.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
    return (days + " " + clock).mask(is_empty(cells), ""), [*used, column]


def _clock_column(table: Table, used: list[str]) -> str | None:
    """One with a usual name, or else one of times of day that follows the date."""
    column = next((one for one in map(table.find, CLOCK_NAMES.split()) if one and one not in used), None)
    if column is None and used[-1] != table.columns[-1] and len(table):
        following = table.columns[table.columns.index(used[-1]) + 1]
        if re.match(r"\d\d?:\d\d", str(table[following].iloc[len(table) // 2])):
            return following
    return column
