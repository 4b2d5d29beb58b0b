"""A baseline from the future covariates: each series' own ridge regression on them, over its context.

The first few covariates may also act with a delay, as rain does on a river, and may bend, as demand rises
with both heat and cold. Each of those two groups of terms counts only as far as it fits better.
"""

from itertools import accumulate, pairwise

import pandas as pd
import torch
from torch import Tensor

from zgc_lightning.features.base import on_device
from zgc_lightning.features.covariates import Column
from zgc_lightning.features.local import Local, decays, log_size, squash

BASELINES, SUMMARY = 2, 3
MOST_CHANNELS, RICH_CHANNELS = 12, 4
HALF_LIVES = 0.7, 3, 12  # in steps
BENDS = -1, 0, 1  # in deviations
PENALTY = 0.02


def echoes(columns: list[Column]) -> list[Column]:
    """Moving means of the first few numbers, over the steps before each one."""
    tables = [pd.DataFrame(one.values.nan_to_num().cpu()) for one in columns[:RICH_CHANNELS] if one.is_number]
    means = (table.shift(fill_value=0).ewm(halflife=life).mean() for table in tables for life in HALF_LIVES)
    return [Column(on_device(mean.to_numpy("f"), columns[0].values.device)) for mean in means]


def terms(covariates: Tensor, echoes: Tensor) -> list[Tensor]:
    """The groups of regressors. A term's size sets how much the penalty holds it back."""
    bends = [(covariates[: len(echoes) // len(HALF_LIVES)] - bend).abs() / 2 for bend in BENDS]
    return [covariates[:MOST_CHANNELS], torch.cat(bends), 3 * echoes]


def describe(
    local: Local, past: list[Tensor], ahead: list[Tensor], steps: Tensor, period: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The fit with and without its latest error, how well it fits, and the covariates' share of it.

    Args:
        local: The context.
        past: The `terms` over the context, each `(channels, context, batch)`.
        ahead: Those at the steps.
        steps: The steps ahead, from 0.
        period: Each step of so short a season has an intercept of its own.
    """
    length, device, x, coming = len(local.context), steps.device, torch.cat(past), torch.cat(ahead)
    weights = decays(length, device)
    phases, phases_ahead = torch.arange(-length, 0, device=device) % period, (steps % period).long()
    means = (torch.arange(period, device=device)[:, None] == phases) * weights[4]
    means /= means.sum(1, keepdim=True)
    usual_x, usual_y = means @ x, means @ local.context
    x, y = x.sub_(usual_x.index_select(1, phases)), local.context - usual_y[phases]

    slopes = _slopes(x, y, local.known * weights[4, :, None], [len(group) for group in past])
    errors = y - x.mul_(slopes).sum(0)
    effect = ((coming - usual_x.gather(1, phases_ahead.expand_as(coming))) * slopes).sum(0)
    fit = usual_y.gather(0, phases_ahead) + effect
    sizes = torch.stack([weights[4] @ errors.abs(), weights[4] @ y.abs(), weights[2] @ errors.abs()])
    return torch.stack([fit, fit + weights[2] @ errors]), log_size(sizes), squash(effect)


def _slopes(x: Tensor, y: Tensor, weights: Tensor, sizes: list[int]) -> Tensor:
    """`(channels, 1, batch)`. Each group after the first is weighed as by Akaike's criterion.

    With the Cholesky factor of the terms' products, `gains` are the fits to terms that are made orthogonal
    in their order. So a group's squared gains are what it explains beyond the groups before it.
    """
    root = weights.sqrt()
    by_pair = torch.cat([x * root, (y * root)[None]]).permute(2, 0, 1).contiguous()
    products = by_pair @ by_pair.mT
    factor = torch.linalg.cholesky_ex(products[:, :-1, :-1] + PENALTY * torch.eye(len(x), device=x.device))[0]
    gains = torch.linalg.solve_triangular(factor, products[:, :-1, -1:], upper=False)
    total = products[:, -1:, -1:]
    left = (total - gains.square().sum(1, keepdim=True)).maximum(1e-6 * total + 1e-12)
    # Errors last for some steps, so slow terms easily fit by chance, and must earn more.
    costs = sizes[1] / 2, 10 + 1.5 * sizes[2]
    for (start, stop), cost in zip(pairwise(accumulate(sizes)), costs, strict=True):
        explained = gains[:, start:stop].square().sum(1, keepdim=True)
        gains[:, start:stop] *= (len(y) / 3 * (explained / left).log1p() - cost).sigmoid()
    return torch.linalg.solve_triangular(factor.mT, gains, upper=True).permute(1, 2, 0)
