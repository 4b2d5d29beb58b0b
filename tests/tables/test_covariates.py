"""Tables of covariates and of holidays."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from datamodules.table import TableDataModule
from tests.tables.samples import NAMES, D, H, T
from zgc_lightning import ZgcError
from zgc_lightning.tables.series import SeriesReader


def read(readings=H, **given):
    """The one covariate, with its words in place of their numbers."""
    (found,) = SeriesReader().read(readings, **given).covariates.values()
    return found.values if found.categories is None else np.array(found.categories)[found.values.astype(int)]


def test_a_wide_table_of_categories_or_of_some_sensors():
    offers = pd.DataFrame({"north": ["a", "b"] * 36, "south": ["b", "a"] * 36, "west": "c"}, T)
    np.testing.assert_array_equal(read(past=offers), offers)
    np.testing.assert_array_equal(read(past=H[NAMES[:2]]), H.assign(west=np.nan))


def test_finer_numbers_are_averaged_over_each_step():
    found = read(D, past=pd.DataFrame({"warmth": np.arange(72.0)}, T))
    np.testing.assert_array_equal(found[:4, 0], [11.5, 35.5, 59.5, np.nan])


@pytest.mark.parametrize(
    ("cells", "right"),
    [
        (["True", "FALSE"] * 36, [1, 0] * 36),
        (["0"] * 70 + ["a", "b"], ["0"] * 70 + ["a", "b"]),
        (["rain", "Rain", "sun."] + ["sun"] * 69, ["rain"] * 2 + ["sun."] * 70),
    ],
)
def test_words_in_a_file(cells, right):
    pd.DataFrame({"kind": cells}, T).to_csv("kinds.csv")
    assert read(past="kinds.csv")[:, 0].tolist() == right


def test_static_covariates_find_their_sensors():
    sizes = pd.DataFrame({"size": [3.5, 1.5, 2.5]}, [30, 10, 20])
    assert read(H.set_axis([10, 20, 30], axis=1), static=sizes).tolist() == [[1.5, 2.5, 3.5]]
    Path("sizes.csv").write_text("About,\nsensor,size\n,m\nWEST,3\nnorth,1\nsouth,2\nTotal,6\n")
    assert read(static="sizes.csv").tolist() == [[1, 2, 3]]
    Path("sizes.csv").write_text("sensor,size\nnorth,1\nsouth,2\nwest,about 3\n")
    with pytest.raises(ZgcError, match="'about 3' in column 'size'"):
        read(static="sizes.csv")


@pytest.mark.parametrize("text", ["name;date\nMay;01.05.2024\nYule;25.12.2024\n", "2024-05-01\n2024-12-25\n"])
def test_holidays_from_a_file(text):
    Path("days.csv").write_text(text)
    assert TableDataModule(holidays="days.csv").holidays == ["2024-05-01", "2024-12-25"]
