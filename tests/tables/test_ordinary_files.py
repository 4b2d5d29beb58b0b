"""Files as users save them, through the table source."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from datamodules.table import TableDataModule
from tests.data.test_graphs import edges
from tests.helpers import long
from tests.tables.samples import CSV, GAPS, NAMES, D, H, L, M, T, W, assert_reads, clean, jitter, read, timed
from zgc_lightning import ZgcError
from zgc_lightning.tables import text

FILES = {
    "rows end in a separator": (CSV.replace("\n", ",\n").replace(",\n", "\n", 1), H),
    "the header ends in one": (CSV.replace("\n", ",\n", 1), H),
    "R's short header": (CSV.replace("time,", ""), H),
    "R's short header over row names": (
        H.reset_index().rename(index=lambda row: row + 1).to_csv().removeprefix(","),
        H,
    ),
    "no header": (H.to_csv(header=False), H.set_axis(list("123"), axis=1)),
    "no header, long": (L.to_csv(header=False, index=False), H),
    "units": (CSV.replace("\n", "\nUTC,m3/s,°C,[1/h]\n", 1), H),
    "row numbers": (H.reset_index().to_csv(index_label="Unnamed: 0"), H),
    "database ids": (H.reset_index().to_csv(index_label="id"), H),
    "footer": (CSV + "Total,1,2,3\n\nExported by the city\nSource: counters,,,\n", H),
    "comments": ("# by the city, 2024\n# a,b,c,d\nsep=,\n" + CSV, H),
    "joined files": (H[:30].to_csv() + H[30:].to_csv(), H),
    "thousands": (H.map("{:,}".format).assign(west=H["west"].map("{:,.2f}".format)).to_csv(), H),
    "thousands by spaces": (
        H.map("{:,}".format).replace(",", "\N{NO-BREAK SPACE}", regex=True).to_csv(sep=";"),
        H,
    ),
    "-9999": (GAPS.to_csv(na_rep="-9999"), GAPS),
    "-200": (GAPS.to_csv(na_rep="-200"), GAPS),
    "99999.9": (GAPS.to_csv(na_rep="99999.9"), GAPS),
    "two codes": (GAPS.fillna({"north": -999}).fillna(-9999).to_csv(), GAPS),
    "a code among negative readings": ((GAPS - 1000).to_csv(na_rep="-9999"), GAPS - 1000),
    "a code of one small sensor": ((GAPS // [1, 20, 1]).fillna({"south": 999}).to_csv(), GAPS // [1, 20, 1]),
    "negative readings are no codes": ((H // 100 - 6).to_csv(), H // 100 - 6),
    "year to hour": (timed(H, Year=T.year, Month=T.month, Day=T.day, Hour=T.hour), H),
    "month names": (timed(M, year=M.index.year, month=M.index.month_name()), M),
    "date and hour": (timed(H, date=T.strftime("%d.%m.%Y"), hr=T.hour), H),
    "hours from 1 to 24": (timed(H, date=(T - T.freq).date, hour=(T - T.freq).hour + 1), H),
    "date and HHMM": (timed(H, date=T.strftime("%Y%m%d"), time=T.hour * 100), H),
    "dots in the clock": (timed(H, Date=T.strftime("%d/%m/%Y"), Time=T.strftime("%H.%M.%S")), H),
    "year and week": (timed(W, year=W.index.isocalendar().year, week=W.index.isocalendar().week), W),
    "year and day": (timed(D, year=D.index.year, doy=D.index.day_of_year), D),
    "YYYYMMDDHH": (H.to_csv(date_format="%Y%m%d%H"), H),
    "YYYYMM": (M.to_csv(date_format="%Y%m"), M),
    "years": (clean("YS", "1950").to_csv(date_format="%Y", index_label="year"), clean("YS", "1950")),
    "quarters": (clean("QS", "2001").to_period("Q").to_csv(), clean("QS", "2001")),
    "Jan-18": (M.to_csv(date_format="%b-%y"), M),
    "two-digit year first": (D.to_csv(date_format="%y-%m-%d"), D),
    "two-digit year last": (D.to_csv(date_format="%d-%m-%y"), D),
    "ISO weeks": (W.to_csv(date_format="%G-W%V"), W),
    "24:00": (timed(H, time=[f"{t - T.freq:%F} 24:00" if t.hour == 0 else f"{t:%F %H:%M}" for t in T]), H),
    "ranges": (
        timed(H, **{"MTU (CET)": T.strftime("%d.%m.%Y %H:%M - ") + T.shift().strftime("%d.%m.%Y %H:%M")}),
        H,
    ),
    "a spreadsheet's days": (timed(H, time=(T - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)), H),
    "jitter": (H.set_axis(jitter(T)).to_csv(), H),
    "jitter of each sensor": (L.assign(time=jitter(L["time"])).to_csv(index=False), H),
    "mid-month": (M.set_axis(M.index + pd.Timedelta(days=14)).to_csv(), M),
    "working days": (clean("B").to_csv(), clean("B")),
    "summer and winter": (
        D.tz_localize("America/New_York")
        .set_axis(pd.date_range("2024-02-20", periods=72, tz="America/New_York"))
        .to_csv(),
        D.set_axis(pd.date_range("2024-02-20", periods=72)),
    ),
    "dates as columns": (
        D.T.assign(Lat=[1, 2, 3]).set_index("Lat", append=True).to_csv(date_format="%m/%d/%y"),
        D,
    ),
    "hours as columns": (
        L.assign(date=L["time"].dt.date, hour=L["time"].dt.strftime("%H:%M"))
        .pivot(index=["date", "sensor"], columns="hour", values="value")
        .to_csv(),
        H,
    ),
    "item_id": (long(H, "target", "item_id").to_csv(index=False), H),
    "text names the sensor": (long(H, "kWh", "building").to_csv(index=False), H),
    "codes, places and notes": (
        L.assign(
            fips=L["sensor"].str.len(),
            lat=5.5,
            qc_flag=L.index % 2,
            remark="ok",
            weekday=L["time"].dt.day_of_week,
        ).to_csv(index=False),
        H,
    ),
    "a title as wide as the table": ("Station,Bern,Export,today\n" + CSV, H),
    "settings above one column": ("Station,Bern\nUnit,m\n\n" + H[["north"]].to_csv(), H[["north"]]),
    "a long preamble": ("".join(f"key{i},value\n" for i in range(100)) + CSV, H),
    "a commented header": ("# " + CSV, H),
    "names of groups": (H.set_axis(pd.MultiIndex.from_product([["flow"], NAMES]), axis=1).to_csv(), H),
    "dashes for units": (CSV.replace("\n", "\n,-,-,-\n", 1), H),
    "aligned columns": (H.set_axis(T.strftime("%FT%T")).reset_index().to_string(index=False), H),
    "no header, Unix times": (
        H.set_axis(T.as_unit("s").asi8).to_csv(header=False),
        H.set_axis(list("123"), axis=1),
    ),
    "a logger's counter": (H.assign(RECORD=range(72)).to_csv(), H),
    "shuffled ids of rows": (
        long(H, sensor="town").sample(frac=1, random_state=0).to_csv(index_label="id"),
        H,
    ),
    "sensors named like descriptions": (
        (named := H.set_axis(["ID", "Quarter", "Long"], axis=1)).to_csv(),
        named,
    ),
    "one number names the sensor": (
        H[["north"]].assign(STATIONS_ID=44).to_csv(),
        H[["north"]].set_axis(["44"], axis=1),
    ),
    "a minus behind": (H.map("{}-".format).to_csv(), -H),
    "-8888": (GAPS.to_csv(na_rep="-8888"), GAPS),
    "the least float": (GAPS.to_csv(na_rep="-3.4028235e38"), GAPS),
    "a code among zeros and ones": ((GAPS % 2).to_csv(na_rep="-9999"), GAPS % 2),
    "YEAR, MO, DY, HR": (timed(H, YEAR=T.year, MO=T.month, DY=T.day, HR=T.hour), H),
    "MM and mm": (timed(H, YY=T.year, MM=T.month, DD=T.day, hh=T.hour, mm=T.minute), H),
    "Datum and Stunde": (timed(H, Datum=T.date, Stunde=T.hour), H),
    "a date of export": (timed(H, updated=["2024-05-01"] * 72, start=T), H),
    "the clock first": ((march := clean(start="2024-03-11")).to_csv(date_format="%H:%M %d/%m/%Y"), march),
    "a zone's letters": (H.to_csv(date_format="%F %H:%M CET"), H),
    "DDMMYYYY": (D.to_csv(date_format="%d%m%Y", index_label="date"), D),
    "YYMMDD": (D.to_csv(date_format="%y%m%d", index_label="date"), D),
    "YYYYDDD": (D.to_csv(date_format="%Y%j"), D),
    "the first of each month": (M.to_csv(date_format="%m/%d/%Y"), M),
    "MM.YYYY": (M.to_csv(date_format="%m.%Y"), M),
    "year-week": (W.to_csv(date_format="%G-%V", index_label="week"), W),
    "once a day at any hour": (D.set_axis(D.index + pd.to_timedelta(np.arange(72) % 9 + 7, "h")).to_csv(), D),
    "years as columns": (clean("YS", "1950").T.to_csv(date_format="%Y"), clean("YS", "1950")),
    "months as columns": (
        M["west"]
        .groupby([M.index.year.rename("Year"), M.index.strftime("%b")])
        .first()
        .unstack()
        .assign(Annual=1)
        .to_csv(),
        M[["west"]].set_axis(["value"], axis=1),
    ),
    "a note in a wide table": (H.assign(notes=["road works", *[""] * 71], city="Bern").to_csv(), H),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("many_columns", [1, 100], ids=["as one array", "by columns"])
def test_a_file_gives_the_clean_result(name, many_columns, monkeypatch):
    monkeypatch.setattr(text, "MANY_COLUMNS", many_columns)
    Path("in.csv").write_text(FILES[name][0])
    assert_reads(FILES[name][1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (timed(H, date=T.date, period=T.hour + 1), "'period' of in.csv may hold times or sensors"),
        (timed(H, date=T.date, begin=T), "'begin' of in.csv may hold times or sensors"),
        (H.assign(west=H["west"].map("{} kWh".format)).to_csv(), "kWh' in column 'west'"),
        ((H // 10 * 10).map("{:,}".format).replace(",", ".", regex=True).to_csv(), "--data.decimal"),
        (H.to_csv(date_format="%y%m%d%H%M"), "cannot be read"),
        (L.replace({"north": "01"}).to_csv(index=False).replace(",01,", ",1,", 9), "look like one"),
    ],
    ids=lambda value: value[:20],
)
def test_what_would_be_misread_is_refused(content, message):
    Path("in.csv").write_text(content)
    with pytest.raises(ZgcError, match=message):
        read()


def test_a_sensor_named_like_a_total_keeps_its_last_rows():
    table = H.set_axis(["Ada", "Bo", "Max Planck"], axis=1).reset_index(drop=True)
    long(table.rename_axis("step"))[["sensor", "step", "value"]].to_csv("in.csv", index=False)
    assert_reads(table)


def test_a_constant_column_or_the_files_name_is_the_sensor():
    for name in NAMES:
        H[[name]].set_axis(["level"], axis=1).assign(town=name).to_csv(f"a_{name}.csv")
        H[[name]].set_axis(["level"], axis=1).to_csv(f"{name}.txt")
    assert_reads(H, "a_*.csv")
    assert_reads(H, "*.txt", sensor_column="file")


def test_two_columns_name_a_sensor_together():
    L.assign(
        sensor=L["sensor"].replace("west", "north"), lane=np.where(L["sensor"] == "west", "left", "right")
    ).to_csv("in.csv", index=False)
    assert list(read()) == ["north / left", "north / right", "south / right"]


def test_step_numbers():
    long(H.set_axis(pd.RangeIndex(1, 73, name="ds")), "y", "unique_id").to_csv("in.csv", index=False)
    assert_reads(H.reset_index(drop=True))


def test_dots_that_may_be_thousands_are_asked_about():
    H.map("{:,}".format).replace(",", ".", regex=True).to_csv("in.csv", sep="\t")
    with pytest.raises(ZgcError, match=r"--data\.decimal"):
        read()
    assert_reads(H, decimal=",")


def test_codes_that_are_not_plain_are_named():
    GAPS.fillna({"north": 7}).to_csv("in.csv", na_rep="ERR")
    assert_reads(GAPS, missing_values=[7, "err"])


def test_each_file_has_its_own_format():
    (H / 8)[:30].to_csv("a.csv", sep=";", decimal=",", date_format="%d/%m/%Y %H:%M")
    (H / 8)[30:].to_csv("b.csv", date_format="%m/%d/%Y %H:%M")
    assert_reads(H / 8, "?.csv")


def test_what_is_left_out_is_noted():
    Path("in.csv").write_text(
        "Counts\n" + GAPS.assign(notes="?!").reset_index().to_csv(na_rep="-9999") + "Total,,1,2,3,\n"
    )
    notes = " ".join(TableDataModule("in.csv").load().notes)
    assert [
        part
        for part in ("'Counts'", "'notes'", "'Total 1 2 3'", "row numbers", "cells of -9999")
        if part not in notes
    ] == []


def test_a_graph_in_several_files_and_a_matrix_of_metres():
    H.to_csv("in.csv")
    Path("edges_1.csv").write_text("from,to\nnorth,south\n")
    Path("edges_2.csv").write_text("from;to\nsouth;west\n")
    assert set(edges(TableDataModule("in.csv", "edges_*").load().graph)) == {(0, 1), (1, 2)}
    pd.DataFrame([[0, 300, 0], [300, 0, 420], [0, 420, 0]], NAMES, NAMES).to_csv("metres.csv")
    with pytest.raises(ZgcError, match="graph_values"):
        TableDataModule("in.csv", "metres.csv").load()
    weights = edges(TableDataModule("in.csv", "metres.csv", graph_values="distance").load().graph)
    assert weights[0, 1] > weights[1, 2]
