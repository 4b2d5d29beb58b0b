"""LightningCLI, taught about run folders, shipped configs and the hardware at hand."""

import argparse
import inspect
import logging
import os
import re
import warnings
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, NoReturn

from jsonargparse import Namespace
from lightning import Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI

from zgc_lightning import runs
from zgc_lightning.cli import hardware, plugins, tracking
from zgc_lightning.cli.callbacks import Patience, Recorder
from zgc_lightning.data.module import GraphDataModule
from zgc_lightning.data.schema import Schema
from zgc_lightning.errors import ZgcError
from zgc_lightning.forecaster import Forecaster
from zgc_lightning.training import checkpoints

SCORING = ["--trainer.precision=32-true", "--trainer.accelerator=auto", "--trainer.strategy=auto"]
SCORING += ["--trainer.devices=1", "--trainer.num_nodes=1", "--trainer.limit_val_batches=null"]
UNION_DETAIL = (
    r"Union subtypes|Subtypes:|Errors:|NoneType|Given value type|NestedArg|Given value: (Namespace|Ordered|{)"
)
INNER_KEY = r"\": Problem with given class_path '\S+': Parser key \""
NOISE = [
    ".*LeafSpec.*",
    ".*Checkpoint directory.*",
    ".*training batches .* is smaller than the logging.*",
    ".*callbacks used to create the checkpoint.*",
    "Grad strides do not match bucket view.*",
    ".*LightningCLI's args parameter.*",
    ".*in eval mode at the start of training.*",
    ".*non-?writable.*",
]


class Parser(LightningArgumentParser):
    """A wrong config is one error, without the usage of some hundred options."""

    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        """Raise instead of printing and exiting."""
        if not self.exit_on_error:
            super().error(message, ex)
        lines = [line.strip(" -") for line in message.splitlines() if not re.search(UNION_DETAIL, line)]
        text = re.sub(INNER_KEY, ".", " ".join(dict.fromkeys(lines))).replace("Parser key", "Option")
        raise ZgcError(f"{text.rstrip('.')}. See `{self.prog} --help`.") from None


