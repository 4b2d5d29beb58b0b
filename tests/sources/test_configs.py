"""Every shipped config through the command, on small files in the real layouts."""

import json
from functools import partial
from zlib import crc32

import numpy as np
import pandas as pd
import pytest
import torch

from tests.features.test_causality import inputs_at
from tests.helpers import QUICK, ROOT, TINY, weights, zgc
from tests.sources import fakes
from zgc_lightning.training import fitting
from zgc_lightning.training.job import Job

WRITERS = {
    "bytom": fakes.tokens,
    "caltrans": fakes.caltrans,
    "decentraland": partial(fakes.tokens, "decentraland"),
    "demo": list,
    "england_covid": fakes.england_covid,
    "metr_la": fakes.speeds,
    "pems03": partial(fakes.pems, "pems03", channels=1),
    "pems04": partial(fakes.pems, "pems04"),
    "pems07": partial(fakes.pems, "pems07", channels=1),
    "pems08_day_ahead": lambda: [*fakes.pems(), "--data.horizon=14"],
    "pems_bay": partial(fakes.speeds, "pems-bay"),
    "table": fakes.table,
    "transfers": fakes.transfers,
}
CONFIGS = sorted({path.stem for path in (ROOT / "configs").glob("*.yaml")} - {"sweep"})
SHORT = [*QUICK, "--model.options.hidden_size=4", "--data.batch_size=8"]


def fit_test_and_predict(*args):
    run = zgc("fit", *args)
    zgc("test")
    zgc("predict", "--output=forecast.csv")
    scores, forecast = json.loads((run / "test_metrics.json").read_text()), pd.read_csv("forecast.csv")
    assert 0 < scores["mae"] <= scores["rmse"] < np.inf
    assert np.isfinite(forecast[["forecast", "lower", "upper"]]).all(axis=None)
    return run


@pytest.mark.parametrize("name", CONFIGS)
def test_a_config_fits_tests_and_predicts(name):
    fit_test_and_predict(f"--config=configs/{name}.yaml", *WRITERS.get(name, fakes.pems)(), *SHORT)


@pytest.mark.parametrize(
    "name", ["pems08_plus", "pems_bay", "bytom", "transfers", "england_covid", "table", "caltrans"]
)
def test_the_test_span_cannot_change_anything_in_the_best_checkpoint(name):
    fitted = []
    for altered in (False, True):
        flags = WRITERS.get(name, fakes.pems)(altered=altered)
        fitted.append(
            dict(
                leaves(torch.load(zgc("fit", f"--config=configs/{name}.yaml", *flags, *SHORT) / "best.ckpt"))
            )
        )
    assert len(fitted[0]) > 200
    assert [
        name
        for name in fitted[0] | fitted[1]
        if fitted[0].get(name) != fitted[1].get(name) and not name.endswith("seconds")
    ] == []


def leaves(value, name=""):
    if isinstance(value, dict | list | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, f"{name}/{key}")
    else:
        yield name, value.numpy().tobytes() if isinstance(value, torch.Tensor) else repr(value)


@pytest.mark.parametrize(
    "name", ["pems08_plus", "pems_bay", "bytom", "transfers", "england_covid", "table", "caltrans"]
)
def test_no_source_lets_a_feature_see_its_origin(name):
    seen = []
    for altered in (False, True):
        job = Job(
            "fit", [f"--config=configs/{name}.yaml", *WRITERS.get(name, fakes.pems)(altered=altered), *SHORT]
        )
        fitting.prepare(job)
        series = job.datamodule.series
        seen.append(inputs_at(job.model.model, series, len(series) - len(series) // 5))
    # An image's sum is padded to the longest diagram of the series, which moves its last bit.
    torch.testing.assert_close(*seen, rtol=0, atol=1e-6, equal_nan=True)


@pytest.mark.parametrize(
    ("base", "variants"),
    [
        (
            "--data.topology.dimensions=[0] --model.options.init=released",
            [
                "--data.topology.filtration=power --data.topology.dimensions=[0,1]",
                "--data.topology.filtration=degree --data.topology.threshold=0.7",
                "--data.topology.dimensions=[0,1]",
                "--data.topology.hops=1",
                "--data.topology.hops=2 --model.options.zigzag=false",
                "--model.options.zigzag=false",
                "--model.options.spatial=false",
                "--model.options.temporal=false",
                "--data.noise_variance=4",
                "--model.per_sensor=true",
            ],
        ),
        (
            "--model.network=stgcn --model.options={}",
            ["--model.options.zigzag=true", "--model.options.convolution=first_order"],
        ),
        (
            "--model.network=graph_wavenet --model.options={}",
            ["--model.options.zigzag=true", "--model.options.diffusion=false"],
        ),
    ],
    ids=["zgcnet", "stgcn", "graph_wavenet"],
)
def test_each_option_changes_the_forecast_of_the_same_weights(base, variants):
    """Every weight that two models share is made equal, so a shift of the random stream changes nothing."""
    results = []
    for flags in ["", "--seed_everything=1", *variants]:
        job = Job("fit", [*TINY, *QUICK, *base.split(), *flags.split()])
        fitting.prepare(job)
        model = job.model.model.eval()
        for name, weight in model.average.module.named_parameters():
            weight.copy_(
                0.3 * torch.randn(weight.shape, generator=torch.Generator().manual_seed(crc32(name.encode())))
            )
        point = model.forecast(model.features(job.datamodule.series, 100), torch.arange(100, 160)).point
        results.append(point.numpy().tobytes())
        assert weights(zgc("fit", *TINY, *QUICK, *base.split(), *flags.split()) / "best.ckpt")
    assert results[0] == results[1]
    assert [
        flags for flags, result in zip(variants, results[2:], strict=True) if results.count(result) > 1
    ] == []


def test_each_loss_trains_other_weights():
    fits = [
        weights(zgc("fit", *TINY, *QUICK, f"--model.loss={loss}") / "best.ckpt")
        for loss in ("mae", "mae", "mse", "huber")
    ]
    assert len({fit["model.network.embedding"].numpy().tobytes() for fit in fits}) == 3
