"""A simulated road network, for trying zgc with no download. None of it is real traffic."""

from typing import Any

import numpy as np
import pandas as pd

from zgc_lightning import GraphDataModule, GraphSeries
from zgc_lightning.errors import require_positive


class DemoDataModule(GraphDataModule):
    """SIMULATED speeds on a grid of streets, with rush hours and jams that spread.

    Args:
        days: The length of the series, at 10 minutes.
        rows: The rows of the grid.
        columns: The columns of the grid.
    """

    def __init__(self, days: int = 21, rows: int = 4, columns: int = 6, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require_positive(days=days, rows=rows, columns=columns)
        self.days, self.rows, self.columns = days, rows, columns

    def load(self) -> GraphSeries:
        """Run the simulation, which is the same every time."""
        random, nodes = np.random.default_rng(0), self.rows * self.columns
        places = np.indices((self.rows, self.columns)).reshape(2, -1).T
        streets = (abs(places[:, None] - places).sum(-1) == 1).astype(float)
        towards = streets / streets.sum(1, keepdims=True).clip(1)

        times = pd.date_range("2024-01-01", periods=144 * self.days, freq="10min")
        hour = (times.hour + times.minute / 60).to_numpy()[:, None]
        morning, evening = random.uniform(0.1, 0.5, (2, nodes))
        rush = morning * np.exp(-((hour - 8) ** 2) / 2) + evening * np.exp(-((hour - 17.5) ** 2) / 3)
        rush *= np.where(times.day_of_week < 5, 1, 0.3)[:, None]

        jams = (random.random(rush.shape) < 0.001 + 0.01 * rush) * 1.5  # incidents
        for step in range(1, len(times)):
            jams[step] += 0.7 * jams[step - 1] + 0.22 * towards @ jams[step - 1]
        speed = random.uniform(50, 70, nodes) * np.exp(-rush - jams) + random.normal(0, 1, rush.shape)
        return GraphSeries(
            speed.clip(1),
            times,
            node_ids=[f"simulated-{node:02}" for node in range(nodes)],
            feature_names=["simulated speed"],
            graph=streets,
        )
