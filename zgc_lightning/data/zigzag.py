"""The zigzag diagrams of a series' windows, computed or read from the cache."""

import zipfile
import zlib
from contextlib import suppress

import numpy as np

from zgc_lightning import files
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries, digest, fill_from_past
from zgc_lightning.topology import Snapshots, filtrations, window_diagrams
from zgc_lightning.topology.neighbourhoods import Neighbourhoods

CACHE_VERSION = 1


class SeriesTopology:
    """The graphs that a series' topology is taken of: its own, or its fixed graph filtered."""

    def __init__(self, series: GraphSeries, schema: Schema, first: int = 0) -> None:
        """Steps are counted from the row `first`."""
        self.series, self.schema = series.rows(first, len(series)), schema
        self.readings = fill_from_past(series.select(schema.topology_features), first)

    def snapshots(self, start: int, stop: int) -> Snapshots:
        """The graphs of some steps."""
        schema = self.schema
        if self.series.snapshots is None:
            return filtrations.from_readings(
                self.readings[start:stop], schema.edge_index.numpy(), schema.topology
            )
        graphs = [(graph.edge_index, graph.edge_weight) for graph in self.series.snapshots[start:stop]]
        return filtrations.from_weights(graphs, len(schema.node_ids), schema.topology)

    def diagrams(self) -> np.ndarray:
        """`window_diagrams` of all windows."""
        topology = self.schema.topology
        return window_diagrams(
            self.snapshots, len(self.series), self.schema.window, topology.convention, topology.engine
        )

    def local_features(self) -> np.ndarray:
        """`Neighbourhoods.betti_numbers` at each step."""
        schema, steps = self.schema, len(self.series)
        near = Neighbourhoods(schema.edge_index.numpy(), len(schema.node_ids), schema.topology.hops)
        return np.concatenate(
            [near.betti_numbers(self.snapshots(start, start + 1024)) for start in range(0, steps, 1024)]
        )

    def cached_diagrams(self) -> np.ndarray:
        """The diagrams of all windows. A cache file that is damaged, or not ours, is rebuilt."""
        key = self._key()
        path = files.cache_dir() / f"zigzag-{key[:32]}.npz"
        damage = (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
        with suppress(*damage), zipfile.ZipFile(path) as archive, archive.open(f"{key}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)
        diagrams = self.diagrams()
        with (
            suppress(OSError),  # a cache that cannot be written costs only time
            files.atomic(path) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open(f"{key}.npy", "w", force_zip64=True) as member,
        ):
            np.lib.format.write_array(member, diagrams)
        return diagrams

    def _key(self) -> str:
        """A digest of everything that the diagrams depend on."""
        t = self.schema.topology
        settings = CACHE_VERSION, self.schema.window, len(self.schema.node_ids)
        rules = t.threshold, t.edge_rule, t.gamma, t.filtration, t.convention, t.engine
        if self.series.snapshots is None:
            arrays = [self.readings, self.schema.edge_index.numpy()]
        else:
            arrays = [
                part for graph in self.series.snapshots for part in (graph.edge_index, graph.edge_weight)
            ]
        return digest(arrays, repr(settings + rules))
