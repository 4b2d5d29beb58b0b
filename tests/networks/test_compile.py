import pytest
import torch

from tests.networks.helpers import random_inputs, ring
from zgc_lightning.networks import registry


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("zgcnet", {"layers": 1}),
        ("zgcnet", {"layers": 1, "head_blocks": 1, "history": True}),
        ("stgcn", {"blocks": 1, "kernel_size": 2}),
        ("graph_wavenet", {"blocks": 1, "dropout": 0}),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_network_compiles_as_one_graph(name, options):
    shape = ring(window=4, horizon=2)
    network, inputs = (
        registry.network_class(name)(shape, **options),
        random_inputs(shape, dtype=torch.float32),
    )
    torch.testing.assert_close(
        torch.compile(network, fullgraph=True, backend="eager")(inputs), network(inputs)
    )
