"""Run folders, and what `best`, `last`, `final` and a run's name mean."""

import json
import os
import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from zgc_lightning import files
from zgc_lightning.errors import ZgcError

ROOT = Path("runs")
KINDS = "best", "last", "final"


@dataclass(frozen=True)
class Run:
    """A folder with `config.yaml`, `metrics.csv` and checkpoints."""

    folder: Path

    @classmethod
    def new(cls, name: str, root: Path = ROOT) -> Run:
        """A folder name that no other fit has. The folder comes with the first file."""
        return cls(root / f"{stem(name)}-{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}")

    @property
    def config(self) -> Path:
        """The run's settings, which are trusted like the user's own code."""
        return self.folder / "config.yaml"

    @property
    def name(self) -> str:
        """The name that it was given, or else that of its config, as a folder can have it."""
        return self.folder.name.rsplit("-", 3)[0]

    def settings(self) -> dict[str, Any]:
        """The config as plain values; empty if there is none."""
        import yaml

        if not self.config.is_file():
            return {}
        with suppress(yaml.YAMLError):
            found = yaml.safe_load(self.config.read_bytes())
            if isinstance(found, dict) and found.keys() >= {"model", "data", "trainer", "runs"}:
                return found
        raise ZgcError(
            f"{self.config} is cut short or damaged. Restore it, or move it away and name the run's "
            "settings with --config."
        )

    def checkpoint(self, which: str) -> Path:
        """The path of `best`, `last` or `final`."""
        return self.folder / f"{which}.ckpt"

    def nearest(self, which: str) -> Path:
        """A run without a final checkpoint forecasts with its best, and an update has only a final one."""
        other = self.checkpoint("best" if which == "final" else "final")
        return other if other.is_file() and not self.checkpoint(which).is_file() else self.checkpoint(which)

    def note_span(self, first: object, last: object) -> None:
        """Write down the times of the data, so that runs can be listed without opening a checkpoint."""
        files.write_text(self.folder / "data.json", json.dumps({"from": str(first), "to": str(last)}) + "\n")

    def mark_latest(self) -> None:
        """Point `latest` here if this is the newest run. Nothing reads the link, so it may fail."""
        root = self.folder.parent
        if [run.folder.name for run in all_runs(root)][:1] == [self.folder.name]:
            link = root / f".latest-{self.folder.name}"
            with suppress(OSError):
                link.unlink(missing_ok=True)
                link.symlink_to(self.folder.name, target_is_directory=True)
                link.replace(root / "latest")


def stem(name: str) -> str:
    """A name as the start of a folder's."""
    return re.sub(r"[^\w.-]+", "_", name).lstrip(".-")[:64] or "run"


def all_runs(root: Path = ROOT) -> list[Run]:
    """The runs that have a checkpoint, the one that was started or resumed last in front."""
    runs = [Run(config.parent) for config in root.glob("*/config.yaml") if not config.parent.is_symlink()]
    runs = [run for run in runs if any(run.folder.glob("*.ckpt"))]
    return sorted(runs, key=lambda run: (run.config.stat().st_mtime_ns, run.folder.name), reverse=True)


def find_checkpoint(
    given: str | os.PathLike[str] | None,
    usual: str = "best",
    root: Path = ROOT,
    name: str | None = None,
    wanted: Callable[[Run], bool] | None = None,
) -> Path:
    """The file that a user means.

    Args:
        given: `best`, `last` or `final` of the newest run that has it; a run; a file; or None.
        usual: The checkpoint to take where only a run is named.
        root: The folder of run folders.
        name: Only runs of this name count.
        wanted: Only runs that pass this count.
    """
    given = given or usual
    path, runs = Path(given).expanduser(), all_runs(root)
    is_run = path.is_file() or any(path.glob("*.ckpt"))
    if (
        given not in KINDS
        and not is_run
        and any(stem(str(given)) in (run.name, run.folder.name) for run in runs)
    ):
        name, given = str(given), usual
    if given in KINDS:
        named = (run for run in runs if name is None or stem(name) in (run.name, run.folder.name))
        matching = list(filter(wanted, named))
        scored = [run for run in matching if given != "final" and run.checkpoint(str(given)).is_file()]
        if (run := next(iter(scored or matching), None)) is None:
            which = f" named {name!r}" if name else " with this network and data" * bool(wanted)
            raise ZgcError(
                f"There is no run{which} in {root.absolute()} that has a checkpoint. Run `zgc fit --config "
                "...` first, or give --ckpt_path a run folder or a file. `zgc runs` lists the runs."
            )
        path = run.nearest(str(given))
    elif path.is_dir():
        path = Run(path).nearest(usual)
    if not path.is_file():
        raise ZgcError(
            f"There is no checkpoint at {path}. Give best, last, final, a run's name or folder, or a "
            ".ckpt file."
        )
    return path.parent.resolve() / path.name
