import numpy as np
import pandas as pd
import pytest

from zgc_lightning.report.figures import layout
from zgc_lightning.report.verdict import Verdict


@pytest.mark.parametrize(
    ("difference", "half", "coverage", "headline", "commands"),
    [
        (-2, 1, 90, "Better than", []),
        (-2, 1, 70, "Better than", ["zgc update --name a --input FILE"]),
        (-2, 3, 90, "Ahead of", ["zgc backtest --name a --start DATE"]),
        (-2, np.nan, 90, "Ahead of", ["zgc backtest --name a --start DATE"]),
        (-0.1, 1, 90, "No better than", [""]),
        (2, 1, 90, "Worse than", [""]),
    ],
)
def test_a_verdict_claims_no_more_than_its_interval_allows(difference, half, coverage, headline, commands):
    ends = {"difference_low": difference - half, "difference_high": difference + half}
    scores = pd.Series({"mae": 10, "difference": difference, "coverage": coverage} | ends)
    verdict = Verdict(None, scores, "--name a", adaptive=True)
    assert verdict.headline.startswith(headline)
    assert [command for _, command in verdict.advice] == commands


def test_the_lines_of_a_network_are_drawn_apart():
    ends = np.arange(1, 61)
    places = layout(np.array([np.where(ends % 10 == 1, 0, ends - 1), ends]), 61)  # six lines from one hub
    distances = np.linalg.norm(places[:, None] - places, axis=2)[np.triu_indices(61, 1)]
    assert distances.min() > distances.max() / 100
