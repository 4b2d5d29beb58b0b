"""Config files and flags, before the parser has them."""

import json
import os
import re
import sys
from importlib.resources import files
from pathlib import Path
from typing import Any, NoReturn

from lightning.pytorch.cli import LightningArgumentParser

from zgc_lightning.errors import ZgcError
from zgc_lightning.storage import migrations
from zgc_lightning.storage.runs import Run
from zgc_lightning.tables.paths import matches

UNION_DETAIL = (
    r"Union subtypes|Subtypes:|Errors:|NoneType|Given value type|NestedArg|Given value: (Namespace|Ordered|{)"
)
INNER_KEY = r"\": Problem with given class_path '\S+': Parser key \""
WRONG_KEY = r"Parser key \"data\": Problem with given class_path '\S+': (?=Option )"
NO_PATHS = (
    "name",
    "inputs",
    "targets",
    "target",
    "weight",
    "weights",
    "time_column",
    "sensor_column",
)


class Parser(LightningArgumentParser):
    """A wrong config is one error, without the usage of some hundred options."""

    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        """Raise instead of printing and exiting."""
        if not self.exit_on_error:
            super().error(message, ex)
        lines = [line.strip(" -") for line in message.splitlines() if not re.search(UNION_DETAIL, line)]
        text = re.sub(WRONG_KEY, "", " ".join(dict.fromkeys(lines)))
        text = re.sub(INNER_KEY, ".", text).replace("Parser key", "Option")
        raise ZgcError(f"{text.rstrip('.')}. See `{self.prog} --help`.") from None


def config_flag(name: str) -> str:
    """The flag for a file, for a run's saved config, or else for the shipped config of that name."""
    if "\n" in name or name.startswith("{"):  # the settings themselves
        return f"--config={name}"
    path, shipped = Path(name), Path(str(files("zgc_lightning.configs").joinpath("demo.yaml"))).parent
    if path.is_file():
        is_saved = path.name == "config.yaml" and any(path.parent.glob("*.ckpt"))
        return saved_flag(Run(path.parent)) if is_saved else f"--config={name}"
    if path.parent.name in ("configs", "") and (shipped / f"{path.stem}.yaml").is_file():
        return f"--config={shipped / path.stem}.yaml"
    names = ", ".join(sorted(config.stem for config in shipped.glob("*.yaml")))
    raise ZgcError(f"There is no config {name}. The shipped ones, under configs/, are: {names}.")


def saved_flag(run: Run) -> str:
    """The flag for a run's settings. Its files and modules are looked for from where it was fitted."""
    settings = migrations.config(run.settings())
    home = (run.folder / settings.get("home", "../..")).resolve()
    if home != Path.cwd():
        arguments = settings["data"].get("init_args", {})
        arguments |= {name: _from(home, value) for name, value in arguments.items() if name not in NO_PATHS}
        sys.path += [str(home)] * (str(home) not in sys.path)
    return f"--config={json.dumps(settings, default=str)}"


def home_of(run: Run) -> str:
    """The working folder as a run sees it, so that the two can move together."""
    return (
        os.path.relpath(Path.cwd(), run.folder.resolve())
        if Path.cwd().drive == run.folder.resolve().drive
        else str(Path.cwd())
    )


def tidy(flags: list[str]) -> list[str]:
    """jsonargparse loses the null of `--data.topology.threshold null`, but not one in a dict."""
    line = re.sub(r"(--data\.topology)\.(\w+)[=\0]null(?=\0|$)", r'\1={"\2": null}', "\0".join(flags))
    return line.replace("--data.time_limit", "--time_limit").split("\0") if flags else []


def _from(home: Path, value: Any) -> Any:
    if isinstance(value, list):
        return [_from(home, one) for one in value]
    return (
        str(home / value)
        if value and isinstance(value, str) and value not in (".", ",") and matches(home / value)
        else value
    )
