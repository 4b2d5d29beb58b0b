"""Python's keyword arguments as the flags of a job, so that both give the same model."""

import inspect
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from lightning import Trainer
from lightning.pytorch.utilities.seed import isolate_rng

from zgc_lightning.data.series import GraphSeries
from zgc_lightning.errors import ZgcError
from zgc_lightning.storage.runs import ROOT
from zgc_lightning.tables.days import read_days
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.training import trainers
from zgc_lightning.training.forecaster import Forecaster
from zgc_lightning.training.job import Job

TABLES = "readings", "graph", "past_covariates", "future_covariates", "static_covariates"
TOP_LEVEL = "patience", "time_limit", "final", "name", "runs", "seed_everything", "ckpt_path"
SECTIONS = {"model": Forecaster, "trainer": Trainer}


@contextmanager
def job_of(command: str, settings: dict[str, Any], started: float | None = None) -> Iterator[Job]:
    """A job that leaves the caller's random numbers as they were. Tables stay out of its config."""
    settings = dict(settings)
    config, seed = settings.pop("config", None) or "table", settings.pop("seed", None)
    keys = dict(_flattened(settings)) | ({} if seed is None else {"seed_everything": seed})
    tables = {name: keys.pop(f"data.{name}") for name in TABLES if not _is_plain(keys.get(f"data.{name}"))}
    keys = {"trainer.logger": False, "trainer.enable_progress_bar": True} | keys
    stored = bool(keys.get("runs") or keys["trainer.logger"]) and command == "fit"
    keys["runs"] = keys.get("runs") or ROOT
    objects = {
        name: keys.pop(name)
        for name in ("trainer.callbacks", "trainer.logger", "trainer.plugins")
        if not _is_plain(keys.get(name))
    }
    flags = [f"--{name}={_written(name, value)}" for name, value in keys.items()]
    environment = dict(os.environ)
    try:
        with isolate_rng(), trainers.quiet():
            job = Job(
                command,
                [f"--config={config}", *flags],
                stored,
                started,
                {name[8:]: one for name, one in objects.items()},
            )
            job.recorder.quiet = True
            _give(job, tables)
            yield job
    except SystemExit as stop:  # which is how Lightning answers Ctrl-C
        raise (KeyboardInterrupt() if isinstance(stop.__context__, KeyboardInterrupt) else stop) from None
    finally:
        for name in {"PL_GLOBAL_SEED", "PL_SEED_WORKERS"} - environment.keys():
            os.environ.pop(name, None)


def _flattened(settings: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A bare key belongs to the section that has it, and otherwise to the data."""
    for name, value in settings.items():
        if name in ("data", *SECTIONS) and isinstance(value, dict):
            inner = value.get("init_args", {}) | {
                key: one for key, one in value.items() if key != "init_args"
            }
            yield from ((f"{name}.{key}", one) for key, one in inner.items())
        elif name in TOP_LEVEL or name.split(".")[0] in ("data", *SECTIONS):
            yield name, value
        else:
            owners = [
                section
                for section, kind in SECTIONS.items()
                if name.split(".")[0] in inspect.signature(kind).parameters
            ]
            yield f"{(owners or ['data'])[0]}.{name}", value


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(one, str | os.PathLike) for one in value)
    return value is None or isinstance(value, bool | str | os.PathLike)


def _written(name: str, value: Any) -> str:
    if name == "data.holidays" and not isinstance(value, str | os.PathLike | None):
        is_table = hasattr(value, "columns")
        value = read_days(value, TableFormat()) if is_table else [str(day)[:10] for day in value]
    if isinstance(value, str | os.PathLike | date):
        return str(value)
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic | pd.Index) else str(value)


def _give(job: Job, tables: dict[str, Any]) -> None:
    """A run folder gets a copy of each table, so that `zgc test` and `zgc report` can read it."""
    data = job.datamodule
    for name, table in tables.items():
        if not hasattr(data, name):
            raise ZgcError(f"The data source {type(data).__name__} takes no {name}. Use the config `table`.")
        setattr(data, name, table)
        if (
            job.recorder.run
            and not isinstance(table, GraphSeries | list | tuple)
            and hasattr(type(table), "columns")
        ):
            path = job.run.folder / f"{name}.parquet"
            job.recorder.tables[path] = table
            job.config.data.init_args[name] = os.path.relpath(path)
    if job.recorder.tables:
        job.recorder.config = job.dump(job.run)
