"""Covariates from columns of the readings or from tables of their own, on the readings' grid."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zgc_lightning.data.covariates import Covariate, Kind
from zgc_lightning.data.series import GraphSeries, extend
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables import layouts
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.ids import places, split_ids
from zgc_lightning.tables.numbers import text_columns, to_numbers
from zgc_lightning.tables.parts import Wanted, numbered_words
from zgc_lightning.tables.paths import TABLES, matches
from zgc_lightning.tables.readings import Readings, to_readings
from zgc_lightning.tables.rows import named_rows
from zgc_lightning.tables.table import Table, as_text

MOST_AHEAD = 10_000  # steps past the readings for which future covariates are kept


def columns_and_tables(given: Any) -> tuple[list[str], list[Any]]:
    """Tell names of the readings' columns from DataFrames and files."""
    items = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    names = [one for one in items if isinstance(one, str) and not (matches(one) or _is_like_a_path(one))]
    return names, [one for one in items if not (isinstance(one, str) and one in names)]


def dated(
    tables: Iterable[Table],
    kind: Kind,
    series: GraphSeries,
    form: TableFormat,
    wanted: Wanted,
    names: Sequence[str] | None = None,
) -> tuple[dict[str, Covariate], TableFormat]:
    """Tables of a time, perhaps a sensor, and values. A value holds until its table's next step."""
    words: dict[str, dict[str, int]] = {}
    grid, ids = series.index, pd.Index(series.node_ids)
    zone = getattr(grid, "tz", None)
    wanted = replace(
        wanted, features=names, skipped=(), categories=words, alone=getattr(grid, "freqstr", None)
    )
    found = to_readings(tables, replace(form, timezone=zone and str(zone), codes=()), wanted)
    if type(found.times) is not type(grid) or (getattr(found.times, "tz", None) is None) != (zone is None):
        raise ZgcError(
            f"The {kind} covariates are dated like {found.times[0]}, and the readings like {grid[0]}. Write "
            "both alike, or set --data.timezone."
        )
    values, columns = _by_sensor(found, ids, kind, words)
    values = _on_grid(values, found.times, grid, kind, [name not in words for name in columns])
    own = {
        name: Covariate(kind, _shared_if_equal(values[..., i]), list(words[name]) if name in words else None)
        for i, name in enumerate(columns)
    }
    if kind == "static":
        own = {name: _unchanging(name, one, len(ids)) for name, one in own.items()}
    return own, found.form


def static(tables: Iterable[Table], ids: Sequence[str], form: TableFormat) -> dict[str, Covariate]:
    """Tables of a sensor and values."""
    words: dict[str, dict[str, int]] = {}
    frames = []
    for table in map(named_rows, tables):
        cells, table = split_ids(table, ids, form.sensor_column)
        nodes, table = places(cells, ids), layouts.without_row_numbers(table)
        sensors = as_text(cells).where(nodes < 0, pd.Index(ids)[nodes])
        table = numbered_words(
            table, [name for name, text in text_columns(table, form).items() if text], words
        )
        frames.append(pd.DataFrame(to_numbers(table, form, np.float32)[0], sensors, table.columns))
    groups = pd.concat(frames).groupby(level=0)
    if (several := (groups.nunique() > 1).any(axis=1)).any():
        raise ZgcError(
            f"The static covariates of {some(several.index[several])} have several values. Keep one."
        )
    joined = groups.first()
    _order(joined.index, pd.Index(ids), "static")
    return {
        name: Covariate(
            "static", column.to_numpy(np.float32)[None], list(words[name]) if name in words else None
        )
        for name, column in joined.reindex(ids).items()
    }


