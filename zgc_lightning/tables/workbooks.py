"""The sheets of a workbook, as tables of text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.table import Table
from zgc_lightning.tables.text import read_cells


def read_workbook(path: Path) -> Iterator[Table]:
    """The largest sheet, and those that share most of its header."""
    from python_calamine import CalamineError, CalamineWorkbook

    merges = path.suffix.lower() in (".xlsx", ".xlsm")
    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: _rows(book.get_sheet_by_name(name, load_merged_cells=merges)) for name in book.sheet_names
        }
    except CalamineError as error:
        raise ZgcError(f"{path} cannot be read as a workbook: {error}. Save it again, or as CSV.") from None
    tables = {
        sheet: _table(rows, f"{path}:{sheet}" if len(sheets) > 1 else str(path))
        for sheet, rows in sheets.items()
        if any(str(cell).strip() for row in rows for cell in row)
    }
    if not tables:
        raise ZgcError(f"{path} is empty.")
    headers = {sheet: set(table.cells.iloc[0]) for sheet, table in tables.items()}
    main = headers[max(tables, key=lambda sheet: tables[sheet].cells.size)]
    others = [sheet for sheet, header in headers.items() if 2 * len(header & main) <= len(header | main)]
    notes = (f"the sheets {some(others)} (another header than the largest has)",) * bool(others)
    yield from (replace(one, notes=one.notes + notes) for sheet, one in tables.items() if sheet not in others)


def _rows(sheet: Any) -> list[list[Any]]:
    """A cell that is merged down a column holds for each of its rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1] if left == right else []:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _table(rows: list[list[Any]], name: str) -> Table:
    text = io.StringIO()
    csv.writer(text).writerows(map(_written, row) for row in rows)
    return read_cells(text.getvalue(), name, ",")


def _written(cell: Any) -> str:
    """A cell as text that has only one reading."""
    if isinstance(cell, float):
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(cell).removesuffix(".0"))
    if isinstance(cell, timedelta):
        return "{}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
    return str(pd.Timestamp(cell).round("100ms") if hasattr(cell, "date") else cell)
