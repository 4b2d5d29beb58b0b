"""Clean tables, and their comparison with what is read."""

import numpy as np
import pandas as pd

from datamodules.table import TableDataModule
from tests.helpers import long, readings

NAMES = ["north", "south", "west"]


def clean(freq="h", start="2024-03-13", steps=72):
    return (20 * readings(steps, NAMES, start, freq)).round().astype(int)


H, D, W, M = clean(), clean("D"), clean("7D", "2023-01-02"), clean("MS", "2018-01-01")
L, CSV, T = long(H), H.to_csv(), H.index
GAPS = H.mask(np.random.default_rng(0).random(H.shape) < 0.2)


def timed(table, **columns):
    return pd.concat(
        [
            pd.DataFrame({name: np.asarray(cells) for name, cells in columns.items()}),
            table.reset_index(drop=True),
        ],
        axis=1,
    ).to_csv(index=False)


def jitter(times):
    return times + pd.to_timedelta(np.random.default_rng(0).integers(-4, 5, len(times)), "s")


def read(readings="in.csv", **options):
    series = TableDataModule(readings, **options).load()
    assert series.values.shape[2] == 1
    return pd.DataFrame(
        series.values[..., 0],
        None if series.times is None else series.times.tz_localize(None),
        series.node_ids,
    )


def assert_reads(right, *args, **options):
    found = read(*args, **options)
    assert (found.index.tolist(), list(found)) == (right.index.tolist(), list(right))
    np.testing.assert_array_equal(found, right)
