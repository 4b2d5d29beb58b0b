"""What a report says, of the scores, the data and the coming forecast."""

import os
import shlex
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch

from zgc_lightning.data import wild
from zgc_lightning.data.module import GraphDataModule
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.evaluation import comparison
from zgc_lightning.evaluation.backtest import together
from zgc_lightning.evaluation.comparison import Outcomes
from zgc_lightning.model.model import Model
from zgc_lightning.predictor import Predictor
from zgc_lightning.report import text
from zgc_lightning.report.verdict import Verdict
from zgc_lightning.storage import checkpoints
from zgc_lightning.storage.checkpoints import Fitted
from zgc_lightning.storage.runs import Run

CELLS = 4_000_000  # of test forecasts that are looked at again


@dataclass
class Findings:
    """Of a model's first target, where it has several. `results` are those of its test."""

    model: Model
    data: GraphDataModule
    results: dict[str, Any]
    run: Run

    @cached_property
    def outcomes(self) -> Outcomes:
        """At test origins that are spread over the span, and over the times of day."""
        origins, cells = self.data.splits.origins("test"), int(np.prod(self.model.schema.output_shape))
        chosen = np.sort(np.random.default_rng(0).permutation(origins)[: max(CELLS // cells, 8)])
        with torch.inference_mode():
            return Outcomes.of(
                self.model, self.model.features(self.data.series, origins.start, quiet=True), chosen, "report"
            )

    @cached_property
    def names(self) -> list[str]:
        """Those of the sensors."""
        schema = self.model.schema
        return schema.targets if schema.graph_level else schema.node_ids

    @cached_property
    def scores(self) -> pd.DataFrame:
        """`comparison.scores`."""
        schema = self.model.schema
        return comparison.scores(
            self.outcomes, self.data.series.index, pd.Index(self.names), schema.targets, together(schema)
        )

    @cached_property
    def sensors(self) -> pd.DataFrame:
        """Each sensor's scores, beside those of the best baseline."""
        own = self.scores[self.scores["by"] == "sensor"][: len(self.names)].reset_index(drop=True)
        return own.assign(rival=own["mae"] - own["difference"])

    def verdicts(self) -> list[Verdict]:
        """One for each target. The whole test gives the errors, and the sample only the interval's width."""
        found, targets = [], self.model.schema.targets
        for target, (_, row) in enumerate(self.scores[self.scores["by"] == "all"].iterrows()):
            mae, coverage = (self.results["by_target"][name][target] for name in ("mae", "coverage"))
            rival = min(one["by_target"]["mae"][target] for one in self.results["baselines"].values())
            row[["difference", "difference_low", "difference_high"]] += mae - rival - row["difference"]
            row[["mae", "coverage"]] = mae, coverage
            name = targets[target] if len(targets) > 1 else None
            found.append(Verdict(name, row, self.flag, self.model.recipe.adaptive))
        return found

    @property
    def flag(self) -> str:
        """The one by which a command finds this run."""
        return f"--ckpt_path {shlex.quote(os.path.relpath(self.run.folder))}"

    @property
    def tested(self) -> list[str]:
        """The first and the last step of the test."""
        splits = self.data.splits
        steps = self.data.series.index[splits.origins("test").start : splits.spans["test"].stop]
        return text.time_labels(steps[[0, -1]])

    @cached_property
    def epochs(self) -> pd.DataFrame | None:
        """The scores of the fit's epochs, if the run has them."""
        path = self.run.folder / "metrics.csv"
        return pd.read_csv(path) if path.is_file() else None

    def worst(self) -> list[dict[str, Any]]:
        """The sensors with the largest errors."""
        return self.sensors.nlargest(10, "mae").reset_index(names="node").to_dict("records")

    def faults(self) -> list[str]:
        """What is wrong with the data."""
        series, schema = self.data.series, self.model.schema
        values, ids = series.select(schema.features), np.array(series.node_ids)
        missing, end = np.isnan(values[..., 0]).mean(0), values[-max(schema.window, 24) :, :, 0]
        still = (
            (np.fmin.reduce(end) == np.fmax.reduce(end))
            & (np.fmin.reduce(end) != 0)
            & (~np.isnan(end)).all(0)
        )
        lists = {
            "No readings at all": missing == 1,
            f"No readings in the last {len(end)} steps": np.isnan(end).all(0) & (missing < 1),
            f"One unchanging value in the last {len(end)} steps": still,
            "Over a fifth of the readings missing": (missing > 0.2) & (missing < 1),
        }
        found = [f"{what}: {some(ids[which], 8)}." for what, which in lists.items() if which.any()]
        if len(places := wild.without_wild(values, self.model.limits.numpy())[1]):
            cells = wild.describe(series.but(values=values), places)
            found.append(f"Far outside their sensors' range, and taken as missing: {cells}.")
        return found + [f"Left out of the files: {note}." for note in series.notes]

    @cached_property
    def coming(self) -> pd.DataFrame | str:
        """The forecast past the data's end, by the run's final model if it has one; or why there is none."""
        final = self.run.checkpoint("final")
        try:
            with warnings.catch_warnings(action="ignore"):
                table = Predictor(
                    checkpoints.load(final) if final.is_file() else Fitted(self.model, {})
                ).forecast(self.data.series)
        except ZgcError as error:
            return str(error)
        return table[:: len(self.model.schema.targets)]
