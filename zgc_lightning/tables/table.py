"""A table of cells, and how its columns are found."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import pandas as pd

from zgc_lightning.errors import ZgcError, some


@dataclass(frozen=True)
class Table:
    """Cells under names that are text.

    Attributes:
        cells: Trimmed text if they come from a text file or a workbook, and otherwise typed.
        name: What messages call the table.
        separator: The file's separator, or None if the cells are typed.
        notes: What was left out of it.
        labels: The names of a DataFrame's columns, where they were not text.
    """

    cells: pd.DataFrame
    name: str
    separator: str | None = None
    notes: tuple[str, ...] = ()
    labels: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, column: str) -> pd.Series:
        return self.cells[column]

    @cached_property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self.cells.columns.tolist()

    def find(self, *names: str | None) -> str | None:
        """The first of some columns that the table has, in any case and with any spaces or underscores."""
        present = _by_plain_name(self._names)
        for name in filter(None, names):
            if plain(name) in present:
                return name if name in self.cells.columns else present[plain(name)]
        return None

    def find_prefixed(self, *names: str) -> str | None:
        """Likewise, or else one that has more after the name, as `distance_km` and `Length (m)` do."""
        longer = re.compile(rf"(?i:{'|'.join(names)})[\s_(\[]")
        return self.find(*names) or next(filter(longer.match, self.columns[:50]), None)

    def require(self, name: str) -> str:
        """The column that a user has named."""
        if (column := self.find(name)) is None:
            raise ZgcError(f"{self.name} has no column {name!r}. It has {some(self.columns, 12)}.")
        return column

    def with_cells(self, cells: pd.DataFrame, note: str | None = None) -> Self:
        """The same table with other cells, and perhaps a note of what was left out."""
        return replace(self, cells=cells, notes=(*self.notes, note) if note else self.notes)

    def select(self, columns: Iterable[str]) -> Self:
        """Only some columns."""
        return self.with_cells(self.cells[list(columns)])

    def without(self, columns: Iterable[str], why: str | None = None) -> Self:
        """All but some columns. With a reason, they are noted as left out."""
        if not (dropped := list(columns)):
            return self
        note = why and f"the column{'s' * (len(dropped) > 1)} {some(dropped, 20)} ({why})"
        return self.with_cells(self.cells.drop(columns=dropped), note)

    def named(self, names: Iterable[str]) -> Self:
        """Under other names, which must differ."""
        cells = self.cells.set_axis(pd.Index(list(names), object), axis=1)
        if cells.columns.has_duplicates:
            repeated = cells.columns[cells.columns.duplicated()].unique()
            raise ZgcError(f"{self.name} has several columns named {some(repeated)}. Give each its own name.")
        return self.with_cells(cells)

    def with_header(self) -> Self:
        """Make the first row the names of the columns. One without a name is named as pandas would."""
        names = [name or f"Unnamed: {place}" for place, name in enumerate(self.cells.iloc[0])]
        return self.with_cells(self.cells.iloc[1:]).named(names)

    def without_empty_rows(self) -> Self:
        """Drop the rows in which no cell is filled."""
        if self.cells.empty or not is_empty(self.cells.iloc[:, 0]).any():
            return self
        return self.with_cells(self.cells[~(self.cells.isna() | self.cells.isin([""])).all(axis=1)])

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(self.columns)


def from_frame(frame: Any, name: str) -> Table:
    """A pandas or Polars table. An index that is more than row numbers joins the columns."""
    frame = frame.collect() if hasattr(type(frame), "collect") else frame
    frame = frame.to_pandas() if hasattr(type(frame), "to_pandas") else frame
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    if not isinstance(frame, pd.DataFrame):
        raise ZgcError(f"{name} must be a DataFrame or a path, not {type(frame).__name__}.")
    frame = _one_level(frame, name)
    labels = {str(label): label for label in frame.columns.tolist() if not isinstance(label, str)}
    if repeated := [level for level in frame.index.names if level is not None and level in frame.columns]:
        frame = frame.reset_index(repeated, drop=True)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        dated = isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) and frame.index.name is None
        dated = dated and "time" not in frame.columns
        frame = _with_index_in_front(frame.rename_axis("time") if dated else frame)
    return Table(frame, name, labels=labels).named(map(str, frame.columns.tolist()))


def _one_level(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Without the levels of the columns that have one label, as `pivot` and `unstack` leave them."""
    while frame.columns.nlevels > 1:
        single = [i for i in range(frame.columns.nlevels) if len(frame.columns.unique(i)) == 1]
        if not single:
            raise ZgcError(f"{name} has several levels of columns. Stack the sensors into a column first.")
        frame = frame.droplevel(single[0], axis=1)
    return frame


def _with_index_in_front(frame: pd.DataFrame) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
        return frame.reset_index(allow_duplicates=True)


def is_empty(cells: pd.Series) -> pd.Series:
    """Which cells hold nothing."""
    return cells.isna() if cells.dtype.kind in "biufmM" else cells.isna() | cells.isin([""])


def as_text(cells: pd.Series | pd.Index) -> pd.Index:
    """Ids as text. Whole numbers that a gap has turned into floats lose their `.0`."""
    index = pd.Index(cells)
    return index.astype("str").str.removesuffix(".0") if index.dtype.kind == "f" else index.astype("str")


def plain(name: str) -> str:
    """A name without its case, spaces and underscores."""
    return _SPACING.sub("", name).casefold()


_SPACING = re.compile(r"[\s_#-]+")


@lru_cache(maxsize=4)  # a wide table is searched many times, and so is tomorrow's
def _by_plain_name(names: tuple[str, ...]) -> dict[str, str]:
    return {plain(name): name for name in reversed(names)}
