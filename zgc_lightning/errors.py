"""The one exception for faults that a user can mend."""

from collections.abc import Iterable


class ZgcError(ValueError):
    """Bad input or settings. The message names the cause and the remedy."""


def some(items: Iterable[object], most: int = 5) -> str:
    """List the first few items for a message, and say how many more there are."""
    names = [repr(str(item)) for item in items]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
