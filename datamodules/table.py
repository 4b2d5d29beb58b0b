"""Your own tables."""

from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from zgc_lightning import GraphDataModule, GraphSeries, ZgcError
from zgc_lightning.tables.days import read_days
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.graphs import GraphFormat, GraphValues
from zgc_lightning.tables.paths import TABLES
from zgc_lightning.tables.series import SeriesReader

Files = str | list[str] | None


class TableDataModule(GraphDataModule):
    """Readings in wide or long tables, a graph of any kind or none, and covariates.

    Args:
        readings: A file, a folder or a glob pattern, or a list of them.
        graph: An edge list, a dated edge list, a matrix or coordinates. The default is a graph of
            the correlations in the training span.
        time_column: The column of times, if its name is not a usual one.
        sensor_column: A long table's column of sensor ids, if it cannot be found. `file` is the file's name.
        timezone: The zone of the times, such as Europe/Berlin.
        start: The time of the first row, if there is no time column.
        frequency: The step, such as 5min. The default is the most common one.
        day_first: Whether 01/02/2024 is in February, if the file does not make it clear.
        decimal: The decimal mark, if the file does not make it clear.
        zero_is_missing: Whether a zero stands for a missing reading.
        graph_values: What the graph's values are, if the file does not say.
        kernel_width: The width of the Gaussian kernel on distances, in their unit.
        kernel_threshold: The least weight that the kernel keeps.
        year_first: Whether 24-03-01 is in 2024, if the file does not make it clear.
        encoding: That of text files, if it is not UTF-8, UTF-16 or Windows-1252.
        missing_values: Numbers and words that stand for a missing reading. With [], none is looked for.
        past_covariates: Files of a time, perhaps a sensor, and values; or names of the readings' columns.
        future_covariates: Likewise, for those that are known over the horizon.
        static_covariates: Files of a sensor and values, or names of the readings' columns.
    """

    wants_final: ClassVar[bool] = True

    def __init__(
        self,
        readings: Files = None,
        graph: Files = None,
        time_column: str | None = None,
        sensor_column: str | None = None,
        timezone: str | None = None,
        start: str | None = None,
        frequency: str | None = None,
        day_first: bool | None = None,
        decimal: Literal[".", ","] | None = None,
        zero_is_missing: bool = False,
        graph_values: GraphValues | None = None,
        kernel_width: float | None = None,
        kernel_threshold: float = 0.1,
        year_first: bool | None = None,
        encoding: str | None = None,
        missing_values: list[float | str] | float | None = None,
        past_covariates: Files = None,
        future_covariates: Files = None,
        static_covariates: Files = None,
        **kwargs: Any,
    ) -> None:
        codes: Any = [missing_values] if isinstance(missing_values, float | int) else missing_values
        form = TableFormat(time_column, sensor_column, timezone, start, frequency, day_first, decimal)
        form = replace(form, year_first=year_first, encoding=encoding, missing_values=codes)
        if isinstance(days := kwargs.get("holidays"), str) and Path(days).suffix.lower() in TABLES:
            kwargs["holidays"] = read_days(days, form)
        super().__init__(**kwargs)
        self.readings: Any = readings
        self.graph, self.form, self.zero_is_missing = graph, form, zero_is_missing
        self.past_covariates, self.future_covariates = past_covariates, future_covariates
        self.static_covariates = static_covariates
        self.meaning = GraphFormat(graph_values, kernel_width, kernel_threshold, self.neighbours)

    def load(self) -> GraphSeries:
        """Read the tables. What a checkpoint's files showed of their format settles what these leave open."""
        if self.readings is None or (isinstance(self.readings, str | list) and not self.readings):
            raise ZgcError("Name your readings with --data.readings FILE.")
        fitted, known = self.fitted, self.fitted.file_format if self.fitted else {}
        wanted = self.inputs and list(
            dict.fromkeys(self.inputs + (self.targets or []) + (self.topology.features or []))
        )
        meaning = replace(self.meaning, matrix_values=known.get("graph", {}).get("matrix_values"))
        reader = SeriesReader(self.form, meaning, known, wanted or (fitted.features if fitted else None))
        covariates = {
            "past": self.past_covariates,
            "future": self.future_covariates,
            "static": self.static_covariates,
        }
        series = reader.read(self.readings, self.graph, self.zero_is_missing, **covariates)
        if fitted and set(fitted.node_ids) == set(series.node_ids):
            series = series.with_nodes(fitted.node_ids)
        if not any(one.kind == "future" for one in series.covariates.values()):
            return series
        empty = np.isnan(series.values).all((1, 2))  # rows at the end may hold only future covariates
        return series.rows(0, len(series) - int(empty[::-1].argmin()))
