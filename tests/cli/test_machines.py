"""Drivers, memory, read-only folders, SLURM and W&B."""

import os
from pathlib import Path

import pandas as pd
import pytest
import torch
from lightning import Trainer

from datamodules.demo import DemoDataModule
from tests.helpers import QUICK, TINY, process, refused, weights, zgc
from zgc_lightning import Forecaster

TWO = ["--trainer.devices=2", "--trainer.strategy=ddp"]


def test_a_gpu_that_goes_unused_is_explained(capsys, monkeypatch):
    def too_old():
        raise RuntimeError(
            "The NVIDIA driver on your system is too old (found version 11040). Please update it."
        )

    monkeypatch.setattr("zgc_lightning.training.hardware.has_nvidia_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "init", too_old)
    monkeypatch.setattr(torch.version, "cuda", "13.2")
    zgc("fit", *TINY, *QUICK, "--trainer.precision=32-true")
    assert (
        "CPU, 32-true; the NVIDIA GPU is not used: The NVIDIA driver on your system is too old"
        in capsys.readouterr().out
    )


def test_a_device_out_of_memory_is_one_line(capsys, monkeypatch):
    def full(*args):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr("zgc_lightning.networks.zgcnet.ZGCNET.forward", full)
    assert "--data.batch_size" in refused(capsys, "fit", *TINY, *QUICK)


def test_no_float64_is_kept_in_a_module():
    model = Forecaster(options={"hidden_size": 2})
    Trainer(fast_dev_run=True).fit(model, DemoDataModule(2))
    held = [value for module in model.modules() for value in [*vars(module).values(), *module.buffers()]]
    assert {value.dtype for value in held if isinstance(value, torch.Tensor)} <= {
        torch.float32,
        torch.int64,
        torch.bool,
    }


def test_a_cache_that_cannot_be_written_does_not_stop_a_fit(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("ZGC_CACHE_DIR", "file/cache")
    assert (zgc("fit", *TINY, *QUICK) / "best.ckpt").exists()


def test_a_failed_download_on_two_devices_is_one_line():
    done = process("fit", "--config=configs/pems04.yaml", *TWO)
    assert (done.returncode, done.stderr.count("zgc: error")) == (1, 1)


def test_slurms_leftover_checkpoint_is_not_taken_up(monkeypatch):
    Path("hpc_ckpt_1.ckpt").write_text("left over")
    for name, value in {
        "NTASKS": "1",
        "JOB_NAME": "fit",
        "PROCID": "0",
        "LOCALID": "0",
        "NODEID": "0",
    }.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert (zgc("fit", *TINY, *QUICK) / "best.ckpt").exists()


def test_a_fit_resumes_from_within_an_epoch():
    run = zgc(
        "fit",
        *TINY,
        *QUICK,
        "--trainer.limit_train_batches=4",
        "--trainer.val_check_interval=2",
        "--model.optimiser.learning_rate=1e-30",
    )
    assert torch.load(run / "best.ckpt")["global_step"] == 2
    zgc("fit", "--ckpt_path=best", "--trainer.max_epochs=2")
    assert pd.read_csv(run / "metrics.csv")["epoch"].tolist() == [1, 2]


def test_two_devices_take_the_steps_of_one_even_with_no_graph_at_all():
    flags = [
        *TINY,
        "--trainer.max_epochs=1",
        "--trainer.logger=false",
        "--data.batch_size=16",
        "--model.network=graph_wavenet",
    ]
    flags += [
        "--model.options={diffusion: false, adaptive: false, hidden_size: 4, skip_size: 4, head_size: 4}"
    ]
    assert process("fit", *flags, *TWO, "--runs=two").returncode == 0
    shared, alone = (
        pd.read_csv(run / "metrics.csv")["step"][0] for run in (Path("two/latest"), zgc("fit", *flags))
    )
    assert shared == alone == 10


def test_a_new_process_prints_no_warning():
    done = process("fit", *TINY, *QUICK, "--model.network=stgcn", "--model.options={}")
    assert (done.returncode, done.stderr) == (0, "")


def test_wandb_resumes_offline_in_the_project_of_the_fit(monkeypatch):
    import wandb

    started, init = [], wandb.init
    monkeypatch.setattr(wandb, "init", lambda **options: started.append(options) or init(**options))
    monkeypatch.setenv("WANDB_PROJECT", "rivers")
    zgc("fit", *TINY, *QUICK, "--trainer.logger=true")
    monkeypatch.delenv("WANDB_PROJECT")
    zgc("fit", "--ckpt_path=last", "--trainer.max_epochs=2")
    assert [(one["project"], one["id"], one["resume"]) for one in started] == [
        ("rivers", started[0]["id"], "allow")
    ] * 2


@pytest.mark.parametrize("key", ["", "a" * 40], ids=["no login", "no network"])
def test_wandb_logs_offline_when_it_cannot_log_online(key, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "WANDB_MODE"}
    environment |= {
        "WANDB_BASE_URL": "http://127.0.0.1:1",
        "WANDB_API_KEY": key,
        "NETRC": str(tmp_path / "netrc"),
        "WANDB_CONFIG_DIR": str(tmp_path),
    }
    assert process("fit", *TINY, *QUICK, "--trainer.logger=true", env=environment).returncode == 0
    assert weights("runs/latest/best.ckpt")
    assert list(Path("runs/latest/wandb").glob("offline-*"))
