"""What needs real processes: signals, several devices, a full disk."""

import json
import os
import random
import resource
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from subprocess import PIPE

import pytest
import torch

from tests.helpers import QUICK, TINY, ZGC, process, weights, zgc
from zgc_lightning.storage import checkpoints, runs

LONG = [*TINY, "--trainer.max_epochs=40", "--trainer.limit_train_batches=2"]


def start(*args):
    """A fit in its own process, once it has finished an epoch."""
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    fit = subprocess.Popen([*ZGC, "fit", *args], stdout=PIPE, stderr=PIPE, text=True, preexec_fn=hear_ctrl_c)
    assert any(line.startswith("epoch") for line in fit.stdout), fit.stderr.read()
    return fit


def test_help_loads_no_heavy_library():
    code = "import sys; from zgc_lightning.cli.main import main\n"
    code += "try: main(['--help'])\nfinally: print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "predict" in loaded
    assert not {"torch", "lightning", "pandas"} & set(loaded)


def test_signals_and_kills_lose_nothing():
    whole = zgc("fit", *LONG, "--trainer.logger=false")
    args = LONG
    for number, status in [(signal.SIGTERM, 143), (signal.SIGKILL, -9), (signal.SIGINT, 130)]:
        fit = start(*args)
        time.sleep(random.Random(number).uniform(0, 0.05))
        fit.send_signal(number)
        errors = fit.communicate(timeout=60)[1]
        assert fit.returncode == status
        assert number == signal.SIGKILL or "Resume with: zgc fit --ckpt_path" in errors
        assert "Traceback" not in errors
        assert checkpoints.read(runs.find_checkpoint("last"))["epoch"] < 39
        args = ["--ckpt_path=last"]
    resumed = zgc("fit", "--ckpt_path=last")
    assert resumed != whole
    torch.testing.assert_close(weights(resumed / "last.ckpt"), weights(whole / "last.ckpt"), rtol=0, atol=0)
    assert {path.name[-6:] for path in resumed.glob("wandb/offline-*")} == {resumed.name[-6:]}


def test_two_processes_fit_and_score_like_one():
    two = ["--trainer.devices=2", "--trainer.strategy=ddp"]
    plus = ["--model.options.head_blocks=1", "--model.options.history=true", "--data.batch_size=22"]
    assert process("fit", *TINY, *plus, *two, "--trainer.max_epochs=2").returncode == 0
    (run,) = [path for path in Path("runs").iterdir() if path.name != "latest"]
    assert process("test", "--ckpt_path=best", *two).returncode == 0
    shared = json.loads((run / "test_metrics.json").read_text())
    zgc("test", "--data.batch_size=64")
    alone = json.loads((run / "test_metrics.json").read_text())
    for name in ("mae", "rmse", "mape", "coverage"):
        assert shared[name] == pytest.approx(alone[name], abs=1e-4)


def test_two_fits_at_once_share_a_folder_and_a_cache():
    fits = [subprocess.Popen([*ZGC, "fit", *TINY, *QUICK]) for _ in range(2)]
    assert [fit.wait(200) for fit in fits] == [0, 0]
    first, second = (weights(run.checkpoint("last")) for run in runs.all_runs())
    torch.testing.assert_close(first, second)
    assert len(list(Path(os.environ["ZGC_CACHE_DIR"]).iterdir())) == 1


@pytest.mark.parametrize(
    "args",
    [
        ["fit", "--ckpt_path=last", "--trainer.max_epochs=2"],
        ["predict", "--output=forecast.csv", "--data.days=3"],
    ],
    ids=["checkpoint", "forecast"],
)
def test_a_failed_write_leaves_earlier_files_whole(args, capsys):
    zgc("fit", *TINY, *QUICK)
    zgc("predict", "--output=forecast.csv")

    def stored():
        return {
            path: path.read_bytes()
            for path in Path().rglob("*")
            if path.is_file() and path.suffix not in (".yaml", ".json")
        }

    before, limit = stored(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limit[1]))  # as if the disk were full
    try:
        with pytest.raises(SystemExit, match="1"):
            zgc(*args)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert "File too large" in capsys.readouterr().err
    assert stored() == before
