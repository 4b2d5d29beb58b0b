"""Recent readings with the fan of their forecast."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import font_manager
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.errors import ZgcError, some
from zgc_lightning.report.figures import MODEL, STYLE, TRUTH, Picture

LEVELS = 0.25, 0.75
USUAL, MOST = 6, 48  # sensors in a figure
WIDE_FONTS = (
    "Noto Sans CJK",
    "Source Han Sans",
    "Microsoft YaHei",
    "PingFang",
    "Malgun Gothic",
    "Arial Unicode",
    "WenQuanYi",
)


@mpl.rc_context(STYLE)
def figure(
    series: GraphSeries, schema: Schema, forecast: pd.DataFrame, sensors: Sequence[Any] | Any | None
) -> Figure:
    """A panel for each sensor and target. The forecast has the quantiles of `LEVELS`."""
    ids, values = schema.targets if schema.graph_level else series.node_ids, schema.target_values(series)
    steps = min(max(4 * schema.horizon, min(2 * min(schema.seasons, default=24), 600)), len(series))
    times, values = series.index[-steps:], values[-steps:]
    if sensors is None:
        chosen = [
            ids[i] for i in np.sort(np.argsort(-np.nansum(abs(values[..., 0]), 0), kind="stable")[:USUAL])
        ]
    else:
        chosen = [str(one) for one in ([sensors] if isinstance(sensors, str | int) else sensors)]
    if (unknown := set(chosen) - set(ids)) or not 0 < len(chosen) <= MOST:
        raise ZgcError(
            f"Choose 1 to {MOST} of the sensors, such as {some(ids, 3)}."
            + f" There is no {some(sorted(unknown))}." * bool(unknown)
        )

    panels = [(sensor, target) for sensor in chosen for target in range(len(schema.targets))]
    drawing = Picture((9, 0.7 + 1.7 * len(panels)), layout="constrained")
    names, fonts = forecast["sensor"].astype(str), ["DejaVu Sans", *_wide_fonts()]
    for axes, (sensor, target) in zip(
        drawing.subplots(len(panels), sharex=True, squeeze=False)[:, 0], panels, strict=True
    ):
        own = forecast[names == sensor][target :: len(schema.targets)]
        ahead, style = _local(pd.Index(own["time"])), {"color": MODEL, "linewidth": 4 * (len(own) == 1)}
        axes.plot(
            _local(times),
            values[:, ids.index(sensor), target],
            ".-",
            color=TRUTH,
            linewidth=1,
            markersize=2,
            label="reading",
        )
        axes.plot(ahead, own["forecast"], ".-", color=MODEL, markersize=3, label="forecast")
        axes.fill_between(ahead, own["q0.25"], own["q0.75"], alpha=0.35, label="50%", **style)
        axes.fill_between(ahead, own["lower"], own["upper"], alpha=0.15, label="90%", **style)
        axes.set_title(
            sensor[:80]
            + "…" * (len(sensor) > 80)
            + f": {schema.targets[target]}" * (len(schema.targets) > 1),
            loc="left",
            fontsize=10,
            fontfamily=fonts,
        )
    if series.times is not None:
        axes.xaxis.set_major_locator(dates := AutoDateLocator())
        axes.xaxis.set_major_formatter(ConciseDateFormatter(dates))
    drawing.legend(*axes.get_legend_handles_labels(), ncols=4, loc="outside upper right")
    return drawing


def _local(times: pd.Index) -> pd.Index:
    return times.tz_localize(None) if isinstance(times, pd.DatetimeIndex) else times


def _wide_fonts() -> list[str]:
    """Those on this machine that have the scripts which Matplotlib's own lacks."""
    return sorted(
        {font.name for font in font_manager.fontManager.ttflist if font.name.startswith(WIDE_FONTS)}
    )[:3]
