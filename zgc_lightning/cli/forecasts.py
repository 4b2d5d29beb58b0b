"""`zgc predict` and `zgc report`."""

import argparse
import sys
import warnings
from pathlib import Path

from zgc_lightning import files, runs
from zgc_lightning.errors import ZgcError

FORM = {
    "time_column": "the column of times",
    "sensor_column": "a long table's column of sensor ids",
    "timezone": "the zone of the times",
    "start": "the time of the first row, if there is no time column",
    "decimal": "the decimal mark, if the file does not make it clear",
    "day_first": "true or false: whether 01/02/2024 is in February",
}


def predict(args: list[str]) -> None:
    """Forecast past the end of some recent readings, or of the run's own data."""
    parser = _parser("predict", "Write a forecast table: time, sensor, step, forecast, lower, upper.")
    parser.add_argument(
        "--input", nargs="+", help="recent readings; without them, the run's own data is continued"
    )
    parser.add_argument("--graph", help="the recent dated edges, if the graph changes")
    parser.add_argument("--output", type=Path, help="a .csv or .parquet file; the default is standard output")
    given, rest = parser.parse_known_args(args)
    for name, text in FORM.items():
        parser.add_argument(f"--data.{name}", dest=name, help=f"with --input: {text}")
    if given.help:
        parser.print_help()
        return

    from zgc_lightning.predictor import load
    from zgc_lightning.tables import output

    if given.input:
        given = parser.parse_args(args)
        form = {name: value for name in FORM if (value := getattr(given, name)) is not None}
        if "day_first" in form:
            form["day_first"] = _flag(form["day_first"])
        checkpoint, readings = runs.find_checkpoint(given.ckpt_path, root=given.runs), given.input
        _require_new(given.output, [*given.input, given.graph])
    elif given.graph:
        raise ZgcError("--graph goes with --input. Without both, the run's own data is continued.")
    else:
        from zgc_lightning.cli.parser import ZgcCLI

        cli = ZgcCLI("predict", [f"--ckpt_path={given.ckpt_path}", f"--runs={given.runs}", *rest])
        assert cli.checkpoint is not None
        _require_new(given.output, list(cli.config.data.get("init_args", {}).values()))
        cli.datamodule.download()
        checkpoint, readings, form = cli.checkpoint, cli.datamodule.series, {}
    print(f"Forecasting with {checkpoint}", file=sys.stderr)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"zgc: warning: {message}", file=sys.stderr)
        table = load(checkpoint).forecast(readings, given.graph, **form)
    if given.output is None:
        sys.stdout.write(output.to_csv(table))
    else:
        output.write_table(table, given.output)
        print(
            f"Wrote {len(table):,} rows, from {table['time'].min()} to {table['time'].max()}, to "
            f"{given.output}",
            file=sys.stderr,
        )


def report(args: list[str]) -> None:
    """Write a run's pictures as one HTML page, and log them to W&B."""
    parser = _parser("report", "Score a checkpoint on the test span, and write one self-contained HTML page.")
    parser.add_argument("--output", type=Path, help="the default is report.html in the run folder")
    given, rest = parser.parse_known_args(args)
    if given.help:
        parser.print_help()
        return

    import wandb

    from zgc_lightning.cli import training
    from zgc_lightning.cli.parser import ZgcCLI
    from zgc_lightning.report import page

    cli = ZgcCLI("test", [f"--ckpt_path={given.ckpt_path}", f"--runs={given.runs}", *rest])
    path = given.output or cli.run.folder / "report.html"
    with training.session():
        results = training.score(cli)
        sections = page.sections(cli.model, cli.datamodule, results, cli.run)
        files.write_text(path, page.render(cli.run.folder.name, cli.model, cli.datamodule, results, sections))
        if wandb.run is not None:
            wandb.run.log({f"report/{section.title}": wandb.Image(section.figure) for section in sections})
    print(f"Wrote {path}")


def _parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"zgc {command}", description=description, add_help=False, allow_abbrev=False
    )
    parser.add_argument("-h", "--help", action="store_true", help="show this help")
    parser.add_argument(
        "--ckpt_path", default="best", help="best (the default), last, a run folder or a checkpoint file"
    )
    parser.add_argument("--runs", type=Path, default=runs.ROOT, help="the folder of run folders")
    return parser


def _flag(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ZgcError(f"--data.day_first must be true or false, not {text!r}.")
    return text.lower() == "true"


def _require_new(output: Path | None, sources: list[object]) -> None:
    """The forecast must not replace what it is made from."""
    names = [name for source in sources for name in (source if isinstance(source, list) else [source])]
    if output and any(isinstance(name, str) and output.resolve() == Path(name).resolve() for name in names):
        raise ZgcError(f"--output {output} is one of the inputs. Choose another name.")
