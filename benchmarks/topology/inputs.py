"""Topology as past covariates of the default forecaster, by the league's protocol."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks import league_tasks
from benchmarks.league_tasks import Task
from benchmarks.topology import features
from benchmarks.topology.outcomes import ARMS, CHEAP, SEEDS, SHUFFLED, WITHOUT, Outcome
from zgc_lightning.topology import Track, track

TASKS = "covid_england", "covid_italy", "tennis_rg17", "chickenpox_hungary", "flu_us_states"


def outcomes(names: tuple[str, ...] = TASKS) -> Iterator[Outcome]:
    """Each task's MAE at each origin, over that of the forecaster as it is."""
    for task in league_tasks.tasks(*names):
        found = track_of(task)
        errors = {
            arm: np.array([_errors(task, _covariates(task, found, arm, seed), seed) for seed in SEEDS])
            for arm in ARMS
        }
        relative = {arm: values / errors[WITHOUT].mean() for arm, values in errors.items()}
        spacing = np.diff(list(task.cells)).mean()
        block = min(int(np.ceil(task.horizon / spacing)), len(task.cells) // 3)
        yield Outcome(f"Forecasts of `{task.name}`", "Relative MAE", relative, block)


def track_of(task: Task) -> Track:
    """The task's own graphs, or its fixed graph filtered by the readings, up to the last origin."""
    last = len(task.readings) - 1
    graph, nodes = task.graph(last), task.readings.columns
    if "time" in graph:
        found = track(graph, nodes=nodes)
    else:
        found = track(graph[["from", "to"]], nodes=nodes, readings=task.readings[:last])
    assert found.times.equals(task.readings.index[:last])
    return found


def _covariates(task: Task, found: Track, arm: str, seed: int) -> list[pd.DataFrame]:
    """A table for the whole graph and one for the nodes. Shuffled, a step has any training step's values."""
    if arm == WITHOUT:
        return []
    if arm == CHEAP:
        whole, own = features.cheap(found), features.node_cheap(found)
    else:
        whole, own = features.topology(found), features.node_topology(found, task.cutoff)
    if arm == SHUFFLED:
        steps = np.random.default_rng(seed).integers(task.cutoff, size=len(whole))
        whole, own = whole.iloc[steps], own[steps]
    cells = pd.MultiIndex.from_product([found.times, found.labels], names=["time", "sensor"])
    tables = whole.set_index(found.times.rename("time")), pd.DataFrame(own.reshape(-1, 2), cells, ["a", "b"])
    return [np.log1p(one).reset_index() for one in tables]


def _errors(task: Task, covariates: list[pd.DataFrame], seed: int) -> list[float]:
    def known(row: int) -> dict[str, list[pd.DataFrame]]:
        past = [one[one["time"] < task.readings.index[row]] for one in covariates]
        return {"past_covariates": past} if past else {}

    model, errors = league_tasks.fit(task, **known(task.cutoff), seed=seed), []
    for row, sensors in task.cells.items():
        forecast = model.forecast(**league_tasks.known(task, row), **known(row))
        wide = forecast.pivot(index="time", columns="sensor", values="forecast")[sensors]
        errors.append(np.nanmean(np.abs(wide.to_numpy() - task.readings[sensors][row:][: task.horizon])))
    return errors
