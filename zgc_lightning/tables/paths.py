"""The files that a user's words name."""

import glob
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from zgc_lightning.errors import ZgcError

type Files = str | Path | Sequence[str | Path]
PARQUET = {".parquet", ".pq"}
ARROW = {".feather", ".arrow"}
RECORDS = {".json", ".jsonl"}
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
TABLES = {".csv", ".tsv", ".txt", ".dat", ".gz", ".bz2", ".xz", ".zip"} | PARQUET | ARROW | WORKBOOKS


def matches(pattern: str | Path) -> list[Path]:
    """The file itself, the tables in a folder, or the files that match a glob pattern."""
    path = Path(pattern).expanduser()
    try:
        if path.is_file() or path.is_fifo():
            return [path]
    except ValueError:  # no path can be spelt so
        return []
    if path.is_dir():
        found = list(_tables_in(path))
    else:
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    return sorted(one for one in found if not one.name.startswith((".", "~$")) and one.is_file())


def _tables_in(folder: Path) -> Iterator[Path]:
    """Also those in the folders of a partitioned data set, such as `sensor=north`."""
    for path in folder.iterdir():
        if "=" in path.name and path.is_dir():
            yield from _tables_in(path)
        elif path.suffix.lower() in TABLES:
            yield path


def expand(patterns: Files) -> list[Path]:
    """The files that some paths, folders or glob patterns name."""
    paths = []
    for pattern in [patterns] if isinstance(patterns, str | Path) else patterns:
        if not (found := matches(pattern)):
            raise ZgcError(
                f"No file is at {Path(pattern).absolute()}. Check the path; it is taken from the working "
                "folder."
            )
        paths += found
    return paths


def require_apart(outputs: Iterable[Path | None], inputs: Iterable[object]) -> None:
    """Refuse to write one file twice, or over a file that some inputs name, under any of its names."""
    written = [path for path in outputs if path]
    if len({path.resolve() for path in written}) < len(written):
        raise ZgcError("Two outputs have the same name. Give each its own.")
    listed = (
        name for source in inputs for name in (source if isinstance(source, list | tuple) else [source])
    )
    names = [name for name in listed if isinstance(name, str | Path) and name]
    for output in filter(Path.exists, written):
        if any(output.samefile(path) for name in names for path in matches(name)):
            raise ZgcError(f"{output} is one of the inputs. Choose another name for the output.")
