"""A network between real units and its own, for whole graphs and for single nodes."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zgc_lightning.contracts import Inputs, Needs
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.features import history, pairs
from zgc_lightning.features.calendar import steps_per_day
from zgc_lightning.features.pairs import Pairs
from zgc_lightning.features.profile import Profile
from zgc_lightning.features.windows import Windows
from zgc_lightning.model.calibration import deviates
from zgc_lightning.model.scaler import Scaler, Scaling

CELLS = 2**14  # (pair, step) cells at a time, which stay in the processor's cache
WINDOW_NODES = 2**13  # (window, node) pairs at a time


class WholeGraphs(nn.Module):
    """Scales by the statistics of the training span."""

    def __init__(self, schema: Schema, needs: Needs, scaling: Scaling, per_sensor: bool) -> None:
        super().__init__()
        self.schema, self.needs, self.scaling, self.per_sensor = schema, needs, scaling, per_sensor
        self.input_scaler = Scaler(len(schema.node_ids), schema.channels)
        self.target_scaler = Scaler(*schema.output_shape[1:])
        self.context = schema.window

    def reach(self, series: GraphSeries) -> int:
        """How many rows before an origin a forecast reads, beside each sensor's last reading."""
        return (
            history.reach(steps_per_day(series.times), self.schema.window, self.schema.horizon)
            if self.needs.history
            else self.schema.window
        )

    def fit(self, series: GraphSeries) -> None:
        """Take the statistics of all rows of a series."""
        windows = Windows(series, self.schema, 0, torch.device("cpu"), Needs())
        inputs = series.select(self.schema.inputs)
        self.input_scaler.fit(
            inputs if windows.local is None else np.concatenate([inputs, windows.local], 2),
            self.scaling,
            self.per_sensor,
        )
        self.target_scaler.fit(self.schema.target_values(series), self.scaling, self.per_sensor)

    def features(self, series: GraphSeries, first: int, known: int, cache: bool) -> Windows:
        """The features of the origins from `first` on."""
        return Windows(series, self.schema, first, self.target_scaler.scale.device, self.needs, cache)

    def forward(self, network: nn.Module, inputs: Inputs) -> Tensor:
        """The network's result in real units, with an axis of quantiles in front."""
        x = self.input_scaler(inputs.x)
        if self.schema.graph_level:
            assert inputs.past is not None
            result = network(inputs._replace(x=x, past=self.target_scaler.fill(inputs.past)))
        else:
            parts = {
                name: part
                for name in ("past", "seasons", "recent")
                if (part := getattr(inputs, name)) is not None
            }
            scaled: dict[str, Any] = {name: self.target_scaler(part) for name, part in parts.items()}
            result = self.target_scaler.undo(network(inputs._replace(x=x, **scaled)))
        return result if self.needs.quantiles else result[None]

    def run(
        self, network: nn.Module, features: Any, origins: Tensor, nodes: Tensor | None, steps: int
    ) -> Tensor:
        """`(members, quantiles, origins, steps, nodes, targets)` in real units."""
        size = max(WINDOW_NODES // len(self.schema.node_ids), 1)
        results = []
        for start in range(0, len(origins), size):
            result = self(network, features.inputs(origins[start : start + size]))[:, :, :steps]
            results.append(
                result
                if nodes is None
                else result.take_along_dim(nodes[None, start : start + size, None, :, None], 3)
            )
        return torch.cat(results, 1)[None]


class SingleNodes(nn.Module):
    """Each (origin, series) pair has a unit of its own, so a sensor needs no statistics from the fit."""

    def __init__(self, schema: Schema, needs: Needs) -> None:
        super().__init__()
        self.schema, self.needs, self.profile = schema, needs, Profile(schema)
        self.context = pairs.context(schema)

    def reach(self, series: GraphSeries) -> int:
        """How many rows before an origin a forecast reads."""
        return pairs.reach(self.schema)

    def fit(self, series: GraphSeries) -> None:
        """Take the statistics of all rows of a series."""
        self.profile.fit(series, self.schema)

    def features(self, series: GraphSeries, first: int, known: int, cache: bool) -> Pairs:
        """The features of the origins from `first` on. New nodes are profiled on the `known` rows."""
        profile, schema = self.profile, self.schema
        if len(series.node_ids) > len(schema.node_ids) and not schema.graph_level:
            schema = schema.on_nodes_of(series, known)
            profile = Profile(schema).to(profile.mean.device).fit(series.rows(0, known), schema)
            overlay(profile, self.profile.state_dict())
        return Pairs(series, schema, first, profile.mean.device, profile, len(self.profile.mean))

    def run(
        self, network: nn.Module, features: Any, origins: Tensor, nodes: Tensor | None, steps: int
    ) -> Tensor:
        """`(members, quantiles, origins, steps, nodes, targets)` in real units."""
        _, count, targets = features.y.shape
        nodes = (
            torch.arange(count, device=origins.device).expand(len(origins), -1) if nodes is None else nodes
        )
        series = (nodes[..., None] * targets + torch.arange(targets, device=nodes.device)).flatten()
        size, ahead = max(CELLS // steps, 64), torch.arange(steps, device=nodes.device)[:, None]
        normal = origins.new_tensor(deviates(self.needs.quantiles), dtype=torch.float32).view(-1, 1, 1)
        results, middle = [], len(normal) // 2
        for rows, own in zip(
            origins.repeat_interleave(nodes.shape[1] * targets).split(size), series.split(size), strict=True
        ):
            pair = features.pair(rows, own, ahead.expand(-1, len(rows)))
            result = torch.addcmul(pair.level, network(pair.inputs), pair.scale)
            median = result[:, middle, None]
            if features.silent is not None:
                result = median + normal.sign() * (result - median).hypot(normal * pair.doubt)
            results.append(torch.addcmul(result, median, pair.closed.float(), value=-1))
        return torch.cat(results, 3).unflatten(3, (*nodes.shape, targets)).transpose(2, 3)


def overlay(module: nn.Module, state: dict[str, Tensor]) -> None:
    """Copy the state of a module with fewer nodes over the start of each of another's tensors."""
    for name, tensor in module.state_dict().items():
        tensor[tuple(map(slice, state[name].shape))] = state[name]
