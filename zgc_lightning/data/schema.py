"""What a model must know about its data: all that a forecast needs, in plain values."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zgc_lightning.data.covariates import Encoding, Kind
from zgc_lightning.data.graphs import Graph
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.topology.settings import LOCAL_FEATURES, Topology


@dataclass(frozen=True)
class Schema:
    """The layout of a series and the settings that turn it into inputs."""

    node_ids: list[str]
    inputs: list[str]
    targets: list[str]
    graph_level: bool  # if so, `targets` names one series for the whole graph
    window: int
    horizon: int
    frequency: str | None
    timezone: str | None
    zero_is_missing: bool
    topology: Topology
    changing_graph: bool
    edge_index: Tensor
    edge_weight: Tensor
    file_format: dict[str, dict[str, Any]] = field(default_factory=dict)  # how the user's tables are written
    covariates: list[Encoding] = field(default_factory=list)
    holidays: str | list[str] | None = None
    seasons: list[int] = field(default_factory=list)
    clock: list[str] = field(default_factory=list)  # which of day, weekday, weekend and year it can tell
    bounds: list[float | None] | None = None
    derived_graph: bool = False  # from correlations

    @property
    def topology_features(self) -> list[str]:
        """The features whose distances filter a fixed graph."""
        return self.topology.features or (self.inputs if self.graph_level else self.targets)

    @property
    def features(self) -> list[str]:
        """All features of the readings that a model may read."""
        return list(
            dict.fromkeys(self.inputs + ([] if self.graph_level else self.targets) + self.topology_features)
        )

    @property
    def channels(self) -> int:
        """The inputs at a node, those from its neighbourhood's topology included."""
        return len(self.inputs) + (LOCAL_FEATURES if self.topology.hops else 0)

    @property
    def graph(self) -> Graph:
        """The fixed graph, or the mean of those that change."""
        return Graph(self.edge_index.numpy(), self.edge_weight.numpy())

    @property
    def output_shape(self) -> tuple[int, int, int]:
        """The steps, nodes and targets of a forecast."""
        return self.horizon, 1 if self.graph_level else len(self.node_ids), len(self.targets)

    def encodings(self, kind: Kind) -> list[Encoding]:
        """The covariates of one kind."""
        return [one for one in self.covariates if one.kind == kind]

    def target_values(self, series: GraphSeries) -> np.ndarray:
        """What is forecast, `(time, nodes or 1, targets)`."""
        return (
            series.target if self.graph_level and series.target is not None else series.select(self.targets)
        )

    def on_nodes_of(self, series: GraphSeries, rows: int) -> Schema:
        """For a series whose nodes are these and some new ones. Those get their edges from its first rows."""
        given = series.graph or (series.snapshots and Graph.mean(series.snapshots[:rows]))
        more = given or Graph.from_correlations(series.select(self.inputs[:1])[:rows, :, 0])
        new = more.edge_index.max(0, initial=0) >= len(self.node_ids)
        usual = (
            self.graph.edge_weight.mean() / more.edge_weight.mean()
            if len(self.edge_weight) and new.any() and not given
            else 1
        )
        graph = Graph.from_edges(
            np.hstack([self.graph.edge_index, more.edge_index[:, new]]),
            np.hstack([self.graph.edge_weight, usual * more.edge_weight[new]]),
        )
        covariates = [one.keeping(series.covariates[one.name]) for one in self.covariates]
        return replace(self, node_ids=series.node_ids, covariates=covariates).with_graph(graph)

    def with_graph(self, graph: Graph) -> Schema:
        """With another graph on the same nodes."""
        return replace(
            self,
            edge_index=torch.tensor(graph.edge_index),
            edge_weight=torch.tensor(graph.edge_weight, dtype=torch.float32),
        )

    def to_plain(self) -> dict[str, Any]:
        """Tensors and plain values only."""
        return vars(self) | {
            "topology": asdict(self.topology),
            "covariates": list(map(asdict, self.covariates)),
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Schema:
        """The inverse of `to_plain`. What it lacks takes its default."""
        covariates = [Encoding(**one) for one in plain.get("covariates", [])]
        return replace(cls(**plain), topology=Topology(**plain["topology"]), covariates=covariates)

    def comparable(self, with_topology: bool) -> dict[str, Any]:
        """The settings that a checkpoint and its data must share."""
        learned = "topology", "file_format", "seasons", "clock", "derived_graph"
        settings = {name: value for name, value in vars(self).items() if name not in learned}
        settings["covariates"] = [f"{one.name} ({one.kind})" for one in self.covariates]
        settings["topology.hops"] = self.topology.hops
        if with_topology or self.topology.hops:
            settings |= {
                f"topology.{name}": value for name, value in asdict(self.topology).items() if name != "engine"
            }
        return settings
