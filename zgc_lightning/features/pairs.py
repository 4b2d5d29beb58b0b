"""Inputs for networks that take single nodes. Their cost does not depend on the size of the graph."""

from math import log
from typing import NamedTuple

import torch
from torch import Tensor

from zgc_lightning.contracts import NodeInputs
from zgc_lightning.data.schema import Schema
from zgc_lightning.data.series import GraphSeries
from zgc_lightning.features import covariates, local, regression, seasonal
from zgc_lightning.features.base import Features, on_device, take
from zgc_lightning.features.calendar import clock_channels
from zgc_lightning.features.covariates import Column, gather
from zgc_lightning.features.local import CONTEXT, FAR, RECENT, Cells, constant
from zgc_lightning.features.neighbours import EDGE_CHANNELS, Neighbours, edge_columns
from zgc_lightning.features.profile import Profile, node_inputs

PANEL = 256  # nodes that stand for all
COVARIATE_STEPS = 24, 21, 18, 15, 12, 9, 6, 5, 4, 3, 2, 1


class Pair(NamedTuple):
    """The inputs of some (origin, series) pairs, and what turns a network's result into real units.

    Attributes:
        closed: The steps at which the series has always been zero.
        doubt: The further deviation of a series whose last readings are stand-ins.
    """

    inputs: NodeInputs
    level: Tensor
    scale: Tensor
    closed: Tensor
    doubt: Tensor


