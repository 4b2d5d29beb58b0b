"""STGCN with dense matrices, on the `(batch, channels, time, nodes)` tensors of the usual code."""

import torch
from torch.nn import functional as F


def graph_terms(shape, convolution="chebyshev", order=3):
    A = torch.zeros(shape.num_nodes, shape.num_nodes, dtype=torch.float64)
    A[tuple(shape.edge_index)] = shape.edge_weight.double()
    A, eye = torch.maximum(A, A.T), torch.eye(len(A), dtype=torch.float64)
    if convolution == "first_order":
        D = torch.diag((A + eye).sum(1) ** -0.5)
        return (D @ (A + eye) @ D)[None]
    D = torch.diag(torch.where(A.sum(1) > 0, A.sum(1) ** -0.5, 0))
    values, vectors = torch.linalg.eigh(eye - D @ A @ D)
    angles = (2 * values / values.max() - 1).clamp(-1, 1).acos()
    return torch.stack([vectors @ torch.diag((k * angles).cos()) @ vectors.T for k in range(order)])


def pointwise(linear, x):
    return F.conv2d(x, linear.weight[:, :, None, None], linear.bias)


def over_time(linear, x, dilation=1):
    kernel = linear.weight.unflatten(1, (-1, x.shape[1])).transpose(1, 2)[..., None].contiguous()
    return F.conv2d(x, kernel, linear.bias, dilation=(dilation, 1))


def gated(layer, x):
    P, Q = over_time(layer.taps, x).chunk(2, 1)
    residual = F.pad(x[:, :, -P.shape[2] :], (0, 0, 0, 0, 0, P.shape[1] - x.shape[1]))
    return (P + residual) * torch.sigmoid(Q)


def normalised(layer, x):
    x = x.permute(0, 2, 3, 1)
    size = x.shape[2:]
    return F.layer_norm(x, size, layer.norm.weight.view(size), layer.norm.bias.view(size)).permute(0, 3, 1, 2)


def forward(network, inputs):
    """The forecast of an `STGCN`'s weights."""
    x = inputs.x.permute(0, 3, 1, 2).contiguous()
    for i, block in enumerate(network.blocks):
        h = pointwise(block.narrow, gated(block.first, x))
        terms = [torch.einsum("nm,bctm->bctn", graph, h) for graph in network.graphs]
        mixed = pointwise(block.mixing, torch.cat(terms, 1))
        if network.gate:
            mixed = mixed * network.gate(inputs.image)[i][:, :, None, None]
        x = normalised(block.norm, gated(block.second, F.relu(h + mixed)))
        x = F.dropout(x, block.dropout.p, block.training)
    norm, hidden, _, output = network.head
    y = pointwise(output, F.relu(pointwise(hidden, normalised(norm, gated(network.collapse, x)))))
    return y[:, :, 0].unflatten(1, (network.horizon, -1)).transpose(2, 3)
