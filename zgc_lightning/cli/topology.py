"""`zgc topology`."""

from pathlib import Path

from zgc_lightning.cli import options


def topology(args: list[str]) -> None:
    """Write the components, the loops and a change score of each step of a changing graph."""
    parser = options.Parser(
        "topology", "Track a changing graph: time, components, loops, born, died, change."
    )
    parser.add_argument(
        "--graph", nargs="+", required=True, help="files of time, from, to; or a fixed graph, with --readings"
    )
    parser.add_argument(
        "--readings", nargs="+", help="those of a fixed graph: a step keeps the edges whose ends read alike"
    )
    parser.add_argument(
        "--threshold", type=float, help="with --readings: how unlike two ends may be, from 0 to 1 (0.3)"
    )
    parser.add_argument("--every", help="the length of a step, such as 1D, into which events are binned")
    parser.add_argument(
        "--output", type=Path, help=f"{options.TABLE_HELP}; the default is CSV on standard output"
    )
    parser.add_argument("--bars", type=Path, help="a table of the bars: bar, dimension, birth, death")
    parser.add_argument(
        "--locate", type=int, nargs="+", default=[], metavar="BAR", help="print the nodes of these bars"
    )
    parser.add_argument("--plot", type=Path, help="a .png, .svg or .pdf file of the counts and the bars")
    parser.add_argument(
        "--data.graph_values",
        dest="graph_values",
        choices=["weight", "distance"],
        help="what a fixed graph's values are",
    )
    parser.add_form()
    given = parser.parse_args(args)
    options.require_writable([given.output, given.bars], [given.graph, given.readings], [given.plot])

    from zgc_lightning.topology import track

    found = track(
        given.graph,
        given.every,
        None,
        given.readings,
        given.threshold,
        given.graph_values,
        **options.form_of(given),
    )
    located = {bar: found.nodes(bar) for bar in given.locate}
    summary = found.summary
    options.note(
        f"{len(found.labels):,} nodes, {len(summary):,} steps from {found.times[0]} to {found.times[-1]}, {len(found.snapshots.keys):,} edges in all."
    )
    options.note(
        "The largest changes: "
        + ", ".join(f"{row.time} ({row.change:.1f})" for row in summary.nlargest(3, "change").itertuples())
    )
    if given.output or not (located or given.plot or given.bars):
        options.write(summary, given.output, "steps")
    if given.bars:
        options.write(found.bars.reset_index(names="bar"), given.bars, "bars")
    if given.plot:
        options.draw(found.plot(), given.plot)
    for bar, nodes in located.items():
        print(f"bar {bar}: {' '.join(map(str, nodes))}")
