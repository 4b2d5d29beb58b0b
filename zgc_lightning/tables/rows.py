"""The header of a table of readings, and the rows that hold none."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.table import Table
from zgc_lightning.tables.time_columns import LIKE_A_DATE

NUMBER = r"[+-]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?"
SUMMARY = r"(?i)(?:grand |sub)?(?:totals?|sum|summe|gesamt|mean|average|avg|count|min|max|minimum|maximum)(?: .*|:)?"
EDGE_ROWS = 12


def data_rows(table: Table) -> Table:
    """Text with its header as the names, and without units, repeats of the header, totals and remarks."""
    if table.separator is None:
        return table
    table = table.without_empty_rows()
    if _has_no_header(table.cells):
        names = ["time" if LIKE_A_DATE.match(cell) else "" for cell in table.cells.iloc[0]]
        count = iter(range(1, len(names) + 1))
        table = table.named(
            name if name and name not in names[:i] else str(next(count)) for i, name in enumerate(names)
        )
        table = table.with_cells(table.cells, "nothing, but there is no header: the columns are numbered")
    else:
        table = table.with_header()
    return without_remarks(_without(table, _leading(table.cells.iloc[:4].to_numpy(), _is_units), len(table)))


def without_remarks(table: Table) -> Table:
    """Drop repeats of the header, and the totals and remarks at the end."""
    cells = table.cells
    repeats = cells[cells.iloc[:, -1] == table.columns[-1]]
    repeats = repeats.index[(repeats.to_numpy()[:, 1:] == np.array(table.columns[1:], object)).all(1)]
    table = table.with_cells(cells.drop(repeats)) if len(repeats) else table
    last = table.cells.iloc[::-1].iloc[: min(EDGE_ROWS, max(len(table) - 1, 0))].to_numpy()
    wordy = len(table) > 0 and _is_units(table.cells.iloc[0].to_numpy())  # as a list of named ends is
    return _without(table, 0, len(table) - _leading(last, lambda row: _is_remark(row, wordy)))


def _without(table: Table, first: int, last: int) -> Table:
    cells = table.cells
    if (first, last) == (0, len(cells)):
        return table
    left = pd.concat([cells[:first], cells[last:]]).to_numpy()
    shown = (" ".join(filter(None, row))[:40] for row in left)
    return table.with_cells(cells[first:last], f"the row{'s' * (len(left) > 1)} {some(shown)} (no readings)")


def _has_no_header(cells: pd.DataFrame) -> bool:
    """Whether the first row is a row of readings."""
    first = cells.iloc[0]
    dated = np.array([bool(LIKE_A_DATE.match(cell)) for cell in first])
    numeric = first.str.fullmatch(NUMBER).to_numpy() & ~dated
    if 0 < dated.sum() <= 2 and len(cells) > 1:
        return all(LIKE_A_DATE.match(cell) for cell in cells.iloc[1][dated])
    if not numeric.all() or len(cells) < 3:
        return False
    if first.str.contains(r"[.,]\d*[1-9]").any():
        return True
    numbers = cells[:200].apply(pd.to_numeric, errors="coerce")
    top, rest = numbers.iloc[0], numbers[1:]
    if top.between(rest.min(), rest.max()).mean() > 0.8 and not (top.diff()[1:] == 1).all():
        raise ZgcError("The first row may be a header of ids or a row of readings. Add a header of names.")
    return False


def _leading(rows: np.ndarray, test: Callable[[np.ndarray], bool]) -> int:
    return next((i for i, row in enumerate(rows) if not test(row)), len(rows))


def _is_units(row: np.ndarray) -> bool:
    if any(re.fullmatch(NUMBER, cell) or LIKE_A_DATE.match(cell) for cell in row):
        return False
    return any(cell.lower() not in ("", "nan", "na", "n/a", "null", "-") for cell in row)


def _is_remark(row: np.ndarray, wordy: bool) -> bool:
    filled = [cell for cell in row if cell]
    if LIKE_A_DATE.match(filled[0]) or re.fullmatch(NUMBER, filled[0]):
        return False
    dated = any(LIKE_A_DATE.match(cell) for cell in row)
    if dated:  # as in "Exported, 2024-03-16", where a row of readings would have more
        return (
            len(filled) == 2 < len(row)
            and re.search(r"(?i):$|export|creat|generat|updat", filled[0]) is not None
        )
    if wordy:
        return len(filled) == 1
    return re.fullmatch(SUMMARY, filled[0]) is not None or _is_units(row) or filled[0].endswith(":")
