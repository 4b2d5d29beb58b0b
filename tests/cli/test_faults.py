"""Ways in which a command could lose data or be wrong in silence."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import zgc_lightning
from tests.helpers import PLUS, QUICK, long, readings, refused, zgc
from zgc_lightning import GraphSeries, ZgcError

DATA = readings(300)
TABLE = ["--config=configs/table.yaml", "--data.readings=readings.csv", *QUICK]


def fit(table=DATA, *flags, **csv):
    table.to_csv("readings.csv", **csv)
    return zgc("fit", *TABLE, *flags)


def scores(run):
    zgc("test", "--ckpt_path=best")
    return json.loads((run / "test_metrics.json").read_text())


def test_no_command_writes_over_what_it_reads(capsys):
    run = fit()
    Path("days").mkdir()
    DATA.to_csv("days/today.csv")
    Path("link.csv").hardlink_to("days/today.csv")
    before = {path: path.read_bytes() for path in Path().rglob("*.*") if path.is_file()}
    for args in [
        ["predict", "--input=days", "--output=days/today.csv"],
        ["predict", "--input=days/*.csv", "--output=link.csv"],
        ["predict", "--output=readings.csv"],
        ["report", "--output=readings.csv"],
        ["report", f"--output={run}/best.ckpt"],
        ["impute", "--input=days", "--output=days/today.csv"],
        ["anomalies", "--output=./readings.csv"],
        ["backtest", *TABLE, "--scores=readings.csv"],
        ["topology", "--graph=days", "--bars=days/today.csv"],
    ]:
        assert "one of the inputs" in refused(capsys, *args)
    assert all(path.read_bytes() == content for path, content in before.items())


def test_the_graphs_format_does_not_become_that_of_the_readings():
    Path("edges.csv").write_text("time;from;to;weight\n03/13/2024;007;b;0,5\n")
    fit(DATA, "--data.graph=edges.csv", sep=";", date_format="%d/%m/%Y %H:%M")
    recent = readings(30, start="2024-04-01").round(0) + 0.125
    recent.to_csv("recent.csv", sep=";", date_format="%d/%m/%Y %H:%M")
    forecast = zgc_lightning.load("best").forecast("recent.csv", "edges.csv")
    assert (forecast["time"][0], forecast["forecast"].max() < 200) == (pd.Timestamp("2024-04-02 06:00"), True)


def test_all_files_of_a_graph_count_in_a_forecast():
    edges = pd.DataFrame({"time": DATA.index, "from": "007", "to": np.resize(list("bcd"), 300)})
    edges[:290].to_csv("edges_1.csv", index=False)
    edges[290:].to_csv("edges_2.csv", index=False)
    edges.to_csv("all.csv", index=False)
    model = zgc_lightning.load(fit(DATA, "--data.graph=all.csv", "--data.topology.dimensions=[0]"))
    assert model.forecast(DATA, "edges_*.csv").equals(model.forecast(DATA, edges))


def test_another_quantity_is_refused():
    model = zgc_lightning.load(fit(long(DATA, "flow"), index=False))
    assert model.forecast(long(DATA)).equals(model.forecast(DATA))
    for other in (long(DATA, "speed"), GraphSeries(DATA, DATA.index, DATA.columns, ["speed"])):
        with pytest.raises(ZgcError, match=r"'flow'.*'speed'"):
            model.forecast(other)


def test_a_series_gets_the_fits_zeros_and_zone():
    local = DATA.tz_localize("Europe/Berlin")
    local.iloc[-2:, 1] = 0
    model = zgc_lightning.load(fit(local, "--data.timezone=Europe/Berlin", "--data.zero_is_missing=true"))
    series = GraphSeries(local, local.index.tz_convert("UTC"), local.columns)
    pd.testing.assert_frame_equal(model.forecast(series), model.forecast(local))


def test_summer_and_winter_offsets_give_a_local_model():
    local = readings(600, tz="Europe/Berlin")
    model = zgc_lightning.load(fit(local))
    from_local, from_offsets = model.forecast(local[-100:].tz_localize(None)), model.forecast(local[-100:])
    assert from_local["time"][0] == local.index[-1] + local.index.freq
    pd.testing.assert_frame_equal(from_local, from_offsets)


def test_rows_with_empty_targets_do_not_move_the_origin(capsys):
    table = long(readings(324), "flow").assign(rain=lambda own: own.index % 5)
    table.loc[table["time"] > DATA.index[-1], "flow"] = np.nan
    fit(table, "--data.targets=[flow]", index=False)
    zgc("predict", "--input=readings.csv", "--output=forecast.csv")
    assert pd.read_csv("forecast.csv")["time"][0] == "2024-03-25 12:00:00"
    assert "last reading is of 2024-03-25 11:00:00" in capsys.readouterr().err


def test_an_output_is_what_its_suffix_says(capsys):
    fit(readings(300, ["=1+1", "b"], tz="Asia/Tokyo"))
    for name in ("f.parquet", "f.xlsx", "f.json", "f.csv.gz", "f.tsv"):
        zgc("predict", "--input=readings.csv", f"--output={name}")
    right, book = pd.read_parquet("f.parquet"), pd.read_excel("f.xlsx", engine="calamine")
    for table in (
        book,
        pd.read_json("f.json"),
        pd.read_csv("f.csv.gz", compression="gzip"),
        pd.read_csv("f.tsv", sep="\t"),
    ):
        np.testing.assert_allclose(table["forecast"], right["forecast"], 1e-6)
    assert book.iloc[0, :2].tolist() == [right["time"][0].tz_localize(None), "=1+1"]
    assert "cannot write f.docx" in refused(capsys, "predict", "--output=f.docx")


@pytest.mark.parametrize(
    ("freq", "period", "name"), [("7D", 52, "year"), ("MS", 12, "year"), ("h", 24, "the day before")]
)
def test_the_seasonal_baseline_is_the_best_season_that_the_data_holds(freq, period, name):
    random = np.random.default_rng(0)
    seasons = 100 * random.random((period, 4)) + random.normal(size=(400 // period + 1, period, 4)).cumsum(0)
    table = pd.DataFrame(
        seasons.reshape(-1, 4)[:400], pd.date_range("2001-01-01", periods=400, freq=freq), list("abcd")
    )
    seasonal = scores(fit(table))["baselines"]["seasonal"]
    assert seasonal["mae"] == pytest.approx(0.8, abs=0.1)
    assert name in seasonal["name"]


def test_each_target_counts_alike_in_choosing_the_checkpoint():
    def score(unit):
        run = fit(
            long(DATA, "flow").assign(speed=lambda own: unit * (own["flow"] % 7)),
            *PLUS,
            "--model.options.zigzag=false",
            "--trainer.max_epochs=2",
            "--trainer.precision=32-true",
            index=False,
        )
        fitted = torch.load(run / "last.ckpt")
        return float(
            fitted["callbacks"]["Recorder"]["best"]
            / next(
                value for name, value in fitted["state_dict"].items() if name.endswith("target_scaler.scale")
            ).mean()
        )

    assert score(1) == pytest.approx(score(1e6), rel=0.01)


def test_other_weights_of_a_changing_graph_are_other_data(capsys):
    edges = pd.DataFrame(
        {"time": DATA.index.repeat(2), "from": "007", "to": list("bc") * 300, "weight": [1, 3] * 300}
    )
    edges.to_csv("edges.csv", index=False)
    fit(DATA, "--data.graph=edges.csv")
    edges.assign(weight=[2, 2] * 300).to_csv("edges.csv", index=False)
    assert "not those it was fitted on" in refused(capsys, "test")


def test_a_run_can_be_tested_from_another_folder_and_after_a_move(monkeypatch, tmp_path):
    Path("project").mkdir()
    monkeypatch.chdir("project")
    name = fit().name
    monkeypatch.chdir(tmp_path)
    shutil.move("project", "moved")
    readings(50).to_csv("readings.csv")
    zgc("test", f"--ckpt_path=moved/runs/{name}")
    assert Path(f"moved/runs/{name}/test_metrics.json").exists()


@pytest.mark.parametrize("kept", [0, 0.3, 0.55, 0.9])
def test_a_truncated_config_is_one_line(capsys, kept):
    config = fit() / "config.yaml"
    config.write_text(config.read_text()[: int(kept * config.stat().st_size)] + "[")
    assert "cut short" in refused(capsys, "test")
    zgc("predict", "--input=readings.csv")


def test_fit_says_what_it_understood(capsys):
    fit(DATA.assign(notes="fine").mask(DATA < 30, -9999).fillna({"notes": "-"}).assign(notes="fine"))
    printed = capsys.readouterr().out
    assert [
        part
        for part in ("sensors    4", "300 steps", "frequency  h", "'notes'", "-9999", "device     CPU")
        if part not in printed
    ] == []
