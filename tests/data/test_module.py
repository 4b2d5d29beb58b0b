import numpy as np
import pandas as pd
import pytest

from tests.helpers import module_of, readings
from zgc_lightning import ZgcError
from zgc_lightning.data import wild
from zgc_lightning.data.holidays import shares
from zgc_lightning.data.series import row_of


def test_the_splits_of_pems08():
    splits = module_of(np.zeros((17_856, 1))).splits
    assert [len(splits.origins(split)) for split in splits.spans] == [10_691, 3_548, 3_548]


@pytest.mark.parametrize("window", [None, 3, 48])
def test_splits_by_date_do_not_depend_on_the_window(window):
    table = readings(500, tz="Europe/Berlin")
    splits = module_of(
        table, table.index, window=window, val_start="2024-03-25", test_start="2024-03-31 12:00"
    ).splits
    assert [str(table.index[splits.origins(split).start]) for split in ("validation", "test")] == [
        "2024-03-25 00:00:00+01:00",
        "2024-03-31 12:00:00+02:00",
    ]


def test_noise_falls_on_a_share_of_the_training_span():
    table = readings(1000, range(8))
    noise = module_of(table, noise_variance=4).series.values - module_of(table).series.values
    noisy = noise.any((1, 2))
    assert (noisy[:600].sum(), noisy[600:].sum()) == (180, 0)
    assert noise[noisy].var() == pytest.approx(4, rel=0.1)


def test_refuses_a_short_series_an_empty_span_and_a_date_outside():
    values = np.ones((200, 2))
    values[120:160] = np.nan
    for data, message in [
        (module_of(np.ones((5, 2))), r"span has 3 of the 5 steps.*--data\.window"),
        (module_of(values), "validation span has no readings"),
        (module_of(values, readings(200).index, test_start="2025-01-01"), "the data runs from 2024-03-13"),
    ]:
        with pytest.raises(ZgcError, match=message):
            _ = data.schema


@pytest.mark.parametrize(
    ("freq", "steps", "seasons"),
    [
        ("h", 300, [24, 168]),
        ("h", 100, [24]),
        ("10s", 900, [360]),
        ("D", 800, [7, 364]),
        ("B", 60, [5]),
        ("W", 200, [52]),
        ("MS", 40, [12]),
        ("YS", 60, []),
    ],
)
def test_the_calendars_seasons_that_the_data_holds(freq, steps, seasons):
    noise = np.random.default_rng(0).normal(size=(steps, 3))
    assert (
        module_of(
            noise, pd.date_range("2024-01-01", periods=steps, freq=freq), window=None, horizon=4
        ).schema.seasons
        == seasons
    )


@pytest.mark.parametrize("times", [None, pd.date_range("2024-01-01", periods=600, freq="7min")])
def test_a_season_that_is_not_the_calendars_is_found(times):
    values = np.sin(np.arange(600)[:, None] * 2 * np.pi / 17 + np.arange(3)) + np.random.default_rng(
        0
    ).normal(0, 0.3, (600, 3))
    assert module_of(values, times).schema.seasons[0] == 17


@pytest.mark.parametrize("freq", ["h", "D", "B", "MS"])
def test_rows_are_counted_on_past_either_end(freq):
    times = pd.date_range("2024-01-01", periods=30, freq=freq, tz="Europe/Berlin")
    assert [row_of(times[10:20], time) for time in times] == list(range(-10, 20))


def test_only_a_lone_cell_far_out_is_wild():
    values = readings(400).to_numpy("f", copy=True)[..., None]
    values[:, 3] = np.random.default_rng(0).poisson(0.01, (400, 1))
    limits = wild.fit_limits(values[:300])
    values[[50, 350], 0], values[320:, 1], values[330, 2], values[340, 3] = 1e9, 1e7, 600, 900
    assert wild.without_wild(values, limits)[1][:, :2].tolist() == [[50, 0], [320, 1], [350, 0]]


def test_holidays_by_code_and_by_date():
    days, weeks = pd.date_range("2024-12-23", periods=5), pd.date_range("2024-12-16", periods=2, freq="7D")
    assert shares("DE-BY", days).T.tolist() == [[0, 0, 1, 1, 0], [0, 1, 1, 0, 0], [0, 0, 0, 1, 1]]
    assert shares(["2024-12-25"], weeks)[:, 0].tolist() == pytest.approx([0, 1 / 7])
    with pytest.raises(ZgcError, match="no holidays for 'XX'"):
        module_of(np.ones((9, 1)), holidays="xx")
