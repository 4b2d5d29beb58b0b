"""Daily token networks from a raw list of transfers."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from datamodules.tokens import token_series
from zgc_lightning import Graph, GraphDataModule, GraphSeries, ZgcError
from zgc_lightning.data.series import require_room
from zgc_lightning.errors import require_positive
from zgc_lightning.tables.edges import spelt, split_edges
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.numbers import to_numbers
from zgc_lightning.tables.prices import read_closes
from zgc_lightning.tables.sources import read_tables
from zgc_lightning.tables.table import Table


class TransferDataModule(GraphDataModule):
    """A network for each UTC day, between the addresses most active in the training span.

    Args:
        transfers: Files of from, to, time and amount, with or without a header.
        prices: A file of daily closes. With it the target is the close, and without it each node's degree.
        addresses: How many addresses are kept.
        weight: An edge weighs the number of its transfers that day, or their volume.
        window: Days that a forecast sees.
        horizon: Days that it predicts.
    """

    def __init__(
        self,
        transfers: str | None = None,
        prices: str | None = None,
        addresses: int = 100,
        weight: Literal["count", "volume"] = "count",
        window: int = 7,
        horizon: int = 7,
        **kwargs: Any,
    ) -> None:
        super().__init__(window=window, horizon=horizon, **kwargs)
        require_positive(addresses=addresses)
        self.transfers, self.prices, self.addresses, self.weight = transfers, prices, addresses, weight
        self.inputs = self.inputs or ["degree"]

    def load(self) -> GraphSeries:
        """Weights are divided by the training span's largest, since amounts reach 78 digits."""
        if not self.transfers:
            raise ZgcError("Name the list of transfers with --data.transfers FILE.")
        rows = pd.concat(map(_read_transfers, read_tables(self.transfers, "")), ignore_index=True)
        if self.weight == "volume" and not (rows["amount"] >= 0).all():
            raise ZgcError(f"Each transfer in {self.transfers} needs an amount. Or set --data.weight count.")
        closes = read_closes(self.prices) if self.prices else None
        if closes is not None:
            rows = rows[rows["day"].between(closes.index[0], closes.index[-1])]
        if rows.empty:
            raise ZgcError(
                f"{self.transfers} has no transfers between two "
                f"addresses{' on the days of the prices' * bool(self.prices)}."
            )
        days = pd.date_range(rows["day"].min(), rows["day"].max(), freq="D")
        require_room(len(days), self.addresses)
        held_out = days[0] + pd.Timedelta(days=self.borders(days)[1])

        activity = rows.loc[rows["day"] < held_out, ["from", "to"]].stack().value_counts().sort_index()
        ids = activity.sort_values(ascending=False, kind="stable").index[: self.addresses]
        ends = np.stack([ids.get_indexer(rows[end]) for end in ("from", "to")])
        rows = rows.assign(low=ends.min(0), high=ends.max(0)).query("low >= 0")
        weights = rows.groupby(["day", "low", "high"])["amount"].agg(
            "size" if self.weight == "count" else "sum"
        )
        edges = weights.reset_index(name="weight")
        largest = edges.loc[edges["day"] < held_out, "weight"].max()
        edges["weight"] = (edges["weight"] / (largest if largest > 0 else 1)).clip(upper=1e12)
        by_day = {
            day: Graph.from_edges(group[["low", "high"]].T, group["weight"])
            for day, group in edges.groupby("day")
        }
        return token_series(
            [by_day.get(day) or Graph.from_edges([]) for day in days], days, ids.tolist(), closes, "close"
        )


def _read_transfers(table: Table) -> pd.DataFrame:
    """The transfers between two different addresses."""
    edges = split_edges(table, TableFormat())
    amount = edges.rest.find("amount", "value") or next(iter(edges.rest.columns), None)
    if not isinstance(edges.times, pd.DatetimeIndex) or amount is None:
        raise ZgcError(f"{table.name} needs the four columns from, to, time and amount.")
    rows = pd.DataFrame({"from": spelt(edges.sources), "to": spelt(edges.targets)})
    rows["day"] = (edges.times.tz_convert(None) if edges.times.tz else edges.times).normalize()
    rows["amount"] = to_numbers(edges.rest.select([amount]), edges.form)[0][:, 0]
    return rows[rows["from"] != rows["to"]]
