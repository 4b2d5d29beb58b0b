"""Dates written as three numbers, in an order that the whole column must show."""

from dataclasses import replace

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.format import TableFormat, Unclear

THREE_NUMBERS = r"^(\d{1,2})[./ -] ?(\d{1,2})[./ -] ?(\d{4}|\d{2})(?![\d:]),?(.*)$"


def to_iso(text: pd.Series, form: TableFormat) -> tuple[pd.Series, TableFormat]:
    """Rewrite such dates with a year of four digits first. The distinct cells come in the file's order."""
    numeric = text.str.match(THREE_NUMBERS)
    if not numeric.any():
        return text, form
    first, second, third, rest = (part for _, part in text[numeric].str.extract(THREE_NUMBERS).items())
    if (first.str.len() == 2).all() and (third.str.len() == 2).all():
        form = replace(form, year_first=_is_year_first(first, second, third, text[numeric].iloc[0], form))
        if form.year_first:
            return text.mask(numeric, _iso(first, second, third) + rest), form
    form = replace(form, day_first=_is_day_first(first, second, third, text, form))
    day, month = (first, second) if form.day_first else (second, first)
    return text.mask(numeric, _iso(third, month, day) + rest), form


def _iso(year: pd.Series, month: pd.Series, day: pd.Series) -> pd.Series:
    year = year.where(year.str.len() == 4, np.where(year < "70", "20", "19") + year)
    return year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2)


def _is_day_first(
    first: pd.Series, second: pd.Series, year: pd.Series, text: pd.Series, form: TableFormat
) -> bool | None:
    first_is_day, second_is_day = (bool((part.astype(int) > 12).any()) for part in (first, second))
    if first_is_day != second_is_day:
        return first_is_day
    if first_is_day:
        raise ZgcError(
            "Some dates have the day first and others the month. Write all alike, as in 2024-03-31."
        )
    if form.day_first is not None or not (unclear := first.astype(int) != second.astype(int)).any():
        return form.day_first
    if year.nunique() > 1 and len(year) > 12 and (first.nunique() == 1) != (second.nunique() == 1):
        return first.nunique() == 1  # one day of each month, rather than twelve days of each January
    raise Unclear(
        f"In {text[unclear.idxmax()]!r}, either number may be the day. Set --data.day_first to true or false."
    )


def _is_year_first(
    first: pd.Series, second: pd.Series, third: pd.Series, example: str, form: TableFormat
) -> bool:
    """In 24-03-01, the right order is the one that gives real dates, in order and without holes."""
    leading = _evenness(_iso(first, second, third))
    trailing = max(_evenness(_iso(third, second, first)), _evenness(_iso(third, first, second)))
    if max(leading, trailing) > 1.5 * min(leading, trailing):
        return leading > trailing
    if form.year_first is not None:
        return form.year_first
    if "-" in example[:3] and leading:
        raise Unclear(
            f"In {example!r}, the year may be first or last. Set --data.year_first to true or false."
        )
    return False


def _evenness(iso: pd.Series) -> float:
    """0 if some dates are impossible. Otherwise more, the fewer the holes and the shorter the step."""
    days = pd.to_datetime(iso.unique(), format="%Y-%m-%d", errors="coerce")
    if days.hasnans or len(days) < 2:
        return float(not days.hasnans)
    moves, gaps = days.diff()[1:].days, days.sort_values().diff()[1:].days.to_numpy()
    in_order = (moves > 0).all() or (moves < 0).all()
    step = np.median(gaps)
    return min(len(gaps) * step / gaps.sum(), 1) * (2 if in_order else 1) * (0.5 if step > 360 else 1)
