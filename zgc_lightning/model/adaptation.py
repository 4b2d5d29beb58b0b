"""Intervals that follow the errors made since the fit.

A few forecasts, the probes, are made at fixed origins and nodes. Those whose outcomes are known by an origin
say how much too wide or too narrow the intervals have lately been. They depend only on the readings
before it.
"""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from zgc_lightning.features.base import Features
from zgc_lightning.model.calibration import INTERVAL

if TYPE_CHECKING:
    from zgc_lightning.model.model import Model

PROBES, NODES = 16, 24  # origins within the span, and nodes at each
DOUBT = 1.0  # in horizons of evidence, the weight of the calibration as it stands
FACTORS = 2.0 ** torch.linspace(-2, 3, 41)


def stride(horizon: int) -> int:
    """The steps between probes."""
    return max(horizon // 3, 1) | 1


def span(horizon: int) -> int:
    """How far back the probes of an origin lie."""
    return PROBES * stride(horizon)


def widening(model: Model, features: Features, origins: Tensor) -> Tensor:
    """For each origin and target, the factor on the scores at which the recent intervals would have held."""
    horizon, device, targets = model.schema.horizon, origins.device, features.y.shape[2]
    unseen, every = model.memory.unseen(features.series.index), stride(horizon)
    start = max(int(origins.min()) - span(horizon), features.first, unseen)
    probes = torch.arange(
        start + (unseen - start) % every, max(int(origins.max()), start + every), every, device=device
    )
    ages = origins[:, None] - probes if len(origins) * len(probes) < 2**22 else None
    probes = (
        probes[probes < origins.max()]
        if ages is None
        else probes[((ages > 0) & (ages <= span(horizon))).any(0)]
    )
    if not len(probes):
        return torch.ones(len(origins), targets, device=device)

    count = model.schema.output_shape[1]
    turn = (probes[:, None] - unseen) // every * NODES + torch.arange(min(count, NODES), device=device)
    nodes = turn * 7919 % count if count > NODES and count % 7919 else turn % count
    knots, y = model.knots(features, probes, nodes), features.truth(probes, nodes=nodes)
    scores, (lower, upper) = model.calibration.score(knots, y), model.calibration.at_levels(INTERVAL, horizon)
    needed = (scores / torch.where(scores < 0, lower.clamp(max=-1e-6), upper.clamp(min=1e-6))).masked_fill(
        model.says_nothing(knots, y), torch.nan
    )
    factors = FACTORS.to(device)
    held = (needed[..., None] <= factors).sum(2).cumsum(1)  # (probes, steps known, targets, factors)
    counts = (~needed.isnan()).sum(2).cumsum(1)[..., None]

    recent = torch.searchsorted(probes, origins)[:, None] - torch.arange(1, PROBES + 1, device=device)
    age = origins[:, None] - probes[recent.clamp(min=0)]
    weight = ((recent >= 0) & (age <= span(horizon))) * torch.exp2(-2 * age / span(horizon))
    cells = recent.clamp(min=0), (age - 1).clamp(0, horizon - 1)
    held, counts = ((weight[..., None, None] * one[cells]).sum(1) for one in (held, counts))
    found = factors[(held < (INTERVAL[1] - INTERVAL[0]) * counts).sum(2).clamp(max=len(factors) - 1)]
    evidence = counts[..., 0] / nodes.shape[1] * every / horizon**2
    return found ** (evidence / (evidence + DOUBT / min(nodes.shape[1], 9) ** 0.5))
