"""A user's network, written as the docs of format 1 describe."""

from torch import nn


class Seasonal(nn.Module):
    def __init__(self, shape, history: bool = True):
        super().__init__()
        self.map = nn.Linear(3 * (shape.window + shape.horizon), shape.horizon)

    def forward(self, inputs):
        return self.map(inputs.seasons.transpose(1, 3)).transpose(1, 3)
