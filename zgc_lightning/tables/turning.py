"""Tables that have times as their columns, turned to have them as rows."""

import calendar
import re
from itertools import combinations

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.ids import SENSOR_NAMES
from zgc_lightning.tables.layouts import named_sensors, sensor_cells
from zgc_lightning.tables.rows import SUMMARY
from zgc_lightning.tables.table import Table, as_text
from zgc_lightning.tables.time_columns import LIKE_A_DATE, YEAR_NAMES, split_times

HOUR = re.compile(r"(?i)(?:(?:h|hr|hour|he)[ _]?(\d\d?)|(\d\d?):(\d\d)(?::00)?(?: ?- ?\d\d?:\d\d)?)$")
YEAR = re.compile(r"(18|19|20)\d\d$")
MONTHS = {
    name: str(month.value)
    for month in calendar.Month
    for name in (month.name, month.name[:3], month.name[:4])
}


def upright(table: Table, form: TableFormat) -> Table:
    """With its dates, years, months of the year or hours of the day as rows."""
    names = table.columns
    if len(names) < 4:
        return table
    for pattern, time in ((LIKE_A_DATE, "time"), (YEAR, "year")):
        if pattern.match(names[-2]) and pattern.match(names[-3]):
            dates = [name for name in names if pattern.match(name)]
            if _are_times(table, dates, form):
                return _transposed(table, dates, time, form)
    if HOUR.match(names[-3]):
        clock = {name: f"{m[1] or m[2]:0>2}:{m[3] or '00'}" for name in names if (m := HOUR.match(name))}
        if len(clock) in (24, 48, 96) and (":" in names[-3] or table.find("date", "day")):
            return _melted(table, clock, "time_of_day")
    if 12 < len(names) < 40 and table.find(*YEAR_NAMES):
        months = {name: MONTHS[name.upper()] for name in names if name.upper() in MONTHS}
        if len(months) == 12:
            return _melted(table, months, "month")
    return table


def _are_times(table: Table, dates: list[str], form: TableFormat) -> bool:
    """Sensors may be named like dates or years too, but then a column has the times."""
    about = table.without(dates)
    cells = None if form.time_column else split_times(about, form)[0]
    if form.start or (cells is not None and cells.is_unique and len(cells) > 1):
        return False
    if YEAR.match(dates[0]):
        return bool(_word_columns(about)) and len(set(np.diff(list(map(int, dates))))) == 1
    return True


def _transposed(table: Table, dates: list[str], time: str, form: TableFormat) -> Table:
    about = table.without(dates)
    if not about.columns and table.separator is None:
        keys, sensors = [], table.cells.index.to_series()
    else:
        keys = named_sensors(about, form) if form.sensor_column else _distinguishing(about)
        sensors = sensor_cells(about, keys)
    table = table.without([name for name in about.columns if name not in keys], "no dates")
    cells = table.cells[dates].T.set_axis(as_text(sensors), axis=1)
    labels = {str(label): label for label in sensors.tolist()}
    turned = Table(cells.rename_axis(time).reset_index(), table.name, table.separator, table.notes, labels)
    return turned.named(turned.columns)


def _melted(table: Table, parts: dict[str, str], name: str) -> Table:
    table = table.without(filter(SUMMARY.fullmatch, table.columns), "totals")
    others = [column for column in table.columns if column not in parts]
    return table.with_cells(table.cells.rename(columns=parts).melt(others, var_name=name))


def _word_columns(table: Table) -> list[str]:
    return [name for name in table.columns if pd.to_numeric(table[name], errors="coerce").isna().all()]


def _distinguishing(about: Table) -> list[str]:
    """The column, or else the two, in which all rows differ."""
    words = _word_columns(about)
    single = [*filter(None, [about.find(*SENSOR_NAMES)]), *words]
    for names in [[name] for name in single] + [*map(list, combinations(words, 2)), about.columns[:1]]:
        if names and not about.cells.duplicated(names).any():
            return names
    raise ZgcError(
        f"{about.name} has dates as columns, but no column names each row. Set --data.sensor_column."
    )
