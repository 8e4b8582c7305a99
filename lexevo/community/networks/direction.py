"""Which way edges point."""

import numpy as np

from lexevo.community.networks.network import Network
from lexevo.community.networks.pairs import among, pair_keys
from lexevo.errors import InputError

# Fewer two-way pairs than this could be slips in an undirected list.
_CONVINCING_PAIRS = 10
_CONVINCING_SHARE = 0.25


def orient(network: Network, direction: str | None) -> Network:
    """Apply the `direction` setting to a network that knows whether it is directed."""
    if direction == "undirected":
        return as_undirected(network)
    if direction and not network.directed:
        raise InputError(
            f"direction={direction} cannot apply: the network is undirected, "
            "so it does not record which way its edges point."
        )
    if direction == "reversed":
        flipped = network.with_edges(network.targets, network.sources, network.weights)
        return flipped.noting("direction reversed")
    return network


def as_undirected(network: Network) -> Network:
    """Merge the two ways of each pair. Weights add up, unless every pair's two are equal."""
    if not network.directed:
        return network
    sources, targets, weights = network.edges()
    if is_symmetric(network):
        once = sources < targets
        sources, targets, weights = sources[once], targets[once], weights[once]
    return network.with_edges(
        sources, targets, weights if network.weighted else None, directed=False
    )


def is_symmetric(network: Network) -> bool:
    sources, targets, weights = network.arcs()
    return all(map(np.array_equal, (targets, sources, weights), network.edges()))


def two_way_pairs(network: Network) -> int:
    """The number of pairs that a directed network links both ways."""
    back = pair_keys(network.targets, network.sources, network.size, directed=True)
    return int(among(np.sort(back), network.edge_keys()).sum()) // 2


def infer_direction(listed: Network, rows: int, source: str) -> Network:
    """Decide whether an edge list of that many rows, read as directed, is meant so."""
    pairs = two_way_pairs(listed)
    if pairs == 0:
        return as_undirected(listed).noting("read as undirected: no pair is listed both ways")
    if is_symmetric(listed):
        return as_undirected(listed).noting("read as undirected: every pair is listed both ways")
    # A log of contacts repeats its rows, and names each pair in either order.
    repeats = rows > 1.05 * listed.edge_count
    many = pairs >= _CONVINCING_PAIRS and 2 * pairs >= _CONVINCING_SHARE * listed.edge_count
    if 2 * pairs == listed.edge_count and not repeats:
        return listed.noting("read as directed: the two ways of a pair differ in weight")
    if many and not repeats:
        return listed.noting(f"read as directed: {pairs:,} pairs are listed both ways")
    raise InputError(
        f"{source} lists {pairs:,} of its {listed.edge_count - pairs:,} pairs both ways, so it "
        "may or may not be directed. Set direction to directed, reversed or undirected."
    )
