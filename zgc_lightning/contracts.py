"""All that a network and the rest of zgc know of each other."""

from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

SEASONS = 3
RECENT_BLOCKS = 8
SUMMARY, STEP_SUMMARY, BASELINES = 172, 6, 27  # the sizes in `NodeInputs` that are the same for all data


@dataclass(frozen=True)
class Needs:
    """What a network takes beside the window, and what it returns. It declares them as its `needs`.

    Attributes:
        images: Each window's ZPI.
        history: What the targets were on earlier days.
        edges: Each step's own edges, if the graph changes.
        covariates: Past, future and static covariates, and holidays.
        single_nodes: `NodeInputs` of any series at any origins, instead of `Inputs` of whole graphs.
        quantiles: The rising levels that it returns, with 0.5 in the middle. With none it returns a point.
            From `Inputs` the result is `(batch, horizon, nodes, targets)`, after an axis of quantiles if
            there are any. From `NodeInputs` it is `(members, quantiles, steps, batch)`.
        members: How many forecasts a network of single nodes returns outside training. With several, the
            last is a prior that does not train, and the model chooses its weight on the validation span.
    """

    images: bool = False
    history: bool = False
    edges: bool = False
    covariates: bool = False
    single_nodes: bool = False
    quantiles: tuple[float, ...] = ()
    members: int = 1


@dataclass(frozen=True)
class Shape:
    """The sizes and the graph that the data gives a network."""

    num_nodes: int
    window: int = 12
    horizon: int = 12
    in_channels: int = 1
    out_channels: int = 1
    image_channels: int = 1
    image_size: int = 100
    edge_index: Tensor = field(default_factory=lambda: torch.zeros(2, 0, dtype=torch.long))
    edge_weight: Tensor | None = None
    past_channels: int = 0
    future_channels: int = 0
    static_channels: int = 0
    changing_graph: bool = False
    particulars: int = 0
    step_particulars: int = 0


class Edges(NamedTuple):
    """The edges of every step of some windows. Each is from `source` to `target` in graph number `graph`.

    The graph of window b at its step t has the number `b * window + t`.
    """

    graph: Tensor
    source: Tensor
    target: Tensor
    weight: Tensor


class Inputs(NamedTuple):
    """What is known of a whole graph at some origins. Networks get it scaled and without gaps.

    Attributes:
        x: The window, `(batch, window, nodes, in_channels)`.
        image: Its ZPI, `(batch, image_channels, size, size)`.
        calendar: The fraction of the day and the weekday (Monday is 0), `(batch, window, 2)`.
        past: The targets over the window, `(batch, window, nodes, out_channels)`.
        seasons: With `history`, the targets at the window's and the horizon's times of day: the day
            before, averaged over 7 days, and averaged over the same weekday of 4 weeks.
            `(batch, SEASONS * (window + horizon), nodes, out_channels)`.
        recent: With `history`, the targets' mean in each of the windows before this one,
            `(batch, RECENT_BLOCKS, nodes, out_channels)`.
        past_covariates: `(batch, window, nodes, past_channels)`.
        future_covariates: `(batch, window + horizon, nodes, future_channels)`.
        static_covariates: `(nodes, static_channels)`.
        edges: Those of the window's steps.
    """

    x: Tensor
    image: Tensor | None = None
    calendar: Tensor | None = None
    past: Tensor | None = None
    seasons: Tensor | None = None
    recent: Tensor | None = None
    past_covariates: Tensor | None = None
    future_covariates: Tensor | None = None
    static_covariates: Tensor | None = None
    edges: Edges | None = None


class NodeInputs(NamedTuple):
    """What is known of single series at some origins, each in its own local unit. The batch comes last.

    A series is one target at one node. In training, `steps` may be only a part of the horizon.

    Attributes:
        summary: Its recent values, seasons and neighbours, `(SUMMARY, batch)`.
        step_summary: Each step's distance, and how much its seasons vary, `(STEP_SUMMARY, steps, batch)`.
        baselines: Simple forecasts, `(BASELINES, steps, batch)`.
        offered: 1 for each baseline that this data has and 0 for the rest, `(BASELINES, 1 or batch)`.
        usual: Its long-run mean and spread, `(2, batch)`.
        particulars: The calendar and the covariates at the origin, `(particulars, batch)`.
        step_particulars: Those of each step, `(step_particulars, steps, batch)`.
        series: Its number, `node * out_channels + target`, or -1 if the fit has not met it. `(batch,)`.
    """

    summary: Tensor
    step_summary: Tensor
    baselines: Tensor
    offered: Tensor
    usual: Tensor
    particulars: Tensor
    step_particulars: Tensor
    series: Tensor


class Forecast(NamedTuple):
    """In real units. `point` is `(origins, steps, nodes, targets)`, and `quantiles` a stack of such."""

    point: Tensor
    quantiles: Tensor
