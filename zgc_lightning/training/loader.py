"""The order in which each process meets a split's origins."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil

import torch
from torch import Tensor

from zgc_lightning.errors import ZgcError

PAIRS = 48  # (origin, series) pairs that count as one window of a batch
WINDOW_NODES = 36_000  # in a batch of a large graph, at most


@dataclass
class Loader:
    """Yields one process's batches of row numbers.

    With a `seed` it is for training: the order depends on the seed and the epoch alone, and every
    process gets equally many. Without one, each is met exactly once, in order.
    """

    rows: range
    batch_size: int
    rank: int = 0
    world_size: int = 1
    seed: int | None = None
    epoch: Callable[[], int] = lambda: 0

    def __post_init__(self) -> None:
        if 0 < len(self.rows) < self.world_size:
            raise ZgcError(
                f"A split has {len(self.rows)} origins for {self.world_size} devices. Use fewer devices."
            )

    def __len__(self) -> int:
        return ceil(len(self._share()) / self.batch_size)

    def __iter__(self) -> Iterator[Tensor]:
        rows = torch.arange(self.rows.start, self.rows.stop)
        if self.seed is not None:
            generator = torch.Generator().manual_seed(self.seed * 100_003 + self.epoch())
            rows = rows[torch.randperm(len(rows), generator=generator)]
        yield from rows[torch.tensor(self._share(), dtype=torch.long)].split(self.batch_size)

    def _share(self) -> range:
        count = len(self.rows)
        return range(
            self.rank, count if self.seed is None else count - count % self.world_size, self.world_size
        )


def pairs_in_an_epoch(rows: int, series: int) -> int:
    """How many pairs a network of single nodes draws. More of them soon only fit the noise.

    Series of one network say much the same, so each further one adds less than the last.
    """
    return int(min(max(3 * rows * series**0.7, 7_680), 76_800))


def windows_in_a_batch(asked: int, nodes: int) -> int:
    """A large graph gets a smaller batch, so that its activations fit the memory."""
    return asked if nodes <= 2048 else min(asked, max(WINDOW_NODES // nodes, 1))
