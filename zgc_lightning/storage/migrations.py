"""Checkpoints and saved configs of earlier formats, in today's. No other module knows of those."""

from typing import Any

import pandas as pd
import torch

from zgc_lightning.data.schema import Schema
from zgc_lightning.features.calendar import WEEK, wall_clock
from zgc_lightning.model.calibration import INTERVAL, LEVELS, deviates

RENAMED = {
    "model.average.": "model.average.module.",
    "model.input_scaler.": "model.runner.input_scaler.",
    "model.target_scaler.": "model.runner.target_scaler.",
    "model.intervals.line": "model.calibration.line",
}
# The values of later options with which a network is what it was in format 1.
AS_IT_WAS = {"zgcnet": {"edges": False, "top_k": 0}, "graph_wavenet": {"top_k": 0}}


def checkpoint(saved: dict[str, Any]) -> dict[str, Any]:
    """Bring a checkpoint up to date, in place."""
    if saved["zgc"]["format"] == 1:
        _from_format_1(saved)
    return saved


def config(saved: dict[str, Any]) -> dict[str, Any]:
    """A run's saved settings. Those of format 1 are known by having no `final`."""
    if "final" in saved:
        return saved
    data, trainer = saved["data"], saved["trainer"]
    data["class_path"] = data["class_path"].removeprefix("zgc_lightning.cli.plugins.")
    arguments, devices = data.setdefault("init_args", {}), trainer.get("devices")
    if "batch_size" in arguments:  # it was for each device
        each = len(devices) if isinstance(devices, list) else devices if isinstance(devices, int) else 1
        arguments["batch_size"] *= max(each, 1) * trainer.get("num_nodes", 1)
    if data["class_path"] in ("table", "datamodules.table.TableDataModule"):
        arguments["missing_values"] = []  # no code for "missing" was looked for
    return saved | {"final": False}


def _from_format_1(saved: dict[str, Any]) -> None:
    old = saved["zgc"]
    recipe, schema, fit = old["arguments"], old["schema"], old["fit"]
    recipe["options"] |= AS_IT_WAS.get(recipe["network"], {})
    if formats := schema["file_format"]:
        table = formats["table"]
        table |= {"separator": ";" if table["decimal"] == "," else None, "decimal": table["decimal"] or "."}
        table |= {"year_first": False, "missing_values": []}
        formats["edges"] = {name: table[name] for name in ("day_first", "year_first", "decimal", "separator")}
        formats["graph"]["matrix_values"] = formats["graph"]["values"] or "weight"
    fit["settings"].pop("batch_size")  # it was for each device, and their number is not on record
    saved["zgc"] = {"format": 2, "recipe": recipe, "schema": schema, "memory": _memory(old), "fit": fit}
    saved["state_dict"] = _weights(saved["state_dict"], Schema.from_plain(schema), saved["global_step"])
    saved["callbacks"] = {
        name.replace("val_mae", "val_score"): state for name, state in saved.get("callbacks", {}).items()
    }


def _memory(old: dict[str, Any]) -> dict[str, Any]:
    """The typical week, which started on a Monday, as the week up to the last step that the fit saw."""
    until, week, schema = old["fit"]["seen_until"], old["typical"], old["schema"]
    if week is None:
        return {"until": until}
    last = pd.Timestamp(until)
    end = last.tz_convert(schema["timezone"]) if schema["timezone"] else last
    times = pd.date_range(
        end=end, periods=2 * len(week), freq=schema["frequency"], unit="us"
    )  # one may skip an hour
    return {"values": week[wall_clock(times) % WEEK // (WEEK // len(week))], "until": until}


def _weights(old: dict[str, torch.Tensor], schema: Schema, step: int) -> dict[str, torch.Tensor]:
    """There were no bounds and no limits, and of the quantiles only the interval's."""
    weights = {}
    for name, tensor in old.items():
        before = next((start for start in RENAMED if name.startswith(start)), "")
        weights[name.replace(before, RENAMED[before], 1) if before else name] = tensor
    lower, upper = weights.pop("model.intervals.quantiles")
    ratios = (deviate / deviates(INTERVAL)[1] for deviate in deviates(LEVELS))
    ends, targets = torch.tensor([-torch.inf, torch.inf]), len(schema.targets)
    weights["model.calibration.scores"] = torch.stack(
        [upper * ratio if ratio > 0 else lower * -ratio for ratio in ratios]
    )
    weights["model.limits"] = ends.view(2, 1, 1).repeat(1, len(schema.node_ids), len(schema.features))
    weights["model.bounds.ends"] = ends.view(2, 1).repeat(1, targets)
    weights["model.bounds.whole"], weights["model.blend"] = (
        torch.zeros(targets, dtype=torch.bool),
        torch.ones(1),
    )
    if any(name.startswith("model.average.") for name in weights):
        weights["model.average.n_averaged"] = torch.tensor(step)
    return weights
