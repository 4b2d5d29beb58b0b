"""Cells as numbers, with a decimal point or a decimal comma."""

from contextlib import suppress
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
MISSING += ["nan", "<na>", "null", "\\n", "none", "missing", "#div/0!", "#value!", "#ref!", "#num!", "#name?"]
MISSING += ["-nan", "nat", "..", "...", ":", "no data"]
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
LIKE_A_NUMBER = (
    r"^[+\x{2212}(-]?[$\x{20ac}\x{a3}]? ?[.,]?\d[\d.,'\x{2019}\x{a0}\x{202f} ]*([eE][+-]?\d+)?[%\x{20ac})-]?$"
    r"|^[<>]? ?[+-]?(\d+[.,]\d+ ?|\d+ )[^\d\s]{1,4}\d?$"  # with a unit or a flag, and so to be refused
)
GROUPED = {",": r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$", ".": r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"}
SAMPLE_ROWS, SAMPLE_CELLS = 200, 20_000


def to_numbers(
    table: Table, form: TableFormat, dtype: DTypeLike = np.float64
) -> tuple[np.ndarray, TableFormat]:
    """The `(rows, columns)` values of a table, with NaN for empty cells, and the format that they show."""
    written = _untyped(table.cells)
    with np.errstate(over="ignore"):
        if not written.any():
            values = _typed(table.cells, dtype)
        else:
            text = table.with_cells(table.cells.loc[:, written])
            parsed, form = _parse(_flat(text.cells, form), text, form)
            values = np.empty(table.cells.shape, dtype)
            values[:, written] = parsed.reshape(text.cells.shape[::-1]).T
            values[:, ~written] = _typed(table.cells.loc[:, ~written], dtype)
    if np.isinf(values).any():
        where = _where(table, np.isinf(values).T.argmax())
        raise ZgcError(f"{where} is infinite or too large. Leave the cell empty.")
    return values, form


def text_columns(table: Table, form: TableFormat) -> dict[str, bool]:
    """The columns that hold words, each with whether words are at least half of its distinct cells."""
    written = _untyped(table.cells)
    if not written.any() or not len(table):
        return {}
    cells = table.cells.loc[:, written]
    size = max(SAMPLE_ROWS, SAMPLE_CELLS // cells.shape[1])
    rows = np.unique(np.random.default_rng(0).integers(len(cells), size=size))
    sample = cells if len(cells) <= size else cells.iloc[rows]
    filled, numeric = _counts(sample, form)
    if (rare := filled < 10).any():
        filled[rare], numeric[rare] = _counts(cells.loc[:, rare], form)
    found = {}
    for i in np.flatnonzero(numeric < filled):
        distinct = (cells if rare[i] else sample).iloc[:, [i]].drop_duplicates()
        all_cells, numbers = _counts(distinct, form) if numeric[i] else (filled[i], numeric[i])
        found[cells.columns[i]] = bool(2 * numbers <= all_cells)
    return found


def _untyped(cells: pd.DataFrame) -> np.ndarray:
    return np.array([dtype.kind not in "biuf" for dtype in cells.dtypes.tolist()], bool)


def _typed(cells: pd.DataFrame, dtype: DTypeLike) -> np.ndarray:
    masked = not all(isinstance(one, np.dtype) for one in set(cells.dtypes.tolist()))
    return cells.to_numpy(dtype, na_value=np.nan) if masked else cells.to_numpy(dtype)


def _counts(cells: pd.DataFrame, form: TableFormat) -> tuple[np.ndarray, np.ndarray]:
    text = _flat(cells, form)
    flags = text.is_valid(), compute.match_substring_regex(text, LIKE_A_NUMBER).fill_null(False)
    filled, numeric = (flag.to_numpy().reshape(cells.shape[::-1]).sum(1) for flag in flags)
    return filled, numeric


def _flat(cells: pd.DataFrame, form: TableFormat) -> pa.ChunkedArray:
    """Column after column, with null for each word that means missing."""
    if set(cells.dtypes.tolist()) == {np.dtype(object)}:
        pieces = [pd.Series(cells.to_numpy().ravel("F"), dtype=object)]
    else:
        pieces = [column for _, column in cells.items()]
    columns = [pa.array(piece.astype("str"), pa.large_string()) for piece in pieces]
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
    text = pa.chunked_array(chunks, pa.large_string())
    words = MISSING + [word.lower() for word in form.missing_values or [] if isinstance(word, str)]
    return compute.if_else(compute.is_in(compute.ascii_lower(text), pa.array(words)), None, text)


def _parse(text: pa.ChunkedArray, table: Table, form: TableFormat) -> tuple[np.ndarray, TableFormat]:
    known = form.decimal if form.separator in (None, table.separator) else None
    usual = known or (None if table.separator in (";", "\t", "|") else ".")
    shown = _shows_decimal(text[:5000], ".")
    if shown or (usual == "." and (known or not _looks_grouped(text))):
        with suppress(pa.ArrowInvalid):
            values = compute.cast(text, pa.float64()).to_numpy()
            return values, replace(form, decimal="." if shown else known, separator=table.separator)
    text = compute.replace_substring_regex(text, r"(\d)['\x{2019}\x{a0}\x{202f} ](\d{3})", r"\1\2")
    text = compute.replace_substring_regex(text, r" ?[$\x{20ac}\x{a3}%] ?", "")
    text = compute.replace_substring_regex(text, r"^\x{2212}(.*)|^\((.*)\)$|^([\d.,]+)-$", r"-\1\2\3")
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


def _looks_grouped(text: pa.ChunkedArray) -> bool:
    """Whether 1.320 stands beside 913. With a decimal point, they would be 1.32 or 913.000."""
    signs = r"^[1-9]\d{0,2}\.\d\d0$", r"^[1-9]\d\d$"
    return all(_any(compute.match_substring_regex(text[:5000], sign)) for sign in signs)


def _decimal_mark(text: pa.ChunkedArray, table: Table, known: str | None) -> str | None:
    for mark, other in (".,", ",."):
        if _shows_decimal(text, mark) or _any(
            compute.match_substring_regex(text, rf"[{other}]\d{{3}}[{other}]")
        ):
            return mark
    marks = ".," if table.separator in (";", "\t", "|") or _looks_grouped(text) else ","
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
