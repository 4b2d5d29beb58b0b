"""One series for the whole graph, such as a price, from any network over its nodes."""

import torch
from torch import Tensor, nn

from zgc_lightning.contracts import Inputs, Shape


class GraphReadout(nn.Module):
    """forecast = last + level * (mean of the network over nodes + linear map of the past).

    The past enters as its change from the last value, relative to the window's level, and is also
    the last input channel of every node. So the forecast follows a series to levels that training
    never saw. It starts as the last value.
    """

    def __init__(self, network: nn.Module, shape: Shape) -> None:
        super().__init__()
        self.network = network
        self.gain = nn.Parameter(torch.zeros(shape.horizon, 1, 1))
        self.momentum = nn.Parameter(torch.zeros(shape.horizon, shape.window))

    def forward(self, inputs: Inputs) -> Tensor:
        """From `inputs.past` in real units to `(batch, horizon, 1, 1)` in real units."""
        assert inputs.past is not None
        last = inputs.past[:, -1:]
        level = inputs.past.abs().mean(1, keepdim=True).clamp(min=1e-30)
        change = (inputs.past - last) / level
        past = change.expand(-1, -1, inputs.x.shape[2], -1)
        nodes = self.network(inputs._replace(x=torch.cat([inputs.x, past], -1), past=past))
        drift = torch.einsum("hw,bwnc->bhnc", self.momentum, change)
        return last + level * (self.gain * nodes.float().mean(-2, keepdim=True) + drift)
