"""The learners, which turn counts of word classes into constraint weights."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from lexevo.errors import InputError, unknown
from lexevo.maxent import sga
from lexevo.maxent.grammar import ClassTable, Floats, Grammar
from lexevo.maxent.optimum import optimal_weights
from lexevo.threads import in_shares
from lexevo.validation import Checked

# Lanes count words in float32, which is exact up to here.
MAX_WORDS = 2**24
MAX_SGA_VIOLATIONS = 4000
_MAX_SGA_SCORE = 2e6

Mean = Annotated[float, Field(ge=-1e6, le=1e6)]
Spread = Annotated[float, Field(ge=1e-8, le=1e4)]
Pass = tuple[Annotated[float, Field(gt=0, le=1000)], Annotated[float, Field(ge=0, le=0.5)]]


class LearnerSettings(Checked):
    learner: Any = Field(
        "sga",
        description="How a grammar is learned: sga, sga-printed, optimum, "
        "or a function (table, counts, rng) that returns weights.",
    )
    schedule: tuple[Pass, ...] = Field(
        ((0.1, 0.01), (0.01, 0.001), (0.001, 0.0001)),
        min_length=1,
        max_length=1000,
        description="The plasticity β and decay α of each pass of sga and sga-printed.",
    )
    mu: Mean | dict[str, Mean] = Field(
        0.0, description="The prior's mean, for all constraints or by name."
    )
    sigma: Spread | dict[str, Spread] | None = Field(
        None,
        description="The prior's standard deviation, for all constraints or by name. It is 1 for "
        "optimum unless set. For sga and sga-printed it replaces α with β/(2σ²n) on n words.",
    )
    nonnegative: bool = Field(False, description="Keep every weight at zero or above.")

    @field_validator("learner")
    @classmethod
    def _known_learner(cls, learner: Any) -> Any:
        if not callable(learner) and not (isinstance(learner, str) and learner in LEARNERS):
            raise unknown("learner", learner, LEARNERS)
        return learner


class Learner(ABC):
    """A way of learning, bound to one table. Learners of equal `identity` are interchangeable."""

    def __init__(self, table: ClassTable, settings: LearnerSettings) -> None:
        self.table = table
        self.settings = settings
        self.identity: Hashable = (
            table.constraints,
            table.violations.tobytes(),
            table.masses.tobytes(),
            settings.learner if isinstance(settings.learner, str) else id(settings.learner),
            repr([getattr(settings, key) for key in LearnerSettings.model_fields]),
        )

    @abstractmethod
    def learn(self, counts: np.ndarray, keys: np.ndarray, threads: int) -> Floats:
        """A row of weights for each row of int64 class counts, with that row's random stream."""

    def check_words(self, words: int) -> None:
        """Refuse, before any work, a number of words that this learner cannot learn from."""
        if words > MAX_WORDS:
            raise InputError(
                f"A speaker can learn from {MAX_WORDS:,} words at most, not {words:,}."
            )

    def _per_constraint(self, value: float | Mapping[str, float] | None, default: float) -> Floats:
        if isinstance(value, Mapping):
            return np.array([value.get(name, default) for name in self.table.constraints], float)
        return np.full(len(self.table.constraints), default if value is None else value, float)


