"""STGCN: Yu, Yin and Zhu, IJCAI 2018 (arXiv 1709.04875). Tensors are `(batch, time, nodes, channels)`."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from zgc_lightning.contracts import Inputs, Needs, Shape
from zgc_lightning.errors import ZgcError, require_positive
from zgc_lightning.networks import supports
from zgc_lightning.networks.base import require_share
from zgc_lightning.networks.dropout import Dropout
from zgc_lightning.networks.gate import ZigzagGate
from zgc_lightning.networks.temporal import convolve


class STGCN(nn.Module):
    """Blocks of temporal, graph and temporal convolutions, under a direct multi-step head.

    Args:
        shape: The sizes of the data, and its graph.
        blocks: Blocks. Each shortens the window by 2 (kernel_size - 1) steps.
        hidden_size: Channels of the temporal convolutions.
        graph_size: Channels of the graph convolution.
        head_size: Channels of the head.
        kernel_size: Steps that a temporal convolution reads.
        convolution: Chebyshev polynomials of the Laplacian, or their first-order approximation.
        order: How many polynomials, T0 included.
        dropout: After each block.
        zigzag: Whether the ZPI scales each block's graph convolution.
    """

    def __init__(
        self,
        shape: Shape,
        blocks: int = 2,
        hidden_size: int = 64,
        graph_size: int = 16,
        head_size: int = 128,
        kernel_size: int = 3,
        convolution: Literal["chebyshev", "first_order"] = "chebyshev",
        order: int = 3,
        dropout: float = 0.0,
        zigzag: bool = False,
    ) -> None:
        super().__init__()
        require_positive(blocks=blocks, hidden_size=hidden_size, graph_size=graph_size)
        require_positive(head_size=head_size, kernel_size=kernel_size, order=order)
        require_share(dropout)
        remaining = shape.window - 2 * blocks * (kernel_size - 1)
        if remaining < 1:
            raise ZgcError(
                f"{blocks} blocks with kernel_size {kernel_size} need a window of "
                f"{shape.window - remaining + 1} steps, not {shape.window}. Lower either, or raise "
                "--data.window."
            )
        self.order = order if convolution == "chebyshev" else None
        self.graph = supports.scaled_laplacian(shape) if self.order else supports.renormalised(shape)
        sizes = [shape.in_channels] + [hidden_size] * (blocks - 1)
        self.blocks = nn.ModuleList(
            Block(shape.num_nodes, size, hidden_size, graph_size, kernel_size, self.order or 1, dropout)
            for size in sizes
        )
        self.gate = ZigzagGate(shape, [graph_size] * blocks) if zigzag else None
        self.collapse = GatedConvolution(hidden_size, head_size, remaining)
        self.head = nn.Sequential(
            NodeNorm(shape.num_nodes, head_size),
            nn.Linear(head_size, head_size),
            nn.ReLU(),
            nn.Linear(head_size, shape.horizon * shape.out_channels),
        )
        self.horizon, self.needs = shape.horizon, Needs(images=zigzag)

    def forward(self, inputs: Inputs) -> Tensor:
        """The forecast, `(batch, horizon, nodes, targets)`."""
        x = inputs.x
        scales = self.gate(inputs.image) if self.gate else [None] * len(self.blocks)
        for block, scale in zip(self.blocks, scales, strict=True):
            x = block(x, self._spread, scale)
        return self.head(self.collapse(x))[:, 0].unflatten(-1, (self.horizon, -1)).transpose(1, 2)

    def _spread(self, h: Tensor) -> list[Tensor]:
        """T_k(L) h, with T_0 = I, T_1 = L and T_k = 2 L T_k-1 - T_k-2 (eq. 3); or the first-order G h."""
        if self.order is None:
            return [self.graph(h)]
        terms = [h]
        while len(terms) < self.order:
            terms.append(self.graph(h) if len(terms) == 1 else 2 * self.graph(terms[-1]) - terms[-2])
        return terms


class GatedConvolution(nn.Module):
    """(P + x) * sigmoid(Q), where [P, Q] is a causal convolution of x (eq. 7).

    The residual x is padded with zeros or cut to P's channels. It is linear in the latest step,
    so it is added to that step's weights instead of to the output.
    """

    residual: Tensor

    def __init__(self, inputs: int, outputs: int, kernel_size: int) -> None:
        super().__init__()
        self.taps = nn.Linear(kernel_size * inputs, 2 * outputs)
        residual = torch.zeros_like(self.taps.weight)
        residual[:outputs, -inputs:] = torch.eye(outputs, inputs)
        self.register_buffer("residual", residual, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """Shorten the window by kernel_size - 1 steps."""
        return functional.glu(convolve(x, self.taps.weight + self.residual, self.taps.bias))


class NodeNorm(nn.Module):
    """Layer normalisation over the nodes and channels of a step."""

    def __init__(self, nodes: int, channels: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(nodes * channels)

    def forward(self, x: Tensor) -> Tensor:
        """Keep the shape."""
        return self.norm(x.flatten(2)).view_as(x)


class Block(nn.Module):
    """Temporal convolution, ReLU(h + sum_k G_k h W_k) on fewer channels, temporal convolution (eq. 8)."""

    def __init__(
        self, nodes: int, inputs: int, hidden: int, narrow: int, kernel_size: int, graphs: int, dropout: float
    ) -> None:
        super().__init__()
        self.first = GatedConvolution(inputs, hidden, kernel_size)
        self.narrow = nn.Linear(hidden, narrow)
        self.mixing = nn.Linear(graphs * narrow, narrow)
        self.second = GatedConvolution(narrow, hidden, kernel_size)
        self.norm, self.dropout = NodeNorm(nodes, hidden), Dropout(dropout)

    def forward(self, x: Tensor, spread: Callable[[Tensor], list[Tensor]], scale: Tensor | None) -> Tensor:
        """`scale` is the zigzag gate's `(batch, narrow)` factor, if there is a gate."""
        h = self.narrow(self.first(x))
        terms = [term.view(h.shape[2], *h.shape[:2], -1) for term in spread(h.permute(2, 0, 1, 3).flatten(1))]
        mixed = self.mixing(torch.cat(terms, -1)).permute(1, 2, 0, 3)
        h = (h + (mixed if scale is None else mixed * scale[:, None, None])).relu_()
        return self.dropout(self.norm(self.second(h)))
