"""Edge lists, whose ends are ids."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.headers import is_value
from zgc_lightning.tables.ids import places
from zgc_lightning.tables.layouts import without_row_numbers
from zgc_lightning.tables.numbers import to_numbers
from zgc_lightning.tables.rows import without_remarks
from zgc_lightning.tables.sources import read_tables
from zgc_lightning.tables.table import Table, as_text, is_empty
from zgc_lightning.tables.time_columns import split_times
from zgc_lightning.tables.times import parse_times

SOURCES = "from", "source", "src", "origin", "sender", "upstream", "start", "u"
TARGETS = "to", "target", "dst", "dest", "destination", "receiver", "recipient", "downstream", "end", "v"
ENDINGS = "", "id", "node", "nodeid", "address", "account", "sensor", "sensorid", "station", "stationid"


class EdgeList(NamedTuple):
    """Each row's two ends as they were typed, its time if there is one, and the other columns."""

    sources: pd.Series
    targets: pd.Series
    times: pd.Index | None
    rest: Table
    form: TableFormat
    named: bool  # whether the header says which columns are the ends

    def numbered(self, ids: Sequence[str], skip_unknown: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The edge index of the rows whose ends are among some ids, and which rows those are."""
        index, unknown = np.empty((2, len(self.sources)), np.int64), []
        for ends, cells in zip(index, (self.sources, self.targets), strict=True):
            codes, names = pd.factorize(cells)
            found = places(names, ids)
            ends[:] = found[codes]
            unknown += as_text(names)[found < 0].tolist()
        rows = (index >= 0).all(0)
        if unknown and not (skip_unknown and rows.any()):
            raise ZgcError(
                f"{self.rest.name} names sensors that the readings lack: {some(dict.fromkeys(unknown))}. Ids "
                f"must be written as in the readings ({some(ids, 3)}). Mend them, or delete those rows."
            )
        return index[:, rows], rows


def split_edges(table: Table, form: TableFormat, ids: Sequence[str] = ()) -> EdgeList:
    """The ends are the columns named so, or else the first two beside the time. There may be no header."""
    table = table.without_empty_rows()
    if table.separator is not None:
        table = without_remarks(
            _numbered_columns(table) if _lacks_header(table, ids) else table.with_header()
        )
    if not len(table):
        raise ZgcError(f"{table.name} has no rows. Export it again.")
    table = without_row_numbers(table) if len(table.columns) > 2 else table
    cells, used = split_times(table, replace(form, time_column=table.find(form.time_column)))
    table, times = table.without(used), None
    if cells is not None:
        times, form = parse_times(cells, form)
    named = named_ends(table)
    ends = named or table.columns[:2]
    if len(ends) < 2:
        raise ZgcError(f"{table.name} has too few columns. An edge list needs `from` and `to`.")
    if (empty := is_empty(table[ends[0]]) | is_empty(table[ends[1]])).any():
        raise ZgcError(
            f"{table.name}: the edge in data row {empty.argmax() + 1} lacks an end. Delete that row."
        )
    return EdgeList(table[ends[0]], table[ends[1]], times, table.without(ends), form, bool(named))


def named_ends(table: Table) -> list[str]:
    """The two columns that are named like `from` and `to`, `source_id` and `target_id`, or else none."""
    ends = [
        table.find(*(both for name in names for end in ENDINGS for both in (name + end, end + name)))
        for names in (SOURCES, TARGETS)
    ]
    return [column for column in ends if column and all(ends)]


def spelt(ids: pd.Index | pd.Series) -> pd.Index:
    """Ids as text with one form of each character, in which hexadecimal addresses have no letter case."""
    names = as_text(ids).str.normalize("NFKC")
    return names.where(~names.str.match("0[xX]"), names.str.lower())


def read_edges(path: Path, ids: Sequence[str], skip_unknown: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The edge index and the values of a file of `from, to, value`, with or without that header."""
    edges = split_edges(next(read_tables(path, "")), TableFormat(decimal="."), ids)
    if len(edges.rest.columns) != 1:
        raise ZgcError(f"{path} must have the three columns from, to and cost.")
    index, rows = edges.numbered(ids, skip_unknown)
    return index, edge_values(edges.rest, edges.form)[0][rows]


def edge_values(column: Table, form: TableFormat) -> tuple[np.ndarray, TableFormat]:
    """The one column of weights or distances."""
    values, form = to_numbers(column, form)
    if not (values >= 0).all():
        raise ZgcError(
            f"{column.name}: the edge in data row {np.argmin(values >= 0) + 1} needs a value of 0 or more."
        )
    return values[:, 0], form


def _lacks_header(table: Table, ids: Sequence[str]) -> bool:
    first = table.cells.iloc[0]
    if named_ends(table.with_cells(table.cells[:0].set_axis(first, axis=1))) and not first.isin(ids).any():
        return False
    if ids and first.isin(ids).sum() >= 2:
        return True
    return any(map(is_value, first))


def _numbered_columns(table: Table) -> Table:
    """Without a header, a column of Unix seconds is the time."""
    head = table.cells[:100]
    epochs = [
        name
        for name in table.columns[2:] + table.columns[:1]
        if head[name].str.fullmatch(r"1\d{9}(\d{3})?").all()
    ]
    return table.named(
        "time" if epochs[:1] == [name] else f"column {int(name) + 1}" for name in table.columns
    )
