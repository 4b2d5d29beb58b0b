"""The graph of one moment, to which stays come and from which they go."""

from typing import NamedTuple

import numpy as np

from zgc_lightning.topology.chains import Sum, flip
from zgc_lightning.topology.edges import ends, helper
from zgc_lightning.topology.stays import Stays

ABSENT = -1


class Adjacency(NamedTuple):
    """Node u's neighbours and the stays to them are the `degree[u]` rows of `near` from `start[u]` on.

    `rows` has each stay's two rows there. `buckets` and `chained` are a hash table of the stays by key, and
    the last three are room for a search.
    """

    keys: np.ndarray
    arrival: np.ndarray
    start: np.ndarray
    degree: np.ndarray
    near: np.ndarray
    rows: np.ndarray
    buckets: np.ndarray
    chained: np.ndarray
    seen: np.ndarray
    via: np.ndarray
    queues: np.ndarray


def empty_graph(stays: Stays, num_nodes: int) -> Adjacency:
    """With room for all that is to come."""
    count, most = len(stays.keys), int((stays.come[1:] - np.append(0, stays.gone[:-2])).max())
    room = np.bincount(stays.keys.view(np.int32), minlength=num_nodes)
    arrival, chained = np.empty((2, count), np.int32)
    return Adjacency(
        keys=stays.keys,
        arrival=arrival,
        start=room.cumsum() - room,
        degree=np.zeros(num_nodes, np.int32),
        near=np.empty((2 * count, 2), np.int32),
        rows=np.empty((count, 2), np.int32),
        buckets=np.full(4 << most.bit_length(), ABSENT, np.int32),
        chained=chained,
        seen=np.zeros(num_nodes, np.int8),
        via=np.empty(num_nodes, np.int32),
        queues=np.empty((2, num_nodes), np.int32),
    )


@helper
def connect(graph: Adjacency, stay: int, arrival: int) -> None:
    """Add a stay, which is the `arrival`-th to come."""
    both, bucket = ends(graph.keys[stay]), _bucket(graph, graph.keys[stay])
    graph.chained[stay], graph.buckets[bucket], graph.arrival[stay] = graph.buckets[bucket], stay, arrival
    for side in range(2):
        node = both[side]
        graph.rows[stay, side] = row = graph.start[node] + graph.degree[node]
        graph.near[row, 0], graph.near[row, 1] = both[1 - side], stay
        graph.degree[node] += 1


@helper
def disconnect(graph: Adjacency, stay: int) -> None:
    """Take a stay out."""
    both, bucket = ends(graph.keys[stay]), _bucket(graph, graph.keys[stay])
    before = graph.buckets[bucket]
    if before == stay:
        graph.buckets[bucket] = graph.chained[stay]
    else:
        while graph.chained[before] != stay:
            before = graph.chained[before]
        graph.chained[before] = graph.chained[stay]
    for side in range(2):
        node, row = both[side], graph.rows[stay, side]
        graph.degree[node] -= 1
        last = graph.start[node] + graph.degree[node]
        far, moved = graph.near[last, 0], graph.near[last, 1]
        graph.near[row, 0], graph.near[row, 1], graph.rows[moved, int(node > far)] = far, moved, row


@helper
def between(graph: Adjacency, u: int, v: int) -> int:
    """The stay that joins two nodes, or `ABSENT`."""
    key = np.int64(min(u, v)) << 32 | max(u, v)
    stay = graph.buckets[_bucket(graph, key)]
    while stay != ABSENT and graph.keys[stay] != key:
        stay = graph.chained[stay]
    return stay


@helper
def triangles(graph: Adjacency, stay: int, found: np.ndarray) -> int:
    """Count the triangles on a stay. A row of `found` gets the apex, the lower side, and the higher side.

    The one that lasts longest is put first.
    """
    u, v = ends(graph.keys[stay])
    if graph.degree[u] > graph.degree[v]:
        u, v = v, u
    count = best = 0
    for row in range(graph.start[u], graph.start[u] + graph.degree[u]):
        apex, side = graph.near[row, 0], graph.near[row, 1]
        other = between(graph, apex, v)
        if other != ABSENT:
            found[count, 0], found[count, 1], found[count, 2] = apex, min(side, other), max(side, other)
            best = count if found[count, 1] > found[best, 1] else best
            count += 1
    for column in range(3):
        found[0, column], found[best, column] = found[best, column], found[0, column]
    return count


@helper
def add_loop(total: Sum, graph: Adjacency, closer: int, lowest: int) -> None:
    """Add a short loop that a stay closed as it came, of stays from `lowest` up. There must be one."""
    u, v = ends(graph.keys[closer])
    graph.queues[0, 0], graph.queues[1, 0], graph.seen[u], graph.seen[v] = u, v, 1, 2
    graph.via[u] = graph.via[v] = bridge = ABSENT
    side, done, queued, other_done, other_queued = 0, 0, 1, 0, 1
    while bridge == ABSENT:  # breadth first from both ends, on the side with the shorter queue
        if other_queued - other_done < queued - done:
            side, done, queued, other_done, other_queued = 1 - side, other_done, other_queued, done, queued
        node = graph.queues[side, done]
        done += 1
        for row in range(graph.start[node], graph.start[node] + graph.degree[node]):
            far, stay = graph.near[row, 0], graph.near[row, 1]
            usable = (stay >= lowest) & (graph.arrival[stay] < graph.arrival[closer])
            if usable & (graph.seen[far] != side + 1):
                if graph.seen[far]:
                    bridge = stay
                    break
                graph.seen[far], graph.via[far], graph.queues[side, queued] = side + 1, stay, far
                queued += 1
    flip(total, closer)
    flip(total, bridge)
    for node in ends(graph.keys[bridge]):
        while graph.via[node] != ABSENT:
            flip(total, graph.via[node])
            u, v = ends(graph.keys[graph.via[node]])
            node ^= u ^ v
    for i in range(queued):
        graph.seen[graph.queues[side, i]] = 0
    for i in range(other_queued):
        graph.seen[graph.queues[1 - side, i]] = 0


@helper
def _bucket(graph: Adjacency, key: int) -> int:
    return (key * 0x2545F4914F6CDD1D >> 32) & (len(graph.buckets) - 1)