def _by_sensor(
    found: Readings, ids: pd.Index, kind: Kind, words: dict[str, dict[str, int]]
) -> tuple[np.ndarray, list[str]]:
    """The `(time, sensors or 1, covariates)` values, and the covariates' names."""
    values, columns, labels = found.values, found.features, as_text(found.sensors).tolist()
    if columns is None:
        if 2 * (places(found.sensors, ids) >= 0).sum() <= min(len(labels), len(ids)):
            return values.swapaxes(1, 2), labels  # a column for each covariate, which all sensors share
        columns = [f"{kind} covariate"]
        if words:
            values, words[columns[0]] = _in_one_numbering(values, [words.get(name) for name in labels])
    order = _order(found.sensors, ids, kind)
    return np.where(order[:, None] < 0, np.nan, values[:, order]), columns


def _in_one_numbering(
    values: np.ndarray, words: list[dict[str, int] | None]
) -> tuple[np.ndarray, dict[str, int]]:
    """A wide table of categories, each of whose columns was numbered by itself."""
    common: dict[str, int] = {}
    columns = []
    for column, own in zip(values[..., 0].T, words, strict=True):
        codes, met = pd.factorize(column)
        names = [f"{number:g}" if own is None else list(own)[int(number)] for number in met]
        columns.append(np.array([*(common.setdefault(name, len(common)) for name in names), np.nan])[codes])
    return np.stack(columns, 1)[..., None].astype(np.float32), common


def _unchanging(name: str, covariate: Covariate, nodes: int) -> Covariate:
    low, high = np.fmin.reduce(covariate.values), np.fmax.reduce(covariate.values)
    if (low < high).any():
        raise ZgcError(
            f"The static covariate {name!r} changes over time. Make it a past or a future covariate."
        )
    return replace(covariate, values=np.broadcast_to(low, (1, nodes)))


def _is_like_a_path(name: str) -> bool:
    return Path(name).suffix.lower() in TABLES or "*" in name


def _order(sensors: pd.Index, ids: pd.Index, kind: Kind) -> np.ndarray:
    nodes, order = places(sensors, ids), np.full(len(ids), -1)
    order[nodes[nodes >= 0]] = np.flatnonzero(nodes >= 0)
    if (order < 0).all() or ((order < 0).any() and (nodes < 0).any()):
        raise ZgcError(
            f"The {kind} covariates lack the sensors {some(ids[order < 0])}, and have "
            f"{some(sensors[nodes < 0])}. Write the ids as in the readings, and add the missing ones."
        )
    return order


def _on_grid(
    values: np.ndarray, own: pd.Index, grid: pd.Index, kind: Kind, numeric: list[bool]
) -> np.ndarray:
    """Each step takes the row in force, or the mean of finer rows' numbers.

    A coarser past row counts only once its own step is over.
    """
    if kind == "future" and own[-1] >= grid[-1]:
        step = extend(grid[-1:], 1)[1] - grid[-1]
        grid = extend(grid, min(int(1.5 * ((extend(own[-1:], 1)[1] - grid[-1]) / step)) + 1, MOST_AHEAD))
    borders = extend(own, 1)
    lengths = [(both := extend(index[:1], 1))[1] - both[0] for index in (own, grid)]
    rows = borders.searchsorted(grid, side="right") - 1
    if kind == "past" and lengths[0] > 1.2 * lengths[1]:
        rows = extend(own, 2).searchsorted(grid, side="right") - 2
    inside = (rows >= 0) & (rows < len(own))
    found = np.where(inside[:, None, None], values[rows.clip(0, len(own) - 1)], np.float32(np.nan))
    if 1.2 * lengths[0] < lengths[1] and kind != "static" and any(numeric):
        steps = extend(grid, 1).searchsorted(own, side="right") - 1
        means = pd.DataFrame(values[..., numeric].reshape(len(own), -1)).groupby(steps).mean()
        found[..., numeric] = means.reindex(range(len(grid))).to_numpy().reshape(*found.shape[:2], -1)
    return found


def _shared_if_equal(values: np.ndarray) -> np.ndarray:
    """A column of a long table that is the same for all sensors holds for a new sensor too."""
    low, high = np.fmin.reduce(values, 1), np.fmax.reduce(values, 1)
    return np.ascontiguousarray(values, np.float32) if (low < high).any() else low[:, None].astype(np.float32)
