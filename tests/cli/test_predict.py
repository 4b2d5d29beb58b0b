"""From a user's files to a dated forecast and a report."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import zgc_lightning
from tests.helpers import PLUS, QUICK, long, readings, refused, zgc
from zgc_lightning import ZgcError
from zgc_lightning.evaluation.scores import Scorecard

TABLE = ["--config=configs/table.yaml", "--data.readings=readings.csv"]
SENSORS = ["007", "=1+1", "<script>$\\x$", "d"]
DATA = readings(400, SENSORS)


def fit(table=DATA, *flags, **csv):
    table.to_csv("readings.csv", **csv)
    return zgc("fit", *TABLE, *QUICK, "--trainer.limit_train_batches=9", *flags)


@pytest.mark.parametrize("flags", [[], [*PLUS, "--data.topology.hops=1"]], ids=["mixture", "history"])
def test_a_checkpoint_alone_forecasts_as_the_test_does(flags, monkeypatch):
    gappy, scored = DATA.mask(np.random.default_rng(0).random(DATA.shape) < 0.1), {}
    shutil.copy(fit(gappy, *flags) / "best.ckpt", "alone.ckpt")
    add = Scorecard.add
    monkeypatch.setattr(
        Scorecard,
        "add",
        lambda self, rows, forecast: (
            scored.update(
                zip(rows.tolist(), zip(forecast.point, *forecast.quantiles, strict=True), strict=True)
            ),
            add(self, rows, forecast),
        ),
    )
    zgc("validate")
    zgc("test")
    model = zgc_lightning.load("alone.ckpt")
    for origin in (250, 380):  # the first is before the end of what the model remembers
        gappy.iloc[:origin, ::-1].to_csv("recent.csv")
        zgc("predict", "--ckpt_path=alone.ckpt", "--input=recent.csv", "--output=forecast.parquet")
        table = pd.read_parquet("forecast.parquet")
        np.testing.assert_allclose(
            table[["forecast", "lower", "upper"]].T, torch.stack(scored[origin]).flatten(1), rtol=1e-4
        )
    assert list(table) == ["time", "sensor", "step", "forecast", "lower", "upper"]
    assert table["time"].tolist() == DATA.index[380:392].repeat(4).tolist()
    assert table["sensor"].tolist() == SENSORS * 12
    pd.testing.assert_frame_equal(model.forecast(long(gappy[:380]).sample(frac=1)), table)
    pd.testing.assert_frame_equal(model.forecast(gappy[300:380]), table)


@pytest.mark.parametrize("flags", [[], [*PLUS, "--trainer.max_epochs=6"]], ids=["mixture", "history"])
def test_without_input_the_data_is_continued_and_a_typical_week_stands_in_for_history(flags):
    run = fit(DATA, *flags)
    zgc("predict", "--output=out/forecast.csv")
    continued = pd.read_csv("out/forecast.csv", dtype={"sensor": str})
    assert continued["sensor"][:2].tolist() == ["007", "'=1+1"]
    model, truth = zgc_lightning.load(run), readings(700, SENSORS)[688:]
    np.testing.assert_allclose(continued["forecast"], model.forecast(DATA)["forecast"], rtol=1e-5)
    short = model.forecast(readings(700, SENSORS)[676:688])
    assert short["time"].iloc[0] == truth.index[0]
    assert abs(short["forecast"] - truth.to_numpy().ravel()).mean() < 0.3 * abs(truth - DATA.iloc[-1]).mean(
        axis=None
    )


def test_the_fits_zone_and_order_of_dates_carry_over():
    table = readings(400, start="2024-10-01", tz="Europe/Berlin")
    fit(table.tz_localize(None), "--data.timezone=Europe/Berlin", date_format="%d/%m/%Y %H:%M")
    model = zgc_lightning.load()
    table[:30].tz_localize(None).to_csv("recent.csv", date_format="%d/%m/%Y %H:%M")
    assert model.forecast("recent.csv")["time"].iloc[0] == table.index[30]
    autumn = readings(24, start="2024-10-26", tz="Europe/Berlin").tz_convert("UTC")
    assert model.forecast(autumn)["time"].dt.hour.tolist()[:20:4] == [0, 1, 2, 2, 3]


def test_several_targets_and_a_graph_that_changes(capsys):
    table = DATA.melt(var_name="sensor", value_name="flow", ignore_index=False).assign(
        speed=lambda t: 90 - t["flow"]
    )
    edges = pd.DataFrame(
        {"time": DATA.index.repeat(2), "from": ["007", "d"] * 400, "to": np.resize(SENSORS[1:], 800)}
    )
    edges.to_csv("edges.csv", index=False)
    run = fit(table, "--data.graph=edges.csv", "--data.topology.dimensions=[0]")
    zgc("predict", "--output=continued.csv")
    zgc("predict", "--input=readings.csv", "--graph=edges.csv", "--output=given.csv")
    assert Path("given.csv").read_text() == Path("continued.csv").read_text()
    assert pd.read_csv("given.csv")["feature"][:3].tolist() == ["flow", "speed", "flow"]
    model = zgc_lightning.load(run)
    assert not model.forecast(table, edges).equals(model.forecast(table, edges[:1]))
    assert "--graph" in refused(capsys, "predict", "--input=readings.csv")
    with pytest.raises(ZgcError, match="edges from 2024-03-29 04:00"):
        model.forecast(table, edges[-4:])


def test_what_cannot_be_forecast_is_named():
    model = zgc_lightning.load(fit(DATA, *PLUS))
    for table, message in [
        (DATA[:11], "span 11 steps, but a forecast needs the last 12"),
        (DATA.add_prefix("x"), "knows none of the sensors"),
        (DATA.rename(columns={"007": "7"}), "does not know the sensors '7'"),
        (DATA[::2], "every 2h"),
        (readings(50, SENSORS, freq="30min"), "not on the grid"),
    ]:
        with pytest.raises(ZgcError, match=message):
            model.forecast(table)
    with pytest.warns(UserWarning, match="no readings of 'd'"):
        assert model.forecast(DATA.assign(d=np.nan)).notna().all(axis=None)
    with pytest.raises(ZgcError, match="not the one of the fit"):
        model.forecast(DATA, pd.DataFrame({"from": ["007"], "to": ["d"]}))


@pytest.mark.parametrize("flags", [[], [*PLUS, "--model.per_sensor=true"]], ids=["mixture", "history"])
def test_constant_and_dead_sensors_give_finite_forecasts(flags):
    table = DATA.assign(constant=5.0, dead=np.nan)
    table.iloc[100:160] = np.nan
    fit(table, *flags)
    with pytest.warns(UserWarning, match="dead"):
        forecast = zgc_lightning.load().forecast(table)
    assert np.isfinite(forecast[["forecast", "lower", "upper"]]).all(axis=None)
    assert forecast.query("sensor == 'constant'")["forecast"].tolist() == pytest.approx([5] * 12, rel=0.2)


def test_a_run_can_be_tested_on_more_rows_or_later_ones():
    run = fit()
    for table in (readings(500, SENSORS), readings(400, SENSORS, start="2025-01-01")):
        table.to_csv("more.csv")
        zgc("test", "--data.readings=more.csv")
        (run / "test_metrics.json").unlink()


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def test_loading_never_runs_what_a_checkpoint_names(capsys):
    checkpoint = torch.load(fit() / "best.ckpt", weights_only=True)
    Path("trap.py").write_text("import os\nos.mkdir('sprung')\n")
    arguments = checkpoint["zgc"]["recipe"] | {"network": "trap.Network"}
    for changes, message in [
        ({"extra": Trap()}, "not a zgc checkpoint"),
        ({"zgc": checkpoint["zgc"] | {"recipe": arguments}}, "not registered"),
        ({"zgc": checkpoint["zgc"] | {"format": 3}}, "Upgrade zgc"),
    ]:
        torch.save(checkpoint | changes, "foreign.ckpt")
        assert message in refused(capsys, "predict", "--ckpt_path=foreign.ckpt", "--input=readings.csv")
        refused(capsys, "test", "--ckpt_path=foreign.ckpt", *TABLE)
    assert "--config" in refused(capsys, "test", "--ckpt_path=foreign.ckpt")
    torch.save(
        checkpoint | {"hyper_parameters": {"_instantiator": "trap.make", "_class_path": "trap.X"}},
        "foreign.ckpt",
    )
    zgc("predict", "--ckpt_path=foreign.ckpt", "--input=readings.csv")
    assert not Path("sprung").exists()


def test_prepare_says_what_it_understood(capsys):
    DATA.assign(d=np.nan).to_csv("readings.csv")
    Path("edges.csv").write_text("from,to\n007,d\nd,007\n")
    zgc("prepare", *TABLE, "--data.graph=edges.csv")
    facts = dict(line.split(None, 1) for line in capsys.readouterr().out.splitlines())
    assert facts["span"] == "400 steps, from 2024-03-13 00:00:00 to 2024-03-29 15:00:00"
    assert facts["missing"] == "25.00%; no readings at all from 'd'"
    assert (facts["frequency"], facts["edges"], facts["isolated"][0]) == ("h", "1", "2")
    assert facts["windows"] == "217 training, 69 validation, 69 test"
