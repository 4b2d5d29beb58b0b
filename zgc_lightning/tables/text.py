"""Text as a table of cells, whatever its separator and whatever stands above and below."""

import csv
import io
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.headers import Row, header_of, header_row
from zgc_lightning.tables.table import Table

SEPARATORS = "\t;|, "
HEAD_LINES, HEAD_CHARACTERS = 200, 2**22
MANY_COLUMNS, FEW_ROWS = 30, 1_500


def read_cells(text: str, name: str, separators: str = SEPARATORS) -> Table:
    """The trimmed cells from the header on. The header is the first row, and empty columns are dropped."""
    lines = _head(text)
    separator, width, ends, rows = _layout(lines, name, separators)
    if separator in " \x1f" and _is_aligned(lines):
        return read_cells(re.sub(r"(?m)^[ \t]+|[ \t]+(?=[ \r\n]|$)", "", text), name, " ")
    first = header_row(rows, width)
    body, footer = _cut_footer(text[sum(map(len, lines[: ends[first]])) :], separator, width)
    columns = _columns(_line(header_of(rows[first:], width), separator) + body, separator, width, name)
    around = {"above the header": [separator.join(row) for row in rows[:first]], "at the end": footer}
    notes = [
        f"the line{'s' * (len(left) > 1)} {some((line.strip(SEPARATORS)[:40] for line in left), 3)} ({where})"
        for where, left in around.items()
        if left
    ]
    return Table(_frame(columns), name, separator, tuple(notes))


def _head(text: str) -> list[str]:
    lines = io.StringIO(text[:HEAD_CHARACTERS], newline="").readlines()
    return lines[: min(HEAD_LINES, max(len(lines) - (len(text) > HEAD_CHARACTERS), 1))]


def _layout(lines: list[str], name: str, separators: str) -> tuple[str, int, list[int], list[Row]]:
    """The separator, the number of columns, and of the rows that are not empty the last lines and cells."""
    for separator in [*separators, "\x1f"]:  # the last leaves each line one cell
        reader = csv.reader(lines, delimiter=separator)
        numbered = ((reader.line_num, row) for row in reader)
        rows = {end: row for end, row in numbered if any(cell.strip(SEPARATORS) for cell in row)}
        if not rows:
            raise ZgcError(f"{name} is empty.")
        widths = [len(row) for row in rows.values() if not row[0].startswith("#")] or [len(rows[max(rows)])]
        late = widths[len(widths) // 2 :] if len(widths) > 40 else widths  # past a long preamble
        width, count = Counter(reversed(late)).most_common(1)[0]
        if width > 1 and 2 * count > len(late[3:]):
            break
    return separator, width, list(rows), [[cell.strip() for cell in row] for row in rows.values()]


def _is_aligned(lines: list[str]) -> bool:
    """Whether runs of spaces pad the columns, where they might also stand around empty cells."""
    late = [line for line in lines[len(lines) // 2 :] if line.strip()]
    padded = any(line.startswith(" ") or "  " in line for line in lines[:1] + late)
    return padded and len({len(line.split()) for line in late}) == 1 and len(late[0].split()) > 1


def _cut_footer(body: str, separator: str, width: int) -> tuple[str, list[str]]:
    """Take off the last lines that are words, from the first that has another number of fields."""
    tail = body[-(2**14) :].splitlines(keepends=True)[len(body) > 2**14 :]
    footer: list[str] = []
    for count, line in enumerate(reversed(tail), 1):
        row = next(csv.reader([line], delimiter=separator), [])
        if line.lstrip('" ')[:1].isdigit() or (len(row) == width and any(row[1:])):
            break
        if row and len(row) != width:
            footer = tail[-count:]
    words = [line.strip() for line in footer if line.strip(SEPARATORS + "\r\n")]
    return body[: len(body) - sum(map(len, footer))], words


def _columns(text: str, separator: str, width: int, name: str) -> list[pa.ChunkedArray]:
    def skip_blank(row: arrow_csv.InvalidRow) -> str:
        return "skip" if not row.text.strip(SEPARATORS) or row.text.startswith("#") else "error"

    names = [str(column) for column in range(width)]
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(text.encode()),
            arrow_csv.ReadOptions(column_names=names, block_size=4 * HEAD_CHARACTERS),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=skip_blank
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowException as error:
        raise ZgcError(f"{name} cannot be read as a table: {str(error)[:200]}. Mend that row.") from None
    return cells.columns


def _frame(columns: list[pa.ChunkedArray]) -> pd.DataFrame:
    """Trimmed, and without empty columns. Many short ones are one array, on which pandas is far quicker."""
    if len(columns) < MANY_COLUMNS or len(columns[0]) > FEW_ROWS:
        trimmed = enumerate(map(compute.utf8_trim_whitespace, columns))
        return pa.table({str(i): cells for i, cells in trimmed if compute.max(cells).as_py()}).to_pandas()
    joined = pa.chunked_array([chunk for column in columns for chunk in column.chunks]).combine_chunks()
    cells = compute.utf8_trim_whitespace(joined).to_numpy(zero_copy_only=False).reshape(len(columns), -1)
    used = np.flatnonzero((cells != "").any(1))
    return pd.DataFrame(cells[used].T, columns=used.astype(str), dtype=object, copy=False)


def _line(row: list[str], separator: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(row)
    return line.getvalue()
