"""The commands that take a config: `fit`, `validate`, `test`, `prepare`, `backtest` and `report`."""

import json
import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zgc_lightning import files
from zgc_lightning.cli import options
from zgc_lightning.storage.runs import Run

if TYPE_CHECKING:
    from zgc_lightning.training.job import Job


def fit(args: list[str]) -> Run:
    """Train a model, or resume a run."""
    started = time.perf_counter()
    from zgc_lightning import api
    from zgc_lightning.training import hardware
    from zgc_lightning.training.job import Job

    job = Job("fit", args, started=started)

    def announce() -> None:
        _describe(job)
        _say(job, f"{'device':<10} {hardware.describe(job.trainer)}")
        if not job.model.model.needs.single_nodes:
            hardware.keep_freed_memory()
        if job.checkpoint:
            _say(job, f"Resuming {job.checkpoint}")

    try:
        api.run(job, announce)
    except (KeyboardInterrupt, SystemExit) as stop:
        if job.run.checkpoint("last").is_file():
            advice = f"Resume with: zgc fit --ckpt_path {shlex.quote(str(job.run.folder))}"
        else:
            advice = "No epoch was finished, so there is nothing to resume: run the same command again."
        if job.trainer.is_global_zero:
            options.note(f"zgc: stopped. {advice}")
        by_keyboard = isinstance(stop.__context__, KeyboardInterrupt)  # Lightning exits with 1 for it
        raise SystemExit(130 if by_keyboard else getattr(stop, "code", None) or 130) from None
    if job.run.config.is_file():
        flags, test = options.chosen_by(job.run, job.config.name), job.datamodule.splits.origins("test")
        _say(
            job,
            f"Saved in {job.run.folder}. Next: zgc {'test' if test else 'validate'} --ckpt_path best{flags}",
        )
        if job.run.checkpoint("final").is_file():
            _say(
                job,
                f"final.ckpt has learned every row. To forecast: zgc predict{flags} --output forecast.csv",
            )
        if job.trainer.logger and any(job.run.folder.glob("wandb/offline-*")):
            _say(
                job,
                f"W&B ran offline. To upload: wandb sync {shlex.quote(str(job.run.folder))}/wandb/offline-*",
            )
    return job.run


def validate(args: list[str]) -> dict[str, Any]:
    """Score a checkpoint on the validation span."""
    return _score("validate", args)


def test(args: list[str]) -> dict[str, Any]:
    """Score a checkpoint on the test span."""
    return _score("test", args)


def prepare(args: list[str]) -> None:
    """Download and read the data, cache its topology, and say what was understood."""
    from zgc_lightning.training import fitting
    from zgc_lightning.training.job import Job

    job = Job("prepare", args)
    fitting.prepare(job)
    _describe(job)
    diagrams = getattr(job.model.model.features(job.datamodule.series, 0, cache=True), "diagrams", None)
    if diagrams is not None:
        print(f"topology   diagrams of {len(diagrams):,} windows, in {files.cache_dir()}")


def backtest(args: list[str]) -> None:
    """Forecast from many past origins, and score that."""
    parser = options.Parser(
        "backtest",
        "Forecast from many past dates, each with only the rows before it. Takes `zgc fit`'s flags too.",
    )
    parser.add_argument(
        "--start",
        help="the time of the first forecast's first step; the default is the start of the last fifth",
    )
    parser.add_argument(
        "--every",
        help="the time between forecasts, such as 1D, or a number of steps; the default is the horizon",
    )
    parser.add_argument("--refit", help="the time between fits, likewise; the default is one fit")
    parser.add_argument(
        "--output", type=Path, help=f"each forecast beside its actual, as {options.TABLE_HELP}"
    )
    parser.add_argument("--scores", type=Path, help="the scores by step, sensor and period, likewise")
    given, rest = parser.parse_known_args(args)

    from zgc_lightning import api
    from zgc_lightning.report import text
    from zgc_lightning.training.job import Job

    job = Job("backtest", rest, stored=False)
    options.require_writable([given.output, given.scores], job.inputs)
    result = api.run_backtest(
        job, given.start, given.every, given.refit, lambda: _describe(job, "splits", "windows")
    )
    print(text.backtest_tables(result.scores, result.forecasts))
    for table, path in (
        (result.forecasts, given.output),
        (result.scores.astype({"group": str}), given.scores),
    ):
        if path:
            options.write(table, path)


def report(args: list[str]) -> None:
    """Write a run's verdict and pictures as one HTML page, and log the pictures to W&B."""
    parser = options.Parser(
        "report", "Score a checkpoint on the test span, and write one self-contained HTML page."
    )
    parser.add_run("best")
    parser.add_argument("--output", type=Path, help="the default is report.html in the run folder")
    given, rest = parser.parse_known_args(args)

    from zgc_lightning.report import page
    from zgc_lightning.training import fitting
    from zgc_lightning.training.job import Job

    job = Job("test", [*options.run_flags(given), *rest])
    path = given.output or job.run.folder / "report.html"
    options.require_writable([], job.inputs, others=[path])
    with fitting.session(job):
        results = _scored(job)
        content, figures = page.render(job.model.model, job.datamodule, results, job.run)
        files.write_text(path, content)
        if log := getattr(job.trainer.logger, "log_figures", None):
            log({f"report/{title}": figure for title, figure in figures.items()})
    print(f"Wrote {path}")


def _score(command: str, args: list[str]) -> dict[str, Any]:
    from zgc_lightning.training import fitting
    from zgc_lightning.training.job import Job

    job = Job(command, args)
    with fitting.session(job):
        return _scored(job)


def _scored(job: Job) -> dict[str, Any]:
    """Score, print the table and write the scores into the run folder."""
    from zgc_lightning.report import text
    from zgc_lightning.training import fitting, hardware

    hardware.keep_freed_memory()
    _say(job, f"Scoring {job.checkpoint}")
    results = fitting.score(job)
    _say(job, text.score_table(results, job.model.model.schema.targets))
    if job.trainer.is_global_zero:
        name = "test_metrics.json" if job.command == "test" else "val_metrics.json"
        files.write_text(job.run.folder / name, json.dumps(results, indent=1) + "\n")
    return results


def _describe(job: Job, *but: str) -> None:
    from zgc_lightning.report import text

    for label, fact in text.data_facts(job.datamodule).items():
        if label not in but:
            _say(job, f"{label:<10} {fact}")


def _say(job: Job, line: str) -> None:
    if job.trainer.is_global_zero:
        print(line, flush=True)
