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
    """Both get all rows before the cutoff, and are scored by the league's protocol."""
    header("Update", "Task", "Refit", "Update", "Share", "MAE: old", "refit", "update", "Update over refit")
    for task in league_tasks.tasks(*TASKS):
        old = league_tasks.fit(task, **league_tasks.known(task, int(OLD * task.cutoff)))
        refit, slow = timed(partial(league_tasks.fit, task))
        update, quick = timed(partial(old.update, **league_tasks.known(task, task.cutoff)))
        maes = [league_tasks.score(task, model)["mae"] for model in (old, refit, update)]
        times = show(slow), show(quick), f"{quick / slow:.0%}"
        row(task.name, *times, *(f"{mae:#.4g}" for mae in maes), f"{maes[2] / maes[1] - 1:+.1%}")


def timed(work: Callable[[], zgc.Predictor]) -> tuple[zgc.Predictor, float]:
    """A model, and the seconds that it took."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start
