"""The features of single nodes, against plain arithmetic."""

import numpy as np
import pandas as pd
import pytest
import torch

from tests.features.test_causality import inputs_at
from tests.helpers import module_of, readings
from zgc_lightning.features.local import median
from zgc_lightning.model.model import Model, Recipe


def baselines(values, times, origin, horizon, series=None):
    data = module_of(values, times, series, horizon=horizon, overlap=True)
    model = Model(data.schema, Recipe("mixture"))
    model.fit_statistics(data.series)
    pair = inputs_at(model, data.series, origin)
    return (pair.inputs.baselines * pair.scale + pair.level).numpy(), pair


@pytest.mark.parametrize("count", range(1, 8))
def test_the_median(count):
    values = torch.randn(count, 50)
    np.testing.assert_allclose(median(values), np.median(values, 0), 1e-6)


def test_the_plain_baselines_are_what_they_say():
    table = readings(1400)
    y, (found, _) = table.to_numpy(), baselines(table, table.index, 1300, 30)
    rows = 1300 + np.arange(30)
    yesterday = rows - 24 * (1 + np.arange(30) // 24)
    for place, right in {
        0: y[[1299] * 30],
        7: y[yesterday],
        8: np.median([y[yesterday - 24 * day] for day in range(7)], 0),
        16: y[rows - 168],
    }.items():
        np.testing.assert_allclose(found[place], right, atol=0.01)  # the last value is a steep mean


@pytest.mark.parametrize("start", ["2024-03-20", "2024-10-16"])
def test_seasons_follow_the_wall_clock(start):
    times = pd.date_range(start, periods=500, freq="h", tz="Europe/Berlin")
    found, _ = baselines(times.hour.to_numpy()[:, None] + 1.0, times, 280, 8)
    for place in (7, 16):
        np.testing.assert_allclose(found[place, :, 0], times.hour[280:288] + 1, atol=1e-3)


def test_the_regression_finds_each_series_own_response():
    x = np.random.default_rng(0).normal(size=412)
    y = 50 + x[:, None] * [3, -8]
    found, _ = baselines(y[:400], None, 400, 12, {"future_covariates": {"x": x}})
    assert abs(found[25] - y[400:]).mean() < 0.06 * abs(y - 50).mean()  # the penalty shrinks the slopes


def test_the_inputs_have_no_unit():
    table = readings(400)
    (_, small), (_, large) = (baselines(table * factor, table.index, 380, 12) for factor in (1e-6, 1e6 + 0.3))
    torch.testing.assert_close(small.inputs.summary, large.inputs.summary, atol=2e-3, rtol=0)


def test_the_regression_follows_a_response_that_bends():
    x = np.random.default_rng(0).normal(size=412)
    y = 50 + abs(x)[:, None] * [6, -6]
    found, _ = baselines(y[:400], None, 400, 12, {"future_covariates": {"x": x}})
    assert abs(found[25] - y[400:]).mean() < 0.4 * abs(y - y.mean(0)).mean()


def test_the_regression_follows_a_response_that_lingers():
    x = np.random.default_rng(0).exponential(size=412)
    y = 50 + np.convolve(x, 10 * 0.85 ** np.arange(60))[:411, None]  # from the step after the rain
    found, _ = baselines(np.vstack([y[:1], y[:399]]), None, 400, 12, {"future_covariates": {"x": x}})
    assert abs(found[25] - y[399:]).mean() < 0.2 * abs(y - y.mean()).mean()
