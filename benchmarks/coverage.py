"""Whether the 90% intervals hold through lockdowns and epidemic waves, with one fit and no refit."""

import numpy as np
import pandas as pd

import zgc_lightning as zgc
from benchmarks import league_tasks
from benchmarks.timing import header, row

SPANS = {  # the first forecast's first step, and the last reading
    "melbourne_pedestrians": ("2021-05-01", "2022-01-31"),
    "covid_us_counties": ("2020-05-20", "2020-09-15"),
    "covid_italy": ("2020-03-25", "2020-05-12"),
    "covid_england": ("2020-04-10", "2020-05-12"),
}


def run() -> None:
    """A forecast starts each day."""
    header("Coverage", "Task", "Forecasts start", "First third", "Second third", "Last third")
    for task in league_tasks.tasks(*SPANS):
        start, end = SPANS[task.name]
        graph = task.graph(len(task.readings) - 1)
        forecasts = zgc.backtest(
            task.readings[:end], start, "1D", graph=graph, horizon=task.horizon, enable_progress_bar=False
        ).forecasts
        span = f"{forecasts['origin'].min():%Y-%m-%d} to {forecasts['origin'].max():%Y-%m-%d}"
        row(task.name, span, *(f"{share:.1%}" for share in by_third(forecasts)))


def by_third(forecasts: pd.DataFrame) -> list[float]:
    """The share of the readings that are held, over each third of the origins."""
    known = forecasts.dropna(subset="actual")
    held = known["actual"].between(known["lower"], known["upper"])
    return [held[known["origin"].isin(part)].mean() for part in np.array_split(known["origin"].unique(), 3)]
