"""What the default forecaster must handle with no flag."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

import zgc_lightning
from tests.helpers import fitted, mae, process, readings, refused, weights, zgc
from zgc_lightning import GraphSeries, ZgcWarning

DATA = readings(412, list("abcdef"))
PAST = DATA[:400]
TABLE = ["--config=table", "--data.readings=readings.csv", "--trainer.logger=false"]


def fit(table, *args, **settings):
    return zgc_lightning.fit(table, *args, enable_progress_bar=False, **settings)


@pytest.fixture(scope="module")
def model():
    return fit(PAST)


def test_the_final_model_has_learned_the_newest_rows_and_is_never_scored_on_them(capsys):
    changed = PAST.copy()
    changed.iloc[330:] += np.where(changed.index[330:].hour == 5, 40, 0)[:, None]
    runs = []
    for table in (PAST, changed):
        table.to_csv("readings.csv")
        runs.append(zgc("fit", *TABLE, "--trainer.max_epochs=1"))
    best, final = (
        [weights(run / f"{name}.ckpt")["model.network.embedding"] for run in runs]
        for name in ("best", "final")
    )
    assert (torch.equal(*best), torch.equal(*final)) == (True, False)
    for command in ("test", "validate", "fit"):
        assert "learned from all its rows" in refused(capsys, command, "--ckpt_path=final")


def test_no_test_span(capsys):
    PAST.to_csv("readings.csv")
    zgc("fit", *TABLE, "--data.test_share=0", "--trainer.limit_train_batches=2")
    assert "Next: zgc validate" in capsys.readouterr().out
    assert "no test span" in refused(capsys, "test")
    assert zgc_lightning.load().model.memory.until == PAST.index[-1].isoformat()


def test_quantiles_hold_at_every_step_and_scale_beside_a_sensor_that_is_all_zero():
    random = np.random.default_rng(0)
    walks = pd.DataFrame(
        random.normal(size=(1500, 12)).cumsum(0) * 10.0 ** np.arange(-3, 3).repeat(2), readings(1500).index
    ).assign(zero=0.0)
    model = fit(walks[:900], horizon=4)
    features, origins = model.model.features(model.read(walks), 900), torch.arange(900, 1496)
    levels = [0.05, 0.2, 0.7, 0.95]
    below = (features.truth(origins) <= model.model.forecast(features, origins, levels).quantiles)[
        ..., :12, 0
    ].float()
    for shares in (*below.mean((1, 3)).T, *below.unflatten(3, (3, 4)).mean((1, 2, 4)).T):
        assert shares.tolist() == pytest.approx(levels, abs=0.06)
    assert (
        model.forecast(walks).query("sensor == 'zero'")[["forecast", "lower", "upper"]].abs().max(axis=None)
        < 0.01
    )


def test_counts_shares_and_closed_hours_stay_in_their_range():
    hours, random = DATA.index.hour.to_numpy()[:, None], np.random.default_rng(0)
    counts = pd.DataFrame(random.poisson(0.3, DATA.shape), DATA.index)
    assert fitted(counts).forecast(counts)["lower"].min() == 0
    shares = ((DATA - 50) / 30 + 0.5).clip(0, 1)
    assert fitted(shares).forecast(shares, quantiles=[0.001, 0.999])[["q0.001", "q0.999"]].agg(
        ["min", "max"]
    ).to_numpy().diagonal().tolist() == [0, 1]
    assert fitted(DATA, bounds=[40, 60]).forecast(DATA)[["lower", "upper"]].agg(
        ["min", "max"]
    ).to_numpy().diagonal().tolist() == [40, 60]
    shop = DATA * (hours > 6)
    forecast = fitted(shop, horizon=24).forecast(shop)
    assert ((forecast["forecast"] == 0) == (forecast["time"].dt.hour <= 6)).all()


def test_an_inferred_floor_gives_way_to_the_readings(model):
    assert mae(model.forecast(PAST - 60), DATA - 60).mean() < 3


@pytest.mark.parametrize("row", [100, 290, 398])
def test_one_wild_cell_moves_nothing_and_is_reported(model, row):
    wild = PAST.copy()
    wild.iloc[row, 1] = 1e9
    with pytest.warns(ZgcWarning, match=f"1e\\+09 of 'b' at {PAST.index[row]}"):
        forecast = fit(wild).forecast(wild)
    assert (forecast["forecast"] / model.forecast(PAST)["forecast"] - 1).abs().mean() < 0.02


def test_scales_a_million_apart_are_forecast_as_well_as_alone(model):
    scales = np.array([1e6, 1, 1e6, 1, 1e6, 1])
    mixed = fit(PAST * scales)
    errors = [
        np.mean([mae(one.forecast(DATA[:row] * own), DATA * own) / own for row in range(340, 400, 5)], 0)
        for one, own in ((mixed, scales), (model, 1))
    ]
    assert (errors[0] < 1.1 * errors[1]).all()


def test_sensors_come_and_go(model):
    new = readings(412, range(7))[6].where(np.arange(412) > 360) * 3
    with pytest.warns(ZgcWarning) as heard:
        forecast = model.forecast(PAST.drop(columns="c").assign(new=new))
    assert [
        ("lack the sensors 'c'" in str(one.message), "'new' are new" in str(one.message)) for one in heard
    ] == [(True, False), (False, True)]
    errors = mae(forecast, DATA.assign(new=new))
    assert list(errors.index) == [*"abdef", "new"]
    assert (errors < [3, 3, 3, 3, 3, 15]).all()


def test_a_sensor_that_has_been_dead_for_weeks_follows_its_neighbours():
    table = readings(1512, list("abcdef")) * [1, 20, 20, 20, 20, 20] * np.linspace(1, 1.5, 1512)[:, None]
    gappy = table[:1500].copy()
    gappy.iloc[900:, 0], gappy.iloc[:1200, 1] = np.nan, np.nan
    with pytest.warns(ZgcWarning, match="no readings of 'a'"):
        forecast = fit(gappy).forecast(gappy)
    relative = (mae(forecast, table) / table[-100:].mean()).tolist()
    width = (forecast["upper"] - forecast["lower"]).groupby(forecast["sensor"]).mean() / table[-100:].mean()
    assert relative == pytest.approx([0] * 6, abs=0.12)
    assert width["a"] > 1.3 * width["c"]


@pytest.mark.parametrize(
    ("freq", "period", "steps"),
    [("10s", 360, 1500), ("B", 5, 120), ("W-SUN", 52, 300), ("ME", 12, 100), ("QS", 4, 60), (None, 9, 150)],
)
def test_any_calendar(freq, period, steps):
    random = np.random.default_rng(0)
    values = np.resize(random.uniform(20, 80, (period, 3)), (steps + 4, 3)) + random.normal(
        size=(steps + 4, 3)
    )
    table = pd.DataFrame(values, freq and pd.date_range("2001-01-01", periods=steps + 4, freq=freq))
    assert mae(fit(table[:steps], horizon=4).forecast(table[:steps]), table).mean() < 2.5


@pytest.mark.parametrize("sensors", [1, 5])
def test_forty_rows_give_a_sensible_model(sensors):
    random = np.random.default_rng(0)
    values = np.resize([100, 110, 105, 100, 120, 60, 50], 52)[:, None] * np.linspace(1, 1.3, 52)[
        :, None
    ] + random.normal(0, 4, (52, sensors))
    table = pd.DataFrame(values, pd.date_range("2024-01-01", periods=52))
    forecast = fit(table[:40]).forecast(table[:40])
    assert mae(forecast, table).mean() < abs(values[40:] - np.resize(values[33:40], (12, sensors))).mean()
    assert (forecast["upper"] - forecast["lower"]).between(5, 60).all()


def test_a_graph_level_target():
    series = GraphSeries(DATA, DATA.index, target=DATA.sum(axis=1) + DATA["a"], target_name="total")
    forecast = fit(series.rows(0, 400)).forecast(series.rows(0, 400))
    assert set(forecast["sensor"]) == {"total"}
    assert abs(forecast["forecast"] - series.target[400:].ravel()).mean() < 7


def test_two_processes_fit_as_well_as_one():
    PAST.to_csv("readings.csv")
    assert process("fit", *TABLE, "--trainer.devices=2", "--trainer.strategy=ddp").returncode == 0
    errors = []
    for _ in range(2):
        run = zgc("test")
        errors.append(
            [
                json.loads((run / "test_metrics.json").read_text())["mae"],
                mae(zgc_lightning.load().forecast(PAST), DATA).mean(),
            ]
        )
        zgc("fit", *TABLE)
    assert errors[0] == pytest.approx(errors[1], rel=0.05)


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
def test_a_resumed_fit_gives_the_same_final_model(precision, monkeypatch):
    PAST.to_csv("readings.csv")
    args = [*TABLE, "--trainer.limit_train_batches=2", f"--trainer.precision={precision}"]
    whole = zgc("fit", *args)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(
            "zgc_lightning.training.callbacks.Recorder.on_validation_start",
            lambda self, trainer, _: trainer.current_epoch and exit(143),
        )
        zgc("fit", *args)
    resumed = zgc("fit", "--ckpt_path=last")
    torch.testing.assert_close(weights(resumed / "final.ckpt"), weights(whole / "final.ckpt"), rtol=0, atol=0)
