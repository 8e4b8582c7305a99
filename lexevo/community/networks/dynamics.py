"""Networks whose nodes come and go, and ties that move."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lexevo.community.networks.network import Network, attribute_array, check_size
from lexevo.community.networks.pairs import among, pair_keys
from lexevo.errors import InputError, unknown

_NO_NODES = np.empty(0, np.int32)


@dataclass
class _Edits:
    """Nodes keep their old numbers here, and newcomers are numbered on from them."""

    labels: list[Hashable]
    positions: dict[Hashable, int]
    numbers: list[int]
    hosts: list[int] = field(default_factory=list)
    ties: list[tuple[int, int]] = field(default_factory=list)
    attributes: list[tuple[int, Mapping[str, Any]]] = field(default_factory=list)


class ChangingNetwork:
    """Gathers arrivals and departures, and makes the new network only when it is asked for."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._edits: _Edits | None = None

    @property
    def complete(self) -> bool:
        return self._network.complete

    @property
    def labels(self) -> Sequence[Hashable]:
        return self._edits.labels if self._edits else self._network.labels

    def index(self, label: Hashable) -> int:
        if self._edits and label in self._edits.positions:
            return self._edits.positions[label]
        return self.network.index(label)

    def has(self, label: Hashable) -> bool:
        """Whether a node has this label, or one that is written the same."""
        text = str(label)
        alike = {label, text, int(text) if text.isdecimal() else text}
        return not self._editing().positions.keys().isdisjoint(alike)

    def _editing(self) -> _Edits:
        if self._edits is None:
            labels, numbers = list(self._network.labels), range(self._network.size)
            self._edits = _Edits(labels, dict(zip(labels, numbers, strict=True)), list(numbers))
        return self._edits

    def check_attributes(self, attributes: Mapping[str, Any]) -> None:
        for name in attributes.keys() - self._network.attributes.keys():
            raise unknown("node attribute", name, self._network.attributes)

    def add_node(
        self,
        label: Hashable,
        neighbors: Sequence[int] | None,
        host: int,
        attributes: Mapping[str, Any],
    ) -> None:
        """Tie a newcomer both ways to `neighbors`. With None, a complete network stays so.

        It takes the node attributes of `host`, apart from those given.
        """
        if neighbors is not None and self.complete:
            network = self.network
            self._network = network.with_edges(*network.edges()[:2], None)
        edits, old = self._editing(), self._network.size
        number, source = old + len(edits.hosts), edits.numbers[host]
        edits.hosts.append(source)
        edits.ties += [(number, edits.numbers[other]) for other in neighbors or ()]
        edits.attributes.append((number, attributes))
        edits.positions[label] = len(edits.labels)
        edits.labels.append(label)
        edits.numbers.append(number)

    def remove_node(self, position: int) -> None:
        """The last node takes the empty position."""
        edits = self._editing()
        edits.positions[edits.labels[-1]] = position
        del edits.positions[edits.labels[position]]
        edits.labels[position], edits.numbers[position] = edits.labels[-1], edits.numbers[-1]
        del edits.labels[-1], edits.numbers[-1]

    @property
    def network(self) -> Network:
        if self._edits:
            self._network, self._edits = _edited(self._network, self._edits), None
        return self._network


def _edited(old: Network, edits: _Edits) -> Network:
    if not edits.hosts and len(edits.labels) == old.size:
        return old
    positions = np.full(old.size + len(edits.hosts), -1)
    positions[edits.numbers] = np.arange(len(edits.numbers))
    ties = np.array(edits.ties, int).reshape(-1, 2)
    ties = np.concatenate([ties, ties[:, ::-1]]) if old.directed else ties
    if old.directed or not old.complete:
        ties = np.unique(ties, axis=0)
    network = _on_nodes(
        old,
        tuple(edits.labels),
        positions[np.concatenate([old.sources, ties[:, 0]])],
        positions[np.concatenate([old.targets, ties[:, 1]])],
        np.concatenate([old.weights, np.full(len(ties), old.mean_weight)]),
    )
    attributes = {}
    for name, array in old.attributes.items():
        values = array.tolist()
        for host, (_, given) in zip(edits.hosts, edits.attributes, strict=True):
            values.append(given.get(name, values[host]))
        attributes[name] = attribute_array([values[number] for number in edits.numbers])
    return replace(network, attributes=attributes)


