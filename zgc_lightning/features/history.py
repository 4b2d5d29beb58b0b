"""What the targets were at the same time on earlier days, for whole graphs."""

from math import ceil

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from zgc_lightning.contracts import RECENT_BLOCKS
from zgc_lightning.features.calendar import DAY, Calendar, steps_per_day


def reach(per_day: int, window: int, horizon: int) -> int:
    """How many rows before an origin history may read."""
    return max((RECENT_BLOCKS + 1) * window, 28 * per_day + horizon + window + per_day // 8)


class History:
    """Means of earlier rows of the targets, all from before the forecast origin.

    A mean with no readings falls back to the next shorter one, and at last to the latest value.
    """

    def __init__(self, targets: Tensor, calendar: Calendar, window: int, horizon: int, first: int) -> None:
        """`first` is the earliest row whose seasons will be asked for."""
        self.window, self.first, self.cell = window, first, targets.shape[1:]
        self.missing = len(targets)  # the row of the table that holds nothing
        per_day, clock = steps_per_day(calendar.index) if calendar.dated else 0, calendar.clock
        lags = np.full((len(clock) - first, 11), self.missing)
        if per_day:
            days, weeks = ceil(horizon / per_day), ceil(horizon / per_day / 7)
            wanted = clock[first:, None] - DAY * np.concatenate(
                [days + np.arange(7), 7 * (weeks + np.arange(4))]
            )
            found = np.searchsorted(np.maximum.accumulate(clock), wanted)
            known = found <= np.arange(first, len(clock))[:, None] - horizon
            lags = np.where(known & (clock[found] == wanted), found, self.missing)
        self.lags = torch.from_numpy(lags).to(targets.device)
        self.table = targets.new_zeros(len(targets) + 1, 2, targets[0].numel())
        torch.nan_to_num(targets.flatten(1), out=self.table[:-1, 0])
        self.table[:-1, 1] = ~targets.flatten(1).isnan()

    def seasons(self, rows: Tensor, latest: Tensor) -> list[Tensor]:
        """At `(batch, time)` rows: the day before, the mean of 7 days, and the mean of 4 weeks."""
        lags = self.lags[rows - self.first]
        daily = self._mean(lags[..., :7], latest)
        return [self._mean(lags[..., :1], daily), daily, self._mean(lags[..., 7:], daily)]

    def recent(self, origins: Tensor, latest: Tensor) -> Tensor:
        """The mean of each of the windows before those that end at the origins."""
        offsets = torch.arange(-(RECENT_BLOCKS + 1) * self.window, -self.window, device=origins.device)
        rows = origins[:, None, None] + offsets.view(RECENT_BLOCKS, -1)
        return self._mean(rows.masked_fill(rows < 0, self.missing), latest)

    def _mean(self, rows: Tensor, fallback: Tensor) -> Tensor:
        sums = functional.embedding_bag(rows.flatten(0, 1), self.table.flatten(1), mode="sum")
        total, count = sums.view(*rows.shape[:2], 2, *self.cell).unbind(2)
        return torch.where(count > 0, total / count, fallback)
