"""A file as a table of cells, whatever its separator, title lines and empty rows."""

import csv
import glob
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from zgc_lightning import limits
from zgc_lightning.errors import ZgcError, some

SEPARATORS = "\t;|, "
HEAD_BYTES = 2**22


@dataclass
class TableFormat:
    """What a file cannot say about itself. Reading fills in what the file did make clear."""

    time_column: str | None = None
    sensor_column: str | None = None
    timezone: str | None = None
    start: str | None = None
    frequency: str | None = None
    day_first: bool | None = None
    decimal: str | None = None


def expand(patterns: str | Path | Sequence[str | Path]) -> list[Path]:
    """The files that some paths, folders or glob patterns name."""
    paths = []
    for pattern in [patterns] if isinstance(patterns, str | Path) else patterns:
        path = Path(pattern).expanduser()
        if path.is_dir():
            tables = {".csv", ".tsv", ".txt", ".parquet", ".gz"}
            found = [
                one for one in path.iterdir() if one.suffix.lower() in tables and not one.name.startswith(".")
            ]
        else:
            found = [path] if path.exists() else [Path(name) for name in glob.glob(str(path))]  # noqa: PTH207
        if not found:
            raise ZgcError(
                f"No file is at {path.absolute()}. Check the path; it is taken from the working folder."
            )
        paths += sorted(found)
    return paths


def read_table(path: Path, header: bool = True) -> pd.DataFrame:
    """A Parquet file as it is, or a text file as trimmed strings. `attrs` has its name and separator."""
    limits.require_at_most(
        path.stat().st_size, limits.FILE_BYTES, f"bytes in {path}", "Split it into several files."
    )
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            return as_table(pd.read_parquet(path), str(path))
        table = _read_text(path)
    except UnicodeDecodeError:
        raise ZgcError(f"{path} is not UTF-8 text. Save it as CSV UTF-8, or as Parquet.") from None
    except (pa.ArrowException, csv.Error) as error:
        raise ZgcError(
            f"{path} cannot be read as a table: {str(error)[:200]}. Mend it, or save it as CSV UTF-8."
        ) from None
    return with_header(table) if header else table


def as_table(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """A DataFrame with its named or dated index among the columns, whose names are text."""
    if isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.reset_index(names=frame.index.name or "time", allow_duplicates=True)
    elif any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    table = frame.set_axis([str(column) for column in frame.columns], axis=1)
    table.attrs = {"name": name}
    return _checked(table)


def with_header(cells: pd.DataFrame) -> pd.DataFrame:
    """Make the first row the names of the columns."""
    return _checked(cells.iloc[1:].set_axis(cells.iloc[0].tolist(), axis=1))


def find_column(table: pd.DataFrame, names: Iterable[str]) -> str | None:
    """The first of some columns that the table has, in any case and with any spaces or underscores."""
    present = {_plain(str(column)): column for column in reversed(table.columns)}
    return next((present[_plain(name)] for name in names if _plain(name) in present), None)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise ZgcError(
            f"{table.attrs['name']} has several columns named {some(repeated)}. Give each its own name."
        )
    return table


def _read_text(path: Path) -> pd.DataFrame:
    with pa.input_stream(path) as stream:
        content = stream.read(HEAD_BYTES)
    if len(content) == HEAD_BYTES:
        content = content[: max(content.rfind(b"\n"), content.rfind(b"\r"))]
    lines = io.StringIO(content.decode("utf-8-sig"), newline="").readlines()[:60]
    separator, width, title_lines = _layout(lines, path)
    names = [str(column) for column in range(width)]
    cells = arrow_csv.read_csv(
        path,
        arrow_csv.ReadOptions(skip_rows=title_lines, column_names=names, block_size=4 * HEAD_BYTES),
        arrow_csv.ParseOptions(
            delimiter=separator,
            invalid_row_handler=lambda row: "error" if row.text.strip(SEPARATORS) else "skip",
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    trimmed = [compute.utf8_trim_whitespace(column) for column in cells.columns]
    used = {name: column for name, column in zip(names, trimmed, strict=True) if compute.max(column).as_py()}
    table = pa.table(used).to_pandas()
    table.attrs = {"name": str(path), "separator": separator}
    return table


def _layout(lines: list[str], path: Path) -> tuple[str, int, int]:
    """The separator, the number of columns, and the lines above the first full row."""
    for separator in [*SEPARATORS, "\x1f"]:  # the last leaves each line one cell
        reader = csv.reader(lines, delimiter=separator)
        rows = [(reader.line_num, row) for row in reader if any(cell.strip(SEPARATORS) for cell in row)]
        if not rows:
            raise ZgcError(f"{path} is empty.")
        width, count = Counter(len(row) for _, row in reversed(rows)).most_common(1)[0]
        if width > 1 and 2 * count > len(rows[3:]):
            break
    filled = {line: sum(bool(cell.strip()) for cell in row) for line, row in rows if len(row) == width}
    enough = max(max(filled.values()) - 1, min(max(filled.values()), 2))
    return separator, width, next(line for line, cells in filled.items() if cells >= enough) - 1


def without_empty_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows in which no cell is filled."""
    suspects = table[table.iloc[:, 0].isna() | (table.iloc[:, 0] == "")]
    if suspects.empty:
        return table
    table = table.reset_index(drop=True)
    return table[~(table.isna() | (table == "")).all(axis=1)]
