"""CUDA graphs. A step is a thousand small kernels, which Python launches more slowly than a GPU runs them."""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn


class Replayed:
    """A function of tensors, which a GPU records at the first call, with its gradient, and then replays.

    It must run the same kernels whatever the values are. The next call overwrites its results. With other
    shapes than the first call's, or on another device, it simply runs.

    Args:
        function: Returns a tensor, or a tuple of them.
        network: Holds the parameters that get a gradient.
    """

    def __init__(self, function: Callable[..., Any], network: nn.Module | None = None) -> None:
        self.function, self.network = function, network
        self.shapes: list[torch.Size] = []

    def __call__(self, *tensors: Tensor) -> Any:
        """The function's result."""
        shapes = [tensor.shape for tensor in tensors]
        if not self.shapes and tensors and tensors[0].is_cuda:
            self.shapes, self.recording = shapes, self._record(tensors)
        return (self.recording if shapes and shapes == self.shapes else self.function)(*tensors)

    def _record(self, tensors: tuple[Tensor, ...]) -> Any:
        module = nn.ModuleList([self.network] if self.network else [])
        module.forward = self.function  # type: ignore[method-assign]
        casts = torch.autocast(
            "cuda", torch.get_autocast_dtype("cuda"), torch.is_autocast_enabled("cuda"), cache_enabled=False
        )
        # It warns of an empty graph where nothing has a gradient.
        with casts, torch.random.fork_rng([tensors[0].device]), warnings.catch_warnings(action="ignore"):
            samples = tuple(tensor.clone() for tensor in tensors)
            return torch.cuda.make_graphed_callables(module, samples, allow_unused_input=True)
