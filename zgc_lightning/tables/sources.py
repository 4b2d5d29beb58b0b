"""Files of any format, and DataFrames, as tables."""

import csv
import lzma
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from zgc_lightning import limits
from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.paths import ARROW, PARQUET, RECORDS, WORKBOOKS, expand
from zgc_lightning.tables.table import Table, from_frame
from zgc_lightning.tables.text import read_cells
from zgc_lightning.tables.workbooks import read_workbook

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_tables(source: Any, name: str, encoding: str | None = None) -> Iterator[Table]:
    """A DataFrame, or each table in some files. Text comes with its header still in the first row.

    Args:
        source: A DataFrame, a path, a folder, a glob pattern, or a list of any of them.
        name: What messages call a DataFrame.
        encoding: That of text files, if it is not UTF-8, UTF-16 or Windows-1252.
    """
    for one in source if isinstance(source, list | tuple) else [source]:
        if isinstance(one, Table):
            yield one
        elif isinstance(one, str | Path):
            for path in expand(one):
                for table in _read_file(path, encoding):
                    yield _with_partitions(table, path, Path(one))
        else:
            yield from_frame(one, name)


def is_frame(source: Any) -> bool:
    """Whether something is a table of pandas or of Polars."""
    return hasattr(type(source), "columns") or isinstance(source, pd.Series)


def _read_file(path: Path, encoding: str | None) -> Iterator[Table]:
    suffix, name = path.suffix.lower(), str(path)
    _require_small(path.stat().st_size, name)
    try:
        if suffix in PARQUET:
            from zgc_lightning.tables.parquet import read_parquet

            yield from read_parquet(path)
        elif suffix in ARROW:
            yield from_frame(pd.read_feather(path), name)
        elif suffix in WORKBOOKS:
            yield from read_workbook(path)
        elif suffix in RECORDS:
            yield _read_records(path)
        elif suffix == ".zip":
            yield from _read_archive(path, encoding)
        else:
            with lzma.open(path) if suffix == ".xz" else _opened(path) as stream:
                yield _read_text(stream, name, encoding)
    except (pa.ArrowException, csv.Error, zipfile.BadZipFile, lzma.LZMAError, EOFError, OSError) as error:
        if getattr(error, "errno", None):
            raise
        raise ZgcError(f"{path} cannot be read as a table: {str(error)[:200]}. Export it again.") from None


def _opened(path: Path) -> BinaryIO:
    return pa.input_stream(path) if path.suffix.lower() in (".gz", ".bz2", ".zst") else path.open("rb")


def _require_small(size: int, name: str) -> None:
    limits.require_at_most(size, limits.FILE_BYTES, f"bytes in {name}", "Split it into several files.")


def _read_text(stream: Any, name: str, encoding: str | None) -> Table:
    from charset_normalizer import from_bytes

    content = bytearray()
    while chunk := stream.read(2**24):
        content += chunk
        _require_small(len(content), name)
    allowed = [encoding] if encoding else ENCODINGS
    found = from_bytes(content, cp_isolation=allowed, threshold=10, enable_fallback=False)
    match = min(found, key=lambda one: "utf_8" not in one.could_be_from_charset, default=None)
    if match is None or "\0" in (text := str(match)):
        raise ZgcError(
            f"{name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Unpack it if it is an "
            "archive, or name its encoding with --data.encoding."
        )
    return read_cells(text, name)


def _read_archive(path: Path, encoding: str | None) -> Iterator[Table]:
    """Its CSV files, or else all of its text."""
    with zipfile.ZipFile(path) as archive:
        names = sorted(name for name in archive.namelist() if not Path(name).name.startswith("."))
        kinds = ({".csv", ".tsv"}, {".txt", ".dat"})
        members = [[name for name in names if Path(name).suffix.lower() in kind] for kind in kinds]
        if not any(members):
            raise ZgcError(f"{path} holds no CSV or text file. Unpack it, and name the files in it.")
        for member in members[0] or members[1]:
            with archive.open(member) as stream:
                yield _read_text(stream, f"{path}/{member}", encoding)


def _read_records(path: Path) -> Table:
    lines = path.suffix.lower() == ".jsonl"
    try:
        frame = pd.read_json(path, orient="records", lines=lines, dtype=False)
    except ValueError as error:
        raise ZgcError(f"{path} is no list of JSON records: {str(error)[:200]}. Save it as CSV.") from None
    return from_frame(frame, str(path))


def _with_partitions(table: Table, path: Path, named: Path) -> Table:
    """With the columns that a partitioned data set keeps in the names of its folders."""
    folders = [part.partition("=") for part in path.parts[:-1] if "=" in part and part not in named.parts]
    columns = {key: unquote(value) for key, _, value in folders if not table.find(key)}
    return table.with_cells(table.cells.assign(**columns)) if columns and not table.separator else table
