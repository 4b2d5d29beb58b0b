"""A training step (forward, loss, backward, Adam) against the plain versions and the PyPI peers."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from benchmarks import peers
from benchmarks.timing import header, row, show, side_by_side
from datamodules.pems import PeMSDataModule
from tests.plain import graph_wavenet, stgcn, zgcnet
from zgc_lightning import Inputs, Shape
from zgc_lightning.model.model import shape_of
from zgc_lightning.networks.graph_wavenet import GraphWaveNet
from zgc_lightning.networks.stgcn import STGCN
from zgc_lightning.networks.zgcnet import ZGCNET
from zgc_lightning.training import hardware

DEVICE = hardware.accelerator("auto")
HAS_BF16 = hardware.precision(DEVICE) == "bf16-mixed"


def run() -> None:
    """On a GPU if there is one."""
    columns = "Network", "Nodes", "Batch", "Plain", "PyPI peer", "zgc fp32", "Ratio", "zgc bf16", "Ratio"
    header(f"Training step, {DEVICE}", *columns)
    hardware.keep_freed_memory()  # as `zgc fit` does; the peers get it too
    roads = shape_of(PeMSDataModule("pems08").schema)
    rivals = {
        ZGCNET: (zgcnet.network, None),
        STGCN: (stgcn.network, peers.stgcn),
        GraphWaveNet: (graph_wavenet.network, peers.graph_wavenet),
    }
    for kind, (plain, peer) in rivals.items():
        for batch in (8, 64):
            _compare(kind, plain, peer, roads, batch)


def _compare(kind: type[nn.Module], plain: Callable, peer: Callable | None, shape: Shape, batch: int) -> None:
    network = kind(shape).to(DEVICE)
    sizes = (batch, 12, shape.num_nodes, 1), (batch, 1, 100, 100), (batch, 12, 2)
    inputs = Inputs(*(torch.rand(size, device=DEVICE) for size in sizes))
    works = {
        "plain": _step(network, plain(dict(network.named_parameters()), shape), inputs),
        "fp32": _step(network, network, inputs),
    }
    if HAS_BF16:
        works["bf16"] = _step(network, network, inputs, torch.bfloat16)
    absent = "none"
    if peer:
        try:
            module, forward = peer(shape, DEVICE)
            works["peer"] = _step(module.to(DEVICE), forward, inputs)
        except ImportError:
            absent = "not installed"
    times = dict(zip(works, side_by_side(*works.values(), repeats=5 if batch < 64 else 2), strict=True))
    best = min(times["plain"], times.get("peer", torch.inf))
    cells = [show(times["plain"]), show(times["peer"]) if "peer" in times else absent]
    for precision in ("fp32", "bf16"):
        cells += (
            [show(times[precision]), f"{best / times[precision]:.1f}x"] if precision in times else ["-", "-"]
        )
    row(kind.__name__, shape.num_nodes, batch, *cells)


def _step(
    module: nn.Module, forward: Callable[[Inputs], Tensor], inputs: Inputs, dtype: torch.dtype | None = None
) -> Callable[[], None]:
    optimiser = torch.optim.Adam(module.parameters(), foreach=True)

    def step() -> None:
        optimiser.zero_grad()
        with torch.autocast(DEVICE, dtype, enabled=dtype is not None):
            loss = (forward(inputs).float() - 1).abs().mean()
        loss.backward()
        optimiser.step()

    return step
