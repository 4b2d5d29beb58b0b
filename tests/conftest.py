import os
from pathlib import Path

import pytest
import torch

REAL = {name: os.environ.get(name) for name in ("ZGC_DATA_DIR", "ZGC_GOLDEN_DIR")}


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test works in its own folder, with its own caches, offline."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZGC_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("ZGC_CACHE_DIR", str(tmp_path / "cache"))
    torch.manual_seed(0)


def folder(name):
    if not REAL[name]:
        pytest.skip(f"{name} is not set")
    return Path(REAL[name])


@pytest.fixture
def golden():
    return folder("ZGC_GOLDEN_DIR")


@pytest.fixture
def real_data(monkeypatch):
    path = folder("ZGC_DATA_DIR")
    monkeypatch.setenv("ZGC_DATA_DIR", str(path))
    return path
