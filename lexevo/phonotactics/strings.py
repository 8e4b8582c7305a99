"""A MaxEnt distribution over all strings up to a length, exact by dynamic programming."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lexevo.errors import InputError
from lexevo.maxent.grammar import Floats
from lexevo.phonology.matching import Matcher

MAX_LENGTH = 100
MAX_ARCS = 5_000_000
_CELLS_AN_ARC = 20  # a table by constraint may be this much larger than one by arc

Numbers = NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class Strings:
    """All strings of 1 to `max_length` symbols, as paths through the matcher's states.

    An arc leaves each state for each group of alike symbols. The last arc ends the word.
    `targets` and `kinds` are states by arcs, and `counts` has the violations of each kind of arc.
    `opening` has those of the edge at the start of a word.
    """

    max_length: int
    groups: list[list[int]]
    targets: Numbers
    kinds: Numbers
    counts: csr_array
    opening: Floats

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.array(list(map(len, self.groups)))

    @classmethod
    def of(cls, matcher: Matcher, max_length: int, *, grouped: bool = True) -> "Strings":
        if not isinstance(max_length, int | np.integer) or not 1 <= max_length <= MAX_LENGTH:
            raise InputError(f"The longest word must be 1 to {MAX_LENGTH} segments: {max_length}.")
        groups = matcher.alike() if grouped else [[symbol] for symbol in range(matcher.edge + 1)]
        start, completed = matcher.advance(0, matcher.edge)
        opening = matcher.counts([completed])[0]
        states, numbers, targets, kinds = [start], {start: 0}, [], []
        completions: dict[int, int] = {}
        symbols = [group[0] for group in groups]
        for state in states:
            for symbol in symbols:
                target, completed = matcher.advance(state, symbol)
                if symbol == matcher.edge:
                    target = start
                elif target not in numbers:
                    numbers[target] = len(states)
                    states.append(target)
                targets.append(numbers[target])
                kinds.append(completions.setdefault(completed, len(completions)))
            cells = (len(states) + len(completions)) * matcher.constraints
            if max(len(states) * len(symbols), cells / _CELLS_AN_ARC) > MAX_ARCS:
                raise InputError(
                    f"Summing over all strings takes over {len(states):,} states, which is past "
                    "the limit. Use fewer tiers, or fewer or shorter constraints on them."
                )
        arcs = np.array([targets, kinds], np.uint32).reshape(2, len(states), -1)
        counts = csr_array(matcher.counts(completions))
        return cls(max_length, groups, arcs[0], arcs[1], counts, opening)


class Distribution:
    """P(string) = e^(−h)/Z, read from left to right as a choice of one arc at each position."""

    def __init__(self, strings: Strings, weights: Floats) -> None:
        self._strings = strings
        # Arcs by states, so that sums over a state's arcs run along whole rows.
        self._sizes, self._targets = strings.sizes, strings.targets.T.astype(np.intp, order="C")
        self._kinds = strings.kinds.T.astype(np.intp, order="C")
        self._arcs = np.log(self._sizes)[:, None] - (strings.counts @ weights)[self._kinds]
        # ln of the mass ahead of each position and state. Logarithms keep any weights in range.
        self._ahead = np.empty((strings.max_length + 1, self._arcs.shape[1]))
        for position in range(strings.max_length, -1, -1):
            logits = self._logits(position)
            peak = logits.max(axis=0)
            logits -= peak
            self._ahead[position] = peak + np.log(np.exp(logits, out=logits).sum(axis=0))
        self.log_z = float(self._ahead[0, 0] - strings.opening @ weights)

    def _logits(self, position: int) -> Floats:
        if position == self._strings.max_length:
            logits = np.full(self._arcs.shape, -np.inf)
        else:
            logits = self._ahead[position + 1].take(self._targets)
            logits += self._arcs
        logits[-1] = self._arcs[-1] if position else -np.inf
        return logits

    def _choices(self) -> Iterator[Floats]:
        """For each position, the chance of each arc from each state."""
        for position, ahead in enumerate(self._ahead):
            logits = self._logits(position)
            logits -= ahead
            yield np.exp(logits, out=logits)

    def mean(self) -> Floats:
        """The expected violations of a word."""
        strings, states = self._strings, self._arcs.shape[1]
        chance, uses = np.eye(1, states)[0], np.zeros(self._arcs.shape)
        for flow in self._choices():
            flow *= chance
            uses += flow
            chance = np.bincount(self._targets[:-1].ravel(), flow[:-1].ravel(), states)
        return np.bincount(self._kinds.ravel(), uses.ravel()) @ strings.counts + strings.opening

    def sample(self, count: int, rng: np.random.Generator) -> list[list[int]]:
        """Independent words, each drawn with its exact probability."""
        words = np.full((count, len(self._ahead)), -1, np.int32)
        unfinished, states = np.arange(count), np.zeros(count, np.intp)
        members, ends = np.concatenate(self._strings.groups), self._sizes.cumsum()
        for position, choices in enumerate(self._choices()):
            bounds = choices.cumsum(axis=0)
            draws = rng.random(len(states)) * bounds[-1, states]
            arcs = np.sum([bound[states] <= draws for bound in bounds[:-1]], axis=0)
            going = arcs < len(ends) - 1
            unfinished, states, arcs = unfinished[going], states[going], arcs[going]
            words[unfinished, position] = members[ends[arcs] - 1 - rng.integers(self._sizes[arcs])]
            states = self._targets[arcs, states]
        return [word[: word.index(-1)] for word in words.tolist()]
