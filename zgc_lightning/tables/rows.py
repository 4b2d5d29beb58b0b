"""The header of a table of readings, and the rows that hold none."""

import itertools
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.headers import NUMBER, is_value
from zgc_lightning.tables.numbers import MISSING
from zgc_lightning.tables.table import Table
from zgc_lightning.tables.time_columns import LIKE_A_DATE, UNIX_TIME

SUMMARY = re.compile(
    r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|annual|mean|average|avg|count|min|max|minimum|maximum)"
    r"(?: .*|:)?",
    re.IGNORECASE,
)
EDGE_ROWS = 12


def data_rows(table: Table) -> Table:
    """Text with its header as the names, and without units, repeats of the header, totals and remarks."""
    if table.separator is None:
        return table
    table = table.without_empty_rows()
    if _has_no_header(table.cells):
        first, count = table.cells.iloc[0].tolist(), map(str, itertools.count(1))
        dated = [i for i, cell in enumerate(first) if _is_time(cell)][:1]
        clock = [i + 1 for i in dated if re.match(r"\d\d?:\d\d", "".join(first[i + 1 : i + 2]))]
        names = dict(zip(dated + clock, ("date", "time"), strict=False))
        table = table.named(names.get(i) or next(count) for i in range(len(first)))
        table = table.with_cells(table.cells, "nothing, but there is no header: the columns are numbered")
    else:
        table = table.with_header()
    return _trimmed(table, _is_words)


def named_rows(table: Table) -> Table:
    """Likewise, for a table that must have a header and whose rows may be all words."""
    return table if table.separator is None else without_remarks(table.without_empty_rows().with_header())


def without_remarks(table: Table) -> Table:
    """Drop a row of units, repeats of the header, and the totals and remarks at the end."""
    return _trimmed(table, lambda row: not row[0] and _is_words(row))


def _trimmed(table: Table, is_units: Callable[[np.ndarray], bool]) -> Table:
    table = _without(table, _leading(table.cells.iloc[:4].to_numpy(), is_units), len(table))
    repeats = table.cells[table.cells.iloc[:, -1] == table.columns[-1]]
    repeats = repeats.index[(repeats.to_numpy()[:, 1:] == np.array(table.columns[1:], object)).all(1)]
    table = table.with_cells(table.cells.drop(repeats)) if len(repeats) else table
    last = table.cells.iloc[1:].iloc[-EDGE_ROWS:].to_numpy()[::-1]
    return _without(table, 0, len(table) - _leading(last, lambda row: _is_remark(row, table.cells)))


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
    dated = np.array([_is_time(cell) for cell in first])
    numeric = first.str.fullmatch(NUMBER.pattern).to_numpy() & ~dated
    if 0 < dated.sum() <= 2 and len(cells) > 1:
        return all(map(_is_time, cells.iloc[1][dated]))
    if not numeric.all() or len(cells) < 3:
        return False
    if first.str.contains(r"[.,]\d*[1-9]").any():
        return True
    numbers = cells[:200].apply(pd.to_numeric, errors="coerce")
    top, rest = numbers.iloc[0], numbers[1:]
    if top.between(rest.min(), rest.max()).mean() > 0.8 and not (top.diff()[1:] == 1).all():
        raise ZgcError("The first row may be a header of ids or a row of readings. Add a header of names.")
    return False


def _is_time(cell: str) -> bool:
    return bool(LIKE_A_DATE.match(cell) or UNIX_TIME.match(cell))


def _leading(rows: np.ndarray, test: Callable[[np.ndarray], bool]) -> int:
    return next((i for i, row in enumerate(rows) if not test(row)), len(rows))


def _is_words(row: np.ndarray) -> bool:
    """Whether a row has no value, and is more than a step without readings."""
    if any(map(is_value, row)):
        return False
    return any(cell.lower() not in MISSING for cell in row) or (not row[0] and "-" in row)


def _is_remark(row: np.ndarray, cells: pd.DataFrame) -> bool:
    filled = np.flatnonzero(row != "")
    label, column = row[filled[0]], cells.iloc[:, filled[0]]
    if is_value(label):
        return False
    if any(map(LIKE_A_DATE.match, row)):  # as in "Exported, 2024-03-16", where readings would have more
        return len(filled) == 2 < len(row) and bool(re.search(r"(?i):$|export|creat|generat|updat", label))
    if all(map(is_value, column[: min(20, max(len(column) // 2, 1))])):  # words where no name belongs
        return bool(SUMMARY.fullmatch(label)) or _is_words(row) or label.endswith(":")
    total = SUMMARY.fullmatch(label) and (len(filled) < len(row) or " " not in label)
    return bool(total or (len(filled) == 1 and _is_words(row))) and (column == label).sum() == 1
