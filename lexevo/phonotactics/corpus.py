"""A word list as the data of a fit: one tableau, whose candidates are all strings."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from lexevo.errors import InputError
from lexevo.maxent.fitting.diagnosis import Diagnosis, flat_directions
from lexevo.maxent.fitting.likelihood import Likelihood
from lexevo.maxent.grammar import Floats
from lexevo.maxent.prior import Prior
from lexevo.phonology.notation import Constraint
from lexevo.phonotactics.baselines import ngram_log_probabilities
from lexevo.phonotactics.grammar import WordGrammar
from lexevo.phonotactics.strings import Strings
from lexevo.phonotactics.sums import Sums, count_violations
from lexevo.phonotactics.words import EncodedWords


def longest_possible(words: EncodedWords, max_length: int | None) -> int:
    """Check that the words can be learned from, and give the length to which Z will sum."""
    if not (words.frequencies >= 0).all() or not 0 < words.frequencies.sum() <= 1e15:
        raise InputError("Frequencies must be 0 or more, with a sum above 0 and up to 1e15.")
    lengths = np.diff(words.ends, prepend=0) - 1
    limit = int(lengths.max()) if max_length is None else max_length
    if lengths.max() > limit:
        raise InputError(f"{words.words[lengths.argmax()]!r} is longer than max_length, {limit}.")
    return limit


def string_likelihood(sums: Sums, weights: Floats, observed: Floats, total: float) -> Likelihood:
    """That of `total` words with these summed violations."""
    return Likelihood(
        float(-observed @ weights - total * sums.log_z),
        1e-13 * float(total + abs(weights) @ observed),
        lambda: observed - total * sums.mean(),
        lambda: total * sums.covariance(),
    )


@dataclass(frozen=True, eq=False)
class Corpus:
    """Words, and the constraints through which they and all other `strings` are seen."""

    words: EncodedWords
    constraints: Sequence[Constraint]
    strings: Strings

    @classmethod
    def of(
        cls, words: EncodedWords, constraints: Sequence[Constraint], max_length: int | None = None
    ) -> "Corpus":
        words = replace(words, inventory=words.inventory.as_seen_by(constraints))
        limit = longest_possible(words, max_length)
        unweighted = WordGrammar(words.inventory, constraints, np.zeros(len(constraints)), limit)
        return cls(words, constraints, unweighted.strings)

    @property
    def frequencies(self) -> Floats:
        return self.words.frequencies

    def with_frequencies(self, frequencies: Floats) -> "Corpus":
        return replace(self, words=replace(self.words, frequencies=frequencies))

    def baselines(self) -> dict[str, Floats]:
        return ngram_log_probabilities(self.words, self.frequencies, self.strings.max_length)

    @cached_property
    def violations(self) -> csr_array:
        """Words by constraints."""
        return count_violations(self.strings, self.words.symbols, self.words.ends)

    @cached_property
    def observed(self) -> Floats:
        return self.frequencies @ self.violations

    @property
    def digest(self) -> str:
        counted = sorted(zip(self.words.words, self.frequencies, strict=True))
        data = sorted(self.words.inventory.symbols), self.strings.max_length, counted
        return hashlib.sha256(repr(data).encode()).hexdigest()

    def grammar(self, weights: Floats, prior: Prior) -> WordGrammar:
        inventory, longest = self.words.inventory, self.strings.max_length
        grammar = WordGrammar(inventory, self.constraints, weights, longest)
        grammar.prior, grammar.strings = prior, self.strings
        return grammar

    def likelihood(self, weights: Floats) -> Likelihood:
        sums = Sums(self.strings, weights)
        return string_likelihood(sums, weights, self.observed, self.frequencies.sum())

    def log_probabilities(self, weights: Floats) -> Floats:
        return -(self.violations @ weights) - Sums(self.strings, weights).log_z

    def predictions(self, weights: Floats) -> pd.DataFrame:
        scores, logs = self.violations @ weights, self.log_probabilities(weights)
        return pd.DataFrame(
            {
                "word": self.words.words,
                "frequency": self.frequencies,
                "expected": np.exp(logs) * self.frequencies.sum(),
                "score": scores,
                "maxent": np.exp(-scores),
                "probability": np.exp(logs),
                "log_probability": logs,
            }
        )

    def diagnose(self, weights: Floats, prior: Prior, nonnegative: bool) -> Diagnosis:
        here, symbols = self.likelihood(weights), len(self.words.inventory.symbols)
        information, names = here.information(), np.array(list(map(str, self.constraints)), object)
        notes = [f"Z sums over all strings of 1 to {self.strings.max_length} of {symbols} symbols."]
        if len(unviolated := names[(self.observed == 0) & (information.diagonal() > 0)]):
            notes.append(
                f"Never violated, so only the prior keeps them finite: {', '.join(unviolated)}."
            )
        flat, escaping = flat_directions(information), np.zeros(len(weights), bool)
        return Diagnosis(
            here.excess(), information, flat, flat[:, :0], escaping, (*notes, *self.words.notes)
        )
