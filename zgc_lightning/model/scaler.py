"""Scaling, fitted on the training span and kept in the checkpoint."""

from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

Scaling = Literal["standard", "minmax"]


class Scaler(nn.Module):
    """(x - shift) / scale for each node and feature. A missing value becomes the node's mean."""

    shift: Tensor
    scale: Tensor
    mean: Tensor

    def __init__(self, nodes: int, features: int) -> None:
        super().__init__()
        self.register_buffer("shift", torch.zeros(nodes, features))
        self.register_buffer("scale", torch.ones(nodes, features))
        self.register_buffer("mean", torch.zeros(nodes, features))

    def fit(self, values: np.ndarray, scaling: Scaling, per_sensor: bool) -> None:
        """Take the statistics of `(time, nodes, features)`.

        A sensor that is dead or constant there takes those of all sensors together.
        """
        counts = (~np.isnan(values)).sum(0)
        own_mean = np.nansum(values, 0, np.float64) / counts.clip(1)
        squares = np.square(values - own_mean.astype(np.float32))
        own_variance = np.nansum(squares, 0, np.float64) / counts.clip(1)
        shares = counts / counts.sum(0).clip(1)
        mean = (shares * own_mean).sum(0)
        if scaling == "standard":
            own_shift, own_scale = own_mean, np.sqrt(own_variance)
            shift, scale = mean, np.sqrt((shares * (own_variance + (own_mean - mean) ** 2)).sum(0))
        else:
            own_shift, own_high = np.fmin.reduce(values), np.fmax.reduce(values)
            shift = np.nan_to_num(np.fmin.reduce(own_shift))
            own_scale, scale = own_high - own_shift, np.fmax.reduce(own_high) - shift
        scale = np.where(scale > 0, scale, 1)
        self.shift.copy_(torch.tensor(np.where(per_sensor & (counts > 0), own_shift, shift)))
        self.scale.copy_(torch.tensor(np.where(per_sensor & (own_scale > 1e-6 * scale), own_scale, scale)))
        self.mean.copy_(torch.tensor(np.where(counts > 0, own_mean, mean)))

    def fill(self, values: Tensor) -> Tensor:
        """Replace NaN, which is left only before a sensor's first reading."""
        return torch.where(values.isnan(), self.mean, values)

    def forward(self, values: Tensor) -> Tensor:
        """From real units."""
        return (self.fill(values) - self.shift) / self.scale

    def undo(self, values: Tensor) -> Tensor:
        """To real units, in full precision."""
        return torch.addcmul(self.shift, values.to(self.scale.dtype), self.scale)
