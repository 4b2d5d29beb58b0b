"""Checkpoint files: written whole or not at all, and read without running anything."""

import io
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from zgc_lightning import files
from zgc_lightning.data.schema import Schema
from zgc_lightning.errors import ZgcError
from zgc_lightning.model.memory import Memory
from zgc_lightning.model.model import Model, Recipe
from zgc_lightning.networks import registry
from zgc_lightning.storage import migrations
from zgc_lightning.storage.runs import Run

FORMAT = 2
PREFIX = "model."  # of the weights, since the LightningModule holds the model under that name


@dataclass(frozen=True)
class Fitted:
    """A model, and the record of its fit: the rows that it has seen, and its settings."""

    model: Model
    record: dict[str, Any]

    def entry(self) -> dict[str, Any]:
        """All that a checkpoint holds beside the weights, as tensors and plain values."""
        model = self.model
        parts = {
            "recipe": asdict(model.recipe),
            "schema": model.schema.to_plain(),
            "memory": model.memory.to_plain(),
        }
        return {"format": FORMAT, "fit": self.record} | parts

    def checkpoint(self) -> dict[str, Any]:
        """A copy of everything, without the optimiser's state."""
        weights = {
            name: tensor.to("cpu", copy=True) for name, tensor in self.model.state_dict(prefix=PREFIX).items()
        }
        return {"zgc": self.entry(), "state_dict": weights, "pytorch-lightning_version": "2.6.6"}

    @classmethod
    def of(cls, checkpoint: dict[str, Any]) -> Fitted:
        """The inverse of `checkpoint`, ready to forecast. The caller vouches for `network`."""
        entry = checkpoint["zgc"]
        with torch.random.fork_rng([]):
            model = Model(Schema.from_plain(entry["schema"]), Recipe(**entry["recipe"]))
        model.load_state_dict(
            {name.removeprefix(PREFIX): tensor for name, tensor in checkpoint["state_dict"].items()}
        )
        model.memory = Memory(**entry["memory"])
        return cls(model.eval(), entry["fit"])


def load(path: Path, network: str | None = None) -> Fitted:
    """The model in a file. The user, or her run's config, must name a network that is not registered."""
    checkpoint = read(path)
    name = checkpoint["zgc"]["recipe"]["network"]
    if (
        name != network
        and name not in registry.registered()
        and name != Run(path.parent).settings().get("model", {}).get("network")
    ):
        raise ZgcError(
            f"{path} names the network {name!r}, which is not registered. Install its plugin, keep the "
            "checkpoint beside the config.yaml of its run, or give `load` that name as `network`."
        )
    return Fitted.of(checkpoint)


def read(path: str | Path) -> dict[str, Any]:
    """A checkpoint's tensors and plain values, in today's format. Its `zgc` entry describes the model."""
    with Path(path).open("rb") as file:
        try:
            checkpoint = torch.load(file, map_location="cpu", weights_only=True)
            version = int(checkpoint["zgc"]["format"])
        except Exception:  # a damaged archive or pickle can raise nearly anything
            raise ZgcError(
                f"{path} is not a zgc checkpoint: it is damaged, or holds more than tensors and plain "
                "values. Use a .ckpt file of a run."
            ) from None
    if version > FORMAT:
        raise ZgcError(f"{path} has format {version}, and this zgc reads up to format {FORMAT}. Upgrade zgc.")
    return migrations.checkpoint(checkpoint)


def write(checkpoint: dict[str, Any], path: Path) -> None:
    """Replace the file only when the new one is complete."""
    content = io.BytesIO()  # torch would report a full disk as a fault of its own
    torch.save(checkpoint, content)
    with files.atomic(path) as file:
        file.write(content.getbuffer())
