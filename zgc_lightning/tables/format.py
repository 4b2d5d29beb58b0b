"""How a file is written."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from zgc_lightning.errors import ZgcError


@dataclass(frozen=True)
class TableFormat:
    """What a file may be unable to say about itself. What it does make clear has the last word.

    A reader returns the format that it found beside its result, and the fit's is kept for later files.
    """

    time_column: str | None = None
    sensor_column: str | None = None
    timezone: str | None = None
    start: str | None = None
    frequency: str | None = None
    day_first: bool | None = None
    decimal: str | None = None
    year_first: bool | None = None
    encoding: str | None = None
    missing_values: list[float | str] | None = None
    strict: bool = True  # if not, the two columns are named only for the files that have them
    separator: str | None = None  # of the file that showed the decimal mark
    codes: tuple[tuple[float, str, str | None], ...] = ()  # for "missing": value, feature, sensor or all

    def to_plain(self) -> dict[str, Any]:
        """What holds for later files too."""
        return asdict(self) | {"start": None}


OPTIONS = [field.name for field in fields(TableFormat) if field.name not in ("strict", "separator", "codes")]


class Unclear(ZgcError):
    """A file can be read in two ways. Another file of the same readings may settle which."""
