"""Wide or long tables of readings, as one array on a regular grid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from zgc_lightning.data.series import require_room
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.cells import TableFormat, find_column, without_empty_rows
from zgc_lightning.tables.grid import frequency_of, regular_grid
from zgc_lightning.tables.numbers import to_numbers
from zgc_lightning.tables.times import parse_times, split_times
from zgc_lightning.tables.zones import localise

SENSOR_NAMES = (
    "sensor",
    "sensor_id",
    "station",
    "station_id",
    "node",
    "node_id",
    "detector",
    "unique_id",
    "id",
)
LONG_HINT = " If a column names each row's sensor, say which with --data.sensor_column."


class Readings(NamedTuple):
    """`values` is `(time, sensors, features)`. Only a long table names its features."""

    values: np.ndarray
    times: pd.DatetimeIndex
    sensors: list[str]
    features: list[str] | None


class _Part(NamedTuple):
    """One table. `codes` numbers each row's sensor in a long table, and is None in a wide one."""

    time_cells: pd.Series | None
    sensors: pd.Index
    codes: np.ndarray | None
    features: list[str] | None
    values: np.ndarray


def to_readings(
    tables: Sequence[pd.DataFrame], form: TableFormat, features: Sequence[str] | None = None
) -> Readings:
    """Join some tables, with rows in any order. Of a long table, only `features` are read, if given.

    A wide table keeps its order of sensors; a long one's are sorted.
    """
    parts = [_split(table, form, features) for table in tables]
    layouts = {tuple(map(str.casefold, part.features or [])) for part in parts}
    if len(layouts) > 1:
        raise ZgcError("The files differ in their columns of values. Give all one layout.")
    if not any(len(part.values) for part in parts):
        raise ZgcError(f"{tables[0].attrs['name']} has no rows of readings.")
    times = _times(parts, form)
    grid = regular_grid(times[0].append(times[1:]), form.frequency)
    sensors = parts[0].sensors.append([part.sensors for part in parts[1:]]).unique()
    names = parts[0].features
    sensors = sensors if names is None else sensors.sort_values()
    shape = len(grid), len(sensors), len(names or [None])
    require_room(*shape)

    def cells(part: _Part, when: pd.DatetimeIndex) -> tuple[np.ndarray, np.ndarray]:
        columns = sensors.get_indexer(part.sensors)
        columns = (
            columns if part.codes is None else columns[part.codes, None] * shape[2] + np.arange(shape[2])
        )
        known = ~np.isnan(part.values)
        return (grid.get_indexer(when)[:, None] * (shape[1] * shape[2]) + columns)[known], part.values[known]

    values = np.full(shape, np.nan, np.float32)
    for positions, known in map(cells, parts, times):
        values.ravel()[positions] = known
    for positions, known in map(cells, parts, times):  # a value that another has replaced conflicts
        if len(lost := np.flatnonzero(values.ravel()[positions] != known)):
            step, sensor, _ = np.unravel_index(positions[lost[0]], shape)
            raise ZgcError(
                f"Sensor {sensors[sensor]!r} has both {known[lost[0]]:g} and "
                f"{values.ravel()[positions[lost[0]]]:g} at {grid[step]} ({len(lost):,} conflicts in all). "
                "Keep one row. If the clocks went back then, set "
                f"--data.timezone.{LONG_HINT if names is None else ''}"
            )
    _require_one_spelling(sensors, values)
    return Readings(values, grid, sensors.tolist(), names)


def _require_one_spelling(sensors: pd.Index, values: np.ndarray) -> None:
    """Ids that look alike, and never read at the same time, are probably one sensor."""
    plain = sensors.str.normalize("NFKC").str.casefold().str.rstrip(".")
    for name in plain[plain.duplicated()].unique():
        if (~np.isnan(values[:, plain == name]).all(2)).sum(1).max() < 2:
            raise ZgcError(
                f"The sensors {some(sensors[plain == name])} look like one. "
                "Write its id one way, or rename them."
            )


def _split(table: pd.DataFrame, form: TableFormat, features: Sequence[str] | None) -> _Part:
    name, filled = table.attrs["name"], without_empty_rows(table)
    time_cells, rest = split_times(filled, form)
    if time_cells is None and "separator" not in table.attrs:
        rest = table  # a row of NaN in a DataFrame is a step with no readings
    elif time_cells is None and len(filled) and filled.index[-1] - filled.index[0] >= len(filled):
        raise ZgcError(
            f"{name} has no time column, so its empty rows may or may not be steps. "
            "Delete them, or write NaN in them."
        )
    column = find_column(rest, [form.sensor_column] if form.sensor_column else SENSOR_NAMES)
    if column is None and form.sensor_column:
        raise ZgcError(f"{name} has no column {form.sensor_column!r}. It has {some(table.columns)}.")
    if "" in rest.columns:  # the row numbers that pandas writes
        rest = rest.drop(columns="") if rest.columns[0] == "" else rest
        if "" in rest.columns:
            raise ZgcError(f"{name} has a column of values with no name. Name it in the header.")
    if column is None:
        if rest.columns.empty:
            raise ZgcError(
                f"{name} has no columns of readings. Separate columns by commas, semicolons or tabs."
            )
        values = to_numbers(rest, form, LONG_HINT).astype(np.float32)
        return _Part(time_cells, pd.Index(rest.columns, "str"), None, None, values)

    codes, sensors = pd.factorize(rest[column].astype("str"))
    if time_cells is None or (codes < 0).any() or "" in sensors:
        raise ZgcError(f"Every row of {name} needs a time and a sensor. If needed, set --data.time_column.")
    rest = rest.drop(columns=column)
    if features:
        found = [find_column(rest, [feature]) for feature in features]
        if None not in found:
            rest = rest[found].set_axis(list(features), axis=1)
        elif len(features) > 1 or rest.shape[1] != 1:
            raise ZgcError(f"{name} needs the columns {some(features)}, and has {some(rest.columns)}.")
    if rest.columns.empty:
        raise ZgcError(f"{name} has times and sensors, but no column of values.")
    values = to_numbers(rest, form, " To leave a column out, list the others in --data.inputs.")
    return _Part(time_cells, sensors, codes, rest.columns.tolist(), values.astype(np.float32))


def _times(parts: list[_Part], form: TableFormat) -> list[pd.DatetimeIndex]:
    """Each part's times. They are read together, since one file may settle which number is the day."""
    borders = np.cumsum([len(part.values) for part in parts])
    if all(part.time_cells is None for part in parts) and form.start and form.frequency:
        written = parse_times(pd.Series([form.start]), form)
        start = localise(written, form.timezone, np.zeros(1), np.zeros((1, 1)))[0]
        times = pd.date_range(start, periods=borders[-1], freq=frequency_of(form.frequency), unit="us")
        return [times[stop - len(part.values) : stop] for part, stop in zip(parts, borders, strict=True)]
    if any(part.time_cells is None for part in parts):
        raise ZgcError(
            "No time column was found. Name it with --data.time_column, or give the first row's time and the "
            "step with --data.start and --data.frequency."
        )
    times = parse_times(pd.concat([part.time_cells for part in parts], ignore_index=True), form)
    return [
        localise(
            times[stop - len(part.values) : stop],
            form.timezone,
            np.zeros(len(part.values)) if part.codes is None else part.codes,
            part.values,
        )
        for part, stop in zip(parts, borders, strict=True)
    ]
