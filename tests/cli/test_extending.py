"""A user's own source and network, from her folder and from an installed plugin."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd

from tests.helpers import QUICK, ROOT, process, refused, zgc
from tests.sources import fakes

NETWORK = """
from torch import nn

class Linear(nn.Module):
    def __init__(self, shape, bias: bool = True):
        super().__init__()
        self.map = nn.Linear(shape.window, shape.horizon, bias)

    def forward(self, inputs):
        return self.map(inputs.past.transpose(1, 3)).transpose(1, 3)
"""
SIZES = ["--data.window=7", "--data.horizon=3", *QUICK]


def write_module(path):
    fakes.england_covid()
    source = (ROOT / "datamodules/england_covid.py").read_text()
    assert len(source.splitlines()) < 30
    path.write_text(source.replace("EnglandCovidDataModule", "Regions") + NETWORK)


def test_classes_in_the_working_folder(capsys):
    write_module(Path("my_regions.py"))
    run = zgc("fit", "--data=my_regions.Regions", "--model.network=my_regions.Linear", *SIZES)
    assert process("test", "--ckpt_path=best").returncode == 0
    assert json.loads((run / "test_metrics.json").read_text())["mae"] > 0
    zgc("predict", "--output=forecast.csv")
    assert pd.read_csv("forecast.csv")["time"].iloc[0] == "2020-05-13"
    shutil.copy(run / "best.ckpt", "alone.ckpt")
    assert "not registered" in refused(capsys, "predict", "--ckpt_path=alone.ckpt", "--input=forecast.csv")


def test_an_installed_plugin(tmp_path):
    info = tmp_path / "site/regions-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: regions\nVersion: 1.0\n")
    points = "[zgc.datamodules]\nregions = regions:Regions\n[zgc.networks]\nlinear = regions:Linear\n"
    (info / "entry_points.txt").write_text(points)
    write_module(info.parent / "regions.py")
    environment = os.environ | {"PYTHONPATH": str(info.parent)}
    assert process("fit", "--data=regions", "--model.network=linear", *SIZES, env=environment).returncode == 0
    assert "2020-05-15,0,3," in process("predict", env=environment).stdout
