"""Where files live, and how they are written."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path


def data_dir() -> Path:
    """The folder of data sets."""
    return Path(os.environ.get("ZGC_DATA_DIR") or user_cache_path("zgc") / "data").expanduser()


def cache_dir() -> Path:
    """The folder of derived files, any of which may be deleted."""
    return Path(os.environ.get("ZGC_CACHE_DIR") or user_cache_path("zgc") / "derived").expanduser()


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only once everything is on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno is not None:
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write a whole text file, or leave the earlier one."""
    with atomic(path) as file:
        file.write(text.encode())