def context(schema: Schema) -> int:
    """The steps that are read without holes."""
    return max(CONTEXT, -(-schema.window // 8) * 8)


def reach(schema: Schema) -> int:
    """How many rows before an origin these features may read."""
    return max(context(schema), FAR[-1], *map(seasonal.reach, schema.seasons)) + 2 * RECENT


def particulars(schema: Schema) -> tuple[int, int]:
    """The sizes of `NodeInputs.particulars` and `step_particulars`."""
    past, future, static = (covariates.channel_count(schema, kind) for kind in ("past", "future", "static"))
    past += len(_side_inputs(schema)) + EDGE_CHANNELS * schema.changing_graph
    clock = clock_channels(schema)
    return clock + 3 * (past + future) + static, clock + 5 * future


def _side_inputs(schema: Schema) -> list[int]:
    """The inputs that say more than a series' own past."""
    return [i for i, name in enumerate(schema.inputs) if schema.graph_level or schema.targets != [name]]


class Pairs(Features):
    """`known` counts the series that the fit has met. Any further ones are new, and are in `profile` too."""

    def __init__(
        self,
        series: GraphSeries,
        schema: Schema,
        first: int,
        device: torch.device,
        profile: Profile,
        known: int,
    ) -> None:
        super().__init__(series, schema, first, device)
        self.profile, self.known, self.width = profile, known, self.y[0].numel()
        self.clock = self.calendar.channels(0).T.contiguous()
        self.starts = torch.zeros(self.width, dtype=torch.int32, device=device)  # of each series' readings
        self.values, self.silent = self._with_stand_ins(self.y.flatten(1))
        targets = self.y.shape[2]
        panel = torch.arange(known, device=device).view(-1, targets)[:: -(-known // targets // PANEL)]
        self.neighbours = Neighbours(self.y.flatten(1), profile, panel, schema.seasons)
        self.past, self.future, self.static = (
            self._pooled(covariates.columns(self, kind)) for kind in ("past", "future", "static")
        )
        self.future.sort(key=lambda one: not one.is_number)  # the regression takes the first few
        self.echoes = regression.echoes(self.future)
        start = max(first - RECENT, 0)
        if sides := _side_inputs(schema):
            inputs = on_device(node_inputs(series.rows(start, len(series)), schema), device)
            standard = local.squash((inputs - profile.features[0]) / profile.features[1])
            self.past += [Column(standard[..., i].contiguous(), start) for i in sides]
        if schema.changing_graph:
            self.past += edge_columns(self, profile, start)

    def pair(self, origins: Tensor, series: Tensor, steps: Tensor, reach: Tensor | None = None) -> Pair:
        """What is known of some series at their origins.

        Args:
            origins: `(batch,)` rows.
            series: `(batch,)` numbers of series.
            steps: `(steps, batch)` consecutive steps ahead, from 0.
            reach: How far back each pair may read its own series, if not to the start.
        """
        origins, series, steps = origins.int(), series.int(), steps.int()
        own = origins
        if self.silent is not None:  # a series that has started no longer reads what stood in before that
            own = origins - take(self.starts, series)
            own = torch.where(own > 0, own, origins)
        reach = own if reach is None else reach.int().minimum(own)
        cells = Cells(self.values.view(-1), self.width, origins, series, reach)
        with torch.autocast(self.device.type, enabled=False):
            return self._pair(cells, steps)

    def _pair(self, cells: Cells, steps: Tensor) -> Pair:
        schema, profile, series, periods = self.schema, self.profile, cells.series, self.schema.seasons
        fitted = take(profile.mean, series), take(profile.spread, series)
        own, summary, flat, usual = local.describe(
            cells, context(schema), fitted, take(profile.whole, series)
        )
        short = periods[0] if periods and 2 * periods[0] <= len(own.context) else None
        ahead = steps + 1.0
        grown, growth = local.growth(own, ahead - 1, short or 4)
        summary += [
            growth,
            torch.full_like(growth[:1], log(schema.horizon / 12)),
            self.neighbours.describe(cells),
        ]
        baselines, offered = [flat[:, None].expand(-1, *steps.shape), grown[None]], [1] * (len(flat) + 1)
        step_summary = [2 * ahead / schema.horizon - 1, ahead.log() / 2 - 1, 1 / ahead]

        seasons = [seasonal.describe(cells, own, self.calendar, steps, period) for period in periods]
        parts = [season[:3] for season in seasons] + [None] * (2 - len(seasons))
        here, there, fit = self._particulars(cells, steps, own)
        for part, kind in zip([*parts, fit], (seasonal, seasonal, regression), strict=True):
            offered += [int(part is not None)] * kind.BASELINES
            baselines.append(part[0] if part else ahead.new_zeros(kind.BASELINES, *steps.shape))
            summary.append(part[1] if part else ahead.new_zeros(kind.SUMMARY, len(series)))
            step_summary.append(part[2] if part else torch.zeros_like(ahead))

        usual = (
            torch.stack(fitted) if self.future else usual
        )  # covariates tell of a fixed range, not of a moving one
        inputs = NodeInputs(
            torch.cat(summary),
            torch.stack(step_summary),
            torch.cat(baselines),
            constant(tuple(offered), self.device)[:, None].float(),
            torch.stack([own.of(usual[0]), usual[1] / own.scale]).clamp(-10, 10),
            here,
            there,
            series.masked_fill(series >= self.known, -1),
        )
        closed = (
            seasons[0].closed | seasons[-1].closed if seasons else torch.zeros_like(steps, dtype=torch.bool)
        )
        doubt = torch.zeros_like(own.scale)
        if self.silent is not None:
            doubt = take(self.silent.view(-1), (cells.origins - 1) * self.width + series) * take(
                profile.doubt, series
            )
        return Pair(inputs, own.level, own.scale, closed, doubt)

    def _particulars(
        self, cells: Cells, steps: Tensor, own: local.Local
    ) -> tuple[Tensor, Tensor, tuple[Tensor, ...] | None]:
        """The calendar and covariates at the origin and at each step; and the regression on those ahead."""
        origins, nodes, device = cells.origins, cells.series // self.y.shape[2], self.device
        past = gather(self.past + self.future, origins - constant(COVARIATE_STEPS, device)[:, None], nodes)
        changes = [2 * (past[:, -1] - past[:, span].mean(1)) for span in (slice(-6, -1), slice(0, -6))]
        here = torch.cat(
            [take(self.clock, origins).T, past[:, -1], *changes, gather(self.static, origins * 0, nodes)]
        )
        there = [take(self.clock, origins + steps).permute(2, 0, 1)]
        if not self.future:
            return here, there[0], None

        around = torch.cat(
            [steps[:1] + constant((-3, -2, -1), device)[:, None], steps, steps[-1:] + 1, steps[-1:] + 2]
        )
        wide = gather(self.future, origins + around.clamp(max=self.schema.horizon - 1), nodes)
        now = wide[:, 3:-2]
        others, weights = (
            one[0].index_select(1, cells.series) for one in (self.profile.neighbours, self.profile.weights)
        )
        near = (
            gather(self.future, origins + steps, others[:, None] // self.y.shape[2]) * weights[:, None]
        ).sum(1)
        period = self.schema.seasons[0] if self.schema.seasons else self.schema.horizon
        lags = period * constant((1, 2, 3), device)[:, None, None]
        before = gather(self.future, origins + steps % period - lags, nodes).mean(1)
        there += [
            now,
            near,
            before,
            (wide[:, :-5] + wide[:, 1:-4] + wide[:, 2:-3]) / 3,
            (wide[:, 4:-1] + wide[:, 5:]) / 2,
        ]

        length, most = len(own.context), regression.MOST_CHANNELS
        rows = origins + torch.arange(-length, 0, dtype=torch.int32, device=device)[:, None]
        period = period if self.schema.seasons and 3 * period <= length else 1
        context = regression.terms(gather(self.future[:most], rows, nodes), gather(self.echoes, rows, nodes))
        ahead = regression.terms(now, gather(self.echoes, origins + steps, nodes))
        return here, torch.cat(there), regression.describe(own, context, ahead, steps, period)

    def _pooled(self, columns: list[Column]) -> list[Column]:
        """For a graph-level target, each channel's mean over the nodes."""
        if not self.schema.graph_level:
            return columns
        return [
            Column(channel.mean(1, keepdim=True))
            for one in columns
            for channel in one.at(
                *torch.meshgrid(
                    *(torch.arange(size, device=self.device) for size in one.values.shape), indexing="ij"
                )
            )
        ]

    def _with_stand_ins(self, values: Tensor) -> tuple[Tensor, Tensor | None]:
        """Where a series has had no reading for `RECENT` steps, its regression; and where that is."""
        gappy = values.sum(0).isnan().nonzero()[:, 0]
        filled, silent = values, None
        for series in gappy.split(max(2**20 // len(values), 1)):
            gaps = values[:, series].isnan()
            readings = (~gaps).cumsum(0, dtype=torch.int32)
            self.starts[series] = (readings == 0).sum(0, dtype=torch.int32)
            quiet = torch.cat([torch.zeros_like(readings[:RECENT]), readings])[: len(values)] == readings
            if (some := quiet.any(0)).any():
                if silent is None:
                    filled, silent = values.clone(), torch.zeros_like(values, dtype=torch.bool)
                series, quiet = series[some], quiet[:, some]
                rows = quiet.any(1).nonzero()[:, 0]
                x = self.profile.regressors(
                    values if len(rows) == len(values) else values[rows], self.clock[rows].T, series
                )
                guess = (x * self.profile.stand_in.T[series, None]).sum(2).T * self.profile.spread[
                    series
                ] + self.profile.mean[series]
                cells = rows[:, None], series
                filled[cells], silent[cells] = torch.where(quiet[rows], guess, values[cells]), quiet[rows]
        return filled, silent
