"""Flags and output that several commands share."""

import argparse
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from zgc_lightning import files
from zgc_lightning.errors import ZgcError
from zgc_lightning.storage.runs import ROOT, Run
from zgc_lightning.tables.paths import require_apart

if TYPE_CHECKING:
    import pandas as pd

TABLE_HELP = "a .csv, .tsv, .csv.gz, .parquet, .json or .xlsx file"
PICTURES = ".png", ".svg", ".pdf", ".jpg", ".jpeg"


class Parser(argparse.ArgumentParser):
    """A wrong flag is one line, as every other error is."""

    def __init__(self, command: str, description: str) -> None:
        super().__init__(f"zgc {command}", description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        """Raise instead of printing the usage."""
        raise ZgcError(f"{message}. See `{self.prog} --help`.")

    def add_run(self, default: str) -> None:
        """The flags that choose a checkpoint."""
        self.add_argument(
            "--ckpt_path",
            help=f"best, last, final, a run's name or folder, or a file; the default is {default}",
        )
        self.add_argument("--name", help="choose among the runs of this name")
        self.add_argument("--runs", type=Path, default=ROOT, help="the folder of run folders")

    def add_form(self) -> None:
        """The flags for what a file cannot say."""
        group = self.add_argument_group("where a file leaves it open")
        for name, (kind, text) in FORM.items():
            group.add_argument(f"--data.{name}", dest=name, type=kind, help=text)


def flag(text: str) -> bool:
    """true or false."""
    if text.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"must be true or false, not {text!r}")
    return text.lower() == "true"


def codes(text: str) -> list[float | str]:
    """A list such as [-9999, ERR]."""
    words = [word.strip(" '\"") for word in text.strip("[]").split(",") if word.strip()]
    return [float(word) if word.lstrip("-").replace(".", "", 1).isdigit() else word for word in words]


FORM: dict[str, tuple[Any, str]] = {
    "time_column": (str, "the column of times"),
    "sensor_column": (str, "a long table's column of sensor ids"),
    "timezone": (str, "the zone of the times"),
    "start": (str, "the time of the first row, if there is no time column"),
    "frequency": (str, "the step, such as 5min"),
    "decimal": (str, "the decimal mark"),
    "day_first": (flag, "true or false: whether 01/02/2024 is in February"),
    "year_first": (flag, "true or false: whether 24-03-01 is in 2024"),
    "encoding": (str, "that of text files, if it is not UTF-8, UTF-16 or Windows-1252"),
    "missing_values": (codes, "numbers and words that stand for a missing reading, as in [-9999,ERR]"),
}


def form_of(given: argparse.Namespace) -> dict[str, Any]:
    """The flags of `add_form` that were given."""
    return {name: value for name in FORM if (value := getattr(given, name)) is not None}


def run_flags(given: argparse.Namespace) -> list[str]:
    """The flags of `add_run`, for a job."""
    return [
        f"--{name}={value}"
        for name in ("ckpt_path", "name", "runs")
        if (value := getattr(given, name)) not in (None, ROOT)
    ]


def chosen_by(run: Run, name: str | None) -> str:
    """The flags that a later command needs in order to find a run that is the newest."""
    root = run.folder.parent
    return f" --runs {shlex.quote(str(root))}" * (root.resolve() != ROOT.resolve()) + (
        f" --name {shlex.quote(name)}" if name else ""
    )


def require_writable(
    tables: Iterable[Path | None],
    inputs: Iterable[object],
    pictures: Iterable[Path | None] = (),
    others: Iterable[Path | None] = (),
) -> None:
    """Before any work: each output has a format that zgc writes, and is none of the files that are read."""
    from zgc_lightning.tables.output import require_known

    for path in (tables := list(tables)):
        require_known(path)
    for path in (pictures := list(pictures)):
        if path and path.suffix.lower() not in PICTURES:
            raise ZgcError(f"zgc cannot draw {path.name}. End the name in .png, .svg or .pdf.")
    outputs = [path for path in (*tables, *pictures, *others) if path]
    in_data_sets = [
        path
        for path in outputs
        if path.resolve().is_relative_to(files.data_dir().resolve())
        and path.resolve().parent != files.data_dir().resolve()
    ]
    require_apart(outputs, [*inputs, *in_data_sets])


def write(table: pd.DataFrame, path: Path | None, what: str = "rows") -> None:
    """To a file, or as CSV to standard output."""
    from zgc_lightning.tables import output

    if path is None:
        sys.stdout.write(output.to_csv(table))
    else:
        output.write_table(table, path)
        note(f"Wrote {len(table):,} {what} to {path}")


def draw(figure: Any, path: Path) -> None:
    """Write a figure whole, in the format of the suffix."""
    with files.atomic(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=130)
    note(f"Drew {path}")


def note(line: str) -> None:
    """A line that is no part of a command's result."""
    print(line, file=sys.stderr, flush=True)
