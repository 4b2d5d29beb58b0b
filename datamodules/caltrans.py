"""Raw 5-minute station files and their metadata, as Caltrans PeMS exports them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zgc_lightning import Graph, GraphDataModule, GraphSeries, ZgcError, limits
from zgc_lightning.tables.cells import (
    TableFormat,
    as_table,
    expand,
    find_column,
    read_table,
    without_empty_rows,
)
from zgc_lightning.tables.numbers import to_numbers
from zgc_lightning.tables.readings import to_readings

COLUMNS = {0: "time", 1: "station", 5: "lane type", 8: "observed", 9: "flow", 10: "occupancy", 11: "speed"}
FEATURES = ["flow", "occupancy", "speed"]


class CaltransDataModule(GraphDataModule):
    """Flow, occupancy and speed by station. Rows that the agency imputed count as missing.

    Args:
        readings: The `dNN_text_station_5min_*.txt[.gz]` files: a glob pattern, a folder or a list.
        metadata: The `dNN_text_meta_*.txt` file. It links each station with the next on its
            freeway and direction. Without it, the graph comes from correlations.
        lane_types: The kinds of station to keep; the default is ML, the mainline.
        least_observed: A row with no more than this percentage observed is missing.
    """

    def __init__(
        self,
        readings: str | list[str] | None = None,
        metadata: str | None = None,
        lane_types: list[str] | None = None,
        least_observed: float = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.readings, self.metadata, self.least_observed = readings, metadata, least_observed
        self.lane_types, self.targets = lane_types or ["ML"], self.targets or ["flow"]

    def load(self) -> GraphSeries:
        """Join the days, in Pacific time."""
        if not self.readings:
            raise ZgcError("Name the station files with --data.readings 'FOLDER/d04_text_station_5min_*'.")
        paths = [path for path in expand(self.readings) if "_meta_" not in path.name]
        form = TableFormat(timezone="America/Los_Angeles", frequency="5min", day_first=False)
        readings = to_readings([self._read_day(path) for path in paths], form)
        graph = self._freeways(expand(self.metadata)[0], readings.sensors) if self.metadata else None
        return GraphSeries(readings.values, readings.times, readings.sensors, FEATURES, graph)

    def _read_day(self, path: Path) -> pd.DataFrame:
        limits.require_at_most(
            path.stat().st_size, limits.FILE_BYTES, f"bytes in {path}", "Export one day a file."
        )
        try:  # the per-lane columns that follow vary in number
            rows = pd.read_csv(
                path,
                header=None,
                usecols=list(COLUMNS),
                dtype={0: "str", 1: "str", 5: "str"},
                skipinitialspace=True,
            )
            rows = rows.rename(columns=COLUMNS).astype(dict.fromkeys(["observed", *FEATURES], float))
        except (ValueError, EOFError) as error:
            raise ZgcError(
                f"{path} is not a PeMS 5-minute station file ({error}). Use it as it was exported."
            ) from None
        rows = rows[rows["lane type"].str.strip().str.upper().isin(self.lane_types)]
        rows.loc[~(rows["observed"] > self.least_observed), FEATURES] = np.nan
        return as_table(rows[["time", "station", *FEATURES]], str(path))

    def _freeways(self, path: Path, stations: list[str]) -> Graph:
        table = without_empty_rows(read_table(path))
        columns = [find_column(table, [name]) for name in ("ID", "Fwy", "Dir", "Abs_PM")]
        if None in columns:
            raise ZgcError(
                f"{path} is not a PeMS metadata file: it needs the columns ID, Fwy, Dir and Abs_PM."
            )
        places = table[columns[1:3]].assign(
            node=pd.Index(stations).get_indexer(table[columns[0]]),
            mile=to_numbers(table[columns[3:]], TableFormat())[:, 0],
        )
        places = places[places["node"] >= 0].dropna().sort_values(["mile", "node"])
        if places.empty:
            raise ZgcError(
                f"{path} lists none of the stations in the readings. Use the metadata of their district."
            )
        before = places.groupby(columns[1:3])[["node", "mile"]].shift().dropna()
        after = places.loc[before.index]
        roads = np.stack([before["node"], after["node"]])
        return Graph.from_distances(
            np.hstack([roads, roads[::-1]]), np.tile(after["mile"] - before["mile"], 2), threshold=0
        )
