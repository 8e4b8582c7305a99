"""From the graph in a file, with attributes on its nodes and edges, to a network."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import networkx as nx

from lexevo.community.networks.files.options import NONE, Options, relation_notes
from lexevo.community.networks.files.two_mode import one_mode, project_network
from lexevo.community.networks.graphs import find_weight_column, from_networkx
from lexevo.community.networks.network import Network
from lexevo.errors import InputError, errors_from
from lexevo.files.reading import column_key, is_number

# The two ends, whether the edge is directed, and its attributes.
Edge = tuple[Any, Any, bool, dict[str, Any]]

# The node attributes with which networkx, igraph and statnet mark the two sets of a graph.
_MODE_NAMES = ("bipartite", "type", "mode")
_NOT_WEIGHTS = ("id", "key", "label", "edge_id", "suid")


def graph_of(nodes: dict[Any, dict[str, Any]], edges: list[Edge], directed: bool) -> nx.Graph:
    """A graph that is directed if any edge is. Its other edges then count both ways."""
    directed = any(edge[2] for edge in edges) if edges else directed
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    graph.add_nodes_from(nodes.items())
    graph.add_edges_from((source, target, None, values) for source, target, _, values in edges)
    if directed:
        back = [(target, source, None, v) for source, target, one_way, v in edges if not one_way]
        graph.add_edges_from(edge for edge in back if edge[0] != edge[1])
    return graph


def read_graph(
    graph: nx.Graph, source: str, options: Options, notes: Iterable[str] = ()
) -> Network:
    """Choose among the graph's relations, weights and sets of nodes, or ask the user to."""
    values: dict[str, list[Any]] = {}
    for *_, attributes in graph.edges(data=True):
        for name, value in attributes.items():
            values.setdefault(name, []).append(value)
    notes = [*notes, *_keep_relation(graph, values, source, options)]
    if options.weight_column is None and find_weight_column(list(values), None) is None:
        numeric = [
            name
            for name, column in values.items()
            if column_key(name) not in _NOT_WEIGHTS
            and all(isinstance(value, Real) or is_number(str(value)) for value in column)
            and len(set(column)) > 1
        ]
        if numeric:
            raise InputError(
                f"{source} has no edge attribute called weight. "
                f"Set weight_column to one of: {', '.join([*numeric, NONE])}."
            )
    with errors_from(source):
        network = from_networkx(graph, weight_column=options.weight_column).noting(*notes)
    return _as_one_mode(network, source, options)


def _keep_relation(
    graph: nx.Graph, values: dict[str, list[Any]], source: str, options: Options
) -> list[str]:
    for key in list(values):
        names = sorted(set(map(str, values[key])) - {""})
        if len(names) > 1 and options.may_be_relations(key, names):
            chosen = options.relations(source, names)
            del values[key]
            for *edge, attributes in list(graph.edges(keys=True, data=True)):
                if str(attributes.pop(key, "")) != chosen[0] and len(chosen) == 1:
                    graph.remove_edge(*edge)
            return relation_notes(chosen, names)
    options.relations(source, [])
    return []


def _as_one_mode(network: Network, source: str, options: Options) -> Network:
    for name, values in network.attributes.items():
        if column_key(name) in _MODE_NAMES and options.projection != NONE and network.edge_count:
            kinds = sorted(set(values.tolist()))
            in_second = values == kinds[-1]
            if len(kinds) == 2 and (in_second[network.sources] != in_second[network.targets]).all():
                evidence = f"Every edge of {source} joins nodes that differ in {name!r}"
                otherwise = f"If all its nodes are speakers, set projection to {NONE}."
                return project_network(network, in_second, options, evidence, otherwise)
    one_mode(options, source)
    return network
