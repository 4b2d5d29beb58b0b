"""Sizes past which input is refused. docs/limits.md explains each."""

from zgc_lightning.errors import ZgcError

NODES = 200_000
WHOLE_GRAPH_NODES = 12_000
DENSE_NODES = 9_000
POWER_NODES = 3_000
READINGS = 2_000_000_000
FILE_BYTES = 8 * 2**30
EDGES = 5_000_000
STEPS = 10_000_000
HORIZON = 5_000
BACKTEST_ROWS = 100_000_000
NEIGHBOURHOOD_EDGES = 50_000_000
TRIANGLES = 50_000_000
CYCLE_BYTES = 2**29
ADDITIONS = 20_000_000_000
DIONYSUS_SIMPLICES = 5_000_000


def require_at_most(size: int, limit: int, what: str, remedy: str) -> None:
    """Refuse a size that is past its limit."""
    if size > limit:
        raise ZgcError(f"{size:,} {what} are more than the limit of {limit:,}. {remedy}")


def require_whole_graph(nodes: int) -> None:
    """Refuse a graph that a network of whole graphs cannot train on."""
    remedy = f"Use the network mixture, as configs/table.yaml does: it takes {NODES:,}."
    require_at_most(nodes, WHOLE_GRAPH_NODES, "nodes for a network of whole graphs", remedy)
