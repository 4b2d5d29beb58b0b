"""The one LightningModule: loss, scores and optimiser, for every network."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import torch
from lightning import LightningModule
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor, nn
from torch.nn import functional

from zgc_lightning.data.history import typical_week
from zgc_lightning.data.module import GraphDataModule
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.windows import Batch, target_values, with_neighbourhoods
from zgc_lightning.errors import ZgcError
from zgc_lightning.networks import registry
from zgc_lightning.networks.base import Inputs
from zgc_lightning.training import checkpoints, intervals, provenance
from zgc_lightning.training.metrics import ForecastErrors
from zgc_lightning.training.model import Model
from zgc_lightning.training.optimisers import Optimiser
from zgc_lightning.training.scaler import Scaling

Option = bool | int | float | str | list[int] | None
SPLIT_OF: dict[Any, str] = {
    TrainerFn.FITTING: "training",
    TrainerFn.VALIDATING: "validation",
    TrainerFn.TESTING: "test",
}
LOSSES: dict[str, Callable[..., Tensor]] = {
    "mae": functional.l1_loss,
    "mse": functional.mse_loss,
    "huber": partial(functional.smooth_l1_loss, beta=0.1),
}


class Forecaster(LightningModule):
    """Fits and scores a network. The data gives the network its sizes.

    Args:
        network: A registered name (zgcnet, stgcn, graph_wavenet), or the path of your own class.
        options: The network's arguments.
        optimiser: The algorithm, the rate and its schedule.
        loss: The loss, over the targets that are not missing.
        scaling: To mean 0 and deviation 1, or to the range from 0 to 1.
        per_sensor: Whether each sensor is scaled by its own statistics.
        averaging: The decay of the moving average of the weights that forecasts. 0 turns it off.
        compile: Whether `torch.compile` compiles the network for training.
    """

    model: Model
    schema: Schema

    def __init__(
        self,
        network: str = "zgcnet",
        options: dict[str, Option] | None = None,
        optimiser: Optimiser | None = None,
        loss: Literal["mae", "mse", "huber"] = "mae",
        scaling: Scaling = "standard",
        per_sensor: bool = False,
        averaging: float = 0.99,
        compile: bool = False,
    ) -> None:
        super().__init__()
        if not 0 <= averaging < 1:
            raise ZgcError(f"model.averaging must be at least 0 and under 1, not {averaging}.")
        self.network_name, self.network_class = network, registry.network_class(network)
        self.options = registry.with_defaults(self.network_class, options or {})
        self.optimiser, self.loss, self.averaging = optimiser or Optimiser(), loss, averaging
        self.scaling, self.per_sensor, self.compiled = scaling, per_sensor, compile
        self.typical: Tensor | None = None
        self.fit_record: dict[str, Any] = {}
        self.results: dict[str, Any] = {}

    def takes(self, option: str) -> bool:
        """Whether the network takes images (`zigzag`) or earlier days (`history`)."""
        return bool(self.options.get(option))

    def forward(self, inputs: Inputs) -> Tensor:
        """The forecast in real units, `(batch, horizon, nodes, targets)`."""
        return self.model(inputs)

    def build(self, schema: Schema) -> None:
        """Make the model for some data."""
        if schema.graph_level and self.takes("history"):
            raise ZgcError("History is for targets at the nodes. Set model.options.history to false.")
        self.schema = schema
        self.model = Model(schema, self.network_class, self.options, self.averaging > 0)
        names = "model", "last_value", "seasonal"
        self.errors = nn.ModuleDict({name: ForecastErrors(*self.model.output_shape) for name in names})

    @property
    def data(self) -> GraphDataModule:
        """The trainer's data."""
        return self.trainer.datamodule  # type: ignore[attr-defined]

    def prepare_data(self) -> None:
        """Refuse a network that does not suit the data before a run folder exists."""
        self.setup("prepare")

    def setup(self, stage: str) -> None:
        """Build the model and fit its scalers, unless a checkpoint has done so."""
        if not hasattr(self, "model"):
            series, spans = self.data.series, self.data.spans
            self.build(self.data.schema)
            inputs = with_neighbourhoods(series.select(self.schema.inputs), series, self.schema)
            targets = target_values(series, self.schema)
            self.model.fit_scalers(
                inputs[spans["training"]], targets[spans["training"]], self.scaling, self.per_sensor
            )
            self.fit_record = provenance.describe_fit(self.data, self.optimiser, self.loss)
            if self.takes("history"):
                self.typical = typical_week(targets[: spans["validation"].stop], series.times)
        if stage == "fit" and self.compiled:
            self.model.network.compile(mode="reduce-overhead" if self.device.type == "cuda" else None)

    def configure_optimizers(self) -> Any:
        """The optimiser and its schedule."""
        optimiser = self.optimiser.build(self.model.network)
        schedule = self.optimiser.scheduler(optimiser, self.trainer.estimated_stepping_batches)
        return {"optimizer": optimiser, "lr_scheduler": schedule}

    def on_train_epoch_start(self) -> None:
        """Make dropout depend on the seed and the epoch alone, so that a resumed fit repeats it."""
        loader = self.trainer.train_dataloader
        assert loader is not None
        torch.manual_seed(hash((loader.seed, self.current_epoch, self.global_rank)))
        self.loss_sum, self.loss_count = torch.zeros((), device=self.device), 0

    def training_step(self, batch: Batch, index: int) -> Tensor:
        """The masked loss. Each target is divided by its scale, so that its unit does not matter."""
        forecast, known = self(batch.inputs), ~batch.y.isnan()
        scale = self.model.target_scaler.scale.mean(0)
        if self.schema.graph_level:
            scale = batch.y.abs().nanmean(1, keepdim=True).nan_to_num(1).clamp(min=1e-3 * scale)
        error = torch.where(known, forecast - batch.y.nan_to_num(), 0) / scale
        loss = LOSSES[self.loss](error, torch.zeros_like(error), reduction="sum") / known.sum().clamp(min=1)
        self.loss_sum, self.loss_count = self.loss_sum + loss.detach(), self.loss_count + 1
        return loss

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        """Step, and then average the weights."""
        super().optimizer_step(*args, **kwargs)
        self.model.update_average(self.averaging, self.global_step)
        if self.device.type == "cpu":  # on a GPU, reading the loss would stall the queue
            self._require_finite(self.loss_sum, "training loss")

    def on_train_epoch_end(self) -> None:
        """Log the mean loss."""
        self._require_finite(self.loss_sum, "training loss")
        self.log("train_loss", self.loss_sum / max(self.loss_count, 1), sync_dist=True)

    def on_validation_epoch_start(self) -> None:
        """Clear the scores."""
        self._sample: list[Tensor] = []
        for errors in self.errors.values():
            errors.reset()  # type: ignore[operator]

    def validation_step(self, batch: Batch, index: int) -> None:
        """Score a batch. A fit keeps some forecasts to calibrate with; a test adds the baselines."""
        forecast, y = self(batch.inputs), batch.y
        if batch.seasonal is None:
            self.errors["model"].update(forecast, y)  # type: ignore[operator]
            stride = len(self.data.origins("validation")) * y[0].numel() // intervals.SAMPLE + 1
            self._sample.append(
                torch.stack([forecast, y])[:, -index * self.data.batch_size % stride :: stride].clone()
            )
            return
        assert batch.inputs.past is not None
        lower, upper = self.model.intervals(forecast)
        fill = self.model.target_scaler.fill
        self.errors["model"].update(forecast, y, (lower <= y) & (y <= upper))  # type: ignore[operator]
        self.errors["last_value"].update(fill(batch.inputs.past[:, -1:]), y)  # type: ignore[operator]
        self.errors["seasonal"].update(fill(batch.seasonal), y)  # type: ignore[operator]

    def on_validation_epoch_end(self) -> None:
        """Log the scores, and in a fit calibrate the intervals, so that every checkpoint has its own."""
        self._finish_scores("val")
        if self._sample:
            samples = [torch.cat(self._sample, 1)]
            if self.trainer.world_size > 1:
                mine, samples = samples[0].cpu(), samples * self.trainer.world_size
                torch.distributed.all_gather_object(samples, mine)
            self.model.intervals.calibrate(*torch.cat(samples, 1).to(self.device))

    on_test_epoch_start, test_step = on_validation_epoch_start, validation_step

    def on_test_epoch_end(self) -> None:
        """Log the scores."""
        self._finish_scores("test")

    def _finish_scores(self, prefix: str) -> None:
        errors: dict[str, ForecastErrors] = dict(self.errors.items())  # type: ignore[arg-type]
        own = errors.pop("model")
        scores = own.compute()
        self._require_finite(scores["mae"], f"{prefix} error")
        self.log_dict({f"{prefix}_{name}": scores[name] for name in ("mae", "rmse", "mape")}, sync_dist=True)
        if not self._sample:
            baselines = {name: baseline.summary() for name, baseline in errors.items()}
            self.results = own.summary(("mae", "rmse", "mape", "coverage")) | {"baselines": baselines}

    def _require_finite(self, value: Tensor, what: str) -> None:
        if not value.isfinite():
            raise ZgcError(
                f"The {what} turned {value.item()} in epoch {self.current_epoch + 1}: the weights diverged "
                "or a reading is out of range. Earlier checkpoints are kept. Lower "
                "model.optimiser.learning_rate, or set trainer.gradient_clip_val or trainer.precision "
                "32-true."
            )

    def _entry(self) -> dict[str, Any]:
        """All that a forecast needs besides the weights, as tensors and plain values."""
        names = "options", "scaling", "per_sensor", "averaging"
        return {
            "format": checkpoints.FORMAT,
            "arguments": {"network": self.network_name} | {name: getattr(self, name) for name in names},
            "schema": self.schema.to_plain(),
            "typical": self.typical,
            "fit": self.fit_record,
        }

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Add the `zgc` entry."""
        checkpoint["zgc"] = self._entry()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Refuse a checkpoint that does not fit the data or the settings."""
        saved = checkpoint["zgc"]
        provenance.require_fit(saved, self._entry(), self.data, SPLIT_OF[self.trainer.state.fn])
        self.fit_record, self.typical = saved["fit"], saved["typical"]

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any, network: str | None = None) -> Forecaster:  # type: ignore[override]
        """The fitted forecaster, ready to predict.

        A checkpoint cannot have code imported. If its network is not registered, give the class path.
        """
        checkpoint = checkpoints.read(checkpoint_path)
        saved = checkpoint["zgc"]
        name = saved["arguments"]["network"]
        if name != network and name not in registry.registered():
            raise ZgcError(
                f"{checkpoint_path} names the network {name!r}, which is not registered. Install its "
                "plugin, or keep the checkpoint beside the config.yaml of its run."
            )
        forecaster = cls(**saved["arguments"])
        forecaster.build(Schema.from_plain(saved["schema"]))
        forecaster.load_state_dict(checkpoint["state_dict"])
        forecaster.fit_record, forecaster.typical = saved["fit"], saved["typical"]
        return forecaster.eval()
