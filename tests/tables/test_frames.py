"""DataFrames as people pass them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from datamodules.table import TableDataModule
from tests.helpers import fitted, long
from tests.tables.samples import GAPS, NAMES, D, H, L, M, T, assert_reads, clean, jitter, read
from zgc_lightning import ZgcWarning
from zgc_lightning.tables.series import SeriesReader

NUMBERED = H.set_axis([10, 20, 30], axis=1)
STEPS = H.reset_index(drop=True)
FRAMES = {
    "Arrow's types": (long(GAPS).convert_dtypes(dtype_backend="pyarrow"), GAPS),
    "nullable": (GAPS.convert_dtypes(), GAPS),
    "objects": (GAPS.astype(object).where(GAPS.notna(), None), GAPS),
    "categories": (L.astype("category"), H),
    "Polars' dates": (pl.from_pandas(long(D)).with_columns(pl.col("time").cast(pl.Date)).lazy(), D),
    "ids as floats": (long(NUMBERED).astype({"sensor": float}), NUMBERED),
    "a pivot": (L.pivot(index="time", columns="sensor"), H),
    "a stack": (NUMBERED.rename_axis(None).stack(), NUMBERED),
    "an index that is a column too": (L.set_index("sensor", drop=False), H),
    "periods": (M.to_period("M"), M),
    "a shuffled index, reset": (L.sample(frac=1, random_state=0).reset_index(), H),
    "every row twice": (pd.concat([long(NUMBERED, sensor="shop")] * 2), NUMBERED),
    "dates as columns": (D.set_axis([10, 20, 30], axis=1).T, D.set_axis([10, 20, 30], axis=1)),
    "Unix times": (STEPS.assign(ts=T.as_unit("s").asi8), H),
    "a step that was dropped": (STEPS.drop(5), STEPS.drop(5).reindex(STEPS.index)),
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_gives_the_clean_result(name):
    assert_reads(FRAMES[name][1].rename(columns=str), FRAMES[name][0])


def test_two_numbers_name_a_sensor_together():
    table = L.assign(shop=(L["sensor"] == "west") + 1, article=(L["sensor"] == "south") + 7)
    assert list(read(table.drop(columns="sensor"))) == ["7 / 1", "7 / 2", "8 / 1"]


def test_numbered_sensors_are_in_the_order_of_their_numbers_or_of_the_fit():
    rows = long(H.set_axis([10, 7, 9], axis=1))
    assert list(read(rows)) == ["7", "9", "10"]
    data = TableDataModule(rows)
    data.fitted = TableDataModule(H.set_axis([10, 7, 9], axis=1), window=2, horizon=1).schema
    np.testing.assert_array_equal(data.load().values[..., 0], H)


def test_one_huge_reading_is_no_code():
    table = H.copy()
    table.iloc[5, 1] = 10**9
    assert_reads(table, table)


def test_any_zone_has_a_name_that_can_be_kept():
    table = clean(start="2024-03-01").tz_localize("dateutil/Europe/Paris")
    assert str(SeriesReader().read(table).times.tz) == "Europe/Paris"


@pytest.fixture(scope="module")
def model():
    return fitted(long(clean(steps=150).set_axis(["007", "008", "x"], axis=1), "flow"), horizon=2)


def test_ids_that_lost_their_zeros_are_the_same_sensors(model):
    recent = H.set_axis(["007", "008", "x"], axis=1).drop(columns="x")
    with pytest.warns(ZgcWarning, match="lack the sensors 'x'"):
        right, found = model.forecast(recent), model.forecast(recent.set_axis([7, 8], axis=1))
    pd.testing.assert_frame_equal(found, right.astype({"sensor": int}))


def test_gaps_are_filled_in_each_of_several_files_without_times(model):
    gappy = GAPS.set_axis(["007", "008", "x"], axis=1)
    gappy[:30].to_csv("a.csv", index=False, na_rep="NaN")
    gappy[30:].to_csv("b.csv", index=False, na_rep="NaN")
    filled = model.impute(gappy)
    np.testing.assert_array_equal(model.impute("?.csv", start="2024-03-13"), filled)
    np.testing.assert_array_equal(model.impute(gappy.set_axis(jitter(T))), filled)
    assert filled.map(lambda value: len(repr(value))).max(axis=None) <= 10


def test_gaps_are_filled_where_a_constant_column_names_the_sensor(model):
    table = GAPS[NAMES[:1]].set_axis(["flow"], axis=1).assign(town="x")
    assert model.impute(table)["flow"].notna().all()
