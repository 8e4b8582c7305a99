"""Draws from a grammar that changes after every word, among classes too many to sum over each time.

Classes are proposed from an alias table of a recent grammar, and accepted in proportion to how much
likelier they have since become, against a ceiling. Where a class is above the ceiling, a Metropolis
step repeats it as often as makes up the difference (Tierney 1994, section 2.3.4). The ceiling is
kept so high that such repeats are about 3 draws in 1,000, or fewer.
"""

import math
from typing import NamedTuple

import numpy as np

from lexevo.aliases import fill_aliases, pick
from lexevo.arithmetic import eight_summed, exponential_variate, exponentiate, summed
from lexevo.compiling import jit, jit_inline, signed
from lexevo.maxent.grammar import Floats
from lexevo.maxent.learners.lanes import aligned_vectors
from lexevo.maxent.sparse import SparseTable, in_eights
from lexevo.randomness import Key, draw, uniform

LANES = 16
HIGHEST_FLOOR = 3.0
_REPEATS, _ADJUSTMENT = 0.003, 0.2
_AT_ONCE = 256
# A restriction whose weight has fallen this far is proposed too seldom.
_LARGEST_FALL = 3.0
# For each tableau: the `next` proposal in its batch, how many were `used` under its alias table and
# how many may be, the `looks` that were added to the sums of weights, the `last` class drawn, and
# the `draws` from this batch.
_SOURCE = np.dtype(
    [(name, np.int64) for name in ("next", "used", "allowed", "looks", "last", "draws")]
    + [("position", np.int64), ("key", np.uint64), ("ceiling", np.float32)],
    align=True,
)


class Layout(NamedTuple):
    """A table's arrays. Restrictions stand at the numbers of their marks, in chunks of `LANES`.

    `marks` come in eights, and `counts` has each class's violations.
    `owners` gives a restriction's tableau on each *side*,
    which is 0 within morphemes and 1 across the boundary.
    """

    marks: np.ndarray
    counts: np.ndarray
    log_masses: Floats
    bounds: np.ndarray
    across: int
    places: np.ndarray
    owners: np.ndarray


