"""The candidates of one tier, ranked by an estimate of their gain from its trigram counts."""

from collections.abc import Iterator
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexevo.compiling import jit
from lexevo.maxent.grammar import Floats
from lexevo.phonology.notation import EVERYTHING, Constraint
from lexevo.phonotactics.induction.natural_classes import ANY_SEGMENT, NaturalClasses
from lexevo.phonotactics.induction.trigrams import expected_trigrams, observed_trigrams
from lexevo.phonotactics.sums import Sums
from lexevo.phonotactics.words import EncodedWords

# By length: how many of the simplest classes are tried in every combination. The best of those
# sequences, and of the sequences of single segments, are then improved one class at a time.
_COMBINED = {2: 300, 3: 70}
_IMPROVED, _KEPT = 12, 40


class Candidate(NamedTuple):
    """`estimate` is of the gain less `cost`. `cells` are the factors of `banned`."""

    constraint: Constraint
    estimate: float
    cost: float
    observed: float
    expected: float
    cells: tuple[Floats, ...]

    @property
    def banned(self) -> Floats:
        """1 for each n-gram of its tier that it matches."""
        return reduce(np.multiply.outer, self.cells)

    @property
    def mimics_a_tier(self) -> bool:
        """Whether it is a pair of segments with a broad class between them."""
        if len(self.cells) < 3 or self.constraint.tier != EVERYTHING:
            return False
        first, middle, last = self.cells
        return not (first[-1] or last[-1]) and middle[:-1].mean() >= 0.5


class Ranking(NamedTuple):
    """What an estimate depends on. The count of a common pattern varies with a word's length, and
    its variance is about E·(1 + `spread`·E). No candidate may have an O/E above `ratio`.
    """

    total: float
    spread: float
    ratio: float


