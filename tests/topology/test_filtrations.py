import numpy as np
import pytest

from zgc_lightning.topology import Topology, filtrations

PATH = np.array([[0, 1, 2, 1, 3], [1, 2, 3, 0, 3]])  # with a reversed repeat and a self-loop


def kept(readings, **settings):
    snapshots = filtrations.from_readings(np.atleast_3d([readings]), PATH, Topology(**settings))
    return snapshots.edge_index(0).T.tolist()


@pytest.mark.parametrize(
    ("readings", "settings", "edges"),
    [
        ([0, 3, 13, 13], {}, [[0, 1], [2, 3]]),
        ([5, 5, 5, 5], {}, [[0, 1], [1, 2], [2, 3]]),
        ([np.nan, 3, 13, 14], {}, [[2, 3]]),
        ([[0, 0], [3, 4], [3, 14], [3, 18]], {"threshold": 0.4}, [[2, 3]]),
        ([0, 1, 3, 3], {"edge_rule": "paper", "gamma": 1.0}, [[1, 2]]),
        ([0, 1000, 3000, 3000], {"edge_rule": "paper"}, [[1, 2]]),
        ([0, 1, 3, 13], {"filtration": "power", "threshold": 0.35}, [[0, 1], [0, 2], [1, 2]]),
        ([0, 0, 0, 13], {"filtration": "power"}, [[0, 1], [0, 2], [1, 2]]),
        ([0, 0, 5, 15], {"filtration": "degree", "threshold": 0.5}, [[2, 3]]),
    ],
)
def test_a_fixed_graph_is_filtered_by_its_readings(readings, settings, edges):
    assert kept(readings, **settings) == edges


def test_changing_graphs_keep_every_edge_or_the_heaviest():
    graphs = [(PATH, np.array([4.0, 1, 9, 6, 100])), (np.zeros((2, 0), int), np.zeros(0))]
    every, heavy = (filtrations.from_weights(graphs, 4, Topology(threshold=at)) for at in (None, 0.2))
    assert every.edge_index(0).T.tolist() == [[0, 1], [1, 2], [2, 3]]
    assert heavy.edge_index(0).T.tolist() == [[0, 1], [2, 3]]
    assert every.edge_index(1).size == 0
