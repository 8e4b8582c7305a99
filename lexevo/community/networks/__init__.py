"""Who is connected: built-in families, files, changes and statistics."""

from lexevo.community.networks.building import build_network, network_size
from lexevo.community.networks.centrality import CENTRALITIES
from lexevo.community.networks.changes import join, rewire, split
from lexevo.community.networks.families import FAMILIES
from lexevo.community.networks.network import Network
from lexevo.community.networks.settings import NetworkSettings
from lexevo.community.networks.statistics import network_statistics

__all__ = [
    "CENTRALITIES",
    "FAMILIES",
    "Network",
    "NetworkSettings",
    "build_network",
    "join",
    "network_size",
    "network_statistics",
    "rewire",
    "split",
]
