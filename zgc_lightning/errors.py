"""The one exception for faults that a user can mend, and the one warning."""

import warnings
from collections.abc import Iterable
from pathlib import Path


class ZgcError(ValueError):
    """Bad input or settings. The message names the cause and the remedy."""


class ZgcWarning(UserWarning):
    """Something in the data that the result allows for, and that the user should know of."""


def warn(message: str) -> None:
    """Warn from the user's own line."""
    warnings.warn(message, ZgcWarning, skip_file_prefixes=(str(Path(__file__).parent),))


def require_positive(**sizes: float) -> None:
    """Refuse a size below one, by name."""
    for name, size in sizes.items():
        if size < 1:
            raise ZgcError(f"{name} must be 1 or more, not {size}.")


def some(items: Iterable[object], most: int = 5) -> str:
    """List the first few items for a message, and say how many more there are."""
    names = [repr(str(item)) for item in items]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
