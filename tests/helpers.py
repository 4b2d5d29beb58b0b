"""Small data and quick commands."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import zgc_lightning
from zgc_lightning import GraphDataModule, GraphSeries
from zgc_lightning.cli.main import main
from zgc_lightning.storage import runs

ROOT = Path(__file__).parents[1]
QUICK = ["--trainer.max_epochs=1", "--trainer.limit_train_batches=2", "--trainer.logger=false"]
TINY = ["--config=configs/demo.yaml", "--data.days=2", "--data.rows=2", "--data.columns=3"]
TINY += ["--model.options.hidden_size=4", "--model.options.layers=1", "--data.topology.image_size=31"]
PLUS = [
    "--model.network=zgcnet",
    "--model.options={init: scaled, layers: 1, hidden_size: 4, head_blocks: 1, head_size: 16, history: true}",
]
ZGC = [sys.executable, "-m", "zgc_lightning"]


def zgc(*args):
    """Run a command in this process, and return the newest run's folder."""
    main([str(arg) for arg in args])
    return next((run.folder for run in runs.all_runs()), None)


def refused(capsys, *args):
    """The one line that a failing command prints."""
    capsys.readouterr()
    try:
        zgc(*args)
    except SystemExit as stop:
        (line,) = [line for line in capsys.readouterr().err.splitlines() if line.startswith("zgc: error")]
        assert stop.code == 1
        return line
    raise AssertionError("the command succeeded")


def process(*args, **options):
    """Run a command in a new process."""
    done = subprocess.run([*ZGC, *map(str, args)], capture_output=True, text=True, timeout=200, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def weights(checkpoint):
    return torch.load(checkpoint, weights_only=True)["state_dict"]


def readings(steps=300, sensors=("007", "b", "c", "d"), start="2024-03-13", freq="h", tz=None):
    """A wide table of noisy daily waves."""
    times = pd.date_range(start, periods=steps, freq=freq, tz=tz, name="time")
    noise = np.random.default_rng(0).normal(0, 2, (steps, len(sensors)))
    wave = 50 + 20 * np.sin(np.arange(steps)[:, None] * np.pi / 12 + np.arange(len(sensors)))
    return pd.DataFrame((wave + noise).round(2), times, list(sensors))


def fitted(table, *args, **settings):
    """A model of the default network, after a few steps."""
    quick = {"max_epochs": 1, "limit_train_batches": 3, "enable_progress_bar": False}
    return zgc_lightning.fit(table, *args, **quick | settings)


def long(table, value="value", sensor="sensor"):
    return table.melt(var_name=sensor, value_name=value, ignore_index=False).reset_index()


def mae(forecast, truth):
    """That of a forecast table against a wide one, for each sensor."""
    wide = forecast.pivot(index="time", columns="sensor", values="forecast")
    return (wide - truth.reindex(wide.index)[wide.columns]).abs().mean()


def module_of(values, times=None, series=None, **options):
    """A datamodule that serves some values."""

    class Given(GraphDataModule):
        def load(self):
            return GraphSeries(values, times, **series or {})

    return Given(**options)
