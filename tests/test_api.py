"""`fit`, `load`, `save` and `forecast` from Python."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from lightning import Trainer

import zgc_lightning
from datamodules.table import TableDataModule
from tests.helpers import PLUS, fitted, long, readings, weights, zgc
from zgc_lightning import Forecaster, ZgcError
from zgc_lightning.networks.mixture import Mixture

DATA = readings(200)
QUICK = [
    "--config=configs/table.yaml",
    "--data.readings=readings.csv",
    "--trainer.max_epochs=1",
    "--trainer.limit_train_batches=3",
    "--trainer.logger=false",
]


def test_python_gives_the_model_of_the_command_and_leaves_no_trace(capsys):
    state = np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    model = fitted(DATA, horizon=6, seed=3, enable_progress_bar=True)
    printed = capsys.readouterr()
    assert (list(Path().iterdir()), printed.out, "fit:" in printed.err, "\n" in printed.err) == (
        [],
        "",
        True,
        False,
    )
    assert state == (np.random.get_state()[1].tolist(), torch.get_rng_state().tolist())
    DATA.to_csv("readings.csv")
    zgc("fit", *QUICK, "--data.horizon=6", "--seed_everything=3")
    pd.testing.assert_frame_equal(zgc_lightning.load().forecast(DATA), model.forecast(DATA))
    assert not zgc_lightning.load("best").forecast(DATA).equals(model.forecast(DATA))


def test_layouts_of_other_libraries_and_the_types_of_ids():
    wide = DATA.set_axis([10, 20, 3, 40], axis=1)
    nixtla = long(wide, "y", "unique_id").rename(columns={"time": "ds"}).astype({"unique_id": int})
    gluon = nixtla.set_axis(["timestamp", "item_id", "target"], axis=1).set_index(["item_id", "timestamp"])
    right = fitted(nixtla).forecast(wide)
    assert right["sensor"].tolist()[:4] == [3, 10, 20, 40]
    assert right["sensor"].dtype == np.int64
    for table in (gluon, pl.from_pandas(nixtla), nixtla.astype({"unique_id": "category"})):
        pd.testing.assert_frame_equal(fitted(table).forecast(table), right)
    assert fitted(nixtla.assign(price=np.arange(800) % 3)).schema.targets == ["y"]


def test_a_table_without_times_has_numbered_steps():
    table = DATA.reset_index(drop=True)
    assert fitted(table, horizon=2).forecast(table[150:])["time"].unique().tolist() == [200, 201]
    steps = long(table.set_axis(pd.RangeIndex(5, 1005, 5, name="ds")))
    assert fitted(steps, horizon=2).forecast(steps)["time"].unique().tolist() == [1005, 1010]


def test_any_config_key_and_a_run_folder():
    model = fitted(
        DATA,
        runs="here",
        name="mine",
        window=6,
        model={"network": "stgcn", "options": {"blocks": 1}},
        **{"model.optimiser.name": "adam"},
    )
    assert (model.schema.window, model.model.recipe.options["blocks"]) == (6, 1)
    zgc("test", "--runs=here", "--name=mine")
    assert json.loads(Path("here/latest/test_metrics.json").read_text())["mae"] > 0
    assert zgc_lightning.load("mine", runs="here").forecast(DATA).equals(model.forecast(DATA))
    with pytest.raises(ZgcError, match="horizn"):
        fitted(DATA, horizn=3)


@pytest.mark.parametrize(("network", "more"), [("mixture", []), ("stgcn", []), ("zgcnet", ["numba"])])
def test_a_forecast_imports_only_what_it_needs(network, more):
    fitted(DATA, network=network).save("model.ckpt")
    DATA.to_csv("readings.csv")
    code = "import sys, zgc_lightning as zgc; zgc.load('model.ckpt').forecast('readings.csv')"
    code += "; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [
        name for name in ("lightning", "pytorch_lightning", "wandb", "matplotlib", "numba") if name in loaded
    ] == more


def test_a_warm_start_trains_on_and_records_its_own_rows():
    DATA.to_csv("readings.csv")
    readings(300).to_csv("more.csv")
    best = zgc("fit", *QUICK, *PLUS) / "best.ckpt"
    model, modes = Forecaster.load_from_checkpoint(best), []
    model.model.network.register_forward_pre_hook(
        lambda network, _: modes.append((torch.is_grad_enabled(), network.training))
    )
    trainer = Trainer(max_epochs=1, logger=False, enable_checkpointing=False, num_sanity_val_steps=0)
    trainer.fit(model, TableDataModule("more.csv"))
    trainer.save_checkpoint("warm.ckpt")
    assert set(modes) == {(True, True), (False, False)}
    assert zgc_lightning.load("warm.ckpt").model.memory.until == readings(300).index[239].isoformat()
    assert not torch.equal(*(weights(path)["model.network.embedding"] for path in (best, "warm.ckpt")))


def test_a_new_option_does_not_break_an_older_run(monkeypatch):
    DATA.to_csv("readings.csv")
    zgc("fit", *QUICK)
    init = Mixture.__init__

    def newer(
        self,
        shape,
        members: int = 2,
        dropout: float = 0.3,
        embedding_size: int = 7,
        hidden_size: int = 96,
        extra: bool = False,
    ):
        init(self, shape, members, dropout, embedding_size, hidden_size)

    monkeypatch.setattr(Mixture, "__init__", newer)
    zgc("test")
    assert len(pd.read_csv(zgc("fit", "--ckpt_path=last", "--trainer.max_epochs=2") / "metrics.csv")) == 2


def test_a_time_limit_ends_both_stages_on_its_clock(monkeypatch):
    clock = iter(range(10**9))
    monkeypatch.setattr(time, "perf_counter", lambda: next(clock))  # a second for every look at it
    zgc_lightning.fit(DATA, max_epochs=1000, time_limit=100, enable_progress_bar=False)
    assert 80 < next(clock) < 120
