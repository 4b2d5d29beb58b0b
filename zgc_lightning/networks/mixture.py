"""The default network: small MLPs that mix simple forecasts, one series at a time.

Tensors are `(members, channels, batch)`, so that all members run in one product.
"""

from dataclasses import replace
from importlib.resources import files

import torch
from torch import Tensor, nn
from torch.nn import functional

from zgc_lightning.contracts import BASELINES, STEP_SUMMARY, SUMMARY, Needs, NodeInputs, Shape
from zgc_lightning.errors import require_positive
from zgc_lightning.networks.base import require_share
from zgc_lightning.networks.dropout import kept

QUANTILES = 0.05, 0.25, 0.5, 0.75, 0.95
PRIOR_FILE, PRIOR_SIZE, STEP_SIZE, BLOCKS = "prior.pt", 96, 32, 2


class Mixture(nn.Module):
    """Members that start from a prior, which was trained on simulated networks, and the prior itself.

    The prior knows what holds for most series. The members learn what holds for these, their calendar and
    their covariates, each under more dropout than the last. It is the last of the forecasts that the network
    returns, and the model chooses its weight on the validation span.

    Args:
        shape: The sizes of the data.
        members: How many are trained.
        dropout: On the inputs of the last member. The first has none.
        embedding_size: Channels of a series' embedding.
        hidden_size: Channels of a member. With another than the prior's 96, members start at random.
    """

    needs = Needs(single_nodes=True, covariates=True, edges=True, quantiles=QUANTILES)
    rates: Tensor

    def __init__(
        self,
        shape: Shape,
        members: int = 2,
        dropout: float = 0.15,
        embedding_size: int = 32,
        hidden_size: int = PRIOR_SIZE,
    ) -> None:
        super().__init__()
        require_positive(members=members, embedding_size=embedding_size, hidden_size=hidden_size)
        require_share(dropout)
        self.needs = replace(self.needs, members=members + 1)
        self.prior, self.members = Trunk(1, PRIOR_SIZE).requires_grad_(False), Trunk(members, hidden_size)
        with files(__package__).joinpath(PRIOR_FILE).open("rb") as file:
            self.prior.load_state_dict(torch.load(file, weights_only=True))
        if hidden_size == PRIOR_SIZE:
            for own, start in zip(self.members.parameters(), self.prior.parameters(), strict=True):
                own.data.copy_(start)
        self.embedding = nn.Parameter(
            0.5 * torch.randn(shape.num_nodes * shape.out_channels, members, embedding_size)
        )
        self.particulars = Dense(members, shape.particulars + embedding_size, hidden_size, gain=0.5)
        self.step_particulars = Dense(members, shape.step_particulars, STEP_SIZE, gain=0.5)
        self.register_buffer("rates", torch.linspace(0, dropout, members).view(-1, 1, 1), persistent=False)

    def forward(self, inputs: NodeInputs) -> Tensor:
        """The quantiles, `(members, quantiles, steps, batch)`. In training, without the prior's."""
        met = inputs.series >= 0
        rates = self.rates if self.training else None
        if self.training:  # so that there is a forecast for a new sensor too
            met = met & (torch.rand_like(inputs.summary[0]) > 0.1)
        embedding = self.embedding.index_select(0, inputs.series.clamp(min=0)).permute(1, 2, 0) * met
        particulars = _dropped(inputs.particulars.expand(len(embedding), -1, -1), rates)
        own = (
            self.particulars(torch.cat([particulars, embedding], 1)),
            self.step_particulars(inputs.step_particulars.flatten(1)),
        )
        members = self.members(inputs, own, rates)
        return members if self.training else torch.cat([members, self.prior(inputs)])


class Trunk(nn.Module):
    """median = sum_k softmax(w)_k baseline_k + residual, where w and the residual depend on the step.

    Residual blocks read the summary once. Their state shifts and scales a narrow layer for each step, which
    sees that step's baselines. One more baseline is free: the long-run mean plus a multiple of the spread.
    """

    def __init__(self, members: int, size: int) -> None:
        super().__init__()
        self.summary = Dense(members, SUMMARY, size)
        self.blocks = nn.ModuleList(Dense(members, size, size, gain) for gain in (1, 0.3) * BLOCKS)
        self.state = Dense(members, size, 2 * STEP_SIZE + BASELINES + 1)
        self.step = Dense(members, BASELINES + STEP_SUMMARY, STEP_SIZE)
        self.step_block = Dense(members, STEP_SIZE, STEP_SIZE)
        self.output = Dense(members, STEP_SIZE, BASELINES + 1 + 2 + len(QUANTILES) - 1, gain=0.01)

    def forward(
        self, inputs: NodeInputs, own: tuple[Tensor, Tensor] | None = None, rates: Tensor | None = None
    ) -> Tensor:
        """`own` is added to the first layer of the blocks and of the steps. `rates` are those of dropout."""
        members, baselines = len(self.summary.weight), inputs.baselines
        by_step = members, -1, *baselines.shape[1:]
        hidden = self.summary(_dropped(inputs.summary.expand(members, -1, -1), rates))
        step = self.step(
            torch.cat([baselines.abs().log1p_().copysign_(baselines), inputs.step_summary]).flatten(1)
        )
        if own is not None:
            hidden, step = hidden + own[0], step + own[1]
        inner = None if rates is None else 0.1 + rates / 2
        for first, second in zip(self.blocks[::2], self.blocks[1::2], strict=True):
            hidden = hidden + second(_dropped(first(hidden).relu_(), inner))
        shift, gain, liking = self.state(_dropped(hidden, inner))[:, :, None].split(
            [STEP_SIZE, STEP_SIZE, BASELINES + 1], 1
        )

        step = torch.addcmul(shift, step.view(by_step), 1 + gain / 2).relu_().flatten(2)
        output = self.output(step + self.step_block(step).relu_()).view(by_step).to(baselines.dtype)
        logits, (residual, free), gaps = _parts(output)
        absent = 40 * functional.pad(inputs.offered - 1, (0, 0, 0, 1))[:, None]
        weights = (logits + (0.3 * liking.to(logits.dtype) + absent)).clamp_(-60, 30).exp_()
        mixed = (weights[:, :-1] * baselines).sum(1) + weights[:, -1] * (
            inputs.usual[0] + inputs.usual[1] * free
        )
        median = mixed / weights.sum(1) + 0.2 * residual
        below, above, far_below, far_above = functional.softplus(2 * gaps - 0.5).unbind(1)
        low, high = median - 0.6 * below, median + 0.6 * above
        return torch.stack([low - far_below, low, median, high, high + far_above], 1)


class Dense(nn.Module):
    """A linear layer for each member. Its input may be one `(channels, batch)` for all."""

    def __init__(self, members: int, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(members, outputs, inputs) * gain / max(inputs, 1) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(members, outputs, 1))

    def forward(self, x: Tensor) -> Tensor:
        """`(members, outputs, batch)`."""
        if x.ndim == 2:
            return torch.addmm(self.bias.flatten(0, 1), self.weight.flatten(0, 1), x).unflatten(
                0, self.bias.shape[:2]
            )
        return torch.baddbmm(self.bias, self.weight, x)


def _parts(output: Tensor) -> tuple[Tensor, tuple[Tensor, ...], Tensor]:
    logits, residuals, gaps = output.split([BASELINES + 1, 2, len(QUANTILES) - 1], 1)
    return logits, residuals.unbind(1), gaps


def _dropped(x: Tensor, rates: Tensor | None) -> Tensor:
    return x if rates is None else x * (kept(x, rates) * (1 / (1 - rates)).to(x.dtype))
