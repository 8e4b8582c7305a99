"""Stochastic gradient ascent, with one learner in each vector lane.

The kernel is compiled for the table at hand, so a zero in the table costs nothing. It works in
float32, with weights in bits (base 2) to spare a multiplication in every exponential.
"""

import hashlib
import json
import math
import operator
from collections.abc import Callable, Sequence
from functools import cache, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lexevo.compiling import jit, jit_inline, signed
from lexevo.maxent.learners.lanes import (
    BITS,
    FLOAT,
    Lanes,
    Rows,
    State,
    aligned_vectors,
    in_pairs,
    repeat,
)
from lexevo.randomness import Key, draw

_BITS_PER_NAT = 1 / math.log(2)
# On [-1/2, 1/2], 2^−f is in proportion to the product of these f² + af + b, to within 3e-6.
_HALVING_FACTORS = ((-0.7988616, 13.0946812), (-5.0441129, 7.9797298))
_EXPONENT_OF_ONE = 127
# Adding this rounds a float32 of size under 2²² to a whole number, and leaves that in the low bits
# as a float's exponent.
_ROUNDER = 1.5 * 2**23 + _EXPONENT_OF_ONE
# Below this score, odds fit in float32 as they are, and need no scaling to the best class.
SMALL_SCORE = 70
_MOST_VECTORS = 8


class Rule(NamedTuple):
    """What a kernel is compiled for. A vector that is `alone` keeps its state in registers."""

    violations: Sequence[Sequence[float]]
    masses: Sequence[float]
    decay_always: bool
    nonnegative: bool
    has_means: bool
    one_decay: bool
    small_scores: bool
    lanes: int
    alone: bool


def _next_uniform(generator: list[Lanes]) -> tuple[Lanes, list[Lanes]]:
    """One step of xoshiro128+: a number in (0, 1), and the generator's next state."""
    a, b, c, d = generator
    one_to_two = (((a + d) >> 9) | 0x3F800000).view(FLOAT)
    c, d = c ^ a, d ^ b
    return one_to_two - (1 - 2**-24), [a ^ d, b ^ c, c ^ (b << 9), d.rotate_left(11)]


def _cost(row: Sequence[float], rarity: float, weights: list[Lanes]) -> Lanes:
    terms = [weight * count for weight, count in zip(weights, row, strict=True) if count]
    if rarity or not terms:
        terms.insert(0, weights[0].constant(rarity))
    return in_pairs(operator.add, terms)


def _cumulative_odds(rule: Rule, weights: list[Lanes]) -> list[Lanes]:
    """Running sums over the classes of mass × 2^−score, on a scale that cannot overflow."""
    costs = {
        index: _cost(row, math.log2(max(rule.masses) / mass), weights)
        for index, (row, mass) in enumerate(zip(rule.violations, rule.masses, strict=True))
        if mass
    }
    rounded = {index: cost.constant(_ROUNDER) - cost for index, cost in costs.items()}
    exponents = {index: whole.view(BITS) for index, whole in rounded.items()}
    if not rule.small_scores:
        negligible = in_pairs(Lanes.at_least, list(rounded.values())) - _EXPONENT_OF_ONE
        for index, whole in rounded.items():
            exponents[index] = whole.at_least(negligible).view(BITS) - negligible.view(BITS)
    sums = [weights[0].constant(-0.0)]
    for index in range(len(rule.masses)):
        if index not in costs:
            sums.append(sums[-1])
            continue
        rest = costs[index] + (rounded[index] - _ROUNDER)
        first, second = ((rest + a).times_plus(rest, b) for a, b in _HALVING_FACTORS)
        scale = (exponents[index] << 23).view(FLOAT)
        # Scaling is exact, so both give the same bits: one sooner, one in fewer instructions.
        if rule.alone:
            sums.append(sums[-1] + first * scale * second)
        else:
            sums.append((first * second).times_plus(scale, sums[-1]))
    return sums[1:]


def _draw_class(cumulative: list[Lanes], chance: Lanes) -> list[Lanes]:
    """For each class but the last, whether the class drawn is that one or an earlier one."""
    point = chance * cumulative[-1]
    return [point < bound for bound in cumulative[:-1]]


