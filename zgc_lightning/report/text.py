"""Data and scores in words, for the terminal and for the page."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from zgc_lightning.data.splits import SPLITS
from zgc_lightning.errors import some

if TYPE_CHECKING:
    from zgc_lightning.data.module import GraphDataModule

SCORES = "mae", "rmse", "mape"


def data_facts(data: GraphDataModule) -> dict[str, str]:
    """What was understood of the files."""
    series, schema, splits = data.series, data.schema, data.splits
    ends = np.sort(schema.edge_index.numpy(), axis=0)
    isolated = np.delete(np.array(series.node_ids), ends.ravel())
    missing = np.isnan(series.values).sum(0).sum(1) / (len(series) * series.values.shape[2])
    dead = np.array(series.node_ids)[missing == 1]
    origin = "the mean of the training span's graphs" if schema.changing_graph else "from correlations"
    covariates = [
        f"{one.name} ({one.kind}{f', {one.channels} categories' * bool(one.categories)})"
        for one in schema.covariates
    ]
    spans = [
        f"{name} from {series.index[span.start]}"
        for name, span in splits.spans.items()
        if span.stop > span.start
    ]
    facts = {
        "sensors": f"{len(series.node_ids):,}: {some(series.node_ids)}",
        "features": f"{', '.join(schema.inputs)}; forecasting {', '.join(schema.targets)}, "
        f"{schema.horizon} steps ahead",
        "covariates": ", ".join(covariates + ["holidays"] * bool(schema.holidays)),
        "span": f"{len(series):,} steps"
        + ("" if series.times is None else f", from {series.times[0]} to {series.times[-1]}"),
        "frequency": f"{schema.frequency or 'no times'}"
        + (f", in {schema.timezone}" if schema.timezone else ""),
        "seasons": " and ".join(map(str, schema.seasons)) + " steps" * bool(schema.seasons),
        "missing": f"{missing.mean():.2%}" + (f"; no readings at all from {some(dead)}" if len(dead) else ""),
        "left out": "; ".join(series.notes),
        "edges": f"{len(np.unique(ends[0] << 32 | ends[1])):,}" + ("" if series.graph else f", {origin}"),
        "isolated": f"{len(isolated):,}" + (f": {some(isolated)}" if len(isolated) else ""),
        "splits": ", ".join(spans),
        "windows": ", ".join(f"{len(splits.origins(split)):,} {split}" for split in SPLITS),
    }
    return {label: fact for label, fact in facts.items() if fact}


def compared(results: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The scores of the model and of each baseline, by name."""
    return {"model": results} | {
        name.replace("_", " "): scores for name, scores in results["baselines"].items()
    }


def shown(results: dict[str, Any]) -> dict[str, str]:
    """The scores of a table, with their titles. WAPE stands for a MAPE that small readings make absurd."""
    absurd = results["mape"] is None or results["mape"] > min(3 * (results["wape"] or 0), 100)
    return {"mae": "MAE", "rmse": "RMSE"} | ({"wape": "WAPE %"} if absurd else {"mape": "MAPE %"})


def score_table(results: dict[str, Any], targets: list[str]) -> str:
    """The model and the baselines by horizon step. A long horizon shows some of its steps."""
    columns, titles = compared(results), shown(results)

    def row(label: str, group: str | None = None, index: int = 0) -> str:
        values = [
            scores[group][name][index] if group else scores[name]
            for scores in columns.values()
            for name in titles
        ]
        return f"{label[:10]:>10}" + "".join(f"{number(value):>10}" for value in values)

    horizon = len(results["by_step"]["mae"])
    stride = -(-horizon // 24)
    lines = [
        f"{results['origins']:,} forecasts of the steps from {results['from']} to {results['to']}",
        " " * 10 + "".join(f"{name:>30}" for name in columns),
        f"{'step':>10}" + "".join(f"{title:>10}" for title in titles.values()) * len(columns),
    ]
    lines += [row(str(step + 1), "by_step", step) for step in sorted({0, *range(horizon - 1, -1, -stride)})]
    lines += [row(name, "by_target", i) for i, name in enumerate(targets) if len(targets) > 1]
    seasonal = results["baselines"]["seasonal"]["name"]
    seasonal = "the last value, as the data holds no season" if seasonal == "last value" else seasonal
    return "\n".join(
        [
            *lines,
            row("all"),
            f"The seasonal baseline is {seasonal}.",
            f"MASE {number(results['mase'])}, pinball loss {number(results['pinball'])}. "
            f"The 90% intervals hold {results['coverage']:.1f}% of the readings.",
        ]
    )


def verdict(scores: pd.Series) -> str:
    """One row of `comparison.scores` as a sentence on the model against the best baseline."""
    rival = scores["mae"] - scores["difference"]
    change, low, high = (
        100 * scores[f"difference{end}"] / (rival or np.nan) for end in ("", "_low", "_high")
    )
    name = scores["baseline"].removeprefix("the ")
    if np.isnan(change):
        return (
            f"The model's MAE is {number(scores['mae'])}, and the best baseline, the {name}, makes no error."
        )
    line = (
        f"The model's MAE is {number(scores['mae'])}: {abs(change):.0f}% "
        f"{'lower' if change < 0 else 'higher'} than that of the best baseline, the {name} ({number(rival)})."
    )
    if np.isnan(low):
        return f"{line} The span is too short to tell that from chance."
    return (
        f"{line} The 95% interval of the change is {low:+.0f}% to {high:+.0f}%"
        + ", so it may be chance" * bool(low < 0 < high)
        + "."
    )


def backtest_tables(scores: pd.DataFrame, forecasts: pd.DataFrame) -> str:
    """The verdict of a backtest, and its scores by step, by period and of the worst sensors."""
    columns = {
        "mae": "MAE",
        "last_value": "last value",
        "seasonal": "seasonal",
        "bias": "bias",
        "coverage": "coverage %",
    }
    count, times = forecasts["origin"].nunique(), forecasts["time"]
    lines = [f"{count:,} forecasts of the steps from {times.min()} to {times.max()}"]
    for feature, own in scores.groupby("feature", sort=False) if "feature" in scores else [("", scores)]:
        steps, sensors = own[own["by"] == "step"], own[own["by"] == "sensor"]
        parts = {
            "step": steps[:: -(-len(steps) // 12)],
            "period from": own[own["by"] == "period"],
            "worst sensors": sensors.nlargest(5, "mae"),
        }
        for title, part in parts.items():
            lines += ["", f"{f'{feature} {title}':>20}" + "".join(f"{name:>12}" for name in columns.values())]
            lines += [
                f"{str(row['group'])[:20]:>20}" + "".join(f"{number(row[name]):>12}" for name in columns)
                for _, row in part.iterrows()
            ]
        lines += [
            "",
            verdict(own.iloc[0]),
            f"The 90% intervals hold {own['coverage'].iloc[0]:.1f}% of the readings.",
        ]
    return "\n".join(lines)


def time_labels(times: pd.Index) -> list[str]:
    """Without the seconds, or the time of day, where that is zero in all."""
    if not isinstance(times, pd.DatetimeIndex):
        return times.astype(str).tolist()
    clock = " %H:%M:%S" if any(times.second) else " %H:%M" * (any(times.hour) or any(times.minute))
    return times.strftime(f"%Y-%m-%d{clock}").tolist()


def number(value: float | None) -> str:
    """Two decimals, or four digits where that says more or takes less room."""
    if value is None or np.isnan(value):
        return "-"
    return f"{value:.2f}" if 10 <= value < 1e6 else f"{value:.4g}"