class Tier:
    """The segments that a class picks out, with their observed and expected trigrams."""

    def __init__(self, description: str, words: EncodedWords, classes: NaturalClasses) -> None:
        self.description, self._words = description, words
        edge = len(words.inventory.symbols)
        self.symbols = np.array(sorted(words.inventory.members(description) | {edge}))
        self._places = np.full(edge + 1, -1)
        self._places[self.symbols] = range(len(self.symbols))
        self._classes = classes.among(self.symbols)
        self._members, self._costs = self._classes.members.astype(float), self._classes.costs
        self._is_edge = self._classes.members[:, -1].copy()
        self._trigrams: Any = None

    def count(self, sums: Sums) -> None:
        """Count the trigrams that the words have, and that a grammar expects of as many words."""
        words = self._words
        if self._trigrams is None:
            observed = observed_trigrams(words.symbols, words.frequencies, self._places)
            self._trigrams = np.stack([observed, observed])
        self._trigrams[1] = words.frequencies.sum() * expected_trigrams(sums, self._places)
        self._bigrams = self._trigrams.sum(axis=1)

    def forget_trigrams(self) -> None:
        """Hundreds of tiers are looked at, and their trigrams would fill the memory."""
        self._trigrams = None

    def discount(self, candidate: Candidate, weight: float) -> None:
        """Lower the expected counts roughly as the new constraint will, until the next `count`."""
        banned = candidate.banned
        factors, expected = np.exp(-weight * banned), self._trigrams[1]
        expected[:-1] *= factors
        if banned.ndim < 3:
            expected[-1] *= factors
            expected[:-1] *= factors[..., None]
        self._bigrams[1] = expected.sum(axis=0)

    def _counts(self, length: int) -> Floats:
        """The observed and the expected n-grams."""
        if length == 3:
            return self._trigrams[:, :-1]
        bigrams = self._bigrams.copy()
        return bigrams if length == 2 else bigrams.sum(axis=1) * (self.symbols != self.symbols[-1])

    def candidates(self, length: int, ranking: Ranking, *, edges: bool = True) -> list[Candidate]:
        """The most promising sequences of this many classes."""
        counts = self._counts(length)
        if not edges:
            counts[:, -1], counts[:, :, -1] = 0, 0
        if length == 1:
            sequences = np.arange(len(self._members))[:, None]
        else:
            combined = self._best_combinations(counts, ranking)
            seeds = np.vstack([combined[:_IMPROVED], self._best_cells(counts, ranking)])
            sequences = np.unique(
                np.vstack([combined, *self._improve(seeds, counts, ranking)]), axis=0
            )
        totals = self._totals(sequences, counts)
        costs, once = self._costs[sequences].sum(axis=1), self._is_edge[sequences].max(axis=1)
        estimates = _estimate_gains(totals[0], totals[1], once, ranking) - costs
        found = [
            Candidate(
                self._constraint(sequences[row].tolist()),
                estimates[row],
                costs[row],
                totals[0, row],
                totals[1, row],
                tuple(self._members[sequences[row]]),
            )
            for row in np.argsort(-estimates, kind="stable")[:_KEPT].tolist()
            if estimates[row] > 0
        ]
        return found + (self._identities(counts, ranking) if length > 1 else [])

    def gain_at_a_distance(self, candidate: Candidate, whole: "Tier", ranking: Ranking) -> float:
        """The estimate for a pair, without the matches that are neighbours in the `whole` word."""
        adjacent = whole._bigrams[:, self.symbols[:, None], self.symbols]
        observed, expected = (adjacent * candidate.banned).sum(axis=(1, 2))
        apart = candidate.observed - observed, candidate.expected - expected
        return _estimate_gain(*apart, False, ranking) - candidate.cost

    def segments_of(self, candidate: Candidate) -> NDArray[np.intp]:
        """The symbols that a pair mentions."""
        return self.symbols[candidate.banned.any(axis=0) | candidate.banned.any(axis=1)]

    def _constraint(self, sequence: list[int], ending: str = "") -> Constraint:
        classes = [self._classes.descriptions[number] for number in sequence]
        return Constraint("*" + "".join(classes) + ending, self.description)

    def _totals(self, sequences: NDArray[np.intp], counts: Floats) -> Floats:
        if sequences.shape[1] == 1:
            return counts @ self._members[sequences[:, 0]].T
        return (self._by_symbol(sequences, counts, 0) * self._members[sequences[:, 0]]).sum(axis=2)

    def _by_symbol(self, sequences: NDArray[np.intp], counts: Floats, position: int) -> Floats:
        """Each sequence's counts, with each single symbol in place of one of its classes."""
        first, *rest = (self._members[column] for column in np.delete(sequences, position, 1).T)
        # The outer axis is summed first, so that the large array is never copied.
        size = counts.shape[1]
        if position:
            summed = first @ counts.reshape(2, size, -1)
        else:
            first, rest = (rest[0], [first]) if rest else (first, [])
            summed = (counts.reshape(2, -1, size) @ first.T).swapaxes(1, 2)
        if not rest:
            return summed
        summed = summed.reshape(2, len(first), size, size)
        return np.einsum("kmab,ma->kmb" if position == 2 else "kmab,mb->kma", summed, rest[0])

    def _best_completions(
        self, others: NDArray[np.intp], by_symbol: Floats, choices: int, ranking: Ranking
    ) -> tuple[NDArray[np.intp], Floats]:
        """For each row of `others`, the best class among the first `choices`, and its estimate."""
        observed, expected = by_symbol @ self._members[:choices].T
        once = self._is_edge[others].max(axis=1)
        best, estimates = _best_columns(
            observed, expected, self._costs, once, self._is_edge, ranking
        )
        return best, estimates - self._costs[others].sum(axis=1)

    def _best_combinations(self, counts: Floats, ranking: Ranking) -> NDArray[np.intp]:
        length, size = counts.ndim - 1, counts.shape[1]
        simple = self._members[: _COMBINED[length]]
        by_symbol = simple @ counts.reshape(2, size, -1)
        if length == 3:
            by_symbol = (simple @ by_symbol.reshape(2, -1, size, size)).reshape(2, -1, size)
        others = np.indices((len(simple),) * (length - 1)).reshape(length - 1, -1).T
        best, estimates = self._best_completions(others, by_symbol, len(simple), ranking)
        return np.column_stack([others, best])[np.argsort(-estimates, kind="stable")[:_KEPT]]

    def _best_cells(self, counts: Floats, ranking: Ranking) -> NDArray[np.intp]:
        observed, expected = counts.reshape(2, -1)
        deficits = (
            np.maximum(ranking.ratio * expected - observed, 0)
            if ranking.ratio
            else expected * (observed == 0)
        )
        sizes = deficits**2 / (expected + observed + 1e-9)
        cells = np.argpartition(-sizes, min(_IMPROVED, len(sizes) - 1))[:_IMPROVED]
        return self._narrowest[np.column_stack(np.unravel_index(np.sort(cells), counts.shape[1:]))]

    @cached_property
    def _narrowest(self) -> NDArray[np.intp]:
        """The smallest class of each symbol."""
        sizes = self._members.sum(axis=1, keepdims=True)
        return np.where(self._classes.members, sizes, np.inf).argmin(axis=0)

    def _improve(
        self, sequences: NDArray[np.intp], counts: Floats, ranking: Ranking
    ) -> Iterator[NDArray[np.intp]]:
        for position in 2 * list(range(sequences.shape[1])):
            by_symbol, others = (
                self._by_symbol(sequences, counts, position),
                np.delete(sequences, position, 1),
            )
            best, _ = self._best_completions(others, by_symbol, len(self._members), ranking)
            sequences = np.insert(others, position, best, axis=1)
            yield sequences

    @cached_property
    def _identical(self) -> Floats:
        """Which pairs of the tier's symbols count as the same."""
        same = np.zeros((len(self._places),) * 2)
        for group in map(list, self._words.inventory.identity_groups()):
            same[np.ix_(group, group)] = 1
        return same[np.ix_(self.symbols, self.symbols)]

    def _identities(self, counts: Floats, ranking: Ranking) -> list[Candidate]:
        """A class, then the same segment again: at once, or after any one symbol."""
        ending = "[=1]" if counts.ndim == 3 else ANY_SEGMENT + "[=1]"
        pairs = counts if counts.ndim == 3 else counts.sum(axis=2)
        observed, expected = (pairs * self._identical).sum(axis=2) @ self._members.T
        estimates = _estimate_gains(observed, expected, self._is_edge, ranking) - self._costs
        found = []
        for row in np.argsort(-estimates, kind="stable")[:3].tolist():
            cells = self._members[row][:, None] * self._identical
            if counts.ndim == 4:
                cells = np.repeat(cells[:, None], len(cells), axis=1)
            # A single segment is better named twice, as a sequence like any other.
            if estimates[row] > 0 and self._members[row].sum() > 1:
                numbers = estimates[row], self._costs[row], observed[row], expected[row]
                found.append(Candidate(self._constraint([row], ending), *numbers, (cells,)))
        return found