class ZgcCLI(LightningCLI):
    """Builds the model, the data and the trainer of a command. It runs nothing."""

    model: Forecaster
    datamodule: GraphDataModule

    def __init__(self, command: str, args: list[str]) -> None:
        self.command = command
        self.checkpoint: Path | None = None
        logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
        logging.getLogger("lightning.fabric").setLevel(logging.WARNING)
        for message in NOISE:
            warnings.filterwarnings("ignore", message)
        plugins.load_datamodules()
        super().__init__(
            Forecaster,
            GraphDataModule,
            subclass_mode_data=True,
            save_config_callback=None,
            seed_everything_default=0,
            trainer_defaults={
                "max_epochs": 20,
                "devices": 1,
                "num_sanity_val_steps": 0,
                "use_distributed_sampler": False,
                "enable_model_summary": False,
            },
            parser_class=Parser,
            parser_kwargs={"prog": f"zgc {command}"},
            args=args,
            run=False,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
        )
        if self.checkpoint:
            self.datamodule.fitted = Schema.from_plain(checkpoints.read(self.checkpoint)["zgc"]["schema"])

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        """The options that are not those of the model, the data or the trainer."""
        parser.add_argument(
            "--patience", type=int | None, help="Stop after this many epochs with no better score."
        )
        parser.add_argument("--runs", type=str, default=str(runs.ROOT), help="The folder of run folders.")
        parser.add_argument(
            "--ckpt_path", type=str | None, help="best, last, a run folder or a checkpoint file."
        )

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        """Choose the run, and put its saved config ahead of the user's arguments."""
        early = argparse.ArgumentParser(f"zgc {self.command}", add_help=False, allow_abbrev=False)
        early.add_argument("--config", "-c", action="append", default=[])
        early.add_argument("--ckpt_path")
        early.add_argument("--runs", type=Path, default=runs.ROOT)
        given, flags = early.parse_known_args(args)
        own = [f"--config={config_file(name)}" for name in given.config] + _with_nulls(flags)
        self.name = Path(given.config[0]).stem if given.config else "run"
        asks_only = any(flag.partition("=")[0].endswith(("-h", "help", "--print_config")) for flag in flags)
        if self.command in ("validate", "test") and not asks_only:
            given.ckpt_path = given.ckpt_path or "best"
        if given.ckpt_path:
            self.checkpoint = self._find(parser, given, own)
            self.run = runs.Run(self.checkpoint.parent)
            if not (self.run.config.is_file() or own):
                raise ZgcError(
                    f"{self.checkpoint} has no config.yaml beside it. Name its data with --config."
                )
            saved = [f"--config={self.run.config}"] if self.run.config.is_file() else []
            own = saved + ([] if self.command == "fit" else SCORING) + own
        elif not own:
            raise ZgcError(f"Give a config, as in `zgc {self.command} --config configs/demo.yaml`.")
        self.config = parser.parse_args(own)
        if given.runs != runs.ROOT:
            self.config.runs = str(given.runs)
        if self.checkpoint is None or (self.command == "fit" and not self.run.config.is_file()):
            trials = "sweeps" if "WANDB_SWEEP_ID" in os.environ else ""
            self.run = runs.Run.new(self.name, Path(self.config.runs) / trials)

    def _find(self, parser: LightningArgumentParser, given: argparse.Namespace, own: list[str]) -> Path:
        wanted = None
        if given.config and given.ckpt_path in ("best", "last"):
            config = parser.parse_args(own)
            given.runs = Path(config.runs) if given.runs == runs.ROOT else given.runs
            wanted = lambda run: self._is_like(run, config)  # noqa: E731
        return runs.find_checkpoint(
            given.ckpt_path, "last" if self.command == "fit" else "best", given.runs, wanted
        )

    def _is_like(self, run: runs.Run, config: Namespace) -> bool:
        """Whether a run has this config's network and data, apart from what flags may have changed."""
        with suppress(KeyError, TypeError):
            model, data = (run.settings()[part] for part in ("model", "data"))
            shared = inspect.signature(GraphDataModule).parameters
            source = {k: v for k, v in config.data.as_dict().get("init_args", {}).items() if k not in shared}
            same_config = (
                run.folder.name.rsplit("-", 3)[0] == runs.Run.new(self.name).folder.name.rsplit("-", 3)[0]
            )
            naming = ("name", "token", "readings") if same_config else source
            return (
                (model["network"], data["class_path"]) == (config.model.network, config.data.class_path)
                and (same_config or model["options"] == config.model.options)
                and all(source.get(key) in (None, data["init_args"].get(key)) for key in naming)
            )
        return False

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        """Add the run's checkpoints and logs, and a precision that suits the hardware."""
        options = dict(self.config_init.trainer.items()) | kwargs
        fitting = self.command == "fit"
        callbacks = [
            *_listed(options.pop("callbacks")),
            *hardware.progress_bar(options["enable_progress_bar"]),
        ]
        options["enable_progress_bar"] = any("Progress" in type(callback).__name__ for callback in callbacks)
        if fitting:
            callbacks += [Patience(self.config.patience)] if self.config.patience else []
            if not options["fast_dev_run"] and options["enable_checkpointing"] is not False:
                callbacks.append(Recorder(self.run, self.parser.dump(self.config, skip_none=False)))
        options["enable_checkpointing"] = any(isinstance(callback, Recorder) for callback in callbacks)
        options["accelerator"] = hardware.accelerator(options["accelerator"])
        options["precision"] = options["precision"] or (
            hardware.precision(options["accelerator"]) if fitting else "32-true"
        )
        options["plugins"] = [*_listed(options["plugins"]), checkpoints.CheckpointFiles()]
        if options["logger"] in (None, True):
            logs = fitting or (self.command == "test" and self.run.config.is_file())
            options["logger"] = logs and tracking.logger(self.run, self.config.as_dict() if fitting else None)
        try:
            return Trainer(callbacks=callbacks, **options)
        except (MisconfigurationException, ValueError, RuntimeError) as error:
            raise ZgcError(f"The trainer's settings cannot work: {error}") from error


def config_file(name: str) -> str:
    """The file itself, or else the shipped config of that name."""
    path, shipped = (Path(name), Path(str(files("zgc_lightning.configs").joinpath("demo.yaml"))).parent)
    if path.exists():
        return name
    if path.parent.name in ("configs", "") and (shipped / f"{path.stem}.yaml").is_file():
        return str(shipped / f"{path.stem}.yaml")
    names = ", ".join(sorted(config.stem for config in shipped.glob("*.yaml")))
    raise ZgcError(f"There is no config {name}. The shipped ones, under configs/, are: {names}.")


def _with_nulls(flags: list[str]) -> list[str]:
    """jsonargparse loses the null of `--data.topology.threshold null`, but not one in a dict."""
    line = re.sub(r"(--data\.topology)\.(\w+)[=\0]null(?=\0|$)", r'\1={"\2": null}', "\0".join(flags))
    return line.split("\0") if flags else []


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
