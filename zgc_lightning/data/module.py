"""The one data path, from any source's `GraphSeries` to its spans and its schema."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from lightning import LightningDataModule

from zgc_lightning import limits
from zgc_lightning.data import holidays as days_off
from zgc_lightning.data import splits, wild
from zgc_lightning.data.covariates import Encoding
from zgc_lightning.data.graphs import Graph
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.seasons import clock_parts, find_seasons
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.errors import ZgcError, require_positive
from zgc_lightning.topology.settings import Topology

USUAL_TARGETS = "y", "target"  # of neuralforecast and AutoGluon, whose other columns are covariates


class GraphDataModule(LightningDataModule):
    """Subclass this and write `load`. Splits, features, topology and batches follow from it.

    Args:
        window: Steps that a forecast sees. With null it is 12, or fewer on a short series.
        horizon: Steps that it predicts.
        batch_size: Windows in a batch, over all devices.
        val_share: The share of the steps, before the test span, that validate.
        test_share: The share of the steps, at the end, that test. It may be 0.
        inputs: The features that the network sees. The default is all.
        targets: The features that it predicts. The default is `y` or `target`, or else the inputs.
        topology: How windows become zigzag persistence images.
        neighbours: How many nodes each is linked with, when the graph comes from coordinates or
            from correlations in the training span.
        noise_variance: The variance of Gaussian noise on the training readings, in their units.
        noise_share: The share of the training steps that get the noise.
        shuffle_images: Give each window the image of another in its split, as a control.
        val_start: The time at which the validation span starts, instead of a share.
        test_start: The time at which the test span starts, instead of a share.
        overlap: Whether a window may reach back into the span before its own. Dates turn it on.
        holidays: A country's code such as DE-BY, or a list of dates.
        bounds: The lowest and the highest forecast. Null for either leaves it to the data.
    """

    wants_final: ClassVar[bool] = False  # whether a fit goes on to learn from every row

    def __init__(
        self,
        window: int | None = 12,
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
        val_start: str | int | None = None,
        test_start: str | int | None = None,
        overlap: bool = False,
        holidays: list[str] | str | None = None,
        bounds: list[float | None] | None = None,
    ) -> None:
        super().__init__()
        require_positive(window=1 if window is None else window, horizon=horizon, batch_size=batch_size)
        limits.require_at_most(horizon, limits.HORIZON, "steps ahead", "Use a coarser frequency.")
        if not (val_share > 0 and test_share >= 0 and val_share + test_share < 1):
            raise ZgcError("val_share must be above 0, test_share 0 or more, and both together under 1.")
        if noise_variance < 0 or neighbours < 0 or not 0 <= noise_share <= 1:
            raise ZgcError("noise_variance and neighbours must be 0 or more, and noise_share from 0 to 1.")
        if bounds is not None and (len(bounds) != 2 or (None not in bounds and bounds[0] >= bounds[1])):  # type: ignore[operator]
            raise ZgcError(f"bounds must be a lowest and a highest value, as in [0, 1], not {bounds}.")
        self.window, self.horizon, self.batch_size = window, horizon, batch_size
        self.val_share, self.test_share = val_share, test_share
        self.val_start, self.test_start = val_start, test_start
        self.overlap = overlap or window is None or bool(val_start or test_start)
        self.inputs, self.targets, self.bounds = inputs, targets, bounds
        self.topology, self.neighbours = topology or Topology(), neighbours
        self.noise_variance, self.noise_share = noise_variance, noise_share
        self.shuffle_images = shuffle_images
        self.holidays = None if holidays is None else days_off.checked(holidays)
        self.fitted: Schema | None = None  # a checkpoint's, whose learned parts hold for later data too
        self.cache = True  # whether zigzag diagrams are kept on the disk
        self.effort = 1.0  # the share of the usual validation that a time limit leaves room for
        self.newer: int | None = None  # in an update, the first row that the model has not seen

    def download(self) -> None:
        """Fetch the source's files if they are missing. It runs once on each machine."""

    def load(self) -> GraphSeries:
        """Read the source. It runs in every process."""
        raise ZgcError(
            f"{type(self).__name__} has no load method. Name a data source, as configs/table.yaml does."
        )

    def borders(self, index: pd.Index) -> list[int]:
        """The rows at which the training, validation and test spans start, and the end."""
        starts = (None if start is None else str(start) for start in (self.val_start, self.test_start))
        return splits.borders(index, self.val_share, self.test_share, *starts)

    @cached_property
    def series(self) -> GraphSeries:
        """What `load` returns, with the training noise."""
        series = self.load()
        if not isinstance(series, GraphSeries):
            raise ZgcError(
                f"{type(self).__name__}.load must return a GraphSeries, not {type(series).__name__}."
            )
        if self.fitted and self.fitted.timezone and series.times is not None and series.times.tz:
            series = series.in_zone(self.fitted.timezone)
        if self.noise_variance:
            random, steps = np.random.default_rng(0), self.borders(series.index)[1]
            rows = random.choice(steps, round(self.noise_share * steps), replace=False)
            series = series.but(values=series.values.copy())
            series.values[rows] += random.normal(0, self.noise_variance**0.5, series.values[rows].shape)
        return series

    @cached_property
    def splits(self) -> splits.Splits:
        """The spans and their origins."""
        window = self.window or (self.fitted.window if self.fitted else None)
        return splits.Splits.of(self.borders(self.series.index), window, self.horizon, self.overlap)

    @cached_property
    def schema(self) -> Schema:
        """What a model needs to know about this data. Nothing in it comes from held-out values."""
        series, rows, fitted = self.series, self.splits.spans["training"].stop, self.fitted
        inputs = self.inputs or series.feature_names
        named = [name for name in USUAL_TARGETS if name in inputs][:1]
        targets = self.targets or (fitted and fitted.targets) or named or inputs
        if self.holidays is not None and series.times is None:
            raise ZgcError("Holidays need readings with dates. Add the times, or leave the holidays out.")
        graph = self._graph(inputs, rows)
        known = {(one.name, one.kind): one for one in (fitted.covariates if fitted else [])}
        schema = Schema(
            node_ids=series.node_ids,
            inputs=list(inputs),
            targets=list(targets) if series.target is None else [series.target_name],
            graph_level=series.target is not None,
            window=self.splits.window,
            horizon=self.horizon,
            frequency=None if series.times is None else series.times.freqstr,
            timezone=None if series.times is None or series.times.tz is None else str(series.times.tz),
            zero_is_missing=series.zero_is_missing,
            topology=self.topology,
            changing_graph=series.snapshots is not None,
            edge_index=torch.tensor(graph.edge_index),
            edge_weight=torch.tensor(graph.edge_weight, dtype=torch.float32),
            file_format=series.file_format,
            covariates=[
                known.get((name, one.kind)) or Encoding.fitted(name, one, rows)
                for name, one in series.covariates.items()
            ],
            holidays=self.holidays,
            clock=fitted.clock if fitted else clock_parts(series.times, rows),
            bounds=self.bounds,
            derived_graph=series.graph is None and series.snapshots is None,
        )
        for split in ("training", "validation"):
            self.require_targets(split, schema)
        if fitted:
            return replace(schema, seasons=fitted.seasons)
        training = schema.target_values(series)[:rows].reshape(rows, -1)
        return replace(schema, seasons=find_seasons(series.times, len(series), self.horizon, training))

    def require_targets(self, split: str, schema: Schema) -> None:
        """Refuse a split that has nothing to score."""
        origins = self.splits.origins(split)
        values = schema.target_values(self.series)[origins.start : self.splits.spans[split].stop]
        if not origins and split == "test":
            raise ZgcError(
                "The fit has no test span, as test_share is 0. Use `zgc validate` or `zgc backtest`."
            )
        if origins and np.isnan(np.fmax.reduce(values, (0, 1))).any():
            raise ZgcError(f"The {split} span has no readings of a target. Cut the empty span from the data.")

    def prepare_data(self) -> None:
        """Download what is missing."""
        self.download()

    def train_dataloader(self) -> Iterable[Any]:
        """The origins to train on. What a batch is depends on the network, so its module makes them."""
        return self._loader("training")

    def val_dataloader(self) -> Iterable[Any]:
        """The origins to validate on."""
        return self._loader("validation")

    def test_dataloader(self) -> Iterable[Any]:
        """The origins to test on."""
        self.require_targets("test", self.schema)
        return self._loader("test")

    def _loader(self, split: str) -> Iterable[Any]:
        if self.trainer is None:
            raise ZgcError("Batches need a network. Give this data to a Trainer, with a Forecaster.")
        return self.trainer.lightning_module.loader(split)  # type: ignore[operator]

    def _graph(self, inputs: list[str], rows: int) -> Graph:
        series = self.series
        if series.graph is not None:
            return series.graph
        if self.fitted and self.fitted.node_ids == series.node_ids:
            return self.fitted.graph
        if series.snapshots is not None:
            return Graph.mean(series.snapshots[:rows])
        values = series.select(inputs[:1])[:rows]
        return Graph.from_correlations(
            wild.without_wild(values, wild.fit_limits(values))[0][..., 0], self.neighbours
        )
