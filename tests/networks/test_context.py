import torch

from tests.networks.helpers import random_inputs, ring, shaken
from zgc_lightning.contracts import Edges
from zgc_lightning.networks.context import messages
from zgc_lightning.networks.readout import GraphReadout
from zgc_lightning.networks.zgcnet import ZGCNET

PLUS = {"layers": 1, "hidden_size": 4, "head_blocks": 2, "head_size": 16, "history": True, "init": "scaled"}


def test_starts_as_the_last_value_and_then_reads_every_input():
    shape = ring(in_channels=3, out_channels=2, horizon=5)
    network, inputs = ZGCNET(shape, **PLUS).double(), random_inputs(shape)
    assert torch.equal(network(inputs), inputs.past[:, -1:].expand(-1, 5, -1, -1))
    given = [part.requires_grad_() for part in inputs if part is not None]
    assert all(gradient.any() for gradient in torch.autograd.grad(shaken(network)(inputs).sum(), given))


def test_the_readout_follows_the_level_of_its_target():
    shape = ring(in_channels=2)
    network, inputs = shaken(GraphReadout(ZGCNET(shape, hidden_size=4), shape)), random_inputs(ring())
    inputs = inputs._replace(past=inputs.past[:, :, :1].exp())
    assert network(inputs).shape == (3, 12, 1, 1)
    torch.testing.assert_close(network(inputs._replace(past=1000 * inputs.past)), 1000 * network(inputs))


def test_messages_pass_over_each_steps_own_edges():
    past = torch.tensor([[1.0, 10, 100], [2, 20, 200]]).view(1, 2, 3, 1)
    edges = Edges(*torch.tensor([[0, 0, 1], [0, 1, 2], [2, 2, 0]]), torch.tensor([1.0, 3, 1]))
    inwards, _, outwards, _ = messages(past, edges)[0].unbind(-1)
    assert inwards.tolist() == [[0, 0, (1 + 30) / 4 - 100], [198, 0, 0]]
    assert outwards.tolist() == [[99, 90, 0], [0, 0, -198]]
