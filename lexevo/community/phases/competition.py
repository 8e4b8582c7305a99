"""The rules by which synonyms compete. A speaker's methods and the population's loops both call
these. Users' compiled rules take the place of those that take `own`, which holds what they read."""

import math
from typing import Any

import numpy as np

from lexevo.community.block import Block, Blocks, class_of, put_word
from lexevo.community.coining_dates import date_of, merit, note_date
from lexevo.compiling import jit, jit_inline, signed
from lexevo.errors import InputError
from lexevo.maxent.sparse import ACROSS, WITHIN
from lexevo.randomness import Key, below, draw, uniform

NO_WORD = -1
_BITS_PER_NAT = 1 / math.log(2)


@jit_inline
def grammar_score(block: Block, speaker: int, number: int) -> float:
    """h: the weighted sum of a class's violations."""
    total, weights = 0.0, block.weights
    for constraint in range(block.violations.shape[1]):
        total += weights[speaker, constraint] * block.violations[number, constraint]
    for place in range(block.marks.shape[1]):
        mark = signed(block.marks[number, place])
        if not mark:
            break
        specific = weights.shape[1] // 3 * (ACROSS if block.classes[number].compound else WITHIN)
        total += weights[speaker, mark - 1] + weights[speaker, specific + mark - 1]
    return total


@jit_inline
def score(block: Block, speaker: int, number: int) -> float:
    if block.traits[speaker].own_score:
        return block.scores[speaker, number]
    return grammar_score(block, speaker, number)


@jit_inline
def tabulate_scores(block: Block) -> None:
    facts = block.facts[0]
    facts.scores_tabulated = facts.grammars_hold_still and not len(block.marks)
    for speaker in range(facts.size * facts.scores_tabulated):
        for number in range(len(block.classes)):
            if block.classes[number].compound:
                block.scores[speaker, number] = score(block, speaker, number)


@jit_inline
def wins(handicap: float, bits: Key) -> bool:
    """True with chance 1 / (1 + e^handicap)."""
    chance, bits_of_odds = uniform(bits), max(-60.0, min(60.0, handicap * _BITS_PER_NAT))
    # A rough exponential, right to 1 in 10,000, nearly always decides, and needs no call.
    whole = np.floor(bits_of_odds + 0.5)
    rest = (bits_of_odds - whole) * (1 / _BITS_PER_NAT)
    series = 1 + rest + rest * rest * (0.5 + rest * (1 / 6 + rest * (1 / 24)))
    rough = chance * (1 + series * np.int64((signed(whole) + 1023) << 52).view(np.float64))
    if abs(rough - 1) > 1e-4:
        return bool(rough < 1)
    return chance * (1 + math.exp(handicap)) < 1


@jit_inline
def living_merit(block: Block, concept: int, code: int) -> float:
    place = np.uint64((code >> block.facts[0].class_bits) & (block.merits.shape[1] - 1))
    known = block.merits[np.uint64(concept), place]
    if known.code_plus_one != code + 1:
        born, salt = date_of(block, concept, code)
        known.code_plus_one, known.merit = code + 1, merit(block, concept, code, born, salt)
    return known.merit


@jit_inline
def adopts(
    block: Block, speaker: int, new: int, held: int, advantage: float, selection: float, bits: Key
) -> bool:
    """Whether the newcomer wins, with chance 1 / (1 + e^(s·(h(new) − h(held) − advantage)))."""
    new_class, held_class = class_of(block, new), class_of(block, held)
    if block.facts[0].scores_tabulated:
        handicap = block.scores[speaker, new_class] - block.scores[speaker, held_class]
    else:
        handicap = score(block, speaker, new_class) - score(block, speaker, held_class)
    return wins(selection * (handicap - advantage), bits) & (not block.traits[speaker].zealot)


@jit_inline
def compete(block: Block, hearer: int, concept: int, word: int, bits: Key) -> bool:
    """Let a word that was heard compete with the hearer's own. True if it replaces it."""
    held, advantage = signed(block.words[concept, hearer]), 0.0
    if word == held:
        return False
    if block.facts[0].has_meaning:
        advantage = living_merit(block, concept, word) - living_merit(block, concept, held)
    selection = block.traits[hearer].encounter_selection
    adopted = adopts(block, hearer, word, held, advantage, selection, bits)
    # Arithmetic, because a branch on a coin toss is mispredicted half the time.
    put_word(block, hearer, concept, held + adopted * (word - held))
    return adopted


