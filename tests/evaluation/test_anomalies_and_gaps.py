import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import zgc_lightning
from tests.helpers import fitted, long, readings, zgc

RANDOM, NAMES = np.random.default_rng(0), [f"s{i:02}" for i in range(24)]
RING = pd.DataFrame({"from": NAMES * 2, "to": np.r_[np.roll(NAMES, 1), np.roll(NAMES, 2)]})
DATA = (readings(2000, NAMES) + 20 + lfilter([1], [1, -0.9], RANDOM.normal(0, 1.5, (2000, 1)), axis=0)).round(
    2
)
LATER = DATA[1000:]


@pytest.fixture(scope="module")
def model():
    return fitted(DATA[:1000], RING, limit_train_batches=20)


@pytest.mark.parametrize("rate", [0.001, 0.01])
def test_clean_readings_raise_about_the_false_alarms_asked_for(model, rate):
    assert rate / 2 < len(model.anomalies(LATER, false_alarm_rate=rate)) / LATER.size < 2 * rate


def test_each_kind_is_told_from_the_others(model):
    table = LATER.copy()
    table.iloc[100, 3] += 25
    table.iloc[200:212, 7] = table.iloc[199, 7]
    table.iloc[300:340, 11] = 0
    table.iloc[400:, 15] += 25
    table.iloc[500, 17:23] += 25
    table.iloc[900:, 1] = np.nan
    found = model.anomalies(table)
    assert list(found) == ["time", "sensor", "value", "expected", "score", "kind"]
    assert found["score"].is_monotonic_decreasing
    kinds = found.set_index(["time", "sensor"])["kind"]
    right = {
        (100, 3): "spike",
        (205, 7): "stuck",
        (320, 11): "dead",
        (400, 15): "level_shift",
        (500, 19): "event",
        (990, 1): "dead",
    }
    assert {cell: kinds.get((table.index[cell[0]], NAMES[cell[1]])) for cell in right} == right


@pytest.mark.parametrize("size", [25, 300, 1e9])
def test_a_spike_does_not_make_the_readings_after_it_faults(model, size):
    table = LATER[:200].copy()
    table.iloc[100, 3] += size + 0.5
    found = model.anomalies(table, false_alarm_rate=0.0002).query("sensor == 's03'")
    assert found[["time", "kind"]].to_numpy().tolist() == [[table.index[100], "spike"]]


def test_a_sensor_that_is_silent_from_the_start_is_dead_unless_it_is_left_out(model):
    table = LATER[:48].assign(s01=np.nan)[NAMES[:4]]
    assert model.anomalies(table).query("kind == 'dead'")["sensor"].tolist() == ["s01"] * 48


def test_closed_hours_and_low_counts_are_not_stuck():
    table = readings(1500, NAMES[:6])
    table.iloc[table.index.hour < 9, :2] = [0, 4.5]
    table.iloc[:, 2:4] = np.random.default_rng(0).poisson([0.2, 1.2], (1500, 2))
    model = fitted(table[:700], limit_train_batches=20)
    assert not model.anomalies(table[700:])["kind"].isin(["stuck", "dead"]).any()
    table.iloc[975:983, 0], table.iloc[1018:1030, 1] = 0, table.iloc[1018, 1]
    found = model.anomalies(table[700:]).query("kind in ['stuck', 'dead']")
    assert set(zip(found["sensor"], found["kind"], strict=True)) == {("s00", "dead"), ("s01", "stuck")}


def gappy():
    table = LATER.copy()
    for node in range(24):
        table.iloc[30 * node + 50 : 30 * node + 60, node] = np.nan
    return table


def test_gaps_are_filled_from_the_neighbours_and_known_cells_stay(model):
    table = gappy()
    filled = model.impute(table)
    pd.testing.assert_frame_equal(filled.where(table.notna()), table)
    seasonal = table.fillna(table.groupby(table.index.hour).transform("mean"))
    assert (filled - LATER).abs().sum(axis=None) < 0.7 * min(
        (one - LATER).abs().sum(axis=None) for one in (seasonal, table.interpolate())
    )


def test_a_table_comes_back_in_its_layout_with_its_absent_rows(model):
    table = gappy()
    wide = model.impute(table)
    pd.testing.assert_frame_equal(model.impute(long(table).dropna()), long(wide))
    assert model.impute(table.drop(table.index[5])).index.tolist() == table.index.tolist()
    model.save("model.ckpt")
    table.assign(note="ok").to_csv("gappy.csv", sep=";", decimal=",", na_rep="-9999")
    zgc("impute", "--ckpt_path=model.ckpt", "--input=gappy.csv", "--output=filled.csv")
    written = pd.read_csv("filled.csv", index_col=0, parse_dates=True)
    pd.testing.assert_frame_equal(written, wide.assign(note="ok"), check_freq=False)
    assert zgc_lightning.load("model.ckpt").forecast(table).equals(model.forecast(table))
