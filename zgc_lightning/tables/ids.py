"""The ids of sensors, and how one table's are found among another's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.table import Table, as_text

_THINGS = "sensor station node detector unique item series site location device meter gauge counter region"
SENSOR_NAMES = *(f"{thing}{end}" for thing in _THINGS.split() for end in ("", "_id", "_name", "_code")), "id"


def spelling(names: pd.Index) -> pd.Index:
    """Text without what typing and saving vary: letter case, forms of a character, a last `.` or `.0`."""
    return names.str.normalize("NFKC").str.lower().str.replace(r"\.0?$", "", regex=True)


def places(names: pd.Index | pd.Series, ids: Sequence[str] | pd.Index) -> np.ndarray:
    """Where each name is among some ids, or -1. It may be spelt otherwise, if only one id is like it."""
    names = pd.Index(np.asarray(names)) if isinstance(names.dtype, pd.CategoricalDtype) else names
    known, text = pd.Index(ids, "str"), as_text(names)
    found = known.get_indexer(text)
    if (found >= 0).all():
        return found
    alike = spelling(known)
    if pd.api.types.infer_dtype(names) in ("integer", "floating"):  # a number cannot keep the zeros of 007
        alike = _unpadded(alike)
    single = np.flatnonzero(~alike.duplicated(keep=False))
    return np.where(found >= 0, found, np.append(single, -1)[alike[single].get_indexer(spelling(text))])


def in_order(ids: pd.Index) -> pd.Index:
    """Sorted, and as numbers if all are whole numbers."""
    ids = ids.sort_values()
    return ids[np.argsort(ids.str.len(), kind="stable")] if ids.str.isdigit().all() else ids


def split_ids(table: Table, ids: Sequence[str], said: str | None) -> tuple[pd.Series, Table]:
    """Of a table with a row for each sensor, the cells that hold the most of some ids, and the rest."""
    usual = [column for column in map(table.find, (said, *SENSOR_NAMES, "name")) if column]
    columns = usual or sorted(table.columns[:8], key=lambda name: name.startswith("Unnamed: "))
    candidates = [(table[name], [name]) for name in columns]
    if table.separator is None and not usual:
        candidates.append((table.cells.index.to_series(), []))
    if not candidates:
        raise ZgcError(f"{table.name} has no column of sensors. Add one named `sensor`.")
    cells, used = max(candidates, key=lambda one: len(set(places(one[0], ids)) - {-1}))
    return cells, table.without(used)


def require_one_spelling(sensors: pd.Index, values: np.ndarray) -> None:
    """Ids that look alike, and never read at the same time, are probably one sensor."""
    alike = _unpadded(spelling(sensors))
    repeated = np.flatnonzero(alike.duplicated(keep=False))
    for group in pd.Series(repeated).groupby(alike[repeated]).agg(list):
        reads = ~np.isnan(values[:, group]).all(2)
        if reads.any(0).all() and reads.sum(1).max() < 2:
            raise ZgcError(
                f"The sensors {some(sensors[group])} look like one. Write its id one way, or rename them."
            )


def _unpadded(names: pd.Index) -> pd.Index:
    return names.str.replace(r"^0+(\d+)$", r"\1", regex=True)
