"""Updates, names, pictures and the report."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from torch.nn.utils import parameters_to_vector as flat

import zgc_lightning
from tests.helpers import PLUS, QUICK, fitted, mae, readings, refused, zgc
from zgc_lightning import ZgcError, ZgcWarning

NAMES = ["007", "</script><b>$\\x$", "東京", "d"]
DATA = readings(400, NAMES)


def fit(*flags, table=DATA, file="readings.csv"):
    table.to_csv(file)
    return zgc("fit", "--config=table", f"--data.readings={file}", *QUICK, *flags)


@pytest.mark.parametrize("flags", [[], PLUS], ids=["mixture", "history"])
def test_an_update_is_a_new_run_with_the_new_sensors(flags, capsys):
    old = fit(*flags, "--name=city")
    before = {path: path.read_bytes() for path in old.iterdir()}
    later = readings(512, [*NAMES, "new"])
    later[400:500].to_csv("later.csv")
    new = zgc("update", "--input=later.csv")
    assert "Learned the rows up to 2024-04-02 19:00:00, at 5 sensors." in capsys.readouterr().out
    assert {path: path.read_bytes() for path in old.iterdir()} == before
    assert (new.name[:5], zgc_lightning.load().schema.node_ids[-1]) == ("city-", "new")
    zgc("predict", "--name=city", "--output=forecast.parquet")
    errors = mae(pd.read_parquet("forecast.parquet"), later)
    assert errors["new"] < 2 * errors.median() < 40
    assert "none of these is newer" in refused(capsys, "update", "--input=later.csv")
    assert "learned from all" in refused(capsys, "test", f"--ckpt_path={new}")


def test_an_update_learns_what_is_new():
    leaders, followers = list("abcdefgh"), list("ABCDEFGH")
    values = np.random.default_rng(0).normal(size=(2400, 16))
    values[601:, 8:] = values[600:-1, :8]  # from here on, each repeats its leader's last reading
    table = pd.DataFrame(values, readings(2400).index, leaders + followers)
    old = fitted(table[:600], pd.DataFrame({"from": leaders, "to": followers}), horizon=1)
    errors = [
        np.mean([mae(model.forecast(table[:row]), table)[followers] for row in range(2390, 2400)])
        for model in (old, old.update(table[:2390]))
    ]
    assert errors[1] < 0.95 * errors[0]


def test_an_update_with_little_news_moves_the_weights_little():
    old = fitted(DATA[:300])
    moves = [
        (
            flat(old.update(DATA[300:stop]).model.network.parameters()) - flat(old.model.network.parameters())
        ).norm()
        for stop in (302, 400)
    ]
    assert 0 < moves[0] < 0.1 * moves[1]


def test_a_forecast_names_the_codes_that_it_takes_as_missing():
    model, table = fitted(DATA), DATA.copy()
    table.iloc[-3, 0] = -9999
    with pytest.warns(ZgcWarning, match="-9999"):
        model.forecast(table)
    assert repr(model).endswith("12 steps of 1h ahead, fitted up to 2024-03-29 15:00:00>")


def test_names_choose_among_runs_and_hints_carry_their_flags(capsys):
    fit("--name=first one", "--runs=elsewhere")
    assert "zgc test --ckpt_path best --runs elsewhere --name 'first one'" in capsys.readouterr().out
    fit("--name=second", "--runs=elsewhere", table=DATA[:200], file="short.csv")
    zgc("test", "--ckpt_path=best", "--runs=elsewhere", "--name=first one")
    zgc("predict", "--ckpt_path=first one", "--runs=elsewhere", "--output=forecast.csv")
    assert pd.read_csv("forecast.csv")["time"][0] == "2024-03-29 16:00:00"
    assert "no run named 'third'" in refused(capsys, "predict", "--runs=elsewhere", "--name=third")
    zgc("runs", "--runs=elsewhere")
    _, second, first = (re.split(r"\s\s+", line) for line in capsys.readouterr().out.splitlines())
    assert (second[0][:7], second[3:6], second[7]) == (
        "second-",
        ["short.csv", "2024-03-13 00:00", "2024-03-21 07:00"],
        "-",
    )
    zgc("runs", "--runs=elsewhere", "--name=first one")
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["run", first[0]]
    assert float(first[7]) == pytest.approx(
        json.loads(Path("elsewhere", first[0], "test_metrics.json").read_text())["mae"], 1e-3
    )


def test_compare_gives_each_variant_its_own_baselines(capsys):
    DATA.to_csv("readings.csv")
    flags = ["compare", "--config=table", "--data.readings=readings.csv", *QUICK, "--seeds=0", "--variant=a="]
    assert "own name" in refused(capsys, *flags, "--variant=a=--data.horizon=2")
    zgc(*flags, "--variant=b=--data.horizon=2")
    maes = dict(re.findall(r"last value \((\w)\) \| \| ([\d.]+)", capsys.readouterr().out))
    assert float(maes["a"]) > 2 * float(maes["b"])


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_plot_shows_the_readings_and_the_forecast():
    model = zgc_lightning.load(fit())
    (axes,) = model.plot(DATA, [NAMES[1]]).axes
    past, ahead = (line.get_ydata() for line in axes.lines)
    np.testing.assert_allclose(
        [*past[-2:], *ahead], [*DATA.iloc[-2:, 1], *model.forecast(DATA)["forecast"][1::4]], 1e-6
    )
    assert (axes.get_title("left"), axes.figure._repr_png_()[1:4]) == (NAMES[1], b"PNG")
    with pytest.raises(ZgcError, match="no 'nobody'"):
        model.plot(DATA, ["nobody"])
    zgc("predict", "--plot=fan.png", "--quantiles", 0.1, 0.9, "--output=forecast.csv")
    assert imread("fan.png").shape[0] > 600
    assert list(pd.read_csv("forecast.csv"))[-2:] == ["q0.1", "q0.9"]


def test_the_report_opens_with_a_verdict_and_names_stay_text():
    rain = pd.DataFrame(
        {"rain": np.random.default_rng(0).random(412), "noise": np.random.default_rng(1).random(412)},
        readings(412).index,
    )
    rain.to_csv("rain.csv")
    run = fit(
        "--data.future_covariates=rain.csv",
        table=DATA.add(30 * rain["rain"][:400], axis=0).assign(dead=np.nan),
    )
    zgc("report", "--trainer.logger=true")
    page = (run / "report.html").read_text()
    assert re.search(
        r"<h1>Better than the best baseline</h1>\s*<p>.*2024-03-26 08:00<.*2024-03-29 15:00<", page
    )
    assert "No readings at all: &#39;dead&#39;" in page
    growth = {name: float(value) for name, value in re.findall(r"<th>([\w ]+)</th><td>([+-][\d.]+)%", page)}
    assert growth["rain"] > 50 > 10 > abs(growth["noise"])
    assert (page.count("</script>"), re.findall(r'(?:src|href)="(?!data:)', page)) == (2, [])
    assert len(list(run.glob("wandb/offline-*/files/media/images/report/*.png"))) == 2
    if browser := shutil.which("chromium"):
        flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --disable-sync "
        flags += "--disable-component-update --no-first-run --user-data-dir=profile --dump-dom"
        shown = subprocess.check_output(
            [browser, *flags.split(), (run / "report.html").resolve().as_uri()], text=True, timeout=100
        )
        assert (shown.count("<svg"), '<option value="2">東京</option>' in shown) == (10, True)


def test_the_report_of_a_model_that_loses_says_what_to_do():
    run = fit("--model.network=zgcnet", "--model.options.hidden_size=2")
    zgc("report")
    page = (run / "report.html").read_text()
    assert [
        part in page for part in ("<h1>Worse than", "Use the baseline", "<th>topology</th>", "barcode")
    ] == [True] * 4
