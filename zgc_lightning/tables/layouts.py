"""What each column of a table of readings is for."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.ids import SENSOR_NAMES
from zgc_lightning.tables.table import Table, as_text, plain
from zgc_lightning.tables.time_columns import LIKE_A_DATE

NAMELESS = "value", "values", "y", "target", "reading"  # columns that say nothing of their quantity
ROW_NUMBERS = "index level_0 row row_id row_number no nr id ...1 record record_id rec_no object_id edge_id"
BESIDE_VALUES = {
    "coordinates": "latitude lat longitude lon lng long easting northing elevation altitude",
    "parts of the time": "year month day hour minute second weekday day_of_week week quarter day_of_year "
    "time date timestamp datetime",
    "codes": "id code fips flag flags qc qa quality status zip postcode",
}
CODE_ENDING = re.compile(r"(?i)[\s_.-](id|code|flag|flags|qc|quality|status)$")
ID_ENDING = re.compile(r"(?i)[\s_.-](id|code|number|nr)$")
JOINED = " / "
SAMPLE_ROWS = 100_000


def without_row_numbers(table: Table, long: bool = False) -> Table:
    """Drop what pandas, R, loggers and databases add. In a `long` table, such numbers need only differ."""
    if len(table) < 2 or len(table.columns) < 2:
        return table
    unnamed = [name for name in table.columns[:3] if name.startswith("Unnamed: ")]
    named = [*map(table.find, ROW_NUMBERS.split()), "X" if table.columns[0] == "X" else None]
    numbered = []
    for column in unnamed + [name for name in named if name]:
        if _numbers(table[column][:50]).hasnans:  # words, which would be slow to try in full
            continue
        numbers = _numbers(table[column])
        if (numbers % 1 == 0).all() and (
            column in unnamed or (numbers.is_unique and (long or np.ptp(numbers) == len(table) - 1))
        ):
            numbered.append(column)
    return table.without(numbered[: len(table.columns) - 1], "row numbers")


def sensor_columns(table: Table, rows: np.ndarray, text: Sequence[str]) -> list[str]:
    """The columns that together name a row's sensor; none in a wide table. `rows` numbers the times."""
    usual = table.find(*SENSOR_NAMES)
    if not is_long(rows):  # a time has one row: a column such as `meter` may well hold readings
        if usual and (usual in text or table[usual].nunique() <= max(len(table) // 20, 1)):
            return [usual]
        others = [plain(name) for name in table.columns[:3] if name not in text]
        return list(text) if len(text) == len(others) == 1 and others[0] in NAMELESS else []
    chosen = rows % (len(rows) // SAMPLE_ROWS + 1) == 0
    columns = list(dict.fromkeys([*filter(None, [usual]), *text[:8], *table.columns[:8]]))
    sample = table.cells[columns][chosen].set_axis(rows[chosen])
    codes = pd.DataFrame({name: pd.factorize(sample[name])[0] for name in columns}, sample.index)
    codes = codes[~codes.set_index(columns, append=True).index.duplicated()]
    whole = [name for name in columns if name not in text and (_numbers(sample[name][:50]) % 1 == 0).all()]
    busiest = codes.index.value_counts().max()
    for names in _candidates(usual, text[:8], whole):
        keys = codes.groupby(names).ngroup()
        plausible = set(names) <= {usual, *text} or keys.max() + 1 < 1.5 * busiest
        if plausible and pd.MultiIndex.from_arrays([codes.index, keys]).duplicated().mean() < 0.2:
            for name in set(names) - {usual}:
                _require_no_times(table.name, sample[name])
            return sorted(names, key=lambda name: (name != usual, plain(name)))
    return [usual] if usual else []


def constant_ids(table: Table) -> list[str]:
    """The columns of a wide table that are named like `plant_id`, and hold one number."""
    named = [name for name in table.columns[:8] if ID_ENDING.search(name)]
    return [name for name in named if table[name].nunique() == 1 and len(table) > 1]


def is_long(rows: np.ndarray) -> bool:
    """Whether most times have several rows. `rows` numbers the times."""
    return bool(rows.max() + 1 <= 0.75 * len(rows))


def named_sensors(table: Table, form: TableFormat) -> list[str]:
    """The columns that a user has named: one, several joined by `+`, or none for `file`."""
    name = form.sensor_column or ""
    if table.find(name) is None and name == "file":
        return []
    return [table.require(part) for part in ([name] if table.find(name) else name.split("+"))]


def sensor_cells(table: Table, columns: Sequence[str]) -> pd.Series:
    """Each row's sensor. With no columns, it is named after the file or the sheet."""
    if not columns:
        return pd.Series(re.sub(r"\.[a-zA-Z]+(\.gz)?$|^.*:", "", Path(table.name).name), table.cells.index)
    if len(columns) == 1:
        return table[columns[0]]
    parts = [pd.Series(as_text(table[name])).fillna("") for name in columns]
    return parts[0].str.cat(parts[1:], sep=JOINED).str.strip(JOINED)


def without_descriptions(table: Table, text: Sequence[str], long: bool) -> Table:
    """Drop the notes, codes and coordinates that stand beside the values."""
    table = table.without(text, "text")
    for why, names in BESIDE_VALUES.items():
        found = {column for column in map(table.find, names.split()) if column}
        if not long:  # a sensor may have any name
            found = {name for name in found if _describes(_numbers(table[name]), why)}
        elif why == "codes":
            found |= {name for name in table.columns if CODE_ENDING.search(name) or table[name].dtype == bool}
        if 0 < len(found) < len(table.columns):
            table = table.without([name for name in table.columns if name in found], why)
    return table


def _describes(numbers: pd.Series, why: str) -> bool:
    numbers = numbers.dropna()
    if numbers.nunique() < 2 or why == "coordinates":
        return numbers.nunique() < 2 or bool(np.ptp(numbers) < 1)
    ordered = max((numbers.diff() >= 0).mean(), (numbers.diff() <= 0).mean()) > 0.8
    return bool((numbers % 1 == 0).all() and (ordered or numbers.nunique() <= 12))


def _candidates(usual: str | None, text: Sequence[str], whole: Sequence[str]) -> Iterator[list[str]]:
    """Single columns and pairs, the likeliest first."""
    others = [name for name in (*text, *whole) if name != usual]
    if usual:
        yield [usual]
        yield from ([usual, name] for name in others)
    yield from ([name] for name in others)
    yield from map(list, combinations(others, 2))


def _require_no_times(table: str, cells: pd.Series) -> None:
    """What tells the rows of a day apart may be the time of day, under a name that is not known."""
    distinct = pd.Series(cells.unique())
    numbers = _numbers(distinct)
    counts = len(numbers) in (24, 48, 96) and numbers.min() in (0, 1) and np.ptp(numbers) == len(numbers) - 1
    if counts or all(
        LIKE_A_DATE.match(cell) or re.match(r"\d\d?:\d\d\b", cell) for cell in map(str, distinct)
    ):
        raise ZgcError(
            f"The column {cells.name!r} of {table} may hold times or sensors. If they are sensors, set "
            f"--data.sensor_column {cells.name!r}. If not, give each row's date and time of day in one "
            "column, and name it with --data.time_column."
        )


def _numbers(cells: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(cells if cells.dtype.kind in "biuf" else cells.astype("str"), errors="coerce")
    return pd.Series(numbers.to_numpy(float, na_value=np.nan))
