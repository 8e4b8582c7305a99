"""Numbers that describe a network's shape."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from lexevo.community.networks.direction import two_way_pairs
from lexevo.community.networks.network import Network
from lexevo.community.networks.pairs import among, distinct, pair_keys

EXACT_PATHS_UP_TO = 1024
EXACT_TRIPLES_UP_TO = 100_000
_SHALLOW = 40
_ARC_VISITS = 4_000_000


def network_statistics(network: Network, seed: int = 0) -> dict[str, float]:
    """Size, degrees, clustering, path length, components, assortativity and reciprocity.

    Clustering, path length, components and assortativity ignore direction and weights. A statistic
    with nothing to measure, such as the assortativity of a ring, is 0.

    Args:
        network: The network to describe.
        seed: Decides the samples from which a large network's clustering and path length come.

    >>> karate = build_network(NetworkSettings(network="karate"), 0)
    >>> round(network_statistics(karate)["clustering"], 3)
    0.571
    """
    size, edges, degrees = network.size, network.edge_count, network.degrees()
    if network.complete or edges == 0:
        clustering, path_length, assortativity = edges > 1, edges > 0, 0.0
        component_sizes = np.array([size]) if edges else np.ones(size)
        shape: tuple[float, ...] = (clustering, path_length, assortativity)
    else:
        rng = np.random.default_rng(seed)
        keys, links = _links(network)
        # Strong components are the same on a symmetric matrix, and need no transpose.
        component = csgraph.connected_components(links, connection="strong")[1]
        component_sizes = np.bincount(component)
        in_largest = int(np.argmax(component == component_sizes.argmax()))
        shape = (
            _clustering(links, keys, rng),
            _mean_path_length(links, in_largest, rng),
            _assortativity(links),
        )
    statistics = {
        "nodes": size,
        "edges": edges,
        "mean_degree": degrees.mean(),
        "degree_sd": degrees.std(),
        "isolates": np.count_nonzero(degrees == 0),
        "components": len(component_sizes),
        "largest_component": component_sizes.max() / size,
        **dict(zip(("clustering", "mean_path_length", "assortativity"), shape, strict=True)),
        "reciprocity": (
            2 * two_way_pairs(network) / edges if network.directed and edges else edges > 0
        ),
    }
    return {name: float(value) for name, value in statistics.items()}


def _links(network: Network) -> tuple[np.ndarray, sparse.csr_array]:
    """Every linked pair both ways, as sorted keys and as a matrix."""
    size, ends = network.size, (network.sources, network.targets)
    keys = distinct(
        pair_keys(np.concatenate(ends), np.concatenate(ends[::-1]), size, directed=True)
    )
    starts = np.searchsorted(keys, np.arange(size + 1) * size).astype(np.int32)
    neighbors = (keys % size).astype(np.int32)
    return keys, sparse.csr_array((np.ones(len(keys)), neighbors, starts), shape=(size, size))


def _clustering(links: sparse.csr_array, keys: np.ndarray, rng: np.random.Generator) -> float:
    """The mean over nodes of the share of pairs of neighbours that are linked."""
    size, degrees = links.shape[0], np.diff(links.indptr).astype(np.int64)
    triples = degrees * (degrees - 1) // 2
    if triples.sum() <= EXACT_TRIPLES_UP_TO:
        centres = np.repeat(np.arange(size), triples)
        rank = np.arange(len(centres)) - (np.cumsum(triples) - triples)[centres]
        gap, first = np.divmod(rank, degrees[centres])
        shares = 1 / (triples[centres] * size)
    else:
        eligible = np.flatnonzero(triples)
        centres = np.sort(rng.choice(eligible, EXACT_TRIPLES_UP_TO))
        gap, first = rng.integers(degrees[centres] - 1), rng.integers(degrees[centres])
        shares = np.full(len(centres), len(eligible) / size / len(centres))
    one = links.indices[links.indptr[centres] + first]
    other = links.indices[links.indptr[centres] + (first + gap + 1) % degrees[centres]]
    return min(1.0, shares[among(pair_keys(one, other, size, directed=True), keys)].sum())


def _assortativity(links: sparse.csr_array) -> float:
    degrees = np.diff(links.indptr)
    far = degrees[links.indices]
    near, far = np.repeat(degrees, degrees) - far.mean(), far - far.mean()
    variance = (far * far).sum()
    return (near * far).sum() / variance if variance else 0.0


def _mean_path_length(links: sparse.csr_array, probe: int, rng: np.random.Generator) -> float:
    """The mean distance between two nodes that can reach each other."""
    linked = np.flatnonzero(np.diff(links.indptr))
    exact = links.shape[0] <= EXACT_PATHS_UP_TO

    def origins(fewest: int, speed: int) -> np.ndarray:
        count = max(fewest, speed * _ARC_VISITS // links.nnz)
        return linked if exact or count >= len(linked) else rng.choice(linked, count, replace=False)

    if _is_shallow(links, probe) and (mean := _spread_bits(links, linked, origins(64, 16))):
        return mean
    distances = csgraph.dijkstra(links, indices=origins(8, 1))
    distances[np.isinf(distances)] = 0
    return distances.sum() / np.count_nonzero(distances)


def _is_shallow(links: sparse.csr_array, node: int) -> bool:
    if links.shape[0] <= _SHALLOW:
        return True
    order, parent = csgraph.breadth_first_order(links, node)
    parent[node], ancestor = node, order[-1]
    for _ in range(_SHALLOW):
        ancestor = parent[ancestor]
    return bool(ancestor == node)


def _spread_bits(links: sparse.csr_array, linked: np.ndarray, origins: np.ndarray) -> float | None:
    """Search from all origins at once, one bit each. Gives up if paths turn out to be long.

    Every run needs this, and SciPy and rustworkx take 10 to 40 times as long on a small world.
    """
    bit = np.arange(len(origins), dtype=np.uint64)
    front = np.zeros((-(-len(origins) // 64), links.shape[0]), np.uint64)
    front[bit // 64, origins] = 1 << (bit % 64)
    unseen, starts = ~front, links.indptr[linked]
    neighbors = links.indices.astype(np.intp)
    total = pairs = 0
    for distance in range(1, 3 * _SHALLOW):
        for word in front:
            word[linked] = np.bitwise_or.reduceat(word.take(neighbors), starts)
        front &= unseen
        if not (found := int(np.bitwise_count(front).sum())):
            return total / pairs
        unseen ^= front
        total, pairs = total + distance * found, pairs + found
    return None
