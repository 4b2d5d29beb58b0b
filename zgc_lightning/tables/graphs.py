"""Graph files of any kind: edge lists, dated edge lists, matrices or coordinates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from zgc_lightning.data.graphs import Graph
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.edges import SOURCES, TARGETS, edge_values, split_edges
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.layouts import SENSOR_NAMES
from zgc_lightning.tables.numbers import to_numbers
from zgc_lightning.tables.rows import without_remarks
from zgc_lightning.tables.table import Table, as_text, plain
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
    ids: pd.Index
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
        codes, dates = pd.factorize(times[0].append(times[1:]), sort=True)
        in_force = dates.searchsorted(self.times, side="right") - 1
        groups = pd.Series(codes).groupby(codes).indices
        graphs = {
            i: self._graph(ends[:, groups[i]], values[groups[i]], parts[0].kind) for i in set(in_force) - {-1}
        }
        return [graphs.get(i) for i in in_force], forms[0]

    def _graph(self, ends: np.ndarray, values: np.ndarray, kind: GraphValues) -> Graph:
        if kind == "distance":
            return Graph.from_distances(ends, values, self.meaning.width, self.meaning.threshold)
        return Graph.from_edges(ends, values)

    def _part(self, cells: Table) -> tuple[_Edges | _Places, TableFormat]:
        cells = table = cells.without_empty_rows()
        if cells.separator is not None:
            first = cells.cells.iloc[0]
            if not set(first) >= set(self.ids):  # there may be no header
                if cells.cells.shape == (len(self.ids),) * 2 and first.str.fullmatch(r"[\d.,eE+-]*").all():
                    return self._unlabelled_matrix(cells)
                if first.duplicated().any():
                    return self._edges(cells)
            table = cells.with_header()
        if (
            set(self.ids) <= set(table.columns)
            and len(table) >= len(self.ids)
            and not table.find("from", "source")
        ):
            return self._matrix(table)
        axes = [table.find(*names) for names in GEOGRAPHIC]
        geographic = None not in axes
        axes = axes if geographic else [table.find("x", "easting"), table.find("y", "northing")]
        if None not in axes and not (table.find(*SOURCES) and table.find(*TARGETS)):
            table = table if table.separator is None else without_remarks(table)
            column = table.find(self.form.sensor_column, *SENSOR_NAMES, "name") or table.columns[0]
            points, form = to_numbers(table.select(filter(None, axes)), self.form)
            return _Places(as_text(table[column]), points, geographic), form
        return self._edges(cells)

    def _edges(self, table: Table) -> tuple[_Edges, TableFormat]:
        edges = split_edges(table, self.form, self.ids)
        rest, form = edges.rest, edges.form
        named = {one: column for one, names in VALUE_NAMES.items() if (column := rest.find(*names))}
        if len(rest.columns) > 1 and plain(str(edges.sources.name)) not in map(plain, SOURCES) and not named:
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
                    f"{table.name} does not say what its values are. Name a column weight or distance. Or: {ASK}"
                )
            values, form = edge_values(rest.select([named.get(kind, rest.columns[0])]), form)
        kind = kind if kind and rest.columns else "weight"
        return _Edges(ends, values[rows], kind, None if edges.times is None else edges.times[rows]), form

    def _from_places(self, parts: Sequence[_Places]) -> Graph:
        places = pd.concat(pd.DataFrame(part.points).assign(id=part.ids) for part in parts).drop_duplicates()
        points = places[[0, 1]].to_numpy()[self._rows(pd.Index(places["id"]), "The table of coordinates")]
        return Graph.from_coordinates(points, self.meaning.neighbours, parts[0].geographic)

    def _matrix(self, table: Table) -> tuple[_Edges, TableFormat]:
        others = table.without(self.ids)
        labels = next(
            (name for name in others.columns if as_text(table[name]).isin(self.ids).sum() > 1), None
        )
        follows_header = labels is None and len(table) == len(table.columns)
        listed = pd.Index(table.columns) if follows_header else as_text(table[labels or table.columns[0]])
        return self._from_matrix(
            table.with_cells(table.cells.iloc[self._rows(listed, table.name)]).select(self.ids)
        )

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
            complete = len(links) == matrix.size - len(matrix)
            if complete or np.median(links) > 2 or np.array_equal(matrix, matrix.T):
                raise ZgcError(f"{table.name} may hold weights or distances. {ASK}")
        return _Edges(np.stack(matrix.nonzero()), links, kind or "weight"), replace(form, missing_values=None)

    def _rows(self, listed: pd.Index, name: str) -> np.ndarray:
        if listed.has_duplicates:
            raise ZgcError(f"{name} has several rows for {some(listed[listed.duplicated()])}. Keep one.")
        rows = listed.get_indexer(self.ids)
        if (rows < 0).any():
            raise ZgcError(
                f"{name} has no row for {some(np.array(self.ids)[rows < 0])}. Add one for each sensor."
            )
        return rows
