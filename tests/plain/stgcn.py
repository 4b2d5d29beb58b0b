"""STGCN with dense matrices, on the tensors of the usual code."""

import torch
from torch.nn import functional as F

from tests.plain.parts import adjacency, gate_cnn, over_time, pointwise


def graph_terms(A, convolution, order):
    A, eye = torch.maximum(A, A.T), torch.eye(len(A)).to(A)
    if convolution == "first_order":
        D = torch.diag((A + eye).sum(1) ** -0.5)
        return [D @ (A + eye) @ D]
    D = torch.diag(torch.where(A.sum(1) > 0, A.sum(1) ** -0.5, 0))
    values, vectors = torch.linalg.eigh(eye - D @ A @ D)
    angles = (2 * values / values.max() - 1).clamp(-1, 1).acos()
    return [vectors @ torch.diag((k * angles).cos()) @ vectors.T for k in range(order)]


def network(w, shape, blocks=2, convolution="chebyshev", order=3, dropout=0.0, zigzag=False, **sizes):
    """The forecast as a function of the inputs."""
    graphs = graph_terms(adjacency(shape, w["head.1.bias"]), convolution, order)

    def gated(name, x):
        P, Q = over_time(w, f"{name}.taps", x).chunk(2, 1)
        residual = F.pad(x[:, :, -P.shape[2] :], (0, 0, 0, 0, 0, P.shape[1] - x.shape[1]))
        return (P + residual) * torch.sigmoid(Q)

    def normalised(name, x):
        x = x.permute(0, 2, 3, 1)
        weight, bias = (w[f"{name}.norm.{part}"].view(x.shape[2:]) for part in ("weight", "bias"))
        return F.layer_norm(x, x.shape[2:], weight, bias).permute(0, 3, 1, 2)

    def forward(inputs):
        x = inputs.x.permute(0, 3, 1, 2).contiguous()
        for i in range(blocks):
            h = pointwise(w, f"blocks.{i}.narrow", gated(f"blocks.{i}.first", x))
            terms = [torch.einsum("nm,bctm->bctn", graph, h) for graph in graphs]
            mixed = pointwise(w, f"blocks.{i}.mixing", torch.cat(terms, 1))
            if zigzag:
                mixed = mixed * gate_cnn(w, i, inputs.image)[:, :, None, None]
            x = F.dropout(
                normalised(f"blocks.{i}.norm", gated(f"blocks.{i}.second", F.relu(h + mixed))), dropout
            )
        y = pointwise(w, "head.3", F.relu(pointwise(w, "head.1", normalised("head.0", gated("collapse", x)))))
        return y[:, :, 0].unflatten(1, (shape.horizon, -1)).transpose(2, 3)

    return forward
