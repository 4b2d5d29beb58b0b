"""Sets of stays, added over the field of two elements: one `Sum` that is worked on, and many in a `Store`.

A stay is a bit, 64 to a word, and only words that are not zero are stored or visited.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from zgc_lightning.topology.edges import helper, kernel

END = -1


class OutOfRoom(Exception):
    """An array is full."""


class Sum(NamedTuple):
    """All words, a bit for each that may not be zero, and the number that are not."""

    words: np.ndarray
    used: np.ndarray
    size: np.ndarray


class Store(NamedTuple):
    """Linked lists of cells. A cell has a word's `bits`, and in `links` its number and the next cell.

    `free` has the first cell that was released, and the first that was never used. `work` counts cells added.
    """

    bits: np.ndarray
    links: np.ndarray
    free: np.ndarray
    work: np.ndarray


def empty_sum(stays: int) -> Sum:
    """For stays below a number."""
    return Sum(*(np.zeros(size + 1, np.int64) for size in (stays >> 6, stays >> 12, 0)))


def empty_store(room: int) -> Store:
    """That takes up to a number of bytes."""
    bits, links = np.empty(room // 16, np.int64), np.empty((room // 16, 2), np.int32)
    return Store(bits, links, np.array([END, 0]), np.zeros(1, np.int64))


@helper
def flip(total: Sum, stay: int) -> None:
    """Add a stay, or take it out if it is there."""
    total.size[0] += _add_word(total, stay >> 6, 1 << (stay & 63))


@helper
def add(total: Sum, store: Store, cell: int) -> None:
    """Add the list that starts at a cell."""
    size, work = total.size[0], store.work[0]
    while cell != END:
        size += _add_word(total, store.links[cell, 0], store.bits[cell])
        cell, work = store.links[cell, 1], work + 1
    total.size[0], store.work[0] = size, work


@helper
def lowest(total: Sum, bound: int) -> int:
    """The lowest stay of a sum that has one, and none below a bound."""
    word = _next_word(total, bound >> 6)
    return 64 * word + trailing_zeros(total.words[word])  # type: ignore[call-arg]


@kernel
def members(total: Sum) -> np.ndarray:
    """Empty a sum, and return its stays."""
    stays = [0]
    while total.size[0]:
        stays.append(lowest(total, stays[-1]))
        flip(total, stays[-1])
    return np.array(stays[1:])


@helper
def keep(store: Store, total: Sum, bound: int) -> int:
    """Copy a sum that has no stay below a bound to a new list. Returns its first cell."""
    first, word = END, bound >> 6
    for _ in range(total.size[0]):
        word, cell = _next_word(total, word), store.free[0]
        if cell != END:
            store.free[0] = store.links[cell, 1]
        else:
            cell = store.free[1]
            store.free[1] += 1
            if cell == len(store.bits):
                raise OutOfRoom
        store.bits[cell], store.links[cell, 0], store.links[cell, 1] = total.words[word], word, first
        first, word = cell, word + 1
    return first


@helper
def release(store: Store, cell: int) -> None:
    """Free the list that starts at a cell."""
    while cell >= 0:
        following = store.links[cell, 1]
        store.links[cell, 1], store.free[0] = store.free[0], cell
        cell = following


@helper
def _add_word(total: Sum, word: int, bits: int) -> int:
    """Returns the change in the sum's size."""
    before = total.words[word]
    total.words[word] = before ^ bits
    total.used[word >> 6] |= 1 << (word & 63)
    return int(before == 0) - int(before == bits)


@helper
def _next_word(total: Sum, word: int) -> int:
    """The first word that is not zero, from one on."""
    while not total.words[word]:
        group = word >> 6
        total.used[group] &= ~(1 << (word & 63))
        used = total.used[group] & -1 << (word & 63)
        while not used:
            group += 1
            used = total.used[group]
        word = 64 * group + trailing_zeros(used)  # type: ignore[call-arg]
    return word
