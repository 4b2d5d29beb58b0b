"""What a user waits for: start-up, a step of `zgc fit`, and one forecast."""

import time
from contextlib import redirect_stdout
from io import StringIO
from statistics import median
from typing import Any

import pandas as pd
from lightning import Callback, LightningModule, Trainer

from benchmarks.timing import command, header, row, show, side_by_side
from zgc_lightning import files, load
from zgc_lightning.cli.parser import ZgcCLI
from zgc_lightning.cli.training import session


class StepClock(Callback):
    """Times each whole step of a fit, and within it the network's forward, backward and optimiser."""

    def __init__(self) -> None:
        self.ends: list[float] = []
        self.work: list[float] = []

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        """The work is from the network's call to the end of the optimiser's step."""
        started = []
        module.model.network.register_forward_pre_hook(lambda *_: started.append(time.perf_counter()))
        step = trainer.optimizers[0].step

        def timed(*args: Any, **kwargs: Any) -> Any:
            result = step(*args, **kwargs)
            self.work.append(time.perf_counter() - started[-1])
            return result

        timed.__dict__.update(step.__dict__)
        trainer.optimizers[0].step = timed

    def on_train_batch_end(self, *args: Any) -> None:
        """Note the time."""
        self.ends.append(time.perf_counter())


def run() -> None:
    """On real PeMSD8."""
    header("Commands", "Work", "Time")
    row("`zgc --help`", show(median(command("--help")[0] for _ in range(5))))
    for config in ("pems08", "pems08_plus"):
        flags = f"--runs={files.cache_dir()}/runs --trainer.max_epochs=1 --trainer.limit_train_batches=30"
        cli, clock = (
            ZgcCLI("fit", [f"--config={config}", *flags.split(), "--trainer.limit_val_batches=2"]),
            StepClock(),
        )
        cli.trainer.callbacks.insert(0, clock)
        with session(), redirect_stdout(StringIO()):
            cli.trainer.fit(cli.model, datamodule=cli.datamodule)
        steps = pd.Series(clock.ends).diff()
        step, overhead = steps[5:].median(), (steps - clock.work)[5:].median()
        row(f"A step of `zgc fit`, `{config}`", show(step))
        row("... of it outside the network and the optimiser", f"{show(overhead)} ({overhead / step:.1%})")

        series, predictor = cli.datamodule.series, load(cli.run.folder)
        table = pd.DataFrame(series.values[..., 0], series.times, series.node_ids)
        for label, rows in {"an hour": 12, "4 weeks": 8064}.items():
            (seconds,) = side_by_side(lambda: predictor.forecast(table[-rows:]), repeats=30)  # noqa: B023
            row(f"`forecast` from a DataFrame of {label}, `{config}`", show(seconds))
