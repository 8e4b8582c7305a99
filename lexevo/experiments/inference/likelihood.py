"""How well settings account for the targets, given every source of error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, stats

from lexevo.experiments.inference.emulator import Emulator
from lexevo.experiments.inference.ranges import Range, snapped
from lexevo.experiments.inference.targets import Targets

_CELLS_AT_ONCE = 2_000_000


class Allowances(NamedTuple):
    """A target is the mean of `target_runs` runs, and the model may miss it by a `discrepancy`.

    A discrepancy that is a range is estimated, as the last coordinate of a position.
    """

    target_runs: float
    discrepancy: float | Range


class Forecast(NamedTuple):
    """The expected targets, and three variances about them. Each has a row for each position."""

    mean: np.ndarray
    emulator: np.ndarray
    chance: np.ndarray
    discrepancy: np.ndarray


class Likelihood:
    """A normal likelihood for the targets, whose mean and covariance the emulator gives."""

    def __init__(
        self, emulator: Emulator, targets: Targets, ranges: Sequence[Range], allowances: Allowances
    ) -> None:
        self.emulator, self.targets = emulator, targets
        self._ranges, self._allowances = ranges, allowances
        self._nearest: tuple[float, np.ndarray] = (np.inf, np.empty(0))

    def forecast(self, positions: np.ndarray) -> Forecast:
        found = self.emulator.predict(snapped(self._ranges, positions[:, : len(self._ranges)]))
        runs, size = self._allowances
        sizes = size.value_at(positions[:, -1:]) if isinstance(size, Range) else size
        return Forecast(
            found.mean, found.error, found.noise / runs, np.broadcast_to(sizes**2, found.mean.shape)
        )

    def _covariances(self, forecast: Forecast) -> np.ndarray:
        spread = np.sqrt(forecast.emulator + forecast.chance + 1e-24)
        matrices = spread[:, :, None] * self.emulator.covariance * spread[:, None, :]
        matrices += self.targets.covariance
        diagonals = np.einsum("ijj->ij", matrices)
        diagonals += forecast.discrepancy + 1e-9 * diagonals
        return matrices

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        """The log likelihood at each position, less a constant."""
        distances, log_roots = self._distances(self.forecast(positions))
        if distances.min(initial=np.inf) < self._nearest[0]:
            self._nearest = distances.min(), positions[distances.argmin()]
        return -distances / 2 - log_roots

    def nearness(self, positions: np.ndarray) -> np.ndarray:
        """The log likelihood if runs varied alike everywhere.

        Targets out of reach are likeliest where runs vary most, which may be the furthest from
        them. This is highest where the model comes nearest.
        """
        forecast, usual = self.forecast(positions), self.emulator.left_out
        ones = np.ones_like(forecast.mean)
        distances, log_roots = self._distances(
            forecast._replace(
                emulator=ones * usual.error.mean(axis=0),
                chance=ones * usual.noise.mean(axis=0) / self._allowances.target_runs,
            )
        )
        return -distances / 2 - log_roots

    def _distances(self, whole: Forecast) -> np.ndarray:
        """Rows of the targets' squared distances, and of half the covariances' log determinants."""
        found = np.empty((2, len(whole.mean)))
        step = max(1, _CELLS_AT_ONCE // len(self.targets.names) ** 2)
        for start in range(0, len(whole.mean), step):
            forecast = Forecast(*(part[start : start + step] for part in whole))
            roots = np.linalg.cholesky(self._covariances(forecast))
            found[:, start : start + step] = (
                (_solved(roots, self.targets.values - forecast.mean) ** 2).sum(axis=1),
                np.log(np.einsum("ijj->ij", roots)).sum(axis=1),
            )
        return found

    def p_of_nearest(self, rng: np.random.Generator) -> float:
        """The chance of a miss as large as that of the best position so far, were it the truth.

        It is the larger of two figures. One takes errors as normal. The other uses the emulator's
        own misses, whose tails may be heavier.
        """
        distance, position = self._nearest
        forecast, misses = self.forecast(position[None]), self.emulator.misses
        others = self.targets.covariance + np.diag(forecast.discrepancy[0])
        errors = misses * np.sqrt(forecast.emulator + forecast.chance)
        errors += _normal(others, len(misses), rng)
        root = np.linalg.cholesky(self._covariances(forecast)[0])
        usual = (linalg.solve_triangular(root, errors.T, lower=True) ** 2).sum(axis=0)
        # These misses shaped the covariance, so they are nearer than new ones would be.
        usual *= max(1, len(root) / max(usual.mean(), 1.0))
        return max(stats.chi2.sf(distance, len(root)), np.mean(usual >= distance))

    def check(self, draws: np.ndarray, rng: np.random.Generator) -> tuple[pd.DataFrame, float]:
        """A row for each target, set against what the draws of the posterior predict, and the p
        of all the misses together."""
        forecast, targets = self.forecast(draws), self.targets
        spread = np.sqrt(forecast.emulator + forecast.chance)
        scale = self.emulator.covariance.diagonal()
        simulated = (
            forecast.mean
            + spread * _normal(self.emulator.covariance, len(draws), rng)
            + np.sqrt(forecast.discrepancy) * rng.standard_normal(spread.shape)
            + _normal(targets.covariance, len(draws), rng)
        )
        predicted = forecast.mean.mean(axis=0)
        covariance = (
            np.cov(forecast.mean.T, ddof=0)
            + spread.T @ spread / len(draws) * self.emulator.covariance
            + np.diag(forecast.discrepancy.mean(axis=0) + 1e-24)
            + targets.covariance
        )
        sizes = np.sqrt(covariance.diagonal())
        z = (targets.values - predicted) / sizes
        distance = z @ np.linalg.pinv(covariance / np.outer(sizes, sizes), hermitian=True) @ z
        low, high = np.quantile(simulated, [0.025, 0.975], axis=0)
        table = {
            "measure": targets.names,
            "held_out": targets.held_out,
            "target": targets.values,
            "predicted": predicted,
            "low": low,
            "high": high,
            "inside": (low <= targets.values) & (targets.values <= high),
            "z": z,
            "target_error": np.sqrt(targets.covariance.diagonal()),
            "run_error": np.sqrt(forecast.chance.mean(axis=0) * scale),
            "emulator_error": np.sqrt(forecast.emulator.mean(axis=0) * scale),
        }
        return pd.DataFrame(table), stats.chi2.sf(distance, len(z))


def _solved(roots: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Forward substitution in many triangular systems at once, which SciPy does one by one."""
    found = np.empty_like(vectors)
    for row in range(vectors.shape[1]):
        known = np.einsum("ij,ij->i", roots[:, row, :row], found[:, :row])
        found[:, row] = (vectors[:, row] - known) / roots[:, row, row]
    return found


def _normal(covariance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    zeros = np.zeros(len(covariance))
    return rng.multivariate_normal(zeros, covariance, count, method="eigh", check_valid="ignore")
