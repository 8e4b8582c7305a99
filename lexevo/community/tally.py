"""The raw sums from which every measure is worked out.

A tally has a row for the community, for a group or for a speaker. Taking one is a few compiled
passes. The measures are derived later, for all generations at once.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from lexevo.community import census
from lexevo.community.competition import score
from lexevo.community.population import Minds
from lexevo.compiling import compiled
from lexevo.languages.language import Language

if TYPE_CHECKING:
    from lexevo.community.model import SpeechCommunity

# The first columns of a tally. Class counts and then weights follow them.
SPEAKERS, PENALTY, LEAK, EDGE_ENDS, DISAGREEMENT, SAMENESS, GROUP_SAMENESS, CONSENSUS = range(8)
FIXED_COLUMNS = 8


def tally_width(language: Language) -> int:
    return FIXED_COLUMNS + sum(language.table.violations.shape)


class Tallier:
    def __init__(self, model: "SpeechCommunity") -> None:
        self._model = model
        language, size = model.language, model.network.size
        self._width = tally_width(language)
        self._together = np.zeros(size, np.int32)
        self._groups = np.ascontiguousarray(model.population.traits["group"])
        self._sizes = np.bincount(self._groups, minlength=len(model.group_names))
        # What a speaker alone would have: no edges, and full agreement with itself.
        self._social = np.zeros((4, size))
        self._social[2:] = 1

    def take(self, *, speakers: bool) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
        """Tallies of the community, of its groups if it has several, and on request of speakers."""
        size, grouped = len(self._groups), len(self._sizes) > 1
        consensus, group_consensus = self._survey(grouped) if size > 1 else (1.0, 1.0)
        community = self._sum(self._together, 1)
        community[0, CONSENSUS] = consensus
        groups = each = None
        if grouped:
            groups = self._sum(self._groups, len(self._sizes))
            groups[:, CONSENSUS] = group_consensus
            groups[:, SAMENESS] = groups[:, GROUP_SAMENESS]
        if speakers:
            each = self._sum(np.arange(size, dtype=np.int32), size) if size > 1 else community
        return community, groups, each

    def _survey(self, grouped: bool) -> tuple[float, np.ndarray | float]:
        """Compare speakers' words. Gives the share of agreed concepts, overall and by group."""
        network, words, threads = (
            self._model.network,
            self._model.population.words,
            self._model.threads,
        )
        concepts, size = words.shape
        disputed = census.disputed_concepts(words, threads)
        sharers, agreed = census.count_sharers(
            words, disputed, self._together, np.array([size]), threads
        )
        if network.complete:
            disagreements = concepts * size - sharers
        else:
            disagreements = census.count_disagreements(
                words, disputed, network.sources, network.targets, threads
            )
        self._social[0] = self._model.degrees
        self._social[1] = disagreements / concepts
        self._social[2:] = sharers / (concepts * size)
        if grouped:
            sharers, agreed = census.count_sharers(
                words, disputed, self._groups, self._sizes, threads
            )
            self._social[3] = sharers / (concepts * self._sizes[self._groups])
        return 1 - len(disputed) / concepts, agreed / concepts

    def _sum(self, rows: np.ndarray, count: int) -> np.ndarray:
        population, language = self._model.population, self._model.language
        sums = np.zeros((count, self._width))
        _add_speakers(
            population.minds,
            population.class_counts(),
            population.taught,
            self._social,
            language.chance,
            language.violates,
            rows,
            sums,
        )
        return sums


@compiled
def _add_speakers(
    minds: Minds,
    class_counts: np.ndarray,
    taught: np.ndarray,
    social: np.ndarray,
    chance: np.ndarray,
    violates: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
) -> None:
    classes, chance_rate = len(chance), 0.0
    for number in range(classes):
        chance_rate += chance[number] * violates[number]
    scores = np.empty(classes)
    for speaker in range(len(rows)):
        row, best = rows[speaker], math.inf
        for number in range(classes):
            if chance[number]:
                scores[number] = score(minds, speaker, number)
                best = min(best, scores[number])
        odds = violating_odds = taught_rate = 0.0
        for number in range(classes):
            sums[row, FIXED_COLUMNS + number] += class_counts[number, speaker]
            if chance[number]:
                own_odds = chance[number] * math.exp(best - scores[number])
                odds += own_odds
                violating_odds += own_odds * violates[number]
                taught_rate += taught[speaker, number] * violates[number]
                side = chance_rate if violates[number] else chance_rate - 1
                sums[row, PENALTY] += scores[number] * chance[number] / side
        sums[row, SPEAKERS] += 1
        sums[row, LEAK] += taught_rate - violating_odds / odds
        for column in range(len(social)):
            sums[row, EDGE_ENDS + column] += social[column, speaker]
        for column in range(minds.weights.shape[1]):
            sums[row, FIXED_COLUMNS + classes + column] += minds.weights[speaker, column]
