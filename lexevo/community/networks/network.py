"""A graph as arrays."""

import hashlib
import html
import json
import re
import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from lexevo.community.networks.centrality import CENTRALITIES, complete_centrality, without_noise
from lexevo.community.networks.pairs import distinct, pair_keys
from lexevo.errors import InputError, unknown
from lexevo.files.reading import column_key

MAX_NODES = 20_000_000
MAX_EDGES = 200_000_000
Arcs = tuple[np.ndarray, np.ndarray, np.ndarray]


def check_size(nodes: int, edges: float) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"A network of {nodes:,} nodes is over the limit of {MAX_NODES:,}.")
    if edges > MAX_EDGES:
        raise InputError(f"A network of {edges:,.0f} edges is over the limit of {MAX_EDGES:,}.")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Who speaks to whom. Nodes are numbered from 0 in the order of `labels`.

    An edge from source to target means that the source speaks to the target. Each edge is
    stored once, in sorted order, and the arrays are read-only. A `complete` network links
    all pairs and stores no edges. Make one with `build_network` or `Network.from_edges`.

    >>> Network.from_edges(["ann", "bo", "cy"], [0, 1], [1, 2]).describe()
    '3 nodes, 2 edges, undirected, unweighted'
    """

    labels: Sequence[Hashable]
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    directed: bool = False
    complete: bool = False
    attributes: Mapping[str, np.ndarray] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for array in (self.sources, self.targets, self.weights, *self.attributes.values()):
            array.flags.writeable = False

    @classmethod
    def from_edges(
        cls,
        labels: Sequence[Hashable],
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        directed: bool = False,
        attributes: Mapping[str, Sequence[Any]] | None = None,
    ) -> "Network":
        """A network from node numbers, less self-loops and edges of weight zero.

        Repeats of an edge merge: their weights add up, or without weights they count once.

        Args:
            labels: A label for each node. Their order gives the nodes' numbers, from 0.
            sources: For each edge, the number of the node that speaks.
            targets: For each edge, the number of the node that hears.
            weights: For each edge, how much it is used. By default all are used alike.
            directed: Whether an edge runs one way only.
            attributes: For each attribute's name, a value for each node.
        """
        size = len(labels)
        starts, ends = np.asarray(sources, np.int64), np.asarray(targets, np.int64)
        strengths = np.ones(len(starts)) if weights is None else np.asarray(weights, np.float64)
        columns = {name: attribute_array(values) for name, values in (attributes or {}).items()}
        _check_edges(labels, starts, ends, strengths)
        if any(len(values) != size for values in columns.values()):
            raise InputError("A node attribute needs one value for each node.")

        loops = starts == ends
        kept = ~loops & (strengths > 0)
        keys = pair_keys(starts, ends, size, directed=directed)[kept]
        if weights is None:
            pairs = distinct(keys)
            merged = np.ones(len(pairs))
        else:
            pairs, position = np.unique(keys, return_inverse=True)
            merged = np.bincount(position, strengths[kept], len(pairs)).astype(np.float64)
            if not np.isfinite(merged).all():
                raise InputError("The weights of a repeated edge are too large to add up.")
        changes = (
            (int(loops.sum()), "self-loop", "dropped"),
            (int((~kept & ~loops).sum()), "zero-weight edge", "dropped"),
            (len(keys) - len(pairs), "repeated edge", "merged"),
        )
        return cls(
            labels if isinstance(labels, range) else tuple(labels),
            (pairs // size).astype(np.int32),
            (pairs % size).astype(np.int32),
            merged,
            directed=directed,
            attributes=columns,
            notes=tuple(f"{counted(n, noun)} {verb}" for n, noun, verb in changes if n),
        )

    @property
    def size(self) -> int:
        return len(self.labels)

    @property
    def edge_count(self) -> int:
        return self.size * (self.size - 1) // 2 if self.complete else len(self.sources)

    @cached_property
    def weighted(self) -> bool:
        """Whether any edge has a weight other than 1."""
        return bool((self.weights != 1).any())

    @property
    def mean_weight(self) -> float:
        # Dividing first keeps the sum of very large weights finite.
        return (self.weights / len(self.weights)).sum() if self.weighted else 1.0

    def index(self, label: Hashable) -> int:
        """The number of a node.

        Args:
            label: The node's label, or one that is written the same, such as `"7"` for `7`.
        """
        if isinstance(self.labels, range):
            text = _written(label)
            if re.fullmatch("0|[1-9][0-9]{0,17}", text) and int(text) in self.labels:
                return self.labels.index(int(text))
        else:
            exact, written = self._lookups
            found = exact.get(label, written.get(_written(label)))
            if found is not None:
                return found
        raise unknown("node", label, self.labels[:5000])

    @cached_property
    def _lookups(self) -> tuple[dict[Hashable, int], dict[str, int | None]]:
        written: dict[str, int | None] = {}
        for number, text in enumerate(map(_written, self.labels)):
            written[text] = None if text in written else number
        return {label: number for number, label in enumerate(self.labels)}, written

    def attribute(self, name: str) -> np.ndarray:
        """A value for each node. Where one is missing, it is NaN among numbers, or else ''.

        Args:
            name: The name of a node attribute.
        """
        spelt_alike = [key for key in self.attributes if column_key(key) == column_key(name)]
        if name not in self.attributes and len(spelt_alike) != 1:
            raise unknown("node attribute", name, self.attributes)
        return self.attributes[name if name in self.attributes else spelt_alike[0]]

    def edges(self) -> Arcs:
        """Sources, targets and weights of each edge, spelt out for a complete network too."""
        if not self.complete:
            return self.sources, self.targets, self.weights
        check_size(self.size, self.edge_count)
        sources, targets = np.triu_indices(self.size, 1)
        return sources.astype(np.int32), targets.astype(np.int32), np.ones(len(sources))

    def with_edges(
        self,
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None,
        *,
        directed: bool | None = None,
    ) -> "Network":
        """A new network of these nodes with other edges."""
        directed = self.directed if directed is None else directed
        edges = Network.from_edges(self.labels, sources, targets, weights, directed=directed)
        return replace(edges, attributes=self.attributes, notes=self.notes)

    def noting(self, *notes: str) -> "Network":
        """This network with more remarks for `describe`."""
        return replace(self, notes=(*self.notes, *notes))

    def edge_keys(self) -> np.ndarray:
        """A sorted integer for each edge: source × size + target."""
        return pair_keys(*self.edges()[:2], self.size, directed=True)

    def adjacency(self) -> sparse.csr_array:
        """A new sparse matrix of weights, with a row for each source."""
        sources, targets, weights = self._both_ways()
        return sparse.csr_array((weights, (sources, targets)), shape=(self.size, self.size))

    def arcs(self) -> Arcs:
        """New arrays of sources, targets and weights, sorted by target and then by source.

        An undirected edge gives an arc each way. For a complete network this spells out
        every pair, so check `complete` first.
        """
        sources, targets, weights = self._both_ways()
        # Edges are sorted, so a stable sort leaves the sources of each target in order.
        order = np.argsort(targets, kind="stable")
        return sources[order], targets[order], weights[order]

    def _both_ways(self) -> Arcs:
        sources, targets, weights = self.edges()
        if self.directed:
            return sources, targets, weights
        join = np.concatenate
        return join([sources, targets]), join([targets, sources]), join([weights, weights])

    def listeners(self, node: int) -> np.ndarray:
        """The numbers of the nodes that hear this one."""
        return self._neighbors(node, incoming=False)

    def informants(self, node: int) -> np.ndarray:
        """The numbers of the nodes that this one hears."""
        return self._neighbors(node, incoming=self.directed)

    def _neighbors(self, node: int, *, incoming: bool) -> np.ndarray:
        if not 0 <= node < self.size:
            raise InputError(f"Node numbers run from 0 to {self.size - 1}, not to {node}.")
        if self.complete:
            return np.delete(np.arange(self.size, dtype=np.int32), node)
        lists = self._incoming if incoming else self._outgoing
        return lists.indices[lists.indptr[node] : lists.indptr[node + 1]].copy()

    @cached_property
    def _outgoing(self) -> sparse.csr_array:
        return self.adjacency()

    @cached_property
    def _incoming(self) -> sparse.csc_array:
        return self.adjacency().tocsc()

    def degrees(self) -> np.ndarray:
        """The number of edges at each node, in and out together, whatever their weights."""
        if self.complete:
            return np.full(self.size, self.size - 1)
        return np.bincount(np.concatenate([self.sources, self.targets]), minlength=self.size)

    def centrality(self, name: str) -> np.ndarray:
        """How central each node is.

        Args:
            name: `degree`, `betweenness`, `closeness`, `eigenvector` or `pagerank`.
        """
        if name not in CENTRALITIES:
            raise unknown("centrality", name, CENTRALITIES)
        if self.complete:
            return complete_centrality(name, self.size)
        return without_noise(CENTRALITIES[name](self.adjacency(), self.directed))

    def to_networkx(self) -> nx.Graph:
        """A new networkx graph with these labels, attributes and weights."""
        graph = nx.DiGraph() if self.directed else nx.Graph()
        graph.add_nodes_from(self.labels)
        for name, values in self.attributes.items():
            nx.set_node_attributes(
                graph, dict(zip(self.labels, values.tolist(), strict=True)), name
            )
        graph.add_edges_from(
            (self.labels[source], self.labels[target], {"weight": weight} if self.weighted else {})
            for source, target, weight in zip(*(a.tolist() for a in self.edges()), strict=True)
        )
        return graph

    def describe(self) -> str:
        """What this is, and what was dropped or assumed in making it."""
        counts = f"{counted(self.size, 'node')}, {counted(self.edge_count, 'edge')}"
        direction = "directed" if self.directed else "undirected"
        weighting = "weighted" if self.weighted else "unweighted"
        notes = f" ({'; '.join(self.notes)})" if self.notes else ""
        return f"{counts}, {direction}, {weighting}{notes}"

    def digest(self) -> str:
        """The SHA-256 hash of the labels, edges, direction, weights and attributes."""
        content = hashlib.sha256(self._header(notes=()))
        for array in (self.sources, self.targets, self.weights):
            content.update(array.astype(array.dtype.newbyteorder("<")).tobytes())
        return content.hexdigest()

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Arrays for `numpy.savez` that need no pickle.

        A label that is not a number, text or a tuple of those is stored as its text.
        """
        header = np.frombuffer(self._header(self.notes), np.uint8)
        return {
            "header": header,
            "sources": self.sources,
            "targets": self.targets,
            "weights": self.weights,
        }

    def _header(self, notes: Sequence[str]) -> bytes:
        numbered = isinstance(self.labels, range) and self.labels == range(self.size)
        header = {
            "labels": self.size if numbered else list(self.labels),
            "directed": self.directed,
            "complete": self.complete,
            "attributes": {name: values.tolist() for name, values in self.attributes.items()},
            "notes": notes,
        }
        return json.dumps(header, default=_plain).encode()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Network":
        """The network that `to_arrays` stored."""
        header = json.loads(arrays["header"].tobytes())
        labels = header["labels"]
        return cls(
            range(labels) if isinstance(labels, int) else _tuples(labels),
            np.array(arrays["sources"], np.int32),
            np.array(arrays["targets"], np.int32),
            np.array(arrays["weights"], np.float64),
            directed=header["directed"],
            complete=header["complete"],
            attributes={name: attribute_array(v) for name, v in header["attributes"].items()},
            notes=tuple(header["notes"]),
        )

    def __repr__(self) -> str:
        return f"<Network: {self.describe()}>"

    def _repr_html_(self) -> str:
        return f"<p><b>Network</b>: {html.escape(self.describe())}</p>"