def _gradient_step(
    column: Sequence[float], heard: list[Lanes], said: list[Lanes], plasticity: Lanes
) -> tuple[Lanes, Lanes]:
    """Where the two words differ on a constraint, and there plasticity × that difference."""
    changes = [index for index, (a, b) in enumerate(pairwise(column)) if a != b]
    if not changes:
        return plasticity < 0, plasticity
    if len(set(column)) == 2:
        # With two values, the parity of the changes passed says which one a word has.
        gap = plasticity * (column[changes[-1]] - column[-1])
        heard_other = reduce(operator.xor, (heard[index] for index in changes))
        differ = reduce(operator.xor, (heard[index] ^ said[index] for index in changes))
        return differ, heard_other.choose(-gap, gap)

    def violations(word: list[Lanes]) -> Lanes:
        count = plasticity.constant(column[-1])
        for index in reversed(changes):
            count = word[index].choose(count.constant(column[index]), count)
        return count

    difference = violations(said) - violations(heard)
    return difference.differs(0), difference * plasticity


def _learn_one_word(rule: Rule, rates: list[Lanes], left: Lanes, state: State) -> State:
    """Of the words `left`, `unheard` has the running sums over all classes but the last."""
    (plasticity, *keeps), (pulls, weights, unheard, generator) = rates, state
    # Drawing from the words not yet heard is the same as reading through a shuffled list.
    chance, generator = _next_uniform(generator)
    heard = _draw_class([*unheard, left], chance)
    fewer = [drawn.choose(own - 1, own) for drawn, own in zip(heard, unheard, strict=True)]
    chance, generator = _next_uniform(generator)
    said = _draw_class(_cumulative_odds(rule, weights), chance)
    updated = []
    for index, weight in enumerate(weights):
        column = [row[index] for row in rule.violations]
        differ, change = _gradient_step(column, heard, said, plasticity)
        pull = pulls[index] if rule.has_means else weight.constant(-0.0)
        keep = keeps[0 if rule.one_decay else index]
        unmoved = weight.times_plus(keep, pull) if rule.decay_always else weight
        weight = differ.choose(weight.times_plus(keep, change + pull), unmoved)
        updated.append(weight.at_least(0) if rule.nonnegative else weight)
    return [pulls, updated, fewer, generator]


@intrinsic(prefer_literal=True)
def _present(  # type: ignore[no-untyped-def]
    typing, rule_text, words, vectors, rates, pulls, weights, unheard, generator
):
    """Present every word once, in random order, to the learners of the first `vectors`."""
    rule = Rule(*json.loads(rule_text.literal_value))
    size = len(rule.violations[0])
    sizes = size, size, len(rule.masses), 4

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _, words, vectors, *arrays = values
        kinds = zip(signature.args[3:], arrays, strict=True)
        shared, *whole = (Rows(context, builder, kind, array, rule.lanes) for kind, array in kinds)
        rates = shared.load(1 + size)

        def rows_of(vector: Any) -> list[Rows]:
            places = (builder.mul(vector, vector.type(count)) for count in sizes)
            return [rows.at(place) for rows, place in zip(whole, places, strict=True)]

        def load(own: list[Rows]) -> State:
            pulls, weights, counts, generator = map(Rows.load, own, sizes)
            return [pulls, weights, counts[:-1], generator]

        def store(own: list[Rows], state: State) -> None:
            for rows, learned in zip(own[1:], state[1:], strict=True):
                rows.store(learned)

        def learn(heard: Any, state: State) -> State:
            left = rates[0].filled(builder.sitofp(builder.sub(words, heard), FLOAT))
            return _learn_one_word(rule, rates, left, state)

        if rule.alone:
            own = rows_of(vectors.type(0))
            store(own, repeat(builder, words, learn, load(own)))
            return
        # Each word waits for the one before. Vectors take turns, so that their waits overlap.
        with cgutils.for_range(builder, words) as word, cgutils.for_range(builder, vectors) as turn:
            own = rows_of(turn.index)
            store(own, learn(word.index, load(own)))

    return types.void(rule_text, words, vectors, rates, pulls, weights, unheard, generator), emit


