"""LightningCLI, taught about run folders and shipped configs."""

import argparse
import inspect
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from jsonargparse import Namespace
from lightning import Trainer
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI

from zgc_lightning.data.module import GraphDataModule
from zgc_lightning.data.schema import Schema
from zgc_lightning.errors import ZgcError
from zgc_lightning.model.model import Recipe
from zgc_lightning.storage import checkpoints, runs
from zgc_lightning.storage.runs import Run
from zgc_lightning.training import settings, sources, trainers
from zgc_lightning.training.callbacks import Patience, Recorder
from zgc_lightning.training.forecaster import Forecaster
from zgc_lightning.training.tracking import RunLogger

SCORING = ["--trainer.precision=32-true", "--trainer.accelerator=auto", "--trainer.strategy=auto"]
SCORING += ["--trainer.devices=1", "--trainer.num_nodes=1", "--trainer.limit_val_batches=null"]
USUAL = {
    "fit": "last",
    "validate": "best",
    "test": "best",
}  # the checkpoint of a run; otherwise the final one


class Job(LightningCLI):
    """The model, the data and the trainer of a command. It runs nothing.

    Args:
        command: Such as `fit`.
        args: The flags.
        stored: Whether a fit gets a run folder.
        started: From when a time limit counts, on `time.perf_counter`.
        objects: Arguments of the trainer that no flag can hold.
    """

    model: Forecaster
    datamodule: GraphDataModule

    def __init__(
        self,
        command: str,
        args: list[str],
        stored: bool = True,
        started: float | None = None,
        objects: dict[str, Any] | None = None,
    ) -> None:
        self.objects = objects or {}
        self.command, self.stored, self.started = command, stored, started or time.perf_counter()
        self.checkpoint: Path | None = None
        sources.load_datamodules()
        with trainers.quiet():
            super().__init__(
                Forecaster,
                GraphDataModule,
                subclass_mode_data=True,
                save_config_callback=None,
                seed_everything_default=0,
                trainer_defaults=trainers.DEFAULTS,
                parser_class=settings.Parser,
                parser_kwargs={"prog": f"zgc {command}"},
                args=args,
                run=False,
                auto_configure_optimizers=False,
                load_from_checkpoint_support=False,
            )
        if self.checkpoint:
            saved = checkpoints.read(self.checkpoint)["zgc"]
            self.datamodule.fitted = Schema.from_plain(saved["schema"])
            self.model.expect(Recipe(**saved["recipe"]))
        self.datamodule.cache = stored

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        """The options that are not those of the model, the data or the trainer."""
        add = parser.add_argument
        add("--patience", type=int | None, help="Stop after this many epochs with no better score.")
        add("--time_limit", type=float | None, help="Seconds that a whole fit may take.")
        add(
            "--final",
            type=bool | None,
            help="Whether a fit goes on to learn from every row. It does for your own tables.",
        )
        add("--name", type=str | None, help="A name for the run, by which later commands can choose it.")
        add("--home", type=str | None, help=argparse.SUPPRESS)
        add("--runs", type=str, default=str(runs.ROOT), help="The folder of run folders.")
        add(
            "--ckpt_path",
            type=str | None,
            help="best, last, final, a run's name or folder, or a checkpoint file.",
        )

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        """Choose the run, and put its saved config ahead of the user's arguments."""
        early = argparse.ArgumentParser(f"zgc {self.command}", add_help=False, allow_abbrev=False)
        early.add_argument("--config", "-c", action="append", default=[])
        for name in ("--ckpt_path", "--runs", "--name"):
            early.add_argument(name)
        given, flags = early.parse_known_args(args)
        own = [*map(settings.config_flag, given.config), *settings.tidy(flags)]
        self.name = given.name or (Path(given.config[0]).stem if given.config else "run")
        asks_only = any(flag.partition("=")[0].endswith(("-h", "help", "--print_config")) for flag in flags)
        if given.ckpt_path or (self.command not in ("fit", "prepare", "backtest") and not asks_only):
            self.checkpoint = self._find(parser, given, own)
            self.run = Run(self.checkpoint.parent)
            if not (self.run.config.is_file() or own):
                raise ZgcError(
                    f"{self.checkpoint} has no config.yaml beside it. Name its data with --config."
                )
            saved = [settings.saved_flag(self.run)] if self.run.config.is_file() else []
            own = saved + ([] if self.command == "fit" else SCORING) + own
        elif not own:
            raise ZgcError(f"Give a config, as in `zgc {self.command} --config configs/demo.yaml`.")
        self.config = config = parser.parse_args(own)
        config.runs, config.name = given.runs or config.runs, given.name or config.name
        if config.time_limit is not None and not config.time_limit > 0:
            raise ZgcError(f"time_limit must be above 0 seconds, not {config.time_limit}.")
        if self.checkpoint is None or (self.command == "fit" and not self.run.config.is_file()):
            trials = "sweeps" if "WANDB_SWEEP_ID" in os.environ else ""
            self.run = Run.new(config.name or self.name, Path(config.runs) / trials)

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        """Add the run's checkpoints and logs."""
        options, fitting = self.trainer_options | kwargs, self.command == "fit"
        own = (
            options["callbacks"]
            if isinstance(options["callbacks"], list)
            else list(filter(None, [options["callbacks"]]))
        )
        stores = self.stored and not options["fast_dev_run"] and options["enable_checkpointing"] is not False
        self.recorder = Recorder(
            self.run if stores else None,
            self.dump(self.run) if stores and fitting else "",
            quiet=not self.stored,
        )
        if fitting:
            options["callbacks"] = [
                *own,
                *([Patience(self.config.patience)] if self.config.patience else []),
                self.recorder,
            ]
        if options["logger"] in (None, True):
            logs = self.stored and (fitting or (self.command == "test" and self.run.config.is_file()))
            options["logger"] = logs and RunLogger(self.run, self.config.as_dict() if fitting else None)
        return trainers.trainer_of(options, self.command, self.run.folder)

    @property
    def trainer_options(self) -> dict[str, Any]:
        """As the user gave them."""
        return dict(self.config_init.trainer.items()) | self.objects

    @property
    def final(self) -> bool:
        """Whether a fit goes on to learn from every row."""
        return self.datamodule.wants_final if self.config.final is None else self.config.final

    @property
    def inputs(self) -> list[Any]:
        """All that may name a file which the command reads."""
        stored = [self.run.config, *self.run.folder.glob("*.ckpt"), self.run.folder / "metrics.csv"]
        return [
            *self.config.data.get("init_args", {}).values(),
            *map(str, self.config.get("config") or []),
            *stored,
            self.checkpoint,
        ]

    def dump(self, run: Run) -> str:
        """The settings as a run keeps them."""
        config = self.config.clone()
        config.data.class_path, config.home = sources.real_path(config.data.class_path), settings.home_of(run)
        return self.parser.dump(config, skip_none=False)

    def _find(self, parser: LightningArgumentParser, given: argparse.Namespace, own: list[str]) -> Path:
        root, wanted = given.runs, None
        if given.config and not given.name and given.ckpt_path in (None, *runs.KINDS):
            config = parser.parse_args(own)
            root, wanted = root or config.runs, lambda run: self._is_like(run, config)
        return runs.find_checkpoint(
            given.ckpt_path, USUAL.get(self.command, "final"), Path(root or runs.ROOT), given.name, wanted
        )

    def _is_like(self, run: Run, config: Namespace) -> bool:
        """Whether a run has this config's network and data, apart from what flags may have changed."""
        with suppress(KeyError, TypeError, ZgcError):
            model, data = (run.settings()[part] for part in ("model", "data"))
            shared = inspect.signature(GraphDataModule).parameters
            source = {k: v for k, v in config.data.as_dict().get("init_args", {}).items() if k not in shared}
            same_config = run.name == runs.stem(self.name)
            naming = ("name", "token", "readings") if same_config else source
            return (
                (model["network"], sources.real_path(data["class_path"]))
                == (config.model.network, sources.real_path(config.data.class_path))
                and (same_config or model["options"] == config.model.options)
                and all(
                    source.get(key) in (None, data["init_args"].get(key, source.get(key))) for key in naming
                )
            )
        return False
