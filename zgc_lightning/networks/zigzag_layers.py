"""The layers of Z-GCNET (arXiv 2105.04100), as released and as the paper writes them.

Layers pass on *mixed* sequences, whose entry k is L^k times a `(nodes, time, batch, channels)`
sequence: the Laplacianlink of eq. 1, applied once for everything that needs it.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from zgc_lightning.networks.recurrence import recur
from zgc_lightning.networks.supports import Learned

Mixed = tuple[Tensor, ...]


@dataclass(frozen=True)
class Branches:
    """The sizes that all convolutions of a network share, and which branches they have."""

    embedding_size: int
    supports: int
    window: int
    spatial: bool
    temporal: bool
    temporal_powers: bool


def mix(powers: Learned, sequence: Tensor) -> Mixed:
    """The sequence, and L, L^2, ... times it."""
    return sequence, *(
        Learned(power, powers.columns)(sequence.flatten(1)).view_as(sequence) for power in powers.values
    )


class ZigzagConvolution(nn.Module):
    """The spatial (eq. 2) and temporal (eq. 3) convolutions, each with `half` outputs.

    Each node's weights are its embedding times a shared pool. A branch that is off gives zeros.
    """

    def __init__(self, branches: Branches, inputs: int, state: int, half: int) -> None:
        super().__init__()
        size, supports = branches.embedding_size, branches.supports
        self.inputs, self.outputs = inputs, half
        self.V = self.U = self.Q = None
        if branches.spatial:
            self.V = nn.Parameter(torch.empty(size, supports, inputs + state, half))
        if branches.temporal:
            self.U = nn.Parameter(
                torch.empty(size, (supports if branches.temporal_powers else 1) * inputs, half)
            )
            self.Q = nn.Parameter(torch.empty(branches.window))
        self.B = nn.Parameter(torch.empty(size, 2 * half))

    def spatial(self, mixed: Mixed, embedding: Tensor) -> Tensor:
        """The input's share of eq. 2 at all steps, `(nodes, time, batch, half)`."""
        if self.V is None:
            return mixed[0].new_zeros(*mixed[0].shape[:-1], self.outputs)
        weights = _per_node(embedding, self.V[:, :, : self.inputs]).unbind()
        total = mixed[0].flatten(1, 2) @ weights[0]
        for product, weight in zip(mixed[1:], weights[1:], strict=True):
            total.baddbmm_(product.flatten(1, 2).to(total.dtype), weight)
        return total.unflatten(1, mixed[0].shape[1:3])

    def state_weights(self, embedding: Tensor) -> Tensor:
        """The state's weights in eq. 2, `(supports, nodes, state, half)`."""
        assert self.V is not None
        return _per_node(embedding, self.V[:, :, self.inputs :])

    def temporal(self, mixed: Mixed, embedding: Tensor) -> Tensor:
        """Eq. 3, `(nodes, batch, half)`. Q is linear, so it collapses the window before U acts."""
        nodes, _, batch, _ = mixed[0].shape
        if self.U is None or self.Q is None:
            return mixed[0].new_zeros(nodes, batch, self.outputs)
        over_time = self.Q.expand(nodes, 1, -1)
        used = mixed[: self.U.shape[1] // self.inputs]
        collapsed = [(over_time @ product.flatten(2)).view(nodes, batch, -1) for product in used]
        return torch.cat(collapsed, -1) @ _per_node(embedding, self.U[:, None])[0]

    def biases(self, embedding: Tensor) -> tuple[Tensor, ...]:
        """The spatial and the temporal bias, each `(nodes, 1, half)`."""
        return (embedding @ self.B)[:, None].chunk(2, -1)


def _per_node(embedding: Tensor, pool: Tensor) -> Tensor:
    """From a pool `(embedding, supports, in, out)` to weights `(supports, nodes, in, out)`."""
    flat = embedding.expand(pool.shape[1], -1, -1) @ pool.transpose(0, 1).flatten(2)
    return flat.unflatten(2, pool.shape[2:])


class ReleasedLayer(nn.Module):
    """The released graph GRU, whose gates and candidate are zigzag convolutions.

    A convolution's output is concat(spatial, temporal), and the gates are its two halves. So the
    update gate and the candidate's second half come from the temporal branch alone, which is the
    same at every step, and only the rest is left for `recurrence`.
    """

    def __init__(self, branches: Branches, inputs: int, hidden: int) -> None:
        super().__init__()
        self.gate_sizes = [hidden, hidden // 2]
        self.gates = ZigzagConvolution(branches, inputs, hidden, hidden)
        self.candidate = ZigzagConvolution(branches, inputs, hidden, hidden // 2)

    def forward(self, mixed: Mixed, powers: Learned, embedding: Tensor, scales: list[Tensor]) -> Mixed:
        """The mixed states of a mixed input. `scales` are the zigzag gate's factors."""
        scale_r, scale_c = scales
        bias_r, bias_update = self.gates.biases(embedding)
        bias_c, bias_constant = self.candidate.biases(embedding)
        update = torch.sigmoid(self.gates.temporal(mixed, embedding) * scale_r + bias_update)
        constant = torch.tanh(self.candidate.temporal(mixed, embedding) * scale_c + bias_constant)
        if self.gates.V is None:  # the candidate never changes, so the state is a geometric sum
            candidate = torch.cat([bias_c.tanh().expand_as(constant), constant], -1)
            steps = range(1, mixed[0].shape[1] + 1)
            return mix(powers, torch.stack([(1 - update**t) * candidate for t in steps], 1))
        return recur(
            powers.columns,
            powers.values,
            update,
            constant,
            self.gates.spatial(mixed, embedding),
            self.gates.state_weights(embedding),
            scale_r,
            bias_r,
            self.candidate.spatial(mixed, embedding),
            self.candidate.state_weights(embedding),
            scale_c,
            bias_c,
        )


class PaperLayer(nn.Module):
    """The paper's layer: one zigzag convolution of the input (eq. 4), then the GRU of eq. 5.

    The paper leaves COMBINE open; it is concatenation here. Its ReLU gates are capped at 1, so
    that the state stays an interpolation.
    """

    def __init__(self, branches: Branches, inputs: int, hidden: int) -> None:
        super().__init__()
        self.gate_sizes = [hidden // 2]
        self.convolution = ZigzagConvolution(branches, inputs, 0, hidden // 2)
        self.gates = nn.Linear(2 * hidden, 2 * hidden)
        self.candidate = nn.Linear(2 * hidden, hidden)

    def forward(self, mixed: Mixed, powers: Learned, embedding: Tensor, scales: list[Tensor]) -> Mixed:
        """The mixed states of a mixed input. `scales` holds the zigzag gate's factor."""
        (scale,) = scales
        bias_spatial, bias_temporal = self.convolution.biases(embedding)
        temporal = self.convolution.temporal(mixed, embedding) * scale + bias_temporal
        state = temporal.new_zeros(*temporal.shape[:2], self.candidate.out_features)
        states = []
        for spatial in self.convolution.spatial(mixed, embedding).unbind(1):
            combined = torch.cat([spatial * scale + bias_spatial, temporal], -1)
            update, reset = self.gates(torch.cat([state, combined], -1)).clamp(0, 1).chunk(2, -1)
            candidate = self.candidate(torch.cat([reset * state, combined], -1)).tanh()
            state = update * state + (1 - update) * candidate
            states.append(state)
        return mix(powers, torch.stack(states, 1))
