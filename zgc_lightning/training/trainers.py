"""A Trainer that suits the machine and writes checkpoints safely, and a session that keeps it quiet."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lightning import Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.callbacks import Checkpoint, ProgressBar
from lightning.pytorch.plugins.environments import ClusterEnvironment, SLURMEnvironment
from lightning.pytorch.plugins.io import TorchCheckpointIO

from zgc_lightning.errors import ZgcError
from zgc_lightning.storage import checkpoints
from zgc_lightning.training import hardware
from zgc_lightning.training.callbacks import Progress

DEFAULTS: dict[str, Any] = {
    "max_epochs": 20,
    "devices": 1,
    "num_sanity_val_steps": 0,
    "use_distributed_sampler": False,
    "enable_model_summary": False,
}
NOISE = [
    ".*LeafSpec.*",
    ".*Checkpoint directory.*",
    ".*training batches .* is smaller than the logging.*",
    ".*callbacks used to create the checkpoint.*",
    "Grad strides do not match bucket view.*",
    ".*LightningCLI's args parameter.*",
    ".*in eval mode at the start of training.*",
    ".*recommended to use .*sync_dist=True.*",
    ".*resuming from a checkpoint that ended before the epoch ended.*",
    "GPU available but not used.*",
    "The `srun` command is available.*",
]


class CheckpointFiles(TorchCheckpointIO):
    """Has Lightning read and write as `storage` does."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        """Replace the file only when the new one is complete."""
        checkpoints.write(checkpoint, Path(path))

    def load_checkpoint(
        self, path: Any, map_location: Callable | None = None, weights_only: bool | None = None
    ) -> dict[str, Any]:
        """Never unpickle objects, whatever `weights_only` says."""
        return checkpoints.read(path)


def trainer_of(options: dict[str, Any], title: str, folder: Path | None = None) -> Trainer:
    """A Trainer with some of Lightning's options, under a progress bar with a title.

    SLURM's leftover checkpoints are looked for in `folder`, so those of another fit cannot be taken up.
    """
    options = DEFAULTS | {"logger": False} | options
    callbacks, plugins = _listed(options.get("callbacks")), _listed(options.get("plugins"))
    own_bar = any(isinstance(one, ProgressBar) for one in callbacks)
    shown = (
        sys.stderr.isatty() if options.get("enable_progress_bar") is None else options["enable_progress_bar"]
    )
    if SLURMEnvironment.detect() and not any(isinstance(one, ClusterEnvironment) for one in plugins):
        plugins.append(SLURMEnvironment(auto_requeue=False))  # a requeued job would start a new run
    accelerator = hardware.accelerator(options.get("accelerator", "auto"))
    options |= {
        "accelerator": accelerator,
        "precision": options.get("precision") or hardware.precision(accelerator),
        "callbacks": callbacks + [Progress(title)] * (shown and not own_bar),
        "enable_progress_bar": own_bar,
        "enable_checkpointing": any(isinstance(one, Checkpoint) for one in callbacks),
        "plugins": [*plugins, CheckpointFiles()],
        "default_root_dir": options.get("default_root_dir") or folder or Path(__file__).parent,
    }
    try:
        return Trainer(**options)
    except (MisconfigurationException, ValueError, RuntimeError) as error:
        raise ZgcError(f"The trainer's settings cannot work: {error}") from error


@contextmanager
def quiet() -> Iterator[None]:
    """Without Lightning's notices, and with its refusals as our own."""
    loggers = {
        (logger := logging.getLogger(f"lightning.{part}")): logger.level for part in ("pytorch", "fabric")
    }
    try:
        with warnings.catch_warnings():
            for message in NOISE:
                warnings.filterwarnings("ignore", message)
            for logger in loggers:
                logger.setLevel(logging.WARNING)
            yield
    except MisconfigurationException as error:
        raise ZgcError(str(error)) from error
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [] if value is None else [value]
