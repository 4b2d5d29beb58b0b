import numpy as np
import pytest

from tests.helpers import fitted, readings
from zgc_lightning.model import memory


@pytest.mark.parametrize(("gap", "earlier"), [(0, 50), (20, 70), (500, 100)])
def test_a_large_network_gets_few_earlier_rows(gap, earlier, monkeypatch):
    monkeypatch.setattr(memory, "MOST_CELLS", 50 * 4)
    table = readings(1000)
    model = fitted(table[:400])
    recent = model.read(table[400 + gap :][:30])
    series = model.model.memory.before(recent, model.schema, model.model.reach(recent))
    assert len(series) == earlier + 30
    if gap < 50:
        np.testing.assert_allclose(series.values[:50, :, 0], table[350:400], 1e-6)
