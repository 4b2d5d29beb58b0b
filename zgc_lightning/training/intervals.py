"""90% prediction intervals, by split conformal calibration on the validation span."""

import torch
from torch import Tensor, nn

TAIL = 0.05
SAMPLE = 1_000_000  # forecasts that a calibration is drawn from, at most


class Intervals(nn.Module):
    """bound = forecast + quantile[step] * spread[sensor](forecast).

    A sensor's spread is a line fitted to its absolute errors against its forecasts, so a busy hour
    gets a wider interval than the night. The quantiles are those of the errors over their spreads,
    for all sensors together. With `relative`, the spread is the size of the forecast itself.
    """

    line: Tensor
    quantiles: Tensor

    def __init__(self, horizon: int, nodes: int, targets: int, relative: bool) -> None:
        super().__init__()
        self.relative = relative
        self.register_buffer("line", torch.ones(3, nodes, targets))  # intercept, slope, floor
        self.register_buffer("quantiles", torch.full((2, horizon, 1, targets), torch.nan))

    def calibrate(self, forecast: Tensor, y: Tensor) -> None:
        """Fit to `(windows, horizon, nodes, targets)` forecasts and their truths."""
        error = y - forecast
        level = forecast.masked_fill(y.isnan(), torch.nan)
        mean_level, mean_size = level.nanmean((0, 1)), error.abs().nanmean((0, 1))
        centred = level - mean_level
        slope = (centred * error.abs()).nanmean((0, 1)) / centred.square().nanmean((0, 1))
        slope = slope.nan_to_num(0, 0, 0)
        mean_size = torch.where(mean_size.isnan(), mean_size.nanmean(0), mean_size)
        self.line.copy_(torch.stack([mean_size - slope * mean_level.nan_to_num(), slope, mean_size / 4]))

        scores = (error / self._spread(forecast)).transpose(1, 2).flatten(0, 1)
        levels = torch.tensor([TAIL, 1 - TAIL], dtype=scores.dtype, device=scores.device)
        lower, upper = scores.nanquantile(levels, dim=0)
        self.quantiles.copy_(torch.stack([lower.clamp(max=0), upper.clamp(min=0)])[:, :, None])

    def forward(self, forecast: Tensor) -> tuple[Tensor, Tensor]:
        """The lower and the upper bound."""
        spread = self._spread(forecast)
        return forecast + self.quantiles[0] * spread, forecast + self.quantiles[1] * spread

    def _spread(self, forecast: Tensor) -> Tensor:
        intercept, slope, floor = self.line
        spread = forecast.abs() if self.relative else (intercept + slope * forecast).maximum(floor)
        return spread.clamp(min=1e-20)
