import numpy as np
import pandas as pd
import pytest
import torch

from tests.helpers import module_of, readings
from zgc_lightning import ZgcError, files
from zgc_lightning.data.history import History, typical_week
from zgc_lightning.data.loader import Loader
from zgc_lightning.data.zigzag import SeriesTopology
from zgc_lightning.topology import Topology

RING = np.stack([np.arange(8), (np.arange(8) + 1) % 8])
BOTH = Topology(dimensions=[0, 1], threshold=0.8)


def ring_module(values=None, **options):
    table = readings(1000, range(8))
    return module_of(
        table if values is None else values, table.index, {"graph": RING}, **{"topology": BOTH} | options
    )


def test_the_splits_of_pems08():
    data = module_of(np.zeros((17_856, 1)))
    assert [len(data.origins(split)) for split in data.spans] == [10_691, 3_548, 3_548]


@pytest.mark.parametrize("horizon", [12, 24, 30, 170])
def test_nothing_after_the_origin_reaches_the_inputs(horizon):
    values = readings(1000, range(8)).to_numpy(copy=True)
    values[np.random.default_rng(0).random(values.shape) < 0.2] = np.nan
    changed = values.copy()
    changed[800:] = np.random.default_rng(1).normal(size=(200, 8))
    before, after = (
        ring_module(one, horizon=horizon).windows.batch(torch.tensor([12, 799, 800]), True)
        for one in (values, changed)
    )
    assert before.inputs.image.any()
    torch.testing.assert_close(
        [before.inputs, before.seasonal], [after.inputs, after.seasonal], rtol=0, atol=1e-6, equal_nan=True
    )
    assert not torch.equal(before.y.nan_to_num(), after.y.nan_to_num())


def test_a_batch_holds_the_right_rows():
    values = np.arange(1000.0)[:, None].repeat(8, 1)
    values[898:900, 0] = values[901, 0] = np.nan
    inputs, y, seasonal = ring_module(values, window=3, horizon=2).windows.batch(torch.tensor([900]), True)
    assert inputs.x[0, :, :2, 0].tolist() == [[897, 897], [897, 898], [897, 899]]
    assert y[0, :, 0, 0].nan_to_num(-1).tolist() == [900, -1]
    assert inputs.calendar[0, -1].tolist() == pytest.approx([11 / 24, 4])
    rows = np.arange(897, 902)
    assert inputs.seasons[0, :, 1, 0].tolist() == [*(rows - 24), *(rows - 4 * 24), *(rows - 2.5 * 168)]
    assert inputs.recent[0, :, 1, 0].tolist() == list(range(874, 896, 3))
    assert seasonal[0, :, 1, 0].tolist() == [480, 481]


def test_history_falls_back_to_days_and_then_to_the_last_value():
    windows = ring_module(np.arange(1000.0)[:, None].repeat(8, 1), window=3, horizon=1).windows
    assert windows.batch(torch.tensor([10, 50]), True).seasonal[:, 0, 0, 0].tolist() == [9, (26 + 2) / 2]


def test_history_follows_the_wall_clock_and_a_typical_week_stands_in():
    times = pd.date_range("2024-03-20", periods=400, freq="h", tz="Europe/Berlin")
    hours = times.hour.to_numpy(np.float32)[:, None, None]
    none = torch.full((1, 1, 1, 1), -1.0)
    for means in History(hours, times, 3, 2).seasons(torch.arange(200, 400)[None], none):
        assert means.flatten().tolist() == hours[200:].flatten().tolist()
    recent = History(hours[-3:], times[-3:], 3, 2, typical_week(hours, times))
    for means in recent.seasons(torch.arange(3)[None], none):
        assert means.flatten().tolist() == hours[-3:].flatten().tolist()


def test_processes_share_the_windows():
    windows = ring_module(np.arange(1000.0)[:, None].repeat(8, 1)).windows

    def met(**options):
        loaders = [Loader(windows, range(12, 35), 4, rank, 2, **options) for rank in (0, 1)]
        assert [len(list(loader)) for loader in loaders] == [len(loader) for loader in loaders]
        return [torch.cat([batch.y[:, 0, 0, 0] for batch in loader]).tolist() for loader in loaders]

    first, second = met()
    assert sorted(first + second) == list(range(12, 35))
    first, second = met(seed=1)
    assert len(first) == len(second) == 11
    assert not set(first) & set(second)
    assert met(seed=1) != met(seed=1, epoch=lambda: 1)


def test_the_cache_is_used_and_rebuilt(monkeypatch):
    diagrams = ring_module().diagrams
    (path,) = files.cache_dir().iterdir()
    whole = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.delattr(SeriesTopology, "diagrams")
        assert np.array_equal(ring_module().diagrams, diagrams)

    assert not np.array_equal(ring_module(topology=Topology(threshold=0.2)).diagrams, diagrams)
    assert not np.array_equal(ring_module(readings(1000, range(8))[::-1]).diagrams, diagrams)
    stale = next(other for other in files.cache_dir().iterdir() if other != path).read_bytes()
    flipped = whole[:500] + bytes([whole[500] ^ 1]) + whole[501:]
    for damaged in (b"", whole[:-30], flipped, stale):
        path.write_bytes(damaged)
        assert np.array_equal(ring_module().diagrams, diagrams)
        assert path.stat().st_size == len(whole)


def test_noise_falls_on_a_share_of_the_training_span():
    noise = ring_module(noise_variance=4).series.values - ring_module().series.values
    noisy = noise.any((1, 2))
    assert (noisy[:600].sum(), noisy[600:].sum()) == (180, 0)
    assert noise[noisy].var() == pytest.approx(4, rel=0.1)


def test_shuffled_images_stay_in_their_split():
    true, shuffled = ring_module(), ring_module(shuffle_images=True)
    for split in true.spans:
        one, other = (
            [data.diagrams[origin - 12].tobytes() for origin in true.origins(split)]
            for data in (true, shuffled)
        )
        assert one != other
        assert sorted(one) == sorted(other)


def test_refuses_a_short_series_and_an_empty_span():
    with pytest.raises(ZgcError, match=r"span has 3 of the 5 steps.*--data\.window"):
        module_of(np.ones((5, 2))).prepare_data()
    values = np.ones((200, 2))
    values[120:160] = np.nan
    with pytest.raises(ZgcError, match="validation span has no readings"):
        module_of(values).prepare_data()
