"""Graph files of any kind: edge lists, dated edge lists, matrices or coordinates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from zgc_lightning.data.graphs import Graph
from zgc_lightning.data.series import extend
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.edges import edge_values, named_ends, split_edges
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.ids import places, split_ids
from zgc_lightning.tables.numbers import text_columns, to_numbers
from zgc_lightning.tables.rows import without_remarks
from zgc_lightning.tables.table import Table
from zgc_lightning.tables.zones import like

GraphValues = Literal["weight", "distance"]
VALUE_NAMES: dict[GraphValues, tuple[str, ...]] = {
    "weight": ("weight", "count"),
    "distance": ("distance", "cost", "length", "dist"),
}
GEOGRAPHIC = ("latitude", "lat"), ("longitude", "lon", "lng", "long")
ASK = "Set --data.graph_values to weight or distance."


@dataclass(frozen=True)
class GraphFormat:
    """What a graph's numbers mean.

    Attributes:
        values: What an edge's value is, where the file does not say.
        width: The width of the kernel on distances.
        threshold: The least weight that the kernel keeps.
        neighbours: How many neighbours coordinates give each sensor.
        matrix_values: What the values of a matrix were taken for in an earlier reading.
    """

    values: GraphValues | None = None
    width: float | None = None
    threshold: float = 0.1
    neighbours: int = 5
    matrix_values: GraphValues | None = None


class _Edges(NamedTuple):
    ends: np.ndarray
    values: np.ndarray
    kind: GraphValues
    times: pd.Index | None = None


class _Places(NamedTuple):
    ids: pd.Series
    points: np.ndarray
    geographic: bool


@dataclass(frozen=True)
class GraphReader:
    """Reads graphs on some sensors.

    Attributes:
        ids: The sensors, in the order of the readings.
        times: The times or step numbers of the readings.
        form: How times and numbers are written, where a file leaves it open.
        meaning: What the numbers mean.
        ordered: Whether the ids are the columns of a wide table, which a matrix without ids can follow.
        skip_unknown: Whether edges of other sensors are passed over, instead of refused as misspelt.
    """

    ids: Sequence[str]
    times: pd.Index
    form: TableFormat
    meaning: GraphFormat = GraphFormat()
    ordered: bool = False
    skip_unknown: bool = False

    def read(self, tables: Iterable[Table]) -> tuple[Graph | list[Graph | None], TableFormat]:
        """A fixed graph, or from dated edges the graph in force at each step: None before the first."""
        parts, forms = zip(*map(self._part, tables), strict=True)
        if all(isinstance(part, _Places) for part in parts):
            return self._from_places(parts), forms[0]
        if len({isinstance(part, _Places) or (part.kind, part.times is None) for part in parts}) > 1:
            raise ZgcError("The graph's files are of different kinds. Give all the same columns.")
        ends, values = np.hstack([part.ends for part in parts]), np.hstack([part.values for part in parts])
        if parts[0].times is None:
            return self._graph(ends, values, parts[0].kind), forms[0]
        times = [like(part.times, self.times, "graph", part.ends) for part in parts]
        steps = self._steps(times[0].append(times[1:]))
        graphs: list[Any] = [None] * len(self.times)
        for step, rows in pd.Series(steps).groupby(steps).indices.items():
            if 0 <= step < len(graphs):
                graphs[step] = self._graph(ends[:, rows], values[rows], parts[0].kind)
        return list(accumulate(graphs, lambda earlier, own: own or earlier)), forms[0]

    def _steps(self, dates: pd.Index) -> np.ndarray:
        """A step has the edges dated since the step before. Of earlier ones, the first has the latest."""
        steps, before = self.times.searchsorted(dates), extend(self.times[:1], 0, 1)[0]
        early = dates[steps == 0]
        stale = (dates <= before) & (dates < early.max()) if len(early) else False
        if np.any(stale) and not steps.any() and not self.skip_unknown:
            raise ZgcError(
                f"All edges are dated before the readings, so only those of {early.max()} would count. If "
                "the graph is fixed, delete its column of dates."
            )
        return np.where(stale, -1, steps)

    def _graph(self, ends: np.ndarray, values: np.ndarray, kind: GraphValues) -> Graph:
        if kind == "distance":
            return Graph.from_distances(ends, values, self.meaning.width, self.meaning.threshold)
        return Graph.from_edges(ends, values)

    def _part(self, cells: Table) -> tuple[_Edges | _Places, TableFormat]:
        cells = table = cells.without_empty_rows()
        if cells.separator is not None:
            first = cells.cells.iloc[0]
            if not self._has_all(first):  # there may be no header
                if cells.cells.shape == (len(self.ids),) * 2 and first.str.fullmatch(r"[\d.,eE+-]*").all():
                    return self._unlabelled_matrix(cells)
                if first.duplicated().any():
                    return self._edges(cells)
            table = cells.with_header()
        if (
            len(table) >= len(self.ids)
            and self._has_all(table.cells.columns)
            and not table.find("from", "source")
        ):
            return self._matrix(table)
        axes = [table.find_prefixed(*names) for names in GEOGRAPHIC]
        geographic = None not in axes
        axes = axes if geographic else [table.find("x", "easting"), table.find("y", "northing")]
        if None not in axes and not named_ends(table):
            return self._places(table, list(filter(None, axes)), geographic)
        return self._edges(cells)

    def _places(self, table: Table, axes: list[str], geographic: bool) -> tuple[_Places, TableFormat]:
        table, form = table if table.separator is None else without_remarks(table), self.form
        numbers = table.select(axes)
        if geographic and table.separator:  # degrees have no thousands
            form = replace(form, decimal="," if "," in "".join(numbers[axes[0]]) else ".", separator=None)
        points, form = to_numbers(numbers, form)
        sensors, _ = split_ids(table.without(axes), self.ids, form.sensor_column)
        return _Places(sensors, points, geographic), form

    def _has_all(self, names: pd.Index | pd.Series) -> bool:
        return len(names) >= len(self.ids) and len(set(places(names, self.ids)) - {-1}) == len(self.ids)

    def _edges(self, table: Table) -> tuple[_Edges, TableFormat]:
        edges = split_edges(table, self.form, self.ids)
        rest, form = edges.rest, edges.form
        named = {one: column for one, names in VALUE_NAMES.items() if (column := rest.find_prefixed(*names))}
        words = text_columns(rest, form)
        rest = rest.without(name for name, wordy in words.items() if wordy and name not in named.values())
        if len(rest.columns) > 1 and not edges.named and not named:
            raise ZgcError(
                f"{table.name} is no graph of these {len(self.ids)} sensors. Give the columns from, to and "
                "weight or distance; or sensor, latitude and longitude; or a matrix with a row and a column "
                "for each sensor."
            )
        ends, rows = edges.numbered(self.ids, self.skip_unknown)
        kind, values = self.meaning.values, np.ones(len(rows))
        kind = kind or next(iter(named), None)
        if rest.columns:
            if kind is None or (kind not in named and len(rest.columns) > 1):
                raise ZgcError(
                    f"{table.name} does not say what its values are. Name a column weight or distance. "
                    f"Or: {ASK}"
                )
            values, form = edge_values(rest.select([named.get(kind, rest.columns[0])]), form)
        kind = kind if kind and rest.columns else "weight"
        return _Edges(ends, values[rows], kind, None if edges.times is None else edges.times[rows]), form

    def _from_places(self, parts: Sequence[_Places]) -> Graph:
        rows = pd.concat(
            pd.DataFrame(part.points).assign(id=part.ids.array) for part in parts
        ).drop_duplicates()
        points = rows[[0, 1]].to_numpy()[self._rows(rows["id"], "The table of coordinates")]
        if np.isnan(points).any():
            lacking = np.array(self.ids)[np.isnan(points).any(1)]
            raise ZgcError(f"The coordinates of {some(lacking)} are empty. Fill them in.")
        return Graph.from_coordinates(points, self.meaning.neighbours, parts[0].geographic)

    def _matrix(self, table: Table) -> tuple[_Edges, TableFormat]:
        """Its rows are named by a column or by a DataFrame's index, or else follow the header."""
        header, index = table.cells.columns, table.cells.index
        columns = header[self._rows(header, table.name)]
        labels = [table[name] for name in header.difference(columns, sort=False)[:8]]
        labels += [index] * (table.separator is None and not isinstance(index, pd.RangeIndex))
        listed = next((one for one in labels if (places(one, self.ids) >= 0).sum() > 1), None)
        if listed is None:
            listed = header if len(table) == len(header) else table[header[0]]
        cells = table.cells[columns].iloc[self._rows(listed, table.name)]
        return self._from_matrix(table.with_cells(cells))

    def _unlabelled_matrix(self, table: Table) -> tuple[_Edges, TableFormat]:
        if not self.ordered:
            raise ZgcError(
                f"{table.name} has no ids, and long readings have no order of sensors. Add a header of ids."
            )
        return self._from_matrix(table)

    def _from_matrix(self, table: Table) -> tuple[_Edges, TableFormat]:
        matrix, form = to_numbers(table, replace(self.form, missing_values=["inf", "infinity"]))
        matrix = np.nan_to_num(matrix)
        links, kind = matrix[matrix != 0], self.meaning.values or self.meaning.matrix_values
        if kind is None and not matrix.diagonal().any() and len(links) and links.max() > max(links.min(), 1):
            raise ZgcError(f"{table.name} may hold weights or distances. {ASK}")
        return _Edges(np.stack(matrix.nonzero()), links, kind or "weight"), replace(form, missing_values=None)

    def _rows(self, listed: pd.Index | pd.Series, name: str) -> np.ndarray:
        """Where each sensor is in a list of ids."""
        nodes, ids = places(listed, self.ids), np.array(self.ids)
        counts = np.bincount(nodes[nodes >= 0], minlength=len(ids))
        if (counts > 1).any():
            raise ZgcError(f"{name} has several rows for {some(ids[counts > 1])}. Keep one.")
        if not counts.all():
            raise ZgcError(f"{name} has no row for {some(ids[counts == 0])}. Add one for each sensor.")
        return np.argsort(nodes)[-len(ids) :]
