"""Clocks and tables."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median

import torch


def side_by_side(*works: Callable[[], object], repeats: int = 5, warm: bool = True) -> list[float]:
    """Each work's median seconds. They take turns, so that a busy moment hits all alike."""
    rounds = [[_seconds(work) for work in works] for _ in range(repeats + warm)]
    return [median(times) for times in zip(*rounds[warm:], strict=True)]


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def command(*args: str) -> tuple[float, float]:
    """The seconds and the peak gigabytes of a `zgc` command in its own process. Needs Linux."""
    # The peak of `wait4` would include this process's memory from before the exec.
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    code = f"{report}; from zgc_lightning.cli.main import main; main()"
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", code, *args], capture_output=True, text=True, env=os.environ)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(done.stderr)
    return seconds, int(done.stdout.split("VmHWM:")[1].split()[0]) * 1024 / 1e9


def header(title: str, *columns: str) -> None:
    """Start a Markdown table."""
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    """One row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def show(seconds: float) -> str:
    """Three digits, in s or ms."""
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"
