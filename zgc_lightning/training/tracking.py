"""Weights & Biases: online for a user who is logged in and can reach it, else offline. It never prompts."""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import Logger
from lightning.pytorch.loggers.logger import rank_zero_experiment
from lightning.pytorch.utilities import rank_zero_only

from zgc_lightning import files
from zgc_lightning.storage.runs import Run

STEP = "trainer/global_step"


def mode() -> Any:
    """`online`, `offline` or `disabled`."""
    import wandb

    if (asked := wandb.setup().settings.mode) not in ("online", "shared"):
        return "disabled" if asked == "disabled" else "offline"
    try:
        return "online" if wandb.login(prompt=False) else "offline"
    except wandb.Error as error:
        print(
            f"zgc: W&B cannot be reached, so it logs offline: {str(error).splitlines()[0][:200]}",
            file=sys.stderr,
        )
        return "offline"


class RunLogger(Logger):
    """Keeps its id and project in the run folder, so that later commands continue the same W&B run."""

    def __init__(self, run: Run, config: dict[str, Any] | None = None) -> None:
        self.run, self.config = run, config

    @property
    def name(self) -> str:
        """The project."""
        return self._kept("project") or os.environ.get("WANDB_PROJECT", "zgc")

    @property
    def version(self) -> str:
        """The id."""
        return self._kept("id") or os.environ.get("WANDB_RUN_ID", self.run.folder.name)

    @cached_property
    @rank_zero_experiment
    def experiment(self) -> Any:
        """The W&B run, which starts when it is first needed."""
        import wandb

        for part, value in {"id": self.version, "project": self.name}.items():
            files.write_text(self.run.folder / f"wandb_{part}.txt", f"{value}\n")
        chosen = mode()
        settings = wandb.Settings(silent=chosen != "online", console="off", git_root=str(Path.cwd()))
        started = wandb.init(
            dir=self.run.folder,
            id=self.version,
            name=self.run.folder.name,
            project=self.name,
            config=self.config,
            mode=chosen,
            resume="allow",
            settings=settings,
        )
        started.define_metric("*", step_metric=STEP)
        return started

    @rank_zero_only
    def log_metrics(self, metrics: dict[str, float], step: int | None = None) -> None:
        """Log against the optimiser's step."""
        self.experiment.log({**metrics, STEP: step})

    @rank_zero_only
    def log_figures(self, figures: dict[str, Any]) -> None:
        """Log Matplotlib's figures by title."""
        import wandb

        self.experiment.log({title: wandb.Image(figure) for title, figure in figures.items()})

    def log_hyperparams(self, *args: Any, **kwargs: Any) -> None:
        """The config has them all."""

    def close(self, status: int) -> None:
        """End the W&B run, if it has started."""
        if started := vars(self).pop("experiment", None):
            started.finish(status)

    def _kept(self, part: str) -> str | None:
        path = self.run.folder / f"wandb_{part}.txt"
        return path.read_text().strip() if path.is_file() else None
