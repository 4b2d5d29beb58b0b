"""What a model must know about its data: all that `predict` needs, in plain values."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from torch import Tensor

from zgc_lightning.networks.base import Shape
from zgc_lightning.topology import Topology, neighbourhoods


@dataclass(frozen=True)
class Schema:
    """The layout of a series and the settings that turn it into windows."""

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

    @property
    def topology_features(self) -> list[str]:
        """The features whose distances filter a fixed graph."""
        return self.topology.features or (self.inputs if self.graph_level else self.targets)

    @property
    def channels(self) -> int:
        """The inputs at a node, those from its neighbourhood's topology included."""
        return len(self.inputs) + (neighbourhoods.FEATURES if self.topology.hops else 0)

    @property
    def shape(self) -> Shape:
        """The sizes of a network for this data. A graph-level target is one more input."""
        return Shape(
            num_nodes=len(self.node_ids),
            window=self.window,
            horizon=self.horizon,
            in_channels=self.channels + self.graph_level,
            out_channels=len(self.targets),
            image_channels=len(self.topology.dimensions),
            image_size=self.topology.image_size,
            edge_index=self.edge_index,
            edge_weight=self.edge_weight,
        )

    def to_plain(self) -> dict[str, Any]:
        """Tensors and plain values only."""
        return asdict(self)

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Schema:
        """The inverse of `to_plain`."""
        return replace(cls(**plain), topology=Topology(**plain["topology"]))

    def comparable(self, with_topology: bool) -> dict[str, Any]:
        """The settings that a checkpoint and its data must share."""
        settings = {
            name: value for name, value in vars(self).items() if name not in ("topology", "file_format")
        }
        settings["topology.hops"] = self.topology.hops
        if with_topology or self.topology.hops:
            settings |= {
                f"topology.{name}": value for name, value in asdict(self.topology).items() if name != "engine"
            }
        return settings
