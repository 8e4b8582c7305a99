"""The sums of a whole phonology, whose classes are too many to keep counts of."""

import numpy as np

from lexevo.arithmetic import exponentiate, summed
from lexevo.community.block import Block, class_of
from lexevo.community.measures.sums import FIXED_COLUMNS, LEAK, PENALTY
from lexevo.community.population import Population
from lexevo.compiling import jit_inline, signed
from lexevo.languages.phonologies.language import WholePhonology
from lexevo.maxent.sparse import ACROSS, BLIND, in_eights
from lexevo.threads import in_shares


def speaker_sums(population: Population) -> np.ndarray:
    """For each speaker, the first columns of a row of sums, with what `add_up` leaves out."""
    language, size, vocabulary = population.language, population.size, population.vocabulary
    assert isinstance(language, WholePhonology)
    sums = np.zeros((size, FIXED_COLUMNS + language.tally_width))
    across, block = language.table.across, population.block
    rows = language.attested_rows(vocabulary.attested_classes, vocabulary.attested_positions)
    margins = language.spelling.slope_fit.attested_margins[rows]
    known = vocabulary.attested_classes, margins, language.spelling.slope_fit.class_margins
    chance, violates = language.chance[:across], language.violates[:across]
    contrast = chance / np.where(violates, language.chance_rate, language.chance_rate - 1)

    def work(start: int, stop: int) -> None:
        _tally(block, start, *known, sums[start:stop, FIXED_COLUMNS:])
        room = np.zeros(across + 1 + len(language.restrictions))
        _judge(block, start, in_eights(language.table.marks), contrast, sums[start:stop], room)

    # `_tally` starts from a first speaker, and nothing checks its indices.
    if size:
        in_shares(work, size, threads=population.threads, nanoseconds=size * (10 * across + 2e4))
    return sums


@jit_inline
def _tally(
    block: Block,
    start: int,
    attested: np.ndarray,
    attested_margins: np.ndarray,
    class_margins: np.ndarray,
    tallies: np.ndarray,
) -> None:
    """A speaker's tallies are those of the one before, but for the words in which they differ."""
    for concept in range(len(block.words)):
        row, before = block.words[concept, start : start + len(tallies)], signed(-1)
        for i in range(len(row)):
            if row[i] == before:
                continue
            for code, sign in ((before, -1.0), (signed(row[i]), 1.0)):
                if code >= 0:
                    number, own = class_of(block, code), tallies[i]
                    for mark in block.marks[number]:
                        if not mark:
                            break
                        own[mark - 1] += sign
                    is_attested = code == attested[concept]
                    margin = attested_margins[concept] if is_attested else class_margins[number]
                    own[-3] += sign * block.classes[number].violates
                    own[-2] += sign * margin
            before = signed(row[i])
    tallies[0, -1] = len(block.words)
    for i in range(1, len(tallies)):
        for column in range(tallies.shape[1]):
            tallies[i, column] += tallies[i - 1, column]


@jit_inline
def _judge(
    block: Block,
    start: int,
    marks: np.ndarray,
    contrast: np.ndarray,
    sums: np.ndarray,
    room: np.ndarray,
) -> None:
    """The penalty on the first pattern, and less the rate of it that each grammar predicts."""
    size, scores, weights = (
        block.weights.shape[1] // 3,
        room[: len(contrast)],
        room[len(contrast) :],
    )
    for i in range(len(sums)):
        speaker = start + i
        for restriction in range(size):
            own = block.weights[speaker]
            weights[restriction + 1] = (
                own[BLIND * size + restriction] + own[ACROSS * size + restriction]
            )
        penalty = 0.0
        for number in range(len(scores)):
            if block.traits[speaker].own_score:
                score = block.scores[speaker, number]
            else:
                score = summed(weights, marks[number])
            scores[number], penalty = -score, penalty + score * contrast[number]
        exponentiate(scores)
        odds = violating = 0.0
        for number in range(len(scores)):
            own_odds = scores[number] * block.classes[number].chance
            odds, violating = odds + own_odds, violating + own_odds * block.classes[number].violates
        sums[i, PENALTY], sums[i, LEAK] = penalty, -violating / odds
