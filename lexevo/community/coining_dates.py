"""When each living word was coined, and how apt it is.

A word is 32 bits: a serial number among its concept's words, then its class. Serial 0 is a word of
the starting lexicon. Serials only rise, so a concept needs one entry for each generation in which
one of its living words was coined: the first serial, the generation, and a salt from the seed.
Aptness is a hash of the word and its salt. Entries are dropped once their words are dead.
"""

import math

import numpy as np

from lexevo.community.block import Block, Blocks
from lexevo.compiling import jit, jit_inline, signed
from lexevo.randomness import draw, uniform

FIRST_SERIAL, GENERATION, SALT = range(3)
# For each concept: its last serial, its number of entries, and 1 + the last entry's generation.
LATEST = np.dtype([("serial", np.uint32), ("entries", np.uint32), ("dated_until", np.int32)])
FORGET_EVERY = 4
# Room for an entry in each generation until then, and for `note_date` to write one that it drops.
FREE_ENTRIES = FORGET_EVERY + 1
NO_WORDS = np.empty(0, np.int64)


@jit_inline
def _entry(dates: np.ndarray, latest: np.ndarray, concept: int, serial: int) -> int:
    """The last entry that starts at or before this serial, or −1."""
    low, high = signed(0), signed(latest[concept].entries)
    while low < high:
        middle = (low + high) >> 1
        if dates[concept, middle, FIRST_SERIAL] <= serial:
            low = middle + 1
        else:
            high = middle
    return low - 1


@jit_inline
def date_of(block: Block, concept: int, code: int) -> tuple[int, int]:
    """A living word's generation of birth and its salt."""
    entry = _entry(block.dates, block.latest, concept, code >> block.facts[0].class_bits)
    if entry < 0:
        return signed(0), signed(block.facts[0].first_salt)
    dates = block.dates
    return signed(dates[concept, entry, GENERATION]), signed(dates[concept, entry, SALT])


@jit
def gumbel(concept: int, code: int, salt: int) -> float:
    """A word's standard Gumbel draw."""
    bits = draw(draw(np.uint64(salt), concept), code)
    return -math.log(-math.log(uniform(bits) + 2.0**-54 * (bits < np.uint64(2**63))))


@jit_inline
def merit(block: Block, concept: int, code: int, born: int, salt: int) -> float:
    """What meaning and youth take off a word's score, apart from a term that all words share."""
    facts = block.facts[0]
    return facts.aptness * gumbel(concept, code, salt) + facts.obsolescence * born


@jit_inline
def note_date(block: Block, concept: int, kept: bool) -> None:
    """Date the concept's last word, if it is `kept`. This has no branch on that coin toss."""
    latest, facts = block.latest[concept], block.facts[0]
    entry = block.dates[concept, latest.entries]
    entry[FIRST_SERIAL], entry[GENERATION], entry[SALT] = (
        latest.serial,
        facts.generation,
        facts.salt,
    )
    is_new = kept & (latest.dated_until <= facts.generation)
    latest.entries += is_new
    latest.dated_until = max(latest.dated_until, is_new * (facts.generation + 1))


@jit
def forget_dead_words(blocks: Blocks, kept: np.ndarray) -> bool:
    """Make room in each concept that has few free entries. True if some block needs a wider table.

    `kept` has the sorted keys (concept << 32 | code) of words that live outside any lexicon.
    """
    crowded = False
    for index in range(len(blocks)):
        block = blocks[index]
        latest, most = block.latest, block.dates.shape[1] - FREE_ENTRIES
        for concept in range(len(latest) * (block.facts[0].generation % FORGET_EVERY == 0)):
            if latest[concept].entries > most:
                _drop_dead_entries(block, concept, kept)
                block.facts[0].dates_crowded |= 3 * latest[concept].entries > 2 * most
        crowded |= block.facts[0].dates_crowded
    return crowded


@jit_inline
def _drop_dead_entries(block: Block, concept: int, kept: np.ndarray) -> None:
    row, entries, previous = block.words[concept], block.dates[concept], signed(-1)
    for speaker in range(block.facts[0].size):
        if row[speaker] != previous:
            previous = signed(row[speaker])
            _mark_living(block, concept, previous)
    low, high = signed(0), len(kept)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if kept[middle] >> 32 < concept else (low, middle)
    while low < len(kept) and kept[low] >> 32 == concept:
        _mark_living(block, concept, kept[low] & 0xFFFFFFFF)
        low += 1
    count = 0
    for entry in range(block.latest[concept].entries):
        living = entries[entry, GENERATION] >> 31
        entries[count, FIRST_SERIAL] = entries[entry, FIRST_SERIAL]
        entries[count, GENERATION] = entries[entry, GENERATION] & 0x7FFFFFFF
        entries[count, SALT] = entries[entry, SALT]
        count += signed(living)
    block.latest[concept].entries = count


@jit_inline
def _mark_living(block: Block, concept: int, code: int) -> None:
    """No generation reaches the top bit, so it can carry the mark."""
    entry = _entry(block.dates, block.latest, concept, code >> block.facts[0].class_bits)
    if entry >= 0:
        block.dates[concept, entry, GENERATION] |= 1 << 31


@jit
def dates_of(block: Block, keys: np.ndarray) -> np.ndarray:
    """A row of generation and salt for each key (concept << 32 | code) of a living word."""
    found = np.empty((len(keys), 2), np.int64)
    for i in range(len(keys)):
        found[i, 0], found[i, 1] = date_of(block, keys[i] >> 32, keys[i] & 0xFFFFFFFF)
    return found


@jit
def gumbels(keys: np.ndarray, salts: np.ndarray) -> np.ndarray:
    draws = np.empty(len(keys))
    for i in range(len(keys)):
        draws[i] = gumbel(keys[i] >> 32, keys[i] & 0xFFFFFFFF, salts[i])
    return draws


class CoiningDates:
    STORED = ("latest", "dates")

    def __init__(self, concepts: int) -> None:
        self.latest = np.zeros(concepts, LATEST)
        self.dates = np.zeros((concepts, 12, 3), np.uint32)

    @property
    def serials(self) -> np.ndarray:
        """The last serial number used for each concept."""
        return self.latest["serial"]

    def free_entries(self) -> np.ndarray:
        return self.dates.shape[1] - self.latest["entries"].astype(int)

    def insert(self, concept: int, serial: int, born: int, salt: int) -> None:
        """Date again a word that had died. The table must have room."""
        entries, count = self.dates[concept], self.latest["entries"][concept]
        place = _entry(self.dates, self.latest, concept, serial) + 1
        entries[place + 1 : count + 1] = entries[place:count].copy()
        entries[place] = serial, born, salt
        self.latest["entries"][concept] += 1


@jit
def date_in(alone: Blocks, concept: int, code: int) -> tuple[int, int]:
    """`date_of` for Python, which hands over a list far more quickly than a block."""
    return date_of(alone[0], concept, code)
