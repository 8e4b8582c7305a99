"""The fixed point of a whole phonology: a lexicon that selection under its own grammar keeps."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import root

from lexevo.community.settings import Settings
from lexevo.experiments.theory.selection import Selection
from lexevo.languages.phonologies.language import SHUFFLE_RATIO, WholePhonology
from lexevo.maxent.grammar import Floats, Grammar
from lexevo.maxent.learners import make_learner
from lexevo.maxent.sparse import SparseTable
from lexevo.randomness import stream, substreams
from lexevo.threads import available_cores

# Other learners than `optimum` are followed for so many rounds, and the later ones are averaged.
_ROUNDS, _CHILDREN, _SETTLING = 400, 4, 150
_MOST_ROUNDS, _SETTLED, _BALANCED = 5_000, 1e-7, 1e-5
# Rounds may overshoot where the grammar is a brake. Where it amplifies, they must follow the
# lexicon's path, which decides the fixed point that it reaches.
_LONG_STEP, _SHORT_STEP = 1.5, 0.25
# In any restriction's observed/expected.
_LARGEST_WANDER = 0.05


class Equilibrium(NamedTuple):
    """`doubts` has a sentence for each reason not to trust the `measures`."""

    measures: pd.Series
    doubts: tuple[str, ...]


class _Cycle:
    """From a lexicon to the weights that it teaches, and from those to the lexicon they select."""

    def __init__(self, language: WholePhonology, settings: Settings, selection: Selection) -> None:
        table = language.table_for(settings.concepts, settings.monomorphemes)
        names = language.constraint_set(settings.constraints)
        self.learner = make_learner(table, names, settings, language.blind)
        self._language, self._selection = language, selection
        self._direction = np.sign(selection.amplification)
        self._stock = language.monomorpheme_counts(settings.monomorphemes)
        start = language.compound_counts(settings.concepts, settings.initial_rate)
        self.concepts, across = int(start.sum()), language.table.across
        self.learner.check_words(self.concepts + int(self._stock.sum()))
        self.start, self._chance = start[:across] / self.concepts, language.chance[:across]
        self._violations = language.table.restriction_counts[:across]
        kind = settings.last_learner_class
        self.exact = kind.deterministic
        self.smooth = self.exact and not kind.selects_constraints
        self._earlier = np.zeros((1, len(names)))

    def at_boundary(self, weights: Floats) -> Floats:
        assert isinstance(self.learner.table, SparseTable)
        return self.learner.table.boundary_weights(weights)

    def taught(self, shares: Floats, round_: int = 0, children: int = _CHILDREN) -> Floats:
        words = (
            shares * self.concepts
            if self.exact
            else self._language.apportion(self.concepts, shares)
        )
        counts = self._stock + np.pad(words, (0, len(self._stock) - len(words)))
        keys = substreams(stream("theory", round_), np.arange(1 if self.exact else children))
        rows, earlier = (np.tile(each, (len(keys), 1)) for each in (counts, self._earlier))
        learned = self.learner.learn_again(rows, keys, available_cores(), earlier)
        self._earlier = learned.mean(axis=0)
        return self.at_boundary(self._earlier)

    def selected(self, weights: Floats) -> Floats:
        return self._selection.shares(self._violations @ weights, self._chance)

    def imbalance(self, weights: Floats) -> Floats:
        """What a round does to the weights, plus the violations that it takes from the lexicon.

        Near A = 1 a round hardly moves the weights, even far from the fixed point. The violations
        that it takes are the pull of the prior, which is nearly a straight line in the weights.
        """
        shares = self.selected(weights)
        taught = self.taught(shares)
        taken = self.concepts * (shares - self.selected(taught)) @ self._violations
        return taught - weights + self._direction * taken

    def select_alike(self, weights: Floats, others: Floats) -> bool:
        """Whether each restriction's count differs little, or less than a lexicon's by chance."""
        expected = self.concepts * self._chance @ self._violations
        change = self.concepts * (self.selected(weights) - self.selected(others)) @ self._violations
        return bool((abs(change) <= np.maximum(_LARGEST_WANDER * expected, expected**0.5)).all())

    def rests_at_chance(self, shares: Floats) -> bool:
        """Whether a lexicon at chance teaches no boundary weights, although this one does."""
        return bool(self.taught(shares).any()) and not self.taught(self._chance).any()


def equilibrium(language: WholePhonology, settings: Settings, selection: Selection) -> Equilibrium:
    cycle, amplifies = _Cycle(language, settings, selection), selection.amplification > 1
    doubts: tuple[str, ...] = ()
    if settings.keeps_grammar and settings.weights is not None:
        grammar = Grammar(cycle.learner.table)
        grammar.weights = settings.weights
        shares = cycle.selected(cycle.at_boundary(np.array(grammar.weights)))
    elif settings.keeps_grammar:
        shares = cycle.selected(cycle.taught(cycle.start, children=_CHILDREN * 16))
    else:
        shares, settled = (_solved if cycle.smooth else _followed)(cycle, amplifies)
        doubts += ("The pull to the fixed point is too weak to find it precisely.",) * (not settled)
        if amplifies:
            doubts += ("Selection amplifies the grammar, so other fixed points may lie near.",)
        if cycle.learner.selects_constraints and cycle.rests_at_chance(shares):
            doubts += ("A lexicon at chance is a fixed point too, and drift may carry runs there.",)
    tallies = language.tallies_of(cycle.concepts * shares[None])
    rate = language.violation_rates(tallies)
    measures = {
        "violation_rate": rate,
        "observed_expected": rate / language.chance_rate,
        "leak_slope": language.leak_slopes(tallies, np.ones(1)),
        **language.ratios(tallies),
    }
    if "shuffle_ratios" in settings.measures:
        ratios = language.shuffle_ratios(shares, np.empty(0, int))
        measures |= {
            SHUFFLE_RATIO + n: r for n, r in zip(language.restrictions, ratios, strict=True)
        }
    return Equilibrium(pd.DataFrame(measures).iloc[0].rename("predicted"), doubts)


def _solved(cycle: _Cycle, amplifies: bool) -> tuple[Floats, bool]:
    shares = cycle.start
    if not amplifies:
        found = root(cycle.imbalance, cycle.taught(shares), tol=1e-8, options={"eps": 1e-8})
        if abs(found.fun).max() < _BALANCED:
            return cycle.selected(found.x), True
    for _ in range(_MOST_ROUNDS):
        change = cycle.selected(cycle.taught(shares)) - shares
        shares = shares + _SHORT_STEP * change
        if abs(change).sum() < _SETTLED:
            return shares, True
    return shares, False


def _followed(cycle: _Cycle, amplifies: bool) -> tuple[Floats, bool]:
    shares, path = cycle.start, []
    weights = cycle.taught(shares)
    for round_ in range(1, _ROUNDS + 1):
        if amplifies:
            shares = shares + _SHORT_STEP * (cycle.selected(weights) - shares)
            weights = cycle.taught(shares, round_)
        else:
            weights = weights + _LONG_STEP * (
                cycle.taught(cycle.selected(weights), round_) - weights
            )
        path.append(weights)
    halves = [part.mean(axis=0) for part in np.array_split(np.array(path[_SETTLING:]), 2)]
    return cycle.selected(np.mean(halves, axis=0)), cycle.select_alike(*halves)
