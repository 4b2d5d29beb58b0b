"""Graphs to zigzag barcodes to images. Knows nothing of Lightning or data sets."""

from zgc_lightning.topology.diagrams import window_diagrams, zigzag_diagrams
from zgc_lightning.topology.images import persistence_image, render
from zgc_lightning.topology.settings import Topology
from zgc_lightning.topology.snapshots import Snapshots

__all__ = ["Snapshots", "Topology", "persistence_image", "render", "window_diagrams", "zigzag_diagrams"]
