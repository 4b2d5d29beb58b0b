"""Matrices that spread values over a graph: dense for a small one, and otherwise sparse."""

from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from zgc_lightning import limits
from zgc_lightning.contracts import Shape
from zgc_lightning.errors import ZgcError

if TYPE_CHECKING:
    from scipy.sparse import sparray

DENSE_NODES = 2048  # up to which a dense product is the faster, in bfloat16 or on a GPU
SPARSE_SHARE = 0.12  # of a small matrix, under which a CPU's float32 product skips the zeros
USUAL_TOP_K = 16


class Fixed(nn.Module):
    """`matrix @ x` for a matrix with `weight` at the (row, column) places of `index`."""

    dense: Tensor | None

    def __init__(self, index: Tensor, weight: Tensor, nodes: int) -> None:
        super().__init__()
        dense = (
            torch.zeros(nodes, nodes).index_put_(tuple(index), weight, accumulate=True)
            if nodes <= DENSE_NODES
            else None
        )
        self.register_buffer("dense", dense, persistent=False)
        self.sparse = dense is None or len(weight) < SPARSE_SHARE * nodes**2
        self.rows, self.columns = _Bags(index, weight, nodes), _Bags(index.flip(0), weight, nodes)

    def forward(self, x: Tensor) -> Tensor:
        """The product with `(nodes, columns)`."""
        if self.dense is None or (self.sparse and x.is_cpu and x.dtype == torch.float32):
            return _SparseProduct.apply(x, self.rows.parts(), self.columns.parts())
        return self.dense @ x


class Learned(NamedTuple):
    """A matrix whose rows add up to 1: all of it, or `(nodes, k)` values in each row's `columns`."""

    values: Tensor
    columns: Tensor | None = None

    @classmethod
    def of(cls, rows: Tensor, columns: Tensor, top_k: int, rectify: bool = True) -> Learned:
        """softmax(ReLU(rows columns^T)). With `top_k`, over each row's largest entries, found in blocks."""
        if not top_k:
            scores, best = rows @ columns.T, None
        else:
            with torch.no_grad():
                best = torch.cat(
                    [(block @ columns.T).topk(top_k, sorted=False).indices for block in rows.split(1024)]
                )
            scores = (rows[:, None] * columns[best]).sum(2)
        return cls((scores.relu() if rectify else scores).softmax(1), best)

    def __call__(self, x: Tensor) -> Tensor:
        """The product with `(nodes, columns)`."""
        if self.columns is None:
            return self.values @ x
        weights = self.values.float()
        return functional.embedding_bag(self.columns, x.float(), per_sample_weights=weights, mode="sum").to(
            x.dtype
        )


def kept_columns(top_k: int | None, shape: Shape) -> int:
    """How many entries a learned graph keeps in each row; 0 is all. The default depends on its size."""
    nodes, instead = shape.num_nodes, "Use the default network, mixture, as configs/table.yaml does"
    if top_k is not None and top_k < 0:
        raise ZgcError(f"top_k must be 0 or more, not {top_k}.")
    kept = USUAL_TOP_K * (nodes > DENSE_NODES) if top_k is None else min(top_k, nodes)
    if not kept:
        limits.require_at_most(
            nodes, limits.DENSE_NODES, "nodes in a dense learned graph", f"{instead}, or set top_k."
        )
    return kept


def edges(shape: Shape) -> tuple[Tensor, Tensor]:
    """The graph's index and weights."""
    return shape.edge_index, torch.ones(
        shape.edge_index.shape[1]
    ) if shape.edge_weight is None else shape.edge_weight


def is_undirected(index: Tensor, weight: Tensor) -> bool:
    """Whether every edge has a reverse of the same weight."""
    keys = index[0] << 32 | index[1], index[1] << 32 | index[0]
    forwards, backwards = (key.argsort() for key in keys)
    return torch.equal(keys[0][forwards], keys[1][backwards]) and torch.equal(
        weight[forwards], weight[backwards]
    )


def transition(index: Tensor, weight: Tensor, nodes: int) -> Fixed:
    """D^-1 A: each node takes the weighted mean of its row. An isolated node takes zero."""
    return Fixed(index, weight / torch.bincount(index[0], weight, nodes)[index[0]], nodes)


def scaled_laplacian(shape: Shape) -> Fixed:
    """2 L / lambda_max - I for the normalised Laplacian L of the undirected graph."""
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import eigsh

    identity, adjacency = eye_array(shape.num_nodes), _undirected(shape)
    laplacian = identity - _normalised(adjacency)
    start = torch.rand(shape.num_nodes, generator=torch.Generator().manual_seed(0)).numpy()
    largest = eigsh(laplacian, 1, which="LA", v0=start, tol=1e-7)[0][0] if adjacency.nnz else 1
    return _fixed(2 * laplacian / largest - identity)


def renormalised(shape: Shape) -> Fixed:
    """D^-1/2 (A + I) D^-1/2 of the undirected graph: the first-order graph convolution."""
    from scipy.sparse import eye_array

    return _fixed(_normalised(_undirected(shape) + eye_array(shape.num_nodes)))


def _undirected(shape: Shape) -> sparray:
    """SciPy's, since every forecast builds its network, and importing PyG takes seconds and Numba."""
    from scipy.sparse import coo_array

    index, weight = edges(shape)
    matrix = coo_array((weight.double().numpy(), tuple(index.numpy())), [shape.num_nodes] * 2)
    return matrix.maximum(matrix.T)


def _normalised(matrix: sparray) -> sparray:
    factors = matrix.sum(1).clip(1e-300) ** -0.5
    return matrix * factors[:, None] * factors


def _fixed(matrix: sparray) -> Fixed:
    entries = matrix.tocoo()
    index = torch.stack([torch.tensor(one, dtype=torch.long) for one in entries.coords])
    return Fixed(index, torch.tensor(entries.data, dtype=torch.float32), matrix.shape[0])


class _Bags(nn.Module):
    """Each row of a matrix as a bag of weighted columns."""

    def __init__(self, index: Tensor, weight: Tensor, nodes: int) -> None:
        super().__init__()
        rows, order = index[0].sort(stable=True)
        self.register_buffer("columns", index[1, order], persistent=False)
        self.register_buffer("offsets", torch.searchsorted(rows, torch.arange(nodes)), persistent=False)
        self.register_buffer("weights", weight[order].float(), persistent=False)

    def parts(self) -> tuple[Tensor, ...]:
        return tuple(map(self.get_buffer, ("columns", "offsets", "weights")))


def _bag(x: Tensor, columns: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
    table = x.detach().to(weights.dtype).contiguous()
    return functional.embedding_bag(columns, table, offsets, per_sample_weights=weights, mode="sum").to(
        x.dtype
    )


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, rows: tuple[Tensor, ...], columns: tuple[Tensor, ...]) -> Tensor:
        ctx.save_for_backward(*columns)
        return _bag(x, *rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        return _bag(gradient, *ctx.saved_tensors), None, None