def _on_nodes(
    like: Network,
    labels: Sequence[Hashable],
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> Network:
    """A network of the same kind on these nodes, less the edges with an end of −1."""
    check_size(len(labels), len(sources))
    if like.complete or not labels:
        return Network(labels, _NO_NODES, _NO_NODES, np.empty(0), like.directed, like.complete)
    kept = (sources >= 0) & (targets >= 0)
    strengths = weights[kept] if like.weighted else None
    return Network.from_edges(
        labels, sources[kept], targets[kept], strengths, directed=like.directed
    )


def positions_in(network: Network, labels: Sequence[Hashable]) -> np.ndarray:
    """The number of the node with each label, or with one written the same, or else −1."""
    exact = {label: number for number, label in enumerate(network.labels)}
    found = [exact.get(label, -1) for label in labels]
    if -1 in found:
        taken = set(found)
        written = {str(label): n for label, n in exact.items() if n not in taken}
        found = [
            written.pop(str(x), -1) if n < 0 else n for x, n in zip(labels, found, strict=True)
        ]
    return np.array(found, int)


def in_order_of(current: Network, new: Network) -> Network:
    """`new` with its nodes in the order of `current`, whose attributes it keeps unless it has
    its own. Both must have the same labels."""
    if new.labels is not current.labels and tuple(new.labels) != tuple(current.labels):
        places = positions_in(current, new.labels)
        if new.size != current.size or (places < 0).any():
            raise InputError(_difference(current, new, places))
        edges = places[new.sources], places[new.targets], new.weights
        attributes = {name: values[places.argsort()] for name, values in new.attributes.items()}
        new = replace(_on_nodes(new, current.labels, *edges), attributes=attributes)
    if current.attributes.keys() <= new.attributes.keys():
        return new
    return replace(new, attributes={**current.attributes, **new.attributes})


def _difference(current: Network, new: Network, places: np.ndarray) -> str:
    lacking = [current.labels[n] for n in np.setdiff1d(np.arange(current.size), places)]
    added = [new.labels[n] for n in np.flatnonzero(places < 0).tolist()]
    parts = [
        f"{verb} {', '.join(map(repr, labels[:5]))}{', …' * (len(labels) > 5)}"
        for verb, labels in (("lacks", lacking), ("adds", added))
        if labels
    ]
    return (
        f"Nodes are matched by label, and the new network {' and '.join(parts)}. To let speakers "
        "arrive and leave with it, use model.configure(network=..., resize=True)."
    )


def with_first_ties(current: Network, first: Network) -> Network:
    """The first network's ties among those still present, and the present ties of newcomers."""
    places = positions_in(current, first.labels)
    if current.size == first.size and (places >= 0).all():
        return in_order_of(current, first)
    newcomer = ~np.isin(np.arange(current.size), places)
    if first.complete and (current.complete or not newcomer.any()):
        return as_complete(current)
    directed = first.directed or current.directed
    starts, ends, strengths = first.arcs() if directed else first.edges()
    starts, ends = places[starts], places[ends]
    restored = (starts >= 0) & (ends >= 0)
    sources, targets, weights = current.arcs() if directed else current.edges()
    theirs = newcomer[sources] | newcomer[targets]
    return current.with_edges(
        np.concatenate([starts[restored], sources[theirs]]),
        np.concatenate([ends[restored], targets[theirs]]),
        np.concatenate([strengths[restored], weights[theirs]]),
        directed=directed,
    )


def links_all_pairs(network: Network) -> bool:
    """Whether it is complete in all but the way it is stored."""
    pairs = network.size * (network.size - 1) // 2
    return not (network.directed or network.weighted) and network.edge_count == pairs


def as_complete(network: Network) -> Network:
    """The complete network on the same nodes."""
    edges = _NO_NODES, _NO_NODES, np.empty(0)
    return Network(network.labels, *edges, complete=True, attributes=network.attributes)


def reconnect(
    network: Network,
    share: float,
    rng: np.random.Generator,
    prefers: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> Network:
    """With chance `share`, a tie keeps one end and offers the other to a random stranger.

    A directed tie keeps its hearer. `prefers(node, stranger, partner)` says which offers are taken.
    """
    if network.complete:
        return network
    sources, targets, weights = (array.copy() for array in network.edges())
    moving = np.flatnonzero(rng.random(len(sources)) < share)
    flip = moving[rng.random(len(moving)) < (0 if network.directed else 0.5)]
    sources[flip], targets[flip] = targets[flip], sources[flip]
    strangers = rng.integers(network.size, size=len(moving))
    keys = pair_keys(strangers, targets[moving], network.size, directed=network.directed)
    taken = np.zeros(len(moving), bool)
    taken[np.unique(keys, return_index=True)[1]] = True
    taken &= (strangers != targets[moving]) & ~among(keys, network.edge_keys())
    if prefers:
        taken &= prefers(targets[moving], strangers, sources[moving])
    sources[moving[taken]] = strangers[taken]
    return network.with_edges(sources, targets, weights if network.weighted else None)
