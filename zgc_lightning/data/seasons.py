"""The periods at which a series repeats."""

from math import ceil

import numpy as np
import pandas as pd

from zgc_lightning.data.correlations import unit_columns
from zgc_lightning.data.wild import fit_limits, without_wild

HOUR, DAY, WEEK = (pd.Timedelta(hours=hours) for hours in (1, 24, 168))
YEARLY = {"MS": 12, "ME": 12, "BMS": 12, "BME": 12, "QS": 4, "QE": 4, "SMS": 24, "SME": 24}


def calendar_seasons(times: pd.DatetimeIndex | None) -> dict[int, str]:
    """The steps in an hour, a day, a week and 52 weeks, where that is a whole number, with names."""
    if times is None:
        return {}
    step = times.freq
    if isinstance(step, pd.offsets.Tick | pd.offsets.Day):
        length = pd.Timedelta(step.nanos)
        spans = {"hour": HOUR} if length < HOUR / 60 else {}
        spans |= {"day": DAY, "week": WEEK} | ({"year": 52 * WEEK} if length >= DAY else {})
        found = {span / length: name for name, span in spans.items()}
    elif step.rule_code == "B":
        found = {5 / step.n: "week", 260 / step.n: "year"}
    else:
        found = {
            (52 if step.rule_code.startswith("W") else YEARLY.get(step.rule_code.split("-")[0], 0))
            / step.n: "year"
        }
    return {int(steps): name for steps, name in found.items() if steps > 1 and steps % 1 == 0}


def clock_parts(times: pd.DatetimeIndex | None, rows: int) -> list[str]:
    """The parts of the calendar that so many rows can teach. A yearly wave overfits sub-daily readings."""
    if times is None:
        return []
    step, span = times[1] - times[0], times[rows - 1] - times[0]
    daily = step <= 1.05 * DAY or times.freq.rule_code == "B"
    parts = {
        "day": step < 0.9 * DAY and span >= DAY,
        "weekday": daily and span >= 2 * WEEK,
        "weekend": daily and 3 * DAY <= span < 2 * WEEK,
        "year": 0.9 * DAY <= step < 200 * DAY and span > 700 * DAY,
    }
    return [name for name, taught in parts.items() if taught]


def find_seasons(times: pd.DatetimeIndex | None, steps: int, horizon: int, training: np.ndarray) -> list[int]:
    """The shortest and the longest season that a series of so many steps holds.

    A period that is not the calendar's counts if the `(time, series)` training values plainly have it.
    """
    held = [period for period in calendar_seasons(times) if 1.2 * period + horizon <= steps][:2]
    sample = training[-8192:, :: ceil(training.shape[1] / 64), None]
    correlation = _autocorrelation(without_wild(sample, fit_limits(sample))[0][..., 0])
    if (period := _clearest_period(correlation)) and all(
        known >= len(correlation) or correlation[period] > correlation[known] + 0.2 for known in held
    ):
        near = [known for known in calendar_seasons(times) if abs(period / known - 1) < 0.1]
        held = held if near else sorted({period, *held[-1:]})
    return held


def _autocorrelation(values: np.ndarray) -> np.ndarray:
    """The mean over the columns, without their trends, up to a third of their length."""
    steps, unit = len(values), unit_columns(values)
    trend = unit_columns(np.arange(steps, dtype=np.float32)[:, None])
    spectrum = np.square(abs(np.fft.rfft(unit - trend * (trend.T @ unit), 2 * steps, axis=0))).sum(1)
    products = np.fft.irfft(spectrum)[: steps // 3 + 2]
    return products / max(products[0], 1e-6) * steps / (steps - np.arange(len(products))).clip(1)


def _clearest_period(correlation: np.ndarray) -> int | None:
    """The first peak that is about as high as any, after a dip."""
    inner, dips = correlation[1:-1], np.minimum.accumulate(correlation)[1:-1]
    peaks = (inner > correlation[:-2]) & (inner >= correlation[2:]) & (inner > 0.4) & (inner > dips + 0.3)
    if not peaks.any():
        return None
    first = np.flatnonzero(peaks & (inner > 0.9 * inner[peaks].max()))[0]
    return int(first + inner[first : first + first // 4 + 1].argmax() + 1)
