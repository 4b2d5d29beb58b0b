"""One table of readings, in one pass, as numbers by time and sensor."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables import layouts, zones
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.ids import spelling
from zgc_lightning.tables.numbers import MISSING, text_columns, to_numbers
from zgc_lightning.tables.rows import data_rows
from zgc_lightning.tables.table import Table, as_text, is_empty, plain
from zgc_lightning.tables.time_columns import split_times
from zgc_lightning.tables.times import distinct_times
from zgc_lightning.tables.turning import upright

TRUTHS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Wanted:
    """Which columns to read.

    Attributes:
        features: Those of a long table. The default is all that hold values.
        skipped: Columns that another reader takes.
        categories: If given, columns of text are values too, and each one's words are numbered in it.
        alone: The frequency to assume if there is only one time.
        numbered: Whether the rows of a table without times are steps.
    """

    features: Sequence[str] | None = None
    skipped: Sequence[str] = ()
    categories: dict[str, dict[str, int]] | None = None
    alone: str | None = None
    numbered: bool = False


@dataclass(frozen=True)
class Part:
    """Row i of `values` is from `times[rows[i]]` and, in a long table, from `sensors[codes[i]]`.

    A long table without `codes` has the columns of all its sensors side by side.
    """

    values: np.ndarray
    columns: list[str]
    times: pd.Index | None
    rows: np.ndarray
    sensors: pd.Index | None  # as they were typed
    codes: np.ndarray | None
    form: TableFormat
    notes: tuple[str, ...]
    labels: dict[str, object] = field(default_factory=dict)
    label: tuple[str, str] | None = None  # a wide table's column of text that never changes, and that text
    skipped: tuple[str, ...] = ()
    sources: Sequence[str] = ()  # the names that the table has for `columns`


def tidy(table: Table, form: TableFormat) -> tuple[Table, pd.Series | None, list[str], TableFormat]:
    """The rows that hold readings, their time cells, and the columns that those come from."""
    table = data_rows(table)
    if not form.strict:
        sensors = form.sensor_column or ""
        named = table.find(sensors) or all(map(table.find, sensors.split("+"))) or sensors == "file"
        form = replace(
            form, time_column=table.find(form.time_column), sensor_column=sensors if named else None
        )
    table = upright(table, form)
    cells, used = split_times(table, form)
    if cells is not None and is_empty(cells).any():
        table = table.without_empty_rows()
        cells = cells[table.cells.index] if cells.index.is_unique else split_times(table, form)[0]
    if cells is None and table.separator and len(table) and np.ptp(table.cells.index) >= len(table):
        raise ZgcError(
            f"{table.name} has no time column, so its empty rows may or may not be steps. Delete them, or "
            "write NaN in them."
        )
    return table, cells, used, form


def read_part(table: Table, form: TableFormat, wanted: Wanted) -> Part:
    """Find the times, the sensors and the values of a table."""
    return part_of(*tidy(table, form), wanted)


def part_of(
    table: Table, cells: pd.Series | None, used: list[str], form: TableFormat, wanted: Wanted
) -> Part:
    """From what `tidy` returns."""
    if not len(table):
        return Part(np.empty((0, 0), np.float32), [], None, np.arange(0), None, None, form, table.notes)
    if cells is None:
        rows, times = np.arange(len(table)), _steps(table) if wanted.numbered and not form.start else None
    else:
        rows, times, form = distinct_times(cells, form)
    skipped = {name: column for name in wanted.skipped if (column := table.find(name)) and column not in used}
    table = table.without([*used, *skipped.values()])
    table, sensors, codes, text, form = _split_sensors(table, rows, form, dated=cells is not None)
    label = _label(table, text) if sensors is None and wanted.categories is None else None
    table, names = _value_columns(table, text, wanted, long=sensors is not None)
    sources, table = table.columns, table if names is None else table.named(names)
    if wanted.categories is not None:
        table = numbered_words(table, text, wanted.categories)
    values, form = to_numbers(table, form, np.float32)
    if form.timezone and isinstance(times, pd.DatetimeIndex):
        rows, times = zones.localise_rows(times, rows, form.timezone, codes, values)
    about = table.notes, table.labels, label, tuple(skipped), sources
    return Part(values, table.columns, times, rows, sensors, codes, form, *about)


def _steps(table: Table) -> pd.Index:
    """A DataFrame's own row numbers, in which rows that were dropped leave gaps."""
    index = table.cells.index
    return index if table.separator is None and index.is_unique else pd.RangeIndex(len(table))


