"""An update beside a full refit: their times, and their errors on the rows that follow."""

import time
from collections.abc import Callable
from functools import partial

import zgc_lightning as zgc
from benchmarks import league_tasks
from benchmarks.timing import header, row, show

TASKS = "los_loop", "hangzhou_metro", "melbourne_pedestrians"
OLD = 0.8  # the share of the rows before the cutoff that the old model has learned


def run() -> None:
    """Both get all rows before the cutoff. A second update gets only those that the old model lacks."""
    columns = "Refit", "Update", "Share", "Refit's MAE", "Old model's", "Update's", "From the new rows alone"
    header("Update", "Task", *columns)
    for task in league_tasks.tasks(*TASKS):
        rows, tables = int(OLD * task.cutoff), league_tasks.known(task, task.cutoff)
        old = league_tasks.fit(task, **league_tasks.known(task, rows))
        refit, slow = timed(partial(league_tasks.fit, task))
        update, quick = timed(partial(old.update, **tables))
        alone = old.update(**tables | {"readings": tables["readings"][rows:]})
        mae, *others = (league_tasks.score(task, model)["mae"] for model in (refit, old, update, alone))
        times = show(slow), show(quick), f"{quick / slow:.0%}"
        row(task.name, *times, f"{mae:#.4g}", *(f"{other / mae - 1:+.1%}" for other in others))


def timed(work: Callable[[], zgc.Predictor]) -> tuple[zgc.Predictor, float]:
    """A model, and the seconds that it took."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start
