"""Inputs for networks that take whole graphs."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from zgc_lightning.contracts import Edges, Inputs, Needs
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries, fill_from_past
from zgc_lightning.features import covariates
from zgc_lightning.features.base import Features, on_device, take
from zgc_lightning.features.history import History
from zgc_lightning.topology.images import render

if TYPE_CHECKING:
    from zgc_lightning.data.zigzag import SeriesTopology


class Windows(Features):
    """The window before each origin, with gaps filled from the past, and what else a network needs."""

    def __init__(
        self,
        series: GraphSeries,
        schema: Schema,
        first: int,
        device: torch.device,
        needs: Needs,
        cache: bool = False,
    ) -> None:
        """With `cache`, the zigzag diagrams are kept on the disk."""
        super().__init__(series, schema, first, device)
        self.needs, self.start = needs, max(first - schema.window, 0)
        inputs, targets = series.select(schema.inputs), schema.target_values(series)
        x = fill_from_past(inputs, self.start)
        self.past = on_device(x if inputs is targets else fill_from_past(targets, self.start), device)
        self.local = self._topology.local_features() if schema.topology.hops else None
        self.x = on_device(x if self.local is None else np.concatenate([x, self.local], 2), device)
        self.dates = self.calendar.day_and_weekday()
        self.offsets = torch.arange(-schema.window, schema.horizon, device=device)
        self.diagrams = None
        if needs.images:
            self.diagrams = on_device(
                self._topology.cached_diagrams() if cache else self._topology.diagrams(), device
            )
        if needs.history:
            self.history = History(self.y, self.calendar, schema.window, schema.horizon, self.start)
        self.covariates = {kind: covariates.columns(self, kind) for kind in ("past", "future", "static")}

    def inputs(self, origins: Tensor) -> Inputs:
        """What is known at these origins, in real units."""
        window = self.schema.window
        rows = origins[:, None] + self.offsets
        x, past = (take(table, rows[:, :window] - self.start) for table in (self.x, self.past))
        inputs = Inputs(x, calendar=take(self.dates, rows[:, :window]), past=past)
        if self.diagrams is not None:
            diagrams = self.diagrams[origins - window - self.start]
            inputs = inputs._replace(image=render(diagrams, window, self.schema.topology))
        if self.needs.history:
            seasons = torch.cat(self.history.seasons(rows, past[:, -1:]), 1)
            inputs = inputs._replace(seasons=seasons, recent=self.history.recent(origins, past[:, -1:]))
        if self.needs.edges and self.series.snapshots is not None:
            inputs = inputs._replace(edges=self._edges(rows[:, :window].flatten() - self.start))
        nodes = torch.arange(x.shape[2], device=self.device)
        spans = {"past": rows[:, :window, None], "future": rows[..., None], "static": rows.new_zeros(1)}
        given: dict[str, Any] = {
            f"{kind}_covariates": covariates.gather(parts, spans[kind], nodes).movedim(0, -1)
            for kind, parts in self.covariates.items()
            if parts
        }
        return inputs._replace(**given)

    def shuffle_images(self, origins: range) -> None:
        """Give each of some origins the image of another, as a control."""
        if self.diagrams is not None:
            rows = torch.tensor(origins, dtype=torch.long) - self.schema.window - self.start
            self.diagrams[rows] = self.diagrams[rows[np.random.default_rng(0).permutation(len(rows))]]

    @cached_property
    def _topology(self) -> SeriesTopology:
        from zgc_lightning.data.zigzag import SeriesTopology

        return SeriesTopology(self.series, self.schema, self.start)

    @cached_property
    def _all_edges(self) -> tuple[Tensor, Tensor, Tensor]:
        graphs = (self.series.snapshots or [])[self.start :]
        offsets = np.cumsum([0, *(len(graph.edge_weight) for graph in graphs)])
        index, weight = (
            np.hstack([one.edge_index for one in graphs]),
            np.hstack([one.edge_weight for one in graphs]),
        )
        return (
            on_device(offsets, self.device),
            on_device(index, self.device),
            on_device(weight.astype("f"), self.device),
        )

    def _edges(self, rows: Tensor) -> Edges:
        offsets, index, weight = self._all_edges
        counts = offsets[rows + 1] - offsets[rows]
        graph = torch.repeat_interleave(counts)
        places = torch.arange(len(graph), device=self.device) + (offsets[rows + 1] - counts.cumsum(0))[graph]
        return Edges(graph, index[0, places], index[1, places], weight[places])
