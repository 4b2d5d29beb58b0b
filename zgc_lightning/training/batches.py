"""What a batch is, and its loss and scores, for networks of whole graphs and of single nodes."""

from functools import cached_property
from typing import Any

import torch
from lightning import Trainer
from torch import Tensor

from zgc_lightning.data.module import GraphDataModule
from zgc_lightning.data.splits import SPLITS
from zgc_lightning.evaluation.scores import Errors, Scorecard, unit_free
from zgc_lightning.features.base import Features
from zgc_lightning.features.drift import common_drift
from zgc_lightning.features.pairs import Pairs
from zgc_lightning.features.sampling import Sampler
from zgc_lightning.features.windows import Windows
from zgc_lightning.model import tuning
from zgc_lightning.model.model import Model
from zgc_lightning.model.runners import WholeGraphs
from zgc_lightning.training import loader
from zgc_lightning.training.loader import Loader
from zgc_lightning.training.losses import OF_POINTS, Loss, pinball

SCORED_PAIRS = 2**13  # in a batch


class Batches:
    """Serves one command of a trainer: a fit, whose split is `training`, a validation or a test."""

    def __init__(self, model: Model, trainer: Trainer, split: str) -> None:
        self.model, self.trainer, self.fitting = model, trainer, split == "training"
        self.data: GraphDataModule = trainer.datamodule  # type: ignore[attr-defined]
        self.split, self.splits = "validation" if self.fitting else split, self.data.splits
        self.seed = trainer.strategy.broadcast(torch.initial_seed() % 2**32)

    @cached_property
    def features(self) -> Features:
        """Those of all origins that the command meets."""
        first = 0 if self.fitting else self.splits.origins(self.split).start
        features = self.model.features(
            self.data.series,
            first,
            cache=self.fitting and self.data.cache,
            quiet=not self.trainer.is_global_zero,
        )
        if self.data.shuffle_images and isinstance(features, Windows):
            for split in SPLITS if self.fitting else [self.split]:
                features.shuffle_images(self.splits.origins(split))
        return features

    def loader(self, split: str) -> Loader:
        """Batches of origins. For single nodes a fit has sampled pairs instead, which the rows only count."""
        trainer, rows = self.trainer, self.splits.origins(split)
        _, nodes, targets = self.model.schema.output_shape
        size = loader.windows_in_a_batch(self.data.batch_size, len(self.model.schema.node_ids))
        if self.model.needs.single_nodes and split == "training":
            size = self.data.batch_size * loader.PAIRS
            rows = range(round(loader.pairs_in_an_epoch(rows.stop, nodes * targets) / size + 0.5) * size)
        elif self.model.needs.single_nodes and self.fitting and rows:
            rows = range(max(len(self.sample[0]), trainer.world_size))
            size = len(rows)
        elif self.model.needs.single_nodes:
            size = max(SCORED_PAIRS // (nodes * targets), 1) * trainer.world_size
        seed = self.seed if split == "training" else None
        return Loader(
            rows,
            max(size // trainer.world_size, 1),
            trainer.global_rank,
            trainer.world_size,
            seed,
            lambda: trainer.current_epoch,
        )

    @cached_property
    def sample(self) -> tuple[Tensor, Tensor | None]:
        """The origins and the nodes on which a fit of single nodes validates."""
        return tuning.sample(
            self.model, self.splits.origins("validation"), seed=1, share=self.data.effort / 2
        )

    @cached_property
    def sampler(self) -> Sampler:
        """Draws the pairs of a fit of single nodes."""
        assert isinstance(self.features, Pairs)
        sampler = Sampler(self.features, self.splits.spans["training"], self.data.newer)
        if self.model.needs.members > 1:
            network, middle = self.model.network.eval(), len(self.model.needs.quantiles) // 2
            with torch.autocast(self.features.device.type, enabled=False):
                sampler.drift = common_drift(sampler, lambda inputs: network(inputs)[-1, middle])
            network.train()
        return sampler

    def loss(self, rows: Tensor, kind: Loss) -> Tensor:
        """Each error is divided by its target's scale, so that its unit does not matter."""
        model, runner = self.model, self.model.runner
        if isinstance(runner, WholeGraphs):
            assert isinstance(self.features, Windows)
            y = self.features.truth(rows, self.splits.spans["training"].stop)
            weight, scale = ~y.isnan(), runner.target_scaler.scale.mean(0)
            if model.schema.graph_level:
                scale = y.abs().nanmean(1, keepdim=True).nan_to_num(1).clamp(min=1e-3 * scale)
            errors = torch.where(weight, y - runner(model.network, self.features.inputs(rows)), 0) / scale
            count = weight.sum().clamp(min=1)
        else:
            inputs, y, weight, _ = self.sampler.draw(len(rows))
            errors = (y - model.network(inputs)).transpose(0, 1)
            count = errors[0].numel()
        if model.needs.quantiles:
            return (pinball(errors, model.needs.quantiles) * weight).sum() / count
        return OF_POINTS[kind](errors, torch.zeros_like(errors), reduction="sum") / count

    def start_scoring(self) -> None:
        """A fit keeps only the totals. Otherwise the baselines are scored too."""
        origins, stop = self.splits.origins(self.split), self.splits.spans[self.split].stop
        if self.fitting:
            horizon, _, targets = self.model.schema.output_shape
            share = (
                1
                if self.model.needs.single_nodes
                else self.trainer.num_val_batches[0] / len(self.loader(self.split))
            )
            with self.trainer.precision_plugin.forward_context():
                tuning.tune(self.model, self.features, origins, stop, min(self.data.effort, max(share, 0.1)))
            self.totals = Errors((horizon, 1, targets))
        else:
            self.card = Scorecard(self.features, origins, stop)

    def score(self, rows: Tensor) -> None:
        """Add a batch."""
        if not self.fitting:
            return self.card.add(rows, self.model.forecast(self.features, rows))
        nodes = None
        if self.model.needs.single_nodes:
            rows, nodes = (None if part is None else part[rows % len(part)] for part in self.sample)  # type: ignore[assignment]
        y = self.features.truth(rows, self.splits.spans[self.split].stop, nodes=nodes)
        self.totals.add(self.model.forecast(self.features, rows, (), nodes).point, y)

    def finish_scoring(self) -> tuple[dict[str, float], dict[str, Any]]:
        """The scores to log, and outside a fit all results."""
        results = {} if self.fitting else self.card.results(self._total)
        errors = self.totals if self.fitting else self.card.own
        if self.fitting:
            errors.sums = self._total(errors.sums)
        runner, scores = self.model.runner, errors.scores()
        units = (
            runner.target_scaler.scale
            if isinstance(runner, WholeGraphs)
            else runner.profile.spread.view(-1, errors.sums.shape[3])
        )
        logged = {name: float(scores[name]) for name in ("mae", "rmse", "mape")}
        return logged | {"score": float(unit_free(errors, units))}, results

    def _total(self, sums: Tensor) -> Tensor:
        if self.trainer.world_size == 1:
            return sums
        return self.trainer.strategy.reduce(sums.to(self.features.device), reduce_op="sum").cpu()
