"""Dense matrices that spread values over the data's graph."""

import torch
from torch import Tensor

from zgc_lightning import limits
from zgc_lightning.networks.base import Shape


def require_dense_room(shape: Shape) -> None:
    """Refuse a graph whose node-by-node matrices would not fit."""
    remedy = "The networks hold dense node-by-node matrices. Split the network into regions."
    limits.require_at_most(shape.num_nodes, limits.DENSE_NODES, "nodes", remedy)


def adjacency(shape: Shape) -> Tensor:
    """The weight of each edge at [source, target]."""
    require_dense_room(shape)
    source, target = shape.edge_index
    matrix = torch.zeros(shape.num_nodes, shape.num_nodes)
    matrix[source, target] = 1.0 if shape.edge_weight is None else shape.edge_weight
    return matrix


def transition(matrix: Tensor) -> Tensor:
    """D^-1 A: each node takes the weighted mean of its row. An isolated node takes zero."""
    return matrix / matrix.sum(1, keepdim=True).clamp(min=1e-30)


def scaled_laplacian(shape: Shape) -> Tensor:
    """2 L / lambda_max - I for the normalised Laplacian L of the undirected graph."""
    from torch_geometric.utils import get_laplacian, to_dense_adj, to_undirected

    require_dense_room(shape)
    nodes = shape.num_nodes
    weight = torch.ones(shape.edge_index.shape[1]) if shape.edge_weight is None else shape.edge_weight
    index, weight = get_laplacian(
        *to_undirected(shape.edge_index, weight, nodes, "max"), "sym", num_nodes=nodes
    )
    laplacian = to_dense_adj(index, edge_attr=weight, max_num_nodes=nodes)[0]
    return 2 * laplacian / torch.linalg.eigvalsh(laplacian)[-1] - torch.eye(nodes)


def renormalised(shape: Shape) -> Tensor:
    """D^-1/2 (A + I) D^-1/2 of the undirected graph: the first-order graph convolution."""
    matrix = adjacency(shape)
    matrix = matrix.maximum(matrix.T) + torch.eye(shape.num_nodes)
    root = matrix.sum(1).rsqrt()
    return root[:, None] * matrix * root
