"""STGCN and Graph WaveNet."""

from dataclasses import replace

import pytest
import torch

from tests.networks.helpers import assert_same_function, random_inputs, ring, shaken
from tests.plain import graph_wavenet, stgcn
from zgc_lightning import ZgcError
from zgc_lightning.contracts import Shape
from zgc_lightning.networks.dropout import Dropout
from zgc_lightning.networks.graph_wavenet import GraphWaveNet
from zgc_lightning.networks.stgcn import STGCN
from zgc_lightning.networks.supports import Fixed

SMALL = {"hidden_size": 6, "head_size": 8, "dropout": 0.0}
WIDE = {"in_channels": 7, "out_channels": 2, "window": 20, "horizon": 3}


@pytest.mark.parametrize(
    ("sizes", "options"),
    [({}, {}), ({}, {"convolution": "first_order", "zigzag": True}), (WIDE, {"blocks": 3, "order": 4})],
)
def test_stgcn_equals_the_plain_equations(sizes, options):
    assert_same_function(STGCN, stgcn, ring(**sizes), SMALL | options)


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ({}, {}),
        ({}, {"diffusion": False, "zigzag": True}),
        ({}, {"adaptive": False, "time_of_day": False, "order": 3}),
        (WIDE, {"kernel_size": 3, "layers": 3, "blocks": 1}),
    ],
)
def test_graph_wavenet_equals_the_plain_equations(sizes, options):
    assert_same_function(GraphWaveNet, graph_wavenet, ring(**sizes), SMALL | options)


@pytest.mark.parametrize(("kind", "plain"), [(STGCN, stgcn), (GraphWaveNet, graph_wavenet)])
def test_a_large_graph_stays_sparse_and_gives_the_same(kind, plain, monkeypatch):
    monkeypatch.setattr("zgc_lightning.networks.supports.DENSE_NODES", 3)
    assert max(buffer.numel() for buffer in kind(ring(500), **SMALL).buffers()) < 500**2 / 50
    assert_same_function(kind, plain, ring(), SMALL | ({"top_k": 3} if kind is GraphWaveNet else {}))


def test_graph_wavenet_without_a_graph_mixes_over_the_adaptive_one():
    shape = Shape(5)
    network, inputs = shaken(GraphWaveNet(shape, **SMALL)).eval(), random_inputs(shape)
    (gradient,) = torch.autograd.grad(
        network(inputs._replace(x=inputs.x.requires_grad_()))[:, :, 0].sum(), inputs.x
    )
    assert not network.fixed
    assert gradient[:, :, 1:].abs().sum((0, 1, 3)).all()


@pytest.mark.parametrize("kind", [STGCN, GraphWaveNet])
def test_layers_are_causal_and_the_output_reads_the_whole_window(kind):
    shape = ring(window=16)
    network, inputs = shaken(kind(shape, **SMALL)).eval(), random_inputs(shape)
    outputs = []
    for layer in network.blocks if kind is STGCN else network.taps:
        layer.register_forward_hook(lambda module, args, output: outputs.append(output))
    y = network(inputs)
    before = list(outputs)
    for step in (0, 13):
        outputs.clear()
        changed = inputs.x.clone()
        changed[:, step] += 1
        assert not torch.equal(network(inputs._replace(x=changed)), y)
        for old, new in zip(before, outputs, strict=True):
            assert torch.equal(old[:, : step - 16], new[:, : step - 16])


@pytest.mark.parametrize("kind", [STGCN, GraphWaveNet])
def test_the_graph_changes_the_output(kind):
    shape = ring()
    network = shaken(kind(shape, **SMALL)).eval()
    other = kind(replace(shape, edge_index=(shape.edge_index + 1) % 6), **SMALL).double().eval()
    other.load_state_dict(network.state_dict())
    inputs = random_inputs(shape)
    assert (network(inputs) - other(inputs)).abs().max() > 1e-4


def test_stgcn_refuses_a_short_window():
    with pytest.raises(ZgcError, match="window of 9"):
        STGCN(ring(window=8))


def test_sparse_products_equal_dense_ones():
    matrix = torch.randn(60, 60) * (torch.rand(60, 60) < 0.03)
    layer, x, weights = (
        Fixed(matrix.nonzero().T, matrix[matrix != 0], 60),
        torch.randn(60, 5, requires_grad=True),
        torch.randn(60, 5),
    )
    assert layer.sparse
    torch.testing.assert_close(layer(x), matrix @ x)
    torch.testing.assert_close(torch.autograd.grad(layer(x), x, weights)[0], matrix.T @ weights)


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = Dropout(0.3)(torch.ones(200_001))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
