"""Count the words that the children of a whole phonology learn from."""

import numpy as np

from lexevo.community.block import Block, class_of
from lexevo.community.population import Population
from lexevo.compiling import jit_inline
from lexevo.threads import in_shares


def count_words(population: Population, speakers: np.ndarray, threads: int) -> np.ndarray:
    """Each speaker's class counts, monomorphemes included. It also notes the rate taught."""
    block = population.block
    counts = np.empty((len(speakers), len(block.classes)), np.int64)

    def work(start: int, stop: int) -> None:
        _count_words(block, speakers[start:stop], counts[start:stop])

    cost = len(speakers) * (len(block.words) + len(block.classes))
    in_shares(work, len(speakers), threads=threads, nanoseconds=cost)
    return counts


@jit_inline
def _count_words(block: Block, speakers: np.ndarray, counts: np.ndarray) -> None:
    # Neighbours' words share a line of the cache, so several are counted at once.
    for first in range(0, len(speakers), 16):
        some = speakers[first : first + 16]
        for i in range(len(some)):
            stock, own = block.stocks[block.traits[some[i]].stock], counts[first + i]
            for number in range(len(own)):
                own[number] = stock[number]
        for concept in range(len(block.words)):
            for i in range(np.uint64(len(some))):
                held = np.uint64(class_of(block, block.words[concept, np.uint64(some[i])]))
                counts[np.uint64(first) + i, held] += 1
        for i in range(len(some)):
            violating = 0
            for number in range(len(block.classes)):
                facts = block.classes[number]
                violating += counts[first + i, number] * (facts.compound & facts.violates)
            block.traits[some[i]].taught_rate = violating / len(block.words)
