"""The time of a backtest after its fit."""

from benchmarks import league_tasks
from benchmarks.timing import header, row, show, side_by_side
from zgc_lightning.evaluation.backtest import Backtest, roll

ORIGINS, EVERY = 1000, 3


def run() -> None:
    """All that `zgc.backtest` does once it has its model: forecasts, intervals, baselines and both tables."""
    header("Backtest", "Data", "Origins", "Forecast rows", "After the fit")
    (task,) = league_tasks.tasks("pems08")
    model, start = league_tasks.fit(task), task.readings.index[task.cutoff]
    series = model.read(task.readings[: task.cutoff + EVERY * (ORIGINS - 1) + task.horizon])

    def work() -> Backtest:
        return roll(series, lambda _: model.model, task.horizon, start, EVERY, None)

    forecasts = work().forecasts
    (seconds,) = side_by_side(work, repeats=3, warm=False)
    row("PeMSD8", f"{forecasts['origin'].nunique():,}", f"{len(forecasts):,}", show(seconds))
