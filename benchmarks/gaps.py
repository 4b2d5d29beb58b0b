"""Blocks hidden in the league's readings, filled by `impute`, by interpolation and by the seasonal mean."""

import numpy as np
import pandas as pd

import zgc_lightning as zgc
from benchmarks import league_tasks
from benchmarks.league_tasks import Task
from benchmarks.timing import header, row

HOUR, DAY, WEEK = (pd.Timedelta(hours=hours) for hours in (1, 24, 168))
SHARE = 0.05  # of the cells after the cutoff that are hidden


def run() -> None:
    """Every task with a reading each hour or more often. The weights play no part, so the fit is one step."""
    header("Gaps", "Task", "`impute`", "Interpolation", "Seasonal mean", "Ratio to the better")
    for task in league_tasks.tasks():
        if task.readings.index[1] - task.readings.index[0] <= HOUR:
            own, *rivals = measure(task, league_tasks.fit(task, max_epochs=1, limit_train_batches=1))
            row(task.name, *(f"{mae:#.3g}".rstrip(".") for mae in (own, *rivals)), f"{own / min(rivals):.2f}")


def measure(task: Task, model: zgc.Predictor) -> tuple[float, float, float]:
    """The MAEs on the hidden cells. The seasonal mean is the daily or the weekly one, whichever is better."""
    table, hidden = task.readings, blocks(task)
    gappy = table.mask(hidden)

    def mae(filled: pd.DataFrame) -> float:
        return float(np.nanmean(abs(filled - table).to_numpy()[hidden]))

    own = model.impute(**league_tasks.known(task, len(table) - task.horizon) | {"readings": gappy})
    line = gappy.interpolate(limit_direction="both")
    return (
        mae(own),
        mae(line),
        min(mae(seasonal_mean(gappy, period).fillna(gappy.mean())) for period in (DAY, WEEK)),
    )


def blocks(task: Task) -> np.ndarray:
    """A mask of blocks of 2 to 24 hours, each at one sensor, after the cutoff."""
    random, (steps, sensors) = np.random.default_rng(0), task.readings.shape
    hidden, per_hour = np.zeros((steps, sensors), bool), HOUR // task.readings.index.diff()[1]
    while hidden[task.cutoff :].mean() < SHARE:
        length = random.integers(2 * per_hour, 24 * per_hour + 1)
        start = random.integers(task.cutoff, steps - length)
        hidden[start : start + length, random.integers(sensors)] = True
    return hidden


def seasonal_mean(table: pd.DataFrame, period: pd.Timedelta) -> pd.DataFrame:
    """The mean at the same time of the four seasons before and the four after."""
    phase = (table.index - table.index[0]) % period
    return table.groupby(phase).rolling(9, min_periods=1, center=True).mean().droplevel(0).sort_index()
