"""Cells as numbers, with a decimal point or a decimal comma."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import DTypeLike
from pyarrow import compute

from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.format import TableFormat, Unclear
from zgc_lightning.tables.table import Table

MISSING = ["", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "?", "na", "n/a", "n.a.", "#n/a", "#nv"]
MISSING += ["nan", "<na>", "null", "\\n", "none", "missing", "#div/0!", "#value!"]
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
LIKE_A_NUMBER = (
    r"^[+\x{2212}(-]?[$\x{20ac}\x{a3}]? ?[.,]?\d[\d.,'\x{2019}\x{a0}\x{202f} ]*([eE][+-]?\d+)?[%\x{20ac})]?$"
)
GROUPED = {",": r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$", ".": r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"}
SAMPLE = 200


def to_numbers(
    table: Table, form: TableFormat, dtype: DTypeLike = np.float64
) -> tuple[np.ndarray, TableFormat]:
    """The `(rows, columns)` values of a table, with NaN for empty cells, and the format that they show."""
    written = _untyped(table.cells)
    with np.errstate(over="ignore"):
        if not written.any():
            values = (
                table.cells.to_numpy(dtype, na_value=np.nan)
                if _masked(table)
                else table.cells.to_numpy(dtype)
            )
        else:
            text = table.with_cells(table.cells.loc[:, written])
            parsed, form = _parse(_flat(text.cells, form), text, form)
            values = np.empty(table.cells.shape, dtype)
            values[:, written] = parsed.reshape(text.cells.shape[::-1]).T
            values[:, ~written] = table.cells.loc[:, ~written].to_numpy(dtype, na_value=np.nan)
    if np.isinf(values).any():
        where = _where(table, np.isinf(values).T.argmax())
        raise ZgcError(f"{where} is infinite or too large. Leave the cell empty.")
    return values, form


def text_columns(table: Table, form: TableFormat) -> dict[str, float]:
    """The columns that hold words, each with the share of its filled cells that are numbers all the same."""
    written = _untyped(table.cells)
    if not written.any() or not len(table):
        return {}
    cells = table.cells.loc[:, written]
    rows = np.unique(np.random.default_rng(0).integers(len(cells), size=SAMPLE))
    filled, numeric = _counts(cells if len(cells) <= SAMPLE else cells.iloc[rows], form)
    if (rare := filled < 10).any():
        filled[rare], numeric[rare] = _counts(cells.loc[:, rare], form)
    return {cells.columns[i]: numeric[i] / filled[i] for i in np.flatnonzero(numeric < filled)}


def _untyped(cells: pd.DataFrame) -> np.ndarray:
    return np.array([dtype.kind not in "biuf" for dtype in cells.dtypes.tolist()], bool)


def _masked(table: Table) -> bool:
    return not all(isinstance(dtype, np.dtype) for dtype in set(table.cells.dtypes.tolist()))


def _counts(cells: pd.DataFrame, form: TableFormat) -> tuple[np.ndarray, np.ndarray]:
    text = _flat(cells, form)
    flags = text.is_valid(), compute.match_substring_regex(text, LIKE_A_NUMBER).fill_null(False)
    filled, numeric = (flag.to_numpy().reshape(cells.shape[::-1]).sum(1) for flag in flags)
    return filled, numeric


def _flat(cells: pd.DataFrame, form: TableFormat) -> pa.ChunkedArray:
    """Column after column, with null for each word that means missing."""
    columns = [pa.array(column.astype("str"), pa.large_string()) for _, column in cells.items()]
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
    text = pa.chunked_array(chunks, pa.large_string())
    words = MISSING + [word.lower() for word in form.missing_values or [] if isinstance(word, str)]
    return compute.if_else(compute.is_in(compute.ascii_lower(text), pa.array(words)), None, text)


def _parse(text: pa.ChunkedArray, table: Table, form: TableFormat) -> tuple[np.ndarray, TableFormat]:
    known = form.decimal if form.separator in (None, table.separator) else None
    usual = known or (None if table.separator in (";", "\t", "|") else ".")
    if usual == "." or _shows_decimal(text[:5000], "."):
        try:
            values = compute.cast(text, pa.float64()).to_numpy()
            shown = "." if _shows_decimal(text[:5000], ".") else known
            return values, replace(form, decimal=shown, separator=table.separator)
        except pa.ArrowInvalid:
            pass
    text = compute.replace_substring_regex(text, r"(\d)['\x{2019}\x{a0}\x{202f} ](\d{3})", r"\1\2")
    text = compute.replace_substring_regex(text, r" ?[$\x{20ac}\x{a3}%] ?", "")
    text = compute.replace_substring_regex(text, r"^\x{2212}(.*)|^\((.*)\)$", r"-\1\2")
    decimal = _decimal_mark(text, table, known)
    thousands = "." if decimal == "," else ","
    text = compute.if_else(
        compute.match_substring_regex(text, GROUPED[thousands]),
        compute.replace_substring(text, thousands, ""),
        compute.replace_substring(text, thousands, "?"),
    )
    text = compute.replace_substring(text, decimal or ".", ".")
    if (wrong := compute.index(compute.match_substring_regex(text, NUMBER), False).as_py()) >= 0:
        raise ZgcError(
            f"{_where(table, wrong)} is not a finite number. Mend the cell, leave it empty, or list it in "
            "--data.missing_values."
        )
    values = compute.cast(text, pa.float64()).to_numpy()
    return values, replace(form, decimal=decimal, separator=table.separator)


def _marked(text: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    return compute.match_substring_regex(text, rf"^[+-]?[\d.,]*[{mark}][\d.,eE+-]*$")


def _any(flags: pa.ChunkedArray) -> bool:
    return bool(compute.any(flags).as_py())


def _shows_decimal(text: pa.ChunkedArray, mark: str) -> bool:
    """Whether, in some number, a mark cannot be grouping thousands."""
    return _any(compute.and_not(_marked(text, mark), compute.match_substring_regex(text, GROUPED[mark])))


def _decimal_mark(text: pa.ChunkedArray, table: Table, known: str | None) -> str | None:
    for mark, other in (".,", ",."):
        if _shows_decimal(text, mark) or _any(
            compute.match_substring_regex(text, rf"[{other}]\d{{3}}[{other}]")
        ):
            return mark
    marks = ".," if table.separator in (";", "\t", "|") else ","
    if known is None and (unclear := compute.index(_marked(text, marks), True).as_py()) >= 0:
        raise Unclear(
            f"{_where(table, unclear)} may have a decimal mark or a thousands separator. "
            "Set --data.decimal to the decimal mark: '.' or ','."
        )
    return known


def _where(table: Table, position: int | np.integer) -> str:
    column, row = divmod(int(position), len(table))
    cell = str(table.cells.iat[row, column])[:40]
    return f"{table.name}: {cell!r} in column {table.columns[column]!r}, data row {row + 1},"
