import warnings

import numpy as np
import pytest
import torch

from zgc_lightning import Graph, GraphSeries, ZgcError

with warnings.catch_warnings(action="ignore"):
    from torch_geometric.data import Data

EDGES = np.array([[0, 1, 1, 2], [1, 2, 2, 2]])


def edges(graph):
    return dict(zip(map(tuple, graph.edge_index.T.tolist()), graph.edge_weight.tolist(), strict=True))


@pytest.mark.parametrize(
    "source",
    [
        (EDGES, [2, 1, 3, 9]),
        (torch.tensor(EDGES), torch.tensor([2.0, 3, 3, 9])),
        [[0, 2, 0, 0], [0, 0, 3, 0], [0, 0, 1, 0], [0, 0, 0, 0]],
        Data(edge_index=torch.tensor(EDGES), edge_weight=torch.tensor([2.0, 3, 1, 1])),
        Data(edge_index=torch.tensor(EDGES), edge_attr=torch.tensor([[2.0], [3], [1], [1]])),
    ],
)
def test_every_form_gives_the_same_graph(source):
    assert edges(Graph.of(source, 4)) == {(0, 1): 2, (1, 2): 3}


def test_the_kernel():
    graph = Graph.from_distances([[0, 0, 1, 2], [1, 1, 2, 3]], [5, 1, 0, 4], width=2)
    assert edges(graph) == pytest.approx({(0, 1): np.exp(-0.25), (1, 2): 1})


def test_the_default_width_has_no_unit_and_keeps_equal_roads():
    random = np.random.default_rng(0)
    index, metres = random.integers(0, 30, (2, 400)), random.uniform(10, 900, 400)
    assert edges(Graph.from_distances(index, metres)) == pytest.approx(
        edges(Graph.from_distances(index, metres / 1609))
    )
    assert len(edges(Graph.from_distances([[0, 1], [1, 2]], [7, 7]))) == 2


def test_neighbours_on_the_globe_and_in_one_place():
    places = [[60, 179.9], [60, -179.9], [60, 170], [60, 170]]
    assert set(edges(Graph.from_coordinates(places, 1, geographic=True))) == {(0, 1), (1, 0), (2, 3), (3, 2)}
    assert not edges(Graph.from_coordinates([[0, 0]]))


def test_correlations_skip_dead_and_constant_sensors():
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    values = np.stack([a, b, 3 * a + 1, b, np.ones(200), np.full(200, np.nan)], 1)
    assert edges(Graph.from_correlations(values, 1)) == pytest.approx(
        {(0, 2): 1, (2, 0): 1, (1, 3): 1, (3, 1): 1}, abs=1e-5
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"values": np.ones(5)}, r"\(time, nodes\)"),
        ({"values": [[1, np.inf]]}, "infinite"),
        ({"values": [["a"]]}, "numbers"),
        ({"values": np.broadcast_to(1.0, (10**6, 10**4))}, "limit"),
        ({"values": np.ones((1, 200_001))}, "limit"),
        ({"times": ["2024-01-01", "2024-01-02", "2024-01-05"]}, "equal steps"),
        ({"node_ids": "aa"}, "repeats"),
        ({"graph": [[0], [2]]}, "only 2 nodes"),
        ({"graph": (np.array([[0], [1]]), [-1])}, "not negative"),
        ({"target": [1, 2]}, "3 steps"),
    ],
)
def test_a_series_checks_itself(changes, message):
    with pytest.raises(ZgcError, match=message):
        GraphSeries(**{"values": np.ones((3, 2))} | changes)


def test_repeats_are_merged_before_the_edges_are_counted(monkeypatch):
    monkeypatch.setattr("zgc_lightning.limits.EDGES", 5)
    graphs = [Graph.from_edges([[0, 1, 2], [1, 2, step % 2]], [1, 2, 4]) for step in range(10)]
    assert edges(Graph.mean(graphs)) == pytest.approx({(0, 1): 1, (1, 2): 2, (2, 0): 2, (2, 1): 2})
    with pytest.raises(ZgcError, match="6 edges"):
        Graph.from_edges([range(6), range(1, 7)])


def test_correlations_of_many_sensors_are_found_in_blocks():
    random = np.random.default_rng(0)
    groups = random.integers(50, size=5000)
    graph = Graph.from_correlations(
        random.normal(size=(100, 50))[:, groups] + random.normal(0, 0.5, (100, 5000))
    )
    assert np.mean(groups[graph.edge_index[0]] == groups[graph.edge_index[1]]) > 0.97
