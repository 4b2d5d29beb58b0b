"""Recent readings, matched by id and time with the data that a model was fitted on."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zgc_lightning.data.graphs import Graph
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.cells import TableFormat, as_table, expand, read_table
from zgc_lightning.tables.graphs import GraphReader
from zgc_lightning.tables.grid import frequency_of, usual_step
from zgc_lightning.tables.readings import Readings, to_readings
from zgc_lightning.tables.times import split_times

Files = str | Path | Sequence[str | Path]


@dataclass
class RecentReader:
    """Reads for a model with this schema. `with_topology` says whether the model takes any."""

    schema: Schema
    with_topology: bool

    def read(self, source: pd.DataFrame | Files, graph: Any, options: dict[str, Any]) -> GraphSeries:
        """Tables as a series. They are taken to be written like the fit's, apart from `options`."""
        schema = self.schema
        tables = (
            [as_table(source, "The DataFrame")]
            if isinstance(source, pd.DataFrame)
            else [read_table(path) for path in expand(source)]
        )
        form = TableFormat(**schema.file_format.get("table", {}))
        for name in ("time_column", "sensor_column"):  # the fit's names hold only where they occur
            if not any(
                str(getattr(form, name)).casefold() in map(str.casefold, table.columns) for table in tables
            ):
                setattr(form, name, None)
        form = replace(replace(form, timezone=schema.timezone, frequency=schema.frequency), **options)
        if schema.frequency is None:  # fitted without times: the rows are steps, under any dates
            dated = split_times(tables[0], form)[0] is not None
            form = form if dated else replace(form, start="2000-01-01", frequency="D")
        readings = to_readings(tables, form, self._features())
        self._require_frequency(readings)
        values, sensors, target = readings.values, list(readings.sensors), None
        if schema.graph_level and schema.targets[0] in sensors:
            column = sensors.index(schema.targets[0])
            target, values = values[:, column, 0], np.delete(values, column, axis=1)
            del sensors[column]
        if values.shape[2] < len(self._features()):
            raise ZgcError(
                f"The model needs {some(self._features())}: give a long table with a column for each."
            )
        times = readings.times if schema.frequency else None
        snapshots = self._snapshots(graph, sensors, readings.times, form)
        return GraphSeries(
            values,
            times,
            sensors,
            self._features(),
            None,
            snapshots,
            target,
            zero_is_missing=schema.zero_is_missing,
        )

    def _features(self) -> list[str]:
        schema = self.schema
        topology = schema.topology_features if self.with_topology else []
        return list(dict.fromkeys(schema.inputs + ([] if schema.graph_level else schema.targets) + topology))

    def _require_frequency(self, readings: Readings) -> None:
        """Coarser readings would pass as fine ones with gaps."""
        filled = ~np.isnan(readings.values).all((1, 2))
        if filled.sum() > 1 and np.diff(np.flatnonzero(filled)).min() > 1:
            step = usual_step(readings.times[filled]).freqstr
            raise ZgcError(
                f"The readings come every {step}, but the model was fitted on steps of "
                f"{self.schema.frequency}."
            )

    def _snapshots(
        self, graph: Any, sensors: list[str], times: pd.DatetimeIndex, form: TableFormat
    ) -> list[Any] | None:
        if not self.schema.changing_graph:
            if graph is not None:
                raise ZgcError("The model has a fixed graph, which its checkpoint holds. Leave out --graph.")
            return None
        if isinstance(graph, str | Path | pd.DataFrame):
            reader = GraphReader(sensors, times, form, **self.schema.file_format.get("graph", {}))
            graph = reader.read(graph if isinstance(graph, pd.DataFrame) else expand(graph)[0])
            if not isinstance(graph, list) or any(one is None for one in graph[-self.schema.window :]):
                raise ZgcError(
                    f"The graph needs a time column, and edges from {times[-self.schema.window :][0]} on."
                )
            return [one or Graph.from_edges([]) for one in graph]
        return graph

    def aligned(self, series: GraphSeries) -> GraphSeries:
        """The series up to its last reading, with the model's order of sensors."""
        schema = self.schema
        if unknown := sorted(set(series.node_ids) - set(schema.node_ids)):
            raise ZgcError(
                f"The model does not know the sensors {some(unknown)}. "
                "Leave them out, or fit again with them."
            )
        if absent := sorted(set(schema.node_ids) - set(series.node_ids)):
            raise ZgcError(
                f"The readings lack the sensors {some(absent)}. Add them; a dead one may have empty cells."
            )
        if schema.graph_level and series.target is None:
            raise ZgcError(
                f"The readings need the past of {schema.targets[0]!r}, as one more sensor of that name."
            )
        if schema.changing_graph and series.snapshots is None and self.with_topology:
            raise ZgcError(
                "The model's graph changes. Give its recent edges with --graph, as time, from, to, weight."
            )
        if schema.frequency and (series.times is None or series.times.freq != frequency_of(schema.frequency)):
            raise ZgcError(f"The readings need times in steps of {schema.frequency}, as in the fit.")
        known = ~np.isnan(series.values).all(2)
        steps = np.flatnonzero(known.any(1)).max(initial=-1) + 1
        if steps < schema.window:
            raise ZgcError(
                f"The readings span {steps} steps, but a forecast needs the last {schema.window}. "
                "Give earlier rows too."
            )
        if not known.any(0).all():
            silent = np.array(series.node_ids)[~known.any(0)]
            warnings.warn(
                f"There are no readings of {some(silent)}; their training means stand in.", stacklevel=3
            )
        order = pd.Index(series.node_ids).get_indexer(schema.node_ids)
        renumber = np.argsort(order)
        return GraphSeries(
            series.values[:steps, order],
            None if series.times is None else series.times[:steps],
            schema.node_ids,
            series.feature_names,
            snapshots=series.snapshots
            and [Graph(renumber[one.edge_index], one.edge_weight) for one in series.snapshots[:steps]],
            target=series.target[:steps] if series.target is not None and schema.graph_level else None,
        )
