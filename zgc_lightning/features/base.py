"""What the features of whole graphs and of single nodes share."""

import warnings

import numpy as np
import torch
from torch import Tensor

from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.features.calendar import Calendar


class Features:
    """One copy of a series on a device, from which inputs are gathered by index.

    Attributes:
        first: The earliest origin that will be asked for. An origin is the row of a forecast's first step.
        y: The targets, `(time, nodes, targets)`.
        lifted: Which of the model's bounds the readings have broken, for each origin from the first on.
    """

    lifted: Tensor

    def __init__(self, series: GraphSeries, schema: Schema, first: int, device: torch.device) -> None:
        self.series, self.schema, self.first, self.device = series, schema, first, device
        self.calendar = Calendar(series.index, schema, device)
        self.y = on_device(schema.target_values(series), device)

    def truth(
        self, origins: Tensor, stop: int | None = None, steps: int | None = None, nodes: Tensor | None = None
    ) -> Tensor:
        """The targets at some origins, `(origins, steps, nodes, targets)`, with NaN from the row `stop` on.

        `nodes` may choose some for each origin, as `(origins, nodes)`.
        """
        stop = min(stop or len(self.y), len(self.y))
        rows = origins[:, None] + torch.arange(steps or self.schema.horizon, device=self.device)
        inside = rows.clamp(max=stop - 1)
        values = take(self.y, inside) if nodes is None else self.y[inside[..., None], nodes[:, None]]
        return values.masked_fill_((rows >= stop)[..., None, None], torch.nan)


def on_device(array: np.ndarray, device: torch.device) -> Tensor:
    """An array as a tensor, without a copy on the CPU. Nothing writes to it."""
    with warnings.catch_warnings(action="ignore"):  # that pandas lends it read-only
        return torch.from_numpy(np.ascontiguousarray(array)).to(device)


def take(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, several times faster."""
    return table.index_select(0, rows.reshape(-1)).view(*rows.shape, *table.shape[1:])
