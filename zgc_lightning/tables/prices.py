"""Daily closing prices."""

from pathlib import Path

import pandas as pd

from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.cells import TableFormat, find_column, read_table, with_header, without_empty_rows
from zgc_lightning.tables.readings import to_readings


def read_closes(path: Path, day_first: bool | None = None) -> pd.Series:
    """The close by day, from the columns `date` and `close`, or headerless date, open, high, low, close."""
    table = without_empty_rows(read_table(path, header=False))
    if "separator" in table.attrs and table.iloc[0].str.casefold().isin(["close", "price"]).any():
        table = with_header(table)
    close = find_column(table, ["close", "price"]) or (table.columns[4] if table.shape[1] > 4 else None)
    if close is None:
        raise ZgcError(f"{path} needs the columns date and close.")
    date = find_column(table, ["date", "time"]) or table.columns[0]
    form = TableFormat(time_column=date, frequency="D", day_first=day_first)
    readings = to_readings([table[[date, close]]], form)
    return pd.Series(readings.values[:, 0, 0], readings.times.tz_localize(None).normalize())
