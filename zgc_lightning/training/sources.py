"""Data sources under their entry point names: `class_path: pems` is this module's `pems`."""

import sys
from importlib.metadata import entry_points


def load_datamodules() -> None:
    """Import every registered source, so that the parser knows it by its class or its entry name."""
    for entry in entry_points(group="zgc.datamodules"):
        if entry.name in globals():
            continue
        try:
            source = entry.load()
        except Exception as error:  # one broken plugin must not stop the others
            print(f"zgc: the data source {entry.name!r} failed to load: {error}", file=sys.stderr)
            continue
        if entry.name != source.__name__:
            globals()[entry.name] = type(entry.name, (source,), {"__module__": __name__, "source": source})


def real_path(class_path: str) -> str:
    """The path of the class itself, for one that may be known by its entry name."""
    name = class_path.rpartition(".")[2]
    source = getattr(globals().get(name), "source", None) if class_path.startswith("zgc_lightning.") else None
    return f"{source.__module__}.{source.__qualname__}" if source else class_path
