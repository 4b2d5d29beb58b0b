"""Intervals that follow the errors made since the fit.

A few forecasts, the probes, are made at fixed origins and nodes. Those whose outcomes are known by an origin
say how much too wide or too narrow the intervals have lately been. They depend only on the readings
before it.
"""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from zgc_lightning.features.base import Features
from zgc_lightning.model.bounds import SMALL_COUNT
from zgc_lightning.model.calibration import INTERVAL

if TYPE_CHECKING:
    from zgc_lightning.model.model import Model

PROBES, NODES = 16, 24  # origins within the span, and nodes at each
DOUBT = 0.5  # in horizons of evidence, the weight of the calibration as it stands
PRIME = 7919  # a stride through the nodes that meets them all
FACTORS = 2.0 ** torch.linspace(-2, 3, 41)


def stride(horizon: int) -> int:
    """The steps between probes."""
    return max(horizon // 3, 1) | 1


def span(horizon: int) -> int:
    """How far back the probes of an origin lie."""
    return PROBES * stride(horizon)


def widening(model: Model, features: Features, origins: Tensor) -> Tensor:
    """For each origin and target, the factor on the scores at which the recent intervals would have held."""
    horizon, device = model.schema.horizon, origins.device
    probes, nodes = _probes(model, features, origins)
    if not len(probes):
        return torch.ones(len(origins), features.y.shape[2], device=device)
    needed, factors = _needed(model, features, probes, nodes), FACTORS.to(device)
    held = (needed[..., None] <= factors).sum(2).cumsum(1)  # (probes, steps known, targets, factors)
    counts = (~needed.isnan()).sum(2).cumsum(1)[..., None]

    recent = torch.searchsorted(probes, origins)[:, None] - torch.arange(1, PROBES + 1, device=device)
    age = origins[:, None] - probes[recent.clamp(min=0)]
    weight = ((recent >= 0) & (age <= span(horizon))) * torch.exp2(-2 * age / span(horizon))
    cells = recent.clamp(min=0), (age - 1).clamp(0, horizon - 1)
    held, counts = ((weight[..., None, None] * one[cells]).sum(1) for one in (held, counts))
    found = factors[(held < (INTERVAL[1] - INTERVAL[0]) * counts).sum(2).clamp(max=len(factors) - 1)]
    evidence = counts[..., 0] / nodes.shape[1] * stride(horizon) / horizon**2
    return found ** (evidence / (evidence + DOUBT / min(nodes.shape[1], 9) ** 0.5))


def _probes(model: Model, features: Features, origins: Tensor) -> tuple[Tensor, Tensor]:
    """The probes that some origins look back on, and the nodes of each, which take turns."""
    horizon, count, _ = model.schema.output_shape
    unseen, every = model.memory.unseen(features.series.index), stride(horizon)
    latest = (origins[:, None] - 1 - unseen) // every
    turns = (latest - torch.arange(PROBES, device=origins.device)).unique()
    turns = turns[(turns >= 0) & (unseen + every * turns >= features.first)]
    places = turns[:, None] * NODES + torch.arange(min(count, NODES), device=origins.device)
    return unseen + every * turns, (places * PRIME if count > NODES and count % PRIME else places) % count


def _needed(model: Model, features: Features, probes: Tensor, nodes: Tensor) -> Tensor:
    """The factor at which each reading is just held, or NaN. A small count's interval will be rounded."""
    knots, y = model.knots(features, probes, nodes), features.truth(probes, nodes=nodes)
    slack = (knots[len(knots) // 2] - y).clamp(-0.5, 0.5) * (model.bounds.whole & (y.abs() < SMALL_COUNT))
    scores = model.calibration.score(knots, y + slack)
    lower, upper = model.calibration.at_levels(INTERVAL, model.schema.horizon)
    needed = scores / torch.where(scores < 0, lower.clamp(max=-1e-6), upper.clamp(min=1e-6))
    return needed.masked_fill(model.says_nothing(knots, y), torch.nan)
