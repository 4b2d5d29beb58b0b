import numpy as np
import pytest
import torch

from zgc_lightning.model.scaler import Scaler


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
