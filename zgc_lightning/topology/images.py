"""Zigzag persistence images. A Gaussian is separable, so an image is one small matrix product."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from zgc_lightning.topology.settings import Convention, Topology


def render(diagrams: Tensor, window: int, topology: Topology) -> Tensor:
    """Draw rows of `window_diagrams` as `(batch, dimensions, size, size)` images, on their device."""
    birth, death, count = diagrams.float().unbind(-1)
    birth, death = birth / 2, death / 2
    draw = _released if topology.image == "released" else _paper
    with torch.autocast(diagrams.device.type, enabled=False):
        first, last = min(topology.dimensions), max(topology.dimensions)
        return draw(birth, death, count, slice(first, last + 1), window, topology.image_size)


def persistence_image(
    diagrams: Sequence[np.ndarray],
    window: int,
    dimension: int = 1,
    size: int = 100,
    formula: Convention = "released",
) -> np.ndarray:
    """The `(size, size)` image of one dimension of `zigzag_diagrams` of `window` graphs."""
    padded = torch.zeros(1, 2, max(1, *map(len, diagrams)), 3)
    for table, points in zip(padded[0], diagrams, strict=True):
        table[: len(points), :2] = 2 * torch.as_tensor(points).reshape(-1, 2)
        table[: len(points), 2] = 1
    topology = Topology(dimensions=[dimension], image=formula, image_size=size)
    return render(padded, window, topology)[0, 0].numpy()


def _released(birth: Tensor, death: Tensor, count: Tensor, drawn: slice, window: int, size: int) -> Tensor:
    """The sum of (death - birth) exp(-distance^2), rescaled to [0, 1].

    Columns span the births and rows the deaths, of H0 and H1 together.
    """
    fractions = torch.linspace(0, 1, size, device=birth.device)

    def gaussians(times: Tensor) -> Tensor:
        low = times.masked_fill(count == 0, window).amin((1, 2), keepdim=True)
        high = times.amax((1, 2), keepdim=True)
        axis = torch.lerp(low[..., None], high[..., None], fractions)
        # exp(-40) is far below a pixel's precision; smaller values would be slow subnormals.
        return (axis - times[:, drawn, :, None]).square_().clamp_(max=40).neg_().exp_()

    weight = (count * (death - birth))[:, drawn, :, None]
    surface = (gaussians(death) * weight).mT @ gaussians(birth)
    low, high = surface.amin((2, 3), keepdim=True), surface.amax((2, 3), keepdim=True)
    span = high - low
    return surface.sub_(low).mul_(torch.where(span > 1e-6 * high, 1 / span, 0))


def _paper(birth: Tensor, death: Tensor, count: Tensor, drawn: slice, window: int, size: int) -> Tensor:
    """The integral over each pixel of the sum of persistence * exp(-distance^2 / 2).

    Columns are births and rows are persistences, both from 0 to `window - 1`.
    """
    borders = torch.linspace(0, window - 1, size + 1, device=birth.device)

    def integrals(times: Tensor) -> Tensor:
        return torch.erf((borders - times[:, drawn, :, None]) / 2**0.5).diff() * (torch.pi / 2) ** 0.5

    persistence = death - birth
    return (integrals(persistence) * (count * persistence)[:, drawn, :, None]).mT @ integrals(birth)
