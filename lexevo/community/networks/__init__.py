"""Who is connected: built-in families, files, changes and statistics."""

from lexevo.community.networks.building import build_network
from lexevo.community.networks.families import FAMILIES
from lexevo.community.networks.network import Network
from lexevo.community.networks.settings import NetworkSettings, network_size

__all__ = ["FAMILIES", "Network", "NetworkSettings", "build_network", "network_size"]
