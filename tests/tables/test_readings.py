import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.helpers import readings
from zgc_lightning import ZgcError
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.parts import Wanted
from zgc_lightning.tables.readings import to_readings
from zgc_lightning.tables.sources import read_tables
from zgc_lightning.tables.table import from_frame

CLEAN = readings(60, start="2024-03-11")
CLEAN.iloc[3, 1] = np.nan
WIDE = CLEAN.to_csv()
LONG = CLEAN.melt(var_name="sensor", ignore_index=False)


def read(*texts, **form):
    for number, text in enumerate(texts):
        Path(f"part{number}.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return frame(to_readings(read_tables("part*.csv", ""), TableFormat(**form)))


def frame(result):
    return pd.DataFrame(result.values[..., 0], result.times, result.sensors)


def assert_same(result, expected=CLEAN):
    assert result.index.tolist() == expected.index.tolist()
    assert list(result.columns) == list(expected.columns)
    np.testing.assert_allclose(result, expected, rtol=1e-6)


SPELLINGS = {
    "clean": WIDE,
    "long": LONG.to_csv(),
    "shuffled": LONG.sample(frac=1, random_state=0).to_csv(),
    "repeated rows": pd.concat([CLEAN, CLEAN[:9]]).to_csv(),
    "semicolons and decimal commas": CLEAN.to_csv(sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(decimal=","),
    "tabs": CLEAN.to_csv(sep="\t"),
    "bom and crlf": "\ufeff" + WIDE.replace("\n", "\r\n"),
    "upper case": LONG.to_csv().replace("time,sensor,value", "TIME , Sensor ID,Value"),
    "empty rows": "\n" + WIDE.replace("\n", "\n\n,,,,\n", 5) + "\n,,,,\n",
    "title": "Export of March, all sensors\n\n" + WIDE,
    "padded title": "Export,,,,\nSite,North,,,\n" + WIDE,
    "trailing separators": WIDE.replace("\n", ",\n"),
    "row numbers": CLEAN.reset_index().to_csv(),
    "unnamed time": CLEAN.rename_axis(None).to_csv(),
    "missing as text": CLEAN.to_csv(na_rep="N/A"),
    "day first": CLEAN.to_csv(date_format="%d.%m.%Y %H:%M"),
    "month first": CLEAN.to_csv(date_format="%m/%d/%y %I:%M %p"),
    "month names": CLEAN.to_csv(date_format="%d %b %Y %H:%M"),
    "midnight without a time": WIDE.replace(" 00:00:00", ""),
    "date and time apart": CLEAN.to_csv().replace("time", "Date,Time").replace(" ", ","),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_result(spelling):
    assert_same(read(SPELLINGS[spelling]))


def test_parquet_gzip_and_dataframes():
    CLEAN.to_parquet("wide.parquet")
    LONG.reset_index().to_parquet("long.parquet")
    Path("wide.csv.gz").write_bytes(gzip.compress(WIDE.encode()))
    for table in [
        *read_tables(".", ""),
        from_frame(CLEAN, "wide"),
        from_frame(LONG.set_index("sensor", append=True), "long"),
    ]:
        assert_same(frame(to_readings([table], TableFormat())))


def test_files_are_joined_by_id_and_time_with_gaps_left_missing():
    expected = CLEAN.copy()
    expected.iloc[20:25] = np.nan
    late = CLEAN.iloc[25:, ::-1]
    assert_same(read(*(part.to_csv(date_format="%d/%m/%Y %H:%M") for part in (CLEAN[:20], late))), expected)


def test_a_table_without_times():
    assert_same(read(CLEAN.to_csv(index=False), start="2024-03-11", frequency="1h"))


def test_several_values():
    result = to_readings(
        [from_frame(LONG.assign(twice=2 * LONG["value"], note="x"), "")],
        TableFormat(),
        Wanted(["Twice", "value"]),
    )
    np.testing.assert_allclose(result.values, np.stack([2 * CLEAN, CLEAN], -1), rtol=1e-6)


@pytest.mark.parametrize("freq", ["30s", "7min", "D", "B", "7D", "MS", "ME"])
def test_any_regular_frequency_with_a_gap(freq):
    table = readings(40, freq=freq)
    result = read(table.drop(table.index[7]).to_csv())
    table.iloc[7] = np.nan
    assert_same(result, table)


@pytest.mark.parametrize("start", ["2024-03-30", "2024-10-26"])
@pytest.mark.parametrize("layout", ["wide", "newest first", "long", "offsets", "daily"])
def test_both_clock_changes(start, layout):
    table = readings(100, start=start, freq="D" if layout == "daily" else "30min", tz="Europe/Berlin")
    local = table.tz_localize(None)
    written = {
        "newest first": local[::-1],
        "long": local.melt(var_name="sensor", ignore_index=False),
        "offsets": table.sample(frac=1, random_state=0),
    }.get(layout, local)
    assert_same(read(written.to_csv(), timezone="Europe/Berlin"), table)


@pytest.mark.parametrize(
    ("cells", "form", "values"),
    [
        ('"1,234.5","2,000"', {}, [1234.5, 2000]),
        ('"1.234,5","2.000"', {}, [1234.5, 2000]),
        ('"1,234",5', {"decimal": ","}, [1.234, 5]),
        ('"1,234",5', {"decimal": "."}, [1234, 5]),
        ("1.234,5e2", {}, [1.234, 500]),
    ],
)
def test_thousands(cells, form, values):
    assert read(f"time,a,b\n2024-01-01,{cells}\n2024-01-02,1,1\n", **form).iloc[0].tolist() == pytest.approx(
        values
    )


AUTUMN = readings(100, start="2024-10-26", tz="Europe/Berlin").tz_localize(None)


@pytest.mark.parametrize(
    ("text", "form", "message"),
    [
        ("", {}, "is empty"),
        ("time,a\n", {}, "no rows"),
        (bytes(range(256)) * 9, {}, "--data.encoding"),
        (
            WIDE + "2024-03-11 00:00:00,1,2,3,4\n",
            {},
            "Sensor '007' has both 50.25 and 1 at 2024-03-11 00:00:00",
        ),
        (WIDE + "2024-03-20 00:00:00,1,oops,3,4\n", {}, "'oops' in column 'b'"),
        (WIDE + "2024-03-20 00:00:00,1,inf,3,4\n", {}, "'inf' in column 'b'"),
        (WIDE + "2024-03-20 00:00:00,1,2\n", {}, "Expected 5 columns"),
        (WIDE + "2024-03-20 00:07:00,1,2,3,4\n", {}, "not on the grid"),
        (WIDE + "2204-03-20 00:00:00,1,2,3,4\n", {}, "mistyped time"),
        (WIDE.replace("2024-03-12 05:00:00", "soon"), {}, "'soon' cannot be read"),
        (WIDE + ",1,2,3,4\n", {}, "no time"),
        (WIDE.replace(",c,", ",b,"), {}, "several columns named 'b'"),
        (CLEAN[:40].to_csv(date_format="%d/%m/%Y %H:%M"), {}, "--data.day_first"),
        (CLEAN[:20].to_csv(date_format="%H:%M"), {}, "cannot be read"),
        ("time;a\n2024-01-01;1.234\n2024-01-02;2\n", {}, "--data.decimal"),
        (CLEAN.to_csv(index=False), {}, "--data.start"),
        ("a,b\n1,2\n,\n3,4\n", {"start": "2024-01-01", "frequency": "D"}, "empty rows"),
        (WIDE, {"sensor_column": "meter"}, "no column 'meter'"),
        ("time,a\n11-03-12,1\n", {}, "--data.year_first"),
        (LONG.to_csv().replace(",b,", ",B,", 1), {}, "'B', 'b' look like one"),
        (AUTUMN.to_csv(), {}, "--data.timezone"),
        (AUTUMN.sample(frac=1, random_state=0).to_csv(), {"timezone": "Europe/Berlin"}, "UTC offsets"),
        (readings(start="2024-03-30").to_csv(), {"timezone": "Europe/Berlin"}, "does not exist"),
        (WIDE, {"timezone": "Mars"}, "no time zone"),
        (WIDE, {"frequency": "often"}, "no frequency"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_what_is_wrong_or_ambiguous_is_named(text, form, message):
    with pytest.raises(ZgcError, match=re.escape(message)):
        read(text, **form)
