"""The fixed points of the violation rate.

A lexicon's rate sets the scores that children learn, and selection under those scores sets the
rate in turn. A fixed point is a rate that reproduces itself.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from scipy.special import expit, logit
from threadpoolctl import ThreadpoolController

from lexevo.community.networks import build_network
from lexevo.community.settings import Settings
from lexevo.experiments.design.scenarios import load_scenario
from lexevo.experiments.theory.assumptions import broken_assumptions
from lexevo.experiments.theory.phonologies import equilibrium
from lexevo.experiments.theory.selection import Selection
from lexevo.files.reading import FilePath
from lexevo.languages.language import Language
from lexevo.languages.loading import load_language
from lexevo.languages.phonologies.language import WholePhonology
from lexevo.maxent.grammar import Floats, Grammar
from lexevo.maxent.learners import make_learner
from lexevo.randomness import stream, substreams
from lexevo.threads import available_cores

_GRID_POINTS = 41
# A learner is noisy, and one speaker is so near neutral that the root is sensitive to that noise.
_ROUGH_RUNS, _FINE_RUNS, _FINE_POINTS = 128, 4096, 4
# How far the theory misses simulations (docs/theory.md): in the rate, and in the strength of
# selection, which it knows less well where words with an aptness spread among several speakers.
_RATE_ERROR, _SELECTION_ERROR, _SELECTION_ERROR_WITH_MEANING = 0.01, 0.005, 0.03
_WIDEST_RANGE = 0.15
# Found once, because looking for libraries in one thread while another loads one can deadlock.
_BLAS = ThreadpoolController()


class FixedPoint(NamedTuple):
    """`drift` is roughly the standard deviation of one run's rate around a stable point."""

    rate: float
    stable: bool
    drift: float


@dataclass(frozen=True)
class Prediction:
    """`expected_rate` is the stable point that the starting rate leads to. `outside` has a sentence
    for each assumption of the theory that the scenario breaks. Where it has none, the long-run mean
    of many runs should lie within `likely_range`, which allows for the theory's measured error.

    `measures` has the value of each measure of the lexicon at that point. For a whole phonology,
    that is the only point that is looked for, and there is no `drift` or `likely_range`.
    """

    fixed_points: tuple[FixedPoint, ...]
    expected_rate: float
    amplification: float
    outside: tuple[str, ...]
    likely_range: tuple[float, float]
    measures: pd.Series = field(compare=False)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.fixed_points)

    def __repr__(self) -> str:
        doubts = [f"Outside the theory: {reason}" for reason in self.outside]
        if "leak_slope" in self.measures:
            table = self.measures.to_string(float_format="{:.3f}".format)
            return "\n".join([f"The fixed point at A = {self.amplification:.3g}:", table, *doubts])
        points = ", ".join(
            f"{rate:.3f} ({'stable' if stable else 'unstable'})"
            for rate, stable, _ in self.fixed_points
        )
        lines = [f"Fixed points at A = {self.amplification:.3g}: {points}."]
        lines += [f"The starting rate leads to {self.expected_rate:.3f}."]
        if not self.outside:
            low, high = self.likely_range
            lines += [f"In the long run, simulations should average {low:.2f} to {high:.2f}."]
        return "\n".join(lines + doubts)


def predict(scenario: Settings | FilePath | None = None, /, **changes: Any) -> Prediction:
    """The fixed points of the violation rate under a scenario or settings, and their stability.

    It covers frequent coinage, `aptness` and `obsolescence`. Print the result to see how far it
    can be trusted for this scenario.

    Args:
        scenario: A built-in name, a TOML file or `Settings`. By default it is the paper's speaker.
        **changes: Settings that replace the scenario's.

    >>> predict(network="complete", speakers=3, coinages=20).expected_rate
    """
    if isinstance(scenario, Settings):
        settings = scenario.changed(changes)
    else:
        settings = load_scenario(scenario, changes).settings
    # The matrices are small, and threads that wait for a busy core would make them far slower.
    with _BLAS.limit(limits=1):
        return _prediction(settings)


def _prediction(settings: Settings) -> Prediction:
    language, network = load_language(settings.language), build_network(settings, 0)
    if isinstance(language, WholePhonology):
        concepts = int(language.compound_counts(settings.concepts, None).sum())
        selection = Selection.under(settings, network.size, concepts)
        measures, doubts = equilibrium(language, settings, selection)
        rate, unknown = measures["violation_rate"], (np.nan, np.nan)
        outside = broken_assumptions(settings, language, network, selection) + doubts
        point = FixedPoint(rate, True, np.nan)
        return Prediction((point,), rate, selection.amplification, outside, unknown, measures)
    curve = _LearningCurve(language, settings)
    selection = Selection.under(settings, network.size, curve.concepts)
    scores = curve.scores(curve.rates, _ROUGH_RUNS)
    for point in curve.fixed_points(curve.response(selection, scores)):
        distances = abs(curve.position(curve.rates) - curve.position(point.rate))
        near = np.argsort(distances)[:_FINE_POINTS]
        scores[near] = curve.scores(curve.rates[near], _FINE_RUNS)
    response = curve.response(selection, scores)
    points = curve.fixed_points(response)
    rate, _, drift = curve.destination(points)

    with_meaning = selection.aptness and network.size > 1
    error = _SELECTION_ERROR_WITH_MEANING if with_meaning else _SELECTION_ERROR
    rates = [curve.destination(curve.fixed_points(response, 1 + e)).rate for e in (-error, error)]
    low, high = max(min(rates) - _RATE_ERROR, 0.0), min(max(rates) + _RATE_ERROR, 1.0)
    outside = broken_assumptions(settings, language, network, selection)
    if high - low > _WIDEST_RANGE:
        outside += ("A tipping point is so near that slightly other selection would end far off.",)
    if drift > np.clip(min(rate, 1 - rate), 0.005, 0.1):
        outside += ("The pull to the fixed point is so weak that drift can carry runs far off.",)
    if any(abs(curve.starting_rate - p.rate) < 2 * p.drift for p in points[1::2]):
        outside += ("The start is so near an unstable point that runs may go either way.",)
    values = {"violation_rate": rate, "observed_expected": rate / language.chance_rate}
    measures = pd.Series(values, name="predicted")
    return Prediction(points, rate, selection.amplification, outside, (low, high), measures)


