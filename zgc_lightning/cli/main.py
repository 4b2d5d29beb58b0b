"""The `zgc` command. Each subcommand loads its libraries only when it runs."""

import argparse
import os
import signal
import sys
import warnings
from pkgutil import resolve_name
from types import FrameType
from typing import Any

from zgc_lightning.errors import ZgcError, ZgcWarning

COMMANDS = {
    "fit": ("training:fit", "train a model, or resume a run"),
    "validate": ("training:validate", "score a checkpoint on the validation span"),
    "test": ("training:test", "score a checkpoint on the test span"),
    "prepare": ("training:prepare", "read the data, say what was understood, and cache its topology"),
    "predict": ("forecasts:predict", "write a dated forecast"),
    "backtest": ("training:backtest", "forecast from many past dates, and score that"),
    "update": ("forecasts:update", "learn newer rows and new sensors, into a new run"),
    "anomalies": ("forecasts:anomalies", "list unlikely readings, each with its kind"),
    "impute": ("forecasts:impute", "fill the gaps of a table"),
    "report": ("training:report", "write a verdict on a run, with pictures, as one HTML page"),
    "runs": ("listing:runs", "list the runs, with their data, dates and scores"),
    "compare": ("compare:compare", "fit a config over seeds and variants, and print mean and spread"),
    "topology": ("topology:topology", "track the components and loops of a changing graph"),
}

EXAMPLES = """examples:
  zgc fit --config configs/demo.yaml
  zgc test --ckpt_path best
  zgc fit --config configs/table.yaml --data.readings readings.csv --data.graph edges.csv
  zgc predict --input this_morning.csv --output forecast.csv

`zgc COMMAND --help` lists a command's options."""


def main(args: list[str] | None = None) -> None:
    """Run a command. A fault that the user can mend ends in one line and a non-zero status."""
    args = sys.argv[1:] if args is None else args
    parser = argparse.ArgumentParser(
        "zgc",
        description="Forecasts for sensor networks and changing graphs.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(args[:1]).command

    path, previous = list(sys.path), signal.signal(signal.SIGTERM, _terminate)
    sys.path.append(os.getcwd())  # noqa: PTH109 - the user's own modules, after the installed ones
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show
            resolve_name(f"zgc_lightning.cli.{COMMANDS[command][0]}")(args[1:])
    except KeyboardInterrupt:
        print("zgc: interrupted.", file=sys.stderr)
        raise SystemExit(130) from None
    except (ValueError, OSError, MemoryError, RuntimeError) as error:
        cause = _mendable(error)
        if cause is None or os.environ.get("ZGC_DEBUG"):
            raise
        print(f"zgc: error: {cause}", file=sys.stderr)
        raise SystemExit(1) from None
    finally:
        signal.signal(signal.SIGTERM, previous)
        sys.path[:] = path


def _terminate(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)


def _show(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    ours = issubclass(category, ZgcWarning)
    sys.stderr.write(
        f"zgc: warning: {message}\n" if ours else warnings.formatwarning(message, category, filename, lineno)
    )


def _mendable(error: BaseException | None) -> str | None:
    """The message of a fault of the input or the machine, which a library may have wrapped."""
    if isinstance(error, RuntimeError) and (
        "out of memory" in str(error) or "can't allocate memory" in str(error)
    ):
        return (
            "The device is out of memory. Lower --data.batch_size, or use the network of configs/table.yaml."
        )
    if isinstance(error, MemoryError):
        return "Out of memory. Use a shorter span or fewer sensors."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, ZgcError | OSError):
        return str(error)
    return error and _mendable(error.__cause__)  # type: ignore[return-value]
