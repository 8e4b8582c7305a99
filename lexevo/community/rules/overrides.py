"""Which speakers have rules of their own, and whether each runs in Python or compiled."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from lexevo.community.live_settings import LIVE_SETTINGS, assign
from lexevo.community.population import CompiledRules, OwnRules, Population
from lexevo.community.rules.marking import is_marked
from lexevo.community.speaker import BUILT_IN_RULES, RULES, Speaker, check_class
from lexevo.community.speaker_settings import SpeakerSettings
from lexevo.community.state import State
from lexevo.errors import InputError
from lexevo.memory import require_memory
from lexevo.validation import validate

# The methods behind each rule that the model calls.
_METHODS = {rule: (rule,) for rule in RULES if rule != "compete"} | {"hear": ("hear", "compete")}
_PHASES = {
    "score": ("score",),
    "coinage": ("coin",),
    "encounters": ("talk_to", "hear"),
    "step": ("step",),
}
_SETTING_ATTRIBUTES = {name: getattr(Speaker, name) for name in LIVE_SETTINGS}
_rules_of = attrgetter(*RULES)


class Overrides:
    """Keeps `population.rules` and the traits `own_…` true to the speakers' classes."""

    def __init__(self, model: Any, population: Population) -> None:
        self._model, self._population = model, population
        self.classes: list[type[Speaker]] = []
        self.states: dict[str, State] = {}
        self._patched: set[Speaker] = set()
        self._seen: list[tuple[type, tuple[Any, ...]]] | None = None
        self._translated: tuple[Any, dict[str, CompiledRules], dict[str, set[type]]] | None = None
        self._assumptions: list[Callable[[], bool]] = []

    def __getstate__(self) -> dict[str, Any]:
        """Translated rules read the original's arrays, so a copy translates them again."""
        return vars(self) | {"_seen": None, "_translated": None, "_assumptions": []}

    def enrol(self, classes: Sequence[type[Speaker]], positions: np.ndarray) -> None:
        """Give the speakers who are about to be made the state and settings of their classes."""
        population = self._population
        for kind in dict.fromkeys(classes):
            check_class(kind)
            _check_declarations(kind)
            if kind not in self.classes:
                self._declare(kind)
            members = positions[[one is kind for one in classes]]
            population.columns["speaker_class"][members] = self.classes.index(kind)
            for state in kind.declared_state.values():
                population.columns.fill(state.key, members)
            if kind.class_settings:
                settings = validate(SpeakerSettings, kind.class_settings)
                assign(population, members, settings, kind.class_settings)

    def _declare(self, kind: type[Speaker]) -> None:
        population = self._population
        for name, state in kind.declared_state.items():
            if name not in self.states:
                cells = population.size * (population.vocabulary.size if state.per_concept else 1)
                needed = (
                    cells * math.prod(map(int, state.column.after)) * state.column.dtype().itemsize
                )
                require_memory(needed, f"The State {name}")
                population.columns.declare(state.key, state.column)
                if state.is_list or not state.holds_words:
                    self._model.datacollector.add_measure(partial(self._measured, state), name)
                self.states[name] = state
            first = self.states[name].column
            if replace(state.column, initial=first.initial) != first:
                raise InputError(f"Two classes declare the State {name} as different kinds.")
            if state.column.initial != first.initial:
                by_class = population.columns.initial_by_class.setdefault(state.key, {})
                by_class[len(self.classes)] = state.column.initial
        self.classes.append(kind)
        self._seen = None
        population.changed()

    def _measured(self, state: State, model: Any) -> np.ndarray:
        values = state.measured(self._population)
        has = np.array([state.name in kind.declared_state for kind in self.classes])
        if has.all():
            return values
        return np.where(has[self._population.columns["speaker_class"]], values, np.nan)

    def patched(self, speaker: Speaker) -> None:
        """Note a rule that was assigned to one agent."""
        self._patched.add(speaker)
        self._seen = None

    def roster_changed(self) -> None:
        rules = self._population.rules
        if rules.in_python or rules.compiled or len(self.classes) > 1:
            self._seen = None

    def refresh(self) -> None:
        """Look again, since a class or an agent may be patched at any time."""
        if self._assumptions and not self._assumptions_hold():
            self._seen = self._translated = None
        if self._seen is not None:
            for kind, rules in self._seen:
                if _rules_of(kind) != rules:
                    break
            else:
                return
        self._patched = {speaker for speaker in self._patched if speaker.present}
        seen: Any = [(kind, _rules_of(kind)) for kind in self.classes]
        patched = {
            rule: {one for one in self._patched if vars(one).keys() & set(methods)}
            for rule, methods in _METHODS.items()
        }
        key = seen, {rule: set(map(type, agents)) for rule, agents in patched.items()}
        if self._translated is None or self._translated[0] != key:
            assumptions: list[Callable[[], bool]] = []
            self._translated = key, *self._translate(key[1], assumptions)
            self._assumptions = assumptions
        _, compiled, in_python = self._translated
        self._mark(compiled, in_python, patched)
        self._seen = seen

    def _assumptions_hold(self) -> bool:
        if self._population.in_phase or not self._population.agents:
            return True
        try:
            return all(holds() for holds in self._assumptions)
        except (AttributeError, LookupError, TypeError):
            # Something that a rule reads is gone. Translating again says what, or does without.
            return False

    def _own(self, kind: type, rule: str) -> list[Any]:
        methods = ((name, getattr(kind, name)) for name in _METHODS[rule])
        return [method for name, method in methods if method is not BUILT_IN_RULES[name]]

    def _translate(
        self, patched: dict[str, set[type]], assumptions: list[Callable[[], bool]]
    ) -> tuple[dict[str, CompiledRules], dict[str, set[type]]]:
        """The compiled rules of each phase, and the classes that run each rule in Python."""
        own = {rule: {kind for kind in self.classes if self._own(kind, rule)} for rule in _METHODS}
        in_python = {
            rule: patched[rule]
            | {kind for kind in own[rule] if not all(map(is_marked, self._own(kind, rule)))}
            for rule in _METHODS
        }
        compiled: dict[str, CompiledRules] = {}
        if all(own[rule] <= in_python[rule] for rule in _METHODS):
            return compiled, {rule: own[rule] for rule in _METHODS}

        from lexevo.community.rules.linking import compile_rule
        from lexevo.community.rules.program import NeedsPython
        from lexevo.community.rules.statements import NotCompiled

        population = self._population
        for kind in self.classes:
            assumptions.append(partial(_check_declarations, kind))

        for phase, rules in _PHASES.items():
            if marked := [rule for rule in rules if own[rule] - in_python[rule]]:
                try:
                    compiled[phase] = compile_rule(
                        marked[0], self._model, self.classes, in_python, assumptions
                    )
                except NotCompiled as error:
                    # A subclass or a script may set the attribute once the model is made.
                    if not error.may_be_defined_later or population.generation > 0:
                        raise
                    assumptions.append(lambda: population.generation == 0)
                except NeedsPython as error:
                    warnings.warn(
                        f"The compiled {marked[0]} runs as Python, because it may call a {error} "
                        "that is not marked @lexevo.compiled.",
                        stacklevel=5,
                    )
        return compiled, {
            rule: own[rule] & in_python[rule] if phase in compiled else own[rule]
            for phase, rules in (_PHASES | {"learning": ("learn",)}).items()
            for rule in rules
        }

    def _mark(
        self,
        compiled: dict[str, CompiledRules],
        classes: dict[str, set[type]],
        patched: dict[str, set[Speaker]],
    ) -> None:
        population, in_python = self._population, {}
        state = population.columns
        for rule in _METHODS:
            by_class = np.array([kind in classes[rule] for kind in self.classes])
            marks = by_class[state["speaker_class"]]
            marks[[speaker.index for speaker in patched[rule]]] = True
            if marks.any():
                in_python[rule] = [
                    population.agents[index] for index in marks.nonzero()[0].tolist()
                ]
            if rule == "score":
                by_class = np.array([bool(self._own(kind, rule)) for kind in self.classes])
                marks |= by_class[state["speaker_class"]]
                if marks.any() or by_class.any():
                    population.make_room_for_scores()
            if rule != "step":
                state[f"own_{rule}"][:] = marks
        population.rules = OwnRules(in_python, compiled, bool(state["own_score"].any()))
        population.changed()


def _check_declarations(kind: type[Speaker]) -> bool:
    """Assigning to a class hides a State or a setting, and leaves the model's value as it is."""
    for name, declared in (kind.declared_state | _SETTING_ATTRIBUTES).items():
        if getattr(kind, name) is not declared:
            raise InputError(
                f"{kind.__name__}.{name} was assigned after the class was defined, which has no "
                f"effect. Give it in a subclass, or use model.agents.set({name!r}, value)."
            )
    return True
