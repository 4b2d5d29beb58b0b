"""What a model learns from forecasts of rows that it was not trained on: its blend and its calibration."""

import torch
from torch import Tensor

from zgc_lightning.features.base import Features
from zgc_lightning.model.model import Model
from zgc_lightning.model.runners import SingleNodes

ORIGINS = 256  # however large the graph is, since errors at one origin go together
PAIRS = 6_000
CELLS = 4_000_000


def sample(model: Model, origins: range, seed: int = 0, share: float = 1.0) -> tuple[Tensor, Tensor | None]:
    """Some origins and, for a network of single nodes, some nodes at each. `share` makes it smaller."""
    random, device = torch.Generator().manual_seed(seed), model.blend.device
    horizon, count, targets = model.schema.output_shape
    pairs = int(share * PAIRS * min(24 / horizon, 1) / targets) + 64
    wanted = (
        max(pairs // count, ORIGINS)
        if model.needs.single_nodes
        else share * max(ORIGINS, CELLS // 4 // (horizon * count * targets))
    )
    chosen = (
        torch.randperm(len(origins), generator=random)[: max(int(wanted), 1)].sort().values + origins.start
    )
    if not model.needs.single_nodes or len(chosen) * count <= pairs:
        return chosen.to(device), None
    each = max(pairs // len(chosen), 1)
    order = torch.randperm(count, generator=random)
    return chosen.to(device), order[torch.arange(len(chosen) * each) % count].view(-1, each).to(device)


@torch.no_grad()
def tune(
    model: Model, features: Features, origins: range, stop: int, share: float = 1.0, gently: bool = False
) -> None:
    """Fit the blend and the calibration to the forecasts at some origins, up to the row `stop`.

    `gently` holds both towards what they are, and not towards what they would be with no data.
    """
    chosen, nodes = sample(model, origins, share=share)
    members, y = model.members(features, chosen, nodes), features.truth(chosen, stop, nodes=nodes)
    with torch.autocast(y.device.type, enabled=False):
        _fit(model, members, y, nodes, origins, gently)


def _fit(
    model: Model, members: Tensor, y: Tensor, nodes: Tensor | None, origins: range, gently: bool
) -> None:
    episodes = (len(origins) + model.schema.horizon - 1) / model.schema.horizon * min(y.shape[2], 9) ** 0.5
    if isinstance(model.runner, SingleNodes) and len(members) > 1:
        profile = model.runner.profile
        worth = (profile.importance() / profile.spread).view(-1, y.shape[3])
        worth = worth if nodes is None else worth[nodes[:, None]]
        errors = ((members[:, members.shape[1] // 2] - y) * worth).nan_to_num().flatten(1)
        horizons = origins.start / model.schema.horizon  # that the members have learned from
        usual = float(model.blend[-1]) if gently else min(0.15 + 15 / (horizons + 40), 0.5)
        share = _share_of_prior(errors[:-1].mean(0), errors[-1], usual, episodes)
        model.blend[:-1], model.blend[-1] = (1 - share) / (len(members) - 1), share
    quantiles = model.blended(members)
    if not (model.needs.quantiles or gently):
        model.calibration.fit_spread(quantiles[0], y)
    knots = model.calibration.knots(quantiles, nodes)
    scores = model.calibration.score(knots, y).masked_fill(model.says_nothing(knots, y), torch.nan)
    model.calibration.fit(scores, episodes / (episodes + 10), gently)


def _share_of_prior(own: Tensor, prior: Tensor, usual: float, episodes: float) -> float:
    """The share with the least absolute error, held towards the usual one as far as there is little to go by.

    It may not rise far: the members will go on to learn from more rows, and the prior will not.
    """
    shares = torch.linspace(0, usual + 0.1, 9, device=own.device)
    sizes = torch.stack([own.lerp(prior, share).abs().mean() for share in shares])
    return float(shares[(sizes / (sizes.min() + 1e-30) + 3 * (shares - usual).square() / episodes).argmin()])
