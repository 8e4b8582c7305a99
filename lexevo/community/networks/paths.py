"""Betweenness and closeness, by Brandes's search from every node."""

import numpy as np
from scipy import sparse

from lexevo.compiling import compiled
from lexevo.errors import InputError


def betweenness_and_closeness(adjacency: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Both on networkx's scales, with distance counted in steps from speaker to hearer."""
    size = adjacency.shape[0]
    starts, listeners = adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int32)
    betweenness, closeness = np.zeros(size), np.zeros(size)
    batch = max(1, 20_000_000 // (adjacency.nnz + size))  # Short calls let Ctrl-C through.
    for first in range(0, size, batch):
        _search(starts, listeners, first, min(first + batch, size), betweenness, closeness)
    if not np.isfinite(betweenness).all():
        raise InputError("This network has too many shortest paths to count.")
    return betweenness / max(1, (size - 1) * (size - 2)), closeness


@compiled
def _search(
    starts: np.ndarray,
    listeners: np.ndarray,
    first: int,
    stop: int,
    betweenness: np.ndarray,
    closeness: np.ndarray,
) -> None:
    size = len(closeness)
    queue, distance = np.zeros(size, np.int64), np.zeros(size, np.int64)
    paths, load = np.zeros(size), np.zeros(size)
    for origin in range(first, stop):
        queue[0], paths[origin], distance[origin] = origin, 1.0, 0
        done, reached, total = 0, 1, 0
        while done < reached:
            node = queue[done]
            done += 1
            total += distance[node]
            for other in listeners[starts[node] : starts[node + 1]]:
                if paths[other] == 0:
                    queue[reached], distance[other] = other, distance[node] + 1
                    reached += 1
                if distance[other] == distance[node] + 1:
                    paths[other] += paths[node]
        for place in range(reached - 1, 0, -1):
            node = queue[place]
            for other in listeners[starts[node] : starts[node + 1]]:
                if distance[other] == distance[node] + 1:
                    load[node] += paths[node] / paths[other] * (1 + load[other])
            betweenness[node] += load[node]
        if total:
            closeness[origin] = (reached - 1) ** 2 / total / (size - 1)
        for node in queue[:reached]:
            paths[node] = load[node] = 0.0
