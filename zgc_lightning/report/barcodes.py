"""The picture of a track: its counts, its change score and its bars, on one axis of time."""

from typing import TYPE_CHECKING

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from zgc_lightning.report.figures import LAST, MODEL, SEASONAL, STYLE

if TYPE_CHECKING:
    from zgc_lightning.topology.tracks import Track

BARS = 100  # of each dimension


@mpl.rc_context(STYLE)
def figure(track: Track) -> Figure:
    """The longest bars are drawn, but for idle nodes that were there from the start or stay to the end."""
    summary, dated = track.summary, isinstance(track.times, pd.DatetimeIndex)
    times = track.times.tz_localize(None) if dated else track.times
    drawing = Figure((10, 8), layout="constrained")
    *panels, bars = drawing.subplots(4, sharex=True, height_ratios=[1, 1, 1, 2.6])
    for axes, column, colour in zip(
        panels, ("components", "loops", "change"), (SEASONAL, MODEL, LAST), strict=True
    ):
        axes.step(times, summary[column], where="post", color=colour, linewidth=1)
        axes.set_ylabel(column)
    for step in summary["change"].nlargest(3).index[summary["change"].nlargest(3) > 3]:
        label = str(times[step]).removesuffix(" 00:00:00")
        panels[2].annotate(
            label, (times[step], summary["change"][step]), (3, -3), textcoords="offset points", fontsize=8
        )

    row = 0
    for points, name, colour in zip(
        track.diagrams(), ("components", "loops"), (SEASONAL, MODEL), strict=True
    ):
        total = len(points)
        if name == "components" and total > BARS:
            points = points[(points[:, 0] > 0) & np.isfinite(points[:, 1])]
        points = points.clip(max=len(times) - 1).astype(int)
        points = points[np.sort(np.argsort(points[:, 0] - points[:, 1], kind="stable")[:BARS])]
        label = name + f": {len(points)} long ones of {total:,}" * (len(points) < total)
        bars.hlines(
            row + np.arange(len(points)),
            times[points[:, 0]],
            times[points[:, 1]],
            color=colour,
            linewidth=1,
            label=label,
        )
        row += len(points)
    bars.set(yticks=[], ylabel="bars")
    bars.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
    if dated:
        bars.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    return drawing
