import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components, shortest_path

from zgc_lightning.topology import Snapshots
from zgc_lightning.topology.neighbourhoods import Neighbourhoods


@pytest.mark.parametrize("hops", [1, 2])
@pytest.mark.parametrize("density", [0, 0.15, 0.5])
def test_betti_numbers_equal_those_of_each_subgraph(density, hops):
    random, nodes = np.random.default_rng(hops), 14
    fixed = np.triu(random.random((nodes, nodes)) < density, 1)
    steps = np.triu(random.random((5, nodes, nodes)) < 0.6, 1)
    snapshots = Snapshots.from_graphs([np.stack(step.nonzero()) for step in steps], nodes)
    counts = Neighbourhoods(np.stack(fixed.nonzero()), nodes, hops).betti_numbers(snapshots)
    for node, near in enumerate(shortest_path(fixed, directed=False, unweighted=True) <= hops):
        for step, graph in enumerate(steps & fixed):
            own = graph[near][:, near]
            components = connected_components(own, directed=False)[0]
            assert counts[step, node].tolist() == [components, own.sum() - len(own) + components]
