"""Any number of wide or long tables, as one array on a regular grid."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from zgc_lightning.data.series import require_room
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables import zones
from zgc_lightning.tables.codes import without_codes
from zgc_lightning.tables.format import TableFormat, Unclear
from zgc_lightning.tables.grid import frequency_of, regular_grid
from zgc_lightning.tables.ids import in_order, require_one_spelling
from zgc_lightning.tables.joining import join, packed
from zgc_lightning.tables.parts import Part, Wanted, read_part
from zgc_lightning.tables.table import Table, as_text, plain
from zgc_lightning.tables.times import parse_times

SETTLED = "day_first", "year_first", "decimal"


class Readings(NamedTuple):
    """`values` is `(time, sensors, features)`. Only a long table names its features."""

    values: np.ndarray
    times: pd.Index  # or step numbers
    sensors: pd.Index  # as they were typed
    features: list[str] | None
    form: TableFormat
    notes: list[str]
    skipped: tuple[str, ...]  # those of the wanted that are there


def to_readings(tables: Iterable[Table], form: TableFormat, wanted: Wanted | None = None) -> Readings:
    """Join tables whose rows are in any order. A long one's sensors are sorted, and a wide one's are not."""
    wanted = wanted or Wanted()
    parts = _agreed(_read(tables, form, wanted))
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    form, long, skipped = _common_format(parts), parts[0].sensors is not None, parts[0].skipped
    times = _times(parts, form)
    distinct = times[0].append(times[1:]).unique().sort_values()
    grid, places = regular_grid(
        distinct, form.frequency or (wanted.alone if len(distinct) == 1 else None), _typical(parts, times)
    )
    names = [pd.Index(part.columns) if part.sensors is None else as_text(part.sensors) for part in parts]
    ids = names[0].append([one for one in names[1:] if not one.equals(names[0])]).unique()
    ids, features = (in_order(ids), parts[0].columns) if long else (ids, None)
    require_room(len(grid), len(ids), len(features or [None]))
    sensors = _as_typed(ids, parts, names)

    rows = [places[distinct.get_indexer(own)] for own in times]
    values = join(parts, rows, [ids.get_indexer(own) for own in names], grid, ids)
    if features and not wanted.features and wanted.categories is None:
        values, features = _without_constants(values, features, notes)
    values, codes, blanked = without_codes(values, ids.tolist(), features or ["value"], form)
    require_one_spelling(ids, values)
    return Readings(values, grid, sensors, features, replace(form, codes=codes), notes + blanked, skipped)


def _read(tables: Iterable[Table], form: TableFormat, wanted: Wanted) -> list[Part]:
    """Each table in its own format. One that is unclear takes the format on which the others agree."""
    found: list[Part | tuple[Table, Unclear]] = []
    name, keys = "The list of readings", None
    for table in tables:
        name, own = table.name, form
        if keys and table.separator is None and all(map(table.find, keys.split("+"))):
            own = replace(form, sensor_column=keys)  # one piece of a long file may not show them
        try:
            if len((part := read_part(table, own, wanted)).rows):
                found.append(packed(part))
                keys = keys or part.form.sensor_column
        except Unclear as error:
            found.append((table, error))
    if not (clear := [one for one in found if isinstance(one, Part)]):
        raise next(
            (one[1] for one in found if isinstance(one, tuple)), ZgcError(f"{name} has no rows of readings.")
        )
    agreed = replace(_common_format(clear), sensor_column=form.sensor_column)
    return [one if isinstance(one, Part) else packed(read_part(one[0], agreed, wanted)) for one in found]


def _common_format(parts: list[Part]) -> TableFormat:
    agreed: dict[str, Any] = {}
    for name in SETTLED:
        shown = {getattr(part.form, name) for part in parts} - {None}
        agreed[name] = shown.pop() if len(shown) == 1 else None
    return replace(parts[0].form, **agreed)


def _agreed(parts: list[Part]) -> list[Part]:
    """Parts of one layout. Text that is constant in each file names its sensor, if that makes sense."""
    labels = [part.label for part in parts if part.label and part.sensors is None]
    if len(labels) == len(parts) and (len(set(labels)) > 1 or len(parts[0].columns) == 1):
        parts = [
            replace(
                part,
                sensors=pd.Index([text]),
                codes=np.zeros(len(part.rows), np.uint8),
                form=replace(part.form, sensor_column=column),
                notes=tuple(note for note in part.notes if note != f"the column {column!r} (text)"),
            )
            for part, (column, text) in zip(parts, labels, strict=True)
        ]
    layouts = {None if part.sensors is None else frozenset(map(plain, part.columns)) for part in parts}
    if len(layouts) > 1:
        raise ZgcError("The files differ in their columns of values. Give all one layout.")
    return parts


def _times(parts: list[Part], form: TableFormat) -> list[pd.Index]:
    """Each part's distinct times."""
    if all(part.times is None for part in parts) and form.start and form.frequency:
        borders = np.cumsum([0, *(len(part.rows) for part in parts)])
        start = parse_times(pd.Series([form.start], name="date"), form)[0]
        if isinstance(start, pd.DatetimeIndex):
            first = zones.localise(start, form.timezone)[0]
            times = pd.date_range(first, periods=borders[-1], freq=frequency_of(form.frequency), unit="us")
            return [times[borders[i] : borders[i + 1]] for i in range(len(parts))]
    found = [part.times for part in parts if part.times is not None]
    dated = [one for one in found if isinstance(one, pd.DatetimeIndex)]
    if len(found) < len(parts) or 0 < len(dated) < len(found):
        raise ZgcError(
            "No time column was found. Name it with --data.time_column, or give the first row's time and the "
            "step with --data.start and --data.frequency."
        )
    return list(zones.in_one_zone(dated)) if dated else found


def _typical(parts: list[Part], times: list[pd.Index]) -> pd.Index:
    """The times of one sensor with many rows."""
    first, own = parts[0], times[:20]
    if first.sensors is not None and first.codes is not None:
        sensor = first.sensors[np.bincount(first.codes).argmax()]
        own = [one[_rows_of(part, sensor)] for part, one in zip(parts, own, strict=False)]
    return own[0].append(own[1:]).unique().sort_values()


def _rows_of(part: Part, sensor: object) -> np.ndarray:
    if part.sensors is None or part.codes is None:
        return part.rows
    return part.rows[part.codes == part.sensors.get_indexer([sensor])[0]]


def _as_typed(ids: pd.Index, parts: list[Part], names: list[pd.Index]) -> pd.Index:
    typed: dict[str, object] = {}
    for part, own in zip(parts, names, strict=True):
        if part.sensors is None:
            typed |= part.labels
        elif part.sensors.dtype != "str" and len(typed) < len(ids):
            typed |= dict(zip(own, part.sensors.tolist(), strict=True))
    return pd.Index([typed.get(name, name) for name in ids.tolist()]) if typed else ids


def _without_constants(
    values: np.ndarray, features: list[str], notes: list[str]
) -> tuple[np.ndarray, list[str]]:
    """A column in which no sensor's number ever changes describes the sensors."""
    if len(features) == 1:
        return values, features
    varies = (np.fmax.reduce(values) > np.fmin.reduce(values)).any(0)
    if varies.all() or not varies.any():
        return values, features
    notes.append(f"the columns {some(np.array(features)[~varies], 20)} (constant for each sensor)")
    return values[..., varies], np.array(features)[varies].tolist()
