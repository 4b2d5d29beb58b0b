"""A whole fit, and a score."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from zgc_lightning import limits
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.model.model import takes_single_nodes
from zgc_lightning.networks import registry
from zgc_lightning.storage import checkpoints
from zgc_lightning.storage.checkpoints import Fitted
from zgc_lightning.training import refitting, trainers
from zgc_lightning.training.callbacks import Deadline
from zgc_lightning.training.job import Job
from zgc_lightning.training.tracking import RunLogger

CARRIED = (
    "accelerator",
    "strategy",
    "devices",
    "num_nodes",
    "precision",
    "limit_train_batches",
    "gradient_clip_val",
    "enable_progress_bar",
)


def prepare(job: Job) -> None:
    """Get the data and build the model, so that what fails there fails before other processes start."""
    data = job.datamodule
    data.download()
    if not takes_single_nodes(registry.network_class(job.model.recipe.network)):
        limits.require_whole_graph(len(data.series.node_ids))
    job.model.build(data)


def fit(job: Job, announce: Callable[[], None] = lambda: None) -> Fitted:
    """Train, and return the best model or else the final one. `announce` is called once the data is read."""
    trainer, data, limit = job.trainer, job.datamodule, job.config.time_limit
    if _is_first_on_its_machine():
        prepare(job)
        announce()
    end = job.started + limit if limit else None
    if end:
        now = time.perf_counter()
        data.effort = min(max(end - now, 1) / 25, 1)
        trainer.callbacks.insert(0, Deadline(now + (end - now) * (0.28 if job.final else 0.85)))  # type: ignore[attr-defined]
    with session(job):
        trainer.fit(job.model, datamodule=data, ckpt_path=job.checkpoint)
        best = job.recorder.best_checkpoint()
        fitted = Fitted.of(best) if best else job.model.fitted
        if job.final and not trainer.fast_dev_run:  # type: ignore[attr-defined]
            vars(job.model).pop("batches", None)
            torch.manual_seed(int(job.config.seed_everything or 0) + 1)
            options = {name: job.trainer_options[name] for name in CARRIED}
            fitted = refitting.finish(
                fitted,
                data,
                max(len(job.recorder.rows), 1) if not end else trainer.max_epochs or 1,
                options,
                end,
            )
            if job.recorder.run and trainer.is_global_zero:
                checkpoints.write(fitted.checkpoint(), job.run.checkpoint("final"))
    return fitted


def fit_on(job: Job, series: GraphSeries) -> Fitted:
    """The final model of a job's settings on another series, such as its own start. It stores nothing."""
    own = Job("fit", [f"--config={job.dump(job.run)}", "--final=true"], stored=False)
    vars(own.datamodule)["series"] = series
    return fit(own)


def score(job: Job) -> dict[str, Any]:
    """Validate or test the job's checkpoint, within a `session`."""
    assert job.checkpoint is not None
    if _is_first_on_its_machine():
        prepare(job)
    with trainers.quiet():
        getattr(job.trainer, job.command)(
            job.model, datamodule=job.datamodule, ckpt_path=job.checkpoint, verbose=False
        )
    return job.model.results | {"checkpoint": job.checkpoint.name}


@contextmanager
def session(job: Job) -> Iterator[None]:
    """Close the W&B run at the end, as failed if need be."""
    status = 1
    try:
        with trainers.quiet():
            yield
        status = 0
    finally:
        if isinstance(job.trainer.logger, RunLogger):
            job.trainer.logger.close(status)


def _is_first_on_its_machine() -> bool:
    return os.environ.get("LOCAL_RANK", os.environ.get("SLURM_LOCALID", "0")) == "0"
