"""The picture of a track: its counts, its change score and its bars, on one axis of time."""

from typing import TYPE_CHECKING

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from zgc_lightning.report.figures import LAST, MODEL, SEASONAL, STYLE, Picture

if TYPE_CHECKING:
    from zgc_lightning.topology.tracks import Track

BARS = {"components": 30, "loops": 60}


@mpl.rc_context(STYLE)
def figure(track: Track) -> Figure:
    """Idle nodes are left out of the components, since on a graph of events they would hide the rest."""
    summary, borders = track.summary, _borders(track.times)
    active = np.array([len(np.unique(track.snapshots.edge_index(step))) for step in summary.index])
    curves = {
        "nodes with\nan edge": (active, SEASONAL),
        "their\ncomponents": (summary["components"] - len(track.labels) + active, SEASONAL),
        "loops": (summary["loops"], MODEL),
        "change": (summary["change"], LAST),
    }
    drawing = Picture((10, 8), layout="constrained")
    *panels, bars = drawing.subplots(5, sharex=True, height_ratios=[1, 1, 1, 1.2, 3])
    for axes, (label, (values, colour)) in zip(panels, curves.items(), strict=True):
        axes.step(borders, np.pad(values, (0, 1), "edge"), where="post", color=colour, linewidth=1)
        axes.set_ylabel(label)
        axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    _draw_changes(panels[-1], track, borders)
    _draw_bars(bars, track, borders)
    if isinstance(borders, pd.DatetimeIndex):
        bars.xaxis.set_major_formatter(ConciseDateFormatter(bars.xaxis.get_major_locator()))
    drawing.align_ylabels()
    return drawing


def _borders(times: pd.Index) -> pd.Index:
    """The start of each step and the end of the last, by the local clock."""
    if len(times) > 1:
        length = times[-1] - times[-2]
    else:
        length = (times.freq or pd.Timedelta(days=1)) if isinstance(times, pd.DatetimeIndex) else 1
    borders = times.append(times[-1:] + length)
    return borders.tz_localize(None) if isinstance(borders, pd.DatetimeIndex) else borders


def _draw_changes(axes: Axes, track: Track, borders: pd.Index) -> None:
    largest = track.largest_changes().sort_index()
    if len(largest):
        dates = ", ".join(map(track.time_label, largest.index))
        axes.plot(borders[largest.index], largest, "o", color=LAST, markersize=4, label=f"largest: {dates}")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)


def _draw_bars(axes: Axes, track: Track, borders: pd.Index) -> None:
    """The longest. Of many components, only those that both split off and join again."""
    row = 0
    for points, (name, most), colour in zip(track.diagrams(), BARS.items(), (SEASONAL, MODEL), strict=True):
        total = len(points)
        if name == "components" and total > most:
            points = points[(points[:, 0] > 0) & np.isfinite(points[:, 1])]
        points = points.clip(max=len(track.times)).astype(int)
        ties = np.random.default_rng(0).random(len(points))  # so that the first steps are not favoured
        births, deaths = points[np.sort(np.argsort(points[:, 0] - points[:, 1] + ties)[:most])].T
        label = f"{name}: {total:,}" + f", with {len(births)} long ones drawn" * (len(births) < total)
        rows, row = row + np.arange(len(births)), row + len(births)
        axes.hlines(rows, borders[births], borders[deaths], color=colour, linewidth=1, label=label)
    axes.set(yticks=[], ylabel="bars")
    axes.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
