"""Days off, from a country's code or a list of dates."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError

type Holidays = str | Sequence[str]
DAY = np.timedelta64(1, "D")


def checked(holidays: Holidays) -> str | list[str]:
    """A code such as DE-BY that the `holidays` package knows, or dates as YYYY-MM-DD."""
    if isinstance(holidays, str) and not holidays[:1].isdigit():
        _of_country(holidays.upper(), 2020, 2020)
        return holidays.upper()
    try:
        days = pd.to_datetime([holidays] if isinstance(holidays, str) else list(holidays), format="ISO8601")
    except ValueError:
        raise ZgcError(
            "holidays must be a country's code such as DE-BY, or dates such as 2024-12-25."
        ) from None
    return sorted(set(days.strftime("%Y-%m-%d")))


def shares(holidays: Holidays, times: pd.DatetimeIndex) -> np.ndarray:
    """For each step, `(time, 3)`: the share of its days that are holidays, and that precede or follow one."""
    first = times.tz_localize(None).to_numpy().astype("datetime64[D]")
    last = np.maximum(
        np.append(first[1:], (times[-1] + times.freq).tz_localize(None).to_numpy().astype(first.dtype)),
        first + DAY,
    )
    if times.freq.rule_code == "B":
        last = first + DAY
    listed = (
        _of_country(holidays, times[0].year - 1, times[-1].year + 1)
        if isinstance(holidays, str)
        else holidays
    )
    days = np.array(listed, "datetime64[D]")
    counts = [
        np.searchsorted(days, last + shift) - np.searchsorted(days, first + shift)
        for shift in (0 * DAY, DAY, -DAY)
    ]
    return (np.stack(counts, 1) / (last - first).astype(int)[:, None]).astype(np.float32)


@lru_cache(maxsize=8)
def _of_country(code: str, first: int, last: int) -> list[str]:
    from holidays import country_holidays

    country, _, part = code.partition("-")
    try:
        return sorted(map(str, country_holidays(country, subdiv=part or None, years=range(first, last + 1))))
    except NotImplementedError as error:
        raise ZgcError(
            f"There are no holidays for {code!r}: {error}. Give a code such as DE or US-CA, or dates."
        ) from None
