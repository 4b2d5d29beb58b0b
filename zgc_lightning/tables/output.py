"""Tables as files, in the format that the suffix says."""

import io
import json
import re
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from zgc_lightning import files, limits
from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.paths import PARQUET

STARTS_FORMULA = r"(?![+-]\d+\.?\d*$)(?:\s*[=+\-@]|[\t\r])"
SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t"}
PACKING = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
SHEET_ROWS, SHEET_COLUMNS = 2**20 - 1, 2**14


def require_known(path: Path | None) -> None:
    """Refuse a suffix before any work is done."""
    if path is not None:
        suffix, packing = _suffixes(path)
        if suffix not in SEPARATORS and (packing or suffix not in {*PARQUET, ".json", ".jsonl", ".xlsx"}):
            raise ZgcError(
                f"zgc cannot write {path.name}. End the name in .csv, .tsv, .csv.gz, .parquet, .json, .jsonl "
                "or .xlsx."
            )


def forecast_table(
    times: pd.Index, sensors: pd.Index, targets: list[str], values: dict[str, np.ndarray]
) -> pd.DataFrame:
    """A row for each cell of some `(steps, sensors, targets)` arrays.

    They may be stacks of such, with the times of one after those of another.
    """
    shape = next(iter(values.values())).shape
    step, node, target = np.indices((len(times), *shape[-2:]), np.int32).reshape(3, -1)
    columns = {"time": times.take(step), "sensor": sensors.infer_objects().take(node)}
    if len(targets) > 1:
        columns["feature"] = pd.Index(targets).take(target)
    columns["step"] = (step % shape[-3] + 1).astype(np.int64)
    return pd.DataFrame(columns | {name: array.ravel() for name, array in values.items()}, copy=False)


def to_csv(table: pd.DataFrame, separator: str = ",") -> str:
    """CSV in which a spreadsheet takes every name as text: one that starts a formula gets a quote."""
    safe = table.copy(deep=False)
    for column in table.columns[[dtype.kind == "O" for dtype in table.dtypes]]:
        safe[column] = _quoted(table[column])
    safe.columns = _quoted(pd.Series(table.columns))
    return safe.to_csv(index=False, sep=separator, lineterminator="\n")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write the whole file, or leave the earlier one."""
    require_known(path)
    suffix, packing = _suffixes(path)
    with files.atomic(path) as file:
        if suffix in PARQUET:
            table.to_parquet(file, index=False)
        elif suffix == ".xlsx":
            _write_workbook(table, file)
        elif suffix in SEPARATORS:
            content = to_csv(table, SEPARATORS[suffix]).encode()
            file.write(import_module(packing).compress(content) if packing else content)
        else:
            file.write(_to_json(table, lines=suffix == ".jsonl").encode())


def widened(values: np.ndarray) -> np.ndarray:
    """As float64, with no more digits than float32 has."""
    return values.astype(np.float32).astype(str).astype(float)


def _in_doubles(table: pd.DataFrame) -> pd.DataFrame:
    return table.apply(lambda cells: widened(cells.to_numpy()) if cells.dtype == np.float32 else cells)


def _to_json(table: pd.DataFrame, lines: bool) -> str:
    """By the standard library, since pandas rounds to a fixed number of decimals."""
    records = _in_doubles(table).astype(object).where(table.notna(), None).to_dict("records")
    rows = [json.dumps(record, ensure_ascii=False, default=str) for record in records]
    return "".join(f"{row}\n" for row in rows) if lines else "[" + ",\n".join(rows) + "]\n"


def _suffixes(path: Path) -> tuple[str, str | None]:
    packing = PACKING.get(path.suffix.lower())
    return (path.with_suffix("") if packing else path).suffix.lower(), packing


def _quoted(cells: pd.Series) -> pd.Series:
    names = pd.Series(cells.dropna().unique(), dtype=object)
    risky = [name for name in names if isinstance(name, str) and re.match(STARTS_FORMULA, name)]
    return cells.replace({name: f"'{name}" for name in risky}) if risky else cells


def _write_workbook(table: pd.DataFrame, file: BinaryIO) -> None:
    """A workbook has no time zones, so times are local. Text is never taken for a formula or a link."""
    limits.require_at_most(len(table), SHEET_ROWS, "rows", "Write CSV or Parquet.")
    limits.require_at_most(table.shape[1], SHEET_COLUMNS, "columns", "Write CSV or Parquet.")
    local = _in_doubles(table).apply(
        lambda cells: cells.dt.tz_localize(None) if cells.dtype.kind == "M" else cells
    )
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    content = io.BytesIO()
    local.to_excel(content, index=False, engine="xlsxwriter", engine_kwargs={"options": options})
    file.write(content.getbuffer())
