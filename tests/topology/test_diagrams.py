import numpy as np
import pytest

from zgc_lightning import ZgcError, limits
from zgc_lightning.topology import Snapshots, window_diagrams, zigzag_diagrams

EMPTY = np.zeros((2, 0), int)
SQUARE = np.array([[0, 1, 2, 3], [1, 2, 3, 0]])


def random_graphs(seed, nodes, steps):
    """Drifting graphs, with empty, complete and repeated ones among them."""
    random = np.random.default_rng(seed)
    density = random.uniform(0, min(0.6, 5 / nodes))
    matrix, graphs = random.random((nodes, nodes)) < density, []
    for _ in range(steps):
        redrawn = random.random(matrix.shape) < random.choice([0, 0.1, 0.3, 1])
        matrix = np.where(redrawn, random.random(matrix.shape) < density, matrix)
        special = random.random()
        shown = matrix & (special > 0.07) | (special > 0.95 and nodes < 20)
        graphs.append(np.stack(shown.nonzero()))
    return graphs


def points(table):
    """One window's and dimension's rows of (birth, death, count) as a sorted list of points."""
    return sorted(np.repeat(table[:, :2] / 2, table[:, 2], axis=0).tolist())


def test_a_loop_that_closes_and_is_filled():
    graphs = [SQUARE[:, :3], SQUARE, SQUARE, np.hstack([SQUARE, [[0], [2]]]), EMPTY]
    h0, h1 = zigzag_diagrams(graphs, 4, "paper")
    assert (h0.tolist(), h1.tolist()) == ([[0, 4], [4, 4], [4, 4], [4, 4]], [[0.5, 2]])
    h0, h1 = zigzag_diagrams(graphs, 4)
    assert (h0.tolist(), h1.tolist()) == ([[0, 4], [3.5, 4], [3.5, 4], [3.5, 4]], [[0.5, 2.5]])


def test_only_the_paper_sees_a_loop_that_lives_in_one_union():
    graphs = [SQUARE[:, :2], SQUARE[:, 2:]]
    assert zigzag_diagrams(graphs, 4, "paper")[1].tolist() == [[0.5, 0.5]]
    assert zigzag_diagrams(graphs, 4)[1].shape == (0, 2)


@pytest.mark.parametrize("nodes", [1, 2, 4, 7, 12, 60])
def test_both_engines_agree(nodes):
    pytest.importorskip("dionysus")
    for seed in range(80 if nodes < 20 else 6):
        graphs = random_graphs(seed, nodes, 1 + seed % 15)
        ours, theirs = (zigzag_diagrams(graphs, nodes, "paper", engine) for engine in ("numba", "dionysus"))
        assert [d.tolist() for d in ours] == [d.tolist() for d in theirs], seed


@pytest.mark.parametrize("seed", range(20))
def test_reversing_time_mirrors_the_diagrams(seed):
    graphs = random_graphs(seed, 40, 9)
    forwards, backwards = (zigzag_diagrams(order, 40, "paper") for order in (graphs, graphs[::-1]))
    for one, other in zip(forwards, backwards, strict=True):
        assert one.tolist() == sorted((8 - other[:, ::-1]).tolist())


@pytest.mark.parametrize("engine", ["numba", "dionysus"])
@pytest.mark.parametrize("convention", ["released", "paper"])
@pytest.mark.parametrize(("window", "chunk"), [(1, 3), (2, 1), (5, 4), (6, 100), (23, 2)])
def test_clipped_chunks_equal_each_window_alone(window, chunk, convention, engine):
    pytest.importorskip(engine)
    for seed in range(5):
        graphs = random_graphs(seed, 9, 23)

        def snapshots(start, stop, graphs=graphs):
            return Snapshots.from_graphs(graphs[start:stop], 9)

        diagrams = window_diagrams(snapshots, 23, window, convention, engine, chunk)
        assert len(diagrams) == 24 - window
        for start, tables in enumerate(diagrams):
            alone = zigzag_diagrams(graphs[start : start + window], 9, convention)
            assert [points(table) for table in tables] == [diagram.tolist() for diagram in alone]


@pytest.mark.parametrize("graphs", [[], [[[0], [4]]], [[[-1], [1]]], [[[0.5], [1]]], [np.zeros((3, 2))]])
def test_refuses_what_is_no_graph(graphs):
    with pytest.raises(ZgcError):
        zigzag_diagrams(graphs, 4)


@pytest.mark.parametrize("seed", range(4))
def test_both_engines_agree_on_dense_graphs(seed):
    pytest.importorskip("dionysus")
    random = np.random.default_rng(seed)
    noise = random.random((24, 24)) + 0.3 * random.random((6, 24, 24))
    graphs = [np.stack(np.triu(step < 0.45 + 0.07 * seed, 1).nonzero()) for step in noise]
    ours, theirs = (zigzag_diagrams(graphs, 24, "paper", engine) for engine in ("numba", "dionysus"))
    assert [d.tolist() for d in ours] == [d.tolist() for d in theirs]


def bipartite(left, right):
    return np.indices((left, right)).reshape(2, -1) + np.array([[0], [left]])


def test_a_graph_of_very_many_loops():
    assert zigzag_diagrams([bipartite(400, 400)] * 2, 800)[1].tolist() == [[0, 1]] * 399**2


def test_one_flickering_edge_makes_far_more_bars_than_there_are_edges():
    hubs = bipartite(2, 301)
    loops = zigzag_diagrams([hubs, np.hstack([hubs, [[0], [1]]])] * 50, 303, "paper")[1]
    assert loops.tolist() == [[step, step] for step in range(0, 100, 2) for _ in range(300)]


@pytest.mark.parametrize("limit", ["TRIANGLES", "CYCLE_BYTES", "ADDITIONS"])
def test_refuses_a_graph_past_the_limits(limit, monkeypatch):
    graph = np.stack((np.random.default_rng(0).random((90, 90)) < 0.1).nonzero())
    assert len(zigzag_diagrams([graph], 90)[1])
    monkeypatch.setattr(limits, limit, 320)
    with pytest.raises(ZgcError, match=r"too dense.*topology\.threshold"):
        zigzag_diagrams([graph], 90)
