"""What a fit leaves in its run folder, what it shows, and when it stops."""

import math
import sys
import time
from pathlib import Path
from typing import Any

import pandas as pd
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint, EarlyStopping
from tqdm import tqdm

from zgc_lightning import files
from zgc_lightning.storage import checkpoints
from zgc_lightning.storage.runs import Run
from zgc_lightning.tables.output import write_table
from zgc_lightning.tables.table import from_frame

SCORES = "train_loss", "val_mae", "val_rmse", "val_mape"


class Recorder(Checkpoint):
    """Keeps the best model. It writes a run's `config.yaml`, `best.ckpt`, `last.ckpt` and `metrics.csv`.

    The rows and the best score live in the checkpoint, so a resumed run has neither gaps nor
    repeats, even if its folder has moved. Only rank 0 writes, so only its `run` matters.
    """

    def __init__(self, run: Run | None, config: str, quiet: bool = False) -> None:
        self.run, self.config, self.quiet = run, config, quiet
        self.rows: list[dict[str, float]] = []
        self.best, self.improved, self.started = math.inf, False, time.perf_counter()
        self.tables: dict[Path, Any] = {}  # DataFrames, by the files that the config names for them
        self.kept: dict[str, Any] | None = None

    def best_checkpoint(self) -> dict[str, Any]:
        """That of this fit, or of the fit that it has resumed."""
        if self.kept is None and self.run is not None:
            return checkpoints.read(self.run.checkpoint("best"))
        return self.kept or {}

    def state_dict(self) -> dict[str, Any]:
        """The rows and the best score."""
        return {"rows": self.rows, "best": self.best}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Take up the rows and the best score."""
        self.rows, self.best = state_dict["rows"], state_dict["best"]
        if not (self.run and self.run.checkpoint("best").is_file()):
            self.best = math.inf

    def on_fit_start(self, trainer: Trainer, module: LightningModule) -> None:
        """Save the settings, now that they are known to work."""
        if self.run and trainer.is_global_zero:
            files.write_text(self.run.config, self.config)
            self.run.note_span(*trainer.datamodule.series.index[[0, -1]])  # type: ignore[attr-defined]
            for path, table in self.tables.items():
                write_table(from_frame(table, "").cells, path)
            for cut_off in self.run.folder.glob(".*.partial"):
                cut_off.unlink(missing_ok=True)
            self._publish()

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        """Start the clock."""
        self.started, self.improved = time.perf_counter(), False

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        """Note a better score. At an epoch's end it is saved below, from where a fit can resume."""
        score = float(trainer.callback_metrics.get("val_score", math.inf))
        if not trainer.sanity_checking and trainer.strategy.broadcast(score < self.best):
            self.best, self.improved = score, trainer.is_last_batch
            if not trainer.is_last_batch:
                self._save("best", trainer, module)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        """Save `best` before `last`: after a kill between them, the epoch is simply run again."""
        scores = {name: float(trainer.callback_metrics.get(name, math.nan)) for name in SCORES}
        seconds = round(time.perf_counter() - self.started, 2)
        self.rows.append(
            {"epoch": trainer.current_epoch + 1, "step": trainer.global_step, **scores, "seconds": seconds}
        )
        if self.improved or trainer.strategy.broadcast(self.best == math.inf):
            self._save("best", trainer, module)
        self._save("last", trainer, module)
        if trainer.is_global_zero:
            self._publish()
            if not self.quiet:
                line = "epoch {epoch}: loss {train_loss:.4f}, validation MAE {val_mae:.5g}, {seconds:.1f} s"
                tqdm.write(line.format(**self.rows[-1]) + ", best so far" * self.improved)
                sys.stdout.flush()

    def _save(self, which: str, trainer: Trainer, module: Any) -> None:
        if which == "best":
            self.kept = module.fitted.checkpoint()
        if self.run:
            trainer.save_checkpoint(self.run.checkpoint(which))

    def _publish(self) -> None:
        if self.run and self.rows:
            files.write_text(self.run.folder / "metrics.csv", pd.DataFrame(self.rows).to_csv(index=False))
            self.run.mark_latest()


class Patience(EarlyStopping):
    """Early stopping on the validation score, which also holds when a stopped run is resumed."""

    def __init__(self, patience: int) -> None:
        super().__init__("val_score", patience=patience, strict=False)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Take up the count, and keep the patience that was asked for now."""
        super().load_state_dict(state_dict | {"patience": self.patience})

    def on_fit_start(self, trainer: Trainer, module: LightningModule) -> None:
        """Stay stopped."""
        trainer.should_stop = self.wait_count >= self.patience


class Deadline(Callback):
    """Hurries the schedule so that it ends by a time on `time.perf_counter`, and stops the fit there."""

    def __init__(self, end: float) -> None:
        self.end, self.spent = end, 0.0

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        """Start the clock."""
        self.start, module.hurry = time.perf_counter(), lambda: self.spent

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        """All processes go by the first one's clock."""
        self.spent = trainer.strategy.broadcast(
            (time.perf_counter() - self.start) / max(self.end - self.start, 1e-9)
        )
        trainer.should_stop |= self.spent >= 1


class Progress(Callback):
    """One bar for a whole fit, or for a scoring command."""

    def __init__(self, title: str) -> None:
        self.title, self.bar = title, tqdm(disable=True)

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        """Show the bar."""
        total = trainer.max_epochs * trainer.num_training_batches if (trainer.max_epochs or 0) > 0 else None  # type: ignore[operator]
        self._show(trainer, total, trainer.current_epoch * trainer.num_training_batches)

    def on_test_start(self, trainer: Trainer, *_: Any) -> None:
        """Show the bar."""
        self._show(trainer, trainer.num_test_batches[0], 0)

    def on_train_batch_end(self, *_: Any) -> None:
        """Move it on."""
        self.bar.update()

    def on_train_end(self, *_: Any) -> None:
        """Take it away."""
        self.bar.close()

    on_test_batch_end = on_train_batch_end  # type: ignore[assignment]
    on_test_end = on_exception = on_train_end  # type: ignore[assignment]

    def _show(self, trainer: Trainer, total: float | None, done: float) -> None:
        self.bar = tqdm(
            desc=self.title,
            total=total,
            initial=done,
            leave=False,
            mininterval=0.5,
            disable=not trainer.is_global_zero,
        )
