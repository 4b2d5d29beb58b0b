"""One forecast for all sensors of each league task, beside Chronos-2."""

from functools import cache, partial
from unittest.mock import patch

from benchmarks import league_tasks
from benchmarks.timing import header, row, show, side_by_side

SENSORS = 24  # that Chronos-2 is timed on. Its time is scaled up from there.


def run() -> None:
    """Both start from DataFrames and a loaded model. A brief fit is as fast to forecast with."""
    from chronos import Chronos2Pipeline

    header("A forecast for all sensors", "Task", "Sensors", "zgc", "Chronos-2", "Ratio")
    peers = league_tasks.module("peers")
    with patch.object(Chronos2Pipeline, "from_pretrained", cache(Chronos2Pipeline.from_pretrained)):
        for task in league_tasks.tasks():
            model = league_tasks.fit(task, max_epochs=1, limit_train_batches=1)
            origin, sensors = max(task.cells), list(task.readings.columns)
            task.cells = {origin: sensors[:SENSORS]}
            covariates = peers.covariates(task)
            with patch.object(peers, "covariates", return_value=covariates):
                forecast = partial(model.forecast, **league_tasks.known(task, origin))
                own, theirs = side_by_side(forecast, partial(peers.chronos2, task), repeats=1)
            theirs *= max(len(sensors) / SENSORS, 1)
            row(task.name, f"{len(sensors):,}", show(own), show(theirs), f"{theirs / own:.0f}x")
