"""A fitted model that takes tables and gives tables."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch

from zgc_lightning.data.series import GraphSeries, extend
from zgc_lightning.errors import ZgcError, some, warn
from zgc_lightning.features.local import RECENT
from zgc_lightning.model.calibration import INTERVAL
from zgc_lightning.storage import checkpoints
from zgc_lightning.storage.checkpoints import Fitted
from zgc_lightning.storage.runs import Run
from zgc_lightning.tables.output import forecast_table
from zgc_lightning.tables.recent import RecentReader

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Predictor:
    """What `fit` and `load` return.

    Readings are a wide or long table (pandas or Polars), files of such, or a `GraphSeries`. Each method
    also takes `graph`, the covariates, and options of the files' format such as `day_first`, as `forecast`
    does.
    """

    def __init__(self, fitted: Fitted) -> None:
        self.fitted, self.model, self.schema = fitted, fitted.model, fitted.model.schema

    def __repr__(self) -> str:
        schema, unit = self.schema, self.schema.frequency
        step = f" of {'1' * unit[0].isalpha()}{unit}" if unit else ""
        return (
            f"<{self.model.recipe.network}: {', '.join(schema.targets)} at {len(schema.node_ids):,} sensors, "
            f"{schema.horizon} steps{step} ahead, fitted up to {self.fitted_until}>"
        )

    @property
    def fitted_until(self) -> pd.Timestamp | int | None:
        """The time or the number of the last step that the model has seen."""
        until = self.model.memory.until
        return pd.Timestamp(until) if isinstance(until, str) else until

    def forecast(
        self,
        readings: Any,
        graph: Any = None,
        past_covariates: Any = None,
        future_covariates: Any = None,
        quantiles: Sequence[float] | None = None,
        static_covariates: Any = None,
        **form: Any,
    ) -> pd.DataFrame:
        """The steps after the last reading, as `time, sensor, step, forecast, lower, upper`.

        With several targets, a column `feature` follows `sensor`.

        Args:
            readings: The recent ones. The more history they have, the better.
            graph: The recent edges of a graph that changes, or the edges or coordinates of new sensors.
            past_covariates: Those of the fit, unless they are columns of the readings.
            future_covariates: Likewise, and over the horizon too.
            quantiles: Levels between 0 and 1. Each adds a column such as `q0.9`.
            static_covariates: Those of new sensors.
            form: Options such as `day_first`, where the readings differ from the files of the fit.
        """
        given = {
            "past_covariates": past_covariates,
            "future_covariates": future_covariates,
            "static_covariates": static_covariates,
        }
        return self._forecast(self.read(readings, graph, **given, **form), quantiles)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which `load` opens. It holds the last readings of the fit."""
        target = Path(path).expanduser()
        if Run(target).config.exists():
            raise ZgcError(f"{target} is a run folder. Give the name of a file, such as model.ckpt.")
        checkpoints.write(
            self.fitted.checkpoint(), Run(target).checkpoint("final") if target.is_dir() else target
        )

    def update(self, readings: Any, graph: Any = None, seed: int = 0, **more: Any) -> Predictor:
        """A new model that has learned the newer rows and any new sensors. This one stays as it is."""
        from lightning.pytorch.utilities.seed import isolate_rng

        from zgc_lightning.training import refitting

        given = self._reader({}).up_to_last_reading(self.read(readings, graph, **more))
        series = self.aligned(given, fixed=False)
        series = self.model.memory.before(series, self.schema)
        with isolate_rng():
            torch.manual_seed(seed)
            return Predictor(refitting.update(self.fitted, series, len(series) - len(given), {}))

    def anomalies(
        self, readings: Any, graph: Any = None, false_alarm_rate: float = 0.001, **more: Any
    ) -> pd.DataFrame:
        """Unlikely readings, the least likely first: `time, sensor, value, expected, score, kind`.

        About `false_alarm_rate` of the readings of clean data are listed.
        """
        from zgc_lightning.evaluation.anomalies import find_anomalies

        given = self.read(readings, graph, **more)
        return find_anomalies(self.model, self.aligned(given), set(given.node_ids), false_alarm_rate)

    def impute(self, readings: Any, graph: Any = None, **more: Any) -> pd.DataFrame:
        """The table as given, with its gaps filled from both sides in time and from the other sensors."""
        from zgc_lightning.evaluation.gaps import filled
        from zgc_lightning.tables.filling import with_values

        covariates = {name: more.pop(name) for name in list(more) if name.endswith("_covariates")}
        reader = self._reader(more)
        series = self.read(readings, graph, **covariates, **more)
        return with_values(
            readings,
            reader.reader,
            series,
            filled(self.model, self.aligned(series, fixed=False), series.node_ids),
        )

    def plot(
        self, readings: Any, sensors: Sequence[Any] | None = None, graph: Any = None, **more: Any
    ) -> Figure:
        """The recent readings and the forecast's fan, for some sensors. The default is the six largest."""
        from zgc_lightning.report import fans

        series = self.read(readings, graph, **more)
        return fans.figure(
            self._reader({}).up_to_last_reading(series),
            self.schema,
            self._forecast(series, fans.LEVELS),
            sensors,
        )

    def read(
        self,
        readings: Any,
        graph: Any = None,
        past_covariates: Any = None,
        future_covariates: Any = None,
        static_covariates: Any = None,
        **form: Any,
    ) -> GraphSeries:
        """Any readings as a series with this model's features, zone and covariates."""
        series = self._reader(form).read(
            readings, graph, past=past_covariates, future=future_covariates, static=static_covariates
        )
        if series.notes and not isinstance(readings, GraphSeries):
            warn(f"Left out: {'; '.join(series.notes)}.")
        return series

    def aligned(self, series: GraphSeries, fixed: bool | None = None) -> GraphSeries:
        """With the model's sensors in its order, and then the new ones, unless the set is `fixed`."""
        known, given = self.schema.node_ids, series.node_ids
        if given == known:
            return series
        new = sorted(set(given) - set(known))
        if len(new) == len(given):
            raise ZgcError(f"The model knows none of the sensors {some(new)}. It has {some(known)}.")
        if new and (not self.model.needs.single_nodes or self.schema.graph_level if fixed is None else fixed):
            raise ZgcError(
                f"The model does not know the sensors {some(new)}. "
                "Leave them out, or take them in with `zgc update`."
            )
        return series.with_nodes(known + new)

    def _reader(self, form: dict[str, Any]) -> RecentReader:
        needs, schema = self.model.needs, self.schema
        return RecentReader(
            schema,
            schema.features,
            schema.changing_graph and (needs.edges or needs.images or schema.topology.hops > 0),
            form,
        )

    def _forecast(self, given: GraphSeries, quantiles: Sequence[float] | None) -> pd.DataFrame:
        model, schema, reader = self.model, self.schema, self._reader({})
        levels = sorted({float(level) for level in np.atleast_1d([] if quantiles is None else quantiles)})
        if not all(0 < level < 1 for level in levels):
            raise ZgcError(f"Quantiles must lie between 0 and 1, not {some(levels)}.")
        given = reader.up_to_last_reading(given)
        if len(given) < schema.window and not model.needs.single_nodes:
            raise ZgcError(
                f"The readings span {len(given)} steps, but a forecast needs the last {schema.window}. "
                "Give earlier rows too."
            )
        reach = model.reach(given)
        series = self.aligned(
            given.rows(max(len(given) - reach, 0), len(given)) if model.needs.single_nodes else given
        )
        nodes = (
            np.arange(len(series.node_ids))
            if series.node_ids is given.node_ids
            else np.flatnonzero(pd.Index(series.node_ids).isin(given.node_ids))
        )
        reader.require_future(series, nodes)
        self._name_the_unusual(series, nodes)
        series = model.memory.before(series, schema, reach, model.runner.context)
        with torch.inference_mode():
            forecast = model.forecast(
                model.features(series, len(series)), torch.tensor([len(series)]), (*INTERVAL, *levels)
            )
        names = ["forecast", "lower", "upper", *(f"q{level:g}" for level in levels)]
        nodes = np.zeros(1, int) if schema.graph_level else nodes
        values = torch.cat([forecast.point, forecast.quantiles[:, 0]]).numpy()[:, :, nodes]
        sensors = pd.Index(schema.targets) if schema.graph_level else series.labels[nodes]
        return forecast_table(
            extend(series.index[-1:], schema.horizon)[1:],
            sensors,
            schema.targets,
            dict(zip(names, values, strict=True)),
        )

    def _name_the_unusual(self, series: GraphSeries, nodes: np.ndarray) -> None:
        ids, known = series.node_ids, len(self.schema.node_ids)
        if len(nodes) < len(ids):
            warn(
                f"The readings lack the sensors {some(np.delete(ids, nodes))}, which get no forecast. "
                "To get one for a sensor, give it a column of empty cells."
            )
        if len(ids) > known:
            warn(
                f"The sensors {some(ids[known:])} are new. "
                "They are forecast from their own readings and their neighbours."
            )
        span = max(RECENT, self.schema.window)
        silent = nodes[np.isnan(series.values[-span:]).all((0, 2))[nodes]]
        if len(silent):
            instead = (
                "their neighbours and seasons"
                if self.model.needs.single_nodes
                else "their last readings, or else their means"
            )
            warn(
                f"There are no readings of {some(np.array(ids)[silent])} in the last "
                f"{min(span, len(series))} steps. They are forecast from {instead}."
            )
