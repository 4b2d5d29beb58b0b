"""The values of several parts, each in its cell of one array."""

from dataclasses import replace

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.parts import Part
from zgc_lightning.tables.table import plain

LARGE = 50_000  # rows
CHUNK = 2**21  # cells


def packed(part: Part) -> Part:
    """In little room, since all parts are held until they are joined.

    A large long part that has most of its sensors at each time becomes one row for each time.
    """
    if part.codes is None or part.times is None or part.sensors is None:
        return part
    steps, sensors = len(part.times), len(part.sensors)
    if len(part.rows) >= max(LARGE, 0.7 * steps * sensors):
        cells, taken = part.rows * sensors + part.codes, np.zeros(steps * sensors, bool)
        taken[cells] = True
        if np.count_nonzero(taken) == len(cells):
            block = np.full((len(taken), len(part.columns)), np.nan, np.float32)
            block[cells] = part.values
            return replace(part, values=block.reshape(steps, -1), rows=np.arange(steps), codes=None)
    rows, codes = (one.astype(np.min_scalar_type(one.max())) for one in (part.rows, part.codes))
    return replace(part, rows=rows, codes=codes)


def join(
    parts: list[Part], rows: list[np.ndarray], nodes: list[np.ndarray], grid: pd.Index, ids: pd.Index
) -> np.ndarray:
    """The `(time, sensors, features)` values. Equal repeats collapse. The parts are let go of one by one.

    Args:
        parts: The tables.
        rows: For each part, the place of each of its times in the grid.
        nodes: For each part, the place of each of its sensors among the ids.
        grid: All times.
        ids: All sensors.
    """
    wide = parts[0].sensors is None
    if wide and len(parts) == 1 and np.array_equal(rows[0][parts[0].rows], np.arange(len(grid))):
        return parts[0].values[..., None]
    features = [] if wide else list(map(plain, parts[0].columns))
    values = np.full((len(grid), len(ids), len(features) or 1), np.nan, np.float32)
    for own_rows, own_nodes in zip(rows, nodes, strict=True):
        part = parts.pop(0)
        order = np.array([0] if wide else [features.index(plain(name)) for name in part.columns])
        starts = own_nodes * values.shape[2]
        across = order if part.codes is not None else (starts[:, None] + order).ravel()
        size = max(CHUNK // len(across), 1)
        for span in (slice(start, start + size) for start in range(0, len(part.rows), size)):
            corners = own_rows[part.rows[span]] * values[0].size
            corners += 0 if part.codes is None else starts[part.codes[span]]
            _put(values, (corners[:, None] + across).ravel(), part.values[span].ravel(), grid, ids)
    return values


def _put(values: np.ndarray, cells: np.ndarray, new: np.ndarray, grid: pd.Index, ids: pd.Index) -> None:
    """A cell may have had another value before, or be named twice with different values."""
    if (gaps := np.isnan(new)).any():
        cells, new = cells[~gaps], new[~gaps]
    flat = values.reshape(-1)
    before = flat[cells]
    flat[cells] = new
    for other in (before, flat[cells]):
        if (lost := (other < new) | (other > new)).any():
            first = lost.argmax()
            step, sensor, _ = np.unravel_index(cells[first], values.shape)
            raise ZgcError(
                f"Sensor {ids[sensor]!r} has both {new[first]:g} and {other[first]:g} at {grid[step]}. Keep "
                "one row. If the clocks went back then, set --data.timezone. If a column tells the rows "
                "apart, name it with --data.sensor_column, or say `file` if each file or sheet is a sensor."
            )
