"""New networks from old, on the same nodes."""

from math import ceil

import numpy as np
from numpy.typing import ArrayLike

from lexevo.community.networks.network import Network, check_size
from lexevo.community.networks.pairs import NumberedPairs, among, pair_keys, repeated
from lexevo.errors import InputError

Seed = int | np.random.Generator

_SWAPS_PER_EDGE = 10
_TRIAL_ROUNDS = 4
_FEWEST_ATTEMPTS = 400
_MOST_ROUNDS = 300


def rewire(network: Network, seed: Seed, share: float = 1.0) -> Network:
    """Shuffle a random share of the edges among themselves, keeping every node's degree.

    In a directed network, in-degrees and out-degrees are both kept. New edges take over the
    weights of those that went, and in a directed network each speaker keeps its own.

    >>> shuffled = rewire(build_network(NetworkSettings(network="karate"), 0), seed=1)
    """
    if not 0 <= share <= 1:
        raise InputError(f"The share of edges to rewire must be from 0 to 1, not {share}.")
    if network.complete:
        return network
    rng = np.random.default_rng(seed)
    size, directed, old = network.size, network.directed, network.edge_keys()
    if share == 1 and 2 * len(old) > size * (size - 1) / (1 if directed else 2):
        # Few swaps succeed in a dense network, so shuffle its gaps instead.
        every = ~np.eye(size, dtype=bool)
        possible = np.flatnonzero(every if directed else np.triu(every))
        gaps = _shuffle(possible[~among(possible, old)], 1, size, directed, rng)
        new = possible[~among(possible, gaps)]
    else:
        new = _shuffle(old, share, size, directed, rng)
    weights = _inherit_weights(network, new, rng) if network.weighted else None
    return network.with_edges(new // size, new % size, weights)


def _shuffle(
    keys: np.ndarray, share: float, size: int, directed: bool, rng: np.random.Generator
) -> np.ndarray:
    keys = rng.permutation(keys)
    moving = round(share * len(keys))
    if moving >= 2:
        trials = max(_TRIAL_ROUNDS, min(_FEWEST_ATTEMPTS // moving, 20))
        rate = np.mean([_swap(keys, moving, size, directed, rng) for _ in range(trials)])
        # Fixed in advance: stopping at a count of swaps would favour graphs that swap easily.
        rounds = ceil(_SWAPS_PER_EDGE / max(float(rate), _SWAPS_PER_EDGE / _MOST_ROUNDS))
        for _ in range(rounds - trials):
            _swap(keys, moving, size, directed, rng)
    return np.sort(keys)


def _swap(
    keys: np.ndarray, moving: int, size: int, directed: bool, rng: np.random.Generator
) -> float:
    """Pair off the first `moving` edges and let each pair trade ends. Gives the share that did.

    A pair trades only if its two old and two new edges are unlike all other old and new edges.
    The same pairing would then undo the round, so all reachable graphs are equally likely.
    """
    rng.shuffle(keys[:moving])
    half = moving // 2
    a, b = np.divmod(keys[:half], size)
    c, d = np.divmod(keys[half : 2 * half], size)
    if not directed:
        flip = rng.random(half) < 0.5
        c, d = np.where(flip, d, c), np.where(flip, c, d)
    new = pair_keys(np.concatenate([a, c]), np.concatenate([d, b]), size, directed=directed)
    clash = repeated(np.concatenate([new, keys]))[: 4 * half].reshape(4, half).any(axis=0)
    # Some pairs rest, or a tiny graph could flip between two states in step with the rounds.
    trades = ~clash & (a != d) & (c != b) & (rng.random(half) < 0.9)
    np.copyto(keys[: 2 * half].reshape(2, half), new.reshape(2, half), where=trades)
    return np.count_nonzero(trades) / half


def _inherit_weights(network: Network, new: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    old = network.edge_keys()
    stayed, gone = among(new, old), rng.permutation(np.flatnonzero(~among(old, new)))
    if network.directed:
        gone = gone[np.argsort(network.sources[gone], kind="stable")]
    weights = np.empty(len(new))
    weights[stayed] = network.weights[among(old, new)]
    weights[~stayed] = network.weights[gone]
    return weights


def split(network: Network, membership: ArrayLike) -> Network:
    """Drop the edges between parts. `membership` gives each node's part, in node order.

    >>> karate = build_network(NetworkSettings(network="karate"), 0)
    >>> split(karate, karate.attribute("club")).edge_count
    67
    """
    parts = _parts(network, membership)
    if not parts.any():
        return network
    if network.complete:
        inside = NumberedPairs(parts, within=True)
        check_size(network.size, inside.count)
        return network.with_edges(*inside.take(np.arange(inside.count)), None)
    kept = parts[network.sources] == parts[network.targets]
    return network.with_edges(*(array[kept] for array in network.edges()))


def join(network: Network, membership: ArrayLike, links: int, seed: Seed) -> Network:
    """Add `links` random new edges between parts, each with the network's mean weight.

    >>> karate = build_network(NetworkSettings(network="karate"), 0)
    >>> join(karate, karate.attribute("club"), 5, seed=1).edge_count
    83
    """
    parts = _parts(network, membership)
    between, ways = NumberedPairs(parts, within=False), 2 if network.directed else 1
    present = int(np.count_nonzero(parts[network.sources] != parts[network.targets]))
    room = 0 if network.complete else ways * between.count - present
    if not 0 <= links <= room or links != int(links):
        raise InputError(f"Cannot add {links} links: there is room for {room:,} between the parts.")
    if links == 0:
        return network
    check_size(network.size, network.edge_count + links)

    # Drawing `present` spare pairs leaves enough after those already linked are passed over.
    drawn = np.random.default_rng(seed).choice(ways * between.count, int(links) + present, False)
    one, other = between.take(drawn // ways)
    one, other = np.where(drawn % ways, [other, one], [one, other])
    keys = pair_keys(one, other, network.size, directed=network.directed)
    old = network.edge_keys()
    keys = np.concatenate([old, keys[~among(keys, old)][: int(links)]])
    added = np.full(int(links), network.mean_weight)
    weights = np.concatenate([network.weights, added]) if network.weighted else None
    return network.with_edges(keys // network.size, keys % network.size, weights)


def _parts(network: Network, membership: ArrayLike) -> np.ndarray:
    values = np.asarray(membership)
    if values.shape != (network.size,):
        raise InputError(f"membership needs one value for each of the {network.size:,} nodes.")
    values = values.astype(str) if values.dtype == object else values
    return np.unique(values, return_inverse=True)[1]
