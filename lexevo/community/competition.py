"""The rules by which synonyms compete. A speaker's methods and the whole-population loops both
call these."""

import math

import numpy as np

from lexevo.community.contacts import Pairs, draw_pairs
from lexevo.community.population import Minds
from lexevo.compiling import compiled, compiled_inner, signed
from lexevo.errors import InputError
from lexevo.randomness import Key, below, draw, uniform

NO_WORD = -1


@compiled_inner
def grammar_score(weights: np.ndarray, violations: np.ndarray, speaker: int, number: int) -> float:
    """h: the weighted sum of a class's violations."""
    total = 0.0
    for constraint in range(weights.shape[1]):
        total += weights[speaker, constraint] * violations[number, constraint]
    return total


@compiled_inner
def score(minds: Minds, speaker: int, number: int) -> float:
    if minds.traits[speaker].scores_itself:
        return minds.own_scores[speaker, number]
    return grammar_score(minds.weights, minds.violations, speaker, number)


@compiled_inner
def adopts(minds: Minds, speaker: int, new: int, held: int, selection: float, bits: Key) -> bool:
    """Whether the newcomer wins. Its chance is 1 / (1 + e^(s·(h(new) − h(held))))."""
    if minds.traits[speaker].zealot:
        return False
    mask = (1 << minds.class_bits) - 1
    if (new ^ held) & mask == 0:
        return uniform(bits) < 0.5
    handicap = score(minds, speaker, new & mask) - score(minds, speaker, held & mask)
    return uniform(bits) * (1 + math.exp(selection * handicap)) < 1


@compiled_inner
def hear(words: np.ndarray, minds: Minds, concept: int, hearer: int, word: int, bits: Key) -> bool:
    """Let a word that was heard compete with the hearer's own. True if it replaces it."""
    held, selection = signed(words[concept, hearer]), minds.traits[hearer].encounter_selection
    adopted = word != held and adopts(minds, hearer, word, held, selection, bits)
    # Arithmetic, because a branch on a coin toss is mispredicted half the time.
    words[concept, hearer] = held + adopted * (word - held)
    return adopted


@compiled_inner
def mint(serials: np.ndarray, class_bits: int, concept: int, number: int) -> int:
    """The code of a word that has never been used for this concept."""
    if serials[concept] + 1 >= 1 << (32 - class_bits):
        raise InputError(
            "A concept has used up its word identities. Use more concepts or fewer coinages."
        )
    serials[concept] += 1
    return signed(serials[concept]) << class_bits | number


@compiled
def mint_many(
    serials: np.ndarray, class_bits: int, concepts: np.ndarray, number: int
) -> np.ndarray:
    codes = np.empty(len(concepts), np.uint32)
    for i in range(len(concepts)):
        codes[i] = mint(serials, class_bits, concepts[i], number)
    return codes


@compiled_inner
def coin(
    words: np.ndarray,
    serials: np.ndarray,
    minds: Minds,
    chance: np.ndarray,
    concept: int,
    coiner: int,
    key: Key,
) -> int:
    """Coin a word and let it compete with the coiner's own. Gives its code if it wins.

    `chance` is the cumulative chance of each class. If it is empty, the class is that of one of
    the coiner's words, drawn at random.
    """
    bits, number = draw(key, signed(2)), signed(0)
    if len(chance):
        for bound in chance:
            number += uniform(bits) >= bound
    else:
        number = signed(words[below(bits, len(words)), coiner]) & ((1 << minds.class_bits) - 1)
    held, selection = signed(words[concept, coiner]), minds.traits[coiner].coinage_selection
    if not adopts(minds, coiner, number, held, selection, draw(key, signed(3))):
        return NO_WORD
    code = mint(serials, minds.class_bits, concept, number)
    words[concept, coiner] = code
    return code


@compiled_inner
def draw_coinage(words: np.ndarray, key: Key) -> tuple[int, int]:
    """The concept and the coiner."""
    concepts, speakers = words.shape
    first, second = draw(key, signed(0)), draw(key, signed(1))
    return signed(below(first, concepts)), signed(below(second, speakers))


@compiled_inner
def run_coinages(
    words: np.ndarray,
    serials: np.ndarray,
    minds: Minds,
    chance: np.ndarray,
    key: Key,
    start: int,
    stop: int,
    in_python: np.ndarray,
    log: np.ndarray,
) -> tuple[int, int, int]:
    """Run a stream's coinages until `stop`, or until one by a speaker marked `in_python`.

    Gives the number of that coinage, its concept and its coiner. A `log` that is not empty gets a
    row of concept, coiner and code for each coinage from `start`.
    """
    for number in range(start, stop):
        own_key = draw(key, number)
        concept, coiner = draw_coinage(words, own_key)
        if in_python[coiner]:
            return number, concept, coiner
        code = coin(words, serials, minds, chance, concept, coiner, own_key)
        if len(log):
            entry = log[number - start]
            entry[0], entry[1], entry[2] = concept, coiner, code
    return stop, 0, 0


@compiled_inner
def run_encounters(
    words: np.ndarray,
    minds: Minds,
    pairs: Pairs,
    concepts: np.ndarray,
    counts: np.ndarray,
    key: Key,
    scratch: np.ndarray,
) -> None:
    """Run `counts` encounters on each of `concepts`, one concept after another."""
    speakers, hearers = scratch[0], scratch[1]
    for index in range(len(concepts)):
        concept = concepts[index]
        row, pair_key, choice_key = (
            words[concept],
            draw(key, 2 * concept),
            draw(key, 2 * concept + 1),
        )
        for first in range(0, counts[index], len(speakers)):
            batch = min(len(speakers), counts[index] - first)
            draw_pairs(pairs, pair_key, first, speakers[:batch], hearers[:batch])
            for i in range(batch):
                word = row[speakers[i]]
                if word != row[hearers[i]]:
                    bits = draw(choice_key, first + i)
                    hear(words, minds, concept, signed(hearers[i]), signed(word), bits)


@compiled_inner
def run_listed_encounters(
    words: np.ndarray, minds: Minds, listed: np.ndarray, start: int, stop: int, key: Key
) -> None:
    """Run some of the encounters whose concepts, speakers and hearers are the rows of `listed`."""
    for i in range(start, stop):
        concept, speaker, hearer = signed(listed[0, i]), listed[1, i], signed(listed[2, i])
        hear(words, minds, concept, hearer, signed(words[concept, speaker]), draw(key, i))
