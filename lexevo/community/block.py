"""One community's state as compiled code sees it. A batch of replicates is a list of blocks."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba.typed import List

from lexevo.compiling import jit, jit_inline, signed
from lexevo.languages.language import Language

FACTS = np.dtype(
    [
        ("size", np.int64),
        ("generation", np.int64),
        ("class_bits", np.int64),
        ("tally_width", np.int64),
        ("aptness", np.float64),
        ("obsolescence", np.float64),
        ("coinages", np.float64),
        ("coinages_done", np.int64),
        ("logged_words", np.int64),
        # Keys of the aptness of starting words, and of those coined from now on.
        ("first_salt", np.uint32),
        ("salt", np.uint32),
        ("class_mask", np.uint32),
        ("has_meaning", np.bool_),
        ("coins_from_lexicon", np.bool_),
        # Whether no rule can change a weight between coinage and the last encounter. If so, all
        # scores are worked out once, and contests look them up.
        ("grammars_hold_still", np.bool_),
        ("scores_tabulated", np.bool_),
        ("classes_counted", np.bool_),
        ("dates_crowded", np.bool_),
    ],
    align=True,
)
CLASS_FACTS = np.dtype(
    [
        ("chance", np.float64),
        ("cumulative_chance", np.float64),
        ("compound", np.bool_),
        ("violates", np.bool_),
    ],
    align=True,
)

# A shorter row of words is read sooner than a branch around it is mispredicted.
_LONG_ROW = 100

MERIT = np.dtype([("code_plus_one", np.int64), ("merit", np.float64)])


@lru_cache(32)
def class_facts(language: Language) -> np.ndarray:
    classes, cumulative = np.zeros(len(language.counts), CLASS_FACTS), language.chance.cumsum()
    classes["chance"], classes["cumulative_chance"] = language.chance, cumulative / cumulative[-1]
    classes["compound"], classes["violates"] = language.compound, language.violates
    return classes


class Block(NamedTuple):
    """Views of a community's arrays. Only the first `facts[0].size` speakers are present.

    The first five are declared in `columns`, and the next two belong to `coining_dates`.
    `word_log` takes a row for each new word, unless it is empty. `coiners` is an alias table over
    speakers, which is empty if all coin alike. `merits` remembers the merit of each concept's
    recent words. `agreed` marks concepts for which all are known to hold one word. A whole
    phonology has `marks` in place of `violations`, and no `class_counts`.
    """

    traits: np.ndarray
    words: np.ndarray
    weights: np.ndarray
    scores: np.ndarray
    class_counts: np.ndarray
    latest: np.ndarray
    dates: np.ndarray
    word_log: np.ndarray
    coiners: np.ndarray
    merits: np.ndarray
    agreed: np.ndarray
    stocks: np.ndarray
    violations: np.ndarray
    marks: np.ndarray
    classes: np.ndarray
    facts: np.ndarray


Blocks = Sequence[Block]


def listed(blocks: Sequence[Block]) -> Blocks:
    """The blocks as a list that kernels take. Numba's own methods would compile in each process."""
    together = _list_of(blocks[0])
    for block in blocks[1:]:
        _append(together, block)
    return together


@jit
def _list_of(block: Block) -> Any:
    blocks = List()
    blocks.append(block)
    return blocks


@jit
def _append(blocks: Any, block: Block) -> None:
    blocks.append(block)


@jit_inline
def class_of(block: Block, code: int) -> int:
    return signed(np.uint32(code) & block.facts[0].class_mask)


@jit_inline
def put_word(block: Block, speaker: int, concept: int, code: int) -> None:
    """The one way in which compiled code changes a word, so that no count goes stale."""
    block.words[concept, speaker] = code
    block.agreed[np.uint64(concept)] = False
    # Threads share this flag, and would slow each other down by writing it each time.
    if block.facts[0].classes_counted:
        block.facts[0].classes_counted = False


@jit_inline
def count_classes(block: Block, start: int, stop: int) -> None:
    """Fill in `class_counts` for the speakers between these positions."""
    words, counts = block.words, block.class_counts
    if not len(counts):
        return
    mask, first, last = np.uint32(class_of(block, -1)), np.uint64(start), np.uint64(stop)
    for speaker in range(first, last):
        for number in range(len(counts)):
            counts[number, speaker] = 0
    # One class takes whatever the others leave, which halves the work for the paper's language.
    remainder = len(counts) - 1
    while not block.classes[remainder].compound:
        remainder -= 1
    for number in range(remainder):
        if block.classes[number].compound:
            _count_class(block, mask, np.uint32(number), first, last, counts[number])
    for speaker in range(first, last):
        left = len(words)
        for number in range(remainder):
            left -= counts[number, speaker]
        counts[remainder, speaker] = left


@jit_inline
def _count_class(
    block: Block, mask: Any, wanted: Any, first: Any, last: Any, totals: np.ndarray
) -> None:
    words, shared = block.words, 0
    if last - first < 16:
        for speaker in range(first, last):
            total = np.int32(0)
            for concept in range(len(words)):
                total = np.int32(total + (np.uint32(words[concept, speaker] & mask) == wanted))
            totals[speaker] = total
        return
    for concept in range(len(words)):
        row = words[concept]
        if last - first > _LONG_ROW and block.agreed[concept]:
            shared += np.uint32(row[first] & mask) == wanted
            continue
        for speaker in range(first, last):
            totals[speaker] += np.int32(np.uint32(row[speaker] & mask) == wanted)
    for speaker in range(first, last):
        totals[speaker] += shared
