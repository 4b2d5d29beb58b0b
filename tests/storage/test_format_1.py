"""Run folders that commit 3831724 wrote on Python 3.11 and torch 2.13, with what it made of them."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import zgc_lightning
from tests.helpers import zgc

FOLDER = Path(__file__).with_name("format1")
RUNS = sorted(path.parent.name for path in FOLDER.glob("*/expected.json"))
INPUTS = {
    "two_targets": ["--input=long.csv"],
    "changing_graph": ["--input=recent.csv", "--graph=dated_edges.csv"],
}


@pytest.fixture(autouse=True)
def copied(isolated, tmp_path, monkeypatch):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    monkeypatch.delitem(sys.modules, "own_network", raising=False)


def assert_forecast(expected, *flags):
    zgc("predict", *flags, "--output=forecast.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv("forecast.csv", dtype={"sensor": str}), pd.DataFrame(expected), rtol=1e-4
    )


@pytest.mark.parametrize("run", RUNS)
def test_a_run_tests_forecasts_and_resumes_as_it_did(run):
    expected = json.loads(Path(run, "expected.json").read_text())
    zgc("test", f"--ckpt_path={run}")
    scores = json.loads(Path(run, "test_metrics.json").read_text())
    assert {name: scores[name] for name in expected["scores"]} == pytest.approx(expected["scores"], rel=1e-4)
    assert_forecast(expected["forecast"], f"--ckpt_path={run}")
    if "from input" in expected:
        assert_forecast(
            expected["from input"], f"--ckpt_path={run}", *INPUTS.get(run, ["--input=recent.csv"])
        )
    zgc("fit", f"--ckpt_path={run}", "--trainer.max_epochs=4")
    assert pd.read_csv(f"{run}/metrics.csv")["val_mae"].tolist() == pytest.approx(
        expected["resumed"], rel=1e-3
    )
    zgc("test", f"--ckpt_path={run}")
    assert not Path(run, "final.ckpt").exists()


def test_an_old_run_can_do_the_new_things():
    zgc("report", "--ckpt_path=history")
    model, table = zgc_lightning.load("history"), pd.read_csv("readings.csv", index_col=0, parse_dates=True)
    forecast = model.forecast(table, quantiles=[0.25, 0.95])
    assert (forecast["lower"] < forecast["q0.25"]).all()
    np.testing.assert_allclose(forecast["q0.95"], forecast["upper"], 1e-6)
    assert model.update(table).model.memory.until == table.index[-1].isoformat()
    assert model.impute(table).notna().all(axis=None)
    table.iloc[200, 1] = 500
    assert model.anomalies(table).iloc[0][["time", "sensor"]].tolist() == [table.index[200], "b"]


def test_the_typical_week_of_an_old_run_is_not_used_before_its_end():
    model, table = zgc_lightning.load("history"), pd.read_csv("readings.csv", index_col=0, parse_dates=True)
    early, late = model.forecast(table[:60]), model.forecast(table[-20:])
    model.model.memory.values.add_(100)
    assert model.forecast(table[:60]).equals(early)
    assert not model.forecast(table[-20:]).equals(late)
