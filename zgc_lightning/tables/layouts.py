"""What each column of a table of readings is for."""

import re
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.table import Table, as_text, plain
from zgc_lightning.tables.time_columns import LIKE_A_DATE

_THINGS = "sensor station node detector unique item series site location device meter gauge counter region"
SENSOR_NAMES = *(f"{thing}{end}" for thing in _THINGS.split() for end in ("", "_id", "_name", "_code")), "id"
ROW_NUMBERS = "Unnamed: 0", "Unnamed: 0.1", "index", "level_0", "row", "row_id", "no", "nr", "id", "x", "...1"
BESIDE_VALUES = {
    "coordinates": "latitude lat longitude lon lng long easting northing elevation altitude",
    "parts of the time": "year month day hour minute second weekday day_of_week week quarter day_of_year time "
    "date timestamp datetime",
    "codes": "id code fips flag flags qc qa quality status zip postcode",
}
CODE_ENDING = re.compile(r"(?i)[\s_.-](id|code|flag|flags|qc|quality|status)$")
HOUR = re.compile(r"(?i)(?:(?:h|hr|hour|he)[ _]?(\d\d?)|(\d\d?):(\d\d)(?::00)?(?: ?- ?\d\d?:\d\d)?)$")
JOINED = " / "


def upright(table: Table, form: TableFormat) -> Table:
    """A table that has its dates, or its hours of the day, as columns, turned to have them as rows."""
    names = table.columns
    if len(names) < 4:
        return table
    if LIKE_A_DATE.match(names[-2]) and LIKE_A_DATE.match(names[-3]):
        dates = [name for name in names if LIKE_A_DATE.match(name)]
        about = table.without(dates)
        keys = _named_sensors(about, form) if form.sensor_column else _distinguishing(about)
        sensors = sensor_cells(about, keys)
        table = table.without([name for name in about.columns if name not in keys], "no dates")
        cells = table.cells[dates].T.set_axis(as_text(sensors), axis=1)
        labels = {str(label): label for label in sensors.tolist()}
        turned = Table(
            cells.rename_axis("time").reset_index(), table.name, table.separator, table.notes, labels
        )
        return turned.named(turned.columns)
    if HOUR.match(names[-2]) and len(hours := [name for name in names if HOUR.match(name)]) in (24, 48, 96):
        clock = {
            name: "{:0>2}:{}".format(m[1] or m[2], m[3] or "00") for name in hours if (m := HOUR.match(name))
        }
        if ":" in hours[0] or table.find("date", "day"):
            others = [name for name in names if name not in clock]
            return table.with_cells(table.cells.rename(columns=clock).melt(others, var_name="time_of_day"))
    return table


def without_row_numbers(table: Table) -> Table:
    """Drop what pandas, R and databases write in front."""
    numbered = []
    for column in table.columns[:3]:
        if plain(column) in map(plain, ROW_NUMBERS) and len(table) > 1 and len(table.columns) > 1:
            numbers = pd.to_numeric(table[column], errors="coerce")
            counts = numbers.notna().all() and (numbers.diff()[1:] == 1).all()
            if counts or (column.startswith("Unnamed") and (numbers % 1 == 0).all()):
                numbered.append(column)
    return table.without(numbered, "row numbers")


def sensor_columns(table: Table, form: TableFormat, rows: np.ndarray, text: Sequence[str]) -> list[str]:
    """The columns that together name a row's sensor; none in a wide table. `rows` numbers the times."""
    if form.sensor_column:
        return _named_sensors(table, form)
    usual = table.find(*SENSOR_NAMES)
    times = rows.max() + 1
    if times > 0.75 * len(rows):  # a time has one row: a column such as `meter` may well hold readings
        return (
            [usual] if usual and (usual in text or table[usual].nunique() <= max(len(table) // 20, 1)) else []
        )
    sample = table.cells[:200_000]
    whole = [name for name in table.columns[:8] if name not in text and _is_whole(sample[name][:50])]
    codes = {name: pd.factorize(sample[name])[0] for name in [*filter(None, [usual]), *text[:8], *whole]}
    busiest = np.bincount(rows[: len(sample)]).max()
    pairs = [pair for pair in combinations(codes, 2) if set(pair) <= {usual, *text}]
    for names in (
        [[usual]] * bool(usual)
        + [*map(list, pairs[: len(text) * bool(usual)])]
        + [[name] for name in codes]
        + [*map(list, pairs)]
    ):
        key = np.ravel_multi_index([codes[name] + 1 for name in names], [len(sample) + 2] * len(names))
        few = names[0] == usual or names[0] in text or len(pd.unique(key)) <= 2 * busiest
        if few and pd.MultiIndex.from_arrays([rows[: len(sample)], key]).duplicated().mean() < 0.2:
            return names
    return [usual] if usual else []


def sensor_cells(table: Table, columns: Sequence[str]) -> pd.Series:
    """Each row's sensor. With no columns, it is named after the file or the sheet."""
    if not columns:
        return pd.Series(re.sub(r"\.\w+(\.gz)?$|^.*:", "", Path(table.name).name), table.cells.index)
    if len(columns) == 1:
        return table[columns[0]]
    parts = [pd.Series(as_text(table[name].astype(object).fillna(""))) for name in columns]
    return parts[0].str.cat(parts[1:], sep=JOINED).str.strip(JOINED)


def without_descriptions(table: Table, text: Sequence[str], long: bool) -> Table:
    """Drop the notes, codes and coordinates that stand beside the values."""
    table = table.without(text, "text")
    for why, names in BESIDE_VALUES.items():
        found = {column for column in map(table.find, names.split()) if column}
        if why == "codes":
            found |= {name for name in table.columns[: 200 * long] if CODE_ENDING.search(name)}
        if 0 < len(found) < len(table.columns):
            table = table.without([name for name in table.columns if name in found], why)
    return table


def _named_sensors(table: Table, form: TableFormat) -> list[str]:
    name = form.sensor_column or ""
    if table.find(name) is None and name == "file":
        return []
    return [table.require(part) for part in ([name] if table.find(name) else name.split("+"))]


def _distinguishing(about: Table) -> list[str]:
    """The column, or else the two, in which all rows differ."""
    words = [name for name in about.columns if pd.to_numeric(about[name], errors="coerce").isna().all()]
    single = [*filter(None, [about.find(*SENSOR_NAMES)]), *words]
    for names in [[name] for name in single] + [*map(list, combinations(words, 2)), about.columns[:1]]:
        if names and not about.cells.duplicated(names).any():
            return names
    raise ZgcError(
        f"{about.name} has dates as columns, but no column names each row. Set --data.sensor_column."
    )


def _is_whole(cells: pd.Series) -> bool:
    return bool((pd.to_numeric(cells, errors="coerce") % 1 == 0).all())
