"""Where to draw each node. networkx's layouts take seconds at a thousand nodes."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from lexevo.community.networks import Network
from lexevo.errors import InputError
from lexevo.viz.look import spaced

MAX_NODES = 1_200
MAX_EDGES = 6_000
_LANDMARKS = 64


@dataclass(frozen=True, eq=False, repr=False)
class Layout:
    """The part of a network that is drawn.

    `nodes` holds node numbers and `positions` their x and y, between -1 and 1. Each row of
    `edges` is a source and a target, as places in `nodes`, and has one of the `weights`. `note`
    says what was left out.
    """

    nodes: np.ndarray
    positions: np.ndarray
    edges: np.ndarray
    weights: np.ndarray
    note: str

    def __repr__(self) -> str:
        return f"<Layout of {len(self.nodes):,} nodes and {len(self.edges):,} edges>"


def network_layout(
    network: Network, *, seed: int = 0, after: tuple[Network, Layout] | None = None
) -> Layout:
    """Place nodes so that distances on the page follow those in the network.

    A large network is shown by the 1,200 nodes nearest to its best-linked one, and a dense one
    by a sample of 6,000 edges. Keep the layout, to draw one network many times.

    Args:
        network: A model's `network`.
        seed: Another seed gives a somewhat different drawing.
        after: An earlier network and its layout. The nodes that remain stay near their places.

    >>> layout = network_layout(model.network)
    """
    if not isinstance(network, Network):
        raise InputError(f"Give a model's network, not {type(network).__name__}.")
    if not network.size:
        raise InputError("The population has died out, so there is no network to draw.")
    rng = np.random.default_rng(seed)
    if network.complete:
        nodes = spaced(network.size, MAX_NODES)
        edges = np.column_stack(np.triu_indices(len(nodes), 1))
        weights = np.ones(len(edges))
        positions = _circle(len(nodes)) if len(nodes) <= 60 else _disc(len(nodes))
    else:
        pairs = (network.sources, network.targets)
        links = sparse.csr_array((network.weights, pairs), shape=(network.size,) * 2)
        nodes = _neighbourhood(links, network.degrees())
        links = links[nodes][:, nodes]
        drawn = links.tocoo()
        edges, weights = np.column_stack([drawn.row, drawn.col]), drawn.data
        places = dict(zip(_drawn_labels(*after), after[1].positions, strict=True)) if after else {}
        earlier = [places.get(network.labels[node], (np.nan, np.nan)) for node in nodes.tolist()]
        positions = _place(links, rng, np.array(earlier))
    if len(edges) > MAX_EDGES:
        sample = np.sort(rng.choice(len(edges), MAX_EDGES, replace=False))
        edges, weights = edges[sample], weights[sample]
    parts = [
        f"{count:,} of {total:,} {noun}"
        for count, total, noun in (
            (len(nodes), network.size, "speakers"),
            (len(edges), network.edge_count, "links"),
        )
        if count < total
    ]
    note = f"Showing {' and '.join(parts)}" if parts else ""
    return Layout(nodes, positions, edges, weights, note)


def _drawn_labels(network: Network, layout: Layout) -> list[Hashable]:
    return [network.labels[node] for node in layout.nodes.tolist()]


def _neighbourhood(links: sparse.csr_array, degrees: np.ndarray) -> np.ndarray:
    if len(degrees) <= MAX_NODES:
        return np.arange(len(degrees))
    near = csgraph.breadth_first_order(links, degrees.argmax(), False, False)[:MAX_NODES]
    others = np.setdiff1d(np.arange(MAX_NODES), near)[: MAX_NODES - len(near)]
    return np.sort(np.concatenate([near, others]))


def _circle(count: int) -> np.ndarray:
    angles = np.arange(count) * (2 * np.pi / count)
    return np.column_stack([-np.cos(angles), np.sin(angles)]) * (count > 1)


def _disc(count: int) -> np.ndarray:
    """Evenly spread points, as in a sunflower's head."""
    steps = np.arange(count)
    angles = steps * np.pi * (3 - np.sqrt(5))
    return np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(steps / count)[:, None]


def _spiral(count: int) -> np.ndarray:
    """Room for a long chain, such as a part of a ring, whose nodes would overlap on a line."""
    radii = np.sqrt(np.linspace(0.02, 1, count))
    angles = 1.6 * np.sqrt(count) * radii
    return np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None]


def _place(links: sparse.csr_array, rng: np.random.Generator, earlier: np.ndarray) -> np.ndarray:
    """Stress majorization, started from a projection of the distances to a few landmarks, or from
    the `earlier` positions if most nodes have one."""
    count = links.shape[0]
    if count < 3 or not links.nnz:
        return _disc(count) if count > 2 else _circle(count)
    wanted = csgraph.shortest_path(links, "D", directed=False, unweighted=True).astype(np.float32)
    apart = np.isinf(wanted)
    wanted[apart] = 0.7 * wanted[~apart].max() + 1

    landmarks = [int(rng.integers(count))]
    while len(landmarks) < min(count, _LANDMARKS):
        landmarks.append(int(wanted[landmarks].min(axis=0).argmax()))
    squares = wanted[:, landmarks].astype(float) ** 2
    squares -= squares.mean(axis=0)
    vectors, sizes, _ = np.linalg.svd(squares - squares.mean(axis=1)[:, None], full_matrices=False)
    positions = vectors[:, :2] * sizes[:2]
    known = ~np.isnan(earlier[:, 0])
    if continues := known.sum() > max(2, count / 2):
        positions = np.where(known[:, None], earlier, earlier[known][wanted[:, known].argmin(1)])
    positions *= wanted.max() / 2 / np.abs(positions).max()
    positions += rng.normal(scale=0.1, size=positions.shape)

    inverse = np.divide(1, wanted, out=np.zeros_like(wanted), where=wanted > 0)
    pull = inverse**2
    total = pull.sum(axis=1)[:, None]
    for _ in range(int(np.clip(25_000_000 // count**2, 25, 200))):
        push = inverse / (cdist(positions, positions).astype(np.float32) + 1e-6)
        rounded = positions.astype(np.float32)
        positions = ((pull - push) @ rounded + push.sum(axis=1)[:, None] * rounded) / total
    positions = positions - positions.mean(axis=0)
    upright = positions @ np.linalg.svd(positions, full_matrices=False)[2].T
    positions = positions if continues else upright
    length, breadth = np.ptp(upright, axis=0)
    if count > 60 and breadth < length / 10:
        positions = _spiral(count)[upright[:, 0].argsort().argsort()]
    positions = _set_apart(positions.astype(float))
    positions -= (positions.max(axis=0) + positions.min(axis=0)) / 2
    return positions / np.abs(positions).max()


def _set_apart(positions: np.ndarray) -> np.ndarray:
    """Push nodes apart until none is much nearer to another than is usual. Those with nearly the
    same neighbours would otherwise cover each other."""
    gap = np.median(KDTree(positions).query(positions, 2)[0][:, 1])
    for _ in range(60):
        first, second = KDTree(positions).query_pairs(0.95 * gap, output_type="ndarray").T
        if not len(first):
            break
        between = positions[first] - positions[second]
        push = between * (gap / (np.hypot(*between.T)[:, None] + 1e-9) - 1) / 2
        np.add.at(positions, first, push)
        np.subtract.at(positions, second, push)
    return positions
