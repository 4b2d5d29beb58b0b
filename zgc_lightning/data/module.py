"""The one data path, from any source's `GraphSeries` to batches."""

import copy
from functools import cached_property
from itertools import pairwise
from math import floor
from typing import Any

import numpy as np
import torch
from lightning import LightningDataModule

from zgc_lightning.data.graphs import Graph
from zgc_lightning.data.loader import Loader
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.data.windows import Windows, target_values
from zgc_lightning.data.zigzag import SeriesTopology, digest
from zgc_lightning.errors import ZgcError
from zgc_lightning.networks.base import require_positive
from zgc_lightning.topology import Topology

SPLITS = ("training", "validation", "test")


class GraphDataModule(LightningDataModule):
    """Subclass this and write `load`. Splits, windows, topology and batches follow from it.

    Args:
        window: Steps that a forecast sees.
        horizon: Steps that it predicts.
        batch_size: Windows in a batch, on each device.
        val_share: The share of the steps, before the test span, that validate.
        test_share: The share of the steps, at the end, that test.
        inputs: The features that the network sees. The default is all.
        targets: The features that it predicts. The default is the inputs.
        topology: How windows become zigzag persistence images.
        neighbours: How many nodes each is linked with, when the graph comes from coordinates or
            from correlations in the training span.
        noise_variance: The variance of Gaussian noise on the training readings, in their units.
        noise_share: The share of the training steps that get the noise.
        shuffle_images: Give each window the image of another in its split, as a control.
    """

    def __init__(
        self,
        window: int = 12,
        horizon: int = 12,
        batch_size: int = 16,
        val_share: float = 0.2,
        test_share: float = 0.2,
        inputs: list[str] | None = None,
        targets: list[str] | None = None,
        topology: Topology | None = None,
        neighbours: int = 5,
        noise_variance: float = 0.0,
        noise_share: float = 0.3,
        shuffle_images: bool = False,
    ) -> None:
        super().__init__()
        require_positive(window=window, horizon=horizon, batch_size=batch_size)
        if not (val_share > 0 and test_share > 0 and val_share + test_share < 1):
            raise ZgcError("val_share and test_share must be above 0, and together under 1.")
        if noise_variance < 0 or neighbours < 0 or not 0 <= noise_share <= 1:
            raise ZgcError("noise_variance and neighbours must be 0 or more, and noise_share from 0 to 1.")
        self.window, self.horizon, self.batch_size = window, horizon, batch_size
        self.val_share, self.test_share = val_share, test_share
        self.inputs, self.targets = inputs, targets
        self.topology, self.neighbours = topology or Topology(), neighbours
        self.noise_variance, self.noise_share = noise_variance, noise_share
        self.shuffle_images = shuffle_images
        self.file_format: dict[str, dict[str, Any]] = {}
        self.fitted: Schema | None = None  # a checkpoint's, whose derived graph holds for later data too

    def download(self) -> None:
        """Fetch the source's files if they are missing. It runs once on each machine."""

    def load(self) -> GraphSeries:
        """Read the source. It runs in every process."""
        raise ZgcError(
            f"{type(self).__name__} has no load method. Name a data source, as configs/table.yaml does."
        )

    def borders(self, steps: int) -> list[int]:
        """The rows at which the training, validation and test spans start, and the end."""
        held_out = (self.val_share + self.test_share, self.test_share)
        return [0, *(steps - floor(round(share * steps, 6)) for share in held_out), steps]

    @cached_property
    def series(self) -> GraphSeries:
        """What `load` returns, with the training noise."""
        series = self.load()
        if not isinstance(series, GraphSeries):
            raise ZgcError(
                f"{type(self).__name__}.load must return a GraphSeries, not {type(series).__name__}."
            )
        if self.noise_variance:
            random, steps = np.random.default_rng(0), self.borders(len(series))[1]
            rows = random.choice(steps, round(self.noise_share * steps), replace=False)
            series = copy.copy(series)
            series.values = series.values.copy()
            series.values[rows] += random.normal(0, self.noise_variance**0.5, series.values[rows].shape)
        return series

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The rows of each split. A window and its targets lie inside one."""
        steps, needed = len(self.series), self.window + self.horizon
        spans = {name: slice(*ends) for name, ends in zip(SPLITS, pairwise(self.borders(steps)), strict=True)}
        for name, span in spans.items():
            if span.stop - span.start < needed:
                raise ZgcError(
                    f"The {name} span has {span.stop - span.start} of the {steps} steps, but one window "
                    f"with its targets takes {needed}. Give more data, or lower --data.window or "
                    "--data.horizon."
                )
        return spans

    def origins(self, split: str) -> range:
        """The origins of a split's windows."""
        return range(self.spans[split].start + self.window, self.spans[split].stop - self.horizon + 1)

    @cached_property
    def schema(self) -> Schema:
        """What a model needs to know about this data. Nothing in it comes from held-out values."""
        series, training = self.series, self.spans["training"]
        inputs = self.inputs or series.feature_names
        targets = (self.targets or inputs) if series.target is None else [series.target_name]
        if series.graph is not None:
            graph = series.graph
        elif self.fitted and self.fitted.node_ids == series.node_ids:
            graph = Graph(self.fitted.edge_index.numpy(), self.fitted.edge_weight.numpy())
        elif series.snapshots is not None:
            graph = Graph.mean(series.snapshots[training])
        else:
            graph = Graph.from_correlations(series.select(inputs)[training, :, 0], self.neighbours)
        schema = Schema(
            node_ids=series.node_ids,
            inputs=list(inputs),
            targets=list(targets),
            graph_level=series.target is not None,
            window=self.window,
            horizon=self.horizon,
            frequency=None if series.times is None else series.times.freqstr,
            timezone=None if series.times is None or series.times.tz is None else str(series.times.tz),
            zero_is_missing=series.zero_is_missing,
            topology=self.topology,
            changing_graph=series.snapshots is not None,
            edge_index=torch.tensor(graph.edge_index),
            edge_weight=torch.tensor(graph.edge_weight, dtype=torch.float32),
            file_format=self.file_format,
        )
        for split in SPLITS[:2]:
            self.require_targets(split, schema)
        return schema

    def require_targets(self, split: str, schema: Schema) -> None:
        """Refuse a split that has nothing to score."""
        if np.isnan(target_values(self.series, schema)[self.spans[split]][self.window :]).all((0, 1)).any():
            raise ZgcError(f"The {split} span has no readings of a target. Cut the empty span from the data.")

    def fingerprint(self, steps: int) -> str:
        """A digest of the first steps, to tell whether a checkpoint was trained on them."""
        series = self.series
        arrays = [np.nan_to_num(series.select(self.schema.inputs)[:steps], nan=np.inf)]
        arrays += [np.nan_to_num(target_values(series, self.schema)[:steps], nan=np.inf)]
        arrays += [graph.edge_index for graph in (series.snapshots or [])[:steps]]
        return digest(arrays, "" if series.times is None else series.times[0].isoformat())

    @cached_property
    def diagrams(self) -> np.ndarray:
        """The zigzag diagrams of all windows."""
        diagrams = SeriesTopology(self.series, self.schema).cached_diagrams()
        if self.shuffle_images:
            for origins in map(self.origins, SPLITS):
                np.random.default_rng(0).shuffle(
                    diagrams[origins.start - self.window : origins.stop - self.window]
                )
        return diagrams

    @cached_property
    def windows(self) -> Windows:
        """The tables that batches are gathered from, with what the trainer's network takes."""
        diagrams = self.diagrams if self._network_takes("zigzag") else None
        return Windows(self.series, self.schema, diagrams, self._network_takes("history"))

    def prepare_data(self) -> None:
        """Download what is missing, and cache the diagrams if the network takes images."""
        self.download()
        if self._network_takes("zigzag"):
            _ = self.diagrams

    def train_dataloader(self) -> Loader:
        """The training windows, shuffled."""
        seed, trainer = torch.initial_seed() % 2**32, self.trainer
        if trainer is None:
            return self._loader("training", seed=seed)
        seed = trainer.strategy.broadcast(seed)
        return self._loader("training", seed=seed, epoch=lambda: trainer.current_epoch)

    def val_dataloader(self) -> Loader:
        """The validation windows, with baselines unless this is a fit."""
        return self._loader("validation", baselines=not self.trainer or self.trainer.state.fn != "fit")

    def test_dataloader(self) -> Loader:
        """The test windows, with baselines."""
        self.require_targets("test", self.schema)
        return self._loader("test", baselines=True)

    def _network_takes(self, option: str) -> bool:
        return self.trainer is None or self.trainer.lightning_module.takes(option)  # type: ignore[operator]

    def _loader(self, split: str, **options: Any) -> Loader:
        if self.trainer:
            self.windows.to(self.trainer.strategy.root_device)
            options |= {"rank": self.trainer.global_rank, "world_size": self.trainer.world_size}
        return Loader(self.windows, self.origins(split), self.batch_size, **options)
