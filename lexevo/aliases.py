"""Alias tables, to draw from any distribution in constant time."""

import numpy as np

from lexevo.compiling import jit, jit_inline
from lexevo.randomness import Key, below

EVEN = np.empty((0, 2), np.uint32)


def alias_table(chances: np.ndarray, starts: np.ndarray | None = None) -> np.ndarray:
    """Walker's alias table for each stretch between `starts`. It is empty if all are equal."""
    if (chances == chances[0:1]).all():
        return EVEN
    aliases = np.empty((len(chances), 2), np.uint32)
    starts = np.array([0, len(chances)]) if starts is None else starts
    fill_aliases(chances.astype(np.float64), starts, np.empty(len(chances), np.int64), aliases)
    return aliases


@jit
def fill_aliases(
    chances: np.ndarray, starts: np.ndarray, queue: np.ndarray, aliases: np.ndarray
) -> None:
    """`alias_table`, into `aliases`. It overwrites `chances`."""
    for stretch in range(len(starts) - 1):
        start, stop, total = starts[stretch], starts[stretch + 1], 0.0
        for i in range(start, stop):
            total += chances[i]
        # Entries under the mean stack up from the front of the queue, the rest from the back.
        under, over = start, stop
        for i in range(start, stop):
            chances[i] = chances[i] / total * (stop - start)
            aliases[i, 0], aliases[i, 1] = 0, i
            if chances[i] < 1:
                queue[under] = i
                under += 1
            else:
                over -= 1
                queue[over] = i
        while under > start and over < stop:
            poor, rich = queue[under - 1], queue[over]
            aliases[poor, 0], aliases[poor, 1] = int(chances[poor] * 2.0**32), rich
            chances[rich] -= 1 - chances[poor]
            if chances[rich] < 1:
                queue[under - 1] = rich
                over += 1
            else:
                under -= 1


@jit_inline
def pick(aliases: np.ndarray, start: int, count: int, bits: Key) -> np.uint32:
    """One of `count` entries of an alias table, from `start` on."""
    choice = np.uint32(np.uint64(start) + below(bits, count))
    if len(aliases) == 0:
        return choice
    unused_bits = np.uint32((bits * np.uint64(count)) >> np.uint64(32))
    # Arithmetic, because a branch on a coin toss is mispredicted half the time.
    keeps = (np.uint64(unused_bits) - np.uint64(aliases[choice, 0])) >> np.uint64(32)
    return np.uint32(aliases[choice, 1] ^ ((aliases[choice, 1] ^ choice) & keeps))
