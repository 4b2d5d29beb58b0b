"""Numbers that stand for "missing", such as -9999."""

from collections.abc import Sequence

import numpy as np

from zgc_lightning.tables.format import TableFormat

type Code = tuple[float, str, str | None]  # the value, the feature, and the sensor or None for all

_NINES = [float("9" * whole + "." + "9" * part) for whole in range(2, 10) for part in range(4)]
_NINES += [255, 32767, 32768, 65535, 2**31 - 1, 2**32 - 1, 1e20, 1e30, 9.96921e36]
TELLING = np.array(_NINES + [-value for value in _NINES], np.float32)


def without_codes(
    values: np.ndarray, sensors: Sequence[str], features: Sequence[str], form: TableFormat
) -> tuple[np.ndarray, tuple[Code, ...], list[str]]:
    """Blank the codes in `(time, sensors, features)`: those named, those known, and those plain to see.

    Returns the values, which are changed in place if they are writeable, the codes now known, and notes.
    """
    named = [value for value in form.missing_values or [] if not isinstance(value, str)]
    codes: list[Code] = list(form.codes)
    counts: dict[float, int] = {}
    columns: dict[str | None, int | slice] = {None: slice(None)}
    columns.update(zip(sensors, range(len(sensors)), strict=True))

    def blank(value: float, feature: str, sensor: str | None) -> None:
        nonlocal values
        if feature in features and sensor in columns:
            cells = np.s_[:, columns[sensor], features.index(feature)]
            if (hits := values[cells] == np.float32(value)).any():
                values = values if values.flags.writeable else values.copy()
                values[cells][hits] = np.nan
                counts[value] = counts.get(value, 0) + int(hits.sum())

    for code in codes + [(value, feature, None) for value in named for feature in features]:
        blank(*code)
    for place, feature in enumerate(features if form.missing_values != [] else []):
        while found := _find(values[..., place], sensors):
            for value, sensor in found:
                codes.append((value, feature, sensor))
                blank(*codes[-1])
    notes = [
        f"{count:,} cell{'s' * (count > 1)} of {value:g} (a code for missing)"
        for value, count in counts.items()
    ]
    return values, tuple(codes), notes


def _find(values: np.ndarray, sensors: Sequence[str]) -> list[tuple[float, str | None]]:
    """A code at either end of all readings, or else those at the ends of single sensors' readings."""
    ends = np.stack([np.fmin.reduce(values), np.fmax.reduce(values)])
    for value in (np.fmin.reduce(ends[0]), np.fmax.reduce(ends[1])):
        least = 1 if value < -900 or 900 < value < 1e7 else 2  # in float32, 999999999 is any wild 1e9
        if _may_be_code(value) and _stands_apart(value, values, ends, least):
            return [(float(str(value)), None)]
    return [
        (float(str(ends[side, sensor])), sensors[sensor])
        for side, sensor in np.argwhere(np.isin(ends, TELLING))
        if _stands_apart(ends[side, sensor], values[:, sensor], ends[:, sensor], least=3)
    ]


def _may_be_code(value: np.floating) -> bool:
    if value < 0 and (value < -900 or value % 100 == 0 or value in (-1, -9)):
        return True
    return value in TELLING or bool(value > 1e19)


def _stands_apart(value: np.floating, values: np.ndarray, ends: np.ndarray, least: int) -> bool:
    """Whether a value recurs far outside the range of the rest, or alone below a floor of zero."""
    sample = values[:: max(values.size // 10**6, 1)]
    rest = np.concatenate([sample.ravel(), ends.ravel()])
    rest = np.unique(
        rest[~np.isnan(rest) & (rest != value) & ~(np.isin(rest, TELLING) & (rest * np.sign(value) < 0))]
    )
    inner = rest[~np.isin(rest, TELLING)] if value < 0 else rest  # -9999 may stand beside -999
    if len(inner) < (2 if value < -900 and value in TELLING else 5) or inner[0] < value < inner[-1]:
        return False
    if (values == value).sum() < (least if value in TELLING else 3):
        return False
    gap = min(abs(value - inner[0]), abs(value - inner[-1]))
    below_floor = value < 0 <= inner[0] and gap > 2 * (inner[:10][-1] - inner[0])
    return bool(below_floor or gap > (inner[-1] - inner[0]) * (2 if abs(value) > 900 else 3))
