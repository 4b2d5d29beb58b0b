import shlex
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components

from tests.helpers import readings, refused, zgc
from tests.topology.test_diagrams import random_graphs
from zgc_lightning.topology import track, zigzag_diagrams

DAYS = pd.date_range("2024-01-01", periods=60)


def dated(graphs):
    return pd.concat(
        pd.DataFrame({"time": day, "from": [0, *graph[0]], "to": [0, *graph[1]]})
        for day, graph in zip(DAYS, graphs, strict=False)
    )


def rank(rows):
    """Over the field of two elements, of rows that are whole numbers."""
    pivots = {}
    for row in rows:
        while row and row.bit_length() in pivots:
            row ^= pivots[row.bit_length()]
        if row:
            pivots[row.bit_length()] = row
    return len(pivots)


def complex_of(graph, nodes):
    """Each edge's bit, the boundaries of the triangles, and the components."""
    edges = {
        edge: 1 << i
        for i, edge in enumerate({tuple(sorted(edge)) for edge in graph.T.tolist() if edge[0] != edge[1]})
    }
    triangles = [
        sum(map(edges.get, sides))
        for corners in combinations(range(nodes), 3)
        if set(sides := list(combinations(corners, 2))) <= edges.keys()
    ]
    return edges, triangles, labels_of(graph, nodes)


def labels_of(graph, nodes):
    matrix = np.zeros((nodes, nodes))
    matrix[tuple(graph)] = 1
    return connected_components(matrix, directed=False)[1]


@pytest.mark.parametrize("seed", range(12))
def test_counts_and_places_against_plain_linear_algebra(seed):
    graphs = random_graphs(seed, 22, 10)
    found, complexes = track(dated(graphs), nodes=range(22)), [complex_of(graph, 22) for graph in graphs]
    for row, (edges, triangles, labels) in zip(found.summary.itertuples(), complexes, strict=True):
        assert (row.components, row.loops) == (
            labels.max() + 1,
            len(edges) - 22 + labels.max() + 1 - rank(triangles),
        )
        assert (
            (found.bars["birth"] <= row.time) & ~(found.bars["death"] <= row.time)
        ).sum() == row.components + row.loops
    lives = np.vstack(found.diagrams()).clip(max=10).astype(int)
    for number in range(0, len(lives), 2):
        nodes, (birth, death) = found.nodes(number), lives[number]
        if found.bars["dimension"][number]:
            edges, triangles, _ = complexes[death - 1]
            loop = sum(edges[tuple(sorted(pair))] for pair in zip(nodes, np.roll(nodes, 1), strict=True))
            assert len(set(nodes)) == len(nodes)
            assert rank([*triangles, loop]) > rank(triangles)
        else:
            labels = labels_of(np.hstack(graphs[birth:death]), 22)
            assert nodes == np.flatnonzero(labels == labels[nodes[0]]).tolist()


def test_an_idle_node_is_located_and_not_the_hub_that_it_left():
    star = np.array([[0, 0, 0], [1, 2, 3]])
    found = track(dated([star, star[:, :0], star[:, :1], star[:, :2], star]))
    assert [found.nodes(bar) for bar in (2, 3)] == [[2], [3]]


def test_each_of_two_loops_is_located_by_its_own_nodes():
    square, pentagon = np.array([[0, 1, 2, 3], [1, 2, 3, 0]]), np.array([[3, 4, 5, 6, 7], [4, 5, 6, 7, 3]])
    chord = np.array([[4], [7]])
    found = track(dated([square, np.hstack([square, pentagon]), np.hstack([square, pentagon, chord])]))
    assert [sorted(found.nodes(bar)) for bar in found.bars.query("dimension == 1").index] == [
        [0, 1, 2, 3],
        [4, 5, 6, 7],
    ]


@pytest.mark.parametrize("times", [DAYS[:1], DAYS[:3].tz_localize("Europe/Berlin"), [7], [5, 10, 15]])
def test_the_plot_shows_the_last_step_and_leaves_idle_nodes_out(times):
    found = track(pd.DataFrame({"time": times, "from": "a", "to": "b"}), nodes=list("abcd"))
    active, components, *_, bars = found.plot().axes
    assert active.lines[0].get_ydata().tolist() == [2] * (len(times) + 1)
    assert components.lines[0].get_ydata().tolist() == [1] * (len(times) + 1)
    assert [end[0] > start[0] for start, end in bars.collections[0].get_segments()] == [True] * 3


