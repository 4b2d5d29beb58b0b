"""`zgc fit`, `validate`, `test` and `prepare`."""

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import wandb
from lightning.fabric.utilities.exceptions import MisconfigurationException

from zgc_lightning import files
from zgc_lightning.cli import hardware, tracking
from zgc_lightning.cli.parser import ZgcCLI
from zgc_lightning.errors import ZgcError
from zgc_lightning.report import text
from zgc_lightning.runs import Run


def fit(args: list[str]) -> Run:
    """Train a model, or resume a run."""
    cli = ZgcCLI("fit", args)
    hardware.keep_freed_memory()
    if cli.checkpoint:
        _say(cli, f"Resuming {cli.checkpoint}")
    try:
        with session():
            cli.trainer.fit(cli.model, datamodule=cli.datamodule, ckpt_path=cli.checkpoint)
    except (KeyboardInterrupt, SystemExit) as stop:
        if cli.run.checkpoint("last").is_file():
            advice = f"Resume with: zgc fit --ckpt_path {shlex.quote(str(cli.run.folder))}"
        else:
            advice = "No epoch was finished, so there is nothing to resume: run the same command again."
        if cli.trainer.is_global_zero:
            print(f"zgc: stopped. {advice}", file=sys.stderr)
        by_keyboard = isinstance(stop.__context__, KeyboardInterrupt)  # Lightning exits with 1 for it
        raise SystemExit(130 if by_keyboard else getattr(stop, "code", None) or 130) from None
    if cli.run.config.is_file():
        _say(cli, f"Saved in {cli.run.folder}. Next: zgc test --ckpt_path best")
        if isinstance(cli.trainer.logger, tracking.RunLogger) and any(cli.run.folder.glob("wandb/offline-*")):
            _say(
                cli,
                f"W&B ran offline. To upload: wandb sync {shlex.quote(str(cli.run.folder))}/wandb/offline-*",
            )
    return cli.run


def validate(args: list[str]) -> dict[str, Any]:
    """Score a checkpoint on the validation span."""
    with session():
        return score(ZgcCLI("validate", args))


def test(args: list[str]) -> dict[str, Any]:
    """Score a checkpoint on the test span."""
    with session():
        return score(ZgcCLI("test", args))


def prepare(args: list[str]) -> None:
    """Download and read the data, cache its topology, and say what was understood."""
    cli = ZgcCLI("prepare", args)
    cli.datamodule.download()
    for label, fact in text.data_facts(cli.datamodule).items():
        print(f"{label:<10} {fact}")
    if cli.model.takes("zigzag"):
        print(f"topology   diagrams of {len(cli.datamodule.diagrams):,} windows, in {files.cache_dir()}")


def score(cli: ZgcCLI) -> dict[str, Any]:
    """Run a scoring command, print its table and write its scores into the run folder."""
    assert cli.checkpoint is not None
    hardware.keep_freed_memory()
    _say(cli, f"Scoring {cli.checkpoint}")
    getattr(cli.trainer, cli.command)(
        cli.model, datamodule=cli.datamodule, ckpt_path=cli.checkpoint, verbose=False
    )
    results = cli.model.results | {"checkpoint": cli.checkpoint.name}
    _say(cli, text.score_table(results, cli.model.schema.targets))
    if cli.trainer.is_global_zero:
        name = "test_metrics.json" if cli.command == "test" else "val_metrics.json"
        files.write_text(cli.run.folder / name, json.dumps(results, indent=1) + "\n")
    return results


@contextmanager
def session() -> Iterator[None]:
    """Close the W&B run, as failed if need be, and report Lightning's refusals as our own."""
    status = 1
    try:
        yield
        status = 0
    except MisconfigurationException as error:
        raise ZgcError(str(error)) from error
    finally:
        wandb.finish(status)


def _say(cli: ZgcCLI, line: str) -> None:
    if cli.trainer.is_global_zero:
        print(line, flush=True)
