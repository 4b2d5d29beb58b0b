"""Your own CSV or Parquet files."""

from dataclasses import asdict
from typing import Any, Literal

from zgc_lightning import Graph, GraphDataModule, GraphSeries, ZgcError
from zgc_lightning.tables.cells import TableFormat, expand, read_table
from zgc_lightning.tables.graphs import GraphReader, GraphValues
from zgc_lightning.tables.readings import to_readings


class TableDataModule(GraphDataModule):
    """Readings in wide or long tables, and a graph of any kind or none.

    Args:
        readings: A file, a folder or a glob pattern, or a list of them.
        graph: An edge list, a dated edge list, a matrix or coordinates. The default is a graph of
            the correlations in the training span.
        time_column: The column of times, if its name is not a usual one.
        sensor_column: A long table's column of sensor ids, if its name is not a usual one.
        timezone: The zone of the times, such as Europe/Berlin.
        start: The time of the first row, if there is no time column.
        frequency: The step, such as 5min. The default is the most common one.
        day_first: Whether 01/02/2024 is in February, if the file does not make it clear.
        decimal: The decimal mark, if the file does not make it clear.
        zero_is_missing: Whether a zero stands for a missing reading.
        graph_values: What the graph's values are, if the file does not say.
        kernel_width: The width of the Gaussian kernel on distances, in their unit.
        kernel_threshold: The least weight that the kernel keeps.
    """

    def __init__(
        self,
        readings: str | list[str] | None = None,
        graph: str | None = None,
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
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.readings, self.graph, self.zero_is_missing = readings, graph, zero_is_missing
        self.form = TableFormat(time_column, sensor_column, timezone, start, frequency, day_first, decimal)
        self.graph_options: dict[str, Any] = {
            "values": graph_values,
            "width": kernel_width,
            "threshold": kernel_threshold,
        }

    def load(self) -> GraphSeries:
        """Read the files, and note how they were written, which `predict` takes over."""
        if not self.readings:
            raise ZgcError("Name your readings with --data.readings FILE.")
        wanted = self.inputs and list(
            dict.fromkeys(self.inputs + (self.targets or []) + (self.topology.features or []))
        )
        readings = to_readings([read_table(path) for path in expand(self.readings)], self.form, wanted)
        graph: Any = None
        snapshots = None
        if self.graph:
            reader = GraphReader(
                readings.sensors,
                readings.times,
                self.form,
                neighbours=self.neighbours,
                ordered=readings.features is None,
                **self.graph_options,
            )
            graph = reader.read(expand(self.graph)[0])
            if isinstance(graph, list):
                if graph[-1] is None:
                    raise ZgcError(
                        f"Every edge in {self.graph} is dated after the last reading. Check its times."
                    )
                graph, snapshots = None, [one or Graph.from_edges([]) for one in graph]
        self.file_format = {"table": asdict(self.form) | {"start": None}, "graph": self.graph_options}
        return GraphSeries(
            readings.values,
            readings.times,
            readings.sensors,
            readings.features,
            graph,
            snapshots,
            zero_is_missing=self.zero_is_missing,
        )
