"""The columns that together give a row's time."""

import re

import pandas as pd

from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.table import Table, as_text, is_empty, plain

NAMES = "timestamp", "datetime", "time", "date", "ds", "day", "datum", "fecha", "unix_seconds", "unix_time"
STEP_NAMES = "step", "time_step", "time_idx", "t", "period", "week", "year_week", "epiweek", "month", "year"
CLOCK_NAMES = (
    "time",
    "hour",
    "hr",
    "hour_of_day",
    "time_of_day",
    "hour_ending",
    "hh",
    "uhrzeit",
    "zeit",
    "hora",
)
LIKE_A_DATE = re.compile(
    r"\d{1,4}([./-]) ?\d\d?\1 ?\d{2,4}(?!\d)|\d{4}([./-])\d\d?\2\d|\d{4}(-\d\d$|[ -]?[WQM]\d\d?$)"
    r"|(\w+\.?,? )?(\d\d?\.?[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[ -]\d",
    re.IGNORECASE,
)
MIDNIGHT = r"[ T]0?0:00(?::00)?$"


def split_times(table: Table, form: TableFormat) -> tuple[pd.Series | None, list[str]]:
    """A table's time cells, if it has any, and the columns that they come from."""
    column = table.require(form.time_column) if form.time_column else _dated_column(table)
    used: list[str] = []
    if column is None or plain(column) == "year":
        cells, used = _from_parts(table)
    if not used:
        column = column or table.find(*NAMES, *STEP_NAMES)
        if column is None:
            return None, []
        cells, used = table[column], [column]
    return _with_clock(cells, used, table)


def _dated_column(table: Table) -> str | None:
    """One that holds dates: by preference one with a usual name, and else the first."""
    named = [column for column in map(table.find, NAMES) if column]
    for column in named + table.columns[:12] + table.columns[-2:]:
        if table[column].dtype.kind == "M" or isinstance(table[column].dtype, pd.PeriodDtype):
            return column
        if table[column].dtype.kind not in "biuf" and len(table):
            sample = table[column].iloc[:: max(len(table) // 9, 1)]
            if 2 * sum(bool(LIKE_A_DATE.match(str(cell))) for cell in sample) > len(sample):
                return column
    return None


def _from_parts(table: Table) -> tuple[pd.Series, list[str]]:
    """A year with a month and a day, a month, a week, a quarter or a day of the year."""
    year, month, day = (
        table.find("year", "yr", "yyyy"),
        table.find("month", "mo", "mm"),
        table.find("day", "dd"),
    )
    week, quarter = table.find("week", "week_of_year", "week_number"), table.find("quarter")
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
    column = next((one for one in map(table.find, CLOCK_NAMES) if one and one not in used), None)
    if column is None and used[-1] != table.columns[-1] and len(table):
        following = table.columns[table.columns.index(used[-1]) + 1]
        if re.match(r"\d\d?:\d\d", str(table[following].iloc[len(table) // 2])):
            column = following
    if column is None:
        return cells, used
    days = pd.Series(as_text(cells), cells.index).str.replace(MIDNIGHT, "", regex=True)
    if days.str.contains(":").any() or days.str.fullmatch(r"\d{1,4}|\d{9,}").any():
        return cells, used
    clock = pd.Series(as_text(table[column]), cells.index)
    clock = clock.str.replace(r"^0 days |^1(?:899-12-3[01]|900-01-01) ", "", regex=True)
    clock = clock.str.replace(r"^(\d\d?(?::\d\d)?) ?[-\N{EN DASH}] ?\d\d?(?::\d\d)?$", r"\1", regex=True)
    minute = table.find("minute", "min")
    if clock.str.fullmatch(r"\d{3,4}").any():
        clock = clock.str.zfill(4).str.replace(r"^(\d\d)(\d\d)$", r"\1:\2", regex=True)
    elif clock.str.isdigit().any():
        minutes = as_text(table[minute]).str.zfill(2) if minute else "00"
        clock, used = clock.str.zfill(2) + ":" + minutes, [*used, *filter(None, [minute])]
    days = days.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
    return (days + " " + clock).mask(is_empty(cells), ""), [*used, column]
