"""The share of concepts that violating words hold in the long run, under one fixed grammar."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, exprel, log_expit, logsumexp, softmax

from lexevo.community.settings import Settings
from lexevo.maxent.grammar import Floats

_GUMBEL_STEP, _MOST_BIRTH_POINTS, _AGE_POINTS = 0.25, 200, 40
_SCORE_LEVELS = 64


@dataclass(frozen=True)
class Selection:
    """How words compete for one concept. `coinages` and `encounters` are the whole community's,
    for that concept in one generation."""

    speakers: int
    coinages: float
    encounters: float
    coinage_selection: float
    encounter_selection: float
    aptness: float = 0
    obsolescence: float = 0

    @classmethod
    def under(cls, settings: Settings, speakers: int, concepts: int) -> Self:
        return cls(
            speakers,
            settings.coinages_in_all(speakers) / concepts,
            settings.encounters * speakers / concepts,
            settings.coinage_selection,
            settings.encounter_selection,
            settings.aptness,
            settings.obsolescence_in_force,
        )

    @property
    def effective_speakers(self) -> float:
        """How many speakers choose a word together: fewer than all, where coinage is frequent."""
        others = self.speakers - 1
        if not (others and self.encounters):
            return 1
        return 1 + others * self.encounters / (others * self.coinages + self.encounters)

    @property
    def amplification(self) -> float:
        """The fall in a class's log-odds for each unit of score, where scores differ little."""
        if not (self._strength and self._words_age):
            return self._strength
        score = 0.1 / max(abs(self._strength), 1)
        return -self.log_odds(np.array([0, score]), np.ones(2) / 2, np.array([False, True])) / score

    @property
    def _strength(self) -> float:
        """The amplification, if words do not wear out."""
        return 1 / self.aptness if self.meaning_decides else self._total

    @property
    def meaning_decides(self) -> bool:
        """Whether selection is so strong that aptness, not chance, is what limits the grammar."""
        return self._total * self.aptness > 1

    @property
    def _total(self) -> float:
        return self.coinage_selection + (self.effective_speakers - 1) * self.encounter_selection

    @property
    def _words_age(self) -> bool:
        return bool(self.obsolescence and self.coinages)

    def log_odds(self, scores: Floats, chance: Floats, violates: np.ndarray) -> float:
        """The log-odds that a word is violating, given each class's score and chance."""

        def odds_of(log_shares: Floats) -> float:
            total = np.logaddexp.reduce
            return total(log_shares[violates]) - total(log_shares[~violates])

        if self._words_age:
            return odds_of(np.log(self._tenures(scores, chance).clip(1e-300)))
        odds = odds_of(np.log(chance) - self._strength * scores)
        if self.aptness or not (self.coinages and self._strength and self.effective_speakers > 1):
            return odds
        # With over two classes, this is the one difference of scores that acts as theirs do.
        handicap = (odds_of(np.log(chance)) - odds) / self._strength
        return self._among_holders(handicap, chance[violates].sum())

    def shares(self, scores: Floats, chance: Floats) -> Floats:
        """Each class's share of the words, however many classes there are."""
        if not (self._words_age and np.ptp(scores) > 1e-9):
            return softmax(np.log(chance) - self._strength * scores)
        # Tenure depends on a class only through its score, so some levels of score stand for all.
        levels = np.linspace(scores.min(), scores.max(), _SCORE_LEVELS)
        below, beyond = np.divmod(np.interp(scores, levels, np.arange(_SCORE_LEVELS)), 1)
        places = np.r_[below, below + 1].astype(int)
        spread = np.bincount(places, np.r_[chance * (1 - beyond), chance * beyond])
        masses = spread[:_SCORE_LEVELS].astype(float).clip(1e-12)
        advantages = np.log(self._tenures(levels, masses).clip(1e-300) / masses)
        return softmax(np.log(chance) + np.interp(scores, levels, advantages))

    def _among_holders(self, handicap: float, chance: float) -> float:
        """The log-odds from the stationary law of the number who hold a violating word. On a
        complete graph that number is a birth-and-death chain, however frequent coinage is."""
        holders = np.arange(self.speakers)

        def log_conversions(share: float, handicap: float) -> Floats:
            coined = self.coinages * share * expit(-self.coinage_selection * handicap)
            heard = self.encounters * expit(-self.encounter_selection * handicap)
            each = coined + heard * holders / (self.speakers - 1)
            return np.log((self.speakers - holders) * each.clip(1e-300))

        steps = log_conversions(chance, handicap) - log_conversions(1 - chance, -handicap)[::-1]
        law, counts = np.r_[0, steps.cumsum()], holders + 1
        return logsumexp(law[1:], b=counts) - logsumexp(law[:-1], b=counts[::-1])

    def _tenures(self, scores: Floats, chance: Floats) -> Floats:
        """In proportion to the time for which each class holds the concept.

        One word holds it at a time. Its cost u = h − a + δ·age rises until a coinage replaces it,
        so the costs at birth of successive holders are a Markov chain, solved here on a grid.
        """
        costs, coined = self._coinages_by_cost(scores - scores.min(), chance)
        arrivals = coined.sum(axis=0) * self.coinages * self.effective_speakers / self.speakers
        takeovers = self._takeover(costs[:, None] - costs)
        replacements = takeovers * arrivals
        hazards = replacements.sum(axis=1).clip(1e-200)
        # The generations that a word born at each cost (rows) would take to cross each cell.
        edges = np.r_[costs[0], (costs[1:] + costs[:-1]) / 2, np.inf]
        crossing = np.diff(np.maximum(edges, costs[:, None])) / self.obsolescence
        risks = crossing * hazards
        reached = np.exp(-np.c_[np.zeros(len(costs)), risks[:, :-1].cumsum(axis=1)])
        stays = reached * -np.expm1(-risks) / hazards
        balance = np.eye(len(costs)) - (stays @ replacements).T + 1
        births = np.linalg.solve(balance, np.ones(len(costs))).clip(0)
        return coined @ (births @ stays @ takeovers * stays.sum(axis=1))

    def _coinages_by_cost(self, scores: Floats, chance: Floats) -> tuple[Floats, Floats]:
        """A grid of costs, and the chance that a coinage has each class (rows) and cost."""
        # The slower words wear out, the further into the tail the holders' aptness lies.
        tail = 10 + np.log1p(self.coinages * self.aptness / self.obsolescence)
        draws = np.arange(-2.5, min(tail, 30), _GUMBEL_STEP)
        weights = chance[:, None] * softmax(-draws - np.exp(-draws))
        born = scores[:, None] - self.aptness * draws
        points = np.unique(born)
        points = points[np.linspace(0, len(points) - 1, _MOST_BIRTH_POINTS).round().astype(int)]
        wear = (
            self.obsolescence / self.coinages * np.geomspace(0.05, 40 * self.speakers, _AGE_POINTS)
        )
        costs = np.unique(np.r_[points, born.min(axis=0).max() + wear, born.max() + wear])
        below, beyond = np.divmod(np.interp(born, costs, np.arange(len(costs))), 1)
        coined = np.zeros((len(scores), len(costs) + 1))
        rows = np.arange(len(scores))[:, None]
        np.add.at(coined, (rows, below.astype(int)), weights * (1 - beyond))
        np.add.at(coined, (rows, below.astype(int) + 1), weights * beyond)
        return costs, coined[:, :-1]

    def _takeover(self, advantage: Floats) -> Floats:
        """The chance that a coinage wins its coiner, and then everyone by Moran's formula."""
        size, push = self.effective_speakers, self.encounter_selection * advantage
        spreads = exprel(-abs(push)) / (size * exprel(-size * abs(push)))
        uphill = (size - 1) * np.minimum(push, 0)
        return spreads * np.exp(log_expit(self.coinage_selection * advantage) + uphill)
