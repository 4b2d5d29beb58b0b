"""Forecast tables as files."""

from pathlib import Path

import pandas as pd

from zgc_lightning import files

STARTS_FORMULA = r"(?![+-]\d+\.?\d*$)(?:\s*[=+\-@]|[\t\r])"


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes every name as text: one that starts a formula gets a quote."""
    safe = table.copy()
    for column in table.columns.intersection(["sensor", "feature"]):
        names = table[column].astype(object)
        safe[column] = names.mask(names.str.match(STARTS_FORMULA), "'" + names)
    return safe.to_csv(index=False, lineterminator="\n")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write Parquet or CSV, by the suffix."""
    if path.suffix.lower() in (".parquet", ".pq"):
        with files.atomic(path) as file:
            table.to_parquet(file, index=False)
    else:
        files.write_text(path, to_csv(table))
