"""What an experiment found, with an interval, as a row of the table."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from benchmarks.timing import header, row

SEEDS = range(5)
ARMS = "Without", "Cheap statistics", "Shuffled topology", "Topology"
WITHOUT, CHEAP, SHUFFLED, TOPOLOGY = ARMS
RESAMPLES = 2000


@dataclass(frozen=True)
class Outcome:
    """Each arm's `(seeds, cases)` losses; or, with the cases' `labels`, its scores, which are judged by AUC.

    Cases that are less than `block` apart may depend on each other.
    """

    name: str
    measure: str
    arms: dict[str, np.ndarray]
    block: int = 1
    labels: np.ndarray | None = None

    def value(self, arm: str, seeds: np.ndarray, cases: np.ndarray) -> float:
        """The measure over some seeds and cases."""
        values = self.arms[arm][np.ix_(seeds, cases)]
        if self.labels is None:
            return values.mean()
        ranks, true = rankdata(values, axis=1), self.labels[cases]
        return (ranks[:, true].mean() - ranks[:, ~true].mean()) / len(cases) + 0.5

    def gains(self, seeds: np.ndarray, cases: np.ndarray) -> np.ndarray:
        """How much better topology is than each control."""
        controls = np.array([self.value(arm, seeds, cases) for arm in self.arms if arm != TOPOLOGY])
        return (controls - self.value(TOPOLOGY, seeds, cases)) * (1 if self.labels is None else -1)

    def resample(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Seeds, and circular blocks of cases, drawn with replacement."""
        seeds, cases = self.arms[TOPOLOGY].shape
        starts = random.integers(cases, size=(-(-cases // self.block), 1))
        return random.integers(seeds, size=seeds), (starts + np.arange(self.block)).ravel()[:cases] % cases

    def cells(self) -> list[str]:
        """Topology helps if it beats every control, each by a 95% interval that lies above 0."""
        everything, random = tuple(map(np.arange, self.arms[TOPOLOGY].shape)), np.random.default_rng(0)
        gains = self.gains(*everything)
        resampled = [self.gains(*self.resample(random)) for _ in range(RESAMPLES)]
        (low, high), best = np.quantile(resampled, [0.025, 0.975], axis=0), gains.argmin()
        return [
            self.name,
            self.measure,
            *[f"{self.value(arm, *everything):.3f}" if arm in self.arms else "" for arm in ARMS],
            f"{gains[best]:+.3f} ({low[best]:+.3f} to {high[best]:+.3f})",
            "**helps**" if (low > 0).all() else "worse" if (high < 0).any() else "no clear gain",
        ]


def table(outcomes: Iterable[Outcome]) -> None:
    """Print each row as it is ready."""
    header("Where topology helps", "Test", "Measure", *ARMS, "Gain over the best control", "Verdict")
    for outcome in outcomes:
        row(*outcome.cells())
