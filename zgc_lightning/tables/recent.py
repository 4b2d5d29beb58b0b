"""Recent readings, matched by id and time with the data that a model was fitted on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from zgc_lightning.data.covariates import Covariate, Encoding
from zgc_lightning.data.graphs import NO_EDGES, Graph
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries, extend
from zgc_lightning.errors import ZgcError, some, warn
from zgc_lightning.tables.format import OPTIONS, TableFormat
from zgc_lightning.tables.graphs import GraphFormat
from zgc_lightning.tables.grid import frequency_of, usual_step
from zgc_lightning.tables.ids import places
from zgc_lightning.tables.series import KINDS, SeriesReader

SAID = "time_column", "sensor_column", "encoding", "missing_values"  # these hold for later files too


@dataclass(frozen=True)
class RecentReader:
    """Reads for a model with this schema.

    Attributes:
        schema: The model's.
        features: Those that the model reads.
        with_edges: Whether it takes each step's edges.
        form: Fields of `TableFormat`, where the files differ from those of the fit.
    """

    schema: Schema
    features: list[str]
    with_edges: bool
    form: dict[str, Any]

    @property
    def reader(self) -> SeriesReader:
        """One that takes files to be written like the fit's, where they leave it open."""
        schema, known = self.schema, self.schema.file_format
        if unknown := self.form.keys() - set(OPTIONS):
            raise ZgcError(f"There is no option {some(unknown)}. Those of a table are {', '.join(OPTIONS)}.")
        said: dict[str, Any] = {name: known.get("table", {}).get(name) for name in SAID}
        own = {name: value for name, value in self.form.items() if value is not None}
        strict = bool(own.keys() & {"time_column", "sensor_column"})
        fitted: dict[str, Any] = {
            "timezone": schema.timezone,
            "frequency": schema.frequency,
            "strict": strict,
        }
        form, meaning = TableFormat(**said | fitted | own), GraphFormat(**known.get("graph", {}))
        skipped = [one.name for one in schema.covariates]
        return SeriesReader(form, meaning, known, self.features, True, skipped, schema.frequency is None)

    def read(self, readings: Any, graph: Any = None, **covariates: Any) -> GraphSeries:
        """Tables, or a series, with the fit's features, zone and covariates. The nodes are still its own."""
        schema, reader = self.schema, self.reader
        if isinstance(readings, GraphSeries):
            series = readings.in_zone(schema.timezone)
            names = self.features + series.feature_names
            if len(names) == 2 and "value" in names:
                series = series.but(feature_names=self.features)
        else:
            series = self._with_target(self._with_ids_of_the_fit(reader.read(readings)))
        if missing := [name for name in self.features if name not in series.feature_names]:
            raise ZgcError(
                f"The model needs {some(missing)}, and the readings have {some(series.feature_names)}. Give "
                "a long table with a column for each."
            )
        if schema.zero_is_missing:
            series = series.but(values=np.where(series.values == 0, np.float32(np.nan), series.values))
        if schema.frequency is None and series.times is not None:  # fitted without times: the rows are steps
            series = series.but(index=pd.RangeIndex(len(series)))
        self._require_steps(series)
        series = series.but(covariates=self._covariates(series, readings, covariates))
        if graph is not None:
            series = reader.with_graph(series, graph)
        self._require_graph(series, given=graph is not None)
        return series

    def up_to_last_reading(self, series: GraphSeries) -> GraphSeries:
        """Without the rows at the end whose targets are empty. The last may need to have edges."""
        targets, steps = self.schema.target_values(series), len(series)
        while steps and np.isnan(targets[steps - 1]).all():
            steps -= 1
        if not steps:
            raise ZgcError(f"The input has no readings of {some(self.schema.targets)}.")
        first = max(steps - self.schema.window, 0)
        if self.with_edges and series.snapshots and series.snapshots[first] is NO_EDGES:
            raise ZgcError(f"The graph needs edges from {series.index[first]} on.")
        return series.rows(0, steps)

    def require_future(self, series: GraphSeries, nodes: np.ndarray) -> None:
        """Each future covariate must be known over the horizon after a series, at some of its nodes."""
        horizon = self.schema.horizon
        for name, covariate in series.covariates.items():
            if covariate.kind == "static":
                continue
            values = covariate.values[:, nodes] if covariate.values.shape[1] > 1 else covariate.values
            if np.isnan(values[max(len(series) - self.schema.window, 0) : len(series)]).all():
                warn(
                    f"The covariate {name!r} has no values at the last steps of the readings. Give those too."
                )
            ahead = np.full((horizon, values.shape[1]), np.nan)
            ahead[: max(len(values) - len(series), 0)] = values[len(series) : len(series) + horizon]
            if covariate.kind == "future" and (gaps := np.isnan(ahead)).any():
                times = extend(series.index, horizon)[len(series) :][gaps.any(1)]
                lacking = np.array(series.node_ids)[nodes][gaps.any(0)] if values.shape[1] > 1 else []
                raise ZgcError(
                    f"The future covariate {name!r} is missing{f' for {some(lacking)}' * bool(len(lacking))} "
                    f"at {len(times)} of the {horizon} steps ahead, from {times[0]} to {times[-1]}. Add "
                    "those rows to the readings or to --future_covariates."
                )

    def _with_ids_of_the_fit(self, series: GraphSeries) -> GraphSeries:
        """A sensor is the same under another spelling of its id, as when pandas has read 007 as 7."""
        known = self.schema.node_ids
        if series.node_ids == known:
            return series
        found = places(series.labels, known).tolist()
        ids = [name if i < 0 else known[i] for name, i in zip(series.node_ids, found, strict=True)]
        return series.but(node_ids=ids) if len(set(ids)) == len(ids) else series

    def _with_target(self, series: GraphSeries) -> GraphSeries:
        """A graph-level target comes as one more sensor."""
        name = self.schema.targets[0]
        if not self.schema.graph_level or name not in series.node_ids:
            return series
        target = series.with_nodes([name]).values[..., :1]
        return series.with_nodes([one for one in series.node_ids if one != name]).but(target=target)

    def _require_steps(self, series: GraphSeries) -> None:
        schema = self.schema
        if schema.graph_level and series.target is None:
            raise ZgcError(
                f"The readings need the past of {schema.targets[0]!r}, as one more sensor of that name."
            )
        if schema.frequency is None:
            return
        times, step = series.times, frequency_of(schema.frequency)
        if times is None or not times.equals(pd.date_range(times[0], periods=len(times), freq=step)):
            raise ZgcError(f"The readings need times in steps of {schema.frequency}, as in the fit.")
        filled = np.flatnonzero(~np.isnan(series.values[-200:]).all((1, 2)))
        if len(filled) > 2 and np.diff(filled).min() > 1:  # coarser readings would pass as ones with gaps
            own = usual_step(times[-200:][filled]).freqstr
            raise ZgcError(
                f"The readings come every {own}, but the model was fitted on steps of {schema.frequency}."
            )

    def _require_graph(self, series: GraphSeries, given: bool) -> None:
        schema = self.schema
        if schema.changing_graph:
            if series.snapshots is None and self.with_edges:
                raise ZgcError(
                    "The model's graph changes. Give its recent edges with --graph: time, from, to, weight."
                )
        elif given and (series.snapshots is not None or set(series.node_ids) == set(schema.node_ids)):
            graph, own = series.with_nodes(schema.node_ids).graph or Graph.from_edges([]), schema.graph
            if not (
                np.array_equal(graph.edge_index, own.edge_index)
                and np.allclose(graph.edge_weight, own.edge_weight, 1e-3)
            ):
                raise ZgcError(
                    "The graph is not the one of the fit, which the model holds. Leave it out, or fit again."
                )

    def _covariates(self, series: GraphSeries, readings: Any, given: dict[str, Any]) -> dict[str, Covariate]:
        """From their own tables, then from the readings' columns, and static ones from the fit."""
        reader = self.reader
        found: dict[str, Covariate] = {}
        for kind in KINDS:
            encodings = self.schema.encodings(kind)
            if given.get(kind) is not None and not encodings:
                raise ZgcError(
                    f"The model was fitted without {kind} covariates. Leave them out, or fit again."
                )
            sources = [reader.covariates(series, kind, given.get(kind), readings)] if encodings else []
            if isinstance(readings, GraphSeries):
                sources.append(readings.covariates)
            elif present := [one.name for one in encodings if one.name in series.skipped]:
                sources.append(reader.covariates(series, kind, present, readings))
            found |= {one.name: self._merged(one, sources, series) for one in encodings}
        return found

    def _merged(
        self, encoding: Encoding, sources: list[dict[str, Covariate]], series: GraphSeries
    ) -> Covariate:
        wanted, kind = encoding.name.casefold(), encoding.kind
        parts = [own for source in sources for name, own in source.items() if name.casefold() == wanted]
        if kind == "static":
            parts.append(
                encoding.static().at_nodes(pd.Index(self.schema.node_ids).get_indexer(series.node_ids))
            )
        if not parts:
            last = extend(series.index, self.schema.horizon * (kind == "future"))[-1]
            raise ZgcError(
                f"The model needs the {kind} covariate {encoding.name!r}, up to {last}. Give it as a column "
                f"of the readings, or with --{kind}_covariates."
            )
        return replace(encoding.merged(parts), kind=kind)
