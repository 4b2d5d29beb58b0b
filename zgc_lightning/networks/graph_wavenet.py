"""Graph WaveNet: Wu et al., IJCAI 2019 (arXiv 1906.00121). Tensors are `(nodes, time, batch, channels)`."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from zgc_lightning.contracts import Inputs, Needs, Shape
from zgc_lightning.errors import ZgcError, require_positive
from zgc_lightning.networks import supports
from zgc_lightning.networks.base import by_step, require_share
from zgc_lightning.networks.dropout import Dropout
from zgc_lightning.networks.gate import ZigzagGate
from zgc_lightning.networks.temporal import convolve


class GraphWaveNet(nn.Module):
    """Gated dilated causal convolutions, each followed by diffusion over the graphs.

    Only the last step reaches the output, so the skip connections read only that step, all in one
    product, and the last layer needs no diffusion.

    Args:
        shape: The sizes of the data, and its graph. With no edges, only the adaptive graph is used.
        blocks: Blocks of layers. If they reach back less than the window, more are added.
        layers: Layers in a block, with dilations 1, 2, 4, ...
        hidden_size: Residual and dilation channels.
        skip_size: Channels of the skip connections.
        head_size: Channels of the head.
        kernel_size: Steps that a convolution reads.
        order: Steps of diffusion.
        diffusion: Whether to diffuse forwards and backwards over the data's graph.
        adaptive: Whether to diffuse over a learned graph.
        embedding_size: Channels of that graph's two node embeddings.
        time_of_day: Whether the fraction of the day is an input.
        dropout: After each diffusion.
        zigzag: Whether the ZPI scales each diffusion's output.
        top_k: How many neighbours each node keeps in the learned graph; 0 is all. The default is all up to
            2,048 nodes, and 16 beyond.
    """

    def __init__(
        self,
        shape: Shape,
        blocks: int = 4,
        layers: int = 2,
        hidden_size: int = 32,
        skip_size: int = 256,
        head_size: int = 512,
        kernel_size: int = 2,
        order: int = 2,
        diffusion: bool = True,
        adaptive: bool = True,
        embedding_size: int = 10,
        time_of_day: bool = True,
        dropout: float = 0.3,
        zigzag: bool = False,
        top_k: int | None = None,
    ) -> None:
        super().__init__()
        require_positive(blocks=blocks, layers=layers, hidden_size=hidden_size, skip_size=skip_size)
        require_positive(head_size=head_size, order=order, embedding_size=embedding_size)
        require_share(dropout)
        if kernel_size < 2:
            raise ZgcError(f"kernel_size must be 2 or more, not {kernel_size}.")
        reach = (kernel_size - 1) * (2**layers - 1)
        blocks = max(blocks, -(-(shape.window - 1) // reach))
        self.padding = 1 + blocks * reach - shape.window
        self.dilations = [2**layer for layer in range(layers)] * blocks
        self.horizon, self.order, self.time_of_day = shape.horizon, order, time_of_day

        index, weight = supports.edges(shape)
        # On an undirected graph the two directions are one matrix, which needs one set of weights.
        directions = [index] if supports.is_undirected(index, weight) else [index, index.flip(0)]
        self.fixed = nn.ModuleList(
            supports.transition(one, weight, shape.num_nodes)
            for one in directions
            if diffusion and len(weight)
        )
        self.top_k = supports.kept_columns(top_k, shape) if adaptive else 0
        self.embedding = nn.Parameter(torch.randn(2, shape.num_nodes, embedding_size)) if adaptive else None
        terms = (len(self.fixed) + adaptive) * order

        self.start = nn.Linear(shape.in_channels + time_of_day, hidden_size)
        self.taps = nn.ModuleList(
            GatedTaps(kernel_size * hidden_size, 2 * hidden_size) for _ in self.dilations
        )
        self.diffusions = nn.ModuleList(Diffusion(hidden_size, terms, dropout) for _ in self.dilations[1:])
        self.needs = Needs(images=zigzag)
        self.gate = (
            ZigzagGate(shape, [hidden_size] * len(self.diffusions)) if zigzag and self.diffusions else None
        )
        self.head = nn.Sequential(
            nn.Linear(len(self.dilations) * hidden_size, skip_size),
            nn.ReLU(inplace=True),
            nn.Linear(skip_size, head_size),
            nn.ReLU(inplace=True),
            nn.Linear(head_size, shape.horizon * shape.out_channels),
        )

    def forward(self, inputs: Inputs) -> Tensor:
        """The forecast, `(batch, horizon, nodes, targets)`."""
        x = inputs.x
        if self.time_of_day:
            assert inputs.calendar is not None
            x = torch.cat([x, inputs.calendar[:, :, None, :1].expand(*x.shape[:3], 1)], -1)
        x = self.start(functional.pad(x.permute(2, 1, 0, 3), (0, 0, 0, 0, self.padding, 0)).contiguous())

        graphs: list[Any] = list(self.fixed)
        if self.embedding is not None:  # eq. 5
            graphs.append(supports.Learned.of(self.embedding[0], self.embedding[1], self.top_k))
        scales = self.gate(inputs.image) if self.gate else [None] * len(self.diffusions)
        skips = []
        for i, (taps, dilation) in enumerate(zip(self.taps, self.dilations, strict=True)):
            h = taps(x, dilation)
            skips.append(h[:, -1])
            if i < len(self.diffusions):
                x = self.diffusions[i](h, x[:, -h.shape[1] :], graphs, scales[i])
        joined = torch.cat(skips, -1)
        return by_step(self.head(joined.flatten(0, 1)).unflatten(0, joined.shape[:2]), self.horizon)


class GatedTaps(nn.Linear):
    """tanh(P) * sigmoid(Q), where [P, Q] is a dilated causal convolution (eq. 9)."""

    def forward(self, x: Tensor, dilation: int = 1) -> Tensor:
        """Shorten the window by the convolution's reach."""
        p, q = convolve(x, self.weight, self.bias, dilation).chunk(2, -1)
        fast = p.is_cpu and p.itemsize > 2  # there a sigmoid costs a third of a tanh
        return (2 * (2 * p).sigmoid_() - 1 if fast else p.tanh()) * q.sigmoid()