@jit
def _estimate_gain(observed: float, expected: float, once: bool, ranking: Ranking) -> float:
    """Exact for a pattern that a word can have only `once`. Other counts are taken as Poisson."""
    if observed > ranking.ratio * expected or expected < 1e-9:
        return 0.0
    gain = observed * np.log(observed / expected) if observed > 0 else 0.0
    if not once:
        return (gain + expected - observed) / max(1 + ranking.spread * expected, 0.25)
    rest = max(ranking.total - observed, 1e-9)
    return gain + rest * np.log(rest / max(ranking.total - expected, 1e-9))


@jit
def _estimate_gains(
    observed: Floats, expected: Floats, once: NDArray[np.bool_], ranking: Ranking
) -> Floats:
    gains = np.empty(len(observed))
    for row in range(len(gains)):
        gains[row] = _estimate_gain(observed[row], expected[row], once[row], ranking)
    return gains


@jit
def _best_columns(
    observed: Floats,
    expected: Floats,
    costs: Floats,
    once_in_row: NDArray[np.bool_],
    once_in_column: NDArray[np.bool_],
    ranking: Ranking,
) -> tuple[NDArray[np.intp], Floats]:
    best, estimates = np.zeros(len(observed), np.intp), np.full(len(observed), -costs[0])
    for row in range(len(observed)):
        for column in range(observed.shape[1]):
            count, mean = observed[row, column], expected[row, column]
            once = once_in_row[row] or once_in_column[column]
            # A Poisson gain is at most (E − O)²/E, which spares most of the logarithms.
            bound = (mean - count) * abs(mean - count)
            if once or ranking.spread < 0 or bound > (estimates[row] + costs[column]) * mean:
                estimate = _estimate_gain(count, mean, once, ranking) - costs[column]
                if estimate > estimates[row] + 1e-9:
                    best[row], estimates[row] = column, estimate
    return best, estimates
