"""How central each node is. In a directed network, the central nodes are those that are heard.

Each measure takes the matrix of weights, with a row for each speaker, and whether it is directed.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from lexevo.errors import InputError

MAX_NODES_TIMES_EDGES = 10**10
_TOLERANCE = 1e-11
# Threads would add up in a varying order, and one seed must give one result.
_ONE_THREAD = 2**62
_LARGEST_DISTANCE_MATRIX = 4096


def complete_centrality(name: str, size: int) -> np.ndarray:
    alike = {"degree": size - 1, "betweenness": 0, "closeness": 1}
    return np.full(size, {**alike, "eigenvector": size**-0.5, "pagerank": 1 / size}[name], float)


def without_noise(values: np.ndarray) -> np.ndarray:
    """Twelve significant digits, so that nodes in like positions tie when they are ranked."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.round(fractions * 2**40), exponents - 40)


def _heard_from(matrix: sparse.csr_array, directed: bool) -> Any:
    """A rustworkx graph with an edge from each hearer to the speaker."""
    import rustworkx

    arcs = matrix.tocoo()
    once = slice(None) if directed else arcs.row < arcs.col
    graph = rustworkx.PyDiGraph() if directed else rustworkx.PyGraph()
    graph.add_nodes_from(range(matrix.shape[0]))
    weights = arcs.data / (arcs.data.max(initial=0) or 1)
    columns = (values[once].tolist() for values in (arcs.col, arcs.row, weights))
    graph.extend_from_weighted_edge_list(list(zip(*columns, strict=True)))
    return graph


def _in_order(values: Mapping[int, float]) -> np.ndarray:
    return np.array([values[node] for node in range(len(values))], float)


def _check_searchable(matrix: sparse.csr_array, directed: bool) -> None:
    if matrix.shape[0] * matrix.nnz / (1 if directed else 2) > MAX_NODES_TIMES_EDGES:
        raise InputError(
            f"Betweenness and closeness need nodes × edges of at most {MAX_NODES_TIMES_EDGES:,}. "
            "Use degree or pagerank on this network."
        )


def _degree(matrix: sparse.csr_array, directed: bool) -> np.ndarray:
    heard = np.bincount(matrix.indices, minlength=matrix.shape[0]) if directed else 0
    return (np.diff(matrix.indptr) + heard).astype(float)


def _betweenness(matrix: sparse.csr_array, directed: bool) -> np.ndarray:
    import rustworkx

    _check_searchable(matrix, directed)
    graph = _heard_from(matrix, directed)
    values = _in_order(rustworkx.betweenness_centrality(graph, parallel_threshold=_ONE_THREAD))
    if not np.isfinite(values).all():
        raise InputError("This network has too many shortest paths to count.")
    return values


def _closeness(matrix: sparse.csr_array, directed: bool) -> np.ndarray:
    import rustworkx

    _check_searchable(matrix, directed)
    size, graph = matrix.shape[0], _heard_from(matrix, directed)
    if size > _LARGEST_DISTANCE_MATRIX:
        return _in_order(rustworkx.closeness_centrality(graph, parallel_threshold=_ONE_THREAD))
    # This is several times faster, while it fits in memory.
    steps = rustworkx.distance_matrix(graph, parallel_threshold=_ONE_THREAD)
    return np.count_nonzero(steps, axis=0) ** 2 / steps.sum(axis=0).clip(1) / max(1, size - 1)


def _eigenvector(matrix: sparse.csr_array, directed: bool) -> np.ndarray:
    import rustworkx

    size = matrix.shape[0]
    try:
        values = rustworkx.eigenvector_centrality(
            _heard_from(matrix, directed),
            weight_fn=float if len(np.unique(matrix.data)) > 1 else None,
            max_iter=max(500, 10**9 // (matrix.nnz + size + 10_000)),
            tol=_TOLERANCE / size,
        )
    except rustworkx.FailedToConverge:
        raise InputError(
            "The eigenvector centrality does not settle on this network. Use another."
        ) from None
    return _in_order(values)


def _pagerank(matrix: sparse.csr_array, directed: bool) -> np.ndarray:
    """Each hearer divides its attention, so only the ratios of its own weights matter."""
    import rustworkx

    matrix.data = matrix.data / matrix.max(axis=0).toarray().ravel()[matrix.indices]
    graph, tolerance = _heard_from(matrix, directed=True), _TOLERANCE / matrix.shape[0]
    return _in_order(rustworkx.pagerank(graph, weight_fn=float, tol=tolerance, max_iter=1000))


CENTRALITIES: dict[str, Callable[[sparse.csr_array, bool], np.ndarray]] = {
    "degree": _degree,
    "betweenness": _betweenness,
    "closeness": _closeness,
    "eigenvector": _eigenvector,
    "pagerank": _pagerank,
}
