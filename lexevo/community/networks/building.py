"""From settings to a network."""

from functools import lru_cache
from pathlib import Path

import networkx as nx
import numpy as np

from lexevo.community.networks.changes import rewire
from lexevo.community.networks.direction import orient
from lexevo.community.networks.files.formats import format_of, read_graph_file
from lexevo.community.networks.files.node_tables import attach_attributes
from lexevo.community.networks.files.tables import read_table
from lexevo.community.networks.graphs import from_networkx
from lexevo.community.networks.network import Network
from lexevo.community.networks.settings import NetworkSettings, check_speakers, family_of, plan_of
from lexevo.errors import InputError
from lexevo.files.reading import Sheet, read_sheet

_Stamp = tuple[int, ...]


def build_network(settings: NetworkSettings, seed: int) -> Network:
    """The network that the settings describe. One seed always gives the same network.

    >>> build_network(NetworkSettings(network="small-world", speakers=500, degree=6), seed=1)
    <Network: 500 nodes, 1,500 edges, undirected, unweighted>
    """
    network = _before_rewiring(settings, seed)
    if settings.rewired:
        return rewire(network, np.random.default_rng([1, seed, 1])).noting("rewired")
    return network


def network_size(settings: NetworkSettings) -> int:
    """The number of speakers. This reads a file, but generates nothing."""
    if family_of(settings):
        return plan_of(settings).size
    if isinstance(settings.network, nx.Graph):
        return len(settings.network)
    return _before_rewiring(settings, 0).size


def _before_rewiring(settings: NetworkSettings, seed: int) -> Network:
    source, is_edge_list = settings.network, False
    if family := family_of(settings):
        network = family.draw(plan_of(settings, seed))
    elif isinstance(source, nx.Graph):
        network = from_networkx(source, weight_column=settings.weight_column)
        network = orient(network, settings.direction)
    elif isinstance(source, Network):
        unweighted = settings.weight_column and source.weighted
        network = source.with_edges(source.sources, source.targets, None) if unweighted else source
        network = orient(network, settings.direction)
    else:
        network, is_edge_list = _read_network(
            Path(source),
            _stamp(Path(source)),
            settings.direction,
            settings.weight_column,
            settings.header,
            settings.network_layout,
        )
    if table := settings.node_attributes:
        sheet = _read_node_table(table, _stamp(table))
        network = attach_attributes(network, sheet, may_add_nodes=is_edge_list)
    check_speakers(settings, network.size)
    return network


def _stamp(path: Path) -> _Stamp:
    """What tells the caches that a file has changed."""
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=8)
def _read_network(
    path: Path,
    stamp: _Stamp,
    direction: str | None,
    weight_column: str | None,
    header: bool | None,
    layout: str | None,
) -> tuple[Network, bool]:
    if format_of(path):
        return orient(read_graph_file(path, weight_column), direction), False
    return read_table(
        path, direction=direction, weight_column=weight_column, header=header, layout=layout
    )


@lru_cache(maxsize=2)
def _read_node_table(path: Path, stamp: _Stamp) -> Sheet:
    return read_sheet(path, whitespace=True)
