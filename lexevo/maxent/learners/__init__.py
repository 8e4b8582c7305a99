"""The learners, which turn counts of word classes into constraint weights."""

from collections.abc import Collection, Mapping

from lexevo.maxent.grammar import Table
from lexevo.maxent.learners.base import (
    COUNTS_AT_ONCE,
    LEARNER_OPTIONS,
    LEARNERS,
    MAX_WORDS,
    Learner,
    LearnerSettings,
    Mean,
    learners_that_read,
)
from lexevo.maxent.learners.optimum import OptimalLearner, SelectiveLearner
from lexevo.maxent.learners.sga import PrintedSga, Sga
from lexevo.maxent.learners.staged import StagedLearner

__all__ = [
    "COUNTS_AT_ONCE",
    "LEARNERS",
    "LEARNER_OPTIONS",
    "MAX_WORDS",
    "Learner",
    "LearnerSettings",
    "Mean",
    "learners_that_read",
    "make_learner",
]

LEARNERS |= {
    "sga": Sga,
    "sga-printed": PrintedSga,
    "optimum": OptimalLearner,
    "staged": StagedLearner,
    "selective": SelectiveLearner,
}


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
    return settings.learner_class(table.select(constraints), settings, blind)
