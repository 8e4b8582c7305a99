"""Networks from networkx graphs."""

from collections.abc import Sequence
from typing import Any

import networkx as nx

from lexevo.community.networks.network import Network
from lexevo.errors import InputError, unknown
from lexevo.files.reading import column_key

NO_WEIGHTS = "none"


def from_networkx(graph: nx.Graph, *, weight_column: str | None = None) -> Network:
    """The array form of a graph. An edge that lacks a weight has weight 1, as in networkx."""
    labels = list(graph)
    number = {label: position for position, label in enumerate(labels)}
    edges = list(graph.edges(data=True))
    edge_values = _columns([edge[2] for edge in edges], graph.graph.get("edge_default", {}))
    node_values = _columns(list(graph.nodes.values()), graph.graph.get("node_default", {}))

    names, weights = list(edge_values), None
    if (column := find_weight_column(names, weight_column)) is not None:
        values = edge_values[names[column]]
        weights = [_weight(edge, value) for edge, value in zip(edges, values, strict=True)]
    numbered = all(type(label) is int and label == place for label, place in number.items())
    network = Network.from_edges(
        range(len(labels)) if numbered else labels,
        [number[edge[0]] for edge in edges],
        [number[edge[1]] for edge in edges],
        weights,
        directed=graph.is_directed(),
        attributes=node_values,
    )
    # Whoever sets weight_column to none knows that the weights are left out.
    known = ("id", "weight") if column is None else ("id", names[column])
    if unused := [name for name in names if name not in known]:
        listed = ", ".join(map(repr, unused))
        return network.noting(f"edge attribute{'s' * (len(unused) > 1)} {listed} not used")
    return network


def _columns(records: list[dict[Any, Any]], defaults: dict[Any, Any]) -> dict[str, list[Any]]:
    """Attributes by name, less nested ones such as the colours and positions of a drawing."""
    names = dict.fromkeys([*(name for record in records for name in record), *defaults])
    columns = {str(n): [record.get(n, defaults.get(n)) for record in records] for n in names}
    return {
        name: values
        for name, values in columns.items()
        if not any(isinstance(value, dict) for value in values)
    }


def _weight(edge: tuple[Any, ...], value: Any) -> float:
    try:
        return 1.0 if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"The edge from {edge[0]!r} to {edge[1]!r} has weight {value!r}, which is not a number."
        ) from None


def find_weight_column(names: Sequence[str], wanted: str | None) -> int | None:
    """The position of the weights: the wanted name, or by default `weight` if it is there."""
    keys = [column_key(name) for name in names]
    key = column_key(wanted or "weight")
    if key == NO_WEIGHTS or (wanted is None and key not in keys):
        return None
    if key not in keys:
        raise unknown("weight_column", wanted, [*names, NO_WEIGHTS])
    if keys.count(key) > 1 and (wanted is None or names.count(wanted) != 1):
        raise InputError(f"More than one column or edge attribute is called {key!r}.")
    return names.index(wanted) if wanted in names else keys.index(key)
