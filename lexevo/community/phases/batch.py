"""Communities that go through each phase together, as blocks of one state."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lexevo.community.block import Blocks, listed
from lexevo.community.learning_methods import LearningMethod
from lexevo.community.population import Population
from lexevo.randomness import streams


class Needs(NamedTuple):
    """The populations for which a phase must do more than call one kernel for all."""

    chance_of_birth: list[Population]
    renewal: list[Population]
    samples: list[Population]
    encounters: list[Population]
    own_rules: list[Population]
    words_in_state: list[Population]
    large: list[Population]
    whole_phonology: list[Population]
    logging: list[Population]


class Batch:
    """Each community ends as it would alone. A lone model is a batch of one."""

    def __init__(self, populations: Sequence[Population], threads: int) -> None:
        self.populations, self.threads = populations, threads
        for population in populations:
            population.batches.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy must not share what was worked out from the original's arrays."""
        return Batch, ((), self.threads), self.populations

    def __setstate__(self, populations: Sequence[Population]) -> None:
        self.__init__(populations, self.threads)  # type: ignore[misc]

    def changed(self) -> None:
        for name in ("blocks", "needs", "learning_methods"):
            vars(self).pop(name, None)

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        """Meanwhile users' rules cannot add or remove speakers."""
        with_own_rules = self.needs.own_rules
        try:
            for population in with_own_rules:
                population.in_phase = True
            yield
        finally:
            for population in with_own_rules:
                population.in_phase = False

    def keys(self, purpose: bytes) -> np.ndarray:
        """Each community's random stream of this generation, for one purpose."""
        names = b"(%d, '" + purpose + b"', %d)"
        return streams([names % (one.seed, one.generation) for one in self.populations])

    @cached_property
    def blocks(self) -> Blocks:
        if len(self.populations) == 1:
            return self.populations[0].blocks
        return listed([population.block for population in self.populations])

    @cached_property
    def needs(self) -> Needs:
        needs = Needs(*([] for _ in Needs._fields))
        for population in self.populations:
            state = population.columns
            turnover, declared = state["turnover"], state.declared.values()
            needed = (
                ((turnover > 0) & (turnover < 1)).any(),
                state["teachers"].any() or not all(column.inherited for column in declared),
                state["bottleneck"].any() or state["learn_from"].any(),
                population.size > 1,
                population.rules.in_python or population.rules.compiled,
                any(column.holds_words for column in declared),
                population.counts_worth_threads,
                population.whole_phonology,
                population.settings.word_histories,
            )
            for listing, is_needed in zip(needs, needed, strict=True):
                listing += [population] * bool(is_needed)
        return needs

    @cached_property
    def learning_methods(self) -> tuple[list[LearningMethod], np.ndarray, np.ndarray]:
        """The distinct methods, the number among them of each community's, and where each
        community's numbers start. Learners of one method share vector lanes."""
        distinct: dict[object, tuple[int, LearningMethod]] = {}
        numbers, starts = list[int](), []
        for population in self.populations:
            starts.append(len(numbers))
            for method in population.learning_methods:
                identity = method.learner.identity, population.language.table.constraints
                numbers.append(distinct.setdefault(identity, (len(distinct), method))[0])
        return [method for _, method in distinct.values()], np.array(numbers), np.array(starts)
