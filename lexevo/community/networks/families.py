"""The built-in families of networks."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import isqrt, pi, sqrt
from typing import Any

import networkx as nx
import numpy as np

from lexevo.community.networks.changes import rewire
from lexevo.community.networks.graphs import NO_WEIGHTS, from_networkx
from lexevo.community.networks.network import Network, check_size
from lexevo.community.networks.pairs import NumberedPairs, among, pair_keys, repeated
from lexevo.errors import InputError

# The settings that shape some families and not others.
FAMILY_OPTIONS = ("degree", "shortcuts", "communities", "mixing")
_SHORTCUT_TRIES = 100


@dataclass(frozen=True)
class Plan:
    """What a family is asked for, with the defaults filled in."""

    name: str
    size: int
    degree: float
    shortcuts: float
    communities: int
    mixing: float
    seed: int = 0

    @property
    def edges(self) -> int:
        return round(self.size * self.degree / 2)

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


Draw = Callable[[Plan], Network]
Check = Callable[[Plan], None]


@dataclass(frozen=True)
class Family:
    """`size` is given if it is fixed, and `check` refuses impossible plans. `reads` names the
    `FAMILY_OPTIONS` that it follows: a user who sets another is told that it has no effect."""

    draw: Draw
    size: int | None = None
    check: Check | None = None
    reads: tuple[str, ...] = ()
    is_random: bool = True


FAMILIES: dict[str, Family] = {}


def family(name: str, **fields: Any) -> Callable[[Draw], Draw]:
    """Register a `Family`."""

    def register(draw: Draw) -> Draw:
        FAMILIES[name] = Family(draw, **fields)
        return draw

    return register


def _any_degree(plan: Plan) -> None:
    if plan.degree > plan.size - 1:
        raise InputError(
            f"degree {plan.degree:g} is impossible with {plan.size:,} speakers: "
            f"the most is {plan.size - 1:,}."
        )
    check_size(plan.size, plan.edges)


def _even_degree(plan: Plan) -> None:
    _any_degree(plan)
    if plan.degree % 2 and plan.degree != plan.size - 1:
        raise InputError(f"A {plan.name} network needs an even degree, not {plan.degree:g}.")


def _regular_degree(plan: Plan) -> None:
    _any_degree(plan)
    if plan.degree % 1 or plan.size * plan.degree % 2:
        raise InputError(
            f"{plan.size:,} speakers cannot all have degree {plan.degree:g}: "
            "degree must be whole, and speakers × degree even."
        )


def _growing_degree(plan: Plan) -> None:
    _any_degree(plan)
    if plan.degree < min(2, plan.size - 1):
        raise InputError(f"A scale-free network needs a degree of 2 or more, not {plan.degree:g}.")


def _blocks_fit(plan: Plan) -> None:
    _any_degree(plan)
    blocks = plan.communities
    if blocks > plan.size > 1:
        raise InputError(f"{plan.size:,} speakers cannot form {blocks:,} communities.")
    small, larger = divmod(plan.size, blocks)
    inside = blocks * small * (small - 1) // 2 + larger * small
    bridges = _bridges(plan)
    for place, wanted, room in (
        ("within", plan.edges - bridges, inside),
        ("between", bridges, plan.size * (plan.size - 1) // 2 - inside),
    ):
        if wanted > room:
            raise InputError(
                f"degree {plan.degree:g} with mixing {plan.mixing:g} needs {wanted:,} "
                f"edges {place} communities, but {plan.size:,} speakers in {blocks:,} "
                f"communities have room for {room:,}."
            )


def _bridges(plan: Plan) -> int:
    return round(plan.edges * plan.mixing) if plan.communities > 1 else 0


@family("single", size=1, is_random=False)
def single(plan: Plan) -> Network:
    return Network.from_edges(range(1), [], [])


@family("karate", size=34, is_random=False)
def karate(plan: Plan) -> Network:
    return _karate()


@cache
def _karate() -> Network:
    return from_networkx(nx.karate_club_graph(), weight_column=NO_WEIGHTS)


@family("complete", is_random=False)
def complete(plan: Plan) -> Network:
    return replace(Network.from_edges(range(plan.size), [], []), complete=plan.size > 1)


@family("star", is_random=False)
def star(plan: Plan) -> Network:
    """Node 0 is the hub."""
    leaves = np.arange(1, plan.size)
    return Network.from_edges(range(plan.size), np.zeros_like(leaves), leaves)


@family("ring", check=_even_degree, reads=("degree",), is_random=False)
def ring(plan: Plan) -> Network:
    return Network.from_edges(range(plan.size), *_ring_edges(plan))


def _ring_edges(plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """Each node links to the next few. An odd degree adds a link to the node opposite."""
    reach, odd = divmod(int(plan.degree), 2)
    sources, targets = _steps_round(plan.size, np.arange(1, reach + 1))
    across = np.arange(odd * plan.size // 2)
    return np.append(sources, across), np.append(targets, across + plan.size // 2)


def _steps_round(size: int, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    nodes = np.arange(size)
    return np.repeat(nodes, len(steps)), (nodes[:, None] + steps).ravel() % size


@family("lattice", check=_even_degree, reads=("degree",), is_random=False)
def lattice(plan: Plan) -> Network:
    """A square grid whose sides wrap round, with each node linked to its nearest."""
    size, count = plan.size, int(plan.degree) // 2
    if count == 0 or plan.degree == size - 1:
        return ring(plan)
    radius = isqrt(2 * count) + 2
    moves = [(y, x) for y in range(radius) for x in range(1 - radius, radius) if (y, x) > (0, 0)]
    down, right = np.array(sorted(moves, key=lambda m: (m[0] ** 2 + m[1] ** 2, m[0], -m[1]))).T

    rows = next(rows for rows in range(isqrt(size), 0, -1) if size % rows == 0)
    columns = size // rows
    if columns <= 2 * rows and rows > 2 * np.abs([down[:count], right[:count]]).max():
        row, column = np.divmod(np.arange(size)[:, None], columns)
        targets = (row + down[:count]) % rows * columns + (column + right[:count]) % columns
        return Network.from_edges(range(size), np.arange(size).repeat(count), targets.ravel())

    # No squarish rectangle fits, so each row runs on into the next, as in a helix.
    steps = (down * round(size**0.5) + right) % size
    shortest = np.minimum(steps, size - steps).tolist()
    usable = [step for step in dict.fromkeys(shortest) if 0 < 2 * step < size]
    return Network.from_edges(range(size), *_steps_round(size, np.array(usable[:count])))


@family("random", check=_any_degree, reads=("degree",))
def erdos_renyi(plan: Plan) -> Network:
    """A fixed number of edges, placed uniformly."""
    pairs = NumberedPairs(np.zeros(plan.size, int), within=True)
    return Network.from_edges(range(plan.size), *pairs.draw(plan.edges, plan.rng))


@family("random-regular", check=_regular_degree, reads=("degree",))
def random_regular(plan: Plan) -> Network:
    sources, targets = _ring_edges(plan)
    place = plan.rng.permutation(plan.size)
    return rewire(Network.from_edges(range(plan.size), place[sources], place[targets]), plan.rng)


@family("small-world", check=_even_degree, reads=("degree", "shortcuts"))
def watts_strogatz(plan: Plan) -> Network:
    """A ring in which some edges move one end. An edge that finds no free node stays."""
    sources, targets = _ring_edges(plan)
    moving = np.flatnonzero(plan.rng.random(len(sources)) < plan.shortcuts)
    for _ in range(_SHORTCUT_TRIES):
        if not len(moving):
            break
        taken = np.sort(pair_keys(sources, targets, plan.size, directed=False))
        ends = plan.rng.integers(plan.size, size=len(moving))
        keys = pair_keys(sources[moving], ends, plan.size, directed=False)
        free = (ends != sources[moving]) & ~among(keys, taken) & ~repeated(keys)
        targets[moving[free]] = ends[free]
        moving = moving[~free]
    return Network.from_edges(range(plan.size), sources, targets)


@family("scale-free", check=_growing_degree, reads=("degree",))
def barabasi_albert(plan: Plan) -> Network:
    """Growth from a clique, each newcomer choosing nodes in proportion to their degree."""
    founders = int(plan.degree) + 1
    # Both ends of every edge, so that a uniform pick from them is a pick by degree.
    ends: list[int] = np.transpose(np.triu_indices(founders, 1)).ravel().tolist()
    totals = np.linspace(len(ends) // 2, plan.edges, plan.size - founders + 1).round()
    uniform = random.Random(int(plan.rng.integers(2**63))).random
    for newcomer, links in enumerate(np.diff(totals).astype(int).tolist(), founders):
        chosen: dict[int, None] = {}
        while len(chosen) < links:
            chosen[ends[int(uniform() * len(ends))]] = None
        for node in chosen:
            ends += (newcomer, node)
    return Network.from_edges(range(plan.size), ends[::2], ends[1::2])


@family("communities", check=_blocks_fit, reads=("degree", "communities", "mixing"))
def block_model(plan: Plan) -> Network:
    """Equal blocks, with fixed numbers of edges placed uniformly within and between them."""
    block = np.arange(plan.size) * min(plan.communities, plan.size) // plan.size
    inside = NumberedPairs(block, within=True).draw(plan.edges - _bridges(plan), plan.rng)
    between = NumberedPairs(block, within=False).draw(_bridges(plan), plan.rng)
    network = Network.from_edges(range(plan.size), *np.hstack([inside, between]))
    return replace(network, attributes={"community": block})


@family("spatial", check=_any_degree, reads=("degree",))
def random_geometric(plan: Plan) -> Network:
    """Nodes scattered over a unit square, of which the closest pairs are linked."""
    from scipy.spatial import KDTree

    places = plan.rng.random((plan.size, 2))
    tree, pairs = KDTree(places), np.empty((0, 2), int)
    radius = sqrt(plan.degree / (pi * plan.size))
    while len(pairs) < plan.edges:
        radius *= 1.1
        pairs = tree.query_pairs(radius, output_type="ndarray")
    lengths = np.hypot(*(places[pairs[:, 0]] - places[pairs[:, 1]]).T)
    closest = pairs[np.argpartition(lengths, plan.edges - 1)[: plan.edges]]
    network = Network.from_edges(range(plan.size), *closest.T)
    return replace(network, attributes={"x": places[:, 0].copy(), "y": places[:, 1].copy()})
