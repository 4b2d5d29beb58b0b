"""How unusual each step's topology is, judged by the steps before it alone."""

import numpy as np
import pandas as pd

MEMORY = 28  # steps that count as usual
LEAST = 6  # steps before there is a score
UNUSUAL = 3  # a score that stands out


def change_scores(counts: np.ndarray) -> np.ndarray:
    """The root mean square, over the columns of `(steps, counts)`, of the distance from the recent median.

    A distance is in the column's own recent deviations, so about 1 is usual. Counts are compared as square
    roots, whose noise does not grow with them.
    """
    values = pd.DataFrame(np.sqrt(counts))
    distance = values - values.shift().rolling(MEMORY, min_periods=1).median()
    usual = 1.25 * distance.abs().shift().rolling(MEMORY, min_periods=LEAST - 2).mean()
    squares = np.square(distance / np.hypot(usual, 0.25)).mean(axis=1)
    return np.sqrt(squares.where(squares.index >= LEAST, 0).to_numpy())
