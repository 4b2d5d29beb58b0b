"""What a report says, as plain values."""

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
from zgc_lightning.report import figures, text
from zgc_lightning.storage import checkpoints
from zgc_lightning.storage.checkpoints import Fitted
from zgc_lightning.storage.runs import Run

CELLS = 4_000_000  # of test forecasts that are looked at again
PICKED = 4000  # sensors that the picker has, at most
POINTS = 700_000  # that all their curves may have
EDGES = 8000  # that are drawn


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

    def verdicts(self) -> list[dict[str, Any]]:
        """For each target, how it did and what to do about it."""
        found, schema = [], self.model.schema
        for target, (_, row) in enumerate(self.scores[self.scores["by"] == "all"].iterrows()):
            mae, coverage = (self.results["by_target"][name][target] for name in ("mae", "coverage"))
            rival = min(one["by_target"]["mae"][target] for one in self.results["baselines"].values())
            whole = {
                name: row[name] - row["difference"] + mae - rival
                for name in ("difference", "difference_low", "difference_high")
            }
            row = pd.Series(
                row.to_dict() | whole | {"mae": mae}
            )  # the sample gives only the interval's width
            better, worse, holds = row["difference_high"] < 0, row["difference_low"] > 0, coverage >= 85
            side = "Better than" if better else "Worse than" if worse else "Not clearly different from"
            advice = []
            if not better and (worse or mae >= 0.97 * rival):
                advice.append(
                    "Use the baseline, or give the model more to go by: "
                    "a longer history, covariates, holidays or a graph."
                )
            elif not better:
                advice.append("Run `zgc backtest` over a longer span before you rely on the gain.")
            if not holds:
                advice.append(
                    "The errors have grown since the calibration. Run `zgc update` as readings come in"
                    + ", and fit with --model.adaptive true" * (not self.model.recipe.adaptive)
                    + "."
                )
            found.append(
                {
                    "target": schema.targets[target] if len(schema.targets) > 1 else None,
                    "tone": "good" if better and holds else "bad" if mae > rival else "fair",
                    "headline": f"{side} the best baseline",
                    "error": text.verdict(row),
                    "intervals": f"The 90% intervals hold {coverage:.1f}% of the readings: "
                    + (
                        "too few."
                        if not holds
                        else "more than they need, so they are on the wide side."
                        if coverage > 95
                        else "they can be trusted."
                    ),
                    "advice": advice,
                }
            )
        return found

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

    def charts(self) -> dict[str, Any]:
        """All that the page's script draws."""
        results, sensors, schema = self.results, self.sensors, self.model.schema
        steps = self.scores[self.scores["by"] == "step"][: schema.horizon]
        graph = self.data.series.graph
        places = (
            graph.places[:, :2] if graph and graph.places is not None and graph.places.shape[1] > 1 else None
        )
        edges = np.unique(
            np.sort(schema.edge_index.numpy()[:, np.argsort(-schema.edge_weight.numpy())[: 2 * EDGES]], 0),
            axis=1,
        )[:, :EDGES]
        drawing = None
        if len(self.names) > 1:
            drawing = {
                "places": _plain(
                    figures.layout(schema.edge_index.numpy(), len(self.names))
                    if places is None
                    else places - places.mean(0)
                ),
                "edges": edges.T.tolist(),
                "map": places is not None,
            }
        return {
            "names": self.names,
            "sensors": {name: _plain(sensors[name]) for name in ("mae", "rival", "bias", "coverage")},
            "steps": {name: _plain(steps[name]) for name in ("mae", "last_value", "seasonal", "bias")},
            "hours": self._by_hour(),
            "drawing": drawing,
            "curves": self._curves(),
            "seasonal": results["baselines"]["seasonal"]["name"],
        }

    def _by_hour(self) -> dict[str, Any] | None:
        """By the hour of the day, or for daily readings by the weekday."""
        times, outcomes = self.data.series.times, self.outcomes
        if times is None or times[1] - times[0] > pd.Timedelta(days=3):
            return None
        errors = (outcomes.forecast - outcomes.actual)[..., 0]
        when = times[
            (outcomes.origins[:, None] + np.arange(errors.shape[1])).ravel().clip(max=len(times) - 1)
        ]
        hourly = times.hour.nunique() > 1
        sums = pd.DataFrame(
            {
                "mae": np.nansum(abs(errors), 2).ravel(),
                "bias": np.nansum(errors, 2).ravel(),
                "count": (~np.isnan(errors)).sum(2).ravel(),
            }
        )
        sums = sums.groupby(when.hour if hourly else when.day_of_week).sum()
        labels = [f"{key}:00" if hourly else "Mon Tue Wed Thu Fri Sat Sun".split()[key] for key in sums.index]  # noqa: SIM905
        return {"title": "hour" if hourly else "weekday", "labels": labels} | {
            name: _plain(sums[name] / sums["count"]) for name in ("mae", "bias")
        }

    def _curves(self) -> dict[str, Any] | None:
        """The last readings and the coming forecast of each sensor, or of those with the largest errors."""
        if isinstance(self.coming, str):
            return None
        series, horizon = self.data.series, self.model.schema.horizon
        nodes = np.sort(
            self.sensors["mae"].sort_values(ascending=False).index[: min(PICKED, POINTS // (5 * horizon))]
        )
        ahead = pd.Index(self.coming["time"].unique())
        stop = int((series.index < ahead[0]).sum())
        rows = slice(
            max(stop - max(min(max(4 * horizon, 96), POINTS // len(nodes) - 3 * horizon), 2 * horizon), 0),
            stop,
        )
        times = series.index[rows].append(ahead)
        labels = (
            times.strftime("%Y-%m-%d %H:%M").str.removesuffix(
                " 00:00" * bool((times == times.normalize()).all())
            )
            if series.times is not None
            else times.astype(str)
        )
        parts = {
            name: self.coming[name].to_numpy().reshape(horizon, -1) for name in ("forecast", "lower", "upper")
        }
        parts["past"] = self.model.schema.target_values(
            self.model.tamed(series.rows(rows.start, rows.stop), quiet=True)
        )[..., 0]
        return {"nodes": nodes.tolist(), "times": labels.tolist()} | {
            name: _plain(values[:, nodes].T) for name, values in parts.items()
        }


def _plain(values: Any) -> Any:
    """Nested lists of numbers with five digits, and None for NaN."""
    array = np.asarray(values, float)
    short = [float(f"{value:.5g}") if abs(value) < np.inf else None for value in array.ravel().tolist()]
    return np.array(short, object).reshape(array.shape).tolist()
