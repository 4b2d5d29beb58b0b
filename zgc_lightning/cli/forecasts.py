"""The commands that take a fitted model and readings: `predict`, `update`, `anomalies` and `impute`."""

import argparse
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zgc_lightning.cli import options
from zgc_lightning.errors import ZgcError, ZgcWarning
from zgc_lightning.storage import runs

if TYPE_CHECKING:
    from zgc_lightning.predictor import Predictor

TABLES = {
    "graph": "the recent edges of a graph that changes, or the edges or coordinates of new sensors",
    "past_covariates": "those of the fit, unless they are columns of the input",
    "future_covariates": "likewise, and over the horizon too",
    "static_covariates": "those of new sensors",
}


@dataclass(frozen=True)
class Request:
    """A model, its checkpoint, and the arguments of its methods."""

    model: Predictor
    checkpoint: Path
    readings: Any
    more: dict[str, Any]


def predict(args: list[str]) -> None:
    """Forecast past the end of some recent readings, or of the run's own data."""
    parser = _parser("predict", "Write a forecast table: time, sensor, step, forecast, lower, upper.")
    parser.add_argument("--quantiles", type=float, nargs="+", help="further levels, as in 0.1 0.9")
    parser.add_argument(
        "--plot", type=Path, help="a .png, .svg or .pdf file of the readings and the forecast's fan"
    )
    parser.add_argument("--sensors", nargs="+", help="those to plot; the default is the six largest")
    given, request = _request(parser, args)
    if given.sensors and not given.plot:
        raise ZgcError("--sensors chooses those of a picture. Give --plot too, or leave it out.")
    model, checkpoint = request.model, request.checkpoint
    if checkpoint.name != "final.ckpt" and checkpoint.with_name("final.ckpt").is_file():
        options.note("The run's final.ckpt has learned from more rows. To use it, give --ckpt_path final.")
    series = model.read(request.readings, **request.more)
    table = model.forecast(series, quantiles=given.quantiles)
    first, last = table["time"].iloc[[0, -1]]
    origin = series.index[series.index < first][-1]
    options.note(f"The last reading is of {origin}, so the forecast runs from {first} to {last}.")
    with warnings.catch_warnings(action="ignore", category=ZgcWarning):  # the forecast has given them
        figure = given.plot and model.plot(series, given.sensors)
    options.write(table, given.output)
    if figure:
        options.draw(figure, given.plot)


def update(args: list[str]) -> None:
    """Learn newer rows and new sensors, into a new run."""
    parser = _parser(
        "update",
        "Learn the newer rows and any new sensors, into a new run. The old run stays as it is.",
        output=False,
    )
    given, request = _request(parser, args)

    from zgc_lightning.storage.updates import save_update

    updated = request.model.update(request.readings, **request.more)
    arguments = {"readings": given.input} | request.more if given.input else {}
    folder = request.checkpoint.parent
    old = runs.Run(folder.relative_to(Path.cwd()) if Path.cwd() in folder.parents else folder)
    run = save_update(updated.fitted, old, given.runs, arguments)
    flags = options.chosen_by(run, run.settings().get("name"))
    print(f"Learned the rows up to {updated.fitted_until}, at {len(updated.schema.node_ids):,} sensors.")
    print(f"Saved in {run.folder}. Next: zgc predict{flags} --output forecast.csv")


def anomalies(args: list[str]) -> None:
    """List unlikely readings."""
    parser = _parser(
        "anomalies",
        "List the unlikely readings, the least likely first: time, sensor, value, expected, score, kind.",
    )
    parser.add_argument(
        "--false_alarm_rate",
        type=float,
        default=0.001,
        help="the share of clean readings that may be listed (0.001)",
    )
    given, request = _request(parser, args)
    table = request.model.anomalies(request.readings, false_alarm_rate=given.false_alarm_rate, **request.more)
    options.note(
        ", ".join(f"{count:,} {kind}" for kind, count in table["kind"].value_counts().items())
        or "No reading is unlikely."
    )
    options.write(table, given.output)


def impute(args: list[str]) -> None:
    """Fill the gaps of a table."""
    parser = _parser(
        "impute", "Write the input with its gaps filled. Every known cell stays as it was.", input_needed=True
    )
    given, request = _request(parser, args)
    options.write(request.model.impute(request.readings, **request.more), given.output)


def _parser(
    command: str, description: str, output: bool = True, input_needed: bool = False
) -> options.Parser:
    parser = options.Parser(command, description)
    parser.add_run("the newest run's final model, or else its best")
    parser.add_argument(
        "--input",
        nargs="+",
        required=input_needed,
        help="files or folders of readings" + "; the default is the run's own data" * (not input_needed),
    )
    for name, text in TABLES.items():
        parser.add_argument(f"--{name}", nargs="+", help=text)
    if output:
        parser.add_argument(
            "--output", type=Path, help=f"{options.TABLE_HELP}; the default is CSV on standard output"
        )
    parser.add_form()
    return parser


def _request(parser: options.Parser, args: list[str]) -> tuple[argparse.Namespace, Request]:
    """Without an input the run's own data is read, to which any `--data` flags then belong."""
    given, rest = parser.parse_known_args(args)
    more = {name: value for name in TABLES if (value := getattr(given, name))}
    sources = list(more.values())
    if given.input:
        parser.parse_args(args)
        checkpoint = runs.find_checkpoint(given.ckpt_path, "final", given.runs, given.name)
        sources += [
            given.input,
            checkpoint,
            *(checkpoint.parent / name for name in ("config.yaml", "metrics.csv")),
        ]
        readings, more = given.input, more | options.form_of(given)
    elif given.graph:
        raise ZgcError("--graph goes with --input. Without both, the run's own data is read.")
    else:
        from zgc_lightning.training.job import Job

        form = [f"--data.{name}={value}" for name, value in options.form_of(given).items()]
        job = Job("predict", [*options.run_flags(given), *form, *rest])
        assert job.checkpoint is not None
        checkpoint, sources = job.checkpoint, sources + job.inputs
    options.require_writable([vars(given).get("output")], sources, [vars(given).get("plot")])
    if not given.input:
        job.datamodule.download()
        readings = job.datamodule.series

    from zgc_lightning.api import load

    options.note(f"Using {checkpoint}")
    return given, Request(load(checkpoint), checkpoint, readings, more)
