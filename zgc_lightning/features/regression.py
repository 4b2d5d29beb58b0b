"""A baseline from the future covariates: each series' own ridge regression on them, over its context."""

import torch
from torch import Tensor

from zgc_lightning.features.local import Local, decays, log_size, squash

BASELINES, SUMMARY = 2, 3
MOST_CHANNELS = 12
PENALTY = 0.02


def describe(
    local: Local, past: Tensor, ahead: Tensor, steps: Tensor, period: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The fit with and without its latest error, how well it fits, and the covariates' share of it.

    Args:
        local: The context.
        past: The covariates over the context, `(channels, context, batch)`.
        ahead: The covariates at the steps.
        steps: The steps ahead, from 0.
        period: Each step of so short a season has an intercept of its own.
    """
    length, device = len(local.context), steps.device
    weights = decays(length, device)
    phases, phases_ahead = torch.arange(-length, 0, device=device) % period, (steps % period).long()
    means = (torch.arange(period, device=device)[:, None] == phases) * weights[4]
    means /= means.sum(1, keepdim=True)
    usual_x, usual_y = means @ past, means @ local.context
    x, y = past - usual_x[:, phases], local.context - usual_y[phases]

    by_pair = x.permute(2, 0, 1).contiguous()
    weighted = by_pair * (local.known * weights[4, :, None]).T[:, None]
    gram = weighted @ by_pair.mT + PENALTY * torch.eye(len(x), device=device)
    slopes = torch.linalg.solve_ex(gram, weighted @ y.T[..., None])[0][..., 0].T[:, None]
    errors = y - (x * slopes).sum(0)
    effect = ((ahead - usual_x.gather(1, phases_ahead.expand_as(ahead))) * slopes).sum(0)
    fit = usual_y.gather(0, phases_ahead) + effect
    sizes = torch.stack([weights[4] @ errors.abs(), weights[4] @ y.abs(), weights[2] @ errors.abs()])
    return torch.stack([fit, fit + weights[2] @ errors]), log_size(sizes), squash(effect)
