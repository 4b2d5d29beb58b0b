"""The league's tasks, from the folder that `ZGC_LEAGUE_DIR` names. docs/results.md describes them."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

import zgc_lightning as zgc

Task = Any  # as the folder's league.py defines it


def module(name: str) -> ModuleType:
    """One of the folder's scripts: `league` has the tasks and the scorer, and `peers` the other models."""
    if "ZGC_LEAGUE_DIR" not in os.environ:
        raise SystemExit("Set ZGC_LEAGUE_DIR to the league's folder.")
    sys.dont_write_bytecode = True
    if os.environ["ZGC_LEAGUE_DIR"] not in sys.path:
        sys.path.append(os.environ["ZGC_LEAGUE_DIR"])
    return import_module(name)


def tasks(*names: str, early: bool = False) -> list[Task]:
    """All tasks, or the named ones. `early` ones end at their cutoff: choose settings on those."""
    chosen = [task for task in module("league").tasks() if task.name in names or not names]
    for task in chosen if early else []:
        task.readings = task.readings[: task.cutoff]
    return chosen


def peer_scores() -> dict[str, dict[str, dict[str, float]]]:
    """By task, peer and measure."""
    return json.loads((Path(module("league").ROOT) / "scores.json").read_text())


def known(task: Task, row: int) -> dict[str, Any]:
    """The readings, the graph and the covariates that are known before a row, as keywords."""
    tables = {"readings": task.readings[:row], "graph": task.graph(row)}
    return tables | ({f"{task.covariates}_covariates": task.known_covariates(row)} if task.covariates else {})


def fit(task: Task, **options: Any) -> zgc.Predictor:
    """A default fit on the rows before the cutoff."""
    return zgc.fit(**known(task, task.cutoff) | options, horizon=task.horizon, enable_progress_bar=False)


def score(task: Task, model: zgc.Predictor) -> dict[str, float]:
    """MAE, pinball loss and coverage on the task's cells, with no refit."""
    parts = [
        model.forecast(**known(task, row)).query("sensor in @sensors").assign(origin=row)
        for row, sensors in task.cells.items()
    ]
    return task.score(pd.concat(parts))
