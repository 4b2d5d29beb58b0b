import numpy as np
import pytest
import torch

from zgc_lightning.evaluation.comparison import with_interval
from zgc_lightning.evaluation.scores import Errors
from zgc_lightning.report.text import shown


def test_scores_mask_missing_targets_and_mape_masks_zeros():
    errors = Errors((2, 1, 1), intervals=True)
    for forecast, y in [([1, 9], [0, np.nan]), ([12, 1], [10, 4])]:
        point, truth = (torch.tensor(part).float().view(1, 2, 1, 1) for part in (forecast, y))
        errors.add(point, truth, torch.stack([point - 2, point + 2]))
    scores = errors.summary(torch.tensor([[4.0]]))
    pinball = (3 + 0.05 * (1 + 0 + 5) + 0.05 * (3 + 4) + 0.95 * 1) / 9
    right = {
        "mae": 2,
        "rmse": (14 / 3) ** 0.5,
        "mape": 47.5,
        "wape": 600 / 14,
        "bias": 0,
        "mase": 0.5,
        "coverage": 200 / 3,
        "pinball": pinball,
    }
    assert {name: scores[name] for name in right} == pytest.approx(right)
    assert scores["by_step"]["mae"] == [1.5, 3]


def test_wape_stands_for_an_absurd_mape():
    assert [list(shown({"mape": mape, "wape": 20}))[-1] for mape in (25, 1093, None)] == [
        "mape",
        "wape",
        "wape",
    ]


def test_the_interval_holds_though_errors_go_together():
    noise = np.random.default_rng(0).normal(size=(2020, 1000))
    differences = np.lib.stride_tricks.sliding_window_view(noise, 20, 0).sum(2)
    _, low, high = with_interval(differences, np.ones_like(differences), np.arange(len(differences)), 40)
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(0.95, abs=0.025)
