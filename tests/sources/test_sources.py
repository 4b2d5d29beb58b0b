import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import zgc_lightning
from datamodules import pems
from datamodules.caltrans import CaltransDataModule
from datamodules.speeds import SpeedDataModule
from datamodules.tokens import TokenDataModule
from datamodules.transfers import TransferDataModule
from tests.data.test_graphs import edges
from tests.helpers import QUICK, zgc
from tests.sources import fakes
from zgc_lightning import ZgcError, files
from zgc_lightning.data.download import blob_id


def test_pems_downloads_what_is_missing(mirror, monkeypatch):
    fakes.pems()
    served = mirror / pems.SOURCE / "PEMS08"
    served.parent.mkdir(parents=True)
    (files.data_dir() / "pems08").rename(served)
    for path in served.iterdir():
        monkeypatch.setitem(pems.BENCHMARKS["pems08"].blobs, path.suffix[1:], blob_id(path.read_bytes()))
    zgc("prepare", "--config=configs/pems08.yaml")
    assert pems.PeMSDataModule().schema.inputs == ["flow"]


@pytest.mark.parametrize("content", [np.ones((50, 171, 1)), np.ones((50, 170, 2)), np.array([{}])])
def test_pems_refuses_another_shape_and_never_unpickles(content):
    np.savez(fakes.place("pems08/PEMS08.npz"), data=content)
    with pytest.raises(ZgcError, match=r"PEMS08\.npz.*Delete it"):
        pems.PeMSDataModule().load()


@pytest.mark.parametrize(("name", "count"), [("pems03", 546), ("pems04", 340), ("pems07", 866)])
def test_the_real_road_files(real_data, name, count, monkeypatch, tmp_path):
    monkeypatch.setenv("ZGC_DATA_DIR", str(tmp_path))
    fakes.pems(name)
    for path in real_data.glob(f"graphs/{name.upper()}.*"):
        (tmp_path / name / path.name).write_bytes(path.read_bytes())
    assert len(edges(pems.PeMSDataModule(name, "distance").load().graph)) == 2 * count


@pytest.mark.parametrize("name", ["metr-la", "pems-bay"])
def test_speeds(name, tmp_path):
    fakes.speeds(name)
    data = SpeedDataModule(name)
    assert [span.start for span in data.splits.spans.values()] == [0, 182, 208]
    assert np.argwhere(np.isnan(data.series.values)).tolist() == [[5, 1, 0]]
    width = np.std([0, 100, 900, 50])
    assert edges(data.series.graph) == pytest.approx(
        {(0, 1): np.exp(-((100 / width) ** 2)), (2, 3): np.exp(-((50 / width) ** 2))}
    )
    assert not list(tmp_path.rglob("escaped"))


def test_caltrans():
    fakes.caltrans()
    series = CaltransDataModule("d04_text_*", "d04_text_meta_*").load()
    assert series.node_ids == ["400001", "400002", "400003"]
    expected = fakes.values((588, 4), False)[:, [1, 2, 0]]
    expected[7, 0] = np.nan
    np.testing.assert_allclose(series.values[..., 0], expected, rtol=1e-6)
    assert np.isnan(series.values[9, :, 2]).all()
    assert set(edges(series.graph)) == {(0, 2), (2, 0)}


def test_token_prices_are_joined_by_date_and_forecast_from_a_table():
    fakes.tokens()
    series = TokenDataModule().load()
    assert series.times[0] == pd.Timestamp("2017-08-08")
    np.testing.assert_allclose(series.target.ravel(), fakes.values((273, 7), False)[:, 6], rtol=1e-6)
    assert TokenDataModule(target="degree").schema.targets == ["degree"]

    model = zgc_lightning.load(zgc("fit", "--config=configs/bytom.yaml", *QUICK))
    table = pd.DataFrame(series.values[..., 0], series.times, series.node_ids).assign(
        close=series.target.ravel()
    )
    pd.testing.assert_frame_equal(model.forecast(table, series.snapshots), model.forecast(series))


@pytest.mark.parametrize(("name", "windows", "mape"), [("bytom", 41, 12.2), ("decentraland", 28, 14.0)])
def test_the_real_tokens(real_data, mirror, monkeypatch, tmp_path, name, windows, mape):
    source = mirror / "Z-GCNETs/Z-GCNETs/e55e12466eba3f98562b9992319172422c4d09e6/token_datasets"
    source.parent.mkdir(parents=True)
    source.symlink_to(real_data / "tokens")
    monkeypatch.setenv("ZGC_DATA_DIR", str(tmp_path / "downloaded"))
    data = TokenDataModule(name)
    data.download()
    closes, origins = data.series.target.ravel(), np.array(data.splits.origins("test"))
    assert len(origins) == windows
    future = closes[origins[:, None] + np.arange(7)]
    assert 100 * np.mean(abs(future - closes[origins - 1, None]) / future) == pytest.approx(mape, abs=0.05)
    published = np.load(real_data / f"tokens/token_data/{name.title()}_node_features.npz")["arr_0"]
    assert (published[..., 0] != data.series.values[..., 0]).sum() <= 2


@pytest.mark.parametrize(("weight", "days"), [("count", (1, 0.5)), ("volume", (0.5, 1))])
def test_transfers_keep_the_addresses_most_active_in_training(weight, days):
    big, day = "0" * 77, 86400
    rows = [
        ("0xAA", "0xbb", 0, 1),
        ("0xbb", "0xaa", 9, 1),
        ("0xaa", "0xbb", day, 4),
        ("0xaa", "0xcc", day, 1),
    ]
    rows += [("0xcc", "0xcc", 0, 1)] * 9 + [("0xdd", "0xcc", 9 * day, 1)] * 9
    Path("list.txt").write_text(
        "".join(f"{u} {v} {1500000000 + time} {amount}{big}\n" for u, v, time, amount in rows)
    )
    series = TransferDataModule("list.txt", addresses=2, weight=weight).load()
    assert (series.node_ids, len(series)) == (["0xaa", "0xbb"], 10)
    assert [edges(graph) for graph in series.snapshots[:3]] == [{(0, 1): days[0]}, {(0, 1): days[1]}, {}]

    Path("prices.csv").write_text("Date,Close\n2017-07-15,3\n2017-07-14,2\n2017-07-16,5\n")
    assert TransferDataModule("list.txt", "prices.csv").load().target.ravel().tolist() == [2, 3]


def test_all_files_of_a_pattern_are_transfers():
    for part, (source, day) in enumerate([("a", 0), ("c", 9)]):
        Path(f"part{part}.txt").write_text(f"{source} b {1500000000 + 86400 * day} 1\n" * 3)
    assert len(TransferDataModule("part*.txt").load()) == 10


def test_without_h5py_the_speeds_say_why(monkeypatch):
    fakes.speeds()
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(ZgcError, match=r"h5py.*3\.14"):
        SpeedDataModule().load()
