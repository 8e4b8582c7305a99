"""Stochastic gradient ascent on a `SparseTable`, in one kernel for every language.

One learner works at a time, in float32, with a restriction in each vector lane.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from lexevo.compiling import jit, jit_inline, prefetch, signed
from lexevo.maxent.grammar import Floats
from lexevo.maxent.learners.lanes import Rows, aligned_vectors
from lexevo.maxent.learners.proposals import (
    HIGHEST_FLOOR,
    LANES,
    Layout,
    Proposals,
    begin,
    draw_class,
    look,
    new_proposals,
)
from lexevo.maxent.learners.sga_kernel import kept_share
from lexevo.maxent.sparse import ABSENT, BLIND, WITHIN
from lexevo.randomness import Key, below, draw

_LOOK_EVERY = 64
_CLASS_BITS = 24
# Each chunk of the state has these rows in threes, for BLIND, WITHIN and ACROSS.
_WEIGHT, _PLASTICITY, _KEEP, _PULL, _ROWS = range(0, 15, 3)


@intrinsic
def _move_weights(typing, chunk, state, heard, said, switches, under, rises):  # type: ignore[no-untyped-def]
    """Update one chunk of restrictions, and their rises on both sides. `switches` has 1 for the
    word's own side and 0 for the other, the difference at which a weight rests, and its least."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        state, heard, said, switches, under, rises = (
            Rows(context, builder, kind, array, LANES)
            for kind, array in zip(signature.args[1:], values[1:], strict=True)
        )
        chunk, (*sides, at_rest, lower) = values[0], switches.load(4)
        [x], [y], rows = heard.at(chunk).load(1), said.at(chunk).load(1), state.load(_ROWS)
        difference, weights = (y - x).as_floats(), []
        for kind, own in enumerate([difference, *(difference * side for side in sides)]):
            # The decay comes first, since it need not wait for the word that was drawn.
            decayed = rows[kind].times_plus(rows[_KEEP + kind], rows[_PULL + kind])
            moved = own.times_plus(rows[_PLASTICITY + kind], decayed).at_least(lower)
            weights.append(own.differs(at_rest).choose(moved, rows[kind]))
        state.store(weights, whole=True)
        for side in range(2):
            [before] = under.at(chunk, side).load(1)
            rises.at(chunk, side).store([weights[BLIND] - before + weights[WITHIN + side]])

    return types.void(chunk, state, heard, said, switches, under, rises), emit


@jit
def train(
    layout: Layout,
    counts: np.ndarray,
    keys: np.ndarray,
    schedule: Floats,
    prior: Floats,
    decay_always: bool,
    lower: float,
    means: Floats,
    weights: Floats,
) -> None:
    """Move each row of `weights` as one learner does, on that row of `counts` and of `means`.

    `schedule` has β and α for each pass. `prior` has, for each constraint, μ, which `means`
    replaces, σ (∞ to use α) and a factor on the decay.
    """
    proposals, places = new_proposals(layout), layout.places
    state = aligned_vectors(layout.counts.shape[1], signed(_ROWS), signed(LANES))
    switches = aligned_vectors(signed(2), signed(4), signed(LANES))
    for side in range(2):
        for lane in range(LANES):
            switches[side, side, lane], switches[side, 3, lane] = 1, lower
            switches[side, 2, lane] = 0.5 * decay_always
    for row in range(len(counts)):
        words = _listed(layout, counts[row])
        _start(layout, proposals, state, weights[row])
        for turn in range(len(schedule)):
            plasticity, key = schedule[turn, 0], draw(keys[row], turn)
            _set_rates(places, state, plasticity, schedule[turn, 1], prior, means[row], len(words))
            _shuffle(words, draw(key, signed(0)))
            # A weight wanders by about √(2β), and no ceiling under a few times that can hold.
            floor = min(4 * math.sqrt(plasticity), HIGHEST_FLOOR)
            begin(layout, proposals, draw(key, signed(1)), floor, turn == 0)
            _present(layout, proposals, state, switches, words, floor)
        for kind, restriction in np.ndindex(places.shape):
            column = places[kind, restriction]
            if column != ABSENT:
                chunk, lane = divmod(restriction + 1, LANES)
                weights[row, column] = state[chunk, _WEIGHT + kind, lane]


@jit
def _listed(layout: Layout, counts: np.ndarray) -> np.ndarray:
    """Each word as its class, with its tableau in the high bits."""
    total = 0
    for k in range(len(counts)):
        total += counts[k]
    words, filled = np.empty(total, np.uint32), 0
    for tableau in range(len(layout.bounds) - 1):
        for k in range(layout.bounds[tableau], layout.bounds[tableau + 1]):
            for _ in range(counts[k]):
                words[filled] = tableau << _CLASS_BITS | k
                filled += 1
    return words


@jit_inline
def _start(layout: Layout, proposals: Proposals, state: np.ndarray, weights: Floats) -> None:
    for restriction in range(layout.places.shape[1]):
        chunk, lane = divmod(restriction + 1, LANES)
        for kind in range(len(layout.places)):
            column = layout.places[kind, restriction]
            state[chunk, _WEIGHT + kind, lane] = 0.0 if column == ABSENT else weights[column]
        for side in range(2):
            proposals.under[side, restriction + 1] = 0
            total = state[chunk, BLIND, lane] + state[chunk, WITHIN + side, lane]
            proposals.rises[side, restriction + 1] = total


@jit_inline
def _set_rates(
    places: np.ndarray,
    state: np.ndarray,
    plasticity: float,
    decay: float,
    prior: Floats,
    means: Floats,
    words: int,
) -> None:
    for kind in range(len(places)):
        for restriction in range(places.shape[1]):
            column = places[kind, restriction]
            if column != ABSENT:
                own, lane = state[(restriction + 1) // LANES], (restriction + 1) % LANES
                keep = kept_share(plasticity, decay, prior[column], words)
                own[_PLASTICITY + kind, lane], own[_KEEP + kind, lane] = plasticity, keep
                own[_PULL + kind, lane] = (1 - keep) * means[column]


@jit_inline
def _shuffle(words: np.ndarray, key: Key) -> None:
    for i in range(np.uint64(len(words))):
        other = below(draw(key, signed(i)), signed(i) + 1)
        words[i], words[other] = words[other], words[i]


@jit_inline
def _present(
    layout: Layout,
    proposals: Proposals,
    state: np.ndarray,
    switches: np.ndarray,
    words: np.ndarray,
    floor: float,
) -> None:
    counts, mask = layout.counts, np.uint32(2**_CLASS_BITS - 1)
    for i in range(np.uint64(len(words))):
        ahead = np.uint32(words[min(i + np.uint64(8), np.uint64(len(words) - 1))] & mask)
        prefetch(counts, (ahead, np.uint32(0), np.uint32(0)))  # type: ignore[call-arg]
        heard = np.uint32(words[i] & mask)
        side = signed(heard < layout.across)
        said = draw_class(layout, proposals, signed(words[i] >> _CLASS_BITS), side, floor)
        x, y, own = counts[heard], counts[np.uint64(said)], switches[np.uint64(side)]
        for chunk in range(np.uint64(len(state))):
            _move_weights(chunk, state[chunk], x, y, own, proposals.under, proposals.rises)  # type: ignore[call-arg]
        if i % np.uint64(_LOOK_EVERY) == 0:
            look(layout, proposals)
