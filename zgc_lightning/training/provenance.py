"""Whether the data and the settings at hand are those that a checkpoint was trained with."""

from dataclasses import asdict
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from zgc_lightning.data.module import GraphDataModule
from zgc_lightning.data.schema import Schema
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.training.optimisers import Optimiser


def describe_fit(data: GraphDataModule, optimiser: Optimiser, loss: str) -> dict[str, Any]:
    """The rows that a fit sees, and the settings that a resumed fit must keep."""
    seen, times = data.spans["validation"].stop, data.series.times
    settings = {f"optimiser.{name}": value for name, value in asdict(optimiser).items()}
    names = "batch_size", "neighbours", "noise_variance", "noise_share", "shuffle_images"
    return {
        "seen_steps": seen,
        "seen_until": None if times is None else times[seen - 1].isoformat(),
        "fingerprint": data.fingerprint(seen),
        "settings": settings
        | {name: getattr(data, name) for name in names}
        | {"loss": loss, "training steps": data.spans["training"].stop, "steps before the test span": seen},
    }


def require_fit(saved: dict[str, Any], now: dict[str, Any], data: GraphDataModule, split: str) -> None:
    """Name every difference between a checkpoint's `zgc` entry and that of the model at hand."""

    def settings(entry: dict[str, Any], schema: Schema) -> dict[str, Any]:
        arguments = dict(entry["arguments"])
        options = arguments.pop("options")
        return arguments | options | schema.comparable(bool(options.get("zigzag")))

    found = _differences(settings(saved, Schema.from_plain(saved["schema"])), settings(now, data.schema))
    if split == "training":
        found += _differences(saved["fit"]["settings"], now["fit"]["settings"])
    if found := found or _unfit_rows(saved["fit"], data, split):
        raise ZgcError(
            f"The checkpoint does not fit: {'; '.join(found[:6])}. "
            "Use the run's own data and settings, or start a new fit."
        )


def _unfit_rows(fit: dict[str, Any], data: GraphDataModule, split: str) -> list[str]:
    """Why a split cannot be scored or trained on, if it cannot.

    Scoring takes the series of the fit, perhaps with rows added, or a series wholly after it.
    """
    times, until = data.series.times, fit["seen_until"] and pd.Timestamp(fit["seen_until"])
    comparable = times is not None and until and (times.tz is None) == (until.tz is None)
    if split != "training" and comparable and times is not None and times[0] > until:
        return []
    if data.fingerprint(fit["seen_steps"]) != fit["fingerprint"]:
        return [
            f"the readings or times of the first {fit['seen_steps']} steps are not those it was fitted on"
        ]
    used = {"training": 0, "validation": fit["settings"]["training steps"], "test": fit["seen_steps"]}
    if (start := data.spans[split].start) < used[split]:
        return [f"the {split} span starts at step {start}, but the fit used steps up to {used[split]}"]
    return []


def _differences(saved: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """A phrase for each setting that is not what it was."""
    found = []
    for name in saved | now:
        old, new = saved.get(name), now.get(name)
        if isinstance(old, Tensor) and isinstance(new, Tensor):
            if old.shape != new.shape or not torch.allclose(old, new, rtol=1e-4 * old.is_floating_point()):
                found.append(f"the graph's {name} differs")
        elif name == "node_ids" and old != new:
            changed = sorted(set(saved[name]) ^ set(now[name]))
            found.append(f"the sensors differ in {some(changed) or 'their order'}")
        elif old != new:
            found.append(f"{name} was {old!r} and is now {new!r}")
    return found
