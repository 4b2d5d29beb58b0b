"""What every network is built from and called with."""

from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from zgc_lightning.errors import ZgcError

SEASONS = 3
RECENT_BLOCKS = 8


@dataclass(frozen=True)
class Shape:
    """The sizes and the graph that the data gives a network."""

    num_nodes: int
    window: int = 12
    horizon: int = 12
    in_channels: int = 1
    out_channels: int = 1
    image_channels: int = 1
    image_size: int = 100
    edge_index: Tensor = field(default_factory=lambda: torch.zeros(2, 0, dtype=torch.long))
    edge_weight: Tensor | None = None


class Inputs(NamedTuple):
    """What is known at the forecast origin. Networks get it scaled and without gaps.

    Attributes:
        x: The window, `(batch, window, nodes, in_channels)`.
        image: Its ZPI, `(batch, image_channels, size, size)`, if the option `zigzag` is on.
        calendar: The fraction of the day and the weekday (Monday is 0), `(batch, window, 2)`.
        past: The targets over the window, `(batch, window, nodes, out_channels)`.
        seasons: If the option `history` is on, the targets at the window's and the horizon's
            times of day: the day before, averaged over 7 days, and averaged over the same weekday
            of 4 weeks. `(batch, SEASONS * (window + horizon), nodes, out_channels)`.
        recent: If `history` is on, the targets' mean in each of the windows before this one,
            `(batch, RECENT_BLOCKS, nodes, out_channels)`.
    """

    x: Tensor
    image: Tensor | None = None
    calendar: Tensor | None = None
    past: Tensor | None = None
    seasons: Tensor | None = None
    recent: Tensor | None = None


def require_positive(**sizes: int) -> None:
    """Refuse a size below one, by name."""
    for name, size in sizes.items():
        if size < 1:
            raise ZgcError(f"{name} must be 1 or more, not {size}.")


def require_share(dropout: float) -> None:
    """Refuse a dropout rate that is no probability."""
    if not 0 <= dropout < 1:
        raise ZgcError(f"dropout must be at least 0 and under 1, not {dropout}.")


def by_step(flat: Tensor, horizon: int) -> Tensor:
    """From a head's `(nodes, batch, horizon * targets)` to `(batch, horizon, nodes, targets)`."""
    return flat.unflatten(-1, (horizon, -1)).permute(1, 2, 0, 3)
