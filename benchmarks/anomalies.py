"""Faults planted in the league's readings, and how many of them `anomalies` and a seasonal z-score miss."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import zgc_lightning as zgc
from benchmarks import league_tasks
from benchmarks.league_tasks import Task
from benchmarks.timing import header, row

TASKS = "pems08", "los_loop", "hangzhou_metro", "melbourne_pedestrians", "beijing_air"
LENGTHS = {"spike": 1, "level_shift": 24, "stuck": 12, "dead": 12, "event": 3}  # in steps
FAULTS = 300  # in a task
CELLS = 200_000  # after the cutoff, at most
APART = 48  # steps between the faults of one sensor


class Fault(NamedTuple):
    """Where one was planted. An event's first sensor is its centre."""

    kind: str
    rows: slice
    sensors: list[int]


def run() -> None:
    """The z-score gets the threshold at which it lists as many untouched readings as `anomalies` does."""
    columns = "Missed", "Missed by the z-score", "Ratio", "Right kind"
    header("Anomalies", "Task", "Listed when untouched", "Not as stuck or dead", *columns)
    outcomes = []
    for task in league_tasks.tasks(*TASKS):
        untouched, found = measure(task, league_tasks.fit(task))
        rates = (untouched != "").mean(), 1 - np.isin(untouched, ["", "stuck", "dead"]).mean()
        row(task.name, *(f"{rate:.2%}" for rate in rates), *summary(found))
        outcomes.append(found)
    header("Anomalies by kind", "Fault", *columns)
    for kind, found in (every := pd.concat(outcomes)).groupby("kind", sort=False):
        row(kind, *summary(found))
    row("all", *summary(every))


def summary(found: pd.DataFrame) -> list[str]:
    """The cells of a table's row."""
    missed, rival = 1 - found["caught"].mean(), 1 - found["by_z_score"].mean()
    right = found["right"][found["caught"]].mean()
    return [f"{missed:.0%}", f"{rival:.0%}", f"{missed / rival:.2f}" if rival else "-", f"{right:.0%}"]


def measure(task: Task, model: zgc.Predictor) -> tuple[np.ndarray, pd.DataFrame]:
    """The kind of each untouched reading, and for each fault who caught it."""
    clean = task.readings[: task.cutoff + CELLS // task.readings.shape[1]]
    faulty, faults = planted(clean, task.cutoff, model.schema.edge_index.numpy())
    known = clean.notna().to_numpy()[task.cutoff :]
    untouched, kinds = listed(task, model, clean)[task.cutoff :][known], listed(task, model, faulty)
    threshold = np.quantile(z_scores(task, clean)[task.cutoff :][known], (untouched == "").mean())
    by_z_score = z_scores(task, faulty) > threshold
    outcomes = []
    for kind, rows, sensors in faults:
        named = pd.Series(kinds[rows, sensors].ravel()).loc[lambda own: own != ""]
        outcomes.append((kind, len(named) > 0, by_z_score[rows, sensors].any(), kind in named.mode().array))
    return untouched, pd.DataFrame(outcomes, columns=["kind", "caught", "by_z_score", "right"])


def listed(task: Task, model: zgc.Predictor, table: pd.DataFrame) -> np.ndarray:
    """The kind of each cell from the cutoff on, which is empty where it is not listed."""
    given = league_tasks.known(task, len(table)) | {"readings": table[task.cutoff :]}
    kinds = model.anomalies(**given).pivot(index="time", columns="sensor", values="kind")
    return kinds.reindex(table.index, columns=table.columns).fillna("").to_numpy()


def z_scores(task: Task, table: pd.DataFrame) -> np.ndarray:
    """Each reading's distance from the mean of four earlier seasons, in deviations of its sensor and hour."""
    earlier = np.stack([table.shift(turn * task.season) for turn in range(1, 5)])
    errors = table - np.ma.masked_invalid(earlier).mean(0).filled(np.nan)
    before = errors[: task.cutoff]
    variances = (before**2).groupby(before.index.hour).mean() + 0.01 * before.var() + 1e-12
    return np.nan_to_num(abs(errors.to_numpy()) / np.sqrt(variances.loc[table.index.hour].to_numpy()))


def planted(table: pd.DataFrame, first: int, edges: np.ndarray) -> tuple[pd.DataFrame, list[Fault]]:
    """A copy with faults of each kind in turn, from a row on. An event is at a sensor and its neighbours."""
    random, values, spread = np.random.default_rng(0), table.to_numpy(copy=True), table[:first].std().array
    taken, faults = np.isnan(values), []
    for _ in range(100 * FAULTS):
        kind, length = list(LENGTHS.items())[len(faults) % len(LENGTHS)]
        start, centre = random.integers(first + 1, len(table) - length), random.integers(table.shape[1])
        around = edges[::-1][edges == centre] if kind == "event" else []
        rows, sensors = slice(start, start + length), list(dict.fromkeys([centre, *around]))
        if taken[start - 1 : rows.stop, sensors].any() or (kind == "event" and len(sensors) < 3):
            continue
        old, last = values[rows, sensors], values[start - 1, sensors]
        new = last if kind == "stuck" else 0 if kind == "dead" else moved(old, spread[sensors], random)
        if (old != new).mean() > 0.5 and (kind == "dead" or np.all(new)):
            values[rows, sensors], taken[start - APART : rows.stop + APART, sensors] = new, True
            faults.append(Fault(kind, rows, sensors))
        if len(faults) == FAULTS:
            break
    return pd.DataFrame(values, table.index, table.columns), faults


def moved(values: np.ndarray, spread: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Up or down by 0.5 to 2 times each sensor's standard deviation, and never below zero."""
    size = 2 ** random.uniform(-1, 1) * np.asarray(spread)
    size = size if (values % 1).any() else np.ceil(size)
    return values - size if random.random() < 0.5 and (values > size).all() else values + size
