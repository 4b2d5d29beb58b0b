"""Baselines from the same time in earlier seasons."""

from functools import cache
from math import log
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from zgc_lightning.features.base import take
from zgc_lightning.features.calendar import Calendar
from zgc_lightning.features.local import Cells, Local, log_size, median, squash

BASELINES, SUMMARY = 9, 25
PROBES = 20  # steps before the origin at which each earlier season is compared with this one


class Season(NamedTuple):
    """`closed` marks the steps at which the series has always been zero."""

    baselines: Tensor
    summary: Tensor
    scatter: Tensor
    closed: Tensor


def repeats(period: int) -> int:
    """How many earlier seasons are read: a week of days, six weeks, four years."""
    return 4 if period in (52, 260, 364) else 6 if period == 7 or period % 7 == 0 else 7


def reach(period: int) -> int:
    """How many steps before an origin a season may read."""
    return (repeats(period) + 1) * period + 64


def describe(cells: Cells, local: Local, calendar: Calendar, steps: Tensor, period: int) -> Season:
    """Means of the earlier seasons, as they were and moved to today's level.

    A season counts more if it is recent, if it ran like this one up to the origin, if it is no outlier among
    the others, and above all if its day is of the same kind: a working day or a day off.
    """
    probes, windows = _probes(period, steps.device)
    ahead = torch.cat([steps[:1] - 1, steps, steps[-1:] + 1])
    offsets = torch.cat([probes[:, None].expand(-1, ahead.shape[1]), ahead])
    age = torch.arange(repeats(period), dtype=torch.int32, device=steps.device)[:, None]
    lags = period * (age[..., None] + 1 + offsets.clamp(min=0).div(period, rounding_mode="floor"))
    earlier = calendar.earlier(cells.origins, offsets, lags)
    values, known = cells.read(earlier)
    closed = (known.sum(0) > 2) & (values.abs().sum(0) == 0)

    values = local.of(values).mul_(known)
    mean = (values.sum(0) + 1e-6 * local.mean) / (known.sum(0) + 1e-6)
    values.addcmul_(1 - known, mean)
    own, own_known = cells.read(probes[:, None])
    now, middle = torch.lerp(mean[:PROBES], local.of(own), own_known), median(values)

    halfway = PROBES + 1 + len(steps) // 2
    kinds = take(calendar.off, (cells.origins + earlier[:, halfway]).clamp(min=0))
    usable = known[:, PROBES:].amax(1)
    suited = 20 * usable - 3 * (kinds - take(calendar.off, cells.origins + offsets[halfway])).abs()
    unlike = log_size(windows[2] @ (values[:, :PROBES] - now).abs_())
    odd = log_size((values[:, :PROBES] - middle[:PROBES]).abs_().mean(1))
    weights = (suited - 3 * unlike - 2 * odd - (age + 1).log() / 2).softmax(0)[:, None]
    similar, recent = (weights * values).sum(0), ((suited - age / 2).softmax(0)[:, None] * values).sum(0)

    level, zero, horizon = windows @ now, local.zero, slice(PROBES + 1, -1)
    shift = level - windows @ similar[:PROBES]
    ratio, slow_ratio = (
        (((level - zero).abs() + 0.2) / ((windows @ one[:PROBES] - zero).abs() + 0.2)).clamp(0.2, 5)
        for one in (similar, recent)
    )
    smooth = (similar[PROBES:-2] + similar[horizon] + similar[PROBES + 2 :]) / 3
    plain = [values[0, horizon], middle[horizon], similar[horizon], recent[horizon]]
    scaled = [(smooth, ratio[1]), (similar[horizon], ratio[2]), (recent[horizon], slow_ratio[3])]
    baselines = [
        *plain,
        similar[horizon] + shift[0],
        smooth + shift[1],
        *(one + (one - zero) * (by - 1) for one, by in scaled),
    ]

    error = now - similar[:PROBES]
    errors = [
        windows[1:] @ error.abs(),
        *(windows[2:] @ (now - one[:PROBES]).abs_() for one in (values[0], recent)),
    ]
    summary = [
        squash(torch.cat([error[-4:], shift, (level - shift)[:1]])),
        log_size(torch.cat([*errors, windows[3:] @ (now - level[3]).abs_()])),
        torch.cat([ratio, slow_ratio[2:]]).log(),
        torch.stack([usable.sum(0).log1p() / 2, torch.full_like(zero, log(period) / 4)]),
    ]
    scatter = log_size((weights * (values[:, horizon] - similar[horizon]).abs_()).sum(0))
    reopened = (closed[:PROBES] & (own != 0)).any(0)
    return Season(torch.stack(baselines), torch.cat(summary), scatter, closed[horizon] & ~reopened)


@cache
@torch.inference_mode(False)
def _probes(period: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Offsets, oldest first, and four means over them: the latest, the last few, a day's worth, and all.

    Where a season is short, the two longer means cover whole seasons.
    """
    if period < 24:
        back = np.arange(PROBES, 0, -1)
        spans = back <= -(-7 // period) * period, back <= max(PROBES // period, 1) * period
    else:
        back = np.r_[1:7, 7:25:3, np.linspace(25, np.clip(period, 48, 2016), 8).round()][::-1]
        spans = back <= 24, back > 6
    stands_for = -np.diff(back, append=0).clip(-4)
    windows = np.stack(
        [0.5**back, 0.5 ** (back / 3) * stands_for, 0.5 ** (back / 24) * stands_for * spans[0], spans[1]]
    )
    windows = (windows / windows.sum(1, keepdims=True)).round(9)
    return torch.tensor(-back, dtype=torch.int32, device=device), torch.tensor(
        windows, dtype=torch.float32, device=device
    )
