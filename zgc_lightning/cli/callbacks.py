"""What a fit leaves in its run folder, and when it stops."""

import math
import time
from typing import Any

import pandas as pd
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint, EarlyStopping

from zgc_lightning import files
from zgc_lightning.cli.tracking import RunLogger
from zgc_lightning.runs import Run

SCORES = "train_loss", "val_mae", "val_rmse", "val_mape"


class Recorder(Checkpoint):
    """Writes `config.yaml`, and after each epoch `best.ckpt`, `last.ckpt` and `metrics.csv`.

    The rows and the best score live in the checkpoint, so a resumed run has neither gaps nor
    repeats, even if its folder has moved. Only rank 0 writes, so only its `run` matters.
    """

    def __init__(self, run: Run, config: str) -> None:
        self.run, self.config = run, config
        self.rows: list[dict[str, float]] = []
        self.best = math.inf
        self.improved = False

    def state_dict(self) -> dict[str, Any]:
        """The rows and the best score."""
        return {"rows": self.rows, "best": self.best}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Take up the rows and the best score."""
        self.rows, self.best = state_dict["rows"], state_dict["best"]
        if not self.run.checkpoint("best").is_file():
            self.best = math.inf

    def on_fit_start(self, trainer: Trainer, module: LightningModule) -> None:
        """Save the settings, now that they are known to work."""
        if trainer.is_global_zero:
            files.write_text(self.run.config, self.config)
            for cut_off in self.run.folder.glob(".*.partial"):
                cut_off.unlink(missing_ok=True)
            self._publish()
        if isinstance(trainer.logger, RunLogger):
            trainer.logger.remember()

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        """Start the clock."""
        self.started, self.improved = time.perf_counter(), False

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        """Note a better score. At an epoch's end it is saved below, from where a fit can resume."""
        score = float(trainer.callback_metrics.get("val_mae", math.inf))
        if not trainer.sanity_checking and trainer.strategy.broadcast(score < self.best):
            self.best, self.improved = score, trainer.is_last_batch
            if not trainer.is_last_batch:
                trainer.save_checkpoint(self.run.checkpoint("best"))

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        """Save `best` before `last`: after a kill between them, the epoch is simply run again."""
        scores = {name: float(trainer.callback_metrics.get(name, math.nan)) for name in SCORES}
        seconds = round(time.perf_counter() - self.started, 2)
        self.rows.append(
            {"epoch": trainer.current_epoch + 1, "step": trainer.global_step, **scores, "seconds": seconds}
        )
        if self.improved or trainer.strategy.broadcast(self.best == math.inf):
            trainer.save_checkpoint(self.run.checkpoint("best"))
        trainer.save_checkpoint(self.run.checkpoint("last"))
        if trainer.is_global_zero:
            self._publish()
            line = "epoch {epoch}: loss {train_loss:.4f}, validation MAE {val_mae:.5g}, {seconds:.1f} s"
            module.print(line.format(**self.rows[-1]) + ", best so far" * self.improved)

    def _publish(self) -> None:
        if self.rows:
            files.write_text(self.run.folder / "metrics.csv", pd.DataFrame(self.rows).to_csv(index=False))
            self.run.mark_latest()


class Patience(EarlyStopping):
    """Early stopping on the validation MAE, which also holds when a stopped run is resumed."""

    def __init__(self, patience: int) -> None:
        super().__init__("val_mae", patience=patience, strict=False)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Take up the count, and keep the patience that was asked for now."""
        super().load_state_dict(state_dict | {"patience": self.patience})

    def on_fit_start(self, trainer: Trainer, module: LightningModule) -> None:
        """Stay stopped."""
        trainer.should_stop = self.wait_count >= self.patience
