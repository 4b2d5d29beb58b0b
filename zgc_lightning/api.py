"""`fit`, `load` and `backtest`. The command line parses, calls these and prints."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zgc_lightning.errors import warn
from zgc_lightning.predictor import Predictor
from zgc_lightning.storage import checkpoints
from zgc_lightning.storage import runs as run_folders

if TYPE_CHECKING:
    from zgc_lightning.evaluation.backtest import Backtest
    from zgc_lightning.training.job import Job


def fit(
    readings: Any = None,
    graph: Any = None,
    horizon: int | None = None,
    past_covariates: Any = None,
    future_covariates: Any = None,
    static_covariates: Any = None,
    holidays: Any = None,
    time_limit: float | None = None,
    **settings: Any,
) -> Predictor:
    """Fit as `zgc fit --config configs/table.yaml` does, and return the model that has learned every row.

    Args:
        readings: A wide or long table (pandas or Polars), files of such, or a `GraphSeries`.
        graph: An edge list, a dated edge list, a matrix or coordinates.
        horizon: How many steps are forecast. The default is 12.
        past_covariates: Names of the readings' columns, or tables of a time, perhaps a sensor, and values.
        future_covariates: Likewise, for those that are known over the horizon.
        static_covariates: Names of the readings' columns, or a table of a sensor and values.
        holidays: A country's code such as DE-BY, or dates.
        time_limit: Seconds that the fit may take.
        settings: `config`, `seed`, `runs` and any key of a config, as in `timezone="Europe/Berlin"`,
            `max_epochs=6` or `model={"network": "stgcn"}`. Nothing is written unless `runs` names a folder
            or `logger` is true.
    """
    started = time.perf_counter()
    from zgc_lightning.training.keywords import job_of

    given = {
        "past_covariates": past_covariates,
        "future_covariates": future_covariates,
        "static_covariates": static_covariates,
    }
    given |= {
        "readings": readings,
        "graph": graph,
        "horizon": horizon,
        "holidays": holidays,
        "time_limit": time_limit,
    }
    with job_of(
        "fit", {name: value for name, value in given.items() if value is not None} | settings, started
    ) as job:
        return run(job, lambda: _warn_of_notes(job))


def load(
    run_or_checkpoint: str | os.PathLike[str] | None = None,
    runs: str | os.PathLike[str] = run_folders.ROOT,
    network: str | None = None,
) -> Predictor:
    """Open a saved model.

    Args:
        run_or_checkpoint: A file; `best`, `last` or `final` of the newest run; or a run's name or folder.
            A run gives its final model if it has one, and the default is the newest run.
        runs: The folder of run folders.
        network: The class path of your own network, if it is not registered. A checkpoint cannot have code
            imported.
    """
    return Predictor(
        checkpoints.load(run_folders.find_checkpoint(run_or_checkpoint, "final", Path(runs)), network)
    )


def backtest(
    readings: Any = None, start: Any = None, every: Any = None, refit: Any = None, **settings: Any
) -> Backtest:
    """Forecast from many past origins, each with only what was known by then, and score that.

    Args:
        readings: As in `fit`.
        start: The time of the first forecast's first step. The default is the start of the last fifth.
        every: The time between origins, such as 1D, or a number of steps. The default is the horizon.
        refit: The time between fits, likewise. The default is one fit.
        settings: The other arguments of `fit`.
    """
    from zgc_lightning.training.keywords import job_of

    with job_of("backtest", settings | ({} if readings is None else {"readings": readings})) as job:
        return run_backtest(job, start, every, refit, lambda: _warn_of_notes(job))


def run(job: Job, announce: Callable[[], None] = lambda: None) -> Predictor:
    """Fit a job. `announce` is called once its data is read."""
    from zgc_lightning.training import fitting

    return Predictor(fitting.fit(job, announce))


def run_backtest(
    job: Job, start: Any, every: Any, refit: Any, announce: Callable[[], None] = lambda: None
) -> Backtest:
    """Backtest a job's settings on its data. `announce` is called once that is read."""
    from zgc_lightning.evaluation.backtest import roll
    from zgc_lightning.training import fitting

    job.datamodule.download()
    series = job.datamodule.series
    announce()
    return roll(
        series,
        lambda rows: fitting.fit_on(job, series.rows(0, rows)).model,
        job.datamodule.horizon,
        start,
        every,
        refit,
    )


def _warn_of_notes(job: Job) -> None:
    if notes := job.datamodule.series.notes:
        warn(f"Left out: {'; '.join(notes)}.")
