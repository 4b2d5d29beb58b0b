import numpy as np
import pytest
import torch

from tests.helpers import module_of, readings
from zgc_lightning.model import tuning
from zgc_lightning.model.calibration import INTERVAL, Calibration
from zgc_lightning.model.model import Model, Recipe


def test_intervals_of_a_point_forecast_hold_90_percent_at_every_step_and_level():
    def draw():
        forecast = 10 + 90 * torch.rand(4000, 3, 4, 1)
        spread = forecast * torch.arange(1, 4).view(3, 1, 1) * torch.tensor([[0.01], [0.1], [0.2], [0.1]])
        return forecast, forecast + spread * torch.randn_like(forecast)

    forecast, y = draw()
    y[:, :, 3] = torch.nan
    calibration = Calibration((3, 4, 1), (), relative=False)
    calibration.fit_spread(forecast, y)
    calibration.fit(calibration.score(calibration.knots(forecast[None]), y), trust=1)
    forecast, y = draw()
    lower, upper = calibration.values(calibration.knots(forecast[None]), calibration.at_levels(INTERVAL, 3))
    assert (lower < upper).all()
    held = ((lower <= y) & (y <= upper))[:, :, :3].float()
    for share in (*held.mean((0, 2, 3)), *held.mean((0, 1, 3)), held[forecast[:, :, :3] < 40].mean()):
        assert share == pytest.approx(0.9, abs=0.02)


def last_value_model(values, **options):
    data = module_of(
        values,
        readings(len(values)).index,
        {"graph": [[0], [1]]},
        window=2,
        horizon=options.pop("horizon", 4),
    )
    head = {
        "head_blocks": 1,
        "head_size": 1,
        "hidden_size": 2,
        "layers": 1,
        "zigzag": False,
        "supports": 1,
        "top_k": 1,
    }
    model = Model(data.schema, Recipe("zgcnet", head, **options)).eval()
    model.fit_statistics(data.series)
    return model, data.series, model.features(data.series, 2)


def coverage(model, features, origins):
    (lower, upper), y = model.forecast(features, origins).quantiles, features.truth(origins)
    return float(((lower <= y) & (y <= upper)).float().mean())


def test_a_large_network_is_calibrated_on_as_many_origins_as_a_small_one():
    model, *_ = last_value_model(np.random.default_rng(0).normal(size=(500, 1000)), horizon=96)
    assert len(tuning.sample(model, range(2, 300))[0]) == tuning.ORIGINS


@pytest.mark.parametrize("growth", [0.25, 4])
def test_intervals_follow_the_errors_made_since_the_fit(growth):
    walks = (
        np.random.default_rng(0).normal(size=(1000, 9)) * np.where(np.arange(1000) < 500, 1, growth)[:, None]
    ).cumsum(0)
    held = []
    for adaptive in (False, True):
        model, series, features = last_value_model(walks, adaptive=adaptive)
        tuning.tune(model, features, range(2, 490), 500)
        model.remember(series.rows(0, 500))
        held.append(coverage(model, features, torch.arange(540, 990)))
    assert abs(held[0] - 0.9) > 0.09
    assert held[1] == pytest.approx(0.9, abs=0.05)
