"""What is known beside the readings: weather, prices, a sensor's kind."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from zgc_lightning.errors import ZgcError, some, warn

type Kind = Literal["past", "future", "static"]
MOST_CATEGORIES = 64


@dataclass(frozen=True)
class Covariate:
    """`values` is `(time, nodes)`, with 1 for an axis along which it is the same, and NaN where unknown.

    With `categories`, a value is the number of a category. A `future` one may run past the readings.
    """

    kind: Kind
    values: np.ndarray
    categories: list[str] | None = None

    @classmethod
    def of(cls, given: Any, kind: Kind, name: str, steps: int, nodes: int) -> Covariate:
        """Check numbers or words of shape `(time,)` or `(time, nodes)`, or `(nodes,)` if static."""
        if isinstance(given, cls):
            return given
        array, categories = np.asarray(given), None
        if array.dtype.kind not in "biuf" or isinstance(getattr(given, "dtype", None), pd.CategoricalDtype):
            codes, words = pd.factorize(array.ravel())
            array, categories = np.where(codes < 0, np.nan, codes).reshape(array.shape), list(map(str, words))
        if kind == "static":
            fits, wanted = array.shape == (nodes,), f"({nodes},)"
        else:
            long_enough = array.ndim in (1, 2) and (
                len(array) == steps or (kind == "future" and len(array) > steps)
            )
            fits, wanted = (
                long_enough and array.shape[1:] in ((), (1,), (nodes,)),
                f"({steps},) or ({steps}, {nodes})",
            )
        if not fits or np.isinf(array).any():
            raise ZgcError(
                f"The {kind} covariate {name!r} must be finite and of shape {wanted}, not {array.shape}."
            )
        return cls(
            kind, array.astype(np.float32).reshape(1 if kind == "static" else len(array), -1), categories
        )

    def at_nodes(self, order: np.ndarray) -> Self:
        """For the nodes in another order, in which -1 is a node without values."""
        if self.values.shape[1] == 1 and self.kind != "static":
            return self
        return replace(self, values=np.where(order < 0, np.float32(np.nan), self.values[:, order]))


@dataclass(frozen=True)
class Encoding:
    """How a covariate becomes channels: a number is standardised, and each category gets its own."""

    name: str
    kind: Kind
    categories: list[str] | None = None
    mean: float = 0.0
    scale: float = 1.0
    values: list[float] | None = None  # of a static one, as `numbers` gives them

    @classmethod
    def fitted(cls, name: str, covariate: Covariate, rows: int) -> Self:
        """From the first rows. The rarest of many categories share the channels' zero."""
        seen = covariate.values[:rows]
        seen = seen[:: max(seen.size // 10**7, 1)]
        seen = seen[~np.isnan(seen)]
        if not len(seen):
            raise ZgcError(
                f"The {covariate.kind} covariate {name!r} has no values in the training span. Check its "
                "times and sensors, or leave it out."
            )
        if covariate.categories is not None:
            counts = pd.Series(np.array(covariate.categories)[seen.astype(int)]).value_counts().sort_index()
            return cls(name, covariate.kind, sorted(counts.nlargest(MOST_CATEGORIES).index)).keeping(
                covariate
            )
        low, high = np.quantile(seen, [0.001, 0.999], method="nearest")
        tame = seen.clip(low, high) if low < high else seen
        return cls(
            name, covariate.kind, None, float(tame.mean(dtype=float)), float(tame.std(dtype=float)) or 1.0
        ).keeping(covariate)

    def keeping(self, covariate: Covariate) -> Self:
        """With a static covariate's values, so that a forecast need not be given them."""
        return replace(self, values=self.numbers(covariate)[0].tolist()) if self.kind == "static" else self

    def static(self) -> Covariate:
        """The values that were kept."""
        numbers = np.array([self.values], np.float32)
        if self.categories is None:
            return Covariate("static", numbers * np.float32(self.scale) + np.float32(self.mean))
        return Covariate("static", np.where(numbers < 0, np.float32(np.nan), numbers), self.categories)

    def merged(self, parts: list[Covariate]) -> Covariate:
        """One covariate from several tables of it. The first that has a value gives it."""
        if self.categories is not None:
            for part in parts:
                if len(self.categories) < MOST_CATEGORIES and (self.numbers(part) == -1).any():
                    new = sorted(set(part.categories or ["a number"]) - set(self.categories))
                    warn(
                        f"The fit has not met {some(new)} in the covariate {self.name!r}, and cannot know "
                        "its effect."
                    )
            parts = [
                Covariate(part.kind, self.numbers(part) % (self.channels + 1), [*self.categories, ""])
                for part in parts
            ]
        if len(parts) == 1:
            return parts[0]
        values = np.full(np.max([part.values.shape for part in parts], 0).tolist(), np.nan, np.float32)
        for part in reversed(parts):
            np.copyto(values[: len(part.values)], part.values, where=~np.isnan(part.values))
        return replace(parts[0], values=values)

    @property
    def channels(self) -> int:
        """How many channels it takes."""
        return 1 if self.categories is None else len(self.categories)

    def numbers(self, covariate: Covariate) -> np.ndarray:
        """Standardised values, or the number of each category's channel: -1 if it has none."""
        if self.categories is None:
            if covariate.categories is not None:
                raise ZgcError(f"The covariate {self.name!r} held numbers in the fit, and now holds words.")
            return ((covariate.values - np.float32(self.mean)) / np.float32(self.scale)).clip(-20, 20)
        values, words = covariate.values, covariate.categories
        if words is None:  # as when a file has only the categories that look like numbers
            codes, numbers = pd.factorize(values.ravel())
            values, words = (
                np.where(codes < 0, np.nan, codes).reshape(values.shape),
                [f"{one:g}" for one in numbers],
            )
        channel = np.append(pd.Index(self.categories).get_indexer(words), np.nan).astype(np.float32)
        return channel[np.nan_to_num(values, nan=-1).astype(int)]


def collect(steps: int, nodes: int, **kinds: Mapping[str, Any] | None) -> dict[str, Covariate]:
    """All kinds of covariates, checked, by name."""
    found: dict[str, Covariate] = {}
    for kind, given in kinds.items():
        for name, values in [] if given is None else given.items():
            if str(name) in found:
                raise ZgcError(f"Two covariates are named {name!r}. Rename one.")
            found[str(name)] = Covariate.of(values, kind, name, steps, nodes)  # type: ignore[arg-type]
    return found
