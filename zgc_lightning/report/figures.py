"""Each figure of a report, from plain arrays."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

MODEL, LAST, SEASONAL, TRUTH = "#1f6feb", "#bc4c00", "#6e7781", "#1f2328"
STYLE: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


class Picture(Figure):
    """A figure that a notebook shows, whether or not pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        return png(self)


def png(figure: Figure, dpi: int = 100) -> bytes:
    """The content of a file."""
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=dpi, metadata={"Software": None})
    return content.getvalue()


@mpl.rc_context(STYLE)
def learning_curves(rows: pd.DataFrame) -> Figure:
    """The training loss and the validation MAE of each epoch."""
    figure = Figure((10, 3), layout="constrained")
    for axes, column, label in zip(
        figure.subplots(1, 2),
        ("train_loss", "val_mae"),
        ("training loss (scaled)", "validation MAE"),
        strict=True,
    ):
        axes.plot(rows["epoch"], rows[column], ".-", color=MODEL)
        axes.set(xlabel="epoch", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


@mpl.rc_context(STYLE)
def error_by_horizon(compared: dict[str, dict[str, Any]]) -> Figure:
    """Each score at each step, beside the baselines."""
    figure = Figure((10, 3.2), layout="constrained")
    for axes, score, label in zip(
        figure.subplots(1, 3), ("mae", "rmse", "mape"), ("MAE", "RMSE", "MAPE %"), strict=True
    ):
        for (name, scores), colour in zip(compared.items(), (MODEL, LAST, SEASONAL), strict=True):
            values = np.array(scores["by_step"][score], float)
            axes.plot(
                np.arange(1, len(values) + 1),
                values,
                ".-" if len(values) <= 24 else "-",
                color=colour,
                label=name,
            )
        axes.set(xlabel="steps ahead", ylabel=label, ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.axes[0].legend()
    return figure


@mpl.rc_context(STYLE)
def topology(
    graphs: Sequence[np.ndarray], num_nodes: int, diagrams: Sequence[np.ndarray], image: np.ndarray
) -> Figure:
    """Some of a window's graphs, its barcode, and one channel of its image."""
    figure = Figure((10, 6.2), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=[2.6, 3.6], squeeze=False)[:, 0]
    edges = np.unique(np.concatenate(graphs, axis=1), axis=1)
    places = layout(edges, num_nodes)
    steps = np.unique(np.linspace(0, len(graphs) - 1, 4).round().astype(int))
    for axes, step in zip(top.subplots(1, len(steps), squeeze=False)[0], steps, strict=True):
        axes.add_collection(LineCollection(places[edges.T], colors="#d0d7de", linewidths=0.8))
        axes.add_collection(LineCollection(places[graphs[step].T], colors=MODEL, linewidths=1))
        axes.plot(*places.T, ".", color=TRUTH, markersize=2)
        axes.set_title(f"step {step}: {graphs[step].shape[1]} edges", fontsize=10)
        axes.set_axis_off()

    bars, picture = bottom.subplots(1, 2, width_ratios=[3, 2])
    row = 0
    for points, label, colour in zip(
        diagrams, ("H0: components", "H1: loops"), (SEASONAL, MODEL), strict=True
    ):
        bars.hlines(row + np.arange(len(points)), *points.T, color=colour, label=label)
        row += len(points)
    bars.set(xlabel="step", yticks=[], ylabel=f"{row} bars")
    bars.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
    picture.imshow(image, origin="lower", cmap="magma")
    picture.set(xticks=[], yticks=[], xlabel="birth", title="zigzag persistence image")
    return figure


def layout(edges: np.ndarray, num_nodes: int) -> np.ndarray:
    """Places whose distances from at most 200 landmarks are near the numbers of hops.

    Classical scaling gives the start, and stress majorisation then parts the nodes that it lays together.
    """
    graph = coo_array((np.ones(edges.shape[1]), edges.astype(np.int32)), shape=(num_nodes, num_nodes)).tocsr()
    landmarks = np.arange(0, num_nodes, num_nodes // 200 + 1)
    hops = shortest_path(graph, directed=False, unweighted=True, indices=landmarks).T
    hops = np.where(np.isfinite(hops), hops, hops[np.isfinite(hops)].max() / 2 + 2)
    centred = hops**2 - (hops**2).mean(0)
    axes = np.linalg.svd(centred - centred.mean(1, keepdims=True), full_matrices=False)[0]
    places = np.pad(axes, ((0, 0), (0, 1)))[:, :2] @ [1, 1j] * hops.mean() * np.sqrt(num_nodes) / 2
    places += np.random.default_rng(0).normal(0, 0.1, (num_nodes, 2)) @ [1, 1j]
    weights = (hops > 0) / hops.clip(1) ** 2 + 1e-9
    for _ in range(min(3_000_000 // hops.size + 5, 100)):
        apart = places[:, None] - places[landmarks]
        wanted = places[landmarks] + hops * apart / (abs(apart) + 1e-9)
        places = (places + np.average(wanted, 1, weights)) / 2
    return np.column_stack([places.real, places.imag])
