"""Train the default network's prior on simulated networks: `python -m scripts.prior.train`, in the checkout.

Run it again whenever `NodeInputs` or the trunk changes. Checkpoints hold their own copy of the weights, but
they need the features that they were fitted with, so such a change also needs a new checkpoint format.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch
from torch import Tensor

from scripts.prior.simulation import World
from zgc_lightning import GraphDataModule, GraphSeries, ZgcError, networks
from zgc_lightning.contracts import NodeInputs
from zgc_lightning.features.sampling import STEPS, Sampler
from zgc_lightning.model.runners import SingleNodes
from zgc_lightning.networks.mixture import PRIOR_FILE, PRIOR_SIZE, Mixture, Trunk
from zgc_lightning.training import hardware
from zgc_lightning.training.losses import pinball
from zgc_lightning.training.optimisers import Optimiser

PAIRS, GROUP, BATCH, SHARD = 128, 16, 1024, 500  # pairs of a world, and that stay together; worlds in a file
type Examples = dict[str, Tensor]


class Simulated(GraphDataModule):
    """One world."""

    def __init__(self, seed: int) -> None:
        self.world = World(seed)
        super().__init__(
            None, self.world.horizon, val_share=self.world.random.uniform(0.2, 0.5), test_share=0
        )

    def load(self) -> GraphSeries:
        """Run the simulation."""
        return self.world.series()


def examples(seed: int) -> Examples | None:
    """Pairs of one world, as `(groups, ..., GROUP)`. Errors count against those of its best baseline."""
    torch.manual_seed(seed)
    data = Simulated(seed)
    try:
        runner = SingleNodes(data.schema, Mixture.needs)
    except ZgcError:  # a span with no readings
        return None
    series, training = data.series, data.splits.spans["training"].stop
    runner.fit(series.rows(0, training))
    origins = torch.cat([torch.randint(start, len(series), (PAIRS // 2,)) for start in (6, training)])
    inputs, y, weight, _ = Sampler(runner.features(series, 0, 0, False), slice(0, len(series))).at(
        origins, torch.randint(len(series.node_ids), (PAIRS,))
    )
    best = ((y - inputs.baselines).abs().clamp(max=20) * weight).mean((1, 2))[inputs.offered[:, 0] > 0].min()
    steps = torch.arange(STEPS) % len(y)
    parts = {"summary": inputs.summary, "offered": inputs.offered.expand(-1, PAIRS), "usual": inputs.usual}
    parts |= {"step_summary": inputs.step_summary[:, steps], "baselines": inputs.baselines[:, steps]}
    parts |= {"y": y[steps], "weight": weight[steps] / (best + 0.05)}
    return {
        name: part.clamp(-1e3, 1e3).half().unflatten(-1, (-1, GROUP)).movedim(-2, 0)
        for name, part in parts.items()
    }


def write_shard(path: Path, number: int) -> None:
    """The examples of some worlds."""
    torch.set_num_threads(1)
    if not path.exists():
        found = list(filter(None, map(examples, range(number * SHARD, (number + 1) * SHARD))))
        torch.save({name: torch.cat([one[name] for one in found]) for name in found[0]}, path)


def loss_of(trunk: Trunk, shards: list[Examples], groups: list[Tensor]) -> Tensor:
    """The pinball loss of some groups of each of some shards."""
    parts = {
        name: torch.cat([shard[name][own] for shard, own in zip(shards, groups, strict=True)])
        .movedim(0, -2)
        .flatten(-2)
        .float()
        for name in shards[0]
    }
    y, weight, nothing = parts.pop("y"), parts.pop("weight"), torch.zeros(0)
    with torch.autocast("cpu", torch.bfloat16):
        quantiles = trunk(NodeInputs(**parts, particulars=nothing, step_particulars=nothing, series=nothing))
    return (pinball(y - quantiles[0], Mixture.needs.quantiles) * weight).mean()


def main() -> None:
    """The first shard is held out."""
    parser = argparse.ArgumentParser("python -m scripts.prior.train", description=__doc__)
    parser.add_argument("--worlds", type=int, default=30_000)
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--folder", type=Path, help="keeps the examples, which take 160 kB a world")
    given = parser.parse_args()
    hardware.keep_freed_memory()
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(given.folder or scratch, f"{number}.pt") for number in range(given.worlds // SHARD + 1)]
        with ProcessPoolExecutor() as pool:
            list(pool.map(write_shard, paths, range(len(paths))))
        held_out, *shards = (torch.load(path, mmap=True, weights_only=True) for path in paths)
        torch.manual_seed(0)
        trunk, settings = Trunk(1, PRIOR_SIZE), Optimiser("muon", 0.005, 0.03, schedule="linear")
        optimiser = settings.build(trunk)
        schedule = settings.scheduler(optimiser, given.steps)["scheduler"]
        for step in range(1, given.steps + 1):
            chosen = [shards[number] for number in torch.randint(len(shards), (2,))]
            loss_of(
                trunk, chosen, [torch.randint(len(one["y"]), (BATCH // GROUP // 2,)) for one in chosen]
            ).backward()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            if step % (given.steps // 10) == 0:
                with torch.no_grad():
                    print(
                        f"step {step}: {loss_of(trunk, [held_out], [torch.arange(len(held_out['y']))]):.4f}",
                        flush=True,
                    )
    torch.save(
        {name: weight.half() for name, weight in trunk.state_dict().items()},
        Path(networks.__file__).with_name(PRIOR_FILE),
    )


if __name__ == "__main__":
    main()
