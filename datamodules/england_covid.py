"""Daily COVID-19 cases in 129 regions of England, with each day's movements between them.

From Panagopoulos, Nikolentzos and Vazirgiannis (AAAI 2021), as PyTorch Geometric Temporal ships it.
"""

import json

import numpy as np
import pandas as pd

from zgc_lightning import GraphDataModule, GraphSeries, files


class EnglandCovidDataModule(GraphDataModule):
    """Reads `england-covid/england_covid.json` from the data folder."""

    def load(self) -> GraphSeries:
        """Cases at the nodes, and a weighted graph for each day."""
        path = files.data_dir() / "england-covid" / "england_covid.json"
        data = json.loads(path.read_bytes())
        edges, weights = (data["edge_mapping"][key] for key in ("edge_index", "edge_weight"))
        days = [str(day) for day in range(data["time_periods"])]
        return GraphSeries(
            values=data["y"],
            times=pd.date_range("2020-03-13", periods=len(days), freq="D"),
            feature_names=["cases"],
            snapshots=[(np.transpose(edges[day]), weights[day]) for day in days],
        )
