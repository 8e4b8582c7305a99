"""Measures that are taken only when they are asked for. Each gives a number for each
speaker, and a group or the community reports the mean."""

from collections.abc import Callable

import numpy as np

from lexevo.community.block import Block
from lexevo.community.coining_dates import date_of, gumbel
from lexevo.community.columns import Column
from lexevo.community.population import Population
from lexevo.compiling import jit, signed
from lexevo.errors import InputError
from lexevo.languages.phonologies.language import SHUFFLE_RATIO, WholePhonology

HELD = "constraints_held"
EARLIER_WORDS = Column(np.uint32, before=("concepts",), travels=True)


def word_age(population: Population) -> np.ndarray:
    """The mean age of a speaker's compounds, in generations since each was coined."""
    return population.generation - _mean_over_words(population.block, of_gumbel=False)


def word_aptness(population: Population) -> np.ndarray:
    """The mean aptness of a speaker's compounds."""
    return population.settings.aptness * _mean_over_words(population.block, of_gumbel=True)


def lexicon_turnover(population: Population) -> np.ndarray:
    """The share of a speaker's compounds that differ from those that it, or the one whom it
    succeeded, held a generation earlier. Its inverse is about how long a word is held."""
    return (population.columns["earlier_words"] != population.columns["words"]).mean(axis=1)


FURTHER_MEASURES: dict[str, Callable[[Population], np.ndarray]] = {
    function.__name__: function for function in (word_age, word_aptness, lexicon_turnover)
}


def possessions(population: Population) -> dict[str, np.ndarray]:
    """Under `selective`: how many constraints a speaker has taken up, and whether it has each."""
    held = (population.columns["weights"] != 0).astype(np.int8)
    names = (f"has_{name}" for name in population.language.table.constraints)
    return {HELD: held.sum(axis=1)} | dict(zip(names, held.T, strict=True))


def shuffle_ratios(population: Population) -> dict[str, np.ndarray]:
    """In a whole phonology, `shuffle_ratio_NAME` for each pattern: its violations over those that
    a shuffle of the speaker's own compounds would give."""
    language, vocabulary = population.language, population.vocabulary
    if not isinstance(language, WholePhonology):
        raise InputError(f"shuffle_ratios needs a whole phonology, which {language.name} is not.")
    rows = language.attested_rows(vocabulary.attested_classes, vocabulary.attested_positions)
    ratios = np.empty((population.size, len(language.restrictions)))
    for speaker, codes in enumerate(population.words.T):
        attested = codes == vocabulary.attested_classes
        coined = np.bincount(
            codes[~attested] & vocabulary.class_mask, minlength=language.coded_classes
        )
        ratios[speaker] = language.shuffle_ratios(coined, rows[attested])
    return {
        SHUFFLE_RATIO + name: own for name, own in zip(language.restrictions, ratios.T, strict=True)
    }


# These give several columns each.
MEASURE_SETS = {HELD: possessions, "shuffle_ratios": shuffle_ratios}


@jit
def _mean_over_words(block: Block, of_gumbel: bool) -> np.ndarray:
    """Each speaker's mean of its words' Gumbel draws, or else of their generations of birth."""
    totals = np.zeros(block.facts[0].size)
    for concept in range(len(block.words)):
        row, code, value = block.words[concept], signed(-1), 0.0
        for speaker in range(len(totals)):
            if row[speaker] != code:
                code = signed(row[speaker])
                born, salt = date_of(block, concept, code)
                value = gumbel(concept, code, salt) if of_gumbel else float(born)
            totals[speaker] += value
    return totals / len(block.words)
