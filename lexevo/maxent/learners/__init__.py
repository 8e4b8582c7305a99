"""The learners, which turn counts of word classes into constraint weights."""

from collections.abc import Collection, Mapping

from lexevo.maxent.grammar import Table
from lexevo.maxent.learners.base import (
    COUNTS_AT_ONCE,
    LEARNERS,
    MAX_WORDS,
    Learner,
    LearnerSettings,
    Mean,
    UsersLearner,
)
from lexevo.maxent.learners.optimum import OptimalLearner, SelectiveLearner
from lexevo.maxent.learners.sga import PrintedSga, Sga
from lexevo.maxent.learners.staged import StagedLearner

__all__ = [
    "COUNTS_AT_ONCE",
    "LEARNERS",
    "MAX_WORDS",
    "Learner",
    "LearnerSettings",
    "Mean",
    "make_learner",
]

LEARNERS.update({"sga": Sga, "sga-printed": PrintedSga, "optimum": OptimalLearner})
LEARNERS.update({"staged": StagedLearner, "selective": SelectiveLearner})


def make_learner(
    table: Table,
    constraints: tuple[str, ...],
    settings: LearnerSettings,
    blind: Collection[str] = (),
) -> Learner:
    """The learner that `settings` describe, for some of a table's constraints."""
    for by_name in (settings.mu, settings.sigma):
        if isinstance(by_name, Mapping):
            table.columns(by_name)
    kind = UsersLearner if callable(settings.learner) else LEARNERS[settings.learner]
    return kind(table.select(constraints), settings, blind)
