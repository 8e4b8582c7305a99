"""The ways of learning that a community's speakers have. Speakers who learn alike share one."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from lexevo.community.speaker_settings import LearningSettings
from lexevo.languages.language import Language
from lexevo.maxent.grammar import Table
from lexevo.maxent.learners import Learner, make_learner


class LearningMethod(NamedTuple):
    """`columns` are the positions of the learner's constraints among the language's."""

    settings: dict[str, Any]
    learner: Learner
    columns: np.ndarray


class LearningMethods(list[LearningMethod]):
    def __init__(self, language: Language, table: Table) -> None:
        self._language, self._table = language, table
        self._numbers: dict[Hashable, int] = {}
        self.ever_selective = False

    def make(self, values: Mapping[str, Any]) -> LearningMethod:
        """The method that some checked settings describe."""
        own = {key: values[key] for key in LearningSettings.model_fields}
        constraints = self._language.constraint_set(own["constraints"])
        learner = make_learner(
            self._table, constraints, LearningSettings.model_construct(**own), self._language.blind
        )
        return LearningMethod(own, learner, np.array(self._table.columns(constraints)))

    def number_of(self, values: Mapping[str, Any]) -> int:
        """The position of the method with these settings, which is added if it is new."""
        if (key := _key(values)) not in self._numbers:
            self.append(self.make(values))
            self._numbers[key] = len(self) - 1
            self.ever_selective |= self[-1].learner.selects_constraints
        return self._numbers[key]

    def keep_only(self, numbers: np.ndarray) -> None:
        """Drop the methods that nobody has any longer, and renumber the rest in place."""
        used, numbers[:] = np.unique(numbers, return_inverse=True)
        self[:] = [self[number] for number in used]
        self._numbers = {_key(method.settings): number for number, method in enumerate(self)}


def _key(values: Mapping[str, Any]) -> Hashable:
    learner = values["learner"]
    others = [values[key] for key in LearningSettings.model_fields if key != "learner"]
    return id(learner) if callable(learner) else learner, repr(others)
