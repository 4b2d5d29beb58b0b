"""The one LightningModule: loss, scores and optimiser, for every network."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from lightning import LightningModule
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor

from zgc_lightning.data.module import GraphDataModule
from zgc_lightning.errors import ZgcError
from zgc_lightning.model.memory import Memory
from zgc_lightning.model.model import Model, Recipe
from zgc_lightning.model.scaler import Scaling
from zgc_lightning.networks import registry
from zgc_lightning.storage import checkpoints, migrations, provenance
from zgc_lightning.storage.checkpoints import Fitted
from zgc_lightning.training.batches import Batches
from zgc_lightning.training.loader import Loader
from zgc_lightning.training.losses import Loss
from zgc_lightning.training.optimisers import Optimiser

Option = bool | int | float | str | list[int] | None
SPLIT_OF: dict[Any, str] = {
    TrainerFn.FITTING: "training",
    TrainerFn.VALIDATING: "validation",
    TrainerFn.TESTING: "test",
}
DATA_SETTINGS = "batch_size", "neighbours", "noise_variance", "noise_share", "shuffle_images"


class Forecaster(LightningModule):
    """Fits and scores a network. The data gives the network its sizes.

    Args:
        network: A registered name (mixture, zgcnet, stgcn, graph_wavenet), or the path of your own class.
        options: The network's arguments.
        optimiser: The algorithm, the rate and its schedule.
        loss: That of a point forecast, over the targets that are known. Quantiles take the pinball loss.
        scaling: For whole graphs: to mean 0 and deviation 1, or to the range from 0 to 1.
        per_sensor: For whole graphs: whether each sensor is scaled by its own statistics.
        averaging: The decay of the moving average of the weights that forecasts. 0 turns it off.
        compile: Whether `torch.compile` compiles the network for training.
        adaptive: Whether intervals follow the errors made since the fit.
    """

    model: Model

    def __init__(
        self,
        network: str = "zgcnet",
        options: dict[str, Option] | None = None,
        optimiser: Optimiser | None = None,
        loss: Loss = "mae",
        scaling: Scaling = "standard",
        per_sensor: bool = False,
        averaging: float = 0.99,
        compile: bool = False,
        adaptive: bool = False,
    ) -> None:
        super().__init__()
        if not 0 <= averaging < 1:
            raise ZgcError(f"model.averaging must be at least 0 and under 1, not {averaging}.")
        self.given, self.expecting = dict(options or {}), False
        complete = registry.with_defaults(registry.network_class(network), self.given)
        self.recipe = Recipe(network, complete, scaling, per_sensor, averaging, adaptive)
        self.optimiser, self.loss, self.compiled = optimiser or Optimiser(), loss, compile
        self.record: dict[str, Any] = {}
        self.results: dict[str, Any] = {}
        self.hurry: Callable[[], float] = lambda: 0.0  # the share of a time limit that is spent

    @classmethod
    def around(cls, fitted: Fitted) -> Forecaster:
        """One that scores a fitted model, or goes on training it with the settings of its fit."""
        settings = fitted.record["settings"]
        optimiser = {
            name.split(".")[1]: value for name, value in settings.items() if name.startswith("optimiser.")
        }
        forecaster = cls(
            **asdict(fitted.model.recipe), optimiser=Optimiser(**optimiser), loss=settings["loss"]
        )
        forecaster.model, forecaster.record = fitted.model, fitted.record
        return forecaster

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any, network: str | None = None) -> Forecaster:  # type: ignore[override]
        """A checkpoint cannot have code imported. If its network is not registered, give the class path."""
        return cls.around(checkpoints.load(Path(checkpoint_path), network)).eval()

    @property
    def fitted(self) -> Fitted:
        """The model as it stands, with the record of its fit."""
        return Fitted(self.model, self.record)

    def expect(self, saved: Recipe) -> None:
        """Prepare for a checkpoint: each option that the user has not given is as it has it."""
        self.expecting = True
        if saved.network == self.recipe.network:
            self.recipe = replace(self.recipe, options=self.recipe.options | saved.options | self.given)

    def build(self, data: GraphDataModule) -> None:
        """Make the model for some data, unless there is one."""
        if not hasattr(self, "model"):
            self.model = Model(data.schema, self.recipe)
            if not self.expecting:
                self.model.fit_statistics(data.series.rows(0, data.splits.spans["training"].stop))
        elif self.record and data.fitted is None and "schema" not in vars(data):
            data.fitted = self.model.schema

    def setup(self, stage: str) -> None:
        """Build the model. One that was fitted before must suit the data."""
        data: GraphDataModule = self.trainer.datamodule  # type: ignore[attr-defined]
        self.build(data)
        vars(self).pop("batches", None)
        if self.record:
            now = self.fitted.entry() | {"schema": data.schema.to_plain()}
            provenance.require_same_model(self.fitted.entry(), now, self.model.needs.images)
        if stage == "fit":
            settings = {f"optimiser.{name}": value for name, value in asdict(self.optimiser).items()}
            settings |= {name: getattr(data, name) for name in DATA_SETTINGS} | {"loss": self.loss}
            self.record = provenance.describe_fit(data.series, self.model.schema, data.splits, settings)
            self.model.remember(data.series.rows(0, self.record["seen_steps"]))
            self.train()
            if self.compiled:
                self.model.network.compile(
                    mode="reduce-overhead" if self.trainer.strategy.root_device.type == "cuda" else None
                )

    @cached_property
    def batches(self) -> Batches:
        """The features and the running scores of the command at hand."""
        return Batches(self.model, self.trainer, SPLIT_OF[self.trainer.state.fn])

    def loader(self, split: str) -> Loader:
        """What the datamodule hands to the trainer."""
        return self.batches.loader(split)

    def configure_optimizers(self) -> Any:
        """The optimiser and its schedule."""
        optimiser = self.optimiser.build(self.model.network)
        schedule = self.optimiser.scheduler(
            optimiser, self.trainer.estimated_stepping_batches, lambda: self.hurry()
        )
        return {"optimizer": optimiser, "lr_scheduler": schedule}

    def on_train_start(self) -> None:
        """Clear the loss here too, since a fit that is resumed within an epoch does not start it."""
        self.loss_sum, self.loss_count = torch.zeros((), device=self.device), 0

    def on_train_epoch_start(self) -> None:
        """Make all draws depend on the seed and the epoch alone, so that a resumed fit repeats them."""
        torch.manual_seed(hash((self.batches.seed, self.current_epoch, self.global_rank)))
        self.loss_sum, self.loss_count = torch.zeros_like(self.loss_sum), 0

    def training_step(self, rows: Tensor, index: int) -> Tensor:
        """The masked loss."""
        loss = self.batches.loss(rows, self.loss)
        self.loss_sum, self.loss_count = self.loss_sum + loss.detach(), self.loss_count + 1
        return loss

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        """Step, and then average the weights."""
        super().optimizer_step(*args, **kwargs)
        if self.model.average is not None:
            self.model.average.update_parameters(self.model.network)
        if self.device.type == "cpu":  # on a GPU, reading the loss would stall the queue
            self._require_finite(self.loss_sum, "training loss")

    def on_train_epoch_end(self) -> None:
        """Log the mean loss."""
        self._require_finite(self.loss_sum, "training loss")
        self.log("train_loss", self.loss_sum / max(self.loss_count, 1), sync_dist=True)

    def on_validation_epoch_start(self) -> None:
        """Clear the scores. In a fit, calibrate first, so that every checkpoint has its own calibration."""
        self.batches.start_scoring()

    def validation_step(self, rows: Tensor, index: int) -> None:
        """Score a batch."""
        self.batches.score(rows)

    def on_validation_epoch_end(self) -> None:
        """Log the scores."""
        prefix = "test" if self.trainer.testing else "val"
        scores, self.results = self.batches.finish_scoring()
        self._require_finite(torch.tensor(scores["mae"]), f"{prefix} error")
        self.log_dict({f"{prefix}_{name}": value for name, value in scores.items()})

    on_test_epoch_start, test_step, on_test_epoch_end = (
        on_validation_epoch_start,
        validation_step,
        on_validation_epoch_end,
    )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Add the `zgc` entry."""
        checkpoint["zgc"] = self.fitted.entry()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Refuse a checkpoint that does not fit the data or the settings."""
        saved, split = migrations.checkpoint(checkpoint)["zgc"], SPLIT_OF[self.trainer.state.fn]
        data: GraphDataModule = self.trainer.datamodule  # type: ignore[attr-defined]
        provenance.require_same_model(saved, self.fitted.entry(), self.model.needs.images)
        provenance.require_unseen(saved["fit"], data.series, self.model.schema, data.splits, split)
        provenance.require_same_model(
            saved, self.fitted.entry(), self.model.needs.images, resuming=split == "training"
        )
        self.record, self.model.memory = saved["fit"], Memory(**saved["memory"])

    def _require_finite(self, value: Tensor, what: str) -> None:
        if not value.isfinite():
            raise ZgcError(
                f"The {what} turned {value.item()} in epoch {self.current_epoch + 1}: the weights diverged "
                "or a reading is out of range. Earlier checkpoints are kept. Lower "
                "model.optimiser.learning_rate, or set trainer.gradient_clip_val or trainer.precision "
                "32-true."
            )
