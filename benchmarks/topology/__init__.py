"""Where topology helps: as an input of the forecaster, for graph-level targets, and as a detector."""

from importlib import import_module

EXPERIMENTS = "inputs", "targets", "changes"


def run() -> None:
    """All three, as one table."""
    from benchmarks.topology.outcomes import table

    table(one for name in EXPERIMENTS for one in import_module(f"{__name__}.{name}").outcomes())
