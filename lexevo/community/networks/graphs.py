"""Networks from networkx graphs."""

from collections.abc import Sequence
from numbers import Real

import networkx as nx

from lexevo.community.networks.network import Network, attribute_array
from lexevo.errors import InputError, unknown
from lexevo.files.reading import column_key

NO_WEIGHTS = "none"


def from_networkx(graph: nx.Graph, *, weight_column: str | None = None) -> Network:
    """The array form of a graph. An edge that lacks a weight has weight 1, as in networkx."""
    labels = list(graph)
    number = {label: position for position, label in enumerate(labels)}
    edges = list(graph.edges(data=True))
    names = list(dict.fromkeys(name for *_, values in edges for name in values))
    column = find_weight_column(names, weight_column)
    weights = None
    if column is not None:
        weights = [values.get(names[column], 1) for *_, values in edges]
        for (source, target, _), weight in zip(edges, weights, strict=True):
            if not isinstance(weight, Real):
                raise InputError(
                    f"The edge from {source!r} to {target!r} has weight {weight!r}: not a number."
                )
    nodes = [values for _, values in graph.nodes(data=True)]
    return Network.from_edges(
        labels,
        [number[edge[0]] for edge in edges],
        [number[edge[1]] for edge in edges],
        weights,
        directed=graph.is_directed(),
        attributes={
            str(name): attribute_array([values.get(name) for values in nodes])
            for name in dict.fromkeys(name for values in nodes for name in values)
        },
    )


def find_weight_column(names: Sequence[str], wanted: str | None) -> int | None:
    """The position of the weights: the wanted name, or by default `weight` if it is there."""
    keys = [column_key(name) for name in names]
    key = column_key(wanted or "weight")
    if key == NO_WEIGHTS or (wanted is None and key not in keys):
        return None
    if key not in keys:
        raise unknown("weight_column", wanted, [*names, NO_WEIGHTS])
    return names.index(wanted) if wanted in names else keys.index(key)
