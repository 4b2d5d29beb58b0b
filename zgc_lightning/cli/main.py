"""The `zgc` command. Each subcommand loads its libraries only when it runs."""

import argparse
import os
import signal
import sys
from pkgutil import resolve_name
from types import FrameType

from zgc_lightning.errors import ZgcError

COMMANDS = {
    "fit": ("training:fit", "train a model, or resume a run"),
    "validate": ("training:validate", "score a checkpoint on the validation span"),
    "test": ("training:test", "score a checkpoint on the test span"),
    "prepare": ("training:prepare", "read the data, say what was understood, and cache its topology"),
    "predict": ("forecasts:predict", "write a dated forecast"),
    "report": ("forecasts:report", "write a run's pictures as one HTML page"),
    "compare": ("compare:compare", "fit a config over seeds and variants, and print mean and spread"),
}

EXAMPLES = """examples:
  zgc fit --config configs/demo.yaml
  zgc test --ckpt_path best
  zgc fit --config configs/table.yaml --data.readings readings.csv --data.graph edges.csv
  zgc predict --ckpt_path best --input this_morning.csv --output forecast.csv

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

    sys.path.append(os.getcwd())  # noqa: PTH109 - the user's own modules, after the installed ones
    previous = signal.signal(signal.SIGTERM, _terminate)
    try:
        resolve_name(f"zgc_lightning.cli.{COMMANDS[command][0]}")(args[1:])
    except KeyboardInterrupt:
        print("zgc: interrupted.", file=sys.stderr)
        raise SystemExit(130) from None
    except (ValueError, OSError, MemoryError) as error:
        cause = _mendable(error)
        if cause is None or os.environ.get("ZGC_DEBUG"):
            raise
        print(f"zgc: error: {cause}", file=sys.stderr)
        raise SystemExit(1) from None
    finally:
        signal.signal(signal.SIGTERM, previous)
        sys.path.pop()


def _terminate(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)


def _mendable(error: BaseException | None) -> str | None:
    """The message of a fault of the input or the machine, which a library may have wrapped."""
    if isinstance(error, MemoryError):
        return "Out of memory. Use a shorter span or fewer sensors."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, ZgcError | OSError):
        return str(error)
    return error and _mendable(error.__cause__)  # type: ignore[return-value]
