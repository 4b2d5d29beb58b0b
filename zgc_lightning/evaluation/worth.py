"""What each input is worth: by how much the error grows when it is shuffled."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from zgc_lightning.data.series import GraphSeries
from zgc_lightning.evaluation.backtest import together
from zgc_lightning.evaluation.comparison import with_interval
from zgc_lightning.features.base import Features
from zgc_lightning.features.pairs import Pairs
from zgc_lightning.features.windows import Windows
from zgc_lightning.model import tuning
from zgc_lightning.model.model import Model
from zgc_lightning.model.runners import SingleNodes

SHUFFLES = 3


@torch.inference_mode()
def worth(model: Model, series: GraphSeries, origins: range) -> pd.DataFrame:
    """For each input, the `growth` of the first target's MAE in percent, with a 95% interval `low, high`."""
    chosen, nodes = tuning.sample(model, origins, share=1 if model.needs.single_nodes else 0.1)

    def errors(own: Model, features: Features) -> np.ndarray:
        gaps = own.forecast(features, chosen, (), nodes).point - features.truth(chosen, nodes=nodes)
        return gaps[..., 0].abs().nansum((1, 2)).cpu().numpy()[:, None]

    usual = errors(model, model.features(series, origins.start, quiet=True))
    shuffled: dict[str, np.ndarray] = {}
    for seed in range(SHUFFLES):
        for name, own, features in _shuffles(model, series, origins, np.random.default_rng(seed)):
            shuffled[name] = shuffled.get(name, 0) + errors(own, features) / SHUFFLES
    rows = {
        name: 100 * with_interval(one - usual, usual, chosen.cpu().numpy(), together(model.schema))[:, 0]
        for name, one in shuffled.items()
    }
    return pd.DataFrame(list(rows.values()), list(rows), ["growth", "low", "high"])


def _shuffles(
    model: Model, series: GraphSeries, origins: range, random: np.random.Generator
) -> Iterator[tuple[str, Model, Features]]:
    """The model and its features, with one input shuffled at a time."""
    schema, places = model.schema, random.permutation(len(series.node_ids))

    def features(own: GraphSeries = series) -> Features:
        return model.features(own, origins.start, quiet=True)

    if schema.edge_index.numel():
        other = (
            Model(schema.with_graph(schema.graph.renumbered(places)), model.recipe)
            .to(model.blend.device)
            .eval()
        )
        other.load_state_dict(model.state_dict())
        other.memory = model.memory
        if isinstance(other.runner, SingleNodes):
            other.runner.profile.link(other.schema)
        moved = series.but(
            snapshots=series.snapshots and [one.renumbered(places) for one in series.snapshots]
        )
        yield "the graph", other, other.features(moved, origins.start, quiet=True)
    for name, one in series.covariates.items():
        values = (
            one.values[:, places]
            if one.kind == "static"
            else np.roll(one.values, random.integers(len(series) // 4, len(series) * 3 // 4), 0)
        )
        yield (
            name,
            model,
            features(series.but(covariates=series.covariates | {name: replace(one, values=values)})),
        )
    if schema.clock:
        own = features()
        table = own.clock if isinstance(own, Pairs) else own.dates  # type: ignore[attr-defined]
        table[:] = table[random.permutation(len(table))]
        yield "the calendar", model, own
    if isinstance(own := features(), Windows) and (model.needs.images or schema.topology.hops):
        own.shuffle_images(origins)
        own.x = torch.cat(
            [
                own.x[..., : len(schema.inputs)],
                own.x[random.permutation(len(own.x)), :, len(schema.inputs) :],
            ],
            2,
        )
        yield "topology", model, own