_remembered_scores: dict[object, Floats] = {}


class _LearningCurve:
    """The mean scores that a learner gives the classes, as the violation rate varies."""

    def __init__(self, language: Language, settings: Settings) -> None:
        self._language, self._settings = language, settings
        table = language.table_for(settings.concepts, settings.monomorphemes)
        self._learner = make_learner(
            table, language.constraint_set(settings.constraints), settings, language.blind
        )
        self._stock = language.monomorpheme_counts(settings.monomorphemes)
        start = language.compound_counts(settings.concepts, settings.initial_rate)
        self.concepts = int(start.sum())
        self.starting_rate = start[language.violates].sum() / self.concepts
        self._learner.check_words(self.concepts + int(self._stock.sum()))
        evenly = np.linspace(self.position(0.0), self.position(1.0), _GRID_POINTS)
        counts = (expit(evenly) * (self.concepts + 1) - 0.5).round().clip(0, self.concepts)
        self.rates = np.unique(counts) / self.concepts

    def position(self, rate: Any) -> Any:
        """The log-odds, kept finite at both ends. Scores are nearly a straight line in it."""
        return logit((rate * self.concepts + 0.5) / (self.concepts + 1))

    def scores(self, rates: Floats, runs: int) -> Floats:
        return np.array([self._scores_at(rate, runs) for rate in rates])

    def _scores_at(self, rate: float, runs: int) -> Floats:
        settings, learner = self._settings, self._learner
        if settings.keeps_grammar and settings.weights is not None:
            grammar = Grammar(learner.table)
            grammar.weights = settings.weights
            return learner.table.scores(np.array(grammar.weights))
        rate = self.starting_rate if settings.keeps_grammar else rate
        counts = self._stock + self._language.compound_counts(self.concepts, rate)
        memo = (learner.identity, counts.tobytes(), runs)
        if memo not in _remembered_scores or callable(settings.learner):
            if len(_remembered_scores) > 100_000:
                _remembered_scores.clear()
            keys = substreams(stream("theory"), np.arange(runs))
            weights = learner.learn(np.tile(counts, (runs, 1)), keys, available_cores())
            _remembered_scores[memo] = learner.table.scores(weights.mean(axis=0))
        return _remembered_scores[memo]

    def response(self, selection: Selection, scores: Floats) -> Callable[[float], float]:
        """The log-odds of a violation that selection leads to, under each rate's scores."""
        possible = self._language.chance > 0
        chance, violates = self._language.chance[possible], self._language.violates[possible]
        spline = CubicSpline(self.position(self.rates), scores[:, possible])
        return cache(lambda rate: selection.log_odds(spline(self.position(rate)), chance, violates))

    def destination(self, points: tuple[FixedPoint, ...]) -> FixedPoint:
        # Stable and unstable points alternate, and the unstable ones part the basins.
        return points[2 * sum(int(point.rate < self.starting_rate) for point in points[1::2])]

    def fixed_points(
        self, response: Callable[[float], float], strength: float = 1
    ) -> tuple[FixedPoint, ...]:
        """`strength` scales how far selection moves the log-odds from chance."""
        chance = logit(self._language.chance_rate)

        def excess(rate: float) -> float:
            return expit(chance + strength * (response(rate) - chance)) - rate

        grid = np.unique(np.r_[self.rates, np.arange(51) / 50])
        # A rate cannot fall from 0 or rise from 1, whatever rounding makes of the shares there.
        rising = np.array([excess(rate) > 0 for rate in grid])
        rising[0], rising[-1] = True, False
        points = []
        for i in np.flatnonzero(rising[:-1] != rising[1:]):
            low, high = grid[i], grid[i + 1]
            if excess(low) * excess(high) < 0:
                rate = brentq(excess, low, high, xtol=1e-9)
            else:
                rate = min(low, high, key=lambda end: abs(excess(end)))
            rate, pull = abs(float(rate)), abs(excess(high) - excess(low)) / (high - low)
            drift = np.sqrt(rate * (1 - rate) / (self.concepts * max(pull, 1e-12)))
            points.append(FixedPoint(rate, bool(rising[i]), min(float(drift), 0.5)))
        return tuple(points)
