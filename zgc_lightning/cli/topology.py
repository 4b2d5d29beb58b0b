"""`zgc topology`."""

from pathlib import Path
from typing import TYPE_CHECKING

from zgc_lightning.cli import options

if TYPE_CHECKING:
    from zgc_lightning.topology import Track


def topology(args: list[str]) -> None:
    """Write the components, the loops and a change score of each step of a changing graph."""
    given = _parser().parse_args(args)
    options.require_writable([given.output, given.bars], [given.graph, given.readings], [given.plot])

    import pandas as pd

    from zgc_lightning.topology import track

    found = track(
        given.graph,
        given.every,
        readings=given.readings,
        threshold=given.threshold,
        graph_values=given.graph_values,
        **options.form_of(given),
    )
    located = {bar: found.nodes(bar) for bar in given.locate}
    _describe(found)
    if given.output or not (located or given.plot or given.bars):
        options.write(found.summary, given.output, "steps")
    if given.bars:
        options.write(found.bars.reset_index(names="bar"), given.bars, "bars")
    if given.plot:
        options.draw(found.plot(), given.plot)
    if located:
        rows = [(bar, node) for bar, nodes in located.items() for node in nodes]
        options.write(pd.DataFrame(rows, columns=["bar", "node"]), None)


def _describe(found: Track) -> None:
    changes = [f"{found.time_label(step)} ({score:.1f})" for step, score in found.largest_changes().items()]
    options.note(str(found))
    options.note(f"The largest changes: {', '.join(changes)}" if changes else "No step stands out.")


def _parser() -> options.Parser:
    parser = options.Parser("topology", "Track a changing graph's components and loops, and score changes.")
    add = parser.add_argument
    add("--graph", nargs="+", required=True, help="files of time, from, to; or a fixed graph")
    add("--readings", nargs="+", help="those of a fixed graph: a step keeps the edges whose ends read alike")
    add("--threshold", type=float, help="with --readings: how unlike two ends may be, from 0 to 1 (0.3)")
    add("--every", help="the length of a step, such as 1D, into which events are binned")
    add("--output", type=Path, help=f"{options.TABLE_HELP}; the default is CSV on standard output")
    add("--bars", type=Path, help="a table of the bars: bar, dimension, birth, death")
    add("--locate", type=int, nargs="+", default=[], metavar="BAR", help="print the nodes of these bars")
    add("--plot", type=Path, help="a .png, .svg or .pdf file of the counts and the bars")
    kinds = ["weight", "distance"]
    add("--data.graph_values", dest="graph_values", choices=kinds, help="what a fixed graph's values are")
    parser.add_form()
    return parser
