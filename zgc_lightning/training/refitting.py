"""A fitted model goes on to learn from more rows: all those of its fit, or newer ones."""

import time
from dataclasses import replace
from typing import Any

from zgc_lightning.data.graphs import Graph
from zgc_lightning.data.module import GraphDataModule
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries, row_of
from zgc_lightning.data.splits import Splits
from zgc_lightning.errors import ZgcError
from zgc_lightning.model import tuning
from zgc_lightning.model.model import Model
from zgc_lightning.model.runners import overlay
from zgc_lightning.storage.checkpoints import Fitted
from zgc_lightning.training import trainers
from zgc_lightning.training.callbacks import Deadline
from zgc_lightning.training.forecaster import Forecaster

UPDATE_RATE = 0.25  # of the fit's learning rate
MUCH_NEWS = 0.2  # the share of new cells from which an update has that whole rate
UPDATE_WINDOWS = 2000  # that a network of whole graphs meets in an update, at most


class AllRows(GraphDataModule):
    """A series whose rows from `first` on all train."""

    def __init__(self, series: GraphSeries, schema: Schema, batch_size: int, first: int = 0) -> None:
        super().__init__(schema.window, schema.horizon, batch_size)
        end = slice(len(series), len(series))
        spans = {"training": slice(first, len(series)), "validation": end, "test": end}
        vars(self).update(
            series=series, schema=schema, splits=Splits(spans, schema.window, schema.horizon, True)
        )
        self.cache = False


def finish(
    best: Fitted, data: GraphDataModule, epochs: int, options: dict[str, Any], end: float | None
) -> Fitted:
    """The final model. It is calibrated on the best one's errors at all rows that did not train that."""
    old, series, started = best.model, data.series, time.perf_counter()
    schema, first = old.schema, data.splits.spans["training"].stop
    held_out = replace(data.splits, spans={"later": slice(first, len(series))}, overlap=True).origins("later")
    if data.splits.spans["test"].stop > data.splits.spans["test"].start:
        tuning.tune(old, old.features(series, held_out.start, quiet=True), held_out, len(series), data.effort)
    if old.needs.single_nodes and schema.changing_graph:
        schema = schema.with_graph(Graph.mean((series.snapshots or [])[len(series) // 2 :]))
    elif old.needs.single_nodes and schema.derived_graph and not schema.graph_level:
        schema = schema.with_graph(
            Graph.from_correlations(old.tamed(series, quiet=True).values[..., 0], data.neighbours)
        )
    model = _successor(old, schema, series, anew=("limits", "bounds.", "runner.profile."))
    rows = AllRows(series, schema, data.batch_size)
    options = options | {
        "max_epochs": epochs + epochs // 2 if old.needs.single_nodes else max(epochs // 3, 1)
    }
    if end:
        options["callbacks"] = [Deadline(end - 0.05 * (end - started))]
    return _train(
        Fitted(model, best.record), rows, options, 1 if old.needs.single_nodes else 0.5, "learning all rows"
    )


def update(fitted: Fitted, series: GraphSeries, given: int, options: dict[str, Any]) -> Fitted:
    """A new model that has learned the rows after the old one's. The series starts with the old one's nodes.

    Args:
        fitted: The old model, which stays as it is.
        series: The readings, after whatever the model remembers of earlier ones.
        given: The first row that is not from its memory, and so has covariates and edges.
        options: Those of the trainer.
    """
    old = Fitted.of(fitted.checkpoint()).model
    schema, newer = old.schema, _first_newer(old, series, given)
    origins = range(max(newer, schema.window), len(series))
    if not origins:
        raise ZgcError(f"An update needs more than {schema.window} steps. Give earlier rows too.")
    features = old.features(series.with_nodes(schema.node_ids), origins.start, quiet=True)
    tuning.tune(old, features, origins, len(series), 0.3, gently=True)
    if len(series.node_ids) > len(schema.node_ids):
        schema = schema.on_nodes_of(series, len(series))
    model = _successor(old, schema, series, anew=())
    model.bounds.widen(schema.target_values(model.tamed(series, quiet=True)))

    complete = not (schema.covariates or schema.changing_graph or len(schema.features) > len(schema.targets))
    first = 0 if complete else min(given + schema.window, max(len(series) - schema.horizon, 0))
    rate = _update_rate(old, series, newer, first)
    if not old.needs.single_nodes:
        first = max(first, len(series) - UPDATE_WINDOWS)
    rows = AllRows(series, schema, fitted.record["settings"].get("batch_size", 16), first)
    rows.newer = newer
    result = _train(Fitted(model, fitted.record), rows, options | {"max_epochs": 1}, rate, "update")
    result.model.memory = replace(result.model.memory, since=old.memory.since or result.model.memory.since)
    return result


def _first_newer(old: Model, series: GraphSeries, given: int) -> int:
    """The first row that the model has not learned. Without times, all given rows may be new."""
    newer = old.memory.unseen(series.index)
    if newer >= len(series) and not old.schema.frequency:
        return given
    if newer >= len(series) and len(series.node_ids) == len(old.schema.node_ids):
        until = str(old.memory.until).replace("T", " ")
        raise ZgcError(f"The model has learned the rows up to {until}, and none of these is newer.")
    return min(max(newer, 0), len(series) - 1)


def _update_rate(old: Model, series: GraphSeries, newer: int, first: int) -> float:
    """Lower where little is new, and where the rows from `first` on are little of all that the model knows.

    Otherwise daily updates would learn the last weeks by heart, and forget the rest.
    """
    since, earlier = old.memory.since, 0
    if since is not None and isinstance(since, str) == (series.times is not None):
        earlier = max(-row_of(series.index, since), 0)
    steps, known = earlier + len(series), len(old.schema.node_ids) / len(series.node_ids)
    news = 1 - known * (earlier + newer) / steps
    return UPDATE_RATE * min(news / MUCH_NEWS, 1) * (len(series) - first) / steps


def _successor(old: Model, schema: Schema, series: GraphSeries, anew: tuple[str, ...]) -> Model:
    """A model with the old one's state. Statistics named in `anew`, and new nodes', come from the series."""
    model = Model(schema, old.recipe)
    model.fit_statistics(series)
    if old.calibration.line.numel():
        model.calibration.line[:] = old.calibration.line.median(1, keepdim=True).values
    fresh = {name: tensor.clone() for name, tensor in model.state_dict().items() if name.startswith(anew)}
    overlay(model, old.state_dict() | fresh)
    return model


def _train(fitted: Fitted, rows: AllRows, options: dict[str, Any], rate: float, title: str) -> Fitted:
    forecaster = Forecaster.around(fitted)
    usual = forecaster.optimiser
    forecaster.optimiser = replace(usual, learning_rate=rate * usual.learning_rate, schedule="linear")
    with trainers.quiet():
        trainers.trainer_of(options | {"limit_val_batches": 0}, title).fit(forecaster, datamodule=rows)
    kept = {name: value for name, value in fitted.record["settings"].items() if name.startswith("optimiser.")}
    return Fitted(
        forecaster.model.cpu().eval(), forecaster.record | {"settings": forecaster.record["settings"] | kept}
    )
