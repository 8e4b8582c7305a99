"""What the data leave open: weights that cannot be told apart, or that run to infinity."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lexevo.maxent.grammar import Floats

_NEGLIGIBLE = 1e-6
_FLAT = 1e-11


class Diagnosis(NamedTuple):
    """What the data say of some weights.

    The columns of `flat` change no probability. Those of `undecided` are held by neither the data
    nor the prior. `escaping` marks the weights that would run to infinity.
    """

    excess: Floats
    information: Floats
    flat: Floats
    undecided: Floats
    escaping: NDArray[np.bool_]
    notes: tuple[str, ...]


def flat_directions(gram: Floats) -> Floats:
    """Columns that span the null space of a Gram matrix, whatever each constraint's scale."""
    scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1.0))
    scaled = gram / np.outer(scale, scale)
    with suppress(np.linalg.LinAlgError):  # This shows that there are none, at a tenth of the cost.
        np.linalg.cholesky(scaled - _FLAT * np.eye(len(gram)))
        return gram[:, :0]
    values, vectors = np.linalg.eigh(scaled)
    flat = vectors[:, values < _FLAT]
    return np.linalg.qr(np.where(abs(flat) > 1e-9, flat, 0.0) / scale[:, None])[0]


def tied_groups(flat: Floats) -> list[list[int]]:
    """The sets of constraints whose weights move together along flat directions."""
    if not flat.size:
        return []
    linked = abs(flat @ flat.T) > 1e-12
    count, labels = sparse.csgraph.connected_components(linked)
    groups = [np.flatnonzero(labels == label).tolist() for label in range(count)]
    return [group for group in groups if linked[group[0], group[0]]]


def escape_direction(contrasts: Floats, flat: Floats, nonnegative: bool) -> Floats:
    """The way that weights run as a prior fades: zeros if they stay finite.

    Each row of `contrasts` is a never-chosen candidate's violations less a chosen rival's. `flat`
    spans the changes of weight that leave all the other candidates' odds alone.
    """
    if not flat.size:
        return np.zeros(len(flat))
    margins = contrasts @ flat
    sizes = np.linalg.norm(margins, axis=1)
    margins = margins[sizes > _NEGLIGIBLE * abs(contrasts).max(axis=1, initial=0)]
    margins = np.unique((margins / np.linalg.norm(margins, axis=1)[:, None]).round(12), axis=0)
    if not len(margins):
        return np.zeros(len(flat))
    from scipy.optimize import nnls

    limits = np.vstack([margins, flat]) if nonnegative else margins
    needs = np.zeros(len(limits))
    needs[: len(margins)] = _excludable(limits, len(margins))
    if not needs.any():
        return np.zeros(len(flat))
    # The shortest direction with these margins, by Lawson and Hanson's least-distance method.
    system, target = np.vstack([limits.T, needs - 1e-9]), np.eye(flat.shape[1] + 1)[-1]
    direction = flat @ (system @ nnls(system, target, maxiter=100 * len(limits))[0])[:-1]
    return np.where(abs(direction) > _NEGLIGIBLE * abs(direction).max(), direction, 0.0)


def _excludable(limits: Floats, count: int) -> NDArray[np.bool_]:
    """Which of the first `count` rows some direction makes positive, with none negative."""
    from scipy.optimize import linprog

    rows, size = limits.shape
    solution = linprog(
        np.r_[np.zeros(size), -np.ones(count)],
        A_ub=sparse.hstack([sparse.csr_array(-limits), sparse.eye_array(rows, count)]),
        b_ub=np.zeros(rows),
        bounds=[(None, None)] * size + [(0, 1)] * count,
    )
    if not solution.success:
        raise ArithmeticError(f"The search for infinite weights failed: {solution.message}")
    return solution.x[size:] > 0.5


def standard_errors(curvature: Floats, flat: Floats) -> Floats:
    """Roots of the inverse curvature's diagonal: infinite for a weight on a flat direction."""
    scale = np.sqrt(np.where(curvature.diagonal() > 1e-200, curvature.diagonal(), 1.0))
    basis = np.linalg.qr(flat * scale[:, None])[0]
    # Filling the flat directions changes no variance that exists.
    values, vectors = np.linalg.eigh(curvature / np.outer(scale, scale) + basis @ basis.T)
    errors = np.sqrt(vectors**2 @ (1 / np.maximum(values, 1e-16))) / scale
    return np.where(np.linalg.norm(flat, axis=1) > _NEGLIGIBLE, np.inf, errors)
