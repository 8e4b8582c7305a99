"""The trigrams of a tier: as counted in the words, and as a grammar expects them.

Both come as an array whose axes are the tier's symbols and then the word edge. The first axis has
one more place, for nothing before the first edge, so that summing over it gives the bigrams.
"""

import numpy as np
from numpy.typing import NDArray

from lexevo.compiling import jit
from lexevo.maxent.grammar import Floats
from lexevo.phonotactics.strings import Numbers
from lexevo.phonotactics.sums import Sums

Places = NDArray[np.intp]  # Each symbol's place on the tier, or −1. The edge is last in both.


@jit
def observed_trigrams(symbols: NDArray[np.intp], frequencies: Floats, places: Places) -> Floats:
    """`symbols` has the words end to end, each closed by the edge."""
    edge = places[-1]
    counts = np.zeros((edge + 2, edge + 1, edge + 1))
    first, second, word = edge + 1, edge, 0
    for symbol in symbols:
        third = places[symbol]
        if third >= 0:
            counts[first, second, third] += frequencies[word]
            first, second = second, third
        if third == edge:
            first, word = edge + 1, word + 1
    return counts


def expected_trigrams(sums: Sums, places: Places) -> Floats:
    """For one word. The strings must have an arc for each symbol."""
    targets = sums.strings.targets
    following = _odds_by_next_symbol(targets, sums.odds, sums.ahead, places)
    return _join_halves(targets, sums.odds, sums.behind, following, places) / sums.total


@jit
def _odds_by_next_symbol(targets: Numbers, odds: Floats, ahead: Floats, places: Places) -> Floats:
    """The odds `ahead` of each position and state, split by the tier's next symbol."""
    size = places[-1] + 1
    following = np.zeros((len(ahead), len(odds), size))
    for position in range(len(ahead) - 1, -1, -1):
        for state in range(len(odds)):
            following[position, state, -1] = odds[state, -1] if position else 0.0
            for arc in range(len(places) - 1 if position < len(ahead) - 1 else 0):
                chance, target = odds[state, arc], targets[state, arc]
                if places[arc] >= 0:
                    following[position, state, places[arc]] += chance * ahead[position + 1, target]
                else:
                    for third in range(size):
                        following[position, state, third] += (
                            chance * following[position + 1, target, third]
                        )
    return following


@jit
def _join_halves(
    targets: Numbers, odds: Floats, behind: Floats, following: Floats, places: Places
) -> Floats:
    """Carry the odds forward, split by the tier's last symbol, and join them with what follows."""
    states, size = len(odds), places[-1] + 1
    counts = np.zeros((size + 1, size, size))
    counts[size, size - 1] = following[0, 0]
    # Few states can be entered by a given symbol, so paths are gathered by these entrances.
    numbers = np.full((states, size), -1, np.int32)
    entrances = np.zeros(targets.shape, np.uint32)
    entered, by = np.empty((2, states * size), np.uint32)
    count = 0
    for state in range(states):
        for arc in range(len(places) - 1):
            target, second = targets[state, arc], places[arc]
            if second >= 0:
                if numbers[target, second] < 0:
                    numbers[target, second], entered[count], by[count] = count, target, second
                    count += 1
                entrances[state, arc] = numbers[target, second]
    now, then, entering = (
        np.zeros((states, size)),
        np.zeros((states, size)),
        np.zeros((count, size)),
    )
    now[0, -1] = 1
    for position in range(len(behind) - 1):
        then[:], entering[:] = 0, 0
        for state in range(states):
            for first in range(size if behind[position, state] else 0):
                here = now[state, first]
                for arc in range(len(places) - 1 if here else 0):
                    if places[arc] >= 0:
                        entering[entrances[state, arc], first] += here * odds[state, arc]
                    else:
                        then[targets[state, arc], first] += here * odds[state, arc]
        for entrance in range(count):
            target, second = entered[entrance], by[entrance]
            for first in range(size):
                here = entering[entrance, first]
                if here:
                    then[target, second] += here
                    for third in range(size):
                        counts[first, second, third] += (
                            here * following[position + 1, target, third]
                        )
        now, then = then, now
    return counts
