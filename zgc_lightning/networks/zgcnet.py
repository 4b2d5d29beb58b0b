"""Z-GCNET: Chen, Segovia-Dominguez and Gel, ICML 2021 (arXiv 2105.04100)."""

from dataclasses import replace
from itertools import accumulate
from typing import Literal

import torch
from torch import Tensor, nn

from zgc_lightning.contracts import Inputs, Needs, Shape
from zgc_lightning.errors import ZgcError, require_positive
from zgc_lightning.networks.base import by_step, require_share
from zgc_lightning.networks.context import ContextHead
from zgc_lightning.networks.gate import FILTERS, ZigzagGate
from zgc_lightning.networks.supports import Learned, kept_columns
from zgc_lightning.networks.zigzag_layers import Branches, PaperLayer, ReleasedLayer, ZigzagConvolution, mix


class ZGCNET(nn.Module):
    """Graph GRU layers over a learned graph, gated by the window's ZPI, under a direct head.

    The defaults are the network that the authors released.

    Args:
        shape: The sizes of the data.
        layers: GRU layers.
        hidden_size: Channels of a node's state; even.
        embedding_size: Channels of a node's embedding.
        supports: Matrices in the Laplacianlink [I, L, L^2, ...].
        zigzag: Whether the ZPI gates the convolutions.
        spatial: Whether the spatial branch is there.
        temporal: Whether the temporal branch is there.
        temporal_powers: Whether the temporal branch applies the supports, as in eq. 3.
        gru: The `released` cell, or the `paper`'s of eq. 5.
        init: The `released` initial weights, or ones `scaled` to keep each layer's variance.
        head_blocks: With one or more, the head is a `ContextHead` instead of one linear map.
        head_size: Channels of that head.
        harmonics: How many waves give that head the time of day.
        history: Whether that head sees earlier days.
        dropout: On what that head takes from the GRU and from other nodes.
        edges: Whether that head passes messages over each step's own edges, if the graph changes.
        top_k: How many neighbours each node keeps in a learned graph; 0 is all. The default is all up to
            2,048 nodes, and 16 beyond.
    """

    def __init__(
        self,
        shape: Shape,
        layers: int = 2,
        hidden_size: int = 64,
        embedding_size: int = 10,
        supports: int = 2,
        zigzag: bool = True,
        spatial: bool = True,
        temporal: bool = True,
        temporal_powers: bool = False,
        gru: Literal["released", "paper"] = "released",
        init: Literal["released", "scaled"] = "released",
        head_blocks: int = 0,
        head_size: int = 128,
        harmonics: int = 8,
        history: bool = False,
        dropout: float = 0.0,
        edges: bool = True,
        top_k: int | None = None,
    ) -> None:
        super().__init__()
        require_positive(
            layers=layers,
            hidden_size=hidden_size,
            embedding_size=embedding_size,
            supports=supports,
            head_size=head_size,
            harmonics=harmonics,
        )
        require_share(dropout=dropout)
        if hidden_size % 2:
            raise ZgcError(f"hidden_size must be even, since two branches share it, not {hidden_size}.")
        if not (spatial or temporal):
            raise ZgcError("With spatial and temporal both off the network sees no readings. Keep one.")
        if history and head_blocks < 1:
            raise ZgcError("Only the context head reads history. Set head_blocks to 1 or more.")
        self.top_k = kept_columns(top_k, shape) if supports > 1 else 0
        if self.top_k and supports > 2:
            raise ZgcError(
                "A learned graph that is cut to its top_k has no powers. Set supports to 2, or top_k to 0."
            )
        self.horizon, self.supports = shape.horizon, supports
        self.embedding = nn.Parameter(torch.empty(shape.num_nodes, embedding_size))
        branches = Branches(embedding_size, supports, shape.window, spatial, temporal, temporal_powers)
        layer = ReleasedLayer if gru == "released" else PaperLayer
        stack = [
            layer(branches, size, hidden_size) for size in [shape.in_channels] + [hidden_size] * (layers - 1)
        ]
        self.layers = nn.ModuleList(stack)
        self.gate_sizes = [size for one in stack for size in one.gate_sizes]
        self.gate = ZigzagGate(shape, self.gate_sizes) if zigzag else None
        self.head = None if head_blocks > 0 else nn.Linear(hidden_size, shape.horizon * shape.out_channels)
        if init == "released":
            self._start_as_released()
        else:
            self._start_scaled()
        self.context = (
            ContextHead(shape, hidden_size, head_size, head_blocks, history, dropout, harmonics, edges, top_k)
            if head_blocks > 0
            else None
        )
        self.needs = replace(self.context.needs if self.context else Needs(), images=zigzag)

    def forward(self, inputs: Inputs) -> Tensor:
        """The forecast, `(batch, horizon, nodes, targets)`."""
        x = inputs.x.permute(2, 1, 0, 3).contiguous()
        powers = self._powers()
        scales = (
            self.gate(inputs.image)
            if self.gate
            else [x.new_ones(x.shape[2], size) for size in self.gate_sizes]
        )
        each = len(scales) // len(self.layers)
        mixed = mix(powers, x)
        for i, layer in enumerate(self.layers):
            mixed = layer(mixed, powers, self.embedding, scales[i * each : (i + 1) * each])
        state = mixed[0][:, -1]
        return self.context(state, inputs) if self.context else by_step(self.head(state), self.horizon)  # type: ignore[misc]

    def _powers(self) -> Learned:
        """L, L^2, ... of the learned graph L = softmax(ReLU(E E^T)), eq. 1, stacked."""
        if self.supports == 1:
            return Learned(self.embedding.new_zeros(0, 0, 0))
        laplacian, columns = Learned.of(self.embedding, self.embedding, self.top_k)
        return Learned(
            torch.stack(list(accumulate([laplacian] * (self.supports - 1), torch.matmul))), columns
        )

    def _start_as_released(self) -> None:
        for parameter in self.parameters():
            (nn.init.xavier_uniform_ if parameter.ndim > 1 else nn.init.uniform_)(parameter)
        if self.gate:  # the released CNNs are separate, so each has the fan of its own filters
            for own in self.gate.first.weight.data.split(FILTERS):
                nn.init.xavier_uniform_(own)

    def _start_scaled(self) -> None:
        """All nodes start near one shared set of weights, that of the embedding's first channel."""
        nn.init.normal_(self.embedding, std=0.1)
        self.embedding.data[:, 0] += 1
        for module in self.modules():
            if isinstance(module, ZigzagConvolution):
                nn.init.zeros_(module.B)
                if module.V is not None:
                    nn.init.normal_(module.V, std=module.V[0, ..., 0].numel() ** -0.5)
                    module.V.data[:, :, : module.inputs].normal_(
                        std=(2 * module.V.shape[1] * module.inputs) ** -0.5
                    )
                if module.U is not None and module.Q is not None:
                    nn.init.normal_(module.U, std=module.U.shape[1] ** -0.5)
                    module.Q.data.copy_(torch.linspace(0, 4, len(module.Q)).softmax(0))