def layout_of(table: SparseTable) -> Layout:
    size = len(table.restrictions)
    width = (size // LANES + 1) * LANES
    counts, owners = np.zeros((len(table.marks), width), np.int8), np.full((2, width), -1)
    counts[:, 1 : size + 1] = table.restriction_counts.astype(np.int8).toarray()
    owners[0, 1 : size + 1] = table.tier_of + bool(table.across)
    owners[1, 1 : size + 1] = 0 if table.across else -1
    chunks = counts.reshape(len(counts), -1, LANES)
    return Layout(
        in_eights(table.marks),
        chunks,
        table.log_masses,
        table.bounds,
        table.across,
        table.places,
        owners,
    )


class Proposals(NamedTuple):
    """`under` has the weight of each side and restriction in its alias table, and `rises` what
    that weight has gained since. The learner keeps `rises` up to date."""

    sources: np.ndarray
    under: np.ndarray
    rises: np.ndarray
    sums: Floats
    classes: np.ndarray
    marks: np.ndarray
    allowances: np.ndarray
    aliases: np.ndarray
    odds: Floats
    queue: np.ndarray


@jit
def new_proposals(layout: Layout) -> Proposals:
    tableaux, classes, shape = len(layout.bounds) - 1, len(layout.marks), layout.owners.shape
    return Proposals(
        np.zeros(tableaux, _SOURCE),
        aligned_vectors(signed(1), shape[0], shape[1])[0],
        aligned_vectors(signed(1), shape[0], shape[1])[0],
        np.zeros(shape),
        np.zeros(tableaux * _AT_ONCE, np.uint32),
        np.zeros(tableaux * _AT_ONCE, np.uint64),
        np.zeros(tableaux * _AT_ONCE, np.float32),
        np.zeros((classes, 2), np.uint32),
        np.zeros(classes),
        np.zeros(classes, np.int64),
    )


@jit_inline
def begin(layout: Layout, proposals: Proposals, key: Key, ceiling: float, anew: bool) -> None:
    """Start a pass under this ceiling. `anew`, forget the learner who came before."""
    for tableau in range(len(proposals.sources)):
        source = proposals.sources[tableau]
        source.key, source.position = draw(key, tableau), 0
        source.ceiling, source.draws = ceiling, 0
        if anew:
            source.last, source.looks, source.allowed = layout.bounds[tableau], 0, 0
        _tabulate(layout, proposals, tableau)


@jit
def _tabulate(layout: Layout, proposals: Proposals, tableau: int) -> None:
    """Make the alias table of the mean weights since the last one, or else of the present ones."""
    source, start, stop = (
        proposals.sources[tableau],
        layout.bounds[tableau],
        layout.bounds[tableau + 1],
    )
    side = signed(start < layout.across)
    under, rises, sums = proposals.under[side], proposals.rises[side], proposals.sums[side]
    for mark in range(len(under)):
        if layout.owners[side, mark] == tableau:
            shift = sums[mark] / source.looks if source.looks else rises[mark]
            under[mark], rises[mark], sums[mark] = under[mark] + shift, rises[mark] - shift, 0
    for k in range(np.uint64(start), np.uint64(stop)):
        proposals.odds[k] = layout.log_masses[k] - summed(under, layout.marks[k])
    exponentiate(proposals.odds[start:stop])
    bounds = layout.bounds[tableau : tableau + 2]
    fill_aliases(proposals.odds, bounds, proposals.queue, proposals.aliases)
    # Tables last ever longer, as the weights settle, so making them is little of the work.
    size = stop - start + _AT_ONCE
    source.allowed = min(max(2 * size, 4 * source.allowed), 32 * size)
    source.ceiling = source.ceiling if source.looks else min(source.ceiling, HIGHEST_FLOOR)
    source.next, source.used, source.looks = (tableau + 1) * _AT_ONCE, 0, 0


@jit_inline
def look(layout: Layout, proposals: Proposals) -> None:
    """Add the present weights to their means, and replace a table that they have left behind."""
    lowest = np.float32(0)
    for side in range(2):
        rises, sums = proposals.rises[side], proposals.sums[side]
        for mark in range(len(rises)):
            sums[mark] += rises[mark]
            lowest = min(lowest, rises[mark])
    for tableau in range(len(proposals.sources)):
        proposals.sources[tableau].looks += 1
    for side in range(2 if lowest < -_LARGEST_FALL else 0):
        for mark in range(layout.owners.shape[1]):
            if proposals.rises[side, mark] < -_LARGEST_FALL and layout.owners[side, mark] >= 0:
                proposals.sources[layout.owners[side, mark]].looks = 0
                _tabulate(layout, proposals, layout.owners[side, mark])


@jit
def _refill(layout: Layout, proposals: Proposals, tableau: int, floor: float) -> None:
    source = proposals.sources[tableau]
    if source.used >= source.allowed:
        _tabulate(layout, proposals, tableau)
    batch = slice(source.next - _AT_ONCE, source.next)
    start, size = layout.bounds[tableau], layout.bounds[tableau + 1] - layout.bounds[tableau]
    classes, marks = proposals.classes[batch], proposals.marks[batch]
    allowances, key, position = proposals.allowances[batch], source.key, source.position
    # In loops of their own, these are computed several at a time, and without branches.
    for i in range(_AT_ONCE):
        allowances[i] = exponential_variate(np.uint32(draw(key, position + i)))
    for i in range(_AT_ONCE):
        marks[i] = draw(key, position + _AT_ONCE + i)
    for i in range(_AT_ONCE):
        classes[i] = pick(proposals.aliases, start, size, marks[i])
    for i in range(_AT_ONCE):
        marks[i] = layout.marks[classes[i], 0]
    source.ceiling = max(floor, source.ceiling - _ADJUSTMENT * _REPEATS * source.draws)
    source.next, source.draws = batch.start, 0
    source.used, source.position = source.used + _AT_ONCE, position + 2 * _AT_ONCE


@jit_inline
def draw_class(layout: Layout, proposals: Proposals, tableau: int, side: int, floor: float) -> int:
    """A class from the present grammar. The ceiling, a log ratio, never sinks below `floor`."""
    source, rises = proposals.sources[np.uint64(tableau)], proposals.rises[np.uint64(side)]
    i, ceiling, end = np.uint64(source.next), source.ceiling, np.uint64((tableau + 1) * _AT_ONCE)
    while True:
        if i == end:
            source.next = i
            _refill(layout, proposals, tableau, floor)
            i, ceiling = np.uint64(source.next), source.ceiling
        rise = eight_summed(rises, proposals.marks[i])
        if proposals.marks[i] >> np.uint64(56):
            rise = summed(rises, layout.marks[proposals.classes[i]])
        if rise < proposals.allowances[i] - ceiling:
            break
        i += np.uint64(1)
    drawn, over = signed(proposals.classes[i]), -rise - ceiling
    source.next, source.draws = i + np.uint64(1), source.draws + 1
    if over > 0:
        source.ceiling += _ADJUSTMENT * min(over, 1.0)
    last_over = -summed(rises, layout.marks[np.uint64(source.last)]) - ceiling
    if last_over > 0:
        source.position += 1
        if uniform(draw(source.key, source.position - 1)) > math.exp(max(over, 0) - last_over):
            drawn = source.last
    source.last = drawn
    return drawn
