"""Encodings, workbooks, archives, Parquet, and the tables that are written."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from datamodules.table import TableDataModule
from tests.helpers import long
from tests.tables.samples import GAPS, H, L, assert_reads, read
from zgc_lightning import ZgcError
from zgc_lightning.tables import joining, parquet
from zgc_lightning.tables.output import write_table
from zgc_lightning.tables.paths import require_apart


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252", "utf-8-sig"])
@pytest.mark.parametrize(
    "names", [["Côte-Nord", "Brücke", "Saint-André"], ["a", "b", "µ"], ["Ærø", "€", "São"]]
)
def test_encodings(encoding, names):
    H.set_axis(names, axis=1).to_csv("in.csv", encoding=encoding)
    assert list(read()) == names


def test_another_encoding_is_named():
    H.set_axis(["東", "西", "北"], axis=1).to_csv("in.csv", encoding="shift_jis")
    assert list(read(encoding="shift_jis")) == ["東", "西", "北"]


def test_a_workbook_of_several_sheets():
    with pd.ExcelWriter("in.xlsx") as book:
        pd.DataFrame({"About": ["The city's counters"]}).to_excel(book, sheet_name="about")
        for name, part in {"early": H[:40], "late": H[40:]}.items():
            (part / 1000).to_excel(book, sheet_name=name, startrow=2)
    assert_reads((H / 1000).astype("f"), "in.xlsx", decimal=",")


def test_utf_8_is_never_taken_for_windows_1252():
    Path("in.csv").write_text((H - 1000).to_csv().replace(",-", ",\N{MINUS SIGN}"), "utf-8")
    assert_reads(H - 1000)


def test_merged_cells_and_a_sheet_with_one_sensor_less():
    L.set_index(["sensor", "time"]).to_excel("merged.xlsx")
    assert_reads(H, "merged.xlsx")
    with pd.ExcelWriter("in.xlsx") as book:
        H[:50].to_excel(book, sheet_name="early")
        H[50:].drop(columns="west").to_excel(book, sheet_name="late")
    assert_reads(H.assign(west=H["west"][:50]), "in.xlsx")


WRITERS = {
    "in.csv.zip": H.to_csv,
    "in.csv.xz": H.to_csv,
    "in.feather": L.to_feather,
    "in.json": lambda name: L.to_json(name, orient="records", date_format="iso"),
    "partitioned": lambda name: L.to_parquet(name, partition_cols=["sensor"]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats(name):
    WRITERS[name](name)
    assert_reads(H, name)


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.zip", "csv.xz", "parquet", "xlsx", "json"])
def test_a_file_that_was_cut_short_is_named(suffix):
    path = Path(f"in.{suffix}")
    H.to_csv(path) if "csv" in suffix else write_table(L, path)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(ZgcError, match=path.name):
        read(path.name)


@pytest.mark.parametrize("order", [["time", "sensor"], ["sensor", "time"], ["value"]])
def test_long_parquet_in_pieces(order, monkeypatch):
    monkeypatch.setattr(parquet, "ROWS", 50)
    monkeypatch.setattr(joining, "LARGE", 1)
    monkeypatch.setattr(joining, "CHUNK", 16)
    rows = long(GAPS).dropna().sort_values(order)
    rows.assign(twice=2 * rows["value"]).to_parquet("in.parquet", index=False)
    values = TableDataModule("in.parquet").load().values
    np.testing.assert_array_equal(values, np.stack([GAPS, 2 * GAPS], -1))
    pd.concat([rows, rows[:1].assign(value=1)]).to_parquet("in.parquet", index=False)
    with pytest.raises(ZgcError, match="has both 1 and"):
        read("in.parquet")


@pytest.mark.parametrize("indexed", [True, False])
def test_wide_parquet_in_batches_of_columns(indexed, monkeypatch):
    monkeypatch.setattr(parquet, "COLUMNS", 2)
    table = pd.concat([GAPS, H, H / 8], axis=1).set_axis(range(90, 0, -10), axis=1)
    (table if indexed else table.rename(columns=str).reset_index()).to_parquet("in.parquet")
    assert_reads(table.rename(columns=str), "in.parquet")
    assert (TableDataModule("in.parquet").load().labels.dtype == np.int64) == indexed


def test_json_and_workbooks_have_the_digits_of_their_values():
    table = pd.DataFrame({"sensor": ["=1+1", "b"], "forecast": np.float32([63.507, 1.5e-12])})
    write_table(table, Path("out.json"))
    write_table(table, Path("out.xlsx"))
    right = [{"sensor": "=1+1", "forecast": 63.507}, {"sensor": "b", "forecast": 1.5e-12}]
    assert json.loads(Path("out.json").read_text()) == right
    assert pd.read_excel("out.xlsx", engine="calamine").to_dict("records") == right


def test_an_output_is_none_of_the_inputs_under_any_name():
    L.to_parquet("data", partition_cols=["sensor"])
    Path("link.parquet").symlink_to(next(Path("data").rglob("*.parquet")))
    for source in ("data", "data/*/*", ["other", "data"]):
        with pytest.raises(ZgcError, match="one of the inputs"):
            require_apart([Path("link.parquet")], [None, source])
