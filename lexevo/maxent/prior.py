"""The Gaussian prior on weights, which every learner and every fit shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexevo.errors import InputError, unknown

PerConstraint = float | Mapping[str, float]

MIN_SIGMA = 1e-100
MAX_WEIGHT = 1e6


@dataclass(frozen=True, eq=False)
class Prior:
    """The penalty (w − μ)²/2σ² on each weight. An infinite σ is no penalty."""

    mu: NDArray[np.float64]
    sigma: NDArray[np.float64]

    @property
    def precision(self) -> NDArray[np.float64]:
        return self.sigma**-2

    def __str__(self) -> str:
        if not self.precision.any():
            return "none"
        return f"penalty (w − μ)²/2σ², with {_span('μ', self.mu)} and {_span('σ', self.sigma)}"


def _span(name: str, values: NDArray[np.float64]) -> str:
    low, high = values.min(), values.max()
    return f"{name} = {low:g}" if low == high else f"{name} from {low:g} to {high:g}"


def make_prior(
    constraints: Sequence[str],
    mu: PerConstraint | None = None,
    sigma: PerConstraint | None = None,
    *,
    default_sigma: float = np.inf,
) -> Prior:
    """A prior from numbers or mappings by name. Where they are silent, μ is 0 and σ the default."""
    means, sigmas = by_name(mu, constraints), by_name(sigma, constraints)
    prior = Prior(
        np.array([means.get(name, 0.0) for name in constraints]),
        np.array([sigmas.get(name, default_sigma) for name in constraints], float),
    )
    for name, mean, spread in zip(constraints, prior.mu, prior.sigma, strict=True):
        if not spread >= MIN_SIGMA:
            raise InputError(f"sigma must be at least {MIN_SIGMA:g}, not {spread:g} ({name}).")
        if not abs(mean) <= MAX_WEIGHT:
            raise InputError(f"mu must lie within ±{MAX_WEIGHT:g}, not at {mean:g} ({name}).")
    return prior


def by_name(
    given: PerConstraint | None, constraints: Sequence[str], names: Mapping[str, str] | None = None
) -> dict[str, float]:
    """The values by constraint. `names`, if given, maps every name allowed to its constraint."""
    if not isinstance(given, Mapping):
        return {} if given is None else dict.fromkeys(constraints, float(given))
    for name in given:
        if names is not None and name not in names:
            raise unknown("constraint", name, names)
    return {names[name] if names else name: float(value) for name, value in given.items()}
