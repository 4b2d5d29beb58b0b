"""`zgc runs`."""

import csv
import json
from datetime import datetime
from pathlib import Path
from typing import Any

from zgc_lightning.cli import options
from zgc_lightning.errors import ZgcError
from zgc_lightning.storage.runs import ROOT, Run, all_runs, stem

TITLES = "run", "fitted", "network", "data", "from", "to", "validation MAE", "test MAE", "best baseline"


def runs(args: list[str]) -> None:
    """List the runs, the newest first."""
    parser = options.Parser(
        "runs", "List the runs, the newest first. Each one's name or folder can be given to --ckpt_path."
    )
    parser.add_argument("--name", help="only the runs of this name")
    parser.add_argument("--runs", type=Path, default=ROOT, help="the folder of run folders")
    given = parser.parse_args(args)
    rows = [_row(run) for run in all_runs(given.runs) if given.name is None or stem(given.name) == run.name]
    if not rows:
        print(f"There are no runs{f' named {given.name!r}' * bool(given.name)} in {given.runs.absolute()}.")
        return
    widths = [max(map(len, column)) for column in zip(TITLES, *rows, strict=True)]
    for row in (TITLES, *rows):
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _row(run: Run) -> list[str]:
    fitted = f"{datetime.fromtimestamp(run.config.stat().st_mtime):%Y-%m-%d %H:%M}"
    try:
        settings = run.settings()
    except ZgcError:
        return [run.folder.name, fitted, "-", "its config.yaml is damaged", *"-----"]
    arguments = settings["data"].get("init_args", {})
    source = next(
        filter(None, map(arguments.get, ("readings", "transfers", "name"))),
        settings["data"]["class_path"].rpartition(".")[2],
    )
    span, test = _read(run, "data.json"), _read(run, "test_metrics.json")
    rival = min(
        (one["mae"] for one in test.get("baselines", {}).values() if one["mae"] is not None), default=None
    )
    cells = [
        settings["model"].get("network"),
        " ".join(source) if isinstance(source, list) else source,
        *(span.get(end, "")[:16] for end in ("from", "to")),
    ]
    scores = (_best_validation(run), test.get("mae"), rival)
    return [
        run.folder.name,
        fitted,
        *(str(cell or "-")[-48:] for cell in cells),
        *("-" if score is None else f"{score:.4g}" for score in scores),
    ]


def _read(run: Run, name: str) -> dict[str, Any]:
    try:
        return json.loads((run.folder / name).read_bytes())
    except OSError, ValueError:
        return {}


def _best_validation(run: Run) -> float | None:
    path = run.folder / "metrics.csv"
    rows = csv.DictReader(path.read_text().splitlines()) if path.is_file() else []
    return min((float(row["val_mae"]) for row in rows if row.get("val_mae")), default=None)
