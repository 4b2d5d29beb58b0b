"""Lists of days, such as holidays."""

import pandas as pd

from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.paths import Files
from zgc_lightning.tables.rows import data_rows
from zgc_lightning.tables.sources import read_tables
from zgc_lightning.tables.time_columns import split_times
from zgc_lightning.tables.times import parse_times


def read_days(source: Files, form: TableFormat) -> list[str]:
    """The dates in some tables, as YYYY-MM-DD. Any other columns are passed over."""
    days: set[str] = set()
    for table in map(data_rows, read_tables(source, "The table of days", form.encoding)):
        cells, _ = split_times(table, TableFormat())
        times = None if cells is None or cells.empty else parse_times(cells, form)[0]
        if not isinstance(times, pd.DatetimeIndex):
            raise ZgcError(f"{table.name} needs a column of dates such as 2024-12-25.")
        days.update(times.strftime("%Y-%m-%d"))
    return sorted(days)
