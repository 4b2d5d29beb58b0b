import numpy as np
import pandas as pd
import pytest
import torch

from tests.helpers import module_of, readings
from zgc_lightning import Needs, files
from zgc_lightning.data.zigzag import SeriesTopology
from zgc_lightning.features.windows import Windows
from zgc_lightning.topology import Topology

RING = np.stack([np.arange(8), (np.arange(8) + 1) % 8])
TIMES, COUNTING = readings(1000).index, np.arange(1000.0)[:, None].repeat(8, 1)
ALL = Needs(images=True, history=True, edges=True, covariates=True)


def windows(values=None, times=TIMES, series=None, first=0, **options):
    options = {"topology": Topology(dimensions=[0, 1], threshold=0.8)} | options
    data = module_of(
        readings(1000, range(8)) if values is None else values, times, series or {"graph": RING}, **options
    )
    return Windows(data.series, data.schema, first, torch.device("cpu"), ALL, cache=True)


@pytest.mark.parametrize("first", [0, 900])
def test_a_batch_holds_the_right_rows(first):
    values = COUNTING.copy()
    values[896:900, 0] = values[901, 0] = np.nan
    covariates = {
        "past_covariates": {"p": COUNTING[:, 0]},
        "future_covariates": {"f": np.resize(list("abc"), 1002)},
        "static_covariates": {"s": range(8)},
    }
    own = windows(values, series={"graph": RING} | covariates, first=first, window=3, horizon=2)
    inputs, rows = own.inputs(torch.tensor([900])), np.arange(897, 902)
    assert inputs.x[0, :, :2, 0].tolist() == [[895, 897], [895, 898], [895, 899]]
    assert own.truth(torch.tensor([900]))[0, :, 0, 0].nan_to_num(-1).tolist() == [900, -1]
    assert inputs.calendar[0, -1].tolist() == pytest.approx([11 / 24, 4])
    assert inputs.seasons[0, :, 1, 0].tolist() == [*(rows - 24), *(rows - 4 * 24), *(rows - 2.5 * 168)]
    assert inputs.recent[0, :, 1, 0].tolist() == list(range(874, 896, 3))
    np.testing.assert_allclose(
        inputs.past_covariates[0, :, 5, 0], (rows[:3] - 299.5) / np.arange(600).std(), 1e-3
    )
    assert inputs.future_covariates[0, :, 5].argmax(1).tolist() == (rows % 3).tolist()
    assert inputs.static_covariates[:, 0].argsort().tolist() == list(range(8))


def test_each_window_has_its_own_steps_edges():
    snapshots = [
        (np.array([[0] * (step % 3), range(1, 1 + step % 3)]), [step + 1] * (step % 3))
        for step in range(1000)
    ]
    edges = (
        windows(series={"snapshots": snapshots}, first=500, window=2).inputs(torch.tensor([504, 500])).edges
    )
    assert [part.tolist() for part in edges] == [[0, 1, 1, 3], [0] * 4, [1, 1, 2, 1], [503, 504, 504, 500]]


def test_history_falls_back_to_days_and_follows_the_wall_clock():
    seasons = windows(COUNTING, window=3, horizon=1).inputs(torch.tensor([10, 50])).seasons
    assert seasons[:, -1, 0, 0].tolist() == [9, (26 + 2) / 2]
    times = pd.date_range("2024-03-20", periods=1000, freq="h", tz="Europe/Berlin")
    own = windows(times.hour.to_numpy()[:, None].repeat(8, 1), times, window=1, horizon=1)
    assert (
        own.inputs(torch.arange(280, 500)).seasons[:, 1::2, 0, 0].T.tolist()
        == [times.hour[280:500].tolist()] * 3
    )


def test_the_cache_is_used_and_rebuilt(monkeypatch):
    diagrams = windows().diagrams
    (path,) = files.cache_dir().iterdir()
    whole = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.delattr(SeriesTopology, "diagrams")
        assert np.array_equal(windows().diagrams, diagrams)

    assert not np.array_equal(windows(topology=Topology(threshold=0.2)).diagrams, diagrams)
    assert not np.array_equal(windows(readings(1000, range(8))[::-1]).diagrams, diagrams)
    stale = next(other for other in files.cache_dir().iterdir() if other != path).read_bytes()
    flipped = whole[:500] + bytes([whole[500] ^ 1]) + whole[501:]
    for damaged in (b"", whole[:-30], flipped, stale):
        path.write_bytes(damaged)
        assert np.array_equal(windows().diagrams, diagrams)
        assert path.stat().st_size == len(whole)


def test_shuffled_images_stay_among_their_origins():
    true, shuffled = windows(), windows()
    shuffled.shuffle_images(range(600, 800))
    one, other = ([diagram.numpy().tobytes() for diagram in own.diagrams] for own in (true, shuffled))
    assert one != other
    assert (one[:588], sorted(one[588:788]), one[788:]) == (other[:588], sorted(other[588:788]), other[788:])
