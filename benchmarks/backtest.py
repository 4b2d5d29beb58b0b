"""The time of a backtest after its fit."""

import pandas as pd

from benchmarks import league_tasks
from benchmarks.timing import header, row, show, side_by_side
from zgc_lightning.evaluation.backtest import roll

ORIGINS = 1000


def run() -> None:
    """All that `zgc.backtest` does once it has its model: forecasts, intervals, baselines and both tables."""
    header("Backtest", "Data", "Origins", "Steps between them", "Forecast rows", "After the fit")
    (task,) = league_tasks.tasks("pems08")
    model, start = league_tasks.fit(task), task.readings.index[task.cutoff]
    for every in (1, 3):
        series = model.read(task.readings[: task.cutoff + every * (ORIGINS - 1) + task.horizon])

        def work(series=series, every=every) -> pd.DataFrame:
            return roll(series, lambda _: model.model, task.horizon, start, every, None).forecasts

        forecasts = work()
        (seconds,) = side_by_side(work, repeats=3, warm=False)
        row("PeMSD8", f"{forecasts['origin'].nunique():,}", every, f"{len(forecasts):,}", show(seconds))
