"""Losses of an error."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

Loss = Literal["mae", "mse", "huber"]
OF_POINTS: dict[str, Callable[..., Tensor]] = {
    "mae": functional.l1_loss,
    "mse": functional.mse_loss,
    "huber": partial(functional.smooth_l1_loss, beta=0.1),
}


def pinball(errors: Tensor, levels: Sequence[float]) -> Tensor:
    """Summed over the first axis, which holds truth - quantile. The median counts as much as all the rest."""
    total = torch.zeros_like(errors[0])
    for level, error in zip(levels, errors, strict=True):
        weight = 2 if level == 0.5 else 2 / (len(levels) - 1)
        total = total.addcmul(error, error.detach().sign().add_(2 * level - 1), value=weight / 2)
    return total
