"""A user's own table, with values in its gaps."""

from typing import Any

import numpy as np
import pandas as pd

from zgc_lightning.data.series import GraphSeries
from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.numbers import to_numbers
from zgc_lightning.tables.parts import part_of, tidy
from zgc_lightning.tables.series import SeriesReader
from zgc_lightning.tables.table import Table, as_text


def with_values(readings: Any, reader: SeriesReader, series: GraphSeries, values: np.ndarray) -> pd.DataFrame:
    """The rows and columns of the readings, with `values` where `series` has gaps, and with the rows that were absent."""
    if isinstance(readings, GraphSeries):
        raise ZgcError("impute takes a table or files, and returns a table.")
    frames, rows, nodes = [], [], []
    for table in reader.tables(readings, "readings"):
        frame, time, keys, columns, own_rows, own_nodes = _filled(table, reader, readings, series, values)
        frames, rows, nodes = [*frames, frame], [*rows, own_rows], [*nodes, own_nodes]
    frame = pd.concat(frames, ignore_index=True)
    row, node = np.concatenate(rows), np.concatenate(nodes)

    present = np.zeros((len(series), len(series.node_ids) if keys is not None else 1), bool)
    present[row, node] = True
    within = np.maximum.accumulate(present) & np.maximum.accumulate(present[::-1])[::-1]
    if time is not None and len((absent := np.nonzero(within & ~present))[0]):
        added = pd.DataFrame(
            values[absent] if keys is not None else values[absent[0], :, 0],
            columns=columns if keys is not None else series.node_ids,
        )
        firsts = pd.Series(np.arange(len(node)), node).groupby(level=0).first()
        about = frame[keys or []].iloc[firsts[absent[1]]].reset_index(drop=True)
        frame = pd.concat(
            [frame, pd.concat([about, added.assign(**{time: series.index[absent[0]]})], axis=1)],
            ignore_index=True,
        )
        row, node = np.append(row, absent[0]), np.append(node, absent[1])
        by_time = (np.diff(rows[0]) >= 0).all()
        frame = frame.iloc[np.lexsort((node, row) if by_time else (row, node))].reset_index(drop=True)
    return _like(readings, frame) if isinstance(readings, pd.DataFrame) else frame


def _filled(
    table: Table, reader: SeriesReader, readings: Any, series: GraphSeries, values: np.ndarray
) -> tuple[pd.DataFrame, str | None, list[str] | None, list[str], np.ndarray, np.ndarray]:
    """One table, its time column, its sensor columns if it is long, its value columns, and each row's step and node."""
    table, cells, used, form = tidy(table, reader.format_of("table"))
    part, ids = part_of(table, cells, used, form, reader.wanted(readings)), pd.Index(series.node_ids)
    dated = (
        part.times is not None
        and type(part.times) is not pd.RangeIndex
        and isinstance(part.times, pd.DatetimeIndex) == (series.times is not None)
    )
    rows = (
        series.index.get_indexer(part.times, method="nearest")[part.rows] if dated else np.arange(len(table))
    )
    nodes = (
        np.zeros(len(rows), int)
        if part.sensors is None
        else ids.get_indexer(as_text(part.sensors))[part.codes]
    )
    columns = [name for name in part.sources if part.sensors is not None or name in ids]
    where = (rows[:, None], ids.get_indexer(columns), 0) if part.sensors is None else (rows, nodes)
    gaps, frame = np.isnan(series.values[where]), table.cells.reset_index(drop=True)
    numbers = np.where(gaps, values[where], to_numbers(table.select(columns), part.form)[0])
    for name, column, changed in zip(columns, numbers.T, gaps.any(0), strict=True):
        if changed or table.separator:
            frame[name] = column.astype(np.float32) if frame[name].dtype == np.float32 else column
    complete = len(rows) == len(series) * (1 if part.sensors is None else len(ids))
    if (
        dated
        and used
        and (table.separator or not complete)
        and (len(used) > 1 or frame[used[0]].dtype != series.index.dtype)
    ):
        frame = frame.drop(columns=used[1:]).assign(**{used[0]: series.index[rows]})
    keys = (
        None
        if part.sensors is None
        else [column for column in map(table.find, str(part.form.sensor_column).split("+")) if column]
    )
    return frame, used[0] if dated and used else None, keys, columns, rows, nodes


def _like(given: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """With the index and the column labels of the DataFrame that was given."""
    levels = frame.shape[1] - given.shape[1]
    if levels < 0 or frame.columns[levels:].tolist() != list(map(str, given.columns)):
        return frame
    body = frame.iloc[:, levels:].set_axis(given.columns, axis=1)
    if len(frame) == len(given):
        return body.set_axis(given.index)
    return (
        body.set_axis(frame.set_index(frame.columns[:levels].tolist()).index.set_names(given.index.names))
        if levels
        else body
    )
