"""Networks by name, their options, and what they need."""

import inspect
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

import torch
from torch import nn

from zgc_lightning.contracts import RECENT_BLOCKS, SEASONS, Inputs, Needs, Shape
from zgc_lightning.errors import ZgcError, some


@cache
def registered() -> dict[str, str]:
    """The names under the entry point group `zgc.networks`, with their classes' paths."""
    return dict(sorted((entry.name, entry.value) for entry in entry_points(group="zgc.networks")))


def network_class(name: str) -> type[nn.Module]:
    """A registered network, or the class at an import path. Paths must come from the user."""
    if name not in registered() and "." not in name:
        raise ZgcError(f"model.network must be {some(registered(), 9)} or a class path, not {name!r}.")
    try:
        return resolve_name(registered().get(name, name))
    except (ImportError, AttributeError) as error:
        raise ZgcError(f"model.network {name!r} cannot be imported: {error}.") from error


def with_defaults(network: type[nn.Module], options: dict[str, Any]) -> dict[str, Any]:
    """Every argument of a network after its shape, checked against its annotation."""
    from jsonargparse import ArgumentError, ArgumentParser

    parser, (shape, *names) = ArgumentParser(exit_on_error=False), inspect.signature(network).parameters
    parser.add_class_arguments(network, skip={shape}, fail_untyped=False)
    if unknown := options.keys() - names:
        raise ZgcError(f"{network.__name__} has no option {some(unknown)}. It has: {', '.join(names)}.")
    try:
        return parser.parse_object(dict(options)).as_dict()
    except ArgumentError as error:
        reason = " ".join(str(error).split()).replace('Parser key "', 'model.options."')
        raise ZgcError(f"{network.__name__} cannot take its options: {reason[:300]}") from None


def needs_of(network: nn.Module, shape: Shape) -> Needs:
    """What a network declares. One that declares nothing gets the inputs that it reads in a trial."""
    if isinstance(needs := getattr(network, "needs", None), Needs):
        return needs
    read = set()

    class Watched(Inputs):
        def __getattribute__(self, name: str) -> Any:
            read.add(name)
            return super().__getattribute__(name)

    def readings(steps: int, channels: int = shape.out_channels) -> torch.Tensor:
        return torch.zeros(1, steps, shape.num_nodes, channels)

    window, image = shape.window, torch.zeros(1, shape.image_channels, shape.image_size, shape.image_size)
    history = readings(SEASONS * (window + shape.horizon)), readings(RECENT_BLOCKS)
    with torch.no_grad(), torch.random.fork_rng([]):
        network.eval()(
            Watched(
                readings(window, shape.in_channels),
                image,
                torch.zeros(1, window, 2),
                readings(window),
                *history,
            )
        )
    network.train()
    return Needs(images="image" in read, history=bool(read & {"seasons", "recent"}))
