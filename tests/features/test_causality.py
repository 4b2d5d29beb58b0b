"""A feature cannot see its origin or later, future covariates aside."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.helpers import module_of, readings
from zgc_lightning import GraphSeries
from zgc_lightning.model.model import Model, Recipe
from zgc_lightning.topology import Topology

ORIGIN, HEAD = 440, {"head_blocks": 1, "history": True, "hidden_size": 2}


def inputs_at(model, series, origin):
    features = model.features(series, origin, quiet=True)
    if not model.needs.single_nodes:
        return features.inputs(torch.tensor([origin]))
    steps, every = torch.arange(model.schema.horizon)[:, None], torch.arange(features.width)
    return features.pair(torch.full_like(every, origin), every, steps.expand(-1, len(every)))


def world(horizon, later, changing, graph_level):
    """All kinds of data over a change of the clocks, with gaps, a dead sensor and a wild cell."""

    def draw(*shape, known=ORIGIN):
        values = np.random.default_rng(sum(shape)).uniform(1, 99, shape)
        values[known:] = np.random.default_rng(later).uniform(-99, 999, values[known:].shape)
        return values

    values = draw(700, 6, 2)
    values[values % 1 < 0.1], values[400:ORIGIN, 2], values[430, 1] = np.nan, np.nan, 1e9
    snapshots = [(ends[:2].astype(int) % 6, abs(ends[2])) for ends in draw(700, 3, 9)]
    return {
        "values": values,
        "times": readings(700, tz="Europe/Berlin").index,
        "snapshots": snapshots if changing else None,
        "target": draw(700) if graph_level else None,
        "past_covariates": {"past": draw(700, 6), "kind": (draw(700) > 50).astype(str)},
        "future_covariates": {"future": draw(700, 6, known=ORIGIN + horizon)},
        "static_covariates": {"static": list("aabbcc")},
    }


@pytest.mark.parametrize(
    ("horizon", "changing", "graph_level"),
    [(12, False, False), (24, True, False), (30, True, True), (170, False, False)],
)
@pytest.mark.parametrize("network", ["mixture", "zgcnet"])
def test_nothing_from_the_origin_on_reaches_the_inputs_or_the_forecast(
    network, horizon, changing, graph_level
):
    parts = [world(horizon, later, changing, graph_level) for later in (1, 2)]
    topology = Topology(dimensions=[0, 1], threshold=0.8, hops=int(network == "zgcnet"))
    data = module_of(
        parts[0].pop("values"),
        parts[0].pop("times"),
        parts[0],
        horizon=horizon,
        overlap=True,
        holidays="DE",
        topology=topology,
    )
    options = HEAD | {"history": not graph_level} if network == "zgcnet" else {}
    model = Model(replace(data.schema, seasons=[24, 168]), Recipe(network, options, adaptive=True)).eval()
    model.fit_statistics(data.series.rows(0, 300))
    model.remember(data.series.rows(0, 350))
    both = data.series, GraphSeries(**parts[1])
    before, after = (inputs_at(model, series, ORIGIN) for series in both)
    torch.testing.assert_close(before, after, rtol=0, atol=1e-6, equal_nan=True)
    before, after = (
        model.forecast(model.features(series, 430, quiet=True), torch.arange(430, 450)).quantiles
        for series in both
    )
    torch.testing.assert_close(before[:, :11], after[:, :11])
    assert not torch.allclose(before[:, 11:], after[:, 11:])
