"""One self-contained HTML page about a run."""

import base64
import io
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure

from zgc_lightning.data.module import GraphDataModule
from zgc_lightning.data.zigzag import SeriesTopology
from zgc_lightning.forecaster import Forecaster
from zgc_lightning.report import figures, text
from zgc_lightning.runs import Run
from zgc_lightning.topology import zigzag_diagrams

SHOWN_STEPS = 576


class Section(NamedTuple):
    """A figure, and how to read it."""

    title: str
    caption: str
    figure: Figure

    @property
    def png(self) -> str:
        """The figure in base 64."""
        content = io.BytesIO()
        self.figure.savefig(content, format="png", dpi=150, metadata={"Software": None})
        return base64.b64encode(content.getvalue()).decode()


def sections(model: Forecaster, data: GraphDataModule, results: dict[str, Any], run: Run) -> list[Section]:
    """The figures of a forecaster that has just been tested."""
    found = []
    if (run.folder / "metrics.csv").is_file():
        curves = figures.learning_curves(pd.read_csv(run.folder / "metrics.csv"))
        found.append(
            Section(
                "Learning curves", "The best checkpoint is the epoch with the lowest validation MAE.", curves
            )
        )
    found.append(
        Section(
            "Error by horizon",
            "The seasonal baseline is the mean of the same time in earlier weeks, or else days.",
            figures.error_by_horizon(text.compared(results)),
        )
    )

    errors, last_value = (
        np.array(scores["by_sensor"]["mae"], float)
        for scores in (results, results["baselines"]["last_value"])
    )
    ranked = np.argsort(-errors)[: np.isfinite(errors).sum()]
    names = np.array(model.schema.targets if model.schema.graph_level else model.schema.node_ids)
    found.append(_forecasts(model, data, names, ranked))
    if len(names) > 1:
        worst = ranked[:12]
        found.append(
            Section(
                "Worst sensors",
                "The highest MAE over the test span.",
                figures.worst_sensors(names[worst].tolist(), errors[worst], last_value[worst]),
            )
        )
    if model.takes("zigzag"):
        found.append(_topology(data))
    return found


def render(
    name: str, model: Forecaster, data: GraphDataModule, results: dict[str, Any], shown: list[Section]
) -> str:
    """The page. Every name in it is escaped."""
    template = jinja2.Template(files(__package__).joinpath("page.html").read_text("utf-8"), autoescape=True)
    return template.render(
        name=name,
        network=model.network_name,
        data=text.data_facts(data),
        results=results,
        scores=text.compared(results),
        number=text.number,
        sections=shown,
    )


@torch.inference_mode()
def _forecasts(model: Forecaster, data: GraphDataModule, names: np.ndarray, ranked: np.ndarray) -> Section:
    """Consecutive forecasts over the start of the test span, for a good, a middling and a bad sensor."""
    horizon, device = data.horizon, data.windows.x.device
    origins = torch.tensor(data.origins("test")[:SHOWN_STEPS:horizon], device=device)
    model.to(device).eval()
    batches = [data.windows.batch(part) for part in origins.split(data.batch_size)]
    forecast, truth = (
        torch.cat([model(batch.inputs) for batch in batches]),
        torch.cat([batch.y for batch in batches]),
    )
    lower, upper = model.model.intervals(forecast)
    chosen = {
        ranked[-1]: "lowest error",
        ranked[len(ranked) // 2]: "median error",
        ranked[0]: "highest error",
    }
    series = torch.stack([truth, lower, forecast, upper]).flatten(1, 2)[..., list(chosen), 0].cpu().numpy()
    rows = slice(int(origins[0]), int(origins[-1]) + horizon)
    times = (
        pd.RangeIndex(len(data.series)) if data.series.times is None else data.series.times.tz_localize(None)
    )
    titles = [names[node][:60] + f" ({rank})" * (len(names) > 1) for node, rank in chosen.items()]
    caption = f"{model.schema.targets[0]} at the start of the test span, forecast anew every {horizon} steps."
    return Section(
        "Forecasts against readings", caption, figures.forecasts(times[rows], titles, series[0], series[1:])
    )


def _topology(data: GraphDataModule) -> Section:
    """The busiest of some test windows: the one whose barcode has the most distinct bars."""
    starts = np.array(data.origins("test")) - data.window
    start = int(starts[(data.diagrams[starts, :, :, 2] > 0).sum((1, 2)).argmax()])
    snapshots = SeriesTopology(data.series, data.schema).snapshots(start, start + data.window)
    graphs = [snapshots.edge_index(step) for step in range(data.window)]
    diagrams = zigzag_diagrams(graphs, snapshots.num_nodes, data.topology.convention)
    image = data.windows.inputs(torch.tensor([start + data.window], device=data.windows.x.device)).image
    assert image is not None
    when = f"step {start}" if data.series.times is None else data.series.times[start]
    drawn = max(data.topology.dimensions)
    caption = f"The test window with the most varied barcode, from {when}. The image is of H{drawn}."
    return Section(
        "Graphs, barcode and image",
        caption,
        figures.topology(graphs, snapshots.num_nodes, diagrams, image[0, -1].cpu().numpy()),
    )
