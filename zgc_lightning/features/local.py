"""A single series' own past: its level, its scale, and the baselines that follow from them.

Here and in the modules that build on this, the batch is the last axis, along which a CPU works fastest.
"""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from zgc_lightning.features.base import take

RECENT = 24  # steps that a network gets one by one
CONTEXT = 96  # steps that are read without holes, at least
FAR = [step**2 * 31 // 64 + step // 2 + 1 for step in range(1, 65)]  # steps back that sample the long run


class Cells(NamedTuple):
    """Reads the past of a batch of (origin, series) pairs from one flat `(time, series)` table."""

    table: Tensor
    width: int
    origins: Tensor
    series: Tensor
    reach: Tensor  # how many steps back each pair can see

    def read(self, offsets: Tensor, series: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The values at negative offsets from the origins, 0 if unknown; and 1 where they are known."""
        corner = self.origins * self.width + (self.series if series is None else series)
        values = take(self.table, (corner + offsets * self.width).clamp_(min=0))
        reach = self.reach if series is None else self.origins
        known = (values * 0 + 1).nan_to_num_().mul_((offsets + (reach + 1)).clamp_(0, 1))
        return values.nan_to_num_().mul_(known), known


class Local(NamedTuple):
    """The unit of each pair, and its context in that unit.

    Attributes:
        level, scale: A value v is `(v - level) / scale` in the local unit.
        context: The last steps, with gaps at the recent mean, and `known` with 0 for those.
        zero, mean: The number zero and the recent mean.
    """

    level: Tensor
    scale: Tensor
    context: Tensor
    known: Tensor
    zero: Tensor
    mean: Tensor

    def of(self, values: Tensor) -> Tensor:
        """From real units."""
        return (values - self.level) / self.scale


def describe(
    cells: Cells, steps: int, prior: tuple[Tensor, Tensor], whole: Tensor
) -> tuple[Local, list[Tensor], Tensor, Tensor]:
    """The unit, a summary, baselines that are the same at all steps, and the long-run mean and spread.

    Args:
        cells: The pairs.
        steps: The length of the context, a multiple of 8.
        prior: The mean and the spread in the fit, which count only where no reading is in reach. Otherwise
            training would learn to drift towards a mean that has seen its future.
        whole: 1 for counts, whose scale is never far below one.
    """
    device = cells.table.device
    far, seen = cells.read(-constant(tuple(FAR), device)[:, None])
    count = seen.sum(0) + 1e-9
    usual = (far.sum(0) + 1e-9 * prior[0]) / count
    spread = ((far - usual).abs_().mul_(seen).sum(0) + 1e-9 * prior[1]) / count

    values, known = cells.read(torch.arange(-steps, 0, dtype=torch.int32, device=device)[:, None])
    weights = decays(steps, device)
    mass = weights @ known + 1e-18
    means = (weights @ values + 1e-18 * usual) / mass
    centred = (values - means[3]).mul_(known)
    deviations = weights[3:] @ centred.abs() / mass[3:]
    scale = deviations.mean(0) + 0.03 * spread + 0.1 * whole + 1e-3 * prior[1] + 1e-5 * means[1].abs()
    spread, level = spread + 0.1 * scale, means[1]
    means, zero = (means - level) / scale, -level / scale
    context = torch.addcdiv(means[3], centred, scale)

    patches, middle = context.view(8, steps // 8, -1), median(context[-7:])
    summary = [
        squash(
            torch.cat(
                [context[-RECENT:], patches.mean(1), patches.amax(1), patches.amin(1), means, middle[None]]
            )
        ),
        1 - torch.stack([known[-1], known[-RECENT:].mean(0), known.mean(0)]),
        deviations / scale,
        weights[2:4, 1 - RECENT :] @ context[-RECENT:].diff(dim=0).abs_(),
        weights[2:] @ (known - values.abs().sign_()),
        torch.stack(
            [
                squash(zero) / 2,
                whole / (scale + 1).sqrt(),
                (scale / spread).log() / 2,
                squash((level - usual) / spread),
            ]
        ),
    ]
    flat = torch.stack([means[0], *means[2:], middle, zero.clamp(-8, 8)])
    return Local(level, scale, context, known, zero, means[3]), summary, flat, torch.stack([usual, spread])


def growth(local: Local, steps: Tensor, period: int) -> tuple[Tensor, Tensor]:
    """The last period's mean, growing as it did from the one before but ever more slowly; and a summary."""
    last, before = local.context[-period:].mean(0), local.context[-2 * period : -period].mean(0)
    rate = (((last - local.zero).abs() + 0.3) / ((before - local.zero).abs() + 0.3)).log().clamp(-1, 1)
    periods = 1.5 * (1 - torch.exp(-(steps + period / 2 + 0.5) / (2 * period)))
    return last + (last - local.zero) * torch.expm1(rate * periods), torch.stack(
        [rate, squash(last), squash(before)]
    )


def squash(values: Tensor) -> Tensor:
    """Like the identity near zero, and like a logarithm far from it."""
    return values.abs().log1p_().copysign_(values)


def log_size(values: Tensor) -> Tensor:
    """The logarithm of an error, in the local unit."""
    return (values + 0.03).log() / 2


def median(values: Tensor) -> Tensor:
    """Over a short first axis. Sorting by pairs is many times faster there than `torch.median`."""
    rows = list(values)
    for turn in range(len(rows)):
        for i in range(turn % 2, len(rows) - 1, 2):
            rows[i], rows[i + 1] = rows[i].minimum(rows[i + 1]), rows[i].maximum(rows[i + 1])
    return (rows[len(rows) // 2] + rows[(len(rows) - 1) // 2]) / 2


@cache
@torch.inference_mode(False)
def decays(steps: int, device: torch.device) -> Tensor:
    """Five weighted means of the last steps, from the last value alone to nearly all alike."""
    half_lives = torch.tensor([0.1, 1, 3, 8, steps / 2], device=device)[:, None]
    weights = torch.exp2(torch.arange(1 - steps, 1, device=device) / half_lives).clamp(min=1e-12)
    return weights / weights.sum(1, keepdim=True)


@cache
@torch.inference_mode(False)
def constant(values: tuple[int, ...], device: torch.device) -> Tensor:
    """Some offsets, made once for each device."""
    return torch.tensor(values, dtype=torch.int32, device=device)
