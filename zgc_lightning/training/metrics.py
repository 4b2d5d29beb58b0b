"""Scores in real units, summed over a whole split so that batches and devices cannot change them."""

from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric


class ForecastErrors(Metric):
    """MAE, RMSE and MAPE (percent), overall and by step, sensor and target.

    A missing target counts nowhere. A zero target counts in MAE and RMSE, but not in MAPE.
    """

    full_state_update = False
    sums: Tensor

    def __init__(self, horizon: int, nodes: int, targets: int) -> None:
        super().__init__()
        self.add_state("sums", torch.zeros(6, horizon, nodes, targets, dtype=torch.float64), "sum")

    def update(self, forecast: Tensor, y: Tensor, covered: Tensor | None = None) -> None:
        """Add a `(batch, horizon, nodes, targets)` batch, and where its intervals hold the truth."""
        known = ~y.isnan()
        nonzero = known & (y != 0)
        error = torch.where(known, forecast - y, 0).abs().double()
        relative = torch.where(nonzero, error / y.abs(), 0)
        parts = [known, error, error.square(), nonzero, relative] + ([] if covered is None else [covered])
        for total, part in zip(self.sums, parts, strict=False):
            total += part.sum(0)

    def compute(self) -> dict[str, Tensor]:
        """Each score overall, and under `name/step`, `name/sensor` and `name/target`."""
        scores = {}
        for suffix, axes in {"": (1, 2, 3), "/step": (2, 3), "/sensor": (1, 3), "/target": (1, 2)}.items():
            count, absolute, squared, nonzero, relative, covered = self.sums.sum(axes)
            scores["mae" + suffix] = absolute / count
            scores["rmse" + suffix] = (squared / count).sqrt()
            scores["mape" + suffix] = 100 * relative / nonzero
            scores["coverage" + suffix] = 100 * covered / count
        return scores

    def summary(self, names: tuple[str, ...] = ("mae", "rmse", "mape")) -> dict[str, Any]:
        """Some scores as plain numbers, with None where there was nothing to score."""
        scores = self.compute()

        def plain(key: str) -> list[float | None]:
            return [value if value == value else None for value in scores[key].flatten().tolist()]

        grouped = {
            f"by_{group}": {name: plain(f"{name}/{group}") for name in names}
            for group in ("step", "sensor", "target")
        }
        return {name: plain(name)[0] for name in names} | grouped