class Sga(Learner):
    """The rule that gives the paper's tables: only the weights that a word moves also decay."""

    decay_always = False
    decay_factor = 1.0

    def __init__(self, table: ClassTable, settings: LearnerSettings) -> None:
        super().__init__(table, settings)
        if (size := np.count_nonzero(table.violations) + len(table.classes)) > MAX_SGA_VIOLATIONS:
            raise InputError(
                f"The table has {size:,} classes and non-zero cells, and {settings.learner} "
                f"takes {MAX_SGA_VIOLATIONS:,} at most. Use learner = optimum."
            )
        means = self._per_constraint(settings.mu, 0)
        self._sigmas = self._per_constraint(settings.sigma, 0)
        self._prior = np.column_stack([means, self._sigmas, np.full_like(means, self.decay_factor)])
        self._schedule = np.array(settings.schedule, float)
        self._most_violations = np.abs(table.violations).sum(axis=1).max()
        self._nanoseconds_a_word = len(self._schedule) * table.violations.size / 32
        self._kernels: dict[int, Callable[..., float]] = {}

    def check_words(self, words: int) -> None:
        super().check_words(words)
        smallest = np.sqrt(self.decay_factor * self._schedule[:, 0].max() / (2 * max(words, 1)))
        if ((self._sigmas > 0) & (self._sigmas < smallest)).any():
            raise InputError(
                f"On {words:,} words, {self.settings.learner} needs a sigma of {smallest:.3g} or "
                "more, or its decay overshoots. Raise sigma, or use learner = optimum."
            )

    def learn(self, counts: np.ndarray, keys: np.ndarray, threads: int) -> Floats:
        weights = np.empty((len(counts), len(self._prior)))
        # Narrow vectors answer soonest. Two wide ones side by side keep the processor busiest.
        if len(counts) <= 16:
            train = self._kernel(4 if len(counts) <= 4 else 16)
            largest = train(counts, keys, self._schedule, self._prior, weights)
        else:
            largest = self._learn_many(counts, keys, weights, threads)
        if largest * self._most_violations > _MAX_SGA_SCORE:
            raise InputError(
                f"Scores grew past {_MAX_SGA_SCORE:g}, where {self.settings.learner} loses its "
                "precision. Lower the schedule's plasticity or mu, or use learner = optimum."
            )
        return weights

    def _learn_many(
        self, counts: np.ndarray, keys: np.ndarray, weights: Floats, threads: int
    ) -> float:
        train = self._kernel(32)
        words = np.einsum("ij->i", counts)
        # Lanes move in step, so those who hear equally many words sit together.
        order = np.argsort(words, kind="stable")

        def work(start: int, stop: int) -> float:
            rows = order[32 * start : 32 * stop]
            learned = np.empty((len(rows), len(self._prior)))
            largest = train(counts[rows], keys[rows], self._schedule, self._prior, learned)
            weights[rows] = learned
            return largest

        blocks = -(-len(counts) // 32)
        cost = 32 * blocks * float(words[order[-1]]) * self._nanoseconds_a_word
        return max(in_shares(work, blocks, threads=threads, nanoseconds=cost))

    def _largest_score(self) -> float:
        """A bound on any score with its class's rarity: decay undoes a step past |μ| + βd/α."""
        plasticities, decays = self._schedule.T
        if self._sigmas.any() or decays.min() < 1e-5:
            return math.inf
        violations, masses = self.table.violations, self.table.masses
        reach = abs(self._prior[:, 0]) + np.ptp(violations, axis=0) * (plasticities / decays).max()
        return (abs(violations) @ reach).max() + math.log(masses.max() / masses[masses > 0].min())

    def _kernel(self, lanes: int) -> Callable[..., float]:
        if lanes not in self._kernels:
            rule = sga.Rule(
                violations=tuple(map(tuple, self.table.violations.tolist())),
                masses=tuple(self.table.masses.tolist()),
                decay_always=self.decay_always,
                nonnegative=self.settings.nonnegative,
                has_means=bool(self._prior[:, 0].any()),
                small_scores=bool(self._largest_score() < sga.SMALL_SCORE),
                lanes=lanes,
            )
            self._kernels[lanes] = sga.kernel(rule)
        return self._kernels[lanes]


class PrintedSga(Sga):
    """The rule that the paper's text describes: every weight decays by 2αw after every word."""

    decay_always = True
    decay_factor = 2.0


class Optimum(Learner):
    """The exact maximum of the paper's equation 6."""

    def learn(self, counts: np.ndarray, keys: np.ndarray, threads: int) -> Floats:
        mu = self._per_constraint(self.settings.mu, 0)
        sigma = self._per_constraint(self.settings.sigma, 1)

        def work(start: int, stop: int) -> Floats:
            rows, nonnegative = counts[start:stop], self.settings.nonnegative
            return optimal_weights(self.table, rows, mu=mu, sigma=sigma, nonnegative=nonnegative)

        cost = 50 * len(counts) * self.table.violations.size
        return np.concatenate(in_shares(work, len(counts), threads=threads, nanoseconds=cost))


class UsersLearner(Learner):
    """A function `(table, counts, rng)` that returns one speaker's weights, in order or by name."""

    def learn(self, counts: np.ndarray, keys: np.ndarray, threads: int) -> Floats:
        weights = np.zeros((len(counts), len(self.table.constraints)))
        for row, heard, key in zip(weights, counts, keys.tolist(), strict=True):
            learned = self.settings.learner(self.table, heard.copy(), np.random.default_rng(key))
            Grammar(self.table, row).weights = learned
        return weights


LEARNERS: dict[str, type[Learner]] = {"sga": Sga, "sga-printed": PrintedSga, "optimum": Optimum}


def make_learner(
    table: ClassTable, constraints: tuple[str, ...], settings: LearnerSettings
) -> Learner:
    """The learner that `settings` describe, for some of a table's constraints."""
    for by_name in (settings.mu, settings.sigma):
        if isinstance(by_name, Mapping):
            table.columns(by_name)
    kind = UsersLearner if callable(settings.learner) else LEARNERS[settings.learner]
    return kind(table.select(constraints), settings)
