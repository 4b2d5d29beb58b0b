"""Text as a table of cells, whatever its separator and whatever stands above and below."""

import csv
import io
from collections import Counter

import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from zgc_lightning.errors import ZgcError, some
from zgc_lightning.tables.table import Table

SEPARATORS = "\t;|, "
HEAD_LINES, HEAD_CHARACTERS = 200, 2**22

type Rows = list[tuple[int, list[str]]]  # each with the number of its last line


def read_cells(text: str, name: str, separators: str = SEPARATORS) -> Table:
    """The trimmed cells from the header on. The header is the first row, and empty columns are dropped."""
    lines = io.StringIO(text[:HEAD_CHARACTERS], newline="").readlines()
    lines = lines[: min(HEAD_LINES, max(len(lines) - (len(text) > HEAD_CHARACTERS), 1))]
    separator, width, rows = _layout(lines, name, separators)
    first = _first_row(rows, width)
    header = _header(rows, first, width)
    body = text[sum(map(len, lines[: rows[first][0]])) :]
    body, footer = _cut_footer(body, separator, width)
    columns = _columns(_line(header, separator) + body, separator, width, name)
    used = {str(place): cells for place, cells in enumerate(columns) if compute.max(cells).as_py()}
    around = {"above the header": [separator.join(row) for _, row in rows[:first]], "at the end": footer}
    notes = [
        f"the line{'s' * (len(left) > 1)} {some((line.strip(SEPARATORS)[:40] for line in left), 3)} ({where})"
        for where, left in around.items()
        if left
    ]
    return Table(pa.table(used).to_pandas(), name, separator, tuple(notes))


def _layout(lines: list[str], name: str, separators: str) -> tuple[str, int, Rows]:
    """The separator, the number of columns, and the rows that are not empty."""
    for separator in [*separators, "\x1f"]:  # the last leaves each line one cell
        reader = csv.reader(lines, delimiter=separator)
        rows = [(reader.line_num, row) for row in reader if any(cell.strip(SEPARATORS) for cell in row)]
        if not rows:
            raise ZgcError(f"{name} is empty.")
        counted = [row for _, row in rows if not row[0].startswith("#")] or [rows[-1][1]]
        width, count = Counter(map(len, reversed(counted))).most_common(1)[0]
        if width > 1 and 2 * count > len(counted[3:]):
            break
    return separator, width, rows


def _first_row(rows: Rows, width: int) -> int:
    """The first row that is about as full as any. A header may be one field short or long."""
    filled = [sum(bool(cell.strip()) for cell in row) for _, row in rows]
    fits = [len(row) == width or filled[i] == width for i, (_, row) in enumerate(rows)]
    most = max(count for count, fit in zip(filled, fits, strict=True) if fit)
    first = next(i for i, count in enumerate(filled) if fits[i] and count >= max(most - 1, min(most, 2)))
    if first and len(rows[first - 1][1]) == filled[first - 1] == width - 1 > 1:
        holds_data = any(cell.strip()[:1].isdigit() for cell in rows[first][1][:1] + rows[first][1][-2:])
        return first - (holds_data and not rows[first - 1][1][0].startswith("#"))
    return first


def _header(rows: Rows, first: int, width: int) -> list[str]:
    """A header that is short lacks the name of an empty last column, or else, as R's, of the first."""
    header = rows[first][1]
    if len(header) >= width:
        return header[:width]
    trailing = not any(row[-1].strip() for _, row in rows[first + 1 :] if len(row) == width)
    return [*header, ""] if trailing else ["", *header]


def _cut_footer(body: str, separator: str, width: int) -> tuple[str, list[str]]:
    """Take off the last lines that are words, and have another number of fields."""
    footer: list[str] = []
    end = len(body)
    while end and len(footer) < HEAD_LINES:
        start = max(body.rfind("\n", 0, end - 1), body.rfind("\r", max(end - 1000, 0), end - 1)) + 1
        if line := body[start:end].strip("\r\n"):
            if line.lstrip('" ')[:1].isdigit() or len(next(csv.reader([line], delimiter=separator))) == width:
                break
            footer[:0] = [line] if line.strip(SEPARATORS) else []
        end = start
    return body[:end], footer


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
    return [compute.utf8_trim_whitespace(column) for column in cells.columns]


def _line(row: list[str], separator: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(row)
    return line.getvalue()
