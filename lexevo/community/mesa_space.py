"""The network as a Mesa space, for Mesa's own drawing."""

import inspect
from typing import Any

import networkx as nx
from mesa.discrete_space import Network as Space

from lexevo.community.population import Population


def mesa_space(population: Population, random: Any) -> Space:
    """Mesa draws only nodes that are numbered, so each is named by its speaker's position."""
    network = population.network
    graph = nx.convert_node_labels_to_integers(network.to_networkx(), label_attribute="label")
    options = {}
    if "layout" in inspect.signature(Space).parameters:
        # Left to itself, Mesa would draw an unseeded layout.
        options["layout"] = nx.spring_layout(graph, seed=0)
    space = Space(graph, random=random, **options)
    for position, speaker in enumerate(population.agents):
        space[position].add_agent(speaker)
    return space
