"""Run folders, and what `best` and `last` mean."""

import os
import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml

from zgc_lightning.errors import ZgcError

ROOT = Path("runs")


@dataclass(frozen=True)
class Run:
    """A folder with `config.yaml`, `best.ckpt`, `last.ckpt` and `metrics.csv`."""

    folder: Path

    @classmethod
    def new(cls, name: str, root: Path = ROOT) -> Run:
        """A name that no other fit has. The folder comes with the first file."""
        stem = re.sub(r"[^\w.]+", "_", name)[:32]
        return cls(root / f"{stem}-{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}")

    @property
    def config(self) -> Path:
        """The run's settings, which are trusted like the user's own code."""
        return self.folder / "config.yaml"

    def settings(self) -> dict[str, Any]:
        """The config as plain values; empty if there is none."""
        return yaml.safe_load(self.config.read_bytes()) if self.config.is_file() else {}

    def checkpoint(self, which: str) -> Path:
        """The path of `best` or `last`."""
        return self.folder / f"{which}.ckpt"

    def mark_latest(self) -> None:
        """Point `latest` here if this is the newest run. Nothing reads the link, so it may fail."""
        root = self.folder.parent
        if [run.folder.name for run in all_runs(root)][:1] == [self.folder.name]:
            link = root / f".latest-{self.folder.name}"
            with suppress(OSError):
                link.unlink(missing_ok=True)
                link.symlink_to(self.folder.name, target_is_directory=True)
                link.replace(root / "latest")


def all_runs(root: Path = ROOT) -> list[Run]:
    """The runs that have a checkpoint, the one that was started or resumed last in front."""
    runs = [Run(config.parent) for config in root.glob("*/config.yaml") if not config.parent.is_symlink()]
    runs = [run for run in runs if any(run.folder.glob("*.ckpt"))]
    return sorted(runs, key=lambda run: (run.config.stat().st_mtime_ns, run.folder.name), reverse=True)


def find_checkpoint(
    name: str | os.PathLike[str],
    usual: str = "best",
    root: Path = ROOT,
    wanted: Callable[[Run], bool] | None = None,
) -> Path:
    """The file meant by `best`, `last`, a run folder (its `usual` checkpoint) or a file."""
    path = Path(name).expanduser()
    if name in ("best", "last"):
        run = next(filter(wanted, all_runs(root)), None)
        if run is None:
            which = " with this network and data" if wanted else ""
            raise ZgcError(
                f"There is no run{which} in {root.absolute()} that has a checkpoint. Run `zgc fit --config "
                "...` first, or give --ckpt_path a run folder or a file."
            )
        path = run.checkpoint(str(name))
    elif path.is_dir():
        path = Run(path).checkpoint(usual)
    if not path.is_file():
        raise ZgcError(f"There is no checkpoint at {path}. Give best, last, a run folder or a .ckpt file.")
    return path.parent.resolve() / path.name
