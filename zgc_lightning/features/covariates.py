"""Covariates and holidays as channels."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from zgc_lightning.data.covariates import Kind
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import fill_from_past
from zgc_lightning.features.base import Features, on_device, take

HOLIDAY_CHANNELS = 3


class Column(NamedTuple):
    """`values` is `(rows, nodes or 1)`, from the row `first` on: numbers, or codes of `categories`."""

    values: Tensor
    first: int = 0
    categories: int | None = None

    @property
    def is_number(self) -> bool:
        """Whether it makes one channel of numbers."""
        return self.categories is None

    def at(self, rows: Tensor, nodes: Tensor) -> Tensor:
        """The channels, in front of the shape to which rows and nodes broadcast. What is unknown is 0."""
        count, width = self.values.shape
        places = (rows - self.first).clamp(0, count - 1) * width + nodes * (width > 1)
        found = take(self.values.view(-1), places)
        if self.categories is None:
            return found.nan_to_num_()[None]
        return (
            found == torch.arange(self.categories, device=found.device).view(-1, *[1] * found.ndim)
        ).float()


def channel_count(schema: Schema, kind: Kind) -> int:
    """How many channels the covariates of a kind make."""
    holidays = HOLIDAY_CHANNELS * (kind == "future" and schema.holidays is not None)
    return sum(one.channels for one in schema.encodings(kind)) + holidays


def columns(features: Features, kind: Kind) -> list[Column]:
    """The covariates of a kind. A gap in a past one takes the last value."""
    found = []
    for encoding in features.schema.encodings(kind):
        numbers = encoding.numbers(features.series.covariates[encoding.name])
        values = on_device(fill_from_past(numbers) if kind == "past" else numbers, features.device)
        found.append(Column(values, 0, None if encoding.categories is None else encoding.channels))
    if kind == "future" and features.calendar.holidays is not None:
        found += [Column(on_device(one[:, None], features.device)) for one in features.calendar.holidays.T]
    return found


def gather(parts: list[Column], rows: Tensor, nodes: Tensor) -> Tensor:
    """All channels of some columns, of which there may be none."""
    if not parts:
        return torch.zeros(0, *np.broadcast_shapes(rows.shape, nodes.shape), device=rows.device)
    return torch.cat([part.at(rows, nodes) for part in parts])
