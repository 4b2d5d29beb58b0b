"""A graph file of any kind: an edge list, a dated edge list, a matrix or coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from zgc_lightning.data.graphs import Graph
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.cells import (
    TableFormat,
    as_table,
    find_column,
    read_table,
    with_header,
    without_empty_rows,
)
from zgc_lightning.tables.edges import SOURCES, TARGETS, edge_values, split_ends
from zgc_lightning.tables.numbers import to_numbers
from zgc_lightning.tables.readings import SENSOR_NAMES
from zgc_lightning.tables.times import parse_times, split_times
from zgc_lightning.tables.zones import localise

GraphValues = Literal["weight", "distance"]
VALUE_NAMES: dict[GraphValues, tuple[str, ...]] = {
    "weight": ("weight", "count"),
    "distance": ("distance", "cost", "length", "dist"),
}
GEOGRAPHIC = ("latitude", "lat"), ("longitude", "lon", "lng", "long")
ASK = "Set --data.graph_values to weight or distance."


@dataclass
class GraphReader:
    """Reads graphs on some sensors.

    Args:
        ids: The sensors, in the order of the readings.
        times: The times of the readings.
        form: How times and numbers are written.
        values: What an edge's value is, where the file does not say.
        width: The width of the kernel on distances.
        threshold: The least weight that the kernel keeps.
        neighbours: How many neighbours coordinates give each sensor.
        ordered: Whether the ids are the columns of a wide table, which a matrix without ids can follow.
    """

    ids: Sequence[str]
    times: pd.DatetimeIndex
    form: TableFormat
    values: GraphValues | None = None
    width: float | None = None
    threshold: float = 0.1
    neighbours: int = 5
    ordered: bool = False

    def read(self, source: Path | pd.DataFrame) -> Graph | list[Graph | None]:
        """A fixed graph, or from a dated list the graph in force at each step: None before the first."""
        table = without_empty_rows(
            as_table(source, "The graph")
            if isinstance(source, pd.DataFrame)
            else read_table(source, header=False)
        )
        if "separator" in table.attrs:
            first = table.iloc[0]
            if not set(first) >= set(self.ids):  # there may be no header
                if table.shape == (len(self.ids),) * 2 and first.str.fullmatch(r"[\d.,eE+-]*").all():
                    return self._unlabelled_matrix(table)
                if table.shape[1] in (2, 3) and set(first.iloc[:2]) <= set(self.ids):
                    return self._edges(table)
            table = with_header(table)
        if table.empty:
            raise ZgcError(f"{table.attrs['name']} has no rows. Export it again, or leave the graph out.")
        axes = [find_column(table, names) for names in GEOGRAPHIC]
        geographic = None not in axes
        axes = axes if geographic else [find_column(table, [name]) for name in "xy"]
        if set(self.ids) <= set(table.columns):
            return self._matrix(table)
        if None not in axes:
            return self._coordinates(table, axes, geographic)
        time_cells, rest = split_times(
            table, replace(self.form, time_column=find_column(table, [self.form.time_column or "?"]))
        )
        if rest.shape[1] > 3 and None in (find_column(rest, SOURCES), find_column(rest, TARGETS)):
            raise ZgcError(
                f"{table.attrs['name']} is no graph of these {len(self.ids)} sensors. Give the columns "
                "from, to and weight or distance; or sensor, latitude and longitude; or a matrix with a "
                "row and a column for each sensor."
            )
        return self._edges(rest) if time_cells is None else self._dated(time_cells, rest)

    def _graph(self, index: np.ndarray, values: np.ndarray | None) -> Graph:
        if values is not None and self.values == "distance":
            return Graph.from_distances(index, values, self.width, self.threshold)
        return Graph.from_edges(index, values)

    def _edge_parts(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray | None]:
        index, rest = split_ends(table.drop(columns="", errors="ignore"), self.ids)
        if rest.columns.empty:
            return index, None
        for kind, names in VALUE_NAMES.items():
            if column := find_column(rest, names):
                self.values = self.values or kind
                if self.values == kind:
                    return index, edge_values(rest[[column]], self.form)
        if self.values is None or rest.shape[1] > 1:
            raise ZgcError(
                f"{table.attrs['name']} does not say what its values are. Name a column weight or distance. "
                f"Or: {ASK}"
            )
        return index, edge_values(rest, self.form)

    def _edges(self, table: pd.DataFrame) -> Graph:
        return self._graph(*self._edge_parts(table))

    def _dated(self, time_cells: pd.Series, table: pd.DataFrame) -> list[Graph | None]:
        index, values = self._edge_parts(table)
        times = parse_times(time_cells, self.form)
        if self.times.tz is not None:
            times = localise(times, str(self.times.tz), index[0] * len(self.ids) + index[1], index.T)
        elif times.tz is not None:
            raise ZgcError(
                "The graph's times have a UTC offset and the readings' have none. Set --data.timezone."
            )
        codes, dates = pd.factorize(times, sort=True)
        groups = pd.Series(codes).groupby(codes).indices
        graphs = [
            self._graph(index[:, groups[i]], None if values is None else values[groups[i]])
            for i in range(len(dates))
        ]
        return [graphs[i] if i >= 0 else None for i in dates.searchsorted(self.times, side="right") - 1]

    def _coordinates(self, table: pd.DataFrame, axes: list[str | None], geographic: bool) -> Graph:
        column = find_column(table, [self.form.sensor_column or "?", *SENSOR_NAMES]) or table.columns[0]
        rows = self._rows_by_id(table[[column, *axes]].drop_duplicates(), column)
        return Graph.from_coordinates(to_numbers(rows[axes], self.form), self.neighbours, geographic)

    def _matrix(self, table: pd.DataFrame) -> Graph:
        others = table.columns.difference(self.ids, sort=False)
        labels = next((name for name in others if table[name].astype("str").isin(self.ids).sum() > 1), None)
        if labels is None and table.shape[0] == table.shape[1]:  # the rows follow the header
            labels, table = "", table.assign(**{"": table.columns})
        rows = self._rows_by_id(table, table.columns[0] if labels is None else labels)
        return self._from_matrix(rows[list(self.ids)])

    def _unlabelled_matrix(self, table: pd.DataFrame) -> Graph:
        if not self.ordered:
            raise ZgcError(
                f"{table.attrs['name']} has no ids, and long readings have no order of sensors. "
                "Add a header of ids."
            )
        return self._from_matrix(table)

    def _from_matrix(self, table: pd.DataFrame) -> Graph:
        matrix = np.nan_to_num(to_numbers(table, self.form))
        if self.values is None and np.array_equal(matrix == 0, np.eye(len(matrix))) and matrix.max() > 1:
            raise ZgcError(
                f"{table.attrs['name']} links all pairs, so it may hold weights or distances. {ASK}"
            )
        return self._graph(np.stack(matrix.nonzero()), matrix[matrix != 0])

    def _rows_by_id(self, table: pd.DataFrame, column: str) -> pd.DataFrame:
        listed = pd.Index(table[column].astype("str"))
        if listed.has_duplicates:
            raise ZgcError(
                f"{table.attrs['name']} has several rows for {some(listed[listed.duplicated()])}. Keep one."
            )
        rows = listed.get_indexer(self.ids)
        if (rows < 0).any():
            raise ZgcError(
                f"{table.attrs['name']} has no row for {some(np.array(self.ids)[rows < 0])}. "
                "Add one for each sensor."
            )
        return table.iloc[rows]
