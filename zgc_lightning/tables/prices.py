"""Daily closing prices."""

from collections.abc import Iterator

import pandas as pd

from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.paths import Files
from zgc_lightning.tables.readings import to_readings
from zgc_lightning.tables.sources import read_tables
from zgc_lightning.tables.table import Table


def read_closes(source: Files, day_first: bool | None = None) -> pd.Series:
    """The close by day, from the columns `date` and `close`, or headerless date, open, high, low, close."""
    readings = to_readings(
        _closes(source), TableFormat(frequency="D", day_first=day_first, missing_values=[])
    )
    if not isinstance(readings.times, pd.DatetimeIndex):
        raise ZgcError(f"The prices in {source} need dates.")
    return pd.Series(readings.values[:, 0, 0], readings.times.tz_localize(None).normalize())


def _closes(source: Files) -> Iterator[Table]:
    for cells in read_tables(source, "The table of prices"):
        table = cells = cells.without_empty_rows()
        if cells.separator and cells.cells.iloc[0].str.casefold().isin(["close", "price"]).any():
            table = cells.with_header()
        close = table.find("close", "price") or (table.columns[4] if len(table.columns) > 4 else None)
        if close is None:
            raise ZgcError(f"{table.name} needs the columns date and close.")
        both = table.select([table.find("date", "time") or table.columns[0], close]).named(["date", "close"])
        header = pd.DataFrame([both.columns], columns=both.columns)
        yield both.with_cells(pd.concat([header, both.cells], ignore_index=True)) if cells.separator else both
