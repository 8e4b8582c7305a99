"""The exact gain of one more constraint, from the distribution of its count in a word."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lexevo.compiling import jit
from lexevo.maxent.grammar import Floats
from lexevo.phonotactics.strings import Numbers, Strings


@dataclass(frozen=True, eq=False)
class Extension:
    """The `old` strings seen through one `new` constraint too. Both have an arc for each symbol.

    Each state is a pair of states, which `pairs` lists.
    """

    old: Strings
    new: Strings
    targets: Numbers
    pairs: Numbers

    @classmethod
    def of(cls, old: Strings, new: Strings) -> "Extension":
        return cls(old, new, *_pair_states(old.targets, new.targets))

    @cached_property
    def _marks(self) -> Numbers:
        """The new constraint's violations on each arc of its own states."""
        return self.new.counts.toarray()[self.new.kinds, 0].astype(np.uint32)

    def count_chances(self, odds: Floats) -> Floats:
        """The chance of 0, 1, 2… violations in a word, under the `odds` of the old arcs."""
        most = int(self._marks.max()) * (self.old.max_length + 1)
        found = _odds_by_count(
            self.targets, self.pairs, odds, self._marks, self.old.max_length, most
        )
        return np.r_[np.zeros(int(self.new.opening[0])), found / found.sum()]

    def strings(self) -> Strings:
        old, size = self.old, self.old.counts.shape[1]
        kinds, sources = _pair_kinds(old.kinds, self._marks, self.pairs, old.counts.shape[0])
        kept, marks = old.counts[sources[:, 0]], sources[:, 1]
        ends = kept.indptr[1:][marks > 0]
        data, columns = (
            np.insert(kept.data, ends, marks[marks > 0]),
            np.insert(kept.indices, ends, size),
        )
        bounds = kept.indptr + np.r_[0, np.cumsum(marks > 0)]
        counts = csr_array((data, columns, bounds), (len(marks), size + 1))
        opening = np.r_[old.opening, self.new.opening]
        return Strings(old.max_length, old.groups, self.targets, kinds, counts, opening)


@jit
def best_weight(
    chances: Floats, observed: float, total: float, precision: float
) -> tuple[float, float]:
    """The w ≥ 0 that maximises −w·O − N·ln E[e^(−w·C)] − precision·w²/2, and that maximum."""
    low, high, weight, mass = 0.0, 60.0, 0.0, 1.0  # e^−60 is nothing beside any number of words.
    for _ in range(50):
        weight, mass, moment = (low + high) / 2, 0.0, 0.0
        for count in range(len(chances)):
            share = chances[count] * np.exp(-weight * count)
            mass, moment = mass + share, moment + count * share
        if total * moment / mass > observed + precision * weight:
            low = weight
        else:
            high = weight
    return low, max(0.0, -weight * observed - total * np.log(mass) - precision * weight**2 / 2)


@jit
def _pair_states(old: Numbers, new: Numbers) -> tuple[Numbers, Numbers]:
    numbers = np.full((len(old), len(new)), -1, np.int32)
    pairs, count, done = np.zeros((numbers.size, 2), np.uint32), 1, 0
    targets = np.empty((numbers.size, old.shape[1]), np.uint32)
    numbers[0, 0] = 0
    while done < count:
        for arc in range(old.shape[1]):
            first, second = old[pairs[done, 0], arc], new[pairs[done, 1], arc]
            if numbers[first, second] < 0:
                numbers[first, second], pairs[count, 0], pairs[count, 1] = count, first, second
                count += 1
            targets[done, arc] = numbers[first, second]
        done += 1
    return targets[:count].copy(), pairs[:count].copy()


@jit
def _pair_kinds(
    old: Numbers, marks: Numbers, pairs: Numbers, old_kinds: int
) -> tuple[Numbers, NDArray[np.intp]]:
    """The new kind of each arc, and each kind's old kind and new violations."""
    numbers = np.full((old_kinds, marks.max() + 1), -1, np.int32)
    kinds, count = np.empty((len(pairs), old.shape[1]), np.uint32), 0
    sources = np.empty((numbers.size, 2), np.intp)
    for state in range(len(pairs)):
        for arc in range(old.shape[1]):
            kind, mark = old[pairs[state, 0], arc], marks[pairs[state, 1], arc]
            if numbers[kind, mark] < 0:
                numbers[kind, mark], sources[count, 0], sources[count, 1] = count, kind, mark
                count += 1
            kinds[state, arc] = numbers[kind, mark]
    return kinds, sources[:count]


@jit
def _odds_by_count(
    targets: Numbers, pairs: Numbers, odds: Floats, marks: Numbers, max_length: int, most: int
) -> Floats:
    now, then = np.zeros((len(pairs), most + 1)), np.zeros((len(pairs), most + 1))
    found, end = np.zeros(most + 1), targets.shape[1] - 1
    now[0, 0] = 1
    for position in range(max_length + 1):
        then[:] = 0
        for state in range(len(pairs)):
            old, new, width = pairs[state, 0], pairs[state, 1], most + 1
            while width and now[state, width - 1] == 0:
                width -= 1
            for count in range(width if position else 0):
                found[count + marks[new, end]] += now[state, count] * odds[old, end]
            for arc in range(end if width and position < max_length else 0):
                chance, target, mark = odds[old, arc], targets[state, arc], marks[new, arc]
                for count in range(np.uint64(width)):
                    then[target, count + mark] += chance * now[state, count]
        now, then = then, now
    return found