def _split_sensors(
    table: Table, rows: np.ndarray, form: TableFormat, dated: bool
) -> tuple[Table, pd.Index | None, np.ndarray | None, list[str], TableFormat]:
    """The other columns, a long table's sensors and each row's, and which other columns are text."""
    keys = layouts.named_sensors(table, form) if form.sensor_column else []
    rest = table.without(keys)
    if rows.any():  # at a single time, sensors' numbers look like row numbers
        rest = layouts.without_row_numbers(rest, layouts.is_long(rows))
    words = text_columns(rest, form)
    if not form.sensor_column:
        keys = layouts.sensor_columns(rest, rows, list(words))
        rest = rest.without(keys)
    text = [name for name, wordy in words.items() if wordy and name not in keys]
    if not (keys or form.sensor_column):
        return rest, None, None, list(dict.fromkeys(text + layouts.constant_ids(rest))), form
    codes, sensors = pd.factorize(layouts.sensor_cells(table, keys))
    sensors = pd.Index(np.asarray(sensors)) if isinstance(sensors, pd.CategoricalIndex) else sensors
    if not dated or codes.min() < 0 or is_empty(sensors.to_series()).any():
        raise ZgcError(
            f"Every row of {table.name} needs a time and a sensor. If needed, set --data.time_column."
        )
    if sensors.dtype.kind == "f" and (sensors.to_numpy(float) % 1 == 0).all():
        sensors = sensors.astype("int64")
    return rest, sensors, codes, text, replace(form, sensor_column="+".join(keys) or "file")


def _label(table: Table, text: list[str]) -> tuple[str, str] | None:
    fixed = (name for name in text if table[name].nunique() == 1 and not is_empty(table[name]).any())
    return next(((name, str(table[name].iloc[0])) for name in fixed), None)


def _value_columns(
    table: Table, text: list[str], wanted: Wanted, long: bool
) -> tuple[Table, Sequence[str] | None]:
    """The columns that hold values, and the names that they are wanted under."""
    found = [column for column in map(table.find, wanted.features or []) if column]
    if wanted.features and len(found) == len(wanted.features) and (long or wanted.categories is not None):
        others = [name for name in table.columns if name not in found]
        return table.without(others, "not asked for").select(found), wanted.features
    if wanted.categories is None:
        table = layouts.without_descriptions(table, text, long)
    elif wanted.features:
        absent = [name for name in wanted.features if not table.find(name)]
        raise ZgcError(f"{table.name} lacks the covariates {some(absent)}. It has {some(table.columns, 12)}.")
    unnamed = [name for name in table.columns if name.startswith("Unnamed: ")]
    if table.separator is None:
        table = table.without(name for name in unnamed if table[name].isna().all())
    elif unnamed:
        raise ZgcError(f"{table.name} has a column of values with no name. Name it in the header.")
    if not table.columns:
        left = f" Left out: {'; '.join(table.notes)}." * bool(table.notes)
        raise ZgcError(
            f"{table.name} has no column of numbers. Separate columns by commas, semicolons or tabs.{left}"
        )
    if long and wanted.features:
        names = [*table.columns, *wanted.features]
        if len(names) > 2 or not any(plain(name) in layouts.NAMELESS for name in names):
            raise ZgcError(
                f"{table.name} needs the column{'s' * (len(wanted.features) > 1)} "
                f"{some(wanted.features, 12)}, and has {some(table.columns, 12)}. If that is the same "
                "quantity, rename it."
            )
        return table, wanted.features
    return table, None


def numbered_words(table: Table, text: list[str], categories: dict[str, dict[str, int]]) -> Table:
    """With each category's number in place of its word, however that is spelt. True is 1 and false is 0."""
    cells = table.cells.copy(deep=False)
    for name in table.columns:
        if name in text or name in categories or isinstance(cells[name].dtype, pd.CategoricalDtype):
            codes, distinct = pd.factorize(cells[name])
            words = as_text(pd.Index(np.asarray(distinct)))
            keys = spelling(words)
            said = ~words.str.lower().isin(MISSING) | (keys == "none")
            numbers = np.full(len(words) + 1, np.nan, np.float32)
            if name not in categories and keys[said].isin(TRUTHS).all():
                numbers[:-1][said] = keys[said].map(TRUTHS)
            else:
                numbers[:-1][said] = _numbers_of(words[said], categories.setdefault(name, {}))
            cells[name] = numbers[codes]
    return table.with_cells(cells)


def _numbers_of(words: pd.Index, known: dict[str, int]) -> list[int]:
    """The words that are new join those that are known."""
    first = dict(zip(spelling(pd.Index(list(known), "str")), known, strict=True))
    usual = [first.setdefault(key, word) for key, word in zip(spelling(words), words, strict=True)]
    return [known.setdefault(word, len(known)) for word in usual]
