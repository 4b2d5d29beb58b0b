"""A user's own table, with values in its gaps."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from zgc_lightning.data.series import GraphSeries
from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.grid import regular_grid, steps_of
from zgc_lightning.tables.ids import places
from zgc_lightning.tables.layouts import named_sensors
from zgc_lightning.tables.numbers import to_numbers
from zgc_lightning.tables.output import widened
from zgc_lightning.tables.parts import Wanted, part_of, tidy
from zgc_lightning.tables.series import SeriesReader
from zgc_lightning.tables.table import Table


class _Filled(NamedTuple):
    frame: pd.DataFrame
    time: str | None  # the column of times
    keys: list[str] | None  # those of a long table's sensors
    columns: list[str]  # those of values
    nodes: np.ndarray  # of each row if the table is long, and else of each of those columns
    rows: np.ndarray  # each row's step


def with_values(readings: Any, reader: SeriesReader, series: GraphSeries, values: np.ndarray) -> pd.DataFrame:
    """The rows and columns of the readings and those rows that were absent, with `values` in the gaps."""
    if isinstance(readings, GraphSeries):
        raise ZgcError("impute takes a table or files, and returns a table.")
    form, wanted = reader.format_found(series), reader.wanted(readings)
    parts: list[_Filled] = []
    for table in reader.tables(readings, "readings"):
        parts.append(_filled(table, form, wanted, series, values, sum(len(part.rows) for part in parts)))
    frame = pd.concat([part.frame for part in parts], ignore_index=True)
    if parts[0].time is not None:
        frame = _with_absent_rows(frame, parts, series, values)
    return _like(readings, frame) if isinstance(readings, pd.DataFrame) else frame


def _filled(
    table: Table, form: TableFormat, wanted: Wanted, series: GraphSeries, values: np.ndarray, earlier: int
) -> _Filled:
    """A table without times follows the `earlier` rows of other tables."""
    table, cells, used, form = tidy(table, form)
    part, frame = part_of(table, cells, used, form, wanted), table.cells.reset_index(drop=True)
    rows = earlier + part.rows if part.times is None else _steps(part.times, series)[part.rows]
    where: tuple[Any, ...]
    if part.sensors is None:
        known = places(pd.Index(part.sources), series.node_ids)
        keys, columns, nodes = None, np.array(part.sources)[known >= 0].tolist(), known[known >= 0]
        where = rows[:, None], nodes, 0
    else:
        keys, columns = named_sensors(table, part.form), list(part.sources)
        nodes = places(part.sensors, series.node_ids)[part.codes]
        where = rows, nodes
    numbers, gaps = to_numbers(table.select(columns), part.form)[0].copy(), np.isnan(series.values[where])
    numbers[gaps] = widened(values[where][gaps])
    for name, column, changed in zip(columns, numbers.T, gaps.any(0), strict=True):
        if changed or table.separator:
            frame[name] = column.astype(np.float32) if frame[name].dtype == np.float32 else column
    dated = bool(used) and isinstance(part.times, pd.DatetimeIndex) == (series.times is not None)
    complete = len(rows) == len(series) * (1 if keys is None else len(series.node_ids))
    if dated and (table.separator or not complete) and frame[used].dtypes.tolist() != [series.index.dtype]:
        frame = frame.drop(columns=used[1:]).assign(**{used[0]: series.index[rows]})
    return _Filled(frame, used[0] if dated else None, keys, columns, nodes, rows)


def _steps(times: pd.Index, series: GraphSeries) -> np.ndarray:
    if isinstance(times, pd.DatetimeIndex) and series.times is None:  # a model that knows no dates
        return steps_of(times, regular_grid(times.sort_values(), None, times.sort_values())[0])
    return steps_of(times, series.index)


def _with_absent_rows(
    frame: pd.DataFrame, parts: list[_Filled], series: GraphSeries, values: np.ndarray
) -> pd.DataFrame:
    """Those between each sensor's first row and its last, in the order that the table has."""
    first, rows = parts[0], np.concatenate([part.rows for part in parts])
    nodes = np.zeros_like(rows) if first.keys is None else np.concatenate([part.nodes for part in parts])
    present = np.zeros((len(series), nodes.max() + 1), bool)
    present[rows, nodes] = True
    within = np.maximum.accumulate(present) & np.maximum.accumulate(present[::-1])[::-1]
    steps, sensors = np.nonzero(within & ~present)
    if not len(steps):
        return frame
    cells = values[steps][:, first.nodes, 0] if first.keys is None else values[steps, sensors]
    added = pd.DataFrame(widened(cells), columns=first.columns)
    added = added.astype({name: "float32" for name in first.columns if frame[name].dtype == np.float32})
    added[first.time] = series.index[steps]
    known, starts = np.unique(nodes, return_index=True)
    about = frame[first.keys or []].iloc[starts[known.searchsorted(sensors)]].reset_index(drop=True)
    frame = pd.concat([frame, about.join(added)], ignore_index=True)
    rows, nodes = np.append(rows, steps), np.append(nodes, sensors)
    order = np.lexsort((nodes, rows) if (np.diff(first.rows) >= 0).all() else (rows, nodes))
    return frame.iloc[order].reset_index(drop=True)


def _like(given: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """With the index and the column labels of the DataFrame that was given."""
    levels = frame.shape[1] - given.shape[1]
    names = given.columns.get_level_values(-1)
    if levels < 0 or frame.columns[levels:].tolist() != list(map(str, names)):
        return frame
    body = frame.iloc[:, levels:].set_axis(given.columns, axis=1)
    if len(frame) == len(given):
        return body.set_axis(given.index)
    if not levels:
        return body
    return body.set_axis(frame.set_index(frame.columns[:levels].tolist()).index.set_names(given.index.names))
