"""Random (origin, series) pairs to train on."""

from typing import NamedTuple

import torch
from torch import Tensor

from zgc_lightning.contracts import NodeInputs
from zgc_lightning.features.base import take
from zgc_lightning.features.pairs import Pairs, reach

STEPS = 12  # of a longer horizon, each pair learns only so many
SHORTENED = 0.05  # the share of pairs that see only a short past, as a new sensor does


class Sample(NamedTuple):
    """Inputs, and `(steps, batch)` local targets, each with its weight and its share of the horizon."""

    inputs: NodeInputs
    y: Tensor
    weight: Tensor
    ahead: Tensor


class Sampler:
    """Draws recent origins and large series more often."""

    def __init__(self, pairs: Pairs, span: slice, newer: int | None = None) -> None:
        """The span's rows are learned. Those from `newer` on, which an earlier fit lacked, more often."""
        stop = span.stop
        self.pairs, self.stop, self.first = pairs, stop, max(min(4, stop // 4 + 1), span.start)
        rows = torch.arange(self.first, stop, device=pairs.device)
        present = ~pairs.y[self.first : stop, :: -(-pairs.y.shape[1] // 256)].flatten(1).isnan()
        weights = torch.exp((rows - stop) / len(rows)) * (present.any(1) + 1e-3)
        if newer is not None and newer < stop:
            weights[rows >= newer] += 0.2 * weights.sum() / (stop - newer)
        self.by_row, self.by_series = weights.cumsum(0), pairs.profile.importance().cumsum(0)
        self.drift: Tensor | None = None  # see `common_drift`

    def draw(self, size: int) -> Sample:
        """A batch, from torch's random numbers."""
        rows = _drawn(self.by_row, size)
        sample = self.at(rows + self.first, self.series(size))
        return sample if self.drift is None else sample._replace(y=sample.y - self.drift[rows] * sample.ahead)

    def series(self, size: int) -> Tensor:
        """Some random ones."""
        return _drawn(self.by_series, size)

    def at(self, origins: Tensor, series: Tensor) -> Sample:
        """The batch of these pairs. An error counts in proportion to its series' usual ones."""
        pairs, size, horizon, device = self.pairs, len(origins), self.pairs.schema.horizon, self.pairs.device
        count = min(horizon, STEPS)
        start = torch.randint(-(count // 2), horizon - count // 2 + 1, (size,), device=device).clamp(
            0, horizon - count
        )
        steps = torch.arange(count, device=device)[:, None] + start
        short = 3 * (reach(pairs.schema) / 3) ** torch.rand(size, device=device)
        pair = pairs.pair(
            origins, series, steps, torch.where(torch.rand(size, device=device) < SHORTENED, short, 2.0**30)
        )
        rows = origins + steps
        y = (
            take(pairs.y.view(-1), rows.clamp(max=self.stop - 1) * pairs.width + series) - pair.level
        ) / pair.scale
        weight = pair.scale / take(pairs.profile.spread, series)
        weight = weight.minimum(8 * weight.mean())
        weight = weight / weight.mean() * (~y.isnan() & (rows < self.stop))
        return Sample(pair.inputs, y.nan_to_num(), weight, (steps + 1) / horizon)


def _drawn(cumulative: Tensor, size: int) -> Tensor:
    return torch.searchsorted(cumulative, torch.rand(size, device=cumulative.device) * cumulative[-1])
