"""The PyPI peers' networks, at our default sizes. docs/benchmarks.md says how to install them."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from unittest.mock import MagicMock, patch

import torch
import torch_geometric  # noqa: F401 - it must look for the compiled packages before they are faked
from torch import Tensor, nn

from zgc_lightning import Inputs, Shape

Peer = tuple[nn.Module, Callable[[Inputs], Tensor]]


def _stand_in_for_compiled_packages() -> None:
    """Both peers import these, but the layers timed here never call them when given an edge index."""
    if "torch_sparse" not in sys.modules and not find_spec("torch_sparse"):
        sys.modules["torch_sparse"] = MagicMock(SparseTensor=type("SparseTensor", (), {}))
        sys.modules["torch_scatter"] = sys.modules["torch_scatter.utils"] = MagicMock()


def stgcn(shape: Shape, device: str) -> Peer:
    """Two of torch-geometric-temporal's `STConv`, with only a linear head, which favours it."""
    _stand_in_for_compiled_packages()
    from torch_geometric_temporal.nn.attention.stgcn import STConv

    first, second = (STConv(shape.num_nodes, size, 16, 64, kernel_size=3, K=3) for size in (1, 64))
    head = nn.Linear(4 * 64, shape.horizon)
    edges = shape.edge_index.to(device)

    def forward(inputs: Inputs) -> Tensor:
        return head(second(first(inputs.x, edges), edges).transpose(1, 2).flatten(2))

    return nn.ModuleList([first, second, head]), forward


def graph_wavenet(shape: Shape, device: str) -> Peer:
    """torch-spatiotemporal's `GraphWaveNetModel`."""
    _stand_in_for_compiled_packages()
    with patch("torch.jit.script", lambda function: function):  # it cannot compile the stand-ins
        from tsl.nn.models import GraphWaveNetModel

    model = GraphWaveNetModel(1, 1, shape.horizon, n_nodes=shape.num_nodes, hidden_size=32, ff_size=256)
    edges = shape.edge_index.to(device)
    return model, lambda inputs: model(inputs.x, edges, torch.ones(edges.shape[1], device=device))
