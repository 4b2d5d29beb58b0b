"""A network between its scalers: real units in, real units out."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zgc_lightning.data.schema import Schema
from zgc_lightning.networks.base import Inputs
from zgc_lightning.networks.readout import GraphReadout
from zgc_lightning.training.intervals import Intervals
from zgc_lightning.training.scaler import Scaler, Scaling


class Model(nn.Module):
    """Everything that is fitted. Outside training, it forecasts with the averaged weights."""

    def __init__(
        self, schema: Schema, network: type[nn.Module], options: dict[str, Any], averaged: bool
    ) -> None:
        super().__init__()
        shape, self.graph_level = schema.shape, schema.graph_level
        self.output_shape = (shape.horizon, 1 if schema.graph_level else shape.num_nodes, shape.out_channels)
        self.network = network(shape, **options)
        if schema.graph_level:
            self.network = GraphReadout(self.network, shape)
        self.average = copy.deepcopy(self.network).requires_grad_(False) if averaged else None
        self.input_scaler = Scaler(shape.num_nodes, schema.channels)
        self.target_scaler = Scaler(*self.output_shape[1:])
        self.intervals = Intervals(*self.output_shape, relative=schema.graph_level)

    def fit_scalers(
        self, inputs: np.ndarray, targets: np.ndarray, scaling: Scaling, per_sensor: bool
    ) -> None:
        """Take the statistics of the training span."""
        self.input_scaler.fit(inputs, scaling, per_sensor)
        self.target_scaler.fit(targets, scaling, per_sensor)

    def forward(self, inputs: Inputs) -> Tensor:
        """The forecast, `(batch, horizon, nodes, targets)`."""
        network = self.network if self.training or self.average is None else self.average
        x = self.input_scaler(inputs.x)
        if self.graph_level:
            assert inputs.past is not None
            return network(inputs._replace(x=x, past=self.target_scaler.fill(inputs.past)))
        past, seasons, recent = (
            None if part is None else self.target_scaler(part)
            for part in (inputs.past, inputs.seasons, inputs.recent)
        )
        return self.target_scaler.undo(
            network(Inputs(x, inputs.image, inputs.calendar, past, seasons, recent))
        )

    @torch.no_grad()
    def update_average(self, decay: float, step: int) -> None:
        """Move the averaged weights towards the trained ones, fast at first."""
        if self.average is not None:
            torch._foreach_lerp_(
                _floats(self.average), _floats(self.network), 1 - min(decay, step / (step + 9))
            )


def _floats(network: nn.Module) -> list[Tensor]:
    statistics = [buffer for name, buffer in network.named_buffers() if "running_" in name]
    return [*network.parameters(), *statistics]
