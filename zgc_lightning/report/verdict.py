"""How a model did on its test span, and what to do about it."""

from dataclasses import dataclass

import pandas as pd

from zgc_lightning.report import text

NARROW, WIDE = 85, 95  # percent of the readings that the 90% intervals hold
SLIGHT = 0.03  # a share of the baseline's error


@dataclass(frozen=True)
class Verdict:
    """On one target, which is named if there are several.

    Attributes:
        target: Its name, or None.
        scores: A row of `comparison.scores`.
        flag: The one by which a command finds the run.
        adaptive: Whether the model's intervals follow its errors.
    """

    target: str | None
    scores: pd.Series
    flag: str
    adaptive: bool

    @property
    def better(self) -> bool:
        """Whether it beats the best baseline by more than chance."""
        return self.scores["difference_high"] < 0

    @property
    def ahead(self) -> bool:
        """Whether its error is lower by enough to matter."""
        return -self.scores["difference"] > SLIGHT * (self.scores["mae"] - self.scores["difference"])

    @property
    def holds(self) -> bool:
        """Whether the intervals hold enough of the readings."""
        return self.scores["coverage"] >= NARROW

    @property
    def tone(self) -> str:
        """The class of its box."""
        return "good" if self.better and self.holds else "bad" if self.scores["difference"] > 0 else "fair"

    @property
    def headline(self) -> str:
        """The model against the best baseline."""
        if self.better:
            return "Better than the best baseline"
        if self.scores["difference_low"] > 0:
            return "Worse than the best baseline"
        return (
            "Ahead of the best baseline, but it may be chance"
            if self.ahead
            else "No better than the best baseline"
        )

    @property
    def sentences(self) -> list[str]:
        """On the error, and on the intervals."""
        coverage = self.scores["coverage"]
        enough = "more than they need, so they are wide" if coverage > WIDE else "they can be trusted"
        held = (
            f"The 90% intervals hold {coverage:.1f}% of the readings: {enough if self.holds else 'too few'}."
        )
        return [text.verdict(self.scores), held]

    @property
    def advice(self) -> list[tuple[str, str]]:
        """Things to do, each with its command if it has one."""
        found = []
        if not self.better and self.ahead:
            found.append(
                (
                    "Test over a longer span before you rely on the gain:",
                    f"zgc backtest {self.flag} --start DATE",
                )
            )
        elif not self.better:
            more = "a longer history, covariates, holidays or a graph"
            found.append((f"Use the baseline, or give the model more to go by: {more}.", ""))
        if not self.holds:
            found.append(("Recalibrate as readings come in:", f"zgc update {self.flag} --input FILE"))
        if not (self.holds or self.adaptive):
            found.append(("For intervals that follow the errors, fit with", "--model.adaptive true"))
        return found
