"""Counting the matches of constraints in words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Word = Sequence[int]


@dataclass(frozen=True)
class Term:
    """A sequence of symbol sets. Each match among the `tier`'s symbols violates `constraint`.

    `identity` marks one of the terms that an identity such as `*[-syl][=1]` comes to. With `cut`,
    a match counts at a cut only if exactly that many of the sets lie before the cut.
    """

    constraint: int
    tier: frozenset[int]
    sets: tuple[frozenset[int], ...]
    identity: bool = False
    cut: int | None = None


class Matcher:
    """Counts violations in words of symbols 0 to `symbols` − 1, with `symbols` at each edge.

    A state has one bit for each position of each term, set while the term has matched that far.
    """

    def __init__(self, terms: Sequence[Term], symbols: int, constraints: int) -> None:
        self.edge, self.constraints = symbols, constraints
        self._accepts, self._skips = [0] * (symbols + 1), [0] * (symbols + 1)
        self._firsts = self._lasts = bit = 0
        self._owners = {}
        for term in terms:
            self._firsts |= 1 << bit
            sets = list(term.sets)
            # Something always follows a segment, so waiting to see it would only add states.
            while len(sets) > 1 and sets[-1] >= term.tier and self.edge not in sets[-2]:
                sets.pop()
            for members in sets:
                for symbol in range(symbols + 1):
                    if symbol not in term.tier:
                        self._skips[symbol] |= 1 << bit
                    elif symbol in members:
                        self._accepts[symbol] |= 1 << bit
                bit += 1
            self._lasts |= 1 << bit - 1
            self._owners[bit] = term.constraint

    def advance(self, state: int, symbol: int) -> tuple[int, int]:
        """The next state, and the bits of the terms that this symbol completes."""
        matched = (state << 1 | self._firsts) & self._accepts[symbol]
        completed = matched & self._lasts
        return matched ^ completed | state & self._skips[symbol], completed

    def alike(self) -> list[list[int]]:
        """The symbols in groups that no term tells apart, the edge last."""
        groups: dict[tuple[int, int], list[int]] = {}
        for symbol in range(self.edge):
            groups.setdefault((self._accepts[symbol], self._skips[symbol]), []).append(symbol)
        return [*groups.values(), [self.edge]]

    def counts(self, completions: Iterable[int]) -> Floats:
        """The violations of each constraint, for each set of completed terms."""
        sets = list(completions)
        counts = np.zeros((len(sets), self.constraints))
        for row, bits in enumerate(sets):
            while bits:
                counts[row, self._owners[bits.bit_length()]] += 1
                bits ^= 1 << bits.bit_length() - 1
        return counts

    def violations(self, words: Iterable[Word]) -> Floats:
        """Words by constraints."""
        from scipy import sparse

        kinds: dict[int, int] = {}
        found, ends = [], [0]
        for word in words:
            state = 0
            for symbol in (self.edge, *word, self.edge):
                state, completed = self.advance(state, symbol)
                if completed:
                    found.append(kinds.setdefault(completed, len(kinds)))
            ends.append(len(found))
        shape = len(ends) - 1, len(kinds)
        return sparse.csr_array((np.ones(len(found)), found, ends), shape) @ self.counts(kinds)
