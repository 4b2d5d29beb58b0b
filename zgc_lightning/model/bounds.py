"""The range that forecasts stay in."""

import numpy as np
import torch
from torch import Tensor, nn

from zgc_lightning.data.wild import sample_rows

RECALL = 96  # steps for which a reading outside an inferred bound lifts it
SMALL_COUNT = 10


class Bounds(nn.Module):
    """A floor and a ceiling for each target. Those that the user has not given are inferred."""

    ends: Tensor
    whole: Tensor

    def __init__(self, targets: int, given: list[float | None] | None) -> None:
        super().__init__()
        self.given = given or [None, None]
        self.register_buffer("ends", torch.tensor([[-torch.inf], [torch.inf]]).repeat(1, targets))
        self.register_buffer("whole", torch.zeros(targets, dtype=torch.bool))

    def fit(self, values: np.ndarray, medians: bool) -> None:
        """No negative reading means a floor at 0. Shares and percentages that reach their top get a ceiling.

        With `medians`, small counts are rounded, since a count's median is a whole number.
        """
        low, high = np.fmin.reduce(values, (0, 1)), np.fmax.reduce(values, (0, 1))
        sample = values[sample_rows(values, 2_000_000)]
        whole = (np.nan_to_num(sample) % 1 == 0).all((0, 1))
        shares = (low >= 0) & (high <= 1) & (high > 0.8) & (~whole | ((sample == 1).mean((0, 1)) > 0.1))
        percent = (low >= 0) & (high == 100) & ((sample == 100).mean((0, 1)) > 0.005)
        inferred = np.where(low >= 0, 0, -np.inf), np.select([shares, percent], [1, 100], np.inf)
        for end, given, found in zip(self.ends, self.given, inferred, strict=True):
            end[:] = torch.from_numpy(found) if given is None else given
        self.whole.copy_(torch.from_numpy(whole & medians))

    def widen(self, values: np.ndarray) -> None:
        """Give up each inferred bound that some newer readings break."""
        low, high = (torch.from_numpy(extreme.reduce(values, (0, 1))) for extreme in (np.fmin, np.fmax))
        self.ends[0].masked_fill_((low < self.ends[0]) & (self.given[0] is None), -torch.inf)
        self.ends[1].masked_fill_((high > self.ends[1]) & (self.given[1] is None), torch.inf)

    def lifted(self, y: Tensor, first: int) -> Tensor:
        """What readings shortly before each origin from `first` on have broken: `(3, origins, targets)`.

        The three are the floor, the ceiling and the whole numbers.
        """
        start = max(first - RECALL, 0)
        recent = y[start:]
        broken = [
            (recent < self.ends[0]).any(1),
            (recent > self.ends[1]).any(1),
            (recent[:, :256] % 1 > 0).any(1),
        ]
        counts = nn.functional.pad(torch.stack(broken).cumsum(1), (0, 0, RECALL + 1, 0))
        inferred = torch.tensor([self.given[0] is None, self.given[1] is None, True], device=y.device)
        return (counts[:, RECALL:] > counts[:, :-RECALL])[:, first - start :] & inferred[:, None, None]

    def forward(self, values: Tensor, lifted: Tensor) -> Tensor:
        """Keep `(..., origins, steps, nodes, targets)` in range."""
        low, high, fractional = lifted[:, :, None, None]
        values = torch.where(self.whole & ~fractional & (values.abs() < SMALL_COUNT), values.round(), values)
        return (
            values.clamp(self.ends[0].masked_fill(low, -torch.inf), self.ends[1].masked_fill(high, torch.inf))
            + 0.0
        )
