"""Two-mode data, such as people by events, of which only one set can be the speakers."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from lexevo.community.networks.direction import orient
from lexevo.community.networks.files.options import Options
from lexevo.community.networks.network import Network, check_size
from lexevo.errors import InputError

Labels = Sequence[Hashable]
SETS = ("first", "second")


def project(
    sets: tuple[Labels, Labels],
    ties: tuple[ArrayLike, ArrayLike],
    options: Options,
    evidence: str,
    otherwise: str = "",
) -> Network:
    """Link the members of the chosen set, with a weight that counts the partners they share.

    `ties` holds positions in the first set and in the second. `evidence` says why the data are
    taken for two-mode, and `otherwise` what to do if they are not.
    """
    if options.projection not in SETS:
        first, second = (f"{len(nodes):,}, such as {next(iter(nodes), '')!r}" for nodes in sets)
        raise InputError(
            f"{evidence}, so it holds two-mode data: ties between two different sets of nodes. "
            f"To project it, set projection to first ({first}) or second ({second}). That set "
            f"becomes the speakers, linked by what they share in the other. {otherwise}".strip()
        )
    options.refuse(["weight_column", "window"], "a projection counts shared partners")
    side = SETS.index(options.projection)
    labels, others = sets[side], sets[1 - side]
    members, partners = (np.asarray(ties[n], np.int64) for n in (side, 1 - side))
    shape = (len(labels), len(others))
    incidence = sparse.csr_array((np.ones(len(members)), (members, partners)), shape=shape)
    incidence.data[:] = 1
    sizes = incidence.sum(axis=0)
    check_size(len(labels), min((sizes * (sizes - 1)).sum(), len(labels) ** 2) / 2)
    shared = sparse.triu(incidence @ incidence.T, 1).tocoo()
    network = Network.from_edges(
        labels, shared.row, shared.col, None if options.unweighted else shared.data
    )
    return orient(network, options.direction).noting(
        f"projected onto the {options.projection} set, by shared ties to the other "
        f"{len(others):,} nodes, whatever the strength of those ties"
    )


def project_network(
    network: Network, in_second: np.ndarray, options: Options, evidence: str, otherwise: str = ""
) -> Network:
    """Project a network whose nodes are marked as of the first set or of the second."""
    if (in_second[network.sources] == in_second[network.targets]).any():
        raise InputError(f"{evidence}, but it has ties within one of its two sets of nodes.")
    nodes = np.flatnonzero(~in_second), np.flatnonzero(in_second)
    position = np.where(in_second, np.cumsum(in_second), np.cumsum(~in_second)) - 1
    ends = np.array([network.sources, network.targets])
    first, second = position[np.where(in_second[network.sources], ends[::-1], ends)]
    labels = [[network.labels[node] for node in members.tolist()] for members in nodes]
    projected = project((labels[0], labels[1]), (first, second), options, evidence, otherwise)
    kept = nodes[options.projection == SETS[1]]
    attributes = {name: values[kept] for name, values in network.attributes.items()}
    return replace(projected, attributes=attributes, notes=network.notes + projected.notes)


def one_mode(options: Options, source: object) -> None:
    options.refuse(["projection"], f"{source} has only one set of nodes")


def numbered(count: int) -> list[str]:
    """The labels of nodes that a file numbers from 1."""
    check_size(count, 0)
    return list(map(str, range(1, count + 1)))
