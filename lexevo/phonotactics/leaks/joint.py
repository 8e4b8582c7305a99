"""Many constraints under the same shuffles.

Constraints are gathered in blocks that tell few kinds of half apart. Within a block, each pair of
kinds has a *profile*: its count for each constraint. A shuffle then costs one look-up for each cut
and block, however many constraints there are, and the totals follow from the profiles' tallies.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lexevo.compiling import jit
from lexevo.phonology.cuts import CutCounts
from lexevo.phonology.numbering import Indices
from lexevo.phonotactics.leaks.samples import Floats, Sample
from lexevo.randomness import Key, below, draw
from lexevo.threads import in_shares, resolve_threads

_CELLS_OF_A_BLOCK = 400_000


def joint_types(types: Sequence[np.ndarray]) -> tuple[Indices, Indices]:
    """An example of each distinct combination of types, and each item's combination."""
    combined, size = np.zeros(len(types[0]), np.int64), 1
    for each in types:
        kinds = int(each.max(initial=0)) + 1
        if size * kinds >= 2**62:
            distinct, combined = np.unique(combined, return_inverse=True)
            size = len(distinct)
        combined, size = combined * kinds + each, size * kinds
    return np.unique(combined, return_index=True, return_inverse=True)[1:]


@dataclass
class _Block:
    """`left` and `right` give the block's kind for each distinct half of the list."""

    left: Indices
    right: Indices
    constraints: list[int] = field(default_factory=list)

    def take(self, number: int, left: Indices, right: Indices) -> bool:
        left, right = joint_types([self.left, left])[1], joint_types([self.right, right])[1]
        if self.constraints and (left.max() + 1) * (right.max() + 1) > _CELLS_OF_A_BLOCK:
            return False
        self.left, self.right = left, right
        self.constraints.append(number)
        return True


def _blocks(counts: Sequence[CutCounts]) -> list[_Block]:
    blocks: list[_Block] = []
    for number, each in enumerate(counts):
        if not any(block.take(number, each.left, each.right) for block in blocks):
            blocks.append(_Block(each.left, each.right))
            blocks[-1].take(number, each.left, each.right)
    return blocks


def draw_together(
    counts: Sequence[CutCounts], sample: Sample, draws: int, rng: np.random.Generator
) -> Floats:
    """Draws by constraints: the totals when right halves are shuffled within each stratum."""
    left_examples, left = joint_types([each.left for each in counts])
    right_examples, right = joint_types([each.right for each in counts])
    halves = [CutCounts(c.left[left_examples], c.right[right_examples], c.table) for c in counts]
    weights = np.ones(len(sample), np.int32) if sample.weights is None else sample.weights
    # In this order the tables are read row by row.
    order = np.lexsort((weights, right, left, sample.stratum))

    tables, rows, columns, cells, profiles = [], [], [], 0, 0
    entries: dict[int, tuple[Indices, np.ndarray]] = {}
    for block in _blocks(halves):
        lefts, rights = joint_types([block.left])[0], joint_types([block.right])[0]
        members = [halves[number] for number in block.constraints]
        values = [c.table[c.left[lefts]][:, c.right[rights]].ravel() for c in members]
        examples, profile = joint_types(values)
        for number, value in zip(block.constraints, values, strict=True):
            (violating,) = value[examples].nonzero()
            entries[number] = (profiles + violating, value[examples][violating])
        tables.append(profiles + profile)
        rows.append(cells + block.left[left[order]] * len(rights))
        columns.append(block.right)
        cells, profiles = cells + len(profile), profiles + len(examples)

    places, amounts = zip(*(entries[number] for number in range(len(counts))), strict=True)
    arguments = (
        right[order].astype(np.uint32),
        np.cumsum([0, *map(len, sample.strata)]),
        weights[order],
        np.concatenate(tables).astype(np.uint32),
        np.array(rows, np.uint32),
        np.array(columns, np.uint32),
        np.cumsum([0, *map(len, places)]),
        np.concatenate(places).astype(np.uint32),
        np.concatenate(amounts).astype(weights.dtype),
    )
    key, totals = rng.integers(2**64, dtype=np.uint64), np.empty((draws, len(counts)))

    def work(start: int, stop: int) -> None:
        _shuffle(key, start, totals[start:stop], np.empty(profiles, weights.dtype), *arguments)

    cost = draws * (len(sample) * (2 + 2 * len(rows)) + sum(map(len, places)))
    in_shares(work, draws, threads=resolve_threads(None), nanoseconds=cost)
    return totals


@jit
def _shuffle(
    key: Key,
    first_draw: int,
    totals: Floats,
    tally: np.ndarray,
    right: np.ndarray,
    strata: Indices,
    weights: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    starts: Indices,
    places: np.ndarray,
    amounts: np.ndarray,
) -> None:
    shuffled, others = np.empty_like(right), np.empty_like(right)
    for number in range(len(totals)):
        stream = draw(key, first_draw + number)
        for stratum in range(len(strata) - 1):
            start = strata[stratum]
            source, target = right[start : strata[stratum + 1]], shuffled[start:]
            # Drawn in a loop of their own, the places are computed several at a time.
            for cut in range(len(source)):
                others[cut] = below(draw(stream, start + cut), cut + 1)
            for cut in range(len(source)):
                other = others[cut]
                target[cut] = target[other]
                target[other] = source[cut]
        tally[:] = 0
        for block in range(len(rows)):
            row, column = rows[block], columns[block]
            for cut in range(len(shuffled)):
                tally[table[row[cut] + column[shuffled[cut]]]] += weights[cut]
        for constraint in range(len(starts) - 1):
            first, last = starts[constraint], starts[constraint + 1]
            own_places, own_amounts, total = places[first:last], amounts[first:last], tally[0] * 0
            for entry in range(len(own_places)):
                total += tally[own_places[entry]] * own_amounts[entry]
            totals[number, constraint] = total