@jit_inline
def _alike_from(counts: np.ndarray, first: int, most: int) -> tuple[int, int]:
    """How many learners from `first` on hear equally many words, and how many words those are."""
    seated, words = 0, -1
    while seated < most and first + seated < len(counts):
        total = 0
        for index in range(counts.shape[1]):
            total += counts[first + seated, index]
        if seated and total != words:
            break
        seated, words = seated + 1, total
    return seated, words


@jit_inline
def _seat(
    counts: np.ndarray,
    key: Key,
    lane: int,
    cumulative: np.ndarray,
    generator: np.ndarray,
    anew: bool,
) -> None:
    """Give a lane its words for a pass and, `anew`, its generator."""
    total = 0
    for index in range(len(counts)):
        total += counts[index]
        cumulative[index, lane] = total
    for part in range(4 * anew):
        generator[part, lane] = draw(key, part) >> np.uint64(32)


@jit_inline
def kept_share(plasticity: float, decay: float, prior: np.ndarray, words: int) -> np.float32:
    """What a step's decay leaves of a weight, given its constraint's row of the `prior`."""
    own_decay = plasticity / (2 * prior[1] ** 2 * words) if prior[1] < np.inf else decay
    return np.float32(1 - own_decay * prior[2])


@cache
def kernel(rule: Rule) -> Callable[..., float]:
    """`train(counts, keys, schedule, prior, means, out)`, which returns the largest weight's size.

    `schedule` has β and α for each pass. `prior` has μ, σ (∞ to use α) and a factor on the decay
    for each constraint. Unless `means` is empty, it has each learner's first weights, which also
    take the place of μ. A learner's weights depend only on its own counts and key.
    """
    rule_text, lanes, most = json.dumps(rule), rule.lanes, 1 if rule.alone else _MOST_VECTORS

    def train(
        counts: np.ndarray,
        keys: np.ndarray,
        schedule: np.ndarray,
        prior: np.ndarray,
        means: np.ndarray,
        out: np.ndarray,
    ) -> float:
        size, classes, room, width = len(prior), counts.shape[1], signed(most), signed(lanes)
        rates = aligned_vectors(signed(1), 1 + size, width)
        pulls, weights = aligned_vectors(room, size, width), aligned_vectors(room, size, width)
        unheard = aligned_vectors(room, classes, width)
        generator = aligned_vectors(room, signed(4), width).view(np.uint32)
        first, largest = signed(0), 0.0
        while first < len(keys):
            seated, words = _alike_from(counts, first, most * lanes)
            vectors = (seated + lanes - 1) // lanes
            for turn in range(len(schedule)):
                for place in range(vectors * lanes):
                    # Spare lanes repeat the last learner.
                    vector, lane, row = (
                        place // lanes,
                        place % lanes,
                        first + min(place, seated - 1),
                    )
                    rates[0, 0, lane] = schedule[turn, 0] * _BITS_PER_NAT
                    _seat(
                        counts[row], keys[row], lane, unheard[vector], generator[vector], turn == 0
                    )
                    for j in range(size):
                        keep = kept_share(schedule[turn, 0], schedule[turn, 1], prior[j], words)
                        mean = means[row, j] if len(means) else prior[j, 0]
                        rates[0, 1 + j, lane] = keep
                        pulls[vector, j, lane] = (1 - keep) * mean * _BITS_PER_NAT
                        if turn == 0:
                            weights[vector, j, lane] = mean * _BITS_PER_NAT if len(means) else 0
                _present(rule_text, words, vectors, rates, pulls, weights, unheard, generator)  # type: ignore[call-arg]
            for place in range(seated):
                for j in range(size):
                    weight = weights[place // lanes, j, place % lanes] / _BITS_PER_NAT
                    out[first + place, j] = weight
                    largest = max(largest, abs(weight)) if math.isfinite(weight) else math.inf
            first += seated
        return largest

    # A cache file of its own, so that processes compiling different tables cannot swap them.
    train.__qualname__ = f"train_{hashlib.sha256(rule_text.encode()).hexdigest()[:16]}"
    return jit(train)
