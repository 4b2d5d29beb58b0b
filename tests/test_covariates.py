"""Covariates from a table to a forecast."""

import numpy as np
import pandas as pd
import pytest

import zgc_lightning
from tests.helpers import fitted, long, mae, readings, zgc
from zgc_lightning import ZgcError, ZgcWarning

RANDOM, TIMES, SENSORS = (
    np.random.default_rng(0),
    pd.date_range("2024-01-01", periods=307, name="time"),
    list("abcdef"),
)
RAIN = pd.DataFrame({"rain": RANDOM.exponential(1, 307)}, TIMES)
OFFER = pd.DataFrame(RANDOM.choice(["no", "small", "large"], (307, 6), p=[0.6, 0.2, 0.2]), TIMES, SENSORS)
TRUTH = (
    100
    + 20 * (OFFER == "small")
    + 50 * (OFFER == "large")
    - RAIN.to_numpy() * np.arange(6) * 4
    + RANDOM.normal(size=(307, 6))
)
SALES, OFFERS = TRUTH[:300], long(OFFER, "offer")
KINDS = pd.DataFrame({"sensor": SENSORS, "kind": list("xxyyzz"), "size": range(6)})
ALL = (
    long(TRUTH.mask((SALES.index[-1] < TIMES)[:, None].repeat(6, 1)), "sales")
    .merge(OFFERS)
    .merge(RAIN.reset_index())
    .merge(KINDS)
)


def test_future_covariates_carry_the_signal():
    model = zgc_lightning.fit(SALES, horizon=7, future_covariates=[RAIN, OFFERS], enable_progress_bar=False)
    assert mae(model.forecast(SALES, future_covariates=[RAIN, OFFERS]), TRUTH).mean() < 3
    assert (TRUTH - TRUTH.median()).abs().mean(axis=None) > 14


def test_columns_tables_and_files_give_one_model():
    right = fitted(SALES, horizon=7, future_covariates=OFFERS, past_covariates=RAIN, static_covariates=KINDS)
    forecast = right.forecast(SALES, future_covariates=OFFERS, past_covariates=RAIN[:300])
    columns = fitted(
        ALL,
        horizon=7,
        future_covariates="offer",
        past_covariates=["rain"],
        static_covariates=["kind", "size"],
    )
    pd.testing.assert_frame_equal(columns.forecast(ALL), forecast)
    history, ahead = ALL.dropna().drop(columns=["kind", "size"]), OFFERS[OFFERS["time"] > SALES.index[-1]]
    pd.testing.assert_frame_equal(columns.forecast(history, future_covariates=ahead), forecast)

    for name, table in {
        "sales": SALES.reset_index(),
        "offers": OFFERS,
        "rain": RAIN.reset_index(),
        "kinds": KINDS,
    }.items():
        table.to_csv(f"{name}.csv", index=False)
    flags = "--data.readings=sales.csv --data.future_covariates=offers.csv"
    flags += " --data.past_covariates=rain.csv --data.static_covariates=kinds.csv"
    zgc(
        "fit",
        "--config=table",
        *flags.split(),
        "--data.horizon=7",
        "--trainer.max_epochs=1",
        "--trainer.limit_train_batches=3",
        "--trainer.logger=false",
    )
    zgc("test")
    for inputs in ([], ["--input=sales.csv", "--future_covariates=offers.csv", "--past_covariates=rain.csv"]):
        zgc("predict", *inputs, "--output=forecast.parquet")
        pd.testing.assert_frame_equal(pd.read_parquet("forecast.parquet"), forecast)


def test_what_is_missing_or_new_is_named():
    model = fitted(SALES, horizon=7, future_covariates=OFFERS)
    gap = OFFERS.drop(OFFERS.index[(OFFERS["sensor"] == "c") & (OFFERS["time"] == "2024-10-29")])
    for given, message in [
        ({}, "future covariate 'offer', up to 2024-11-02"),
        (
            {"future_covariates": OFFERS[OFFERS["time"] < "2024-11-01"]},
            "'offer' is missing.* from 2024-11-01 00:00:00 to 2024-11-02",
        ),
        ({"future_covariates": gap}, "'offer' is missing for 'c' at 1 of the 7"),
        ({"future_covariates": OFFERS, "past_covariates": RAIN}, "fitted without past covariates"),
    ]:
        with pytest.raises(ZgcError, match=message):
            model.forecast(SALES, **given)
    with pytest.warns(ZgcWarning, match="not met 'huge' in the covariate 'offer'"):
        model.forecast(SALES, future_covariates=OFFERS.replace("large", "huge"))
    with pytest.raises(ZgcError, match="lacks the covariates 'price'"):
        fitted(ALL, future_covariates=["price"])


def test_a_daily_covariate_of_hourly_readings_is_past_only_once_its_day_is_over():
    hourly, daily = (
        readings(96),
        pd.DataFrame({"total": [1.0, 2, 3, 4, 5]}, pd.date_range("2024-03-13", periods=5)),
    )
    for kind, first_days in {"past": [np.nan, 1], "future": [1, 2]}.items():
        series = fitted(hourly, **{f"{kind}_covariates": daily}).read(hourly, **{f"{kind}_covariates": daily})
        np.testing.assert_array_equal(series.covariates["total"].values[:48, 0], np.repeat(first_days, 24))


@pytest.mark.parametrize("holidays", ["DE-BY", "dates"])
def test_a_holiday_is_forecast_as_a_day_off(holidays):
    from holidays import country_holidays

    times = pd.date_range("2023-01-02", "2024-05-10", name="time")
    days = country_holidays("DE", subdiv="BY", years=[2023, 2024])
    off = (times.day_of_week > 4) | times.isin(pd.to_datetime(list(days)))
    table = pd.DataFrame(
        np.where(off, 30, 100)[:, None] + RANDOM.normal(0, 3, (len(times), 3)), times, list("abc")
    )
    model = zgc_lightning.fit(
        table[:-4],
        horizon=4,
        holidays=list(days) if holidays == "dates" else holidays,
        enable_progress_bar=False,
    )
    assert table.index[-2] in days
    assert mae(model.forecast(table[:-4]), table).mean() < 6


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {
            "network": "zgcnet",
            "max_epochs": 8,
            "options": {"head_blocks": 1, "hidden_size": 2, "layers": 1, "zigzag": False},
        },
    ],
)
def test_each_steps_edges_reach_the_network(settings):
    """Each sensor's next reading is that of the one that points at it now."""
    sources, values = np.array([RANDOM.permutation(8) for _ in range(400)]), RANDOM.normal(size=(401, 8))
    for step in range(400):
        values[step + 1] = 0.9 * values[step, sources[step]] + 0.3 * values[step + 1]
    table = pd.DataFrame(values, pd.date_range("2024-01-01", periods=401, freq="h", name="time"))
    edges = pd.DataFrame(
        {"time": table.index[:400].repeat(8), "from": sources.ravel(), "to": np.tile(range(8), 400)}
    )
    model = zgc_lightning.fit(table[:380], edges, horizon=1, enable_progress_bar=False, **settings)
    true, scrambled = (
        np.mean([mae(model.forecast(table[:row], own), table) for row in range(381, 400)])
        for own in (edges, edges.assign(to=(edges["to"] + 3) % 8))
    )
    assert true < 0.7 * scrambled
