"""The built-in networks."""

from collections.abc import Callable
from dataclasses import dataclass

import networkx as nx
import numpy as np

from lexevo.community.networks.graphs import from_networkx
from lexevo.community.networks.network import Network


@dataclass(frozen=True)
class Family:
    draw: Callable[..., Network]
    size: int | None = None


def _complete(size: int, degree: float) -> Network:
    empty = Network.from_edges(range(size), [], [])
    return Network(empty.labels, empty.sources, empty.targets, empty.weights, complete=size > 1)


def _ring(size: int, degree: float) -> Network:
    reach = int(degree) // 2
    sources = np.repeat(np.arange(size), reach)
    targets = (sources + np.tile(np.arange(1, reach + 1), size)) % size
    return Network.from_edges(range(size), sources, targets)


FAMILIES = {
    "single": Family(_complete, 1),
    "karate": Family(lambda *_: from_networkx(nx.karate_club_graph(), weight_column="none"), 34),
    "complete": Family(_complete),
    "ring": Family(_ring),
    "star": Family(lambda n, _: Network.from_edges(range(n), [0] * (n - 1), range(1, n))),
}
