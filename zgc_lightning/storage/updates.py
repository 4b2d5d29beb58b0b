"""The run folder of an update."""

import os
from pathlib import Path
from typing import Any

import yaml

from zgc_lightning import files
from zgc_lightning.storage import checkpoints, migrations
from zgc_lightning.storage.checkpoints import Fitted
from zgc_lightning.storage.runs import Run

TABLE = "datamodules.table.TableDataModule"
FROM_FILES = "readings", "graph", "past_covariates", "future_covariates", "static_covariates", "start"


def save_update(fitted: Fitted, old: Run, root: Path, arguments: dict[str, Any]) -> Run:
    """A new run of the old one's name, with only `final.ckpt`, on the table that `arguments` may name."""
    saved = migrations.config(old.settings()) if old.config.is_file() else {"data": {}, "trainer": {}}
    run = Run.new(
        saved.get("name") or (old.name if old.config.is_file() else "update"),
        old.folder.parent if old.config.is_file() else root,
    )
    home = Path.cwd() if arguments else old.folder / saved.get("home", "../..")
    if arguments:
        kept = (
            saved["data"].get("init_args", {}) if saved["data"].get("class_path") in ("table", TABLE) else {}
        )
        kept = {name: value for name, value in kept.items() if name not in FROM_FILES}
        saved["data"] = {"class_path": TABLE, "init_args": kept | _columns(fitted, arguments) | arguments}
    settings = {"model": {"network": fitted.model.recipe.network}, "final": True} | saved
    settings |= {"home": os.path.relpath(home.resolve(), run.folder.resolve()), "runs": str(root)}
    checkpoints.write(fitted.checkpoint(), run.checkpoint("final"))
    files.write_text(run.config, yaml.safe_dump(settings, sort_keys=False))
    run.note_span(
        *(str(one).replace("T", " ") for one in (fitted.model.memory.since, fitted.model.memory.until))
    )
    run.mark_latest()
    return run


def _columns(fitted: Fitted, arguments: dict[str, Any]) -> dict[str, list[str]]:
    """Covariates that came in no table of their own were columns of the readings."""
    names = {
        f"{kind}_covariates": [one.name for one in fitted.model.schema.encodings(kind)]
        for kind in ("past", "future")
    }
    return {key: columns for key, columns in names.items() if columns and key not in arguments}
