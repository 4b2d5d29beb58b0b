import numpy as np
import pytest
import torch

from tests.networks.helpers import assert_same_function, random_inputs, ring
from tests.plain import zgcnet as plain
from zgc_lightning import ZgcError
from zgc_lightning.contracts import Inputs, Shape
from zgc_lightning.networks.zgcnet import ZGCNET


@pytest.mark.parametrize("supports", [2, 3])
def test_matches_the_authors_output_and_gradient(golden, supports):
    saved = {k: torch.tensor(v) for k, v in np.load(golden / f"network_link{supports}.npz").items()}
    steps = saved["x"].shape[1]
    network = ZGCNET(Shape(9, steps, steps), hidden_size=16, embedding_size=4, supports=supports)
    weights = {"embedding": saved["node_embedding"]}
    convolutions = [(i, part) for i in range(2) for part in ("gates", "candidate")]
    for kind in ("weight", "bias"):
        weights[f"head.{kind}"] = saved[f"head_{kind}"]
        firsts = [saved[f"layer{i}_{part}_conv1_{kind}"] for i, part in convolutions]
        weights[f"gate.first.{kind}"] = torch.cat(firsts)
        for which, (i, part) in enumerate(convolutions):
            weights[f"gate.second.{which}.{kind}"] = saved[f"layer{i}_{part}_conv2_{kind}"]
            weights |= {f"layers.{i}.{part}.{p}": saved[f"layer{i}_{part}_{p}"] for p in "VUQB"}
    network.load_state_dict(weights)

    y = network(Inputs(saved["x"], saved["image"][:, None]))
    y.square().mean().backward()
    torch.testing.assert_close(y, saved["y"], atol=1e-5, rtol=0)
    torch.testing.assert_close(network.embedding.grad, saved["grad_node_embedding"], atol=1e-6, rtol=1e-4)


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ({}, {}),
        ({"window": 1, "horizon": 1}, {"layers": 1}),
        ({"in_channels": 3, "out_channels": 2, "window": 5, "horizon": 2}, {"layers": 3, "supports": 4}),
        ({"image_size": 31, "image_channels": 2}, {"supports": 1}),
        ({"image_size": 50}, {"hidden_size": 2, "init": "scaled"}),
        ({}, {"zigzag": False}),
        ({}, {"top_k": 3}),
        ({}, {"spatial": False}),
        ({}, {"temporal": False}),
        ({}, {"temporal_powers": True, "supports": 3}),
        ({}, {"gru": "paper", "temporal_powers": True}),
    ],
)
def test_equals_the_plain_equations(sizes, options):
    assert_same_function(
        ZGCNET, plain, ring(**{"window": 4} | sizes), {"hidden_size": 6, "embedding_size": 3} | options
    )


def test_has_the_published_number_of_parameters():
    assert sum(p.numel() for p in ZGCNET(Shape(170)).parameters()) == 453_664


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("gru", ["released", "paper"])
def test_mixed_precision_stays_near_full(dtype, gru):
    shape = ring()
    network, inputs = (ZGCNET(shape, hidden_size=8, gru=gru), random_inputs(shape, dtype=torch.float32))
    results = []
    for enabled in (False, True):
        with torch.autocast("cpu", dtype, enabled=enabled):
            y = network(inputs).float()
        results.append((y, *torch.autograd.grad(y.square().mean(), network.embedding)))
    for full, mixed in zip(*results, strict=True):
        assert (full - mixed).norm() < 0.1 * full.norm()


@pytest.mark.parametrize(
    ("sizes", "options", "name"),
    [
        ({}, {"hidden_size": 7}, "hidden_size"),
        ({}, {"layers": 0}, "layers"),
        ({"image_size": 30}, {}, "image_size"),
        ({}, {"spatial": False, "temporal": False}, "spatial"),
    ],
)
def test_refuses_sizes_that_cannot_work(sizes, options, name):
    with pytest.raises(ZgcError, match=name):
        ZGCNET(ring(**sizes), **options)