@pytest.mark.parametrize("seed", range(8))
def test_bars_equal_those_of_dionysus_on_sparse_graphs(seed):
    pytest.importorskip("dionysus")
    graphs = random_graphs(seed, 30, 12)
    for ours, theirs in zip(
        track(dated(graphs), nodes=range(150)).diagrams(),
        zigzag_diagrams(graphs, 150, "paper", "dionysus"),
        strict=True,
    ):
        steps = np.stack([np.ceil(theirs[:, 0]), np.floor(theirs[:, 1]) + 1], 1)
        assert ours.clip(max=12).tolist() == sorted(steps[steps[:, 0] < steps[:, 1]].tolist())


def rewired():
    """A ring of triangles that turns into a random graph with the same degrees on day 40."""
    random, nodes = np.random.default_rng(0), np.arange(60)
    ring = np.stack([np.tile(nodes, 2), np.r_[nodes + 1, nodes + 2] % 60])
    other = np.stack([ring[0], random.permutation(ring[1])])
    return [(ring if day < 40 else other)[:, random.random(120) < 0.9] for day in range(60)]


def test_the_change_score_finds_a_rewiring_from_the_past_alone():
    whole, start = (track(dated(rewired()[:days]), nodes=range(60)).summary for days in (60, 41))
    assert whole["change"].idxmax() == 40
    pd.testing.assert_frame_equal(whole[:41], start)


def test_from_raw_transfers_to_a_plot_without_torch():
    rows = [
        ("0xAA", "0xb", 0),
        ("0xb", "0xc", 9),
        ("0xc", "0xd", 86000),
        ("0xd", "0xaa", 5),
        ("0xb", "0xb", 7),
        ("0xaa", "0xb", 3 * 86400),
    ]
    Path("raw.txt").write_text("".join(f"{u} {v} {1704067200 + time} {10**40}\n" for u, v, time in rows))
    flags = shlex.split(
        "topology --graph raw.txt --every 1D --output steps.csv --bars bars.csv --plot bars.png --locate 4"
    )
    code = (
        f"import sys; from zgc_lightning.cli.main import main; main({flags}); print('torch' in sys.modules)"
    )
    *located, torch = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    steps, bars = pd.read_csv("steps.csv"), pd.read_csv("bars.csv")
    assert steps.iloc[:, 1:5].to_numpy().tolist() == [[1, 1, 2, 0], [4, 0, 3, 1], [4, 0, 0, 0], [3, 0, 0, 1]]
    assert bars.query("dimension == 1")[["birth", "death"]].to_numpy().tolist() == [
        steps["time"][:2].tolist()
    ]
    assert sorted(map(str.lower, located)) == ["4,0xaa", "4,0xb", "4,0xc", "4,0xd", "bar,node"]
    assert (torch, Path("bars.png").stat().st_size > 9999) == ("False", True)


def test_events_need_a_step_and_readings_a_fixed_graph(capsys):
    Path("raw.csv").write_text("time,from,to\n" + "".join(f"{1704067200 + i**3},a,b\n" for i in range(50)))
    assert "--every" in refused(capsys, "topology", "--graph=raw.csv")
    table = readings(30, list("abcd"))
    table.to_csv("readings.csv")
    Path("square.csv").write_text("from,to\na,b\nb,c\nc,d\nd,a\n")
    assert "0 to 1" in refused(
        capsys, "topology", "--graph=square.csv", "--readings=readings.csv", "--threshold=7"
    )
    zgc("topology", "--graph=square.csv", "--readings=readings.csv", "--threshold=0.5", "--output=steps.csv")
    gaps = abs(table.to_numpy() - np.roll(table, 1, 1))
    assert (
        pd.read_csv("steps.csv")["components"].tolist()
        == (gaps > 0.5 * gaps.max(1, keepdims=True)).sum(1).tolist()
    )


def test_diagrams_in_the_forms_of_persim_and_gudhi():
    found = track(pd.DataFrame({"step": [0, 0, 1], "from": list("aca"), "to": list("bdc")}))
    assert [points.tolist() for points in found.diagrams()] == [
        [[0, 1], [0, np.inf], [1, np.inf], [1, np.inf]],
        [],
    ]
    assert found.persistence()[0] == (0, (0.0, 1.0))


def test_there_is_no_change_score_until_every_count_has_a_past():
    scores = track(dated(rewired())).summary["change"]
    assert (scores > 0).tolist() == [False] * 6 + [True] * 54
