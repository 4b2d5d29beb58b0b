"""STGCN's matrices against PyG's."""

import pytest
import torch

from tests.networks.helpers import ring
from zgc_lightning.networks import supports


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_the_graph_convolutions_are_those_of_pyg():
    from torch_geometric import nn, utils

    shape = ring(9)
    edges = utils.to_undirected(shape.edge_index, shape.edge_weight, 9, "max")

    def dense(index, weight):
        return utils.to_dense_adj(index, edge_attr=weight, max_num_nodes=9)[0]

    laplacian = dense(*utils.get_laplacian(*edges, "sym", num_nodes=9))
    scaled = 2 * laplacian / torch.linalg.eigvalsh(laplacian)[-1] - torch.eye(9)
    torch.testing.assert_close(supports.scaled_laplacian(shape).dense, scaled)
    torch.testing.assert_close(
        supports.renormalised(shape).dense, dense(*nn.conv.gcn_conv.gcn_norm(*edges, 9))
    )
