"""The Ethereum token networks that were published with Z-GCNETs, and their prices."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from zgc_lightning import Graph, GraphDataModule, GraphSeries, ZgcError, files
from zgc_lightning.data.download import Remote, fetch, fetch_all
from zgc_lightning.tables.prices import read_closes

SOURCE = "Z-GCNETs/Z-GCNETs/e55e12466eba3f98562b9992319172422c4d09e6/token_datasets"
NODES = 100


class Token(NamedTuple):
    """The names of a token's daily files, their span, and checksums."""

    day_file: str
    start: str
    days: int
    prices_blob: str
    networks_checksum: str


TOKENS = {
    "bytom": Token(
        "W_Bytom{}.txt",
        "2017-07-27",
        285,
        "7cf720122480cc47a5e3be51154c9c8e21a97717",
        "911d87bc8c734e6d54878b3ce1ae9132c6e4cfeb",
    ),
    "decentraland": Token(
        "W_decentraland_{}.txt",
        "2017-10-14",
        206,
        "b790bc14d69b5be18902398b7bc92e538b4f017f",
        "fec6f91d9a886e118c7e884e5ce50842349f9ced",
    ),
}


class TokenDataModule(GraphDataModule):
    """A network of transfers between 100 addresses for each day. A node's input is its degree.

    Args:
        name: The token.
        target: The closing price, or each node's degree.
        window: Days that a forecast sees.
        horizon: Days that it predicts.
    """

    def __init__(
        self,
        name: Literal["bytom", "decentraland"] = "bytom",
        target: Literal["close", "degree"] = "close",
        window: int = 7,
        horizon: int = 7,
        **kwargs: Any,
    ) -> None:
        super().__init__(window=window, horizon=horizon, **kwargs)
        self.token, self.target, self.inputs = TOKENS[name], target, self.inputs or ["degree"]
        folder = f"token_networks/{name.title()}/EdgeList_W"
        self.day_files = [f"{folder}/{self.token.day_file.format(day + 1)}" for day in range(self.token.days)]
        self.price_file = f"prices_closed/{name.title()}.txt"

    def download(self) -> None:
        """Fetch the files that are not there."""
        root = files.data_dir() / "tokens"
        fetch(Remote(f"{SOURCE}/{self.price_file}", self.token.prices_blob), root / self.price_file)
        fetch_all(
            {root / name: Remote(f"{SOURCE}/{name}", None) for name in self.day_files},
            self.token.networks_checksum,
        )

    def load(self) -> GraphSeries:
        """The days that have both a network and a price."""
        root = files.data_dir() / "tokens"
        days = pd.date_range(self.token.start, periods=self.token.days, freq="D")
        closes = read_closes(root / self.price_file, day_first=False)
        graphs = [read_day(root / name) for name in self.day_files]
        return token_series(graphs, days, [str(node + 1) for node in range(NODES)], closes, self.target)


def token_series(
    graphs: list[Graph], days: pd.DatetimeIndex, ids: list[str], closes: pd.Series | None, target: str
) -> GraphSeries:
    """Each node's degree and summed weight by day, joined by date with the prices if there are any."""
    if closes is not None:
        shared = days.slice_indexer(closes.index[0], closes.index[-1])
        days, graphs = days[shared], graphs[shared]
        if days.empty:
            raise ZgcError(
                f"The prices, from {closes.index[0]:%F} to {closes.index[-1]:%F}, share no day with the "
                "networks."
            )
    values = np.zeros((len(days), len(ids), 2))
    for day, graph in zip(values, graphs, strict=True):
        day[:, 0] = np.bincount(
            np.unique(np.sort(graph.edge_index, axis=0), axis=1).ravel(), minlength=len(ids)
        )
        day[:, 1] = np.bincount(graph.edge_index.ravel(), np.tile(graph.edge_weight, 2), len(ids))
    price = closes.reindex(days) if closes is not None and target == "close" else None
    return GraphSeries(
        values, days, ids, ["degree", "strength"], snapshots=graphs, target=price, target_name="close"
    )


def read_day(path: Path) -> Graph:
    """One published day: lines of `from to weight`, with nodes numbered from 1."""
    try:
        rows = np.array(
            [line.split() for line in path.read_text("utf-8-sig").splitlines() if line.strip()], float
        )
        rows = rows.reshape(len(rows), 3)
        return Graph.of((rows[:, :2].T - 1, rows[:, 2]), NODES)
    except ValueError as error:
        raise ZgcError(
            f"{path} is not lines of `from to weight` ({error}). Delete it, and it is downloaded again."
        ) from None
