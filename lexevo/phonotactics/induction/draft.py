"""A grammar under construction: its constraints, their weights, and the sums over strings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lexevo.maxent.fitting.likelihood import Likelihood, Search
from lexevo.maxent.grammar import Floats
from lexevo.maxent.prior import Prior
from lexevo.phonology.matching import Matcher
from lexevo.phonology.notation import Constraint
from lexevo.phonotactics.corpus import string_likelihood
from lexevo.phonotactics.induction.gains import Extension, best_weight
from lexevo.phonotactics.strings import Strings
from lexevo.phonotactics.sums import Sums, arc_odds
from lexevo.phonotactics.words import EncodedWords


class Entry(NamedTuple):
    """A constraint with the gain that it came with, which is NaN for one that was given."""

    constraint: Constraint
    observed: float
    gain: float = np.nan
    cost: float = 0.0


@dataclass(frozen=True, eq=False)
class Draft:
    """Each change gives a new draft, so an interruption always leaves a whole grammar."""

    words: EncodedWords
    sigma: float
    strings: Strings
    entries: tuple[Entry, ...]
    weights: Floats
    information: Floats  # An estimate, which each refit improves and hands on.

    @classmethod
    def empty(cls, words: EncodedWords, sigma: float, max_length: int) -> "Draft":
        nothing = Strings.of(
            Matcher([], len(words.inventory.symbols), 0), max_length, grouped=False
        )
        return cls(words, sigma, nothing, (), np.zeros(0), np.zeros((0, 0)))

    @property
    def total(self) -> float:
        return float(self.words.frequencies.sum())

    @property
    def prior(self) -> Prior:
        return Prior(np.zeros(len(self.weights)), np.full(len(self.weights), self.sigma))

    @cached_property
    def sums(self) -> Sums:
        return Sums(self.strings, self.weights)

    @cached_property
    def _odds(self) -> Floats:
        return arc_odds(self.strings, self.weights)

    def extension(self, constraint: Constraint) -> Extension:
        inventory = self.words.inventory
        matcher = Matcher(inventory.terms(constraint), len(inventory.symbols), 1)
        return Extension.of(
            self.strings, Strings.of(matcher, self.strings.max_length, grouped=False)
        )

    def gain(self, extension: Extension, observed: float) -> tuple[float, float]:
        """A new constraint's exact gain, and its best weight under the prior."""
        chances = extension.count_chances(self._odds)
        _, gain = best_weight(chances, observed, self.total, 0.0)
        return gain, best_weight(chances, observed, self.total, self.sigma**-2)[0]

    def adding(self, entry: Entry, extension: Extension, weight: float) -> "Draft":
        entries, weights = (*self.entries, entry), np.r_[self.weights, weight]
        information = np.pad(self.information, (0, 1))
        information[-1, -1] = entry.observed + weight / self.sigma**2 + 1e-3
        return Draft(self.words, self.sigma, extension.strings(), entries, weights, information)

    def keeping(self, kept: list[int]) -> "Draft":
        draft = Draft.empty(self.words, self.sigma, self.strings.max_length)
        for number in kept:
            entry = self.entries[number]
            draft = draft.adding(entry, draft.extension(entry.constraint), self.weights[number])
        return replace(draft, information=self.information[np.ix_(kept, kept)])

    def refitted(self, tolerance: float, *, exact_curvature: bool) -> "Draft":
        """With weights within about `tolerance` of the best log-likelihood."""
        search = self._search(tolerance, None if exact_curvature else self.information)
        weights, _ = search.maximise(self.weights, nonnegative=True)
        return replace(self, weights=weights, information=search.information)

    def finished(self) -> tuple["Draft", bool]:
        """With the best weights, and whether they were reached."""
        # An exact curvature costs as much as thirty steps, so it is left for the last.
        near = self.refitted(1e-8, exact_curvature=False).weights
        weights, converged = self._search(1e-6, None).maximise(near, nonnegative=True)
        return replace(self, weights=weights), converged

    def _search(self, tolerance: float, information: Floats | None) -> Search:
        observed = np.array([entry.observed for entry in self.entries])

        def likelihood(weights: Floats) -> Likelihood:
            here = string_likelihood(Sums(self.strings, weights), weights, observed, self.total)
            return here._replace(noise=here.noise + tolerance)

        return Search(likelihood, self.prior, information)

    def needed(self, least: float) -> list[int]:
        """The entries left when those that later ones made needless are dropped one by one.

        A loss is estimated from the curvature that remains once the other weights have adjusted.
        """
        weights, precision = self.weights.copy(), self.sigma**-2
        given = np.isnan([entry.gain for entry in self.entries])
        prices = np.array([entry.cost + least for entry in self.entries]) / 2
        kept = np.flatnonzero(given | (weights > 0))
        curvature = self.total * self.sums.covariance() + precision * np.eye(len(weights))
        while True:
            variances = np.linalg.inv(curvature[np.ix_(kept, kept)])
            own, at = 1 / variances.diagonal() - precision, weights[kept].clip(0, 60)
            margins = np.where(given[kept], np.inf, own * (np.expm1(at) - at) - prices[kept])
            if margins[worst := margins.argmin()] >= 0:
                return kept.tolist()
            weights[kept] -= variances[worst] * weights[kept[worst]] / variances[worst, worst]
            kept = np.delete(kept, worst)
