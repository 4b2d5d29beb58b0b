"""What every registered network must do, a plugin's included."""

import numpy as np
import pytest
import torch

import zgc_lightning
from tests.features.test_causality import inputs_at
from tests.helpers import fitted, long, readings
from tests.plain import mixture as plain
from zgc_lightning import Needs, ZgcError
from zgc_lightning.networks import registry

TABLE = long(readings(160), "flow").assign(speed=lambda table: 90 - table["flow"], rain=np.arange(640) % 7)


def conforms(name, **settings):
    model = fitted(TABLE.drop(columns="rain"), horizon=5, network=name, **settings)
    forecast = model.forecast(TABLE, quantiles=[0.01, 0.3, 0.5, 0.7, 0.99])
    assert isinstance(model.model.needs, Needs)
    assert len(forecast) == 5 * 4 * 2
    assert (np.diff(forecast[["q0.01", "lower", "q0.3", "forecast", "q0.7", "upper", "q0.99"]]) >= 0).all()
    np.testing.assert_allclose(forecast["q0.5"], forecast["forecast"], 1e-6)
    assert not forecast.equals(
        model.forecast(TABLE.assign(flow=2 * TABLE["flow"]), quantiles=[0.01, 0.3, 0.5, 0.7, 0.99])
    )
    model.save("model.ckpt")
    assert zgc_lightning.load("model.ckpt", network=name).forecast(TABLE).equals(model.forecast(TABLE))
    if not model.model.needs.covariates:
        with pytest.raises(ZgcError, match="cannot take the covariates 'rain'"):
            fitted(TABLE, horizon=5, network=name, past_covariates=["rain"], **settings)
        return model
    model = fitted(TABLE, horizon=5, network=name, past_covariates=["rain"], **settings)
    assert not model.forecast(TABLE).equals(model.forecast(TABLE.assign(rain=3)))
    return model


@pytest.mark.parametrize("name", registry.registered())
def test_a_registered_network(name):
    conforms(name)


def test_the_head_of_zgcnet():
    conforms("zgcnet", options={"head_blocks": 1, "hidden_size": 2, "zigzag": False})


class Quantiles(torch.nn.Module):
    needs = Needs(quantiles=(0.1, 0.5, 0.9))

    def __init__(self, shape):
        super().__init__()
        self.map = torch.nn.Linear(shape.window, shape.horizon)

    def forward(self, inputs):
        return self.map(inputs.past.transpose(1, 3)).transpose(1, 3) + torch.tensor([-1, 0, 1]).view(
            3, 1, 1, 1, 1
        )


class Undeclared(torch.nn.Module):
    def __init__(self, shape, zigzag: bool = False):
        super().__init__()
        self.zigzag, self.map = zigzag, torch.nn.Linear(8, shape.horizon)

    def forward(self, inputs):
        y = self.map(inputs.recent.transpose(1, 3)).transpose(1, 3)
        return y * inputs.image.mean((1, 2, 3), keepdim=True).add(1) if self.zigzag else y


def test_a_network_of_whole_graphs_may_return_quantiles():
    conforms(f"{__name__}.Quantiles")


@pytest.mark.parametrize("zigzag", [False, True])
def test_a_network_that_declares_nothing_gets_what_it_reads(zigzag):
    assert conforms(f"{__name__}.Undeclared", options={"zigzag": zigzag}).model.needs == Needs(
        images=zigzag, history=True
    )


def test_the_mixture_equals_the_plain_equations():
    model = fitted(readings(100), horizon=3)
    inputs = inputs_at(model.model, model.read(readings(100)), 90).inputs
    inputs = inputs._replace(series=torch.tensor([0, 1, -1, 3]))
    network = model.model.network
    torch.testing.assert_close(
        network(inputs), plain.forward(dict(network.named_parameters()), inputs, 2), atol=1e-4, rtol=1e-4
    )
