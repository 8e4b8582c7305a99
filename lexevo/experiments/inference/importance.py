"""Draws from a likelihood over the unit cube, by adaptive importance sampling."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize, special, stats
from scipy.spatial import KDTree

_DRAWS_A_ROUND, _CENTRES, _MOST_ROUNDS = 1024, 128, 30
_WIDENING = 2.0


class Weighted(NamedTuple):
    positions: np.ndarray
    weights: np.ndarray

    @property
    def effective_size(self) -> float:
        return 1 / (self.weights @ self.weights)

    def resampled(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draws of equal weight, by systematic resampling."""
        # Every n-th point of a Sobol sequence lies in one corner, so the order is shuffled.
        order = rng.permutation(len(self.weights))
        marks = (np.arange(count) + rng.random()) / count
        chosen = order[self.weights[order].cumsum().searchsorted(marks).clip(max=len(order) - 1)]
        return self.positions[rng.permutation(chosen)]


class _Mixture:
    """Normal kernels, each shaped like its centre's neighbourhood, so that they follow a ridge."""

    def __init__(self, centres: np.ndarray) -> None:
        self._centres, size = centres, centres.shape[1]
        distinct = np.unique(centres, axis=0)
        nearest = KDTree(distinct).query(centres, min(len(distinct), 8 + 8 * size))[1]
        offsets = distinct[nearest.reshape(len(centres), -1)] - centres[:, None]
        spread = _WIDENING * offsets.mT @ offsets / offsets.shape[1]
        self._roots = np.linalg.cholesky(spread + 1e-14 * np.eye(size))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        count, size = self._centres.shape
        steps = rng.standard_normal((count, _DRAWS_A_ROUND // count, size)) @ self._roots.mT
        return (self._centres[:, None] + steps).reshape(-1, size)

    def density(self, positions: np.ndarray) -> np.ndarray:
        total = np.zeros(len(positions))
        whitenings, volumes = np.linalg.inv(self._roots), np.linalg.det(self._roots)
        for centre, whitening, volume in zip(self._centres, whitenings, volumes, strict=True):
            steps = (positions - centre) @ whitening.T
            total += np.exp(-np.einsum("ij,ij->i", steps, steps).clip(max=1000) / 2) / volume
        return total / len(self._centres) / (2 * np.pi) ** (positions.shape[1] / 2)


def sample(
    log_likelihood: Callable[[np.ndarray], np.ndarray],
    dimensions: int,
    effective_size: int,
    rng: np.random.Generator,
) -> Weighted:
    """Add rounds of draws where the weight lies, until they are worth `effective_size` draws.

    Each draw is weighted as if it came from the mixture of all rounds, so none is wasted.
    """
    positions = stats.qmc.Sobol(dimensions, rng=rng).random(_DRAWS_A_ROUND)
    logs, density = log_likelihood(positions), np.ones(len(positions))
    mixtures: list[_Mixture] = []

    def tempered(power: float) -> Weighted:
        return Weighted(positions, special.softmax(power * (logs - logs.max()) - np.log(density)))

    def surplus(log_power: float) -> float:
        return tempered(np.exp(log_power)).effective_size - _CENTRES

    while tempered(1).effective_size < effective_size and len(mixtures) < _MOST_ROUNDS:
        # While few draws have any weight, a flatter likelihood leads the way.
        flatten = surplus(0) < 0 < surplus(-50)
        power = np.exp(optimize.brentq(surplus, -50, 0, xtol=0.01)) if flatten else 1
        mixtures.append(latest := _Mixture(tempered(power).resampled(_CENTRES, rng)))
        new = latest.draw(rng)
        new = new[((new > 0) & (new < 1)).all(axis=1)]
        at_new = 1 + sum(mixture.density(new) for mixture in mixtures)
        density = np.r_[density + latest.density(positions), at_new]
        positions, logs = np.r_[positions, new], np.r_[logs, log_likelihood(new)]
    return tempered(1)
