"""Matrices over the field of two elements, 64 columns to a word."""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from zgc_lightning.topology.edges import helper, kernel


@kernel
def zeros(rows: int, columns: int) -> np.ndarray:
    """A zero matrix with room for at least this many columns."""
    return np.zeros((rows, columns // 64 + 1), np.int64)


@helper
def flip(matrix: np.ndarray, row: int, column: int) -> None:
    """Add one to an entry."""
    matrix[row, column >> 6] ^= 1 << (column & 63)


@helper
def add(target: np.ndarray, row: int, source: np.ndarray, source_row: int) -> None:
    """Add a row of the source, which is no wider, to a row of the target."""
    for word in range(source.shape[1]):
        target[row, word] ^= source[source_row, word]


@helper
def add_image(target: np.ndarray, row: int, left: np.ndarray, left_row: int, right: np.ndarray) -> None:
    """Add one row of the product `left @ right` to a row of the target."""
    for word in range(left.shape[1]):
        remaining = left[left_row, word]
        while remaining:
            add(target, row, right, 64 * word + trailing_zeros(remaining))  # type: ignore[call-arg]
            remaining &= remaining - 1


@helper
def insert(echelon: np.ndarray, is_pivot: np.ndarray) -> bool:
    """Reduce the last row against the others, and file what is left under its highest column.

    Says whether anything was left. The last row ends as zero either way.
    """
    scratch = len(echelon) - 1
    for word in range(echelon.shape[1] - 1, -1, -1):
        while echelon[scratch, word]:
            pivot = 64 * word + 63 - leading_zeros(echelon[scratch, word])  # type: ignore[call-arg]
            is_new = not is_pivot[pivot]
            for lower in range(word + 1):
                if is_new:
                    echelon[pivot, lower] = echelon[scratch, lower]
                echelon[scratch, lower] ^= echelon[pivot, lower]
            if is_new:
                is_pivot[pivot] = True
                return True
    return False
