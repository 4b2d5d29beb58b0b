"""Data and scores in words, for the terminal and for the page."""

from typing import Any

import numpy as np

from zgc_lightning.data.module import SPLITS, GraphDataModule
from zgc_lightning.errors import some

SCORES = "mae", "rmse", "mape"


def data_facts(data: GraphDataModule) -> dict[str, str]:
    """What was understood of the files."""
    series, schema = data.series, data.schema
    edges = np.unique(np.sort(schema.edge_index.numpy(), axis=0), axis=1)
    isolated = np.delete(np.array(series.node_ids), np.unique(edges))
    missing = np.isnan(series.values)
    dead = np.array(series.node_ids)[missing.all((0, 2))]
    origin = "the mean of the training span's graphs" if schema.changing_graph else "from correlations"
    return {
        "sensors": f"{len(series.node_ids):,}: {some(series.node_ids)}",
        "features": f"{', '.join(schema.inputs)}; forecasting {', '.join(schema.targets)}",
        "span": f"{len(series):,} steps"
        + ("" if series.times is None else f", from {series.times[0]} to {series.times[-1]}"),
        "frequency": f"{schema.frequency or 'no times'}"
        + (f", in {schema.timezone}" if schema.timezone else ""),
        "missing": f"{missing.mean():.2%}" + (f"; no readings at all from {some(dead)}" if len(dead) else ""),
        "edges": f"{edges.shape[1]:,}" + ("" if series.graph else f", {origin}"),
        "isolated": f"{len(isolated):,}" + (f": {some(isolated)}" if len(isolated) else ""),
        "windows": ", ".join(f"{len(data.origins(split)):,} {split}" for split in SPLITS),
    }


def compared(results: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The scores of the model and of each baseline, by name."""
    return {"model": results} | {
        name.replace("_", " "): scores for name, scores in results["baselines"].items()
    }


def score_table(results: dict[str, Any], targets: list[str]) -> str:
    """The model and the baselines by horizon step. A long horizon shows some of its steps."""
    columns = compared(results)

    def row(label: str, group: str | None = None, index: int = 0) -> str:
        values = [
            scores[group][name][index] if group else scores[name]
            for scores in columns.values()
            for name in SCORES
        ]
        return f"{label[:10]:>10}" + "".join(f"{number(value):>10}" for value in values)

    horizon = len(results["by_step"]["mae"])
    stride = -(-horizon // 24)
    lines = [
        " " * 10 + "".join(f"{name:>30}" for name in columns),
        f"{'step':>10}" + f"{'MAE':>10}{'RMSE':>10}{'MAPE %':>10}" * 3,
    ]
    lines += [row(str(step + 1), "by_step", step) for step in sorted({0, *range(horizon - 1, -1, -stride)})]
    lines += [row(name, "by_target", i) for i, name in enumerate(targets) if len(targets) > 1]
    return "\n".join(
        [*lines, row("all"), f"The 90% intervals hold {results['coverage']:.1f}% of the readings."]
    )


def number(value: float | None) -> str:
    """Two decimals, or four digits where that says more or takes less room."""
    if value is None:
        return "-"
    return f"{value:.2f}" if 10 <= value < 1e6 else f"{value:.4g}"
