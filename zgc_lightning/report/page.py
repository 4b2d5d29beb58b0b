"""One self-contained HTML page about a run."""

import base64
import hashlib
import json
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import torch
from markupsafe import Markup
from matplotlib.figure import Figure

from zgc_lightning.data.module import GraphDataModule
from zgc_lightning.evaluation.worth import worth
from zgc_lightning.model.model import Model
from zgc_lightning.report import figures, text
from zgc_lightning.report.charts import charts
from zgc_lightning.report.findings import Findings
from zgc_lightning.storage.runs import Run

TOPOLOGY = "Graphs, barcode and image"


def render(
    model: Model, data: GraphDataModule, results: dict[str, Any], run: Run
) -> tuple[str, dict[str, Figure]]:
    """The page of a model that has just been tested, and the figures for W&B. Every name in it stays text."""
    found = Findings(model.cpu().eval(), data, results, run)
    drawn = {"Error by horizon": figures.error_by_horizon(text.compared(results))}
    if found.epochs is not None:
        drawn["Learning curves"] = figures.learning_curves(found.epochs)
    if model.needs.images:
        drawn[TOPOLOGY] = _topology(model, data)
    parts = {
        name: files(__package__).joinpath(f"page.{name}").read_text("utf-8") for name in ("html", "css", "js")
    }
    page = jinja2.Template(parts["html"], autoescape=True).render(
        name=run.folder.name,
        network=model.recipe.network,
        results=results,
        found=found,
        scores=text.compared(results),
        titles=text.shown(results),
        number=text.number,
        worth=worth(model, data.series, data.splits.origins("test")),
        facts=text.data_facts(data),
        topology=base64.b64encode(figures.png(drawn[TOPOLOGY], 130)).decode() if TOPOLOGY in drawn else None,
        charts=Markup(
            json.dumps(charts(found), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
        ),
        style=Markup(parts["css"]),
        script=Markup(parts["js"]),
        script_hash=base64.b64encode(hashlib.sha256(parts["js"].encode()).digest()).decode(),
    )
    return page, drawn


def _topology(model: Model, data: GraphDataModule) -> Figure:
    """The test window whose barcode has the most distinct bars."""
    from zgc_lightning.data.zigzag import SeriesTopology
    from zgc_lightning.topology import zigzag_diagrams

    schema, origins = model.schema, data.splits.origins("test")
    windows: Any = model.features(data.series, origins.start, quiet=True)
    variety = (windows.diagrams[np.array(origins) - schema.window - windows.start, :, :, 2] > 0).sum((1, 2))
    origin = origins[int(variety.argmax())]
    snapshots = SeriesTopology(windows.series, schema).snapshots(origin - schema.window, origin)
    graphs = [snapshots.edge_index(step) for step in range(schema.window)]
    diagrams = zigzag_diagrams(graphs, snapshots.num_nodes, schema.topology.convention)
    return figures.topology(
        graphs, snapshots.num_nodes, diagrams, windows.inputs(torch.tensor([origin])).image[0, -1].numpy()
    )
