"""STGCN and Graph WaveNet."""

from dataclasses import replace

import pytest
import torch

from tests.networks.helpers import assert_same_function, random_inputs, ring, shaken
from tests.plain import graph_wavenet, stgcn
from zgc_lightning import ZgcError
from zgc_lightning.networks.base import Shape
from zgc_lightning.networks.cpu_layers import Dropout, FixedMatrix
from zgc_lightning.networks.graph_wavenet import GraphWaveNet
from zgc_lightning.networks.stgcn import STGCN

SMALL = {"hidden_size": 6, "head_size": 8, "dropout": 0.0}
WIDE = {"in_channels": 7, "out_channels": 2, "window": 20, "horizon": 3}


@pytest.mark.parametrize(
    ("sizes", "options"),
    [({}, {}), ({}, {"convolution": "first_order", "zigzag": True}), (WIDE, {"blocks": 3, "order": 4})],
)
def test_stgcn_equals_the_plain_equations(sizes, options):
    shape = ring(**sizes)
    network = shaken(STGCN(shape, **SMALL, **options))
    graph_options = {name: options[name] for name in ("convolution", "order") if name in options}
    torch.testing.assert_close(network.graphs, stgcn.graph_terms(shape, **graph_options), atol=1e-5, rtol=0)
    assert_same_function(network, stgcn.forward, random_inputs(shape))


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
    shape = ring(**sizes)
    network = shaken(GraphWaveNet(shape, **SMALL, **options))
    assert_same_function(network, graph_wavenet.forward, random_inputs(shape))


def test_graph_wavenet_diffuses_forwards_and_backwards():
    shape = Shape(3, edge_index=torch.tensor([[0, 0], [1, 2]]), edge_weight=torch.tensor([1.0, 3.0]))
    forward, backward = GraphWaveNet(shape, order=1).fixed.dense.split(3, 1)
    assert forward.tolist() == [[0, 0.25, 0.75], [0, 0, 0], [0, 0, 0]]
    assert backward.tolist() == [[0, 0, 0], [1, 0, 0], [1, 0, 0]]


def test_graph_wavenet_without_a_graph_mixes_over_the_adaptive_one():
    shape = Shape(5)
    network, inputs = shaken(GraphWaveNet(shape, **SMALL)).eval(), random_inputs(shape)
    (gradient,) = torch.autograd.grad(
        network(inputs._replace(x=inputs.x.requires_grad_()))[:, :, 0].sum(), inputs.x
    )
    assert network.fixed is None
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
    matrix = torch.randn(30, 60) * (torch.rand(30, 60) < 0.03)
    layer, x, weights = (FixedMatrix(matrix), torch.randn(60, 5, requires_grad=True), torch.randn(30, 5))
    assert layer.rows
    torch.testing.assert_close(layer(x), matrix @ x)
    torch.testing.assert_close(torch.autograd.grad(layer(x), x, weights)[0], matrix.T @ weights)


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = Dropout(0.3)(torch.ones(200_001))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
