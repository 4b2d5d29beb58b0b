"""A baseline from the future covariates: each series' own ridge regression on them, over its context."""

import torch
from torch import Tensor

from zgc_lightning.features.local import Local, decays, log_size, squash

BASELINES, SUMMARY = 2, 3
MOST_CHANNELS = 12
BENT_CHANNELS, BENDS = 4, (-1, 0, 1)  # the first few covariates may act otherwise beyond these deviations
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
    straight, weights = len(past), decays(length, device)
    past, ahead = _with_bends(past), _with_bends(ahead)
    phases, phases_ahead = torch.arange(-length, 0, device=device) % period, (steps % period).long()
    means = (torch.arange(period, device=device)[:, None] == phases) * weights[4]
    means /= means.sum(1, keepdim=True)
    usual_x, usual_y = means @ past, means @ local.context
    x, y = past - usual_x[:, phases], local.context - usual_y[phases]

    slopes = _slopes(x, y, local.known * weights[4, :, None], straight)
    errors = y - (x * slopes).sum(0)
    effect = ((ahead - usual_x.gather(1, phases_ahead.expand_as(ahead))) * slopes).sum(0)
    fit = usual_y.gather(0, phases_ahead) + effect
    sizes = torch.stack([weights[4] @ errors.abs(), weights[4] @ y.abs(), weights[2] @ errors.abs()])
    return torch.stack([fit, fit + weights[2] @ errors]), log_size(sizes), squash(effect)


def _slopes(x: Tensor, y: Tensor, weights: Tensor, straight: int) -> Tensor:
    """`(channels, 1, batch)`: the fits with and without the bends, weighed as by Akaike's criterion."""
    by_pair = x.permute(2, 0, 1).contiguous()
    weighted = by_pair * weights.T[:, None]
    gram = weighted @ by_pair.mT + PENALTY * torch.eye(len(x), device=x.device)
    moments, total = weighted @ y.T[..., None], (weights * y.square()).sum(0)[:, None, None]
    # The factor of a leading block is the leading block of the factor, so one serves both fits.
    factor = torch.linalg.cholesky_ex(gram)[0]
    gains = torch.linalg.solve_triangular(factor, moments, upper=False)
    left = (total - gains.square().cumsum(1)).clamp(min=1e-6 * total + 1e-12)
    evidence = len(y) / 3 * (left[:, straight - 1, None] / left[:, -1:]).log() - (len(x) - straight) / 2
    gains[:, straight:] *= evidence.sigmoid()
    return torch.linalg.solve_triangular(factor.mT, gains, upper=True).permute(1, 2, 0)


def _with_bends(x: Tensor) -> Tensor:
    """Demand rises with both heat and cold. Halving the bends penalises them more than the slopes."""
    return torch.cat([x, *(0.5 * (x[:BENT_CHANNELS] - bend).abs() for bend in BENDS)])
