import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

REAL = {
    name: os.environ.get(name) and Path(os.environ[name]).resolve()
    for name in ("ZGC_DATA_DIR", "ZGC_GOLDEN_DIR")
}
os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", OMP_NUM_THREADS="1")
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")  # set it to 0 to run the tests on a GPU


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test works in its own folder, with its own caches, and can download only from loopback."""
    import torch

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZGC_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("ZGC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("ZGC_MIRROR", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("WANDB_SERVICE", raising=False)  # a child process must start its own
    torch.manual_seed(0)


def folder(name):
    if not REAL[name]:
        pytest.skip(f"{name} is not set")
    return REAL[name]


@pytest.fixture
def golden():
    return folder("ZGC_GOLDEN_DIR")


@pytest.fixture
def real_data(monkeypatch):
    monkeypatch.setenv("ZGC_DATA_DIR", str(folder("ZGC_DATA_DIR")))
    return folder("ZGC_DATA_DIR")


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A folder that downloads are served from."""
    served = tmp_path / "mirror"
    served.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("ZGC_MIRROR", f"http://127.0.0.1:{server.server_port}")
        yield served
        server.shutdown()
