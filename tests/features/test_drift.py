"""The common moves of a short series, against ones that are planted."""

import numpy as np
import torch

from tests.helpers import module_of
from zgc_lightning.features.drift import common_drift
from zgc_lightning.features.sampling import Sampler
from zgc_lightning.model.model import Model, Recipe


def last_value(inputs):
    return inputs.baselines[0]


def sampler_of(values):
    data = module_of(values, horizon=4, window=4, overlap=True)
    model = Model(data.schema, Recipe("mixture"))
    model.fit_statistics(data.series)
    return Sampler(model.features(data.series, 0), slice(0, len(values)))


def test_a_wave_that_all_series_share_is_mostly_taken_out_of_the_targets():
    wave = 10 * np.sin(np.arange(80) / 6)
    sampler = sampler_of(100 + wave[:, None] + np.random.default_rng(0).normal(0, 0.3, (80, 200)))
    errors = []
    for drift in (None, common_drift(sampler, last_value)):
        sampler.drift = drift
        sample = sampler.draw(4000)
        errors.append(((sample.y - last_value(sample.inputs)).abs() * sample.weight).mean())
    assert errors[1] < 0.55 * errors[0]


def test_series_that_move_apart_have_no_drift_and_the_random_stream_is_left_alone():
    sampler = sampler_of(100 + np.random.default_rng(0).normal(size=(80, 200)).cumsum(0))
    state = torch.get_rng_state()
    assert common_drift(sampler, last_value).abs().mean() < 0.15
    assert torch.equal(state, torch.get_rng_state())