@jit_inline
def _next_code(block: Block, concept: int, number: int) -> int:
    serial, class_bits = signed(block.latest[concept].serial) + 1, block.facts[0].class_bits
    if serial >= 1 << (32 - class_bits):
        raise InputError(
            "A concept has used up its word identities. Use more concepts or fewer coinages."
        )
    return serial << class_bits | number


@jit_inline
def new_word(block: Block, concept: int, number: int, coiner: int, kept: Any) -> int:
    """The code of a word that has never been used for this concept. A coiner of −1 is nobody."""
    code, facts = _next_code(block, concept, number), block.facts[0]
    # Aptness goes with the serial number, so the next word must not have that of one not kept.
    block.latest[concept].serial += kept | block.facts[0].has_meaning
    note_date(block, concept, kept)
    if len(block.word_log) and kept:
        if facts.logged_words == len(block.word_log):
            raise InputError("A compiled rule makes more words than word_histories can record.")
        row = block.word_log[facts.logged_words]
        row[0], row[1], row[3] = facts.generation, concept << 32 | code, facts.salt
        row[2] = block.traits[coiner].number if coiner >= 0 else -1
        facts.logged_words += 1
    return code


@jit
def new_words(block: Block, concepts: np.ndarray, numbers: np.ndarray, coiner: int) -> np.ndarray:
    codes = np.empty(len(concepts), np.uint32)
    for i in range(len(concepts)):
        codes[i] = new_word(block, concepts[i], numbers[i], coiner, np.bool_(True))
    return codes


@jit_inline
def offer_coinage(block: Block, coiner: int, concept: int, key: Key) -> int:
    """Coin a word and let it compete with the coiner's own. Gives its code if it wins."""
    bits, number, facts = draw(key, signed(2)), signed(0), block.facts[0]
    if facts.coins_from_lexicon:
        number = class_of(block, signed(block.words[below(bits, len(block.words)), coiner]))
    else:
        left = len(block.classes)
        while left > 1:
            half = left >> 1
            number += half * (uniform(bits) >= block.classes[number + half - 1].cumulative_chance)
            left -= half
    held, advantage = signed(block.words[concept, coiner]), 0.0
    if block.facts[0].has_meaning:
        code = _next_code(block, concept, number)
        advantage = merit(block, concept, code, facts.generation, signed(facts.salt))
        advantage -= living_merit(block, concept, held)
    selection = block.traits[coiner].coinage_selection
    adopted = adopts(block, coiner, number, held, advantage, selection, draw(key, signed(3)))
    code = new_word(block, concept, number, coiner, adopted)
    put_word(block, coiner, concept, held + adopted * (code - held))
    return code if adopted else NO_WORD


# Python calls these three. A list is far quicker to hand over than a block, and a rule in Python
# may have changed a weight since scores were tabulated.
@jit
def score_once(alone: Blocks, speaker: int, number: int) -> float:
    return grammar_score(alone[0], speaker, number)


@jit
def coin_once(alone: Blocks, coiner: int, concept: int, key: Key) -> int:
    alone[0].facts[0].scores_tabulated = False
    return offer_coinage(alone[0], coiner, concept, key)


@jit
def compete_once(alone: Blocks, hearer: int, concept: int, word: int, bits: Key) -> bool:
    block = alone[0]
    block.facts[0].scores_tabulated = False
    return compete(block, hearer, concept, word, bits)


@jit_inline
def coin(block: Block, own: Any, coiner: int, concept: int, key: Key) -> None:
    offer_coinage(block, coiner, concept, key)


@jit_inline
def hear(block: Block, own: Any, hearer: int, concept: int, word: int, bits: Key) -> None:
    compete(block, hearer, concept, word, bits)


@jit_inline
def talk_to(block: Block, own: Any, speaker: int, hearer: int, concept: int, bits: Key) -> None:
    hear(block, own, hearer, concept, signed(block.words[concept, speaker]), bits)
