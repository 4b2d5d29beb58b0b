"""Raw 5-minute station files and their metadata, as Caltrans PeMS exports them."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from zgc_lightning import Graph, GraphDataModule, GraphSeries, ZgcError, limits
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.numbers import to_numbers
from zgc_lightning.tables.parts import Wanted
from zgc_lightning.tables.paths import expand
from zgc_lightning.tables.readings import to_readings
from zgc_lightning.tables.sources import read_tables
from zgc_lightning.tables.table import Table, from_frame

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

    wants_final: ClassVar[bool] = True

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
        form = TableFormat(
            timezone="America/Los_Angeles", frequency="5min", day_first=False, missing_values=[]
        )
        readings = to_readings(map(self._read_day, paths), form, Wanted(FEATURES))
        graph = self._freeways(self.metadata, readings.sensors.tolist()) if self.metadata else None
        return GraphSeries(readings.values, readings.times, readings.sensors, FEATURES, graph)

    def _read_day(self, path: Path) -> Table:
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
        return from_frame(rows[["time", "station", *FEATURES]], str(path))

    def _freeways(self, path: str, stations: list[str]) -> Graph:
        """Of several files, the last that lists a station places it."""
        frames = []
        for cells in read_tables(path, ""):
            table = cells.without_empty_rows().with_header()
            columns = [column for column in map(table.find, ("ID", "Fwy", "Dir", "Abs_PM")) if column]
            if len(columns) < 4:
                raise ZgcError(
                    f"{table.name} is not a PeMS metadata file: it needs the columns ID, Fwy, Dir and Abs_PM."
                )
            frames.append(
                table.select(columns[1:3])
                .named(["freeway", "direction"])
                .cells.assign(
                    node=pd.Index(stations).get_indexer(table[columns[0]]),
                    mile=to_numbers(table.select(columns[3:]), TableFormat(decimal="."))[0][:, 0],
                )
            )
        places = pd.concat(frames, ignore_index=True).drop_duplicates("node", keep="last")
        places = places[places["node"] >= 0].dropna().sort_values(["mile", "node"])
        if places.empty:
            raise ZgcError(
                f"{path} lists none of the stations in the readings. Use the metadata of their district."
            )
        before = places.groupby(["freeway", "direction"])[["node", "mile"]].shift().dropna()
        after = places.loc[before.index]
        roads = np.stack([before["node"], after["node"]])
        return Graph.from_distances(
            np.hstack([roads, roads[::-1]]), np.tile(after["mile"] - before["mile"], 2), threshold=0
        )
