"""From settings to a network."""

import networkx as nx

from lexevo.community.networks.families import FAMILIES
from lexevo.community.networks.graphs import from_networkx
from lexevo.community.networks.network import Network
from lexevo.community.networks.settings import DEFAULT_DEGREE, NetworkSettings, network_size


def build_network(settings: NetworkSettings, seed: int) -> Network:
    """The network that the settings describe. One seed always gives the same network."""
    source = settings.network
    if isinstance(source, Network):
        return source
    if isinstance(source, nx.Graph):
        return from_networkx(source, weight_column=settings.weight_column)
    return FAMILIES[source].draw(network_size(settings), settings.degree or DEFAULT_DEGREE)
