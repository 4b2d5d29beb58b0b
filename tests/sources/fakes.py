"""Small made-up files in each source's real layout.

Each writer returns the flags that name its files. With `altered`, every value in the last fifth of
the steps is different.
"""

import gzip
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from datamodules import pems as pems_source
from datamodules import speeds as speeds_source
from datamodules.tokens import TokenDataModule
from zgc_lightning import files


def values(shape, altered):
    array = np.random.default_rng(0).uniform(1, 99, shape).round(1)
    if altered:
        array[-(len(array) // 5) :] = np.random.default_rng(1).uniform(
            1, 999, array[-(len(array) // 5) :].shape
        )
    return array


def place(name):
    path = files.data_dir() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def pems(name="pems08", altered=False, channels=3):
    sensors, stem = pems_source.BENCHMARKS[name].sensors, f"{name}/{name.upper()}"
    np.savez(place(f"{stem}.npz"), data=values((130, sensors, channels), altered))
    ids = [317842 - node if name == "pems03" else node for node in range(sensors)]
    rows = [f"{ids[node]},{ids[(node + 1) % 9]},{1 + node / 2}" for node in range(9)] + [
        f"{ids[0]},{ids[0]},0"
    ]
    place(f"{stem}.csv").write_bytes("\r\r\n".join(["from,to,cost", *rows]).encode())
    if name == "pems03":
        place(f"{stem}.txt").write_text("\n".join(map(str, ids)))
    return []


def speeds(name="metr-la", altered=False):
    benchmark, content, ids = speeds_source.BENCHMARKS[name], io.BytesIO(), [400001, 400017, 400030, 400040]
    times = pd.date_range("2017-03-12", periods=260, freq="5min", tz=benchmark.timezone, unit="ns")
    readings = values((260, 4), altered)
    readings[5, 1] = 0
    with pytest.importorskip("h5py").File(content, "w") as file:
        group = file.create_group(benchmark.group)
        group["block0_values"], group["axis1"] = readings, times.tz_localize(None).asi8
        group["axis0"] = np.array(ids, "S6") if name == "metr-la" else ids
    rows = ["400001,400001,0", "400001,400017,100", "400017,400030,900", "400030,400040,50", "400001,9,5"]
    if name == "metr-la":
        place("metr-la/metr-la.h5").write_bytes(content.getvalue())
        place("metr-la/distances_la_2012.csv").write_text("\n".join(["from,to,cost", *rows]))
    else:
        with zipfile.ZipFile(place("pems-bay/pems-bay.zip"), "w") as archive:
            archive.writestr("pems-bay.h5", content.getvalue())
            archive.writestr("../../escaped", "")
        place("pems-bay/distances_bay_2017.csv").write_text("\n".join(rows))
    return []


def tokens(name="bytom", altered=False):
    data = TokenDataModule(name)
    days = pd.date_range(data.token.start, periods=data.token.days)[12:]
    numbers = np.vstack([np.ones((12, 7)), values((len(days), 7), altered)])
    for day, (file, row) in enumerate(zip(data.day_files, numbers, strict=True)):
        lines = [f"{int(u) % 100 + 1} {int(v) % 100 + 1} 0.5\n" for u, v in row[:6].reshape(3, 2)]
        place(f"tokens/{file}").write_text("".join(lines) if day % 9 else "")
    prices = [
        f"{d.month}/{d.day}/{d.year}\t1\t1\t1\t{row[6]}\t1,200,300\t-"
        for d, row in zip(days, numbers[12:], strict=True)
    ]
    place(f"tokens/{data.price_file}").write_text("\n".join(prices[::-1]))
    return []


def transfers(altered=False):
    rows = [
        f"{int(u) % 30} {int(v) % 30} {1500000000 + 86400 * day} {int(amount)}{'0' * 76}"
        for day, numbers in enumerate(values((80, 9, 3), altered))
        for u, v, amount in numbers
    ]
    Path("transfers.txt").write_text("\n".join(sorted(rows)))
    return ["--data.transfers=transfers.txt", "--data.addresses=12", "--data.weight=volume"]


def england_covid(altered=False):
    numbers = values((61, 3, 6), altered)
    edges = {str(day): (numbers[day, 1:].T.astype(int) % 6).tolist() for day in range(61)}
    mapping = {"edge_index": edges, "edge_weight": {str(day): numbers[day, 1].tolist() for day in range(61)}}
    content = {"edge_mapping": mapping, "time_periods": 61, "y": numbers[:, 0].tolist()}
    place("england-covid/england_covid.json").write_text(json.dumps(content))
    return []


def table(altered=False):
    numbers = values((150, 5), altered)
    numbers[118:123] = np.nan
    pd.DataFrame(numbers, pd.date_range("2024-01-01", periods=150, freq="h"), list("abcde")).to_csv(
        "table.csv"
    )
    return ["--data.readings=table.csv"]


def caltrans(altered=False):
    """The day on which the clocks go back, which has 300 rows, and the next."""
    times = pd.date_range("2023-11-05", periods=588, freq="5min", tz="America/Los_Angeles")
    stations = {400003: "ML", 400001: "ML", 400002: "ML", 400009: "OR"}
    days = {5: [], 6: []}
    for step, (time, row) in enumerate(zip(times, values((588, 4), altered), strict=True)):
        for lanes, ((station, kind), flow) in enumerate(zip(stations.items(), row, strict=True)):
            observed = 0 if (step, station) == (7, 400001) else 100
            line = f"{time:%m/%d/%Y %H:%M:%S},{station},4,101,N,{kind},.4,30,{observed},{flow},.0123,"
            line += "" if step == 9 else "65"
            days[time.day].append(line + ",10,5,.01,60,1" * (1 + lanes))
    Path("d04_text_station_5min_2023_11_05.txt").write_text("\n".join(days[5]))
    Path("d04_text_station_5min_2023_11_06.txt.gz").write_bytes(gzip.compress("\n".join(days[6]).encode()))
    meta = [
        "ID\tFwy\tDir\tAbs_PM\tName\tUser_ID_1",
        "400001\t101\tN\t9.5\ta, b\t",
        "400002\t101\tS\t9.6\tc\t",
        "400003\t101\tN\t10\td\t",
    ]
    Path("d04_text_meta_2023_11_01.txt").write_text("\n".join(meta))
    return ["--data.readings=d04_text_*", "--data.metadata=d04_text_meta_2023_11_01.txt"]
