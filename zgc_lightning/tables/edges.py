"""Edge lists, whose ends are sensor ids."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.cells import TableFormat, find_column, read_table, with_header, without_empty_rows
from zgc_lightning.tables.numbers import to_numbers

SOURCES = "from", "source", "src", "from_id", "origin", "u"
TARGETS = "to", "target", "dst", "to_id", "destination", "v"


def read_edges(path: Path, ids: Sequence[str], skip_unknown: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The edge index and the values of a file of `from, to, value`, with or without that header."""
    cells = without_empty_rows(read_table(path, header=False))
    named = find_column(cells.iloc[:1].set_axis(cells.iloc[0], axis=1), SOURCES)
    index, rest = split_ends(with_header(cells) if named else cells, ids, skip_unknown)
    if rest.shape[1] != 1:
        raise ZgcError(f"{path} must have the three columns from, to and cost.")
    return index, edge_values(rest, TableFormat())


def split_ends(
    table: pd.DataFrame, ids: Sequence[str], skip_unknown: bool = False
) -> tuple[np.ndarray, pd.DataFrame]:
    """The edge index, from the columns named so or else the first two, and the other columns."""
    ends = [find_column(table, names) for names in (SOURCES, TARGETS)]
    ends = list(table.columns[:2]) if None in ends else ends
    if len(ends) < 2:
        raise ZgcError(f"{table.attrs['name']} has one column. An edge list needs `from` and `to`.")
    names = table[ends].astype("str").to_numpy().T
    index = pd.Index(ids).get_indexer(names.ravel()).reshape(2, -1)
    known = (index >= 0).all(0)
    if not known.all() and not (skip_unknown and known.any()):
        raise ZgcError(
            f"{table.attrs['name']} names sensors that the readings lack: "
            f"{some(pd.unique(names[index < 0]))}. Ids must be written as in the readings ({some(ids, 3)}). "
            "Mend them, or delete those rows."
        )
    return index[:, known], table.drop(columns=ends)[known]


def edge_values(column: pd.DataFrame, form: TableFormat) -> np.ndarray:
    """The one column of weights or distances."""
    values = to_numbers(column, form)[:, 0]
    if not (values >= 0).all():
        row = np.argmin(values >= 0) + 1
        raise ZgcError(f"{column.attrs['name']}: the edge in data row {row} needs a value of 0 or more.")
    return values
