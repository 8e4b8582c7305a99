"""The table of a whole phonology: very many classes, each of which violates few restrictions."""

import hashlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from lexevo.maxent.grammar import Floats, Table

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Marks = NDArray[np.uint8]

# The three constraints that a restriction becomes, and the signs that end their names.
BLIND, WITHIN, ACROSS = range(3)
SIGNS = ("(+)", "", "+")
NO_VIOLATION = "other"
ABSENT = -1
# Rows of marks are read eight at a time.
MARKS_A_WORD = 8


def marks_of(violations: np.ndarray) -> Marks:
    """For each row of counts, the restrictions that it violates, numbered from 1 and each as often
    as it does. Zeros fill the rest of the row."""
    rows, columns = violations.nonzero()
    times = violations[rows, columns]
    rows, columns = rows.repeat(times), columns.repeat(times)
    places = np.arange(len(rows)) - rows.searchsorted(rows)
    words = 1 + int(places.max(initial=0)) // MARKS_A_WORD
    marks = np.zeros((len(violations), words * MARKS_A_WORD), np.uint8)
    marks[rows, places] = columns + 1
    return marks


def in_eights(marks: Marks) -> NDArray[np.uint64]:
    """Each eight marks as one number, the first in its lowest byte."""
    return marks.view("<u8").astype(np.uint64, copy=False)


@dataclass(frozen=True, eq=False)
class SparseTable(Table):
    """Each of the `restrictions` becomes up to three constraints, whose columns are in `places`.

    The first `across` classes are the tableau of compounds. The cuts within morphemes follow, with
    a tableau for each of the `tiers`. `tier_of` gives each restriction's place among those.
    """

    restrictions: tuple[str, ...]
    tiers: tuple[str, ...]
    tier_of: NDArray[np.intp]
    marks: Marks
    across: int
    constraints: tuple[str, ...]
    places: NDArray[np.intp]
    masses: Floats
    starts: tuple[int, ...]

    @staticmethod
    def constraints_of(restrictions: tuple[str, ...]) -> tuple[tuple[str, ...], NDArray[np.intp]]:
        """All the `constraints` that these restrictions become, and their `places`."""
        names = tuple(f"*{name}{sign}" for sign in SIGNS for name in restrictions)
        return names, np.arange(len(names)).reshape(len(SIGNS), -1)

    def class_name(self, marks: Iterable[int], sign: str) -> str:
        return ("&".join(self.restrictions[m - 1] for m in marks if m) or NO_VIOLATION) + sign

    @cached_property
    def classes(self) -> tuple[str, ...]:  # type: ignore[override]
        signs = ["+"] * bool(self.across) + [""] * len(self.tiers)
        names = [
            self.class_name(marks, sign)
            for sign, part in zip(signs, np.split(self.marks, self.bounds[1:-1]), strict=True)
            for marks in part.tolist()
        ]
        # Only the class without a violation can stand on several tiers.
        for start, tier in list(zip(self.starts[-len(self.tiers) :], self.tiers, strict=True))[1:]:
            names[start] += f" on {tier}" * (names[start] == NO_VIOLATION)
        return tuple(names)

    @cached_property
    def restriction_counts(self) -> "csr_array":
        """Classes × restrictions."""
        from scipy.sparse import csr_array

        rows, places = self.marks.nonzero()
        cells = np.ones(len(rows)), (rows, self.marks[rows, places] - 1)
        return csr_array(cells, shape=(len(self.marks), len(self.restrictions)))

    @cached_property
    def _spread(self) -> Floats:
        """Within morphemes and across the boundary, restrictions × the constraints on them."""
        spread = np.zeros((2, len(self.restrictions), len(self.constraints)))
        for kind, sides in ((BLIND, slice(2)), (WITHIN, 0), (ACROSS, 1)):
            (present,) = (self.places[kind] != ABSENT).nonzero()
            spread[sides, present, self.places[kind, present]] = 1
        return spread

    def boundary_weights(self, weights: Floats) -> Floats:
        """What a violation of each restriction costs at the boundary."""
        return weights @ self._spread[1].T

    @cached_property
    def _parts(self) -> tuple["csr_array", "csr_array"]:
        return self.restriction_counts[self.across :], self.restriction_counts[: self.across]

    @property
    def violations(self) -> Floats:  # type: ignore[override]
        within, across = (part @ own for part, own in zip(self._parts, self._spread, strict=True))
        return np.concatenate([across, within])

    def scores(self, weights: Floats) -> Floats:
        within, across = (
            part @ (own @ weights.T) for part, own in zip(self._parts, self._spread, strict=True)
        )
        return np.concatenate([across, within]).T

    def select(self, constraints: Iterable[str]) -> Self:
        names = tuple(constraints)
        if names == self.constraints:
            return self
        moved = np.full(len(self.constraints) + 1, ABSENT)
        moved[self.columns(names)] = np.arange(len(names))
        return replace(self, constraints=names, places=moved[self.places])

    def with_masses(self, masses: Floats) -> Self:
        return replace(self, masses=masses)

    @cached_property
    def identity(self) -> Hashable:
        parts = (self.marks, self.places, self.masses, self.bounds)
        return self.constraints, hashlib.sha256(b"".join(each.tobytes() for each in parts)).digest()

    def without_boundaries(self) -> tuple[Self, "csr_array"]:
        """The table of one who hears no boundaries, and so has only the blind constraints and one
        tableau for each tier. The matrix takes counts of the present classes to counts of those."""
        from scipy.sparse import csr_array

        marks, sources, targets, starts = [], [], [], [0]
        for tier, (start, stop) in enumerate(zip(self.bounds[1:-1], self.bounds[2:], strict=True)):
            rows = np.r_[: self.across, start:stop]
            own = self.restriction_counts[rows].astype(np.int8).toarray() * (self.tier_of == tier)
            marks_here = marks_of(own)
            padded = np.zeros((len(rows), self.marks.shape[1]), np.uint8)
            padded[:, : marks_here.shape[1]] = marks_here
            distinct, numbers = in_order(padded)
            marks.append(distinct)
            sources.append(rows)
            targets.append(starts[-1] + numbers)
            starts.append(starts[-1] + len(distinct))
        cells = np.concatenate(targets), np.concatenate(sources)
        pooling = csr_array((np.ones(len(cells[0]), np.int64), cells))
        pooled = replace(
            self,
            marks=np.concatenate(marks),
            across=0,
            masses=pooling @ self.masses,
            starts=tuple(starts[:-1]),
        )
        blind = self.places[BLIND][self.places[BLIND] != ABSENT]
        return pooled.select(self.constraints[column] for column in np.sort(blind)), pooling


def in_order(marks: Marks) -> tuple[Marks, NDArray[np.intp]]:
    """The distinct rows, those with the fewest marks first, and each row's place among them."""
    keyed = np.column_stack([np.count_nonzero(marks, axis=1).astype(np.uint8), marks])
    keys = np.ascontiguousarray(keyed).view(f"V{keyed.shape[1]}").ravel()
    _, examples, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return marks[examples], numbers