def attribute_array(values: Sequence[Any]) -> np.ndarray:
    """Numbers if all values are numbers, or else text. `None` marks a missing value."""
    kinds = set(map(type, values))
    if all(issubclass(kind, Real | np.bool_) for kind in kinds - {type(None)}):
        array = np.array([np.nan if value is None else value for value in values])
        if array.dtype != object:
            return array
    return np.array(["" if _missing(value) else str(value) for value in values], dtype=object)


def _check_edges(
    labels: Sequence[Hashable], sources: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> None:
    size = len(labels)
    if size == 0:
        raise InputError("The network has no nodes.")
    if sources.ndim != 1 or not sources.shape == targets.shape == weights.shape:
        raise InputError("Sources, targets and weights must be lists of one length.")
    check_size(size, len(sources))
    if not isinstance(labels, range) and len(set(labels)) < size:
        raise InputError("Two nodes have the same label.")
    if ((sources < 0) | (sources >= size) | (targets < 0) | (targets >= size)).any():
        raise InputError(f"Edges must join node numbers from 0 to {size - 1}.")
    if (wrong := ~np.isfinite(weights) | (weights < 0)).any():
        edge = wrong.argmax()
        raise InputError(
            f"The edge from {labels[sources[edge]]!r} to {labels[targets[edge]]!r} has weight "
            f"{weights[edge]}. Weights must be finite and not negative."
        )


def _missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and value != value)


def _written(label: object) -> str:
    return unicodedata.normalize("NFC", str(label))


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
