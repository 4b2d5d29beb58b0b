"""From a user's tables to a `Track`, with no model and no torch."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from zgc_lightning.data.graphs import Graph
from zgc_lightning.data.series import fill_from_past
from zgc_lightning.errors import ZgcError
from zgc_lightning.tables.events import read_events
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.graphs import GraphFormat, GraphValues
from zgc_lightning.tables.series import SeriesReader
from zgc_lightning.topology.settings import Topology
from zgc_lightning.topology.snapshots import Snapshots
from zgc_lightning.topology.tracks import Track


def track(
    edges: Any,
    every: Any = None,
    nodes: Iterable[Any] | None = None,
    readings: Any = None,
    threshold: float | None = None,
    graph_values: GraphValues | None = None,
    **form: Any,
) -> Track:
    """Follow the components and the loops of a changing graph.

    Args:
        edges: A table or files of `time, from, to`. With `readings`, a fixed graph of any kind instead.
        every: The length of a step, such as 1D, into which events are binned.
        nodes: All nodes, or the only ones to follow. The default is those of the edges.
        readings: Those at the nodes of a fixed graph. A step keeps the edges whose ends read alike.
        threshold: With `readings`, how unlike two ends may be, over the step's largest difference (0.3).
        graph_values: With `readings`, what the graph's values are, if it does not say.
        form: Options such as `day_first`, where the files leave them open.
    """
    reader = SeriesReader(TableFormat(**form), GraphFormat(graph_values))
    if readings is None:
        if threshold is not None:
            raise ZgcError("A threshold goes with readings. Without them, each step has all of its edges.")
        steps, ends, times, labels = read_events(reader.tables(edges, "edges"), reader.form, every, nodes)
        counts = np.bincount(steps, minlength=len(times))
        return Track(Snapshots.from_edges(ends.take(steps.argsort(), 1), counts, len(labels)), times, labels)

    from zgc_lightning.topology import filtrations

    if threshold is not None and not 0 <= threshold <= 1:
        raise ZgcError(f"The threshold is a share of the largest difference: give 0 to 1, not {threshold}.")
    series = reader.read(readings, edges)
    series = series if nodes is None else series.with_nodes(list(map(str, nodes)))
    if not isinstance(series.graph, Graph) or every is not None:
        raise ZgcError(
            "Readings go with a fixed graph, and have their own steps. Leave out the readings, or the "
            "edges' times and `every`."
        )
    values = fill_from_past(series.values)
    snapshots = filtrations.from_readings(values, series.graph.edge_index, Topology(threshold))
    return Track(snapshots, series.index, series.labels)
