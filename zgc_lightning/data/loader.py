"""The order in which each process meets a split's windows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil

import torch

from zgc_lightning.data.windows import Batch, Windows
from zgc_lightning.errors import ZgcError


@dataclass
class Loader:
    """Yields one process's batches, on the device of the windows.

    With a `seed` it is for training: the order depends on the seed and the epoch alone, and every
    process gets equally many windows. Without one, each window is met exactly once, in order.
    """

    windows: Windows
    origins: range
    batch_size: int
    rank: int = 0
    world_size: int = 1
    seed: int | None = None
    baselines: bool = False
    epoch: Callable[[], int] = lambda: 0

    def __post_init__(self) -> None:
        if len(self.origins) < self.world_size:
            raise ZgcError(
                f"A split has {len(self.origins)} windows for {self.world_size} devices. Use fewer devices."
            )

    def __len__(self) -> int:
        return ceil(len(self._share()) / self.batch_size)

    def __iter__(self) -> Iterator[Batch]:
        origins = torch.arange(self.origins.start, self.origins.stop)
        if self.seed is not None:
            generator = torch.Generator().manual_seed(self.seed * 100_003 + self.epoch())
            origins = origins[torch.randperm(len(origins), generator=generator)]
        for part in origins[torch.tensor(self._share())].to(self.windows.x.device).split(self.batch_size):
            yield self.windows.batch(part, self.baselines)

    def _share(self) -> range:
        count = len(self.origins)
        return range(
            self.rank, count if self.seed is None else count - count % self.world_size, self.world_size
        )
