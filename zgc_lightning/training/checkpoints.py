"""Checkpoint files: written whole or not at all, and read without running anything."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch.plugins.io import TorchCheckpointIO

from zgc_lightning import files
from zgc_lightning.errors import ZgcError

FORMAT = 1


def read(path: str | Path) -> dict[str, Any]:
    """A checkpoint's tensors and plain values. Its `zgc` entry describes the model."""
    with Path(path).open("rb") as file:
        try:
            checkpoint = torch.load(file, map_location="cpu", weights_only=True)
            version = int(checkpoint["zgc"]["format"])
        except Exception:  # a damaged archive or pickle can raise nearly anything
            raise ZgcError(
                f"{path} is not a zgc checkpoint: it is damaged, or holds more than tensors and plain "
                "values. Use the best.ckpt or last.ckpt of a run."
            ) from None
    if version != FORMAT:
        raise ZgcError(f"{path} has format {version}, and this zgc reads format {FORMAT}. Upgrade zgc.")
    return checkpoint


class CheckpointFiles(TorchCheckpointIO):
    """Has Lightning read with `read`, and write beside the target."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        """Replace the file only when the new one is complete."""
        content = io.BytesIO()  # torch would report a full disk as a fault of its own
        torch.save(checkpoint, content)
        with files.atomic(Path(path)) as file:
            file.write(content.getbuffer())

    def load_checkpoint(
        self, path: Any, map_location: Callable | None = None, weights_only: bool | None = None
    ) -> dict[str, Any]:
        """Never unpickle objects, whatever `weights_only` says."""
        return read(path)
