"""Chronological spans, and the origins in each."""

from dataclasses import dataclass
from itertools import pairwise
from math import floor

import pandas as pd

from zgc_lightning.data.series import row_of
from zgc_lightning.errors import ZgcError

SPLITS = "training", "validation", "test"
USUAL_WINDOW = 12


@dataclass(frozen=True)
class Splits:
    """The rows of each span. An origin is the row of a forecast's first step.

    With `overlap`, a forecast reads whatever precedes its origin, so the window does not change what is
    scored. Without it, as in the papers, a window and its targets lie inside one span.
    """

    spans: dict[str, slice]
    window: int
    horizon: int
    overlap: bool

    @classmethod
    def of(cls, borders: list[int], window: int | None, horizon: int, overlap: bool) -> Splits:
        """Check the spans between some rows. The default window is 12 steps, or fewer in a short series."""
        spans = {name: slice(*ends) for name, ends in zip(SPLITS, pairwise(borders), strict=True)}
        window = window or min(USUAL_WINDOW, max((borders[1] - horizon) // 2, 1))
        for name, span in spans.items():
            needed = window + horizon if not overlap else window + 1 if name == "training" else 1
            if span.stop - span.start < needed and (
                name == "training" or span.stop > span.start or span.stop < borders[-1]
            ):
                raise ZgcError(
                    f"The {name} span has {max(span.stop - span.start, 0)} of the {borders[-1]} steps, "
                    "but one "
                    f"forecast takes {needed}. Give more data, or lower --data.window or --data.horizon."
                )
        return cls(spans, window, horizon, overlap)

    def origins(self, split: str) -> range:
        """The origins of a split. Steps past its end are not scored."""
        span = self.spans[split]
        first = max(span.start, self.window) if self.overlap else span.start + self.window
        whole = span.stop - self.horizon + 1
        short = self.overlap and whole - first < self.horizon  # there, forecasts that it cuts off count too
        return range(first, span.stop if short else whole)


def borders(
    index: pd.Index, val_share: float, test_share: float, val_start: str | None, test_start: str | None
) -> list[int]:
    """The rows at which the training, validation and test spans start, and the end."""
    steps = len(index)

    def row(name: str, moment: str) -> int:
        if not 0 < (found := row_of(index, moment)) < steps:
            raise ZgcError(f"{name} is {moment}, but the data runs from {index[0]} to {index[-1]}.")
        return found

    def share(part: float, of: int = steps) -> int:
        return floor(round(part * of, 6))

    test = row("test_start", test_start) if test_start else steps - share(test_share)
    if val_start:
        return [0, row("val_start", val_start), test, steps]
    return [
        0,
        test - share(val_share, test) if test_start else steps - share(val_share + test_share),
        test,
        steps,
    ]
