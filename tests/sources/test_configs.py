"""Every shipped config through the command, on small files in the real layouts."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch

from tests.helpers import QUICK, ROOT, TINY, weights, zgc
from tests.sources import fakes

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
    return scores["mae"]


@pytest.mark.parametrize("name", CONFIGS)
def test_a_config_fits_tests_and_predicts(name):
    fit_test_and_predict(f"--config=configs/{name}.yaml", *WRITERS.get(name, fakes.pems)(), *SHORT)


@pytest.mark.parametrize(
    "name", ["pems08_plus", "pems_bay", "bytom", "transfers", "england_covid", "table", "caltrans"]
)
def test_the_test_span_cannot_change_what_is_fitted(name):
    fitted = []
    for altered in (False, True):
        flags = WRITERS.get(name, fakes.pems)(altered=altered)
        fitted.append(weights(zgc("fit", f"--config=configs/{name}.yaml", *flags, *SHORT) / "best.ckpt"))
    torch.testing.assert_close(*fitted, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("base", "variants"),
    [
        (
            "--data.topology.dimensions=[0] --model.options.init=released",
            [
                "--data.topology.filtration=power",
                "--data.topology.filtration=degree --data.topology.threshold=0.7",
                "--data.topology.dimensions=[0,1]",
                "--data.topology.hops=1",
                "--data.topology.hops=2 --model.options.zigzag=false",
                "--model.options.zigzag=false",
                "--model.options.spatial=false",
                "--model.options.temporal=false",
                "--data.noise_variance=4",
                "--model.per_sensor=true --model.loss=huber",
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
def test_each_option_works_and_changes_the_score(base, variants):
    scores = [fit_test_and_predict(*TINY, *QUICK, *base.split(), *flags.split()) for flags in ["", *variants]]
    assert len(set(scores)) == len(scores)
