"""Choosing constraints one after another by their gain, and opening tiers where they pay."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lexevo.errors import InputError
from lexevo.maxent.fitting.likelihood import single_threaded
from lexevo.phonology.notation import EVERYTHING, Constraint
from lexevo.phonotactics.induction.candidates import Candidate, Ranking, Tier
from lexevo.phonotactics.induction.draft import Draft, Entry
from lexevo.phonotactics.induction.gains import Extension
from lexevo.phonotactics.induction.natural_classes import ANY_SEGMENT, natural_classes
from lexevo.phonotactics.induction.settings import InductionSettings
from lexevo.phonotactics.sums import count_violations
from lexevo.phonotactics.words import EncodedWords
from lexevo.threads import available_cores, in_shares

LENGTH = Constraint("*" + ANY_SEGMENT)
# Blind constraints are on the first. Without the second, a limit on a word's boundaries would open
# a tier of whichever segments came with them.
_TIERS_OF_BOUNDARIES = ("[-mb]", "[+mb]")
# Work is counted in steps: arcs times positions, which one sum over all strings takes.
MAX_STEPS = 8_000_000
_STEPS_OF_A_SMALL_SUM = 100_000
_STEPS_OF_A_SURVEY = 40_000_000
_LARGEST_BATCH = 12
_TOLERANCE = 0.05
_TIERS_SURVEYED = 250
_SURVEYS_AFTER = (12, 36)  # sequence constraints
# A new tier makes every later sum dearer, so its first constraint must be strong and clearly best.
_OPENING_RATIO, _OPENING_MARGIN = 0.5, 1.25


class _Choice(NamedTuple):
    net: float
    entry: Entry
    weight: float
    extension: Extension
    candidate: Candidate
    tier: Tier


class Listener(NamedTuple):
    """`found` hears of each constraint and its gain. The search ends once `interrupted` says so."""

    found: Callable[[Constraint, float], None] = lambda constraint, gain: None
    interrupted: Callable[[], bool] = lambda: False


class Selection:
    """The search. `run` grows `draft`."""

    def __init__(
        self, words: EncodedWords, settings: InductionSettings, max_length: int, listener: Listener
    ) -> None:
        self._words, self._settings = words, settings
        self._found, self._interrupted = listener
        tiers, start = settings.tiers, settings.start
        self._classes = natural_classes(words.inventory)
        self.draft = Draft.empty(words, settings.sigma, max_length)
        if len(given := dict.fromkeys([LENGTH, *start])) > settings.max_constraints:
            raise InputError(
                f"With that on length, the constraints to start from are {len(given)}, "
                "which is more than max_constraints."
            )
        for constraint in given:
            extension = self.draft.extension(constraint)
            counts = count_violations(extension.new, words.symbols, words.ends)
            entry = Entry(constraint, float((words.frequencies @ counts)[0]))
            self.draft = self.draft.adding(entry, extension, 0.0)
            if self._steps() > 4 * MAX_STEPS:
                raise InputError("The constraints to start from are on too many tiers to sum over.")
        self._boundaries = words.inventory.boundaries & set(np.unique(words.symbols).tolist())
        always = _TIERS_OF_BOUNDARIES if self._boundaries else ()
        names = dict.fromkeys([EVERYTHING, *always, *(tiers or ()), *(c.tier for c in start)])
        self._tiers = [Tier(name, words, self._classes) for name in names]
        self._tiers_left = settings.max_tiers if tiers is None else 0
        self._prospects: dict[Tier, float] = {}
        self._surveys = 0
        self._barred = {entry.constraint for entry in self.draft.entries}
        self._shortfalls: dict[Constraint, float] = {}
        self.too_dear = 0

    def _steps(self, extension: Extension | None = None) -> int:
        strings = self.draft.strings
        return (extension or strings).targets.size * (strings.max_length + 1)

    @property
    def full(self) -> bool:
        return len(self.draft.entries) >= self._settings.max_constraints

    @single_threaded
    def run(self) -> str:
        """Say why the search stopped."""
        self._refit()
        # Single classes go first, so that no sequence stands in for the rarity of a segment.
        limit = self._settings.max_constraints
        while len(self.draft.entries) < limit / 4 and self._round((1,), 1.0):
            pass
        self._singles = len(self.draft.entries)
        for ratio in (0.0, 1.0) if self._settings.exceptionless else (1.0,):
            self._grow(ratio)
        stopped = "max_constraints" if self.full else "gain"
        if not self._interrupted() and self._prune():
            self._grow(1.0)
            stopped = "max_constraints" if self.full else "gain"
            self._prune()
        return "interrupted" if self._interrupted() else stopped

    def _grow(self, ratio: float) -> None:
        """Tiers are surveyed before any trigram can stand in for a pattern that is on one."""
        while not self.full and not self._interrupted():
            waiting = _SURVEYS_AFTER[self._surveys :] if self._tiers_left else ()
            if waiting and len(self.draft.entries) - self._singles >= waiting[0]:
                self._survey()
            elif not self._round((1, 2) if waiting and not self._surveys else (1, 2, 3), ratio):
                if not waiting:
                    return
                self._survey()

    def _refit(self) -> None:
        cheap = self._steps() < _STEPS_OF_A_SMALL_SUM
        self.draft = self.draft.refitted(_TOLERANCE, exact_curvature=cheap)

    def _prune(self) -> bool:
        kept = self.draft.needed(self._settings.min_gain)
        if dropped := len(kept) < len(self.draft.entries):
            self.draft = self.draft.keeping(kept)
            self._refit()
        return dropped

    def _survey(self) -> None:
        """Make every simple class a prospect, to be looked at in the next round."""
        if not self._surveys:
            classes = self._classes
            used = np.isin(np.arange(classes.members.shape[1] - 1), self._words.symbols)
            names = [
                name
                for name, size in zip(
                    classes.descriptions, classes.members[:, :-1] @ (1 * used), strict=True
                )
                if 1 < size < used.sum() - len(self._boundaries) and name[1] != "^"
            ][:_TIERS_SURVEYED]
            if self._boundaries:
                names += [f"{name} [+mb]" for name in names]
            opened = {tier.description for tier in self._tiers}
            tiers = (Tier(name, self._words, classes) for name in names if name not in opened)
            self._prospects = dict.fromkeys(tiers, 0.0)
        affordable = not self._surveys or self._steps() * len(self._prospects) < _STEPS_OF_A_SURVEY
        self._prospects = {t: np.inf if affordable else e for t, e in self._prospects.items()}
        self._surveys += 1

    def _round(self, lengths: tuple[int, ...], ratio: float) -> bool:
        """Add the best constraint and refit. Once sums are dear, several share one refit."""
        if self._interrupted():
            return False
        ranking, before = self._ranking(ratio), len(self.draft.entries)
        self._count_trigrams()
        pools = {tier: self._pool(tier, lengths, ranking) for tier in self._tiers}
        # Where a trigram and a pair on a tier say the same of the words, the pair is the simpler.
        rivals = {tier: [c for c in pool if not c.mimics_a_tier] for tier, pool in pools.items()}
        rival = max((self._estimate(c) for pool in rivals.values() for c in pool), default=0.0)
        if prospect := self._best_prospect(ranking, rival):
            pools = rivals | prospect
        floor = self._settings.min_gain
        for _ in range(min(1 + self._steps() // _STEPS_OF_A_SMALL_SUM, _LARGEST_BATCH)):
            if self.full or self._interrupted() or not (choice := self._choose(pools, floor)):
                break
            self.draft = self.draft.adding(choice.entry, choice.extension, choice.weight)
            self._barred.add(choice.entry.constraint)
            self._found(choice.entry.constraint, choice.entry.gain)
            if choice.tier not in self._tiers:
                self._tiers.append(choice.tier)
                self._tiers_left -= 1
                del self._prospects[choice.tier]
                break
            if self._steps() >= _STEPS_OF_A_SMALL_SUM:
                choice.tier.discount(choice.candidate, choice.weight)
                pools[choice.tier] = self._pool(choice.tier, lengths, ranking)
            floor = max(floor, choice.net / 2)
        if added := len(self.draft.entries) > before:
            self._refit()
        return added

    def _count_trigrams(self) -> None:
        sums, tiers = self.draft.sums, self._tiers

        def work(start: int, stop: int) -> None:
            for tier in tiers[start:stop]:
                tier.count(sums)

        in_shares(work, len(tiers), threads=available_cores(), nanoseconds=5 * self._steps())

    def _ranking(self, ratio: float) -> Ranking:
        sums, total = self.draft.sums, self.draft.total
        chances = sums.behind[1:] @ sums.odds[:, -1] / sums.total
        lengths = np.arange(1, len(chances) + 1)
        mean = chances @ lengths
        return Ranking(total, (chances @ (lengths - mean) ** 2 - mean) / (total * mean**2), ratio)

    def _pool(self, tier: Tier, lengths: tuple[int, ...], ranking: Ranking) -> list[Candidate]:
        # A single class has the same count on every tier.
        wanted = [length for length in lengths if length > 1 or tier is self._tiers[0]]
        return [each for length in wanted for each in tier.candidates(length, ranking)]

    def _estimate(self, candidate: Candidate) -> float:
        """A candidate whose exact gain fell short of its estimate is taken to do so again."""
        if candidate.constraint in self._barred:
            return -np.inf
        share = self._shortfalls.get(candidate.constraint, 1.0)
        return (candidate.estimate + candidate.cost) * share - candidate.cost

    def _best_prospect(self, ranking: Ranking, rival: float) -> dict[Tier, list[Candidate]]:
        """The unopened tier with the best pair of segments, if that beats the open tiers' best.

        Gains mostly fall as a grammar grows, so a tier is looked at again only if it could win.
        """
        if not self._tiers_left or not self._prospects or self._steps() > MAX_STEPS / 2:
            return {}
        ranking = ranking._replace(ratio=min(ranking.ratio, _OPENING_RATIO))
        best, pool, bar = None, [], max(rival * _OPENING_MARGIN, self._settings.min_gain)
        affordable = max(_STEPS_OF_A_SURVEY // self._steps(), 3)
        for tier, last in sorted(self._prospects.items(), key=lambda item: -item[1])[:affordable]:
            if last <= bar or self._interrupted():
                break
            pairs = self._look_at(tier, ranking)
            if self._prospects[tier] > bar:
                best, pool, bar = tier, pairs, self._prospects[tier]
        if best is None:
            return {}
        # A wider tier must do clearly better than the narrowest that holds the pair's segments.
        segments = best.segments_of(pool[0])
        holders = (tier for tier in self._prospects if np.isin(segments, tier.symbols).all())
        narrowest = min(holders, key=lambda tier: len(tier.symbols))
        pairs = self._look_at(narrowest, ranking)
        wins = self._prospects[narrowest] * _OPENING_MARGIN >= bar
        return {narrowest: pairs} if wins else {best: pool}

    def _look_at(self, tier: Tier, ranking: Ranking) -> list[Candidate]:
        """Rate a prospect by its best pair at a distance, and give its good pairs, best first."""
        tier.count(self.draft.sums)
        price, rated = np.log(len(self._prospects)), []
        for pair in tier.candidates(2, ranking, edges=False):
            pair = pair._replace(estimate=pair.estimate - price, cost=pair.cost + price)
            distant = tier.gain_at_a_distance(pair, self._tiers[0], ranking)
            rated.append((min(distant, self._estimate(pair)), pair))
        tier.forget_trigrams()
        rated.sort(key=lambda row: -row[0])
        self._prospects[tier] = rated[0][0] if rated else 0.0
        return [pair for rating, pair in rated if rating * _OPENING_MARGIN >= rated[0][0]]

    def _choose(self, pools: dict[Tier, list[Candidate]], floor: float) -> _Choice | None:
        """The best by exact gain, among the candidates whose estimates leave them a chance."""
        ranked = [
            (self._estimate(each), each, tier) for tier, pool in pools.items() for each in pool
        ]
        small = self._steps() < _STEPS_OF_A_SMALL_SUM
        best, tries = None, 0
        for estimate, candidate, tier in sorted(ranked, key=lambda row: -row[0]):
            bar = best.net * (0.8 if small else 1.1) if best else floor
            if estimate <= bar or (best and tries >= (8 if small else 3)) or self._interrupted():
                break
            extension = self.draft.extension(candidate.constraint)
            if self._steps(extension) > max(MAX_STEPS, self._steps()):
                self._barred.add(candidate.constraint)
                self.too_dear += 1
                continue
            # Of two that gain about as much, the one that keeps later sums cheap is the better.
            growth = (
                self._steps(extension) / self._steps() if tier in self._tiers and not small else 1
            )
            discount, hoped = growth**-2, candidate.estimate + candidate.cost
            if hoped * discount - candidate.cost <= bar:
                self._shortfalls[candidate.constraint] = discount
                continue
            gain, weight = self.draft.gain(extension, candidate.observed)
            self._shortfalls[candidate.constraint] = min(1, gain * discount / hoped)
            net, tries = gain * discount - candidate.cost, tries + 1
            if net > (best.net + 1e-6 if best else floor):
                entry = Entry(candidate.constraint, candidate.observed, gain, candidate.cost)
                best = _Choice(net, entry, weight, extension, candidate, tier)
        return best
