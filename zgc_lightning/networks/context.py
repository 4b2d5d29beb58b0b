"""A head that knows which node it serves, the calendar, and what earlier days were like."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from zgc_lightning.contracts import RECENT_BLOCKS, SEASONS, Edges, Inputs, Needs, Shape
from zgc_lightning.networks import supports
from zgc_lightning.networks.base import by_step, covariate_size, flat_covariates
from zgc_lightning.networks.dropout import Dropout


class ContextHead(nn.Module):
    """Residual MLP blocks that predict each node's change from its last value.

    Readings enter relative to the node's last value, so what is learned at one level holds at
    another. The time of day enters as harmonics, which suits any frequency. A weekday that
    training never saw adds nothing. Between blocks, nodes exchange a few channels over the
    data's graph and over a learned one. A network that ends in this head takes over its `needs`.
    """

    def __init__(
        self,
        shape: Shape,
        state: int,
        width: int,
        blocks: int,
        history: bool,
        dropout: float,
        harmonics: int,
        edges: bool = True,
        top_k: int | None = None,
    ) -> None:
        super().__init__()
        self.history, self.horizon, self.harmonics = history, shape.horizon, harmonics
        self.top_k, edges = supports.kept_columns(top_k, shape), edges and shape.changing_graph
        self.needs = Needs(history=history, covariates=True, edges=edges)
        index, weight = supports.edges(shape)
        self.roads = supports.transition(
            torch.cat([index, index.flip(0)], 1), weight.repeat(2), shape.num_nodes
        )
        self.graph_embedding = nn.Parameter(0.5 * torch.randn(2, shape.num_nodes, 16))
        self.dropout = Dropout(dropout)
        steps = shape.window + history * (SEASONS * (shape.window + shape.horizon) + RECENT_BLOCKS)
        more = covariate_size(shape) + self.needs.edges * 2 * shape.window * (shape.out_channels + 1)
        self.readings = nn.Linear(steps * shape.out_channels + shape.window * shape.in_channels + more, width)
        self.state = nn.Linear(state, width, bias=False)
        self.clock = nn.Linear(2 * harmonics, width, bias=False)
        self.node_embedding = nn.Parameter(0.1 * torch.randn(shape.num_nodes, 1, width))
        self.weekday_embedding = nn.Parameter(torch.zeros(7, width))
        self.blocks = nn.ModuleList(Block(width, 2, dropout) for _ in range(blocks))
        self.output = nn.Linear(width, shape.horizon * shape.out_channels)
        self.blend = nn.Parameter(torch.zeros(SEASONS, shape.horizon, 1, 1)) if history else None
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, state: Tensor, inputs: Inputs) -> Tensor:
        """From a `(nodes, batch, channels)` state to the forecast."""
        assert inputs.past is not None and inputs.calendar is not None
        earlier = [inputs.past, inputs.seasons, inputs.recent] if self.history else [inputs.past]
        changes = torch.cat(earlier, 1) - inputs.past[:, -1:]  # type: ignore[arg-type]
        dated = [4 * changes, inputs.x] + ([messages(inputs.past, inputs.edges)] if inputs.edges else [])
        readings = torch.cat(
            [part.permute(2, 0, 1, 3).flatten(2) for part in dated] + flat_covariates(inputs), -1
        )

        time_of_day, weekday = inputs.calendar[:, -1].unbind(-1)
        angles = (
            2 * torch.pi * time_of_day[:, None] * torch.arange(1, self.harmonics + 1, device=state.device)
        )
        date = (
            self.clock(torch.cat([angles.sin(), angles.cos()], -1)) + self.weekday_embedding[weekday.long()]
        )

        hidden = self.readings(readings) + self.state(self.dropout(state)) + self.node_embedding + date
        learned = supports.Learned.of(
            self.graph_embedding[0], self.graph_embedding[1], self.top_k, rectify=False
        )
        for block in self.blocks:
            hidden = block(hidden, [self.roads, learned])
        change = by_step(self.output(hidden), self.horizon) / 4
        if self.blend is not None:  # a direct path from each season, which a long horizon needs
            seasons = changes[:, inputs.past.shape[1] : -RECENT_BLOCKS].unflatten(1, (SEASONS, -1))
            change = change + (self.blend * seasons[:, :, -self.horizon :]).sum(1)
        return inputs.past[:, -1:] + change


def messages(past: Tensor, edges: Edges) -> Tensor:
    """Over each step's edges, both ways: how a node's neighbours differ from it, and its strength."""
    values, nodes = past.flatten(0, 2), past.shape[2]
    weight = edges.weight[:, None]
    parts = []
    for sender, receiver in ((edges.source, edges.target), (edges.target, edges.source)):
        sender, receiver = edges.graph * nodes + sender, edges.graph * nodes + receiver
        sent = weight * torch.cat([values[sender] - values[receiver], torch.ones_like(weight)], 1)
        received = sent.new_zeros(len(values), sent.shape[1]).index_add_(0, receiver, sent)
        total, strength = received[:, :-1], received[:, -1:].contiguous()
        usual = strength.view(len(past), -1).mean(1).repeat_interleave(past.shape[1] * nodes)[:, None]
        parts += [total / strength.clamp(min=1e-30), (strength / usual.clamp(min=1e-30)).log1p()]
    return torch.cat(parts, 1).view(*past.shape[:3], -1)


class Block(nn.Module):
    """h + W2 ReLU(W1 h + Wg [G (P h) for each graph G])."""

    def __init__(self, width: int, graphs: int, dropout: float) -> None:
        super().__init__()
        self.inner, self.outer = nn.Linear(width, width), nn.Linear(width, width)
        self.send = nn.Linear(width, max(width // 8, 1), bias=False)
        self.receive = nn.Linear(graphs * self.send.out_features, width, bias=False)
        self.dropout = Dropout(dropout)

    def forward(self, hidden: Tensor, graphs: list[Callable[[Tensor], Tensor]]) -> Tensor:
        """Update `(nodes, batch, width)`."""
        sent = self.send(hidden)
        received = torch.cat([graph(sent.flatten(1)).view_as(sent) for graph in graphs], -1)
        return hidden + self.outer((self.inner(hidden) + self.receive(self.dropout(received))).relu_())
