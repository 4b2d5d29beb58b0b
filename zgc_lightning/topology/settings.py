"""The choices that turn a series into zigzag persistence images."""

from dataclasses import dataclass, field
from typing import Literal

from zgc_lightning.errors import ZgcError

Convention = Literal["released", "paper"]
Engine = Literal["numba", "dionysus"]
LOCAL_FEATURES = 2  # that `hops` gives each node


@dataclass
class Topology:
    """How each step's graph is chosen, and how a window's barcode is drawn.

    Args:
        threshold: The scale at which the filtration is cut. The default is 0.3 on a fixed
            graph, and 1 (every edge) on graphs that change.
        edge_rule: The length of a fixed graph's edge at a step. `released` is the distance
            between its nodes' readings over the step's largest; `paper` is exp(-distance^2 / gamma).
        gamma: The scale of the paper's rule, in squared units of the readings. The default is
            the step's mean squared distance.
        features: The features that the distance is taken over. The default is the targets.
        filtration: Weight rank `clique`, `power` or weighted-`degree` sublevel.
        convention: The times of a bar: the `released` code's, or the `paper`'s half steps.
        dimensions: The homology dimensions that become image channels.
        image: The image formula: the `released` code's, or the `paper`'s.
        image_size: Pixels on each side.
        engine: What computes the barcodes. Both give the same result.
        hops: With 1 or more, each node gets two more inputs: the components and the loops of
            each step's graph within this many hops of it.
    """

    threshold: float | None = None
    edge_rule: Convention = "released"
    gamma: float | None = None
    features: list[str] | None = None
    filtration: Literal["clique", "power", "degree"] = "clique"
    convention: Convention = "released"
    dimensions: list[int] = field(default_factory=lambda: [1])
    image: Convention = "released"
    image_size: int = 100
    engine: Engine = "numba"
    hops: int = 0

    def __post_init__(self) -> None:
        if sorted(self.dimensions) not in ([0], [1], [0, 1]):
            raise ZgcError(f"topology.dimensions must be [0], [1] or [0, 1], not {self.dimensions}.")
        if self.threshold is not None and not self.threshold >= 0:
            raise ZgcError(f"topology.threshold must be 0 or more, not {self.threshold}.")
        if self.gamma is not None and not self.gamma > 0:
            raise ZgcError(f"topology.gamma must be above 0, not {self.gamma}.")
        if not 0 <= self.hops <= 10:
            raise ZgcError(f"topology.hops must be from 0 to 10, not {self.hops}.")
        if not 2 <= self.image_size <= 1024:
            raise ZgcError(f"topology.image_size must be from 2 to 1024, not {self.image_size}.")
