"""Cells as numbers, with a decimal point or a decimal comma."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.cells import TableFormat

MISSING = ["", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"]
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
GROUPED = {",": r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$", ".": r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"}


def to_numbers(table: pd.DataFrame, form: TableFormat, hint: str = "", largest: float = 3e38) -> np.ndarray:
    """The `(rows, columns)` float64 values of a table, with NaN for empty cells."""
    if all(pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes):
        values = table.to_numpy(np.float64, na_value=np.nan)
    else:
        columns = [pa.array(column.astype("str"), pa.large_string()) for _, column in table.items()]
        chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
        values = (
            _parse(pa.chunked_array(chunks, pa.large_string()), table, form, hint)
            .reshape(table.shape[::-1])
            .T
        )
    if (too_large := abs(values) > largest).any():
        raise ZgcError(
            f"{_where(table, too_large.T.argmax())} is infinite or too large. Leave the cell empty."
        )
    return values


def _parse(text: pa.ChunkedArray, table: pd.DataFrame, form: TableFormat, hint: str) -> np.ndarray:
    text = compute.if_else(compute.is_in(compute.ascii_lower(text), pa.array(MISSING)), None, text)
    if table.attrs.get("separator") != ";":  # where it is, 1.234 may well be a thousand
        try:
            return compute.cast(text, pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            pass
    text = compute.replace_substring_regex(text, r"(\d)['\x{2019}\x{a0}\x{202f} ](\d{3})", r"\1\2")
    text = compute.replace_substring(text, "\N{MINUS SIGN}", "-")
    decimal = _decimal_mark(text, table, form)
    thousands = "." if decimal == "," else ","
    grouped = compute.match_substring_regex(text, GROUPED[thousands])
    text = compute.if_else(
        grouped,
        compute.replace_substring(text, thousands, ""),
        compute.replace_substring(text, thousands, "?"),
    )
    text = compute.replace_substring(text, decimal, ".")
    if (wrong := compute.index(compute.match_substring_regex(text, NUMBER), False).as_py()) >= 0:
        raise ZgcError(
            f"{_where(table, wrong)} is not a finite number. Mend the cell or leave it empty.{hint}"
        )
    return compute.cast(text, pa.float64()).to_numpy()


def _decimal_mark(text: pa.ChunkedArray, table: pd.DataFrame, form: TableFormat) -> str:
    """A mark is decimal if, in some number, it cannot be grouping thousands."""
    marked = {
        mark: compute.match_substring_regex(text, rf"^[+-]?[\d.,]*[{mark}][\d.,eE+-]*$") for mark in ".,"
    }
    for mark, cells in marked.items():
        if compute.any(compute.and_not(cells, compute.match_substring_regex(text, GROUPED[mark]))).as_py():
            form.decimal = mark
            return mark
    unclear = compute.index(compute.or_(*marked.values()), True).as_py()
    if unclear >= 0 and form.decimal is None:
        raise ZgcError(
            f"{_where(table, unclear)} may have a decimal mark or a thousands separator. "
            "Set --data.decimal to the decimal mark: '.' or ','."
        )
    return form.decimal or "."


def _where(table: pd.DataFrame, position: int | np.integer) -> str:
    column, row = divmod(int(position), len(table))
    cell = str(table.iat[row, column])[:40]
    return f"{table.attrs.get('name')}: {cell!r} in column {table.columns[column]!r}, data row {row + 1},"
