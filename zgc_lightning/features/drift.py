"""What all series did together after each origin, beyond what a prior expected.

A short series has few episodes, however many sensors it has. A network that learns their common moves, such
as one wave of an epidemic, learns the dates by heart. So most of those are taken out of its targets.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from zgc_lightning.contracts import NodeInputs
from zgc_lightning.features.sampling import Sampler

MOST_ROWS, MOST_PAIRS = 1_000, 16_000
PANEL = 48  # series that stand for all at an origin
EPISODES = 50  # horizons in a span, at which half of the drift is taken out


@torch.no_grad()
def common_drift(sampler: Sampler, prior: Callable[[NodeInputs], Tensor]) -> Tensor | None:
    """For each origin of a short span, the amount to take out at the last step, in local units.

    It is the weighted median of the prior's errors over a line through the origin, by reweighted least
    squares. `prior` returns `(steps, batch)` medians.
    """
    rows, pairs = len(sampler.by_row), sampler.pairs
    if rows > MOST_ROWS:
        return None
    origins = torch.arange(rows, device=pairs.device).repeat_interleave(min(PANEL, MOST_PAIRS // rows))
    with torch.random.fork_rng([pairs.device] * (pairs.device.type == "cuda")):
        torch.manual_seed(0)
        samples = [
            sampler.at(part + sampler.first, sampler.series(len(part))) for part in origins.split(1024)
        ]
    parts = [torch.stack([one.y - prior(one.inputs), one.weight, one.ahead]) for one in samples]
    errors, importance, ahead = torch.cat(parts, 2).unflatten(2, (rows, -1))
    drift = errors.new_zeros(rows)
    for _ in range(8):
        weight = importance * ahead / ((errors - drift[:, None] * ahead).abs() + 0.2)
        drift = (weight * errors).sum((0, 2)) / ((weight * ahead).sum((0, 2)) + 10)
    return drift * EPISODES / (EPISODES + rows / pairs.schema.horizon) * pairs.width / (pairs.width + 10)
