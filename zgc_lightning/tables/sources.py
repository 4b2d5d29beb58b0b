"""Files of any format, and DataFrames, as tables."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from zgc_lightning import limits
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.paths import PARQUET, WORKBOOKS, expand
from zgc_lightning.tables.table import Table, from_frame
from zgc_lightning.tables.text import read_cells

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
PARQUET_ROWS = 2**22  # at a time, since a long table is several times the size of its values


def read_tables(source: Any, name: str, encoding: str | None = None) -> Iterator[Table]:
    """A DataFrame, or each table in some files. Text comes with its header still in the first row.

    Args:
        source: A DataFrame, a path, a folder, a glob pattern, or a list of any of them.
        name: What messages call a DataFrame.
        encoding: That of text files, if it is not UTF-8, UTF-16 or Windows-1252.
    """
    for one in source if isinstance(source, list | tuple) else [source]:
        if isinstance(one, Table):
            yield one
        elif isinstance(one, str | Path):
            for path in expand(one):
                yield from _read_file(path, encoding)
        else:
            yield from_frame(one, name)


def is_frame(source: Any) -> bool:
    """Whether something is a table of pandas or of Polars."""
    return hasattr(type(source), "columns") or isinstance(source, pd.Series)


def _read_file(path: Path, encoding: str | None) -> Iterator[Table]:
    size = path.stat().st_size
    limits.require_at_most(size, limits.FILE_BYTES, f"bytes in {path}", "Split it into several files.")
    try:
        if path.suffix.lower() in PARQUET:
            yield from _read_parquet(path)
        elif path.suffix.lower() in WORKBOOKS:
            yield from _read_workbook(path)
        else:
            yield read_cells(_decode(path, encoding), str(path))
    except (pa.ArrowException, csv.Error) as error:
        raise ZgcError(f"{path} cannot be read as a table: {str(error)[:200]}. Export it again.") from None


def _decode(path: Path, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    with pa.input_stream(path) as stream:
        content = stream.read()
    allowed = [encoding] if encoding else ENCODINGS
    match = from_bytes(content, cp_isolation=allowed, threshold=10, enable_fallback=False).best()
    if match is None or "\0" in (text := str(match)):
        raise ZgcError(
            f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Unpack it if it is an "
            "archive, or name its encoding with --data.encoding."
        )
    return text


def _read_parquet(path: Path) -> Iterator[Table]:
    from pyarrow import parquet

    with parquet.ParquetFile(path, pre_buffer=False) as file:
        whole = file.metadata.num_rows <= PARQUET_ROWS
        for rows in [file.read()] if whole else file.iter_batches(PARQUET_ROWS):
            yield from_frame(rows.to_pandas(date_as_object=False), str(path))


def _read_workbook(path: Path) -> Iterator[Table]:
    """The largest sheet, and those with the same header."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise ZgcError(f"{path} cannot be read as a workbook: {error}. Save it again, or as CSV.") from None
    tables = {}
    for sheet, rows in sheets.items():
        text = io.StringIO()
        csv.writer(text).writerows(map(_written, row) for row in rows)
        if rows:
            tables[sheet] = read_cells(
                text.getvalue(), f"{path}:{sheet}" if sheets.keys() - {sheet} else str(path), ","
            )
    if not tables:
        raise ZgcError(f"{path} is empty.")
    header = max(tables.values(), key=lambda table: table.cells.size).cells.iloc[0].tolist()
    others = [sheet for sheet, table in tables.items() if table.cells.iloc[0].tolist() != header]
    notes = (f"the sheets {some(others)} (another header than the largest has)",) * bool(others)
    yield from (replace(one, notes=one.notes + notes) for sheet, one in tables.items() if sheet not in others)


def _written(cell: Any) -> str:
    """A workbook's cell as text that has only one reading."""
    if isinstance(cell, float):
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(cell).removesuffix(".0"))
    if isinstance(cell, timedelta):
        return "{}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
    return str(pd.Timestamp(cell).round("100ms") if hasattr(cell, "date") else cell)
