"""Whether the data and the settings at hand are those that a checkpoint was trained with."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries, digest
from zgc_lightning.data.splits import Splits
from zgc_lightning.errors import ZgcError, some


def describe_fit(
    series: GraphSeries, schema: Schema, splits: Splits, settings: dict[str, Any]
) -> dict[str, Any]:
    """The rows that a fit sees, and the settings that a resumed fit must keep."""
    seen, times = splits.spans["validation"].stop, series.times
    return {
        "seen_steps": seen,
        "seen_until": None if times is None else times[seen - 1].isoformat(),
        "settings": settings
        | {"training steps": splits.spans["training"].stop, "steps before the test span": seen},
    } | fingerprints(series, schema, seen)


def fingerprints(series: GraphSeries, schema: Schema, steps: int) -> dict[str, str]:
    """Digests of the first steps: of the readings and edges, and of the edges' weights and the covariates."""
    graphs = (series.snapshots or [])[:steps]
    readings = (
        _comparable(values[:steps]) for values in (series.select(schema.inputs), schema.target_values(series))
    )
    further = [graph.edge_weight.astype(np.float32) for graph in graphs]
    further += [_comparable(one.numbers(series.covariates[one.name])[:steps]) for one in schema.covariates]
    start = "" if series.times is None else series.times[0].isoformat()
    return {
        "fingerprint": digest(chain(readings, (graph.edge_index for graph in graphs)), start),
        "further": digest(further),
    }


def require_same_model(
    saved: dict[str, Any], now: dict[str, Any], images: bool, resuming: bool = False
) -> None:
    """Name every difference between a checkpoint's `zgc` entry and that of the model at hand.

    A setting that the checkpoint lacks is newer than it is, and makes no difference.
    """

    def settings(entry: dict[str, Any]) -> dict[str, Any]:
        recipe = dict(entry["recipe"])
        options = recipe.pop("options")
        return (
            recipe
            | options
            | Schema.from_plain(entry["schema"]).comparable(images)
            | (entry["fit"]["settings"] if resuming else {})
        )

    _refuse(_differences(settings(saved), settings(now)))


def require_unseen(
    fit: dict[str, Any], series: GraphSeries, schema: Schema, splits: Splits, split: str
) -> None:
    """Scoring takes the series of the fit, perhaps with rows added, or a series wholly after it."""
    times, until = series.times, fit["seen_until"] and pd.Timestamp(fit["seen_until"])
    if (
        split != "training"
        and times is not None
        and until
        and (times.tz is None) == (until.tz is None)
        and times[0] > until
    ):
        return
    used = {"training": 0, "validation": fit["settings"]["training steps"], "test": fit["seen_steps"]}
    start, found = splits.spans[split].start, fingerprints(series, schema, fit["seen_steps"])
    same = all(fit.get(name, value) == value for name, value in found.items())
    if used["validation"] == used["test"] and (not same or start < used["test"]):
        raise ZgcError(
            "The checkpoint has learned from all its rows, so it cannot be scored or resumed on them. "
            "Use the run's best.ckpt or last.ckpt, later readings, or `zgc backtest`."
        )
    if not same:
        _refuse(
            [
                f"the readings or times, edges or covariates of the first {fit['seen_steps']} steps are not "
                "those it was fitted on"
            ]
        )
    if start < used[split]:
        _refuse([f"the {split} span starts at step {start}, but the fit used steps up to {used[split]}"])


def _comparable(values: np.ndarray) -> np.ndarray:
    gaps = np.isnan(values)
    return np.where(gaps, np.float32(np.inf), values) if gaps.any() else values


def _refuse(found: list[str]) -> None:
    if found:
        raise ZgcError(
            f"The checkpoint does not fit: {'; '.join(found[:6])}. Use the run's own data and settings, "
            "or start a new fit."
        )


def _differences(saved: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """A phrase for each setting that is not what it was."""
    found = []
    for name, old in saved.items():
        new = now.get(name)
        if isinstance(old, Tensor) and isinstance(new, Tensor):
            if old.shape != new.shape or not torch.allclose(old, new, rtol=1e-4 * old.is_floating_point()):
                found.append(f"the graph's {name} differs")
        elif name == "node_ids" and old != new:
            found.append(f"the sensors differ in {some(sorted(set(old) ^ set(now[name]))) or 'their order'}")
        elif old != new:
            found.append(f"{name} was {old!r} and is now {new!r}")
    return found