class Diffusion(nn.Module):
    """BatchNorm(residual + h W + sum_k P^k h W_k), summed over the graphs P (eq. 6).

    By Horner's rule that is P (h W_1 + P (h W_2 + ...)), so no power is ever formed.
    """

    def __init__(self, channels: int, terms: int, dropout: float) -> None:
        super().__init__()
        bound = ((terms + 1) * channels) ** -0.5
        self.own = nn.Linear(channels, channels)
        nn.init.uniform_(self.own.weight, -bound, bound)
        self.weights = nn.Parameter(torch.empty(terms, channels, channels).uniform_(-bound, bound), terms > 0)
        self.dropout, self.norm = Dropout(dropout), nn.BatchNorm1d(channels)

    def forward(
        self, h: Tensor, residual: Tensor, graphs: list[Callable[[Tensor], Tensor]], scale: Tensor | None
    ) -> Tensor:
        """`scale` is the zigzag gate's `(batch, channels)` factor, if there is a gate."""
        nodes, rows = len(h), h.flatten(0, 2)
        total = self.own(rows)
        for graph, weights in zip(graphs, self.weights.chunk(len(graphs)) if graphs else [], strict=True):
            *nearer, farthest = weights.unbind()
            spread = graph((rows @ farthest).view(nodes, -1)).view_as(rows)
            for weight in reversed(nearer):
                spread = graph(spread.addmm(rows, weight).view(nodes, -1)).view_as(rows)
            total = total + spread
        total = total.view_as(h) if scale is None else total.view_as(h) * scale
        return self.norm((self.dropout(total) + residual).flatten(0, 2)).view_as(h)
