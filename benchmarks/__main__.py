"""Print the tables of docs/benchmarks.md and docs/results.md."""

import argparse
import os
import platform
import tempfile
import warnings
from importlib import import_module

PARTS = (
    *("league", "hurried", "backtest", "update", "coverage", "anomalies", "gaps", "topology"),
    *("forecasts", "commands", "reading", "scale", "large_graphs", "steps", "barcodes"),
)

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", choices=PARTS, help="the default is all")
parts = parser.parse_args().parts or PARTS

with tempfile.TemporaryDirectory() as scratch:
    os.environ.update(WANDB_MODE="offline", ZGC_CACHE_DIR=scratch)
    import torch

    from zgc_lightning import ZgcWarning

    warnings.simplefilter("ignore", ZgcWarning)
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    print(f"{platform.machine()}, {torch.get_num_threads()} threads, {gpu}, torch {torch.__version__}")
    for part in parts:
        import_module(f"benchmarks.{part}").run()
