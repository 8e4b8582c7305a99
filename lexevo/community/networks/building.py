"""From settings to a network, or to one for each generation."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil, log
from pathlib import Path
from typing import Any, Literal

import networkx as nx
import numpy as np
from scipy.sparse import csgraph

from lexevo.community.networks.changes import rewire
from lexevo.community.networks.direction import orient
from lexevo.community.networks.files.formats import read_network_file
from lexevo.community.networks.files.node_tables import attach_attributes
from lexevo.community.networks.files.options import Options, is_none
from lexevo.community.networks.files.tables import Contents
from lexevo.community.networks.graphs import from_networkx
from lexevo.community.networks.network import Network
from lexevo.community.networks.settings import (
    NetworkSettings,
    check_speakers,
    family_of,
    plan_of,
    sources_of,
)
from lexevo.community.networks.windows import Windows
from lexevo.errors import InputError
from lexevo.files.paths import FilePath, file_of
from lexevo.files.reading import Sheet, read_sheet

MOST_DRAWS = 1000
_FEWEST_DRAWS = 5
# The nodes and edges that all the draws of one network may add up to.
_DRAWING_BUDGET = 10_000_000

_Stamp = tuple[int, ...]


def build_network(settings: NetworkSettings, seed: int) -> Network:
    """The network that the settings describe, or the first of a sequence.

    Args:
        settings: Which network to build or read.
        seed: Decides a random network. One seed always gives the same network.

    >>> build_network(NetworkSettings(network="small-world", speakers=500, degree=6), seed=1)
    <Network: 500 nodes, 1,500 edges, undirected, unweighted>
    """
    return _sequence(settings, seed, sources_of(settings)[:1])[0]


def network_sequence(settings: NetworkSettings, seed: int) -> Sequence[Network]:
    """One network for each generation from 0, from a list or from a log with a `window`.

    Any other network gives a sequence of one. Every window of a log holds all the log's nodes in
    one order, while each network of a list has its own nodes.

    Args:
        settings: Which networks to build or read.
        seed: Decides any random network.

    >>> graphs = [nx.path_graph(3), nx.path_graph(5)]
    >>> [network.size for network in network_sequence(NetworkSettings(network=graphs), seed=1)]
    [3, 5]
    """
    return _sequence(settings, seed, sources_of(settings))


def network_size(settings: NetworkSettings) -> int:
    """The number of speakers at the start. This reads a file, but generates nothing."""
    if family_of(settings):
        return plan_of(settings).size
    if isinstance(source := sources_of(settings)[0], nx.Graph):
        return len(source)
    first = _given(settings, source)
    size = (first.aggregate if isinstance(first, Windows) else first).size
    check_speakers(settings, size)
    return size


def sequence_digest(networks: Sequence[Network]) -> str:
    """The SHA-256 hash of a sequence. For a sequence of one, it is that network's."""
    if len(networks) == 1:
        return networks[0].digest()
    if isinstance(networks, Windows):
        return networks.digest()
    return hashlib.sha256("".join(network.digest() for network in networks).encode()).hexdigest()


def _sequence(settings: NetworkSettings, seed: int, sources: Sequence[Any]) -> Sequence[Network]:
    if family := family_of(settings):
        plan = plan_of(settings, seed)
        drawn = _finished(settings, lambda: _given(settings, family.draw(plan)), seed, 0, plan.rng)
        return (drawn,)
    given = [_given(settings, source) for source in sources]
    if isinstance(first := given[0], Windows):
        check_speakers(settings, first.aggregate.size)
        return _RewiredWindows(first, seed) if settings.rewired else first
    check_speakers(settings, first.size)
    return tuple(
        _finished(settings, lambda network=network: network, seed, generation)  # type: ignore[misc]
        for generation, network in enumerate(given)
    )


def _finished(
    settings: NetworkSettings,
    draw: Callable[[], Any],
    seed: int,
    generation: int,
    drawing: np.random.Generator | None = None,
) -> Network:
    """Draw, rewire if asked, and do both again for as long as `connected` needs."""
    if not (settings.rewired or settings.connected):
        return draw()
    rewiring, draws = _rewiring_generator(seed, generation), 0
    generators = [rewiring, drawing or rewiring]
    while True:
        before = [generator.bit_generator.state for generator in generators]
        network, draws = draw(), draws + 1
        if settings.rewired:
            network = rewire(network, rewiring).noting("rewired")
        if not settings.connected or (parts := _count_components(network)) == 1:
            return network.noting(f"connected at draw {draws:,}") if draws > 1 else network
        if before == [generator.bit_generator.state for generator in generators]:
            raise InputError(
                f"connected cannot be met: the network has {parts:,} parts, and is not random."
            )
        work = (network.size + network.edge_count) * (20 if settings.rewired else 1)
        if draws >= min(MOST_DRAWS, max(_FEWEST_DRAWS, _DRAWING_BUDGET // work)):
            enough = ceil(log(network.size)) + 1
            raise InputError(
                f"connected cannot be met: none of {draws:,} draws was in one piece, and the last "
                f"had {parts:,} parts. Raise degree: {network.size:,} speakers need about {enough} "
                f"in a random network, and about {2 * enough} in a spatial one. Communities also "
                "need enough mixing."
            )


def _count_components(network: Network) -> int:
    if network.complete:
        return 1
    return csgraph.connected_components(network.adjacency(), directed=False, return_labels=False)


def _rewiring_generator(seed: int, generation: int) -> np.random.Generator:
    return np.random.default_rng([1, seed, 1 + generation])


@dataclass(frozen=True)
class _RewiredWindows(Sequence[Network]):
    windows: Windows
    seed: int

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[window] for window in range(len(self))[index]]
        generator = _rewiring_generator(self.seed, range(len(self))[index])
        return rewire(self.windows[index], generator).noting("rewired")


def _given(settings: NetworkSettings, source: Any) -> Network | Windows:
    """A file, a graph or a network, as the settings say to read it, with its table of nodes."""
    lists_all_nodes = True
    network: Network | Windows
    if isinstance(source, str):
        options = Options(*(getattr(settings, key) for key in Options._fields))
        network, lists_all_nodes = _read_network(source, _stamp(source), options)
    elif isinstance(source, Windows):
        if settings.direction or settings.weight_column:
            raise InputError("Set direction and weight_column when the log is cut into windows.")
        network = source
    else:
        if isinstance(source, nx.Graph):
            source = from_networkx(source, weight_column=settings.weight_column)
        elif is_none(settings.weight_column) and source.weighted:
            source = source.with_edges(source.sources, source.targets, None)
        network = orient(source, settings.direction)
    if not (table := settings.node_attributes):
        return network
    sheet = _read_node_table(table, _stamp(table))
    others: Literal["add", "refuse", "skip"] = "refuse" if lists_all_nodes else "add"
    if len(sources_of(settings)) > 1:
        others = "skip"  # One table serves all the networks of a list.
    if isinstance(network, Windows):
        return replace(
            network, aggregate=attach_attributes(network.aggregate, sheet, others=others)
        )
    return attach_attributes(network, sheet, others=others)


def _stamp(path: FilePath) -> _Stamp:
    """What tells the caches that a file has changed."""
    try:
        status = file_of(path).stat()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=8)
def _read_network(path: str, stamp: _Stamp, options: Options) -> Contents:
    return read_network_file(path, options)


@lru_cache(maxsize=2)
def _read_node_table(path: Path, stamp: _Stamp) -> Sheet:
    return read_sheet(path, whitespace=True)
