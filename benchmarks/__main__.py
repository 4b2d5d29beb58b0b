"""Print the tables of docs/benchmarks.md."""

import argparse
import os
import platform
import tempfile
from importlib import import_module

PARTS = "barcodes", "steps", "commands", "scale"

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; the default is all")
parts = parser.parse_args().parts or PARTS
if not set(parts) <= set(PARTS):
    parser.error(f"the parts are {', '.join(PARTS)}")

with tempfile.TemporaryDirectory() as scratch:
    os.environ.update(WANDB_MODE="offline", ZGC_CACHE_DIR=scratch)
    import torch

    from zgc_lightning.cli import hardware

    hardware.keep_freed_memory()  # as `zgc fit` does; the peers get it too
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    print(f"{platform.machine()}, {torch.get_num_threads()} threads, {gpu}, torch {torch.__version__}")
    for part in parts:
        import_module(f"benchmarks.{part}").run()
