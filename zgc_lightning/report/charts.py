"""The numbers that the page's script draws."""

from typing import Any

import numpy as np
import pandas as pd

from zgc_lightning.report import figures, text
from zgc_lightning.report.findings import Findings

PICKED = 4000  # sensors that have a curve, at most
POINTS = 700_000  # that all their curves may have
EDGES = 8000  # that are drawn
WEEKDAYS = "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"


def charts(found: Findings) -> dict[str, Any]:
    """As plain values. A chart that the data does not allow is None."""
    steps = found.scores[found.scores["by"] == "step"][: found.model.schema.horizon]
    return {
        "names": found.names,
        "sensors": _columns(found.sensors, "mae", "rival", "bias", "coverage"),
        "steps": _columns(steps, "mae", "last_value", "seasonal", "bias"),
        "hours": _by_hour(found),
        "drawing": _drawing(found) if len(found.names) > 1 else None,
        "curves": None if isinstance(found.coming, str) else _curves(found, found.coming),
        "epochs": None if found.epochs is None else _columns(found.epochs, "epoch", "train_loss", "val_mae"),
    }


def _drawing(found: Findings) -> dict[str, Any]:
    """The heaviest edges, and the sensors' coordinates or else a layout."""
    graph, schema = found.data.series.graph, found.model.schema
    edges = schema.edge_index.numpy()
    heaviest = np.sort(edges[:, np.argsort(-schema.edge_weight.numpy())[: 2 * EDGES]], 0)
    given = graph.places[:, :2] if graph and graph.places is not None and graph.places.shape[1] > 1 else None
    return {
        "places": _plain(figures.layout(edges, len(found.names)) if given is None else given - given.mean(0)),
        "edges": np.unique(heaviest, axis=1)[:, :EDGES].T.tolist(),
        "map": given is not None,
    }


def _by_hour(found: Findings) -> dict[str, Any] | None:
    """By the hour of the day, or for daily readings by the weekday."""
    times, outcomes = found.data.series.times, found.outcomes
    if times is None or times[1] - times[0] > pd.Timedelta(days=3):
        return None
    errors = (outcomes.forecast - outcomes.actual)[..., 0]
    when = times[(outcomes.origins[:, None] + np.arange(errors.shape[1])).ravel().clip(max=len(times) - 1)]
    hourly = times.hour.nunique() > 1
    cells = {"mae": abs(errors), "bias": errors, "count": ~np.isnan(errors)}
    sums = pd.DataFrame({name: np.nansum(values, 2).ravel() for name, values in cells.items()})
    sums = sums.groupby(when.hour if hourly else when.day_of_week).sum()
    labels = [f"{key}:00" if hourly else WEEKDAYS[key] for key in sums.index]
    means = _columns(sums.div(sums["count"], axis=0), "mae", "bias")
    return {"title": "hour" if hourly else "weekday", "labels": labels} | means


def _curves(found: Findings, coming: pd.DataFrame) -> dict[str, Any]:
    """The last readings and the coming forecast of each sensor, or of those with the largest errors."""
    series, model, horizon = found.data.series, found.model, found.model.schema.horizon
    worst = found.sensors["mae"].sort_values(ascending=False).index
    nodes, ahead = np.sort(worst[: min(PICKED, POINTS // (5 * horizon))]), pd.Index(coming["time"].unique())
    stop = int((series.index < ahead[0]).sum())
    steps = max(min(max(4 * horizon, 96), POINTS // len(nodes) - 3 * horizon), 2 * horizon)
    past = model.tamed(series.rows(max(stop - steps, 0), stop), quiet=True)
    parts = {name: coming[name].to_numpy().reshape(horizon, -1) for name in ("forecast", "lower", "upper")}
    parts["past"] = model.schema.target_values(past)[..., 0]
    curves = {name: _plain(values[:, nodes].T) for name, values in parts.items()}
    return {"nodes": nodes.tolist(), "times": text.time_labels(past.index.append(ahead))} | curves


def _columns(table: pd.DataFrame, *names: str) -> dict[str, Any]:
    return {name: _plain(table[name]) for name in names}


def _plain(values: Any) -> Any:
    """Nested lists of numbers with five digits, and None for NaN."""
    array = np.asarray(values, float)
    short = [float(f"{value:.5g}") if abs(value) < np.inf else None for value in array.ravel().tolist()]
    return np.array(short, object).reshape(array.shape).tolist()
