"""Scores in real units, summed over a whole split so that batches and devices cannot change them."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from zgc_lightning.contracts import Forecast
from zgc_lightning.features.base import Features
from zgc_lightning.model.baselines import LAST_VALUE, Baselines
from zgc_lightning.model.calibration import INTERVAL

GROUPS = {"by_step": (2, 3), "by_sensor": (1, 3), "by_target": (1, 2)}


class Errors:
    """Sums by step, sensor and target. A missing target counts nowhere, and a zero not in MAPE.

    The sums are in float64 on the CPU, since not every device has that type.
    """

    def __init__(self, shape: tuple[int, ...], intervals: bool = False) -> None:
        self.sums = torch.zeros(9 if intervals else 7, *shape, dtype=torch.float64)

    def add(self, point: Tensor, y: Tensor, interval: Tensor | None = None) -> None:
        """Add `(origins, steps, nodes, targets)` forecasts. If the sums have one node, it stands for all."""
        known, truth = ~y.isnan(), y.nan_to_num()
        error, size = (point - truth) * known, truth.abs()
        absolute = error.abs()
        parts = [known, absolute, error, size, size.sign(), (absolute / size).nan_to_num(0, 0) * size.sign()]
        if interval is not None:
            misses = [
                torch.maximum(level * gap, (level - 1) * gap)
                for level, gap in zip(INTERVAL, truth - interval, strict=True)
            ]
            parts += [
                (interval[0] <= y) & (y <= interval[1]),
                (absolute / 2 + misses[0] + misses[1]) * known / 3,
            ]
        for total, part in zip(self.sums, [absolute.cpu().double().square(), *parts], strict=True):
            total += part.cpu().sum(0, dtype=torch.float64).sum_to_size(total.shape)

    def scores(self, axes: tuple[int, ...] = (1, 2, 3), units: Tensor | None = None) -> dict[str, Tensor]:
        """Summed over some axes of the sums. MASE needs each series' naive error as its unit."""
        squared, count, absolute, signed, size, nonzero, relative, *interval = self.sums.sum(axes)
        found = {"mae": absolute / count, "rmse": (squared / count).sqrt(), "mape": 100 * relative / nonzero}
        found |= {"wape": 100 * absolute / size, "bias": signed / count}
        if units is not None:
            scaled, counted = torch.stack([self.sums[2] / units, self.sums[1] * (units / units)]).nansum(axes)
            found["mase"] = scaled / counted
        return found | (
            {"coverage": 100 * interval[0] / count, "pinball": interval[1] / count} if interval else {}
        )

    def summary(self, units: Tensor | None = None) -> dict[str, Any]:
        """The scores overall and by group, as plain numbers, with None where there was nothing to score."""

        def plain(values: Tensor) -> list[float | None]:
            return [value if abs(value) < torch.inf else None for value in values.flatten().tolist()]

        overall = {name: plain(value)[0] for name, value in self.scores(units=units).items()}
        return overall | {
            group: {name: plain(values) for name, values in self.scores(axes, units).items()}
            for group, axes in GROUPS.items()
        }


class Scorecard:
    """A model's errors at some origins of a series, beside those of the baselines."""

    def __init__(self, features: Features, origins: range, stop: int) -> None:
        self.features, self.origins, self.stop, self.baselines = features, origins, stop, Baselines(features)
        self.own = Errors(features.schema.output_shape, intervals=True)
        names = self.baselines.at(torch.tensor(origins[:1], device=features.device))
        self.others = {name: Errors(features.schema.output_shape) for name in names}

    def add(self, origins: Tensor, forecast: Forecast) -> None:
        """Score the model's forecasts, whose quantiles are the interval's, and the baselines'."""
        y = self.features.truth(origins, self.stop)
        self.own.add(forecast.point, y, forecast.quantiles)
        for name, values in self.baselines.at(origins).items():
            self.others[name].add(values, y)

    def results(self, total: Callable[[Tensor], Tensor] = lambda sums: sums) -> dict[str, Any]:
        """`total` adds up the sums of all processes. The seasonal baseline is the best that there is."""
        for errors in (self.own, *self.others.values()):
            errors.sums = total(errors.sums)
        units, index = self.baselines.naive_errors().cpu(), self.features.series.index
        seasonal = {name: errors for name, errors in self.others.items() if name != LAST_VALUE}
        baselines = {"last_value": self.others[LAST_VALUE].summary(units)}
        name = min(seasonal, key=lambda one: float(unit_free(seasonal[one], units)), default=LAST_VALUE)
        baselines["seasonal"] = self.others[name].summary(units) | {"name": name}
        dates = {
            "from": str(index[self.origins.start]),
            "to": str(index[self.stop - 1]),
            "origins": len(self.origins),
        }
        return self.own.summary(units) | dates | {"baselines": baselines}


def unit_free(errors: Errors, units: Tensor) -> Tensor:
    """The MAE, in which several targets count alike whatever their units, which are `(nodes, targets)`."""
    maes = errors.scores(GROUPS["by_target"])["mae"]
    sizes = units.nanmean(0).cpu().nan_to_num(1)
    return maes[0] if len(maes) == 1 else (maes / sizes).nanmean() * sizes.mean()
