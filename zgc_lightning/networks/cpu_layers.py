"""Two layers whose stock forms are slow on a CPU. On other devices they are the stock forms."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

SPARSE_SHARE = 0.12


class Dropout(nn.Dropout):
    """Draws four 16-bit numbers at a time instead of one float, which is five times faster."""

    def forward(self, x: Tensor) -> Tensor:
        """Zero each value with probability p, and scale the rest up."""
        if not (self.training and 0 < self.p < 1 and x.is_cpu) or torch.compiler.is_compiling():
            return super().forward(x)
        words = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = words.view(torch.int16)[: x.numel()].view(x.shape) >= int(self.p * 2**16) - 2**15
        return x * kept.to(x.dtype).mul_(1 / (1 - self.p))


class FixedMatrix(nn.Module):
    """`matrix @ x`, which skips the zeros of a sparse matrix."""

    dense: Tensor

    def __init__(self, matrix: Tensor) -> None:
        super().__init__()
        self.register_buffer("dense", matrix, persistent=False)
        sparse = matrix.count_nonzero() < SPARSE_SHARE * matrix.numel()
        self.rows = (_rows(matrix), _rows(matrix.T)) if sparse else None

    def forward(self, x: Tensor) -> Tensor:
        """The product with a 2-D tensor."""
        if self.rows and x.is_cpu and x.dtype == torch.float32:
            return _SparseProduct.apply(x, *self.rows)
        return self.dense @ x


def _rows(matrix: Tensor) -> dict[str, Any]:
    """Each row as a bag of weighted columns."""
    row, column = matrix.nonzero().T
    offsets = torch.searchsorted(row.contiguous(), torch.arange(len(matrix)))
    return {
        "input": column.contiguous(),
        "offsets": offsets,
        "per_sample_weights": matrix[row, column],
        "mode": "sum",
    }


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, rows: dict[str, Any], columns: dict[str, Any]) -> Tensor:
        ctx.columns = columns
        return functional.embedding_bag(weight=x.detach(), **rows)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return functional.embedding_bag(weight=gradients[0].contiguous(), **ctx.columns), None, None
