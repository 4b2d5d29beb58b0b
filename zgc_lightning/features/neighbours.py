"""How the neighbours of a series, and all series together, have moved."""

import numpy as np
import torch
from torch import Tensor

from zgc_lightning.features.base import Features, on_device, take
from zgc_lightning.features.covariates import Column
from zgc_lightning.features.local import RECENT, Cells, constant, squash
from zgc_lightning.features.profile import Profile

NEAR = 16, 12, 9, 6, 4, 3, 2, 1
FAR = 21, 33, 50, 77, 125, 203
EDGE_CHANNELS = 4


def offsets(seasons: list[int]) -> tuple[int, ...]:
    """Steps back: the latest, the last step in earlier long and short seasons, and the long run."""
    same_time = (
        (seasons[-1] + 1, 2 * seasons[-1] + 1, seasons[0] + 1, seasons[0] + 2)
        if seasons
        else (24, 23, 22, 21)
    )
    return NEAR + same_time + FAR


class Neighbours:
    """Each group of neighbours is one series: the weighted mean of their standardised values."""

    def __init__(self, values: Tensor, profile: Profile, panel: Tensor, seasons: list[int]) -> None:
        self.profile, self.seasons = profile, seasons
        z = (values[:, panel] - profile.mean[panel]) / profile.spread[panel]
        weights = profile.importance()[panel].sqrt() * ~z.isnan()
        self.everyone = (weights * z.nan_to_num().clamp(-50, 50)).sum(1) / weights.sum(1)  # (time, targets)
        undirected = torch.equal(profile.neighbours[0], profile.neighbours[1]) and torch.allclose(
            *profile.weights[:2]
        )
        self.groups = slice(1 if undirected else 0, None)

    def describe(self, cells: Cells) -> Tensor:
        """For each group, its last changes, and where it stands against its seasons and its long run."""
        profile, back = self.profile, -constant(offsets(self.seasons), cells.table.device)[:, None]
        others, weights = (
            one[self.groups].index_select(2, cells.series) for one in (profile.neighbours, profile.weights)
        )
        values, known = cells.read(back, others[:, :, None])
        known *= weights[:, :, None]
        z = values.sub_(take(profile.mean, others)[:, :, None]).div_(take(profile.spread, others)[:, :, None])
        groups = z.mul_(known).sum(1) / known.sum(1)
        groups = torch.cat([groups[:1], groups[-2:], self._everyone(cells, back)[None]])

        near, rest = groups[:, : len(NEAR)], groups[:, len(NEAR) :]
        near = torch.where(near.isnan(), near.nanmean(1, keepdim=True), near)
        level = near[:, -2:].mean(1, keepdim=True)
        unit = (near - near.mean(1, keepdim=True)).abs_().mean(1, keepdim=True) + 0.03
        spread = (groups - groups.nanmean(1, keepdim=True)).abs_().nanmean(1, keepdim=True) + 0.03
        against = [
            near[:, :6],
            near[:, -1:],
            rest[:, :4].unflatten(1, (2, 2)).nanmean(2),
            rest[:, 4:].nanmean(1, keepdim=True),
        ]
        summary = torch.cat([(torch.cat(against, 1) - level) / unit, (unit / spread).log()], 1).flatten(0, 1)
        return squash(torch.cat([summary, self._unusual(cells)]).nan_to_num_())

    def _everyone(self, cells: Cells, offsets: Tensor) -> Tensor:
        rows, targets = cells.origins + offsets, self.everyone.shape[1]
        found = take(self.everyone.view(-1), rows.clamp(min=0) * targets + cells.series % targets)
        return found.masked_fill_(rows < 0, torch.nan)

    def _unusual(self, cells: Cells) -> Tensor:
        """How far all series together lie from their last three long seasons, as on a holiday."""
        period, back = (
            self.seasons[-1] if self.seasons else RECENT,
            constant((24, 18, *NEAR), cells.table.device),
        )
        seasons = self._everyone(
            cells, -back[:, None] - period * constant((0, 1, 2, 3), back.device)[:, None, None]
        )
        gaps = seasons[0] - seasons[1:].nanmean(0)
        return 3 * torch.stack([gaps[-1], gaps[-4:].nanmean(0), gaps[:6].nanmean(0)])


def edge_columns(features: Features, profile: Profile, first: int) -> list[Column]:
    """From each step's own edges, in both directions: a node's strength, and its neighbours' first target."""
    graphs, nodes = (features.series.snapshots or [])[first:], len(features.series.node_ids)
    usual = float(features.schema.edge_weight.mean().nan_to_num(1))
    values = np.nan_to_num(features.series.select(features.schema.inputs[:1])[first:, :, 0])
    spread = float(profile.features[1, :, 0].median())
    found = np.zeros((EDGE_CHANNELS, len(graphs), nodes), np.float32)
    for step, graph in enumerate(graphs):
        for side, (sources, sinks) in enumerate([graph.edge_index, graph.edge_index[::-1]]):
            strength = np.bincount(sinks, graph.edge_weight, nodes)
            found[side, step] = np.log1p(strength / usual) / 2
            found[2 + side, step] = np.arcsinh(
                np.bincount(sinks, graph.edge_weight * values[step, sources], nodes)
                / strength.clip(1e-30)
                / spread
            )
    if features.schema.graph_level:
        found = found.mean(2, keepdims=True)
    return [Column(on_device(one, features.device), first) for one in found]
