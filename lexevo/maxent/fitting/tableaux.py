"""Tableaux as data: a class table, and how often each of its candidates was chosen."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lexevo.errors import unknown
from lexevo.maxent.fitting import diagnosis
from lexevo.maxent.fitting.likelihood import Likelihood
from lexevo.maxent.grammar import ClassTable, Floats, Grammar, check_weights
from lexevo.maxent.prior import Prior

_BLOCK = 1024  # rows that stay in cache between their scaling and their product
_SAMPLED_ROWS = 80  # for each constraint, in a rough curvature
# Probabilities that differ by less than this share give standard errors that do too.
_UNCHANGED = 1e-5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tableaux(ClassTable):
    """A tableau for each input, whose candidates are the `classes`.

    `aliases` maps each constraint's long and short name to the long one.
    """

    inputs: list[str]
    frequencies: Floats
    aliases: Mapping[str, str]
    notes: tuple[str, ...] = ()

    def predict(self, weights: Mapping[str, float]) -> pd.DataFrame:
        """Each candidate's score h, probability and expected frequency under these weights.

        >>> lexevo.read_tableaux("clusters.csv").predict({"*Complex": 1.1, "Max-Prevocalic": 1.9})
        """
        check_weights(weights, weights.values())
        values = np.zeros(len(self.constraints))
        for name, weight in weights.items():
            if self.aliases.get(name) not in self.constraints:
                raise unknown("constraint", name, self.constraints)
            values[self.constraints.index(self.aliases[name])] = weight
        return self.predictions(values)

    def predictions(self, weights: Floats) -> pd.DataFrame:
        log_probabilities = self.log_probabilities(weights)
        return pd.DataFrame(
            {
                "input": np.repeat(np.array(self.inputs, object), np.diff(self.bounds)),
                "candidate": self.classes,
                "frequency": self.frequencies,
                "expected": self._totals * np.exp(log_probabilities),
                "score": self.violations @ weights,
                "probability": np.exp(log_probabilities),
                "log_probability": log_probabilities,
            }
        )

    def grammar(self, weights: Floats, prior: Prior) -> Grammar:
        return Grammar(self, weights, prior=prior)

    def with_frequencies(self, frequencies: Floats) -> "Tableaux":
        return replace(self, frequencies=frequencies)

    def baselines(self) -> dict[str, Floats]:
        return {"chance": self.normalised(self.log_masses)}

    @property
    def observed(self) -> Floats:
        return self.frequencies @ self.violations

    @property
    def digest(self) -> str:
        return hashlib.sha256(np.r_[self.bounds, self.frequencies].data).hexdigest()

    @cached_property
    def _totals(self) -> Floats:
        return self.over_tableau(np.add, self.frequencies)

    @cached_property
    def _chosen(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.frequencies)

    @cached_property
    def _contrasts(self) -> Floats:
        """Violations less those of the input's commonest candidate. Shared ones cancel exactly."""
        commonest = self.frequencies == self.over_tableau(np.maximum, self.frequencies)
        rows = np.maximum.reduceat(np.arange(len(commonest)) * commonest, self.bounds[:-1])
        contrasts = np.repeat(self.violations[rows], np.diff(self.bounds), axis=0)
        return np.subtract(self.violations, contrasts, out=contrasts)

    def log_probabilities(self, weights: Floats) -> Floats:
        return self.normalised(self.log_masses - weights @ self._contrasts.T)

    def likelihood(self, weights: Floats) -> Likelihood:
        return self._likelihood(weights, self.log_probabilities(weights))

    def _likelihood(self, weights: Floats, log_probabilities: Floats) -> Likelihood:
        probabilities = np.exp(log_probabilities)
        value = float(self.frequencies[self._chosen] @ log_probabilities[self._chosen])
        # A log-likelihood is a difference of sums as large as the weighted violations.
        noise = 1e-13 * self.frequencies.sum() + 1e-14 * (
            abs(weights) @ abs(self._observed_contrasts)
        )
        return Likelihood(
            value,
            noise,
            lambda: self._observed_contrasts - (self._totals * probabilities) @ self._contrasts,
            lambda: self._information(probabilities),
            lambda: self._rough_information(probabilities),
        )

    def _information(self, probabilities: Floats) -> Floats:
        """The search ends with a tiny step, so its last matrix serves the diagnosis too."""
        for before, information in self._last_information:
            if (abs(probabilities - before) <= _UNCHANGED * before).all():
                return information
        information = _covariance(self._contrasts, self.bounds, self._totals, probabilities)
        self._last_information[:] = [(probabilities, information)]
        return information

    @cached_property
    def _last_information(self) -> list[tuple[Floats, Floats]]:
        return []

    @cached_property
    def _sample(self) -> tuple[NDArray[np.intp], Floats, NDArray[np.intp]] | None:
        """Evenly spaced inputs: their rows, contrasts and bounds. None if they are too few."""
        every = len(self.frequencies) // (_SAMPLED_ROWS * len(self.constraints))
        if every < 3:
            return None
        sizes = np.diff(self.bounds)
        rows = np.flatnonzero(np.repeat(np.arange(len(sizes)) % every == 0, sizes))
        return rows, self._contrasts[rows], np.r_[0, sizes[::every].cumsum()]

    def _rough_information(self, probabilities: Floats) -> Floats | None:
        if self._sample is None:
            return None
        rows, contrasts, bounds = self._sample
        totals = self._totals[rows]
        information = _covariance(contrasts, bounds, totals, probabilities[rows])
        if diagnosis.flat_directions(information).size:
            return None
        return information * (self.frequencies.sum() / self.frequencies[rows].sum())

    @cached_property
    def _observed_contrasts(self) -> Floats:
        return self.frequencies @ self._contrasts

    def diagnose(self, weights: Floats, prior: Prior, nonnegative: bool) -> diagnosis.Diagnosis:
        contrasts, log_probabilities = self._contrasts, self.log_probabilities(weights)
        here = self._likelihood(weights, log_probabilities)
        # Unheard candidates that the fit has all but ruled out may be pushing weights to infinity.
        heard, expected = self._totals > 0, np.exp(log_probabilities)
        faint = self._totals * expected < 1e-8 * self.frequencies.sum()
        faint &= heard & (self.frequencies == 0)
        firm = 1.0 * (heard & ~faint)
        # Only the span matters, and where a few rows leave no direction flat, so do all.
        firm_gram = _gram(contrasts[:_BLOCK], firm[:_BLOCK])
        if diagnosis.flat_directions(firm_gram).size:
            firm_gram += _gram(contrasts[_BLOCK:], firm[_BLOCK:])
        gram = firm_gram + contrasts[faint].T @ contrasts[faint]
        flat = diagnosis.flat_directions(gram)

        unheld = np.flatnonzero(prior.precision == 0)

        def flat_without_prior(matrix: Floats) -> Floats:
            directions = diagnosis.flat_directions(matrix[np.ix_(unheld, unheld)])
            return np.eye(len(matrix))[:, unheld] @ directions

        open_directions = flat_without_prior(gram)
        escape = diagnosis.escape_direction(
            contrasts[faint], flat_without_prior(firm_gram), nonnegative
        )
        if escape.any():
            left = contrasts[faint][contrasts[faint] @ escape < 1e-6 * abs(escape).max()]
            open_directions = flat_without_prior(firm_gram + left.T @ left)

        # A weight that could have run, but that the others left at 0, is not running.
        running = (escape != 0) & (
            abs(weights) * abs(contrasts[faint]).max(axis=0, initial=0) > 1e-3
        )
        return diagnosis.Diagnosis(
            here.excess(), here.information(), flat, open_directions, running, self.notes
        )

    def __repr__(self) -> str:
        return (
            f"Tableaux({len(self.inputs):,} inputs, {len(self.classes):,} candidates, "
            f"{len(self.constraints):,} constraints)"
        )


def _covariance(
    contrasts: Floats, bounds: NDArray[np.intp], totals: Floats, probabilities: Floats
) -> Floats:
    """That of the summed violations, when each input is heard its total number of times."""
    means = csr_array((probabilities, np.arange(len(contrasts)), bounds)) @ contrasts
    return _gram(contrasts, totals * probabilities) - _gram(means, totals[bounds[:-1]])


def _gram(rows: Floats, weights: Floats) -> Floats:
    """Σ weight · rowᵀ row."""
    total, roots = np.zeros((rows.shape[1],) * 2), np.sqrt(weights)
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK] * roots[start : start + _BLOCK, None]
        total += block.T @ block
    return total
