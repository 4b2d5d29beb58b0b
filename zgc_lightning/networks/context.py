"""A head that knows which node it serves, the calendar, and what earlier days were like."""

import torch
from torch import Tensor, nn

from zgc_lightning.networks.base import RECENT_BLOCKS, SEASONS, Inputs, Shape, by_step
from zgc_lightning.networks.cpu_layers import Dropout
from zgc_lightning.networks.supports import adjacency, transition


class ContextHead(nn.Module):
    """Residual MLP blocks that predict each node's change from its last value.

    Readings enter relative to the node's last value, so what is learned at one level holds at
    another. The time of day enters as harmonics, which suits any frequency. A weekday that
    training never saw adds nothing. Between blocks, nodes exchange a few channels over the
    data's graph and over a learned one.
    """

    roads: Tensor

    def __init__(
        self, shape: Shape, state: int, width: int, blocks: int, history: bool, dropout: float, harmonics: int
    ) -> None:
        super().__init__()
        self.history, self.horizon, self.harmonics = history, shape.horizon, harmonics
        edges = adjacency(shape)
        self.register_buffer("roads", transition(edges + edges.T), persistent=False)
        self.graph_embedding = nn.Parameter(0.5 * torch.randn(2, shape.num_nodes, 16))
        self.dropout = Dropout(dropout)
        steps = shape.window + history * (SEASONS * (shape.window + shape.horizon) + RECENT_BLOCKS)
        self.readings = nn.Linear(steps * shape.out_channels + shape.window * shape.in_channels, width)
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
        readings = torch.cat([part.permute(2, 0, 1, 3).flatten(2) for part in (4 * changes, inputs.x)], -1)

        time_of_day, weekday = inputs.calendar[:, -1].unbind(-1)
        angles = (
            2 * torch.pi * time_of_day[:, None] * torch.arange(1, self.harmonics + 1, device=state.device)
        )
        date = (
            self.clock(torch.cat([angles.sin(), angles.cos()], -1)) + self.weekday_embedding[weekday.long()]
        )

        hidden = self.readings(readings) + self.state(self.dropout(state)) + self.node_embedding + date
        learned = (self.graph_embedding[0] @ self.graph_embedding[1].T).softmax(1)
        graphs = torch.stack([self.roads.to(learned.dtype), learned])
        for block in self.blocks:
            hidden = block(hidden, graphs)
        change = by_step(self.output(hidden), self.horizon) / 4
        if self.blend is not None:  # a direct path from each season, which a long horizon needs
            seasons = changes[:, inputs.past.shape[1] : -RECENT_BLOCKS].unflatten(1, (SEASONS, -1))
            change = change + (self.blend * seasons[:, :, -self.horizon :]).sum(1)
        return inputs.past[:, -1:] + change


class Block(nn.Module):
    """h + W2 ReLU(W1 h + Wg [G (P h) for each graph G])."""

    def __init__(self, width: int, graphs: int, dropout: float) -> None:
        super().__init__()
        self.inner, self.outer = nn.Linear(width, width), nn.Linear(width, width)
        self.send = nn.Linear(width, max(width // 8, 1), bias=False)
        self.receive = nn.Linear(graphs * self.send.out_features, width, bias=False)
        self.dropout = Dropout(dropout)

    def forward(self, hidden: Tensor, graphs: Tensor) -> Tensor:
        """Update `(nodes, batch, width)`."""
        sent = self.send(hidden)
        received = (graphs @ sent.flatten(1)).unflatten(2, sent.shape[1:]).permute(1, 2, 0, 3).flatten(2)
        return hidden + self.outer((self.inner(hidden) + self.receive(self.dropout(received))).relu_())
