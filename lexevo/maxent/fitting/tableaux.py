"""Tableaux: inputs, their candidates, and the weights that fit how often each was chosen."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lexevo.errors import InputError, unknown
from lexevo.maxent.fitting import diagnosis
from lexevo.maxent.fitting.fit import Fit, check_weights
from lexevo.maxent.fitting.newton import Likelihood, maximise, single_threaded
from lexevo.maxent.fitting.prior import Prior
from lexevo.maxent.grammar import Floats

_BLOCK = 1024  # rows that stay in cache between their scaling and their product


@dataclass(frozen=True, eq=False, repr=False)
class Tableaux:
    """Candidates by constraints. Each input's candidates are the rows from its start to the next.

    `aliases` maps each constraint's long and short name to the long one.
    """

    inputs: list[str]
    starts: NDArray[np.intp]
    candidates: list[str]
    frequencies: Floats
    constraints: tuple[str, ...]
    violations: Floats
    aliases: Mapping[str, str]
    notes: tuple[str, ...] = ()

    def select(self, constraints: Iterable[str]) -> "Tableaux":
        """The same candidates, seen through some of the constraints."""
        names = tuple(constraints)
        if names == self.constraints:
            return self
        columns = [self.constraints.index(name) for name in names]
        return replace(self, constraints=names, violations=self.violations[:, columns])

    def predict(self, weights: Mapping[str, float]) -> pd.DataFrame:
        """Each candidate's score h, probability and expected frequency under these weights.

        >>> read_tableaux("held_out.txt").predict(fit.weights)
        """
        check_weights(weights, weights.values())
        values = np.zeros(len(self.constraints))
        for name, weight in weights.items():
            if self.aliases.get(name) not in self.constraints:
                raise unknown("constraint", name, self.constraints)
            values[self.constraints.index(self.aliases[name])] = weight
        return self._predictions(values)

    def _predictions(self, weights: Floats) -> pd.DataFrame:
        log_probabilities = self._log_probabilities(weights)
        return pd.DataFrame(
            {
                "input": np.repeat(np.array(self.inputs, object), self._sizes),
                "candidate": self.candidates,
                "frequency": self.frequencies,
                "expected": self._totals * np.exp(log_probabilities),
                "score": self.violations @ weights,
                "probability": np.exp(log_probabilities),
                "log_probability": log_probabilities,
            }
        )

    @cached_property
    def _sizes(self) -> NDArray[np.intp]:
        return np.diff(self.starts, append=len(self.candidates))

    def _over_input(self, combine: np.ufunc, values: NDArray) -> NDArray:
        """For each candidate, the values of its input's candidates combined."""
        return np.repeat(combine.reduceat(values, self.starts), self._sizes, axis=0)

    @cached_property
    def _totals(self) -> Floats:
        return self._over_input(np.add, self.frequencies)

    @cached_property
    def _contrasts(self) -> Floats:
        """Violations less those of the input's commonest candidate. Shared ones cancel exactly."""
        commonest = self.frequencies == self._over_input(np.maximum, self.frequencies)
        rows = np.maximum.reduceat(np.arange(len(commonest)) * commonest, self.starts)
        contrasts = np.repeat(self.violations[rows], self._sizes, axis=0)
        return np.subtract(self.violations, contrasts, out=contrasts)

    def _log_probabilities(self, weights: Floats) -> Floats:
        scores = self._contrasts @ weights
        logits = self._over_input(np.minimum, scores) - scores
        return logits - np.log(self._over_input(np.add, np.exp(logits)))

    def _likelihood(self, weights: Floats) -> Likelihood:
        log_probabilities = self._log_probabilities(weights)
        probabilities, rows = np.exp(log_probabilities), len(log_probabilities)
        counts = self._totals * probabilities

        def information() -> Floats:
            by_input = csr_array((probabilities, np.arange(rows), np.append(self.starts, rows)))
            means = by_input @ self._contrasts
            return _gram(self._contrasts, counts) - _gram(means, self._totals[self.starts])

        value = float(self.frequencies @ log_probabilities)
        return Likelihood(value, lambda: counts @ self._contrasts, information)

    @single_threaded
    def fit(self, prior: Prior, *, nonnegative: bool = True) -> Fit:
        """The weights that best fit the frequencies. `lexevo.learn` is the usual way here."""
        if not self.frequencies.any():
            raise InputError("Every frequency is 0, so there is nothing to learn from.")
        contrasts, observed = self._contrasts, self.frequencies @ self.violations
        observed_contrasts = self.frequencies @ contrasts
        best = maximise(self._likelihood, observed_contrasts, prior, nonnegative)
        best = replace(best, expected=best.expected + (observed - observed_contrasts))

        # Unheard candidates that the fit has all but ruled out may be pushing weights to infinity.
        heard, expected = self._totals > 0, np.exp(self._log_probabilities(best.weights))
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

        names = np.array(self.constraints, object)
        return Fit(
            constraints=self.constraints,
            prior=prior,
            nonnegative=nonnegative,
            observations=float(self.frequencies.sum()),
            parameters=len(names) - flat.shape[1],
            infinite=tuple(names[escape != 0]),
            unidentifiable=tuple(tuple(names[group]) for group in diagnosis.tied_groups(flat)),
            data_notes=self.notes,
            _data_digest=hashlib.sha256(np.r_[self.starts, self.frequencies].data).hexdigest(),
            _optimum=best,
            _observed=observed,
            _errors=diagnosis.standard_errors(
                best.information + np.diag(prior.precision), open_directions
            ),
            _predict=partial(self._predictions, best.weights),
        )

    def __repr__(self) -> str:
        return (
            f"Tableaux({len(self.inputs):,} inputs, {len(self.candidates):,} candidates, "
            f"{len(self.constraints):,} constraints)"
        )


def _gram(rows: Floats, weights: Floats) -> Floats:
    """Σ weight · rowᵀ row."""
    total, roots = np.zeros((rows.shape[1],) * 2), np.sqrt(weights)
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK] * roots[start : start + _BLOCK, None]
        total += block.T @ block
    return total
