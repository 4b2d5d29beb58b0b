"""The zigzag gate: a small CNN that turns a ZPI into one factor for each channel."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from zgc_lightning.contracts import Shape
from zgc_lightning.errors import ZgcError

FILTERS = 8
SMALLEST_IMAGE = 31


class ZigzagGate(nn.Module):
    """Z = max(CNN(ZPI)), eq. 4 of arXiv 2105.04100, for several independent CNNs at once.

    Each is conv 3/2, ReLU, max-pool 3/2, twice, and then a global maximum. Their first
    convolutions run as one. ReLU commutes with a maximum, so it runs after the pooling, and the
    maximum of the last pool is the maximum of the pixels that the pool covers.

    A new gate is the identity: every factor is 1.
    """

    def __init__(self, shape: Shape, sizes: Sequence[int]) -> None:
        super().__init__()
        if shape.image_size < SMALLEST_IMAGE:
            raise ZgcError(
                f"topology.image_size must be {SMALLEST_IMAGE} or more for the gate's CNN, not "
                f"{shape.image_size}."
            )
        self.first = nn.Conv2d(shape.image_channels, FILTERS * len(sizes), 3, stride=2)
        self.second = nn.ModuleList(nn.Conv2d(FILTERS, size, 3, stride=2) for size in sizes)
        for name, parameter in self.second.named_parameters():
            nn.init.constant_(parameter, 1.0 if name.endswith("bias") else 0.0)

    def forward(self, image: Tensor) -> list[Tensor]:
        """From `(batch, channels, size, size)` to one `(batch, size)` for each CNN."""
        features = self.first(image.to(memory_format=torch.channels_last))
        features = functional.max_pool2d(features, 3, stride=2).relu()
        factors = []
        for convolution, own in zip(self.second, features.split(FILTERS, dim=1), strict=True):
            maps = convolution(own)
            covered = (maps.shape[-1] - 1) // 2 * 2 + 1
            factors.append(maps[..., :covered, :covered].flatten(2).max(2).values.relu())
        return factors
