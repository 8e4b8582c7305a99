"""How central each node is. In a directed network, the central nodes are those that are heard."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from lexevo.community.networks.network import Network
from lexevo.errors import InputError, unknown

MAX_NODES_TIMES_EDGES = 10**10
_DAMPING = 0.85


def centrality(network: Network, name: str) -> np.ndarray:
    if name not in CENTRALITIES:
        raise unknown("centrality", name, CENTRALITIES)
    if network.complete:
        size = network.size
        alike = {"degree": size - 1, "betweenness": 0, "closeness": 1}
        return np.full(
            size, {**alike, "eigenvector": size**-0.5, "pagerank": 1 / size}[name], float
        )
    return CENTRALITIES[name](network)


def _shortest_paths(network: Network) -> tuple[np.ndarray, np.ndarray]:
    from lexevo.community.networks.paths import betweenness_and_closeness

    if network.size * network.edge_count > MAX_NODES_TIMES_EDGES:
        raise InputError(
            f"Betweenness and closeness need nodes × edges of at most {MAX_NODES_TIMES_EDGES:,}. "
            "Use degree or pagerank on this network."
        )
    return betweenness_and_closeness(network.adjacency())


def _eigenvector(network: Network) -> np.ndarray:
    heard_by = network.adjacency()
    heard_by.data /= heard_by.data.max(initial=0) or 1

    def step(scores: np.ndarray) -> np.ndarray:
        # Keeping the old scores in the sum stops a two-sided graph from oscillating.
        scores = scores + heard_by @ scores
        return scores / np.sqrt((scores * scores).sum())

    return _settle(step, heard_by, "eigenvector")


def _pagerank(network: Network) -> np.ndarray:
    size, (speakers, hearers, weights) = network.size, network.arcs()
    strongest = np.zeros(size)
    np.maximum.at(strongest, hearers, weights)
    weights = weights / strongest[hearers]
    attention = weights / np.bincount(hearers, weights, size)[hearers]
    credit = sparse.csr_array((_DAMPING * attention, (speakers, hearers)), shape=(size, size))

    def step(scores: np.ndarray) -> np.ndarray:
        passed_on = credit @ scores
        return passed_on + (1 - passed_on.sum()) / size

    return _settle(step, credit, "pagerank")


def _settle(
    step: Callable[[np.ndarray], np.ndarray], matrix: sparse.csr_array, name: str
) -> np.ndarray:
    size = matrix.shape[0]
    scores = np.full(size, 1 / size)
    for _ in range(max(500, 10**9 // (matrix.nnz + size + 10_000))):
        previous, scores = scores, step(scores)
        if np.abs(scores - previous).sum() <= 1e-11 * scores.sum():
            return scores
    raise InputError(f"The {name} centrality does not settle on this network. Use another.")


CENTRALITIES: dict[str, Callable[[Network], np.ndarray]] = {
    "degree": lambda network: network.degrees().astype(float),
    "betweenness": lambda network: _shortest_paths(network)[0],
    "closeness": lambda network: _shortest_paths(network)[1],
    "eigenvector": _eigenvector,
    "pagerank": _pagerank,
}
