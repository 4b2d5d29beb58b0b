"""Graph WaveNet: Wu et al., IJCAI 2019 (arXiv 1906.00121). Tensors are `(nodes, time, batch, channels)`."""

from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from zgc_lightning.errors import ZgcError
from zgc_lightning.networks import supports
from zgc_lightning.networks.base import Inputs, Shape, by_step, require_positive, require_share
from zgc_lightning.networks.cpu_layers import Dropout, FixedMatrix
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

        edges = supports.adjacency(shape)
        # On an undirected graph the two directions are one matrix, which needs one set of weights.
        directions = [edges] if torch.equal(edges, edges.T) else [edges, edges.T]
        powers = [power for one in directions for power in self._powers(supports.transition(one))]
        self.fixed = FixedMatrix(torch.cat(powers, 1)) if diffusion and edges.any() else None
        self.embedding = nn.Parameter(torch.randn(2, shape.num_nodes, embedding_size)) if adaptive else None
        terms = len(powers) if self.fixed else 0, adaptive * order

        self.start = nn.Linear(shape.in_channels + time_of_day, hidden_size)
        self.taps = nn.ModuleList(
            GatedTaps(kernel_size * hidden_size, 2 * hidden_size) for _ in self.dilations
        )
        self.diffusions = nn.ModuleList(Diffusion(hidden_size, terms, dropout) for _ in self.dilations[1:])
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

        learned = None
        if self.embedding is not None:  # eq. 5
            learned = torch.cat(self._powers((self.embedding[0] @ self.embedding[1].T).relu().softmax(1)), 1)
        scales = self.gate(inputs.image) if self.gate else [None] * len(self.diffusions)
        skips = []
        for i, (taps, dilation) in enumerate(zip(self.taps, self.dilations, strict=True)):
            h = taps(x, dilation)
            skips.append(h[:, -1])
            if i < len(self.diffusions):
                x = self.diffusions[i](h, x[:, -h.shape[1] :], self.fixed, learned, scales[i])
        joined = torch.cat(skips, -1)
        return by_step(self.head(joined.flatten(0, 1)).unflatten(0, joined.shape[:2]), self.horizon)

    def _powers(self, matrix: Tensor) -> list[Tensor]:
        return list(accumulate([matrix] * self.order, torch.matmul))


class GatedTaps(nn.Linear):
    """tanh(P) * sigmoid(Q), where [P, Q] is a dilated causal convolution (eq. 9)."""

    def forward(self, x: Tensor, dilation: int = 1) -> Tensor:
        """Shorten the window by the convolution's reach."""
        p, q = convolve(x, self.weight, self.bias, dilation).chunk(2, -1)
        fast = p.is_cpu and p.itemsize > 2  # there a sigmoid costs a third of a tanh
        return (2 * (2 * p).sigmoid_() - 1 if fast else p.tanh()) * q.sigmoid()


class Diffusion(nn.Module):
    """BatchNorm(residual + h W + sum_k P_k h W_k), where P_k are the graphs' powers (eq. 6).

    The powers come side by side, so one product with the stacked h W_k also sums over k.
    """

    def __init__(self, channels: int, terms: tuple[int, int], dropout: float) -> None:
        super().__init__()
        bound = ((sum(terms) + 1) * channels) ** -0.5
        self.terms = terms
        self.own = nn.Linear(channels, channels)
        nn.init.uniform_(self.own.weight, -bound, bound)
        self.weights = nn.Parameter(torch.empty(sum(terms), channels, channels).uniform_(-bound, bound))
        self.dropout, self.norm = Dropout(dropout), nn.BatchNorm1d(channels)

    def forward(
        self,
        h: Tensor,
        residual: Tensor,
        fixed: FixedMatrix | None,
        learned: Tensor | None,
        scale: Tensor | None,
    ) -> Tensor:
        """`scale` is the zigzag gate's `(batch, channels)` factor, if there is a gate."""
        nodes, rows = len(h), h.flatten(0, 2)
        total = self.own(rows).view(nodes, -1)
        on_fixed, on_learned = (
            torch.bmm(rows.expand(len(w), -1, -1), w).view(-1, total.shape[1])
            for w in self.weights.split(self.terms)
        )
        if fixed is not None:
            total = total + fixed(on_fixed)
        if learned is not None:
            total = total.addmm(learned, on_learned)
        total = total.view_as(h) if scale is None else total.view_as(h) * scale
        return self.norm((self.dropout(total) + residual).flatten(0, 2)).view_as(h)
