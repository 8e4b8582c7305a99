"""Who is connected: built-in families, files, changes and statistics."""

from lexevo.community.networks.building import (
    build_network,
    network_sequence,
    network_size,
    sequence_digest,
)
from lexevo.community.networks.centrality import CENTRALITIES
from lexevo.community.networks.changes import join, rewire, split
from lexevo.community.networks.families import FAMILIES
from lexevo.community.networks.network import Network
from lexevo.community.networks.settings import READING_KEYS, NetworkSettings, is_generated
from lexevo.community.networks.statistics import network_statistics
from lexevo.community.networks.user_families import network_family

__all__ = [
    "CENTRALITIES",
    "FAMILIES",
    "READING_KEYS",
    "Network",
    "NetworkSettings",
    "build_network",
    "is_generated",
    "join",
    "network_family",
    "network_sequence",
    "network_size",
    "network_statistics",
    "rewire",
    "sequence_digest",
    "split",
]
