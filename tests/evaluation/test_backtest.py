import numpy as np
import pandas as pd
import pytest

import zgc_lightning
from tests.helpers import fitted, readings, refused, zgc

DATA = readings(300)
QUICK = {"max_epochs": 1, "limit_train_batches": 3, "enable_progress_bar": False, "horizon": 6}


def test_each_forecast_is_that_of_a_model_fitted_on_the_rows_known_by_then():
    result = zgc_lightning.backtest(DATA, start="2024-03-21", every="12h", refit="2D", **QUICK)
    forecasts = result.forecasts
    assert list(forecasts) == ["origin", "time", "sensor", "step", "forecast", "lower", "upper", "actual"]
    assert forecasts["origin"].unique().tolist() == DATA.index[192:295:12].tolist()
    for fit, origin in [(192, 228), (240, 240)]:
        own = forecasts[forecasts["origin"] == DATA.index[origin]].reset_index(drop=True)
        pd.testing.assert_frame_equal(
            own.iloc[:, 1:-1], fitted(DATA[:fit], horizon=6).forecast(DATA[:origin]), rtol=1e-4
        )
        np.testing.assert_allclose(own["actual"], DATA[origin : origin + 6].to_numpy().ravel(), 1e-6)

    scores, errors = (
        result.scores.set_index(["by", "group"]),
        (forecasts["forecast"] - forecasts["actual"]).abs(),
    )
    last = (
        DATA.shift()
        .loc[forecasts["origin"]]
        .to_numpy()[np.arange(len(forecasts)), DATA.columns.get_indexer(forecasts["sensor"])]
    )
    assert scores.loc["all", "last_value"].item() == pytest.approx((last - forecasts["actual"]).abs().mean())
    for by in ("step", "sensor"):
        assert scores.loc[by, "mae"].tolist() == pytest.approx(
            errors.groupby(forecasts[by]).mean().tolist(), 1e-5
        )
    assert scores.loc["period", "count"].sum() == len(forecasts)
    overall = result.scores.iloc[0]
    assert (
        overall["difference_low"]
        < overall["difference"]
        == pytest.approx(overall["mae"] - overall["seasonal"], abs=1e-5)
    )


def test_the_command(capsys):
    DATA.to_csv("readings.csv")
    flags = ["backtest", "--config=table", "--data.readings=readings.csv", "--trainer.limit_train_batches=2"]
    assert (
        zgc(*flags, "--start=2024-03-22", "--every=1D", "--output=out.csv", "--scores=scores.parquet") is None
    )
    assert "than that of the best baseline" in capsys.readouterr().out
    assert (len(pd.read_csv("out.csv")), pd.read_parquet("scores.parquet")["count"][0]) == (4 * 12 * 4,) * 2
    for flag, message in [
        ("--start=2030-01-01", "The data runs from"),
        ("--start=soon", "is no time"),
        ("--every=often", "no frequency"),
    ]:
        assert message in refused(capsys, *flags, flag)
