"""Scalers, scores, intervals and optimisers."""

import numpy as np
import pytest
import torch

from zgc_lightning.training.intervals import Intervals
from zgc_lightning.training.metrics import ForecastErrors
from zgc_lightning.training.optimisers import Optimiser, orthogonalise
from zgc_lightning.training.scaler import Scaler


@pytest.mark.parametrize("per_sensor", [False, True])
@pytest.mark.parametrize("scaling", ["standard", "minmax"])
def test_scaling(scaling, per_sensor):
    values = np.random.default_rng(0).normal([[10, 0], [500, 1], [0, 0], [0, 0]], 3, (99, 4, 2)).astype("f")
    values[:, 2], values[:, 3], values[:9, 0] = 7, np.nan, np.nan
    scaler = Scaler(4, 2)
    scaler.fit(values, scaling, per_sensor)
    scaled = scaler(torch.tensor(values))
    assert scaled.isfinite().all()
    np.testing.assert_allclose(scaler.undo(scaled)[9:, :3], values[9:, :3], atol=1e-4)

    known = np.where(np.isnan(values), np.nan, scaled.numpy())
    known, axes = (known[:, :2], 0) if per_sensor else (known, (0, 1))
    zero, one = (np.nanmean, np.nanstd) if scaling == "standard" else (np.nanmin, np.nanmax)
    np.testing.assert_allclose(zero(known, axes), 0, atol=1e-4)
    np.testing.assert_allclose(one(known, axes), 1, atol=1e-4)


def test_scaling_is_undone_in_full_precision():
    scaler = Scaler(1, 1)
    scaler.shift += 457
    with torch.autocast("cpu", torch.bfloat16):
        assert scaler.undo(torch.zeros(1, 1, dtype=torch.bfloat16)).item() == 457


def test_scores_mask_missing_targets_and_mape_masks_zeros():
    errors = ForecastErrors(2, 1, 1)
    for forecast, y in [([1, 9], [0, np.nan]), ([12, 1], [10, 4])]:
        errors.update(*(torch.tensor(part).float().view(1, 2, 1, 1) for part in (forecast, y)))
    scores = errors.summary()
    assert [scores[name] for name in ("mae", "rmse", "mape")] == pytest.approx([2, (14 / 3) ** 0.5, 47.5])
    assert scores["by_step"]["mae"] == [1.5, 3]


def test_intervals_hold_90_percent_at_every_step_and_level():
    def draw():
        forecast = 10 + 90 * torch.rand(4000, 3, 4, 1)
        spread = forecast * torch.arange(1, 4).view(3, 1, 1) * torch.tensor([[0.01], [0.1], [0.2], [0.1]])
        return forecast, forecast + spread * torch.randn_like(forecast)

    forecast, y = draw()
    y[:, :, 3] = torch.nan
    intervals = Intervals(3, 4, 1, relative=False)
    intervals.calibrate(forecast, y)
    forecast, y = draw()
    lower, upper = intervals(forecast)
    assert (lower < upper).all()
    held = ((lower <= y) & (y <= upper))[:, :, :3].float()
    for share in (*held.mean((0, 2, 3)), *held.mean((0, 1, 3)), held[forecast[:, :, :3] < 40].mean()):
        assert share == pytest.approx(0.9, abs=0.02)


def test_orthogonalise_keeps_the_singular_vectors():
    matrices = torch.randn(2, 3, 40, 16)
    u, _, vh = torch.linalg.svd(matrices, full_matrices=False)
    values = u.mT @ orthogonalise(matrices) @ vh.mT
    torch.testing.assert_close(values, torch.eye(16).expand_as(values), atol=0.35, rtol=0)


@pytest.mark.parametrize("name", ["muon", "adamw", "adam", "rmsprop"])
def test_optimisers_fit_a_linear_map(name):
    layer, truth, x = (
        torch.nn.Linear(16, 16),
        torch.nn.Linear(16, 16).requires_grad_(False),
        torch.randn(64, 16),
    )
    settings = Optimiser(name, 0.05)
    optimiser = settings.build(layer)
    scheduler = settings.scheduler(optimiser, 200)["scheduler"]
    for _ in range(200):
        optimiser.zero_grad()
        (layer(x) - truth(x)).square().mean().backward()
        optimiser.step()
        scheduler.step()
    assert (layer(x) - truth(x)).abs().mean() < 0.01
    assert scheduler.get_last_lr()[0] == 0


def test_the_step_schedule():
    settings = Optimiser(learning_rate=1, schedule="steps", milestones=[1, 3], cut=0.5)
    scheduler = settings.scheduler(settings.build(torch.nn.Linear(1, 1)), 0)["scheduler"]
    assert [scheduler.lr_lambdas[0](epoch) for epoch in range(5)] == [1, 0.5, 0.5, 0.25, 0.25]
