"""The learners, which turn counts of word classes into constraint weights."""

from collections.abc import Mapping

from lexevo.maxent.grammar import ClassTable
from lexevo.maxent.learners.base import (
    LEARNERS,
    MAX_WORDS,
    Learner,
    LearnerSettings,
    Mean,
    UsersLearner,
)
from lexevo.maxent.learners.optimum import OptimalLearner
from lexevo.maxent.learners.sga import PrintedSga, Sga

__all__ = ["LEARNERS", "MAX_WORDS", "Learner", "LearnerSettings", "Mean", "make_learner"]

LEARNERS.update({"sga": Sga, "sga-printed": PrintedSga, "optimum": OptimalLearner})


def make_learner(
    table: ClassTable, constraints: tuple[str, ...], settings: LearnerSettings
) -> Learner:
    """The learner that `settings` describe, for some of a table's constraints."""
    for by_name in (settings.mu, settings.sigma):
        if isinstance(by_name, Mapping):
            table.columns(by_name)
    kind = UsersLearner if callable(settings.learner) else LEARNERS[settings.learner]
    return kind(table.select(constraints), settings)
