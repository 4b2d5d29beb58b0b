"""Graphs to zigzag barcodes, and those to images and summaries. Knows nothing of Lightning or data sets."""

from typing import TYPE_CHECKING

from zgc_lightning.lazy import on_first_use

if TYPE_CHECKING:
    from zgc_lightning.topology.diagrams import window_diagrams, zigzag_diagrams
    from zgc_lightning.topology.images import persistence_image, render
    from zgc_lightning.topology.settings import Topology
    from zgc_lightning.topology.snapshots import Snapshots
    from zgc_lightning.topology.tracking import track
    from zgc_lightning.topology.tracks import Track

__all__ = [
    "Snapshots",
    "Topology",
    "Track",
    "persistence_image",
    "render",
    "track",
    "window_diagrams",
    "zigzag_diagrams",
]

__getattr__ = on_first_use(
    __name__,
    {
        "diagrams": "window_diagrams zigzag_diagrams",
        "images": "persistence_image render",
        "settings": "Topology",
        "snapshots": "Snapshots",
        "tracking": "track",
        "tracks": "Track",
    },
)
