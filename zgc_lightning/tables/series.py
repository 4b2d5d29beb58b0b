"""Readings, a graph and covariates, each a DataFrame or files, as one `GraphSeries`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zgc_lightning.data.covariates import Covariate, Kind
from zgc_lightning.data.graphs import NO_EDGES, Graph
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables import covariates
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.graphs import GraphFormat, GraphReader
from zgc_lightning.tables.parts import Wanted
from zgc_lightning.tables.readings import SETTLED, to_readings
from zgc_lightning.tables.sources import is_frame, read_tables
from zgc_lightning.tables.table import Table

KINDS: tuple[Kind, ...] = "past", "future", "static"


@dataclass(frozen=True)
class SeriesReader:
    """Reads each table in a format of its own.

    Attributes:
        form: What the user has said of the files.
        meaning: What the graph's numbers mean.
        known: The `file_format` of an earlier series, which settles what a file leaves open.
        features: The columns of a long table to read. The default is all that hold values.
        recent: Whether these are later readings, which may lack sensors that the graph names.
        skipped: Columns of the readings that are no features, if they are there.
        numbered: Whether the rows of a file without times are steps. Those of a DataFrame always are.
    """

    form: TableFormat = field(default_factory=TableFormat)
    meaning: GraphFormat = field(default_factory=GraphFormat)
    known: dict[str, dict[str, Any]] = field(default_factory=dict)
    features: Sequence[str] | None = None
    recent: bool = False
    skipped: Sequence[str] = ()
    numbered: bool = False

    def read(
        self, readings: Any, graph: Any = None, zero_is_missing: bool = False, **given: Any
    ) -> GraphSeries:
        """`given` has the `past`, `future` and `static` covariates: tables, or the readings' columns."""
        series = readings
        if not isinstance(readings, GraphSeries):
            columns = [name for kind in KINDS for name in covariates.columns_and_tables(given.get(kind))[0]]
            series = self._series(readings, columns, zero_is_missing)
        for kind in KINDS:
            if more := self.covariates(series, kind, given.get(kind), readings):
                if repeated := more.keys() & series.covariates.keys():
                    raise ZgcError(f"Two covariates are named {some(repeated)}. Rename one.")
                series = series.but(covariates=series.covariates | more)
        return series if graph is None else self.with_graph(series, graph)

    def covariates(self, series: GraphSeries, kind: Kind, given: Any, readings: Any) -> dict[str, Covariate]:
        """Those of one kind on a series' grid, from tables or from the columns of its `readings`."""
        names, sources = covariates.columns_and_tables(given)
        found: dict[str, Covariate] = {}
        if names:
            form = self.format_found(series)
            found = covariates.dated(
                self.tables(readings, "readings"), kind, series, form, self.wanted(readings), names
            )[0]
        tables = self.tables(sources, f"{kind} covariates")
        if sources and kind == "static":
            return found | covariates.static(tables, series.node_ids, self.format_of(kind))
        for group in _alike(tables):
            more, form = covariates.dated(group, kind, series, self.format_of(kind), Wanted())
            found |= more
            series.file_format[kind] = form.to_plain()
        return found

    def with_graph(self, series: GraphSeries, graph: Any) -> GraphSeries:
        """Add a graph from tables, in any form that `Graph.of` reads, or as a list of such for each step."""
        ordered = not series.file_format.get("table", {}).get("sensor_column")
        first = graph[0] if isinstance(graph, list) and graph else graph
        if first is not graph and isinstance(first, tuple) and all(map(np.isscalar, first)):
            graph = pd.DataFrame(graph).rename(columns={0: "from", 1: "to", 2: "weight"})
        elif not (isinstance(first, str | Path) or is_frame(first)):
            return _with_arrays(series, graph, ordered)
        reader = GraphReader(
            series.node_ids, series.index, self.format_of("edges"), self.meaning, ordered, self.recent
        )
        found, form = reader.read(self.tables(graph, "graph"))
        formats = series.file_format | {"graph": asdict(self.meaning), "edges": form.to_plain()}
        if isinstance(found, Graph):
            return series.but(graph=found, file_format=formats)
        if found[-1] is None:
            raise ZgcError("Every edge of the graph is dated after the last reading. Check its times.")
        return series.but(snapshots=[one or NO_EDGES for one in found], file_format=formats)

    def tables(self, source: Any, what: str) -> Iterator[Table]:
        """The tables of a DataFrame or of some files."""
        return read_tables(source, f"The table of the {what}", self.form.encoding)

    def wanted(self, readings: Any, skipped: Sequence[str] = ()) -> Wanted:
        """What to take from the readings."""
        return Wanted(
            self.features,
            [*self.skipped, *skipped],
            numbered=self.numbered or (is_frame(readings) and not self.recent),
        )

    def format_of(self, role: str) -> TableFormat:
        """The user's word, and where she has none, what the same kind of file showed before."""
        earlier = self.known.get(role, {})
        learned: dict[str, Any] = {
            name: earlier.get(name) for name in SETTLED if getattr(self.form, name) is None
        }
        if "decimal" in learned:
            learned["separator"] = earlier.get("separator")
        form = replace(self.form, **learned)
        if role == "table":
            return replace(form, codes=tuple(earlier.get("codes", ())))
        return replace(form, frequency=None, start=None, strict=False)

    def format_found(self, series: GraphSeries) -> TableFormat:
        """That in which the readings of a series were read."""
        return replace(TableFormat(**series.file_format["table"]), start=self.form.start)

    def _series(self, readings: Any, skipped: list[str], zero_is_missing: bool) -> GraphSeries:
        """A wide table holds the one feature that a model reads."""
        tables = self.tables(readings, "readings")
        found = to_readings(tables, self.format_of("table"), self.wanted(readings, skipped))
        implied = self.features if (self.recent or self.known) and len(self.features or []) == 1 else None
        series = GraphSeries(
            found.values,
            found.times,
            found.sensors,
            found.features or implied,
            zero_is_missing=zero_is_missing,
        )
        series.notes, series.skipped = found.notes, found.skipped
        series.file_format = {"table": found.form.to_plain()}
        return series


def _with_arrays(series: GraphSeries, graph: Any, ordered: bool) -> GraphSeries:
    """Such graphs number the nodes, which a long table's ids must then do too."""
    nodes = len(series.node_ids)
    order = pd.Index(series.node_ids).get_indexer(list(map(str, range(nodes))))
    if not ordered and (order < 0).any():
        raise ZgcError(
            "The graph has no ids, and long readings have no order of sensors. Give it as a table with ids, "
            "or give the readings as a wide table."
        )

    def placed(one: Any) -> Graph:
        return Graph.of(one, nodes) if ordered else Graph.of(one, nodes).renumbered(order)

    if not (isinstance(graph, list) and graph) or (
        not isinstance(graph[0], tuple) and np.ndim(graph[0]) == 1
    ):
        return series.but(graph=placed(graph))
    if len(graph) < len(series):
        raise ZgcError(f"The readings have {len(series)} steps, but there are {len(graph)} graphs.")
    return series.but(snapshots=list(map(placed, graph[: len(series)])))


def _alike(tables: Iterator[Table]) -> list[list[Table]]:
    """Tables with one header are parts of one; those with another hold other covariates."""
    groups: dict[frozenset[str], list[Table]] = {}
    for table in tables:
        header = table.columns if table.separator is None else table.cells.iloc[0]
        groups.setdefault(frozenset(name.casefold() for name in header), []).append(table)
    return list(groups.values())
