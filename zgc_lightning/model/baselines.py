"""The naive forecasts that every score stands beside."""

import torch
from torch import Tensor

from zgc_lightning.data.seasons import calendar_seasons
from zgc_lightning.data.series import fill_from_past
from zgc_lightning.features.base import Features, on_device, take

LAST_VALUE = "last value"
MEAN_OF = {"day": 7, "week": 4}  # and otherwise 3


class Baselines:
    """The last value, and for each season that the data holds, its last value and the mean of its last few.

    One with no reading falls back to that of the next shorter season, and at last to the last value.
    """

    def __init__(self, features: Features) -> None:
        self.features, series, schema = features, features.series, features.schema
        named = calendar_seasons(series.times)
        named |= {period: f"{period}-step season" for period in schema.seasons if period not in named}
        self.seasons = {period: name for period, name in sorted(named.items()) if period < features.first}
        targets = schema.target_values(series)
        self.start = max(features.first - 1, 0)
        latest = on_device(fill_from_past(targets, self.start), features.device)
        usual = features.y[: features.first : max(features.first // 500, 1)]
        self.latest = torch.where(latest.isnan(), usual.nanmean((0, 1)).nan_to_num(), latest)

    def at(self, origins: Tensor) -> dict[str, Tensor]:
        """Each forecast by name, `(origins, steps, nodes, targets)`."""
        features = self.features
        steps = torch.arange(features.schema.horizon, device=origins.device)
        last = mean = self.latest[origins - 1 - self.start, None].expand(-1, len(steps), -1, -1)
        found = {LAST_VALUE: last}
        for period, name in self.seasons.items():
            count = MEAN_OF.get(name, 3)
            lags = period * (torch.arange(1, count + 1, device=steps.device)[:, None, None] + steps // period)
            rows = origins[:, None] + features.calendar.earlier(origins[:, None], steps, lags)
            values = take(features.y, rows.clamp(min=0)).masked_fill_((rows < 0)[..., None, None], torch.nan)
            average = values.nanmean(0)
            mean = torch.where(average.isnan(), mean, average)
            found[f"the {name} before"] = torch.where(values[0].isnan(), mean, values[0])
            found[f"the mean of {count} {name}s"] = mean
        return found

    def naive_errors(self) -> Tensor:
        """Each series' mean change over its shortest season, before the first origin: the unit of MASE."""
        period, stop = min(self.seasons, default=1), self.features.first
        rows = torch.arange(period, stop, max((stop - period) // 2000, 1), device=self.features.device)
        size = (self.features.y[rows] - self.features.y[rows - period]).abs().nanmean(0)
        return size.masked_fill(size == 0, torch.nan)
