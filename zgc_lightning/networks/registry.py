"""Networks by name."""

import inspect
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from pydantic import TypeAdapter, ValidationError
from torch import nn

from zgc_lightning.errors import ZgcError, some


def registered() -> list[str]:
    """The names under the entry point group `zgc.networks`."""
    return sorted(entry_points(group="zgc.networks").names)


def network_class(name: str) -> type[nn.Module]:
    """A registered network, or the class at an import path. Paths must come from the user."""
    if name in registered():
        return entry_points(group="zgc.networks")[name].load()
    if "." not in name:
        raise ZgcError(f"model.network must be {some(registered())} or a class path, not {name!r}.")
    try:
        return resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ZgcError(f"model.network {name!r} cannot be imported: {error}.") from error


def with_defaults(network: type[nn.Module], options: dict[str, Any]) -> dict[str, Any]:
    """Every argument of a network after its shape, checked against its annotation."""
    _, *parameters = inspect.signature(network, eval_str=True).parameters.values()
    names = [parameter.name for parameter in parameters]
    if unknown := options.keys() - names:
        raise ZgcError(f"{network.__name__} has no option {some(unknown)}. It has: {', '.join(names)}.")
    complete = {}
    for parameter in parameters:
        value = options.get(parameter.name, parameter.default)
        if value is parameter.empty:
            raise ZgcError(f"{network.__name__} needs model.options.{parameter.name}.")
        if parameter.annotation is not parameter.empty:
            try:
                value = TypeAdapter(parameter.annotation).validate_python(value)
            except ValidationError as error:
                reason = error.errors()[0]["msg"]
                raise ZgcError(f"model.options.{parameter.name} is {value!r}. {reason}.") from None
        complete[parameter.name] = value
    return complete
