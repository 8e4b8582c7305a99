"""The raw sums from which the measures are worked out.

A row of sums covers a community, a group or one speaker. Taking them is a few compiled passes.
The measures are derived later, for all generations at once.
"""

import math

import numpy as np

from lexevo.community import comparing
from lexevo.community.block import Blocks, count_classes
from lexevo.community.comparing import CONCEPTS, DISAGREEMENTS, GROUP_SHARERS, SHARERS
from lexevo.community.phases.competition import score
from lexevo.community.population import Population
from lexevo.compiling import jit
from lexevo.languages.language import Language

# The first columns of a row. The tallies of the lexicon and then the weights follow them.
SPEAKERS, PENALTY, LEAK, EDGE_ENDS, DISAGREEMENT, SAMENESS, GROUP_SAMENESS, CONSENSUS = range(8)
AGE, FIXED_COLUMNS = 8, 9
BY_COMMUNITY, BY_GROUP, BY_SPEAKER = range(3)


def row_width(language: Language) -> int:
    return FIXED_COLUMNS + language.tally_width + len(language.table.constraints)


def compare_speakers(population: Population) -> tuple[float, np.ndarray]:
    """Fill in the traits that compare each speaker's words with the others'.

    Gives the share of concepts on which everyone agrees, and the same for each group.
    """
    network, block, groups = population.network, population.block, len(population.group_names)
    sums = comparing.compare(block, groups, network.sources, network.targets, population.threads)
    consensus = np.zeros(1 + groups)
    _note_comparison(
        block.traits, len(block.words), population.degrees, network.complete, sums, consensus
    )
    return consensus[0], consensus[1:]


@jit
def _note_comparison(
    traits: np.ndarray,
    concepts: int,
    degrees: np.ndarray,
    complete: bool,
    sums: np.ndarray,
    consensus: np.ndarray,
) -> None:
    size, disputed = len(degrees), sums[CONCEPTS, 0]
    sizes, agreed = np.zeros(len(consensus) - 1, np.int64), concepts - disputed
    for speaker in range(size):
        sizes[traits[speaker].group] += 1
    for speaker in range(size):
        own, sharers = traits[speaker], sums[SHARERS, speaker] + agreed * size
        disagreements = concepts * size - sharers if complete else sums[DISAGREEMENTS, speaker]
        own.edge_ends, own.disagreement = degrees[speaker], disagreements / concepts
        own.sameness = own.group_sameness = sharers / (concepts * size)
        if len(sizes) > 1:
            sharers = sums[GROUP_SHARERS, speaker] + agreed * sizes[own.group]
            own.group_sameness = sharers / (concepts * sizes[own.group])
    consensus[0] = 1 - disputed / concepts
    for group in range(len(sizes)):
        consensus[1 + group] = (agreed + sums[CONCEPTS, 1 + group]) / concepts


@jit
def add_up(blocks: Blocks, due: np.ndarray, by: int, sums: np.ndarray) -> None:
    """Add each speaker of the blocks that are `due` to the row of its block, group or position."""
    for index in range(len(blocks)):
        if not due[index]:
            continue
        block = blocks[index]
        # A whole phonology has no class counts. `tallies` works out its part of the row.
        classes, size, chance_rate = (
            block.classes[: len(block.class_counts)],
            block.facts[0].size,
            0.0,
        )
        if not block.facts[0].classes_counted:
            count_classes(block, size * 0, size)
            block.facts[0].classes_counted = True
        for number in range(len(classes)):
            chance_rate += classes[number].chance * classes[number].violates
        scores, first_weight = np.empty(len(classes)), FIXED_COLUMNS + block.facts[0].tally_width
        for speaker in range(size):
            traits, best = block.traits[speaker], math.inf
            row = sums[index if by == BY_COMMUNITY else traits.group if by == BY_GROUP else speaker]
            for number in range(len(classes)):
                if classes[number].chance:
                    scores[number] = score(block, speaker, number)
                    best = min(best, scores[number])
            odds = violating_odds = 0.0
            for number in range(len(classes)):
                row[FIXED_COLUMNS + number] += block.class_counts[number, speaker]
                chance, violates = classes[number].chance, classes[number].violates
                if chance:
                    own_odds = chance * math.exp(best - scores[number])
                    odds += own_odds
                    violating_odds += own_odds * violates
                    side = chance_rate if violates else chance_rate - 1
                    row[PENALTY] += scores[number] * chance / side
            row[SPEAKERS] += 1
            row[AGE] += block.facts[0].generation - traits.born
            row[LEAK] += traits.taught_rate - (violating_odds / odds if odds else 0)
            if size == 1:
                row[SAMENESS] = row[GROUP_SAMENESS] = row[CONSENSUS] = 1
            else:
                row[EDGE_ENDS] += traits.edge_ends
                row[DISAGREEMENT] += traits.disagreement
                row[SAMENESS] += traits.sameness
                row[GROUP_SAMENESS] += traits.group_sameness
            for column in range(block.weights.shape[1]):
                row[first_weight + column] += block.weights[speaker, column]
