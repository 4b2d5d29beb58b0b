"""Any quantiles, from a network's own few or from its point forecast, by split conformal calibration.

A forecast is some rising *knots*, each of which stands for a normal deviate. An error's *score* is the
deviate at which it falls between them. Calibration finds the scores that held the wanted shares of past
errors.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

LEVELS = 0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.995
INTERVAL = 0.05, 0.95


def deviates(levels: Sequence[float]) -> list[float]:
    """The quantiles of the standard normal distribution."""
    return torch.special.ndtri(torch.tensor(levels, dtype=torch.float64)).tolist()


def interpolate(x: Tensor, xs: Sequence[Tensor | float], ys: Sequence[Tensor | float]) -> Tensor:
    """The broken line through some points, continued straight past both ends."""
    y = ys[0] + torch.zeros_like(x)
    for i in range(len(xs) - 1):
        share = ((x - xs[i]) / (xs[i + 1] - xs[i] + 1e-30)).clamp(
            -1e6 if i == 0 else 0, 1e6 if i == len(xs) - 2 else 1
        )
        y = y + share * (ys[i + 1] - ys[i])
    return y


class Calibration(nn.Module):
    """Tensors are `(origins, steps, nodes, targets)`, and knots are a stack of such.

    A point forecast gets the knots -1, 0 and 1 spreads from it. A sensor's spread is a line fitted to its
    absolute errors against its forecasts, so a busy hour gets a wider interval than the night. With
    `relative`, it is the size of the forecast itself.
    """

    line: Tensor
    scores: Tensor

    def __init__(self, shape: tuple[int, int, int], levels: Sequence[float], relative: bool) -> None:
        super().__init__()
        horizon, nodes, targets = shape
        self.own, self.relative = bool(levels), relative
        self.deviates = deviates(levels) if levels else [-1.0, 0.0, 1.0]
        self.register_buffer(
            "line", torch.ones(3, 0 if levels else nodes, targets)
        )  # intercept, slope, floor
        self.register_buffer(
            "scores", torch.tensor(deviates(LEVELS)).view(-1, 1, 1, 1).repeat(1, horizon, 1, targets)
        )

    def knots(self, quantiles: Tensor, nodes: Tensor | None = None) -> Tensor:
        """From a network's result. `nodes` is `(origins, nodes)`, if they are not all."""
        if self.own:
            return quantiles
        intercept, slope, floor = self.line if nodes is None else self.line[:, nodes[:, None]]
        point = quantiles[0]
        spread = point.abs() if self.relative else (intercept + slope * point).maximum(floor)
        spread = spread.maximum(1e-6 * point.abs()).clamp(min=1e-20)
        return torch.stack([point - spread, point, point + spread])

    def score(self, knots: Tensor, y: Tensor) -> Tensor:
        """The deviate at which each reading falls."""
        return interpolate(y, list(knots), self.deviates)

    def at_levels(self, levels: Sequence[float], steps: int) -> Tensor:
        """The score of each level, `(levels, 1, steps, 1, targets)`."""
        wanted = self.scores.new_tensor(deviates(levels)).view(-1, 1, 1, 1, 1)
        return interpolate(wanted, deviates(LEVELS), list(self.scores[:, :steps]))

    def values(self, knots: Tensor, scores: Tensor) -> Tensor:
        """The inverse of `score`."""
        return interpolate(scores, self.deviates, list(knots))

    def fit_spread(self, point: Tensor, y: Tensor) -> None:
        """Fit each sensor's line."""
        size, level = (y - point).abs(), point.masked_fill(y.isnan(), torch.nan)
        mean_level, mean_size = level.nanmean((0, 1)), size.nanmean((0, 1))
        centred = level - mean_level
        slope = ((centred * size).nanmean((0, 1)) / centred.square().nanmean((0, 1))).nan_to_num(0, 0, 0)
        mean_size = torch.where(mean_size.isnan(), mean_size.nanmean(0), mean_size).nan_to_num(1)
        self.line.copy_(torch.stack([mean_size - slope * mean_level.nan_to_num(), slope, mean_size / 4]))

    def fit(self, scores: Tensor, trust: float, gently: bool = False) -> None:
        """Take the quantiles of some scores, which are NaN where they say nothing.

        Each step is pooled with those around it. `trust`, from 0 to 1, weighs the result against the
        network's own quantiles, or against a normal distribution of the same size, or `gently` against the
        scores so far.
        """
        levels, horizon = scores.new_tensor(LEVELS), scores.shape[1]
        nominal, around = scores.new_tensor(deviates(LEVELS))[:, None], max(horizon // 8, 1) * self.own
        by_step = scores.transpose(0, 1).flatten(1, 2)
        previous = nominal.expand(-1, scores.shape[3])
        for step in range(horizon):
            near = by_step[max(step - around, 0) : step + around + 1].flatten(0, 1)
            near = near[:: len(near) // 100_000 + 1]
            usual = nominal if self.own else nominal * 1.25 * near.abs().nanmean(0)
            usual = self.scores[:, step, 0] if gently else usual
            found = torch.lerp(usual.expand_as(previous), near.nanquantile(levels, dim=0), trust)
            previous = found = torch.where(found.isnan(), previous, found)
            self.scores[:, step, 0] = (
                torch.where(nominal < 0, found.clamp(max=0), found.clamp(min=0)) * nominal.sign().abs()
            )
