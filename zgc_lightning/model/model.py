"""Everything that is fitted, and the one method that turns it into a forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from zgc_lightning import limits
from zgc_lightning.contracts import Forecast, Shape
from zgc_lightning.data import wild
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.errors import ZgcError, some, warn
from zgc_lightning.features import covariates, pairs
from zgc_lightning.features.base import Features
from zgc_lightning.model import adaptation
from zgc_lightning.model.bounds import Bounds
from zgc_lightning.model.calibration import INTERVAL, Calibration
from zgc_lightning.model.memory import Memory
from zgc_lightning.model.runners import SingleNodes, WholeGraphs
from zgc_lightning.model.scaler import Scaling
from zgc_lightning.networks import registry
from zgc_lightning.networks.readout import GraphReadout

CELLS = 2**19  # of a forecast that are worked on at a time


@dataclass(frozen=True)
class Recipe:
    """What a model is made from, beside its data. `Forecaster` describes each."""

    network: str
    options: dict[str, Any] = field(default_factory=dict)
    scaling: Scaling = "standard"
    per_sensor: bool = False
    averaging: float = 0.0
    adaptive: bool = False


class Model(nn.Module):
    """A network with its scalers, bounds and calibration. Outside training, it uses the averaged weights."""

    limits: Tensor
    blend: Tensor

    def __init__(self, schema: Schema, recipe: Recipe) -> None:
        super().__init__()
        self.schema, self.recipe, self.memory = schema, recipe, Memory()
        kind = registry.network_class(recipe.network)
        shape = shape_of(schema, takes_single_nodes(kind))
        network = kind(shape, **recipe.options)
        self.needs = needs = registry.needs_of(network, shape)
        self._require_suited()
        self.network = (
            GraphReadout(network, shape) if schema.graph_level and not needs.single_nodes else network
        )
        self.average = None
        if recipe.averaging:
            self.average = AveragedModel(
                self.network, multi_avg_fn=partial(_average, recipe.averaging), use_buffers=True
            )
            self.average.requires_grad_(False)
        self.runner = (
            SingleNodes(schema, needs)
            if needs.single_nodes
            else WholeGraphs(schema, needs, recipe.scaling, recipe.per_sensor)
        )
        self.calibration = Calibration(schema.output_shape, needs.quantiles, relative=schema.graph_level)
        self.bounds = Bounds(len(schema.targets), schema.bounds)
        ends = torch.tensor([-torch.inf, torch.inf]).view(2, 1, 1)
        self.register_buffer("limits", ends.repeat(1, len(schema.node_ids), len(schema.features)))
        self.register_buffer("blend", torch.full((needs.members,), 1 / needs.members))

    def fit_statistics(self, series: GraphSeries) -> None:
        """Learn all that needs no training, from all rows of a series."""
        self.limits.copy_(torch.from_numpy(wild.fit_limits(series.select(self.schema.features))))
        series = self.tamed(series, quiet=True)
        self.runner.fit(series)
        self.bounds.fit(self.schema.target_values(series), medians=bool(self.needs.quantiles))

    def remember(self, series: GraphSeries) -> None:
        """Keep the end of what the fit has seen."""
        reach = self.runner.reach(series)
        self.memory = Memory.of(
            self.tamed(series, quiet=True), self.schema, max(reach, pairs.reach(self.schema))
        )

    def reach(self, series: GraphSeries) -> int:
        """How many rows before an origin a forecast reads."""
        return self.runner.reach(series) + adaptation.span(self.schema.horizon) * self.recipe.adaptive

    def tamed(self, series: GraphSeries, quiet: bool = False) -> GraphSeries:
        """The features that the model reads, with each wild cell missing."""
        series = series.but(values=series.select(self.schema.features), feature_names=self.schema.features)
        values, places = wild.without_wild(series.values, self.limits.cpu().numpy())
        if len(places) and not quiet:
            warn(f"Far outside their sensors' range, and taken as missing: {wild.describe(series, places)}.")
        return series.but(values=values)

    def features(self, series: GraphSeries, first: int, cache: bool = False, quiet: bool = False) -> Features:
        """What `forecast` takes, for the origins from `first` on. The model's own nodes come first."""
        start = (
            max(first - adaptation.span(self.schema.horizon), min(first, self.schema.window))
            if self.recipe.adaptive
            else first
        )
        features = self.runner.features(self.tamed(series, quiet), start, first, cache)
        features.lifted = self.bounds.lifted(features.y, start)
        return features

    @torch.no_grad()
    def forecast(
        self,
        features: Features,
        origins: Tensor,
        levels: Sequence[float] = INTERVAL,
        nodes: Tensor | None = None,
        steps: int | None = None,
    ) -> Forecast:
        """The one road to a forecast: for validation, tests, predictions, backtests, anomalies and reports.

        Args:
            features: From `features`.
            origins: The row of each forecast's first step.
            levels: Those of the quantiles.
            nodes: `(origins, nodes)`, to forecast only some.
            steps: To forecast only the first few.
        """
        steps = steps or self.schema.horizon
        scores = self.calibration.at_levels(levels, steps)
        if self.recipe.adaptive and levels:
            scores = scores * adaptation.widening(self, features, origins)[:, None, None]
        size = max(CELLS // (steps * features.y[0].numel() if nodes is None else steps * nodes.shape[1]), 1)
        parts = []
        for start in range(0, len(origins), size):
            own = slice(start, start + size)
            knots = self.knots(features, origins[own], None if nodes is None else nodes[own], steps)
            quantiles = self.calibration.values(knots, scores[:, own] if scores.shape[1] > 1 else scores)
            both = torch.cat([knots[len(knots) // 2, None], quantiles])
            parts.append(self.bounds(both, features.lifted[:, origins[own] - features.first]))
        result = torch.cat(parts, 1)
        return Forecast(result[0], result[1:])

    def members(
        self, features: Features, origins: Tensor, nodes: Tensor | None, steps: int | None = None
    ) -> Tensor:
        """What the network returns, `(members, quantiles, origins, steps, nodes, targets)` in real units."""
        network = self.network if self.average is None else self.average.module
        return self.runner.run(network, features, origins, nodes, steps or self.schema.horizon)

    def knots(
        self, features: Features, origins: Tensor, nodes: Tensor | None, steps: int | None = None
    ) -> Tensor:
        """The blend of the members, as the calibration takes it."""
        return self.calibration.knots(self.blended(self.members(features, origins, nodes, steps)), nodes)

    def blended(self, members: Tensor) -> Tensor:
        """The weighted mean over the first axis."""
        return members[0] if len(members) == 1 else (self.blend.view(-1, *[1] * 5) * members).sum(0)

    def says_nothing(self, knots: Tensor, y: Tensor) -> Tensor:
        """The cells that must not calibrate the rest: all but certain counts, and sensors at a standstill."""
        certain = self.bounds.whole & (knots[-1] - knots[0] < 2)
        still = ((y - y.nanmean(1, keepdim=True)).abs().nansum(1, keepdim=True) == 0) & (
            self.schema.horizon > 2
        )
        return certain | still | ((y == 0) & (knots[len(knots) // 2] == 0))

    def _require_suited(self) -> None:
        schema, needs, name = self.schema, self.needs, self.recipe.network
        if not needs.covariates and (
            given := [one.name for one in schema.covariates] + ["holidays"] * bool(schema.holidays)
        ):
            raise ZgcError(
                f"With these options the network {name} cannot take the covariates {some(given)}. Use "
                "mixture, or zgcnet with head_blocks of 1 or more, or leave them out."
            )
        if schema.graph_level and needs.history:
            raise ZgcError("History is for targets at the nodes. Set model.options.history to false.")
        if needs.single_nodes and schema.topology.hops:
            raise ZgcError(f"The network {name} takes no topology. Set data.topology.hops to 0.")


def takes_single_nodes(network: type[nn.Module]) -> bool:
    """Whether a class of networks does. It says so before it is built, since its shape depends on it."""
    return bool(getattr(getattr(network, "needs", None), "single_nodes", False))


def shape_of(schema: Schema, single_nodes: bool = False) -> Shape:
    """The sizes of a network for some data. For whole graphs, a graph-level target is one more input."""
    if not single_nodes:
        limits.require_whole_graph(len(schema.node_ids))
    past, future, static = (covariates.channel_count(schema, kind) for kind in ("past", "future", "static"))
    particulars, step_particulars = pairs.particulars(schema)
    return Shape(
        num_nodes=schema.output_shape[1] if single_nodes else len(schema.node_ids),
        window=schema.window,
        horizon=schema.horizon,
        in_channels=schema.channels + schema.graph_level,
        out_channels=len(schema.targets),
        image_channels=len(schema.topology.dimensions),
        image_size=schema.topology.image_size,
        edge_index=schema.edge_index,
        edge_weight=schema.edge_weight,
        past_channels=past,
        future_channels=future,
        static_channels=static,
        changing_graph=schema.changing_graph,
        particulars=particulars,
        step_particulars=step_particulars,
    )


def _average(decay: float, averaged: list[Tensor], trained: list[Tensor], count: Any) -> None:
    """Move the averaged weights towards the trained ones, fast at first."""
    if averaged[0].is_floating_point():
        step = int(count)
        torch._foreach_lerp_(averaged, trained, 1 - min(decay, step / (step + 9)))
