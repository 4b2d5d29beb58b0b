"""Which of the first rows of a file is its header."""

import re

from zgc_lightning.tables.table import plain
from zgc_lightning.tables.time_columns import LIKE_A_DATE, NAMES

NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?")
TIME_NAMES = set(map(plain, NAMES))

type Row = list[str]


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return bool(NUMBER.fullmatch(cell) or LIKE_A_DATE.match(cell))


def header_row(rows: list[Row], width: int) -> int:
    """The first row that is about as full as any, unless it is a title, a comment or names of groups."""
    filled = [sum(map(bool, row)) for row in rows]
    fitting = [i for i, row in enumerate(rows) if width in (len(row), filled[i])]
    most = max(filled[i] for i in fitting)
    full = [i for i in fitting if filled[i] >= max(most - 1, min(most, 2))]
    first = next((i for i in full if _stands_over_dates(rows[i], rows[i + 1 : i + 5])), full[0])
    if _is_comment(rows[first]):
        below = next((i for i in full if i > first and not _is_comment(rows[i])), first)
        first = first if _holds_data(rows[below]) else below
    if first + 1 in full and _names_groups(rows[first], rows[first + 1]):
        return first + 1
    short = first and len(rows[first - 1]) == filled[first - 1] == width - 1 > 1
    return first - bool(short and _holds_data(rows[first]) and not _is_comment(rows[first - 1]))


def header_of(rows: list[Row], width: int) -> Row:
    """The first row. A short one lacks the name of an empty last column or else, as R's, of the first."""
    header = rows[0]
    if len(header) >= width:
        return header[:width]
    trailing = not any(row[-1] for row in rows[1:] if len(row) == width)
    return [*header, ""] if trailing else ["", *header]


def _stands_over_dates(row: Row, below: list[Row]) -> bool:
    named = [i for i, cell in enumerate(row[:12]) if cell[:1].isalpha() and plain(cell) in TIME_NAMES]
    return (
        any(LIKE_A_DATE.match(other[i]) for i in named for other in below if i < len(other))
        and not any(map(LIKE_A_DATE.match, row[:12]))
        and not _is_comment(row)
    )


def _is_comment(row: Row) -> bool:
    return row[0].startswith("#")


def _holds_data(row: Row) -> bool:
    return plain(row[0]) not in TIME_NAMES and any(cell[:1].isdigit() for cell in row[:1] + row[-2:])


def _names_groups(row: Row, below: Row) -> bool:
    """Whether a row has gaps or repeats, above one of distinct words."""
    names, words = row[1 : len(below)], below[1:]
    repeats = "" in names or len(set(names)) < len(names)
    return repeats and all(words) and len(set(words)) == len(words) and not any(map(is_value, below))
