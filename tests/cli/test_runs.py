"""Fitting, testing and resuming, through the command."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml

from datamodules.demo import DemoDataModule
from tests.helpers import QUICK, ROOT, TINY, refused, weights, zgc
from zgc_lightning import files
from zgc_lightning.training.job import Job

NO_LOGS = "--trainer.logger=false"


def scores(run):
    return json.loads((run / "test_metrics.json").read_text())


def test_fit_and_test_beat_the_last_value_and_fill_the_run_folder(capsys):
    larger = "--data.days=6", "--model.options.hidden_size=16", "--trainer.max_epochs=6"
    run = zgc("fit", *TINY, *larger, "--trainer.precision=32-true")
    zgc("test", "--ckpt_path", "best")
    assert run.name in capsys.readouterr().out.split("Scoring")[1]
    assert {"config.yaml", "best.ckpt", "last.ckpt", "metrics.csv"} <= {path.name for path in run.iterdir()}
    assert Path("runs/latest").resolve() == run.resolve()
    assert {path.name.rsplit("-", 3)[-1] for path in run.glob("wandb/offline-*")} == {run.name[-6:]}

    data, result = DemoDataModule(6, 2, 3), scores(run)
    values, origins = data.series.values, np.array(data.splits.origins("test"))
    error = values[origins[:, None] + np.arange(12)] - values[origins - 1, None]
    assert result["baselines"]["last_value"]["mae"] == pytest.approx(abs(error).mean())
    assert result["mae"] < abs(error).mean()

    zgc("validate")
    best = pd.read_csv(run / "metrics.csv")["val_mae"].min()
    assert json.loads((run / "val_metrics.json").read_text())["mae"] == pytest.approx(best)
    for size in (1, 7):
        zgc("test", f"--data.batch_size={size}", NO_LOGS)
        for name in ("mae", "rmse", "mape"):
            assert scores(run)[name] == pytest.approx(result[name], abs=1e-4)


def test_best_with_a_config_means_the_newest_run_of_that_network(capsys):
    first = zgc("fit", *TINY, *QUICK)
    second = zgc("fit", *TINY, *QUICK, "--model.network=stgcn", "--model.options={}")
    zgc("test", *TINY, "--ckpt_path=best")
    assert (first / "test_metrics.json").exists()
    assert not (second / "test_metrics.json").exists()
    assert "no run with this network" in refused(capsys, "test", "--config=configs/pems08.yaml")


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
@pytest.mark.parametrize("schedule", ["cosine", "steps"])
def test_a_resumed_fit_equals_an_unbroken_one_even_in_a_moved_folder(schedule, precision, monkeypatch):
    args = [*TINY, NO_LOGS, "--trainer.max_epochs=4", f"--trainer.precision={precision}"]
    args += ["--model.options.head_blocks=1", "--model.options.dropout=0.3", "--trainer.gradient_clip_val=1"]
    args += [f"--model.optimiser.schedule={schedule}", "--model.optimiser.milestones=[1,2,3]"]
    whole = zgc("fit", *args)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("zgc_lightning.training.callbacks.Recorder.on_validation_start", stop_in_third_epoch)
        zgc("fit", *args)
    shutil.move(Path("runs/latest").resolve(), "moved")
    zgc("fit", "--ckpt_path=moved")
    for name in ("best.ckpt", "last.ckpt"):
        torch.testing.assert_close(weights(Path("moved", name)), weights(whole / name), rtol=0, atol=0)
    logs = [pd.read_csv(run / "metrics.csv").drop(columns="seconds") for run in (Path("moved"), whole)]
    pd.testing.assert_frame_equal(*logs)


def stop_in_third_epoch(self, trainer, module):
    if trainer.current_epoch == 2:
        raise SystemExit(143)


def test_early_stopping_keeps_its_count_over_a_resume():
    frozen = "--model.optimiser.learning_rate=1e-30", "--model.optimiser.schedule=steps", "--patience=3"
    run = zgc("fit", *TINY, *QUICK, *frozen, "--trainer.max_epochs=2")
    for _ in range(2):
        zgc("fit", "--ckpt_path=last", "--trainer.max_epochs=50")
        assert pd.read_csv(run / "metrics.csv")["epoch"].tolist() == [1, 2, 3, 4]


def test_a_nan_loss_stops_the_fit_and_keeps_the_checkpoints(capsys, monkeypatch):
    run = zgc("fit", *TINY, *QUICK)
    before = [(run / name).read_bytes() for name in ("best.ckpt", "last.ckpt")]
    monkeypatch.setattr(
        "zgc_lightning.networks.zgcnet.ZGCNET.forward",
        lambda self, inputs: inputs.x * self.embedding.sum() / 0 * 0,
    )
    assert "training loss turned nan in epoch 2" in refused(
        capsys, "fit", "--ckpt_path=last", "--trainer.max_epochs=3"
    )
    assert [(run / name).read_bytes() for name in ("best.ckpt", "last.ckpt")] == before


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["test", "--ckpt_path=best"], "There is no run"),
        (["fit", *TINY, "--ckpt_path=last"], "There is no run"),
        (["test", "--ckpt_path=absent.ckpt"], "no checkpoint at absent.ckpt"),
        (["fit"], "Give a config"),
        (["fit", "--config=configs/absent.yaml"], "pems08_plus"),
        (["fit", *TINY, "--data.windw=3"], "'windw' is not accepted"),
        (["fit", *TINY, "--model.options.hidden_size=7"], "hidden_size must be even"),
        (["fit", *TINY, "--model.options.hidden_size=many"], "hidden_size"),
        (["fit", *TINY, "--model.options.size=1"], "no option 'size'"),
        (["fit", *TINY, "--model.network=lstm"], "'stgcn'"),
        (["fit", *TINY, "--data.topology.image_size=30"], "image_size must be 31"),
        (["fit", *TINY, "--trainer.accelerator=cuda"], "trainer's settings"),
        (["fit", "--config=configs/table.yaml"], "--data.readings"),
        (["prepare", "--config=configs/pems04.yaml"], "put it at"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_run(capsys, args, message):
    assert message in refused(capsys, *args)
    assert not Path("runs").exists()


def test_a_checkpoint_that_does_not_fit_names_the_difference(capsys):
    run = zgc("fit", *TINY, *QUICK)
    config = (run / "config.yaml").read_text()
    for command, flag, message in [
        ("test", "--data.horizon=6", "horizon was 12 and is now 6"),
        ("test", "--data.topology.threshold=0.5", "topology.threshold was None and is now 0.5"),
        ("test", "--model.options.hidden_size=8", "hidden_size was 4 and is now 8"),
        ("test", "--data.topology.hops=1", "topology.hops was 0 and is now 1"),
        ("test", "--data.rows=3", "the sensors differ in 'simulated-06'"),
        ("test", "--data.days=3", "readings or times"),
        ("test", "--data.test_share=0.3", "the fit used steps up to"),
        ("fit", "--model.optimiser.learning_rate=1", "learning_rate was 0.01 and is now 1.0"),
    ]:
        assert message in refused(capsys, command, "--ckpt_path=last", flag)
    assert (run / "config.yaml").read_text() == config
    assert not (run / "test_metrics.json").exists()


def test_a_sweep_trial_takes_the_agents_arguments_and_does_not_move_latest(monkeypatch):
    run = zgc("fit", *TINY, *QUICK)
    sweep = yaml.safe_load((ROOT / "configs/sweep.yaml").read_text())
    values = {
        name: choice.get("values", [choice.get("min")])[0] for name, choice in sweep["parameters"].items()
    }
    monkeypatch.setenv("WANDB_SWEEP_ID", "sweep")
    assert (
        zgc(*sweep["command"][3:-1], *(f"--{name}={value}" for name, value in values.items()), *QUICK) == run
    )
    (trial,) = Path("runs/sweeps").glob("demo-*")
    assert yaml.safe_load((trial / "config.yaml").read_text())["model"]["options"]["hidden_size"] == 16
    assert sweep["metric"]["name"] in pd.read_csv(trial / "metrics.csv")
    assert Path("runs/latest").resolve() == run.resolve()


def test_a_flag_can_unset_a_topology_option():
    flags = ["--config=configs/pems08.yaml", "--data.topology.threshold", "null", "--data.topology.gamma=2"]
    topology = Job("fit", flags).datamodule.topology
    assert (topology.threshold, topology.gamma) == (None, 2)


def test_without_the_gate_no_topology_is_computed():
    zgc("fit", *TINY, *QUICK, "--model.options.zigzag=false")
    zgc("prepare", *TINY, "--model.options.zigzag=false")
    assert not files.cache_dir().exists()


def test_compare_prints_the_mean_and_the_spread(capsys):
    assert zgc("compare", *TINY, *QUICK, "--seeds", 1, 2, "--test") is None
    table = capsys.readouterr().out
    (path,) = Path("runs/comparisons").glob("*/scores.csv")
    rows = pd.read_csv(path).query("split == 'test'")
    assert rows["mae"].nunique() == 6
    mae = rows.query("variant == 'no gate'")["mae"]
    assert "| test | last value |" in table
    assert f"| test | no gate | 2 | {mae.mean():.4g} ± {mae.std():.2g} |" in table
