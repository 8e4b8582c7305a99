"""Which speakers have rules of their own, so that the model calls those in Python."""

import math
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from lexevo.community import competition
from lexevo.community.speaker import BUILT_IN_RULES, RULES, Speaker
from lexevo.errors import InputError

if TYPE_CHECKING:
    from lexevo.community.model import SpeechCommunity

_rules_of = attrgetter(*RULES)


class Overrides:
    """`marked[rule]` is a truth value for each speaker, and `agents[rule]` lists those marked."""

    def __init__(self, model: "SpeechCommunity") -> None:
        self._speakers = model.speakers
        self._population = model.population
        self._compounds = [c for c in model.language.classes if model.language.chance[c.number]]
        self.version = 0
        self._patched: set[Speaker] = set()
        self._seen: dict[type, tuple[object, ...]] | None = None
        self.marked = {rule: np.zeros(model.network.size, np.bool_) for rule in RULES}
        self.agents: dict[str, list[Speaker]] = {rule: [] for rule in RULES}

    def patched(self, speaker: Speaker) -> None:
        """Note a rule that was assigned to one agent."""
        self._patched.add(speaker)
        self._seen = None

    def refresh(self) -> None:
        """Look again, since a class or an agent may be patched at any time."""
        if self._seen and all(_rules_of(kind) == rules for kind, rules in self._seen.items()):
            return
        self.version += 1
        self._seen = {kind: _rules_of(kind) for kind in set(map(type, self._speakers))}
        for rule, built_in in BUILT_IN_RULES.items():
            kinds = {kind for kind in self._seen if getattr(kind, rule) is not built_in}
            own = {speaker for speaker in self._patched if rule in vars(speaker)}
            everyone = self._speakers if kinds or own else ()
            self.agents[rule] = [one for one in everyone if type(one) in kinds or one in own]
            self.marked[rule][:] = False
            self.marked[rule][[speaker.index for speaker in self.agents[rule]]] = True
        self._population.traits["scores_itself"] = self.marked["score"]

    def grammar_score(self, speaker: int, number: int) -> float:
        minds = self._population.minds
        return competition.grammar_score(minds.weights, minds.violations, speaker, number)

    def ask_scores(self) -> None:
        """Fetch the scores of all who override `score`, for the compiled rules to use."""
        if self.agents["score"]:
            self._ask(self.agents["score"], self.marked["score"])

    def ask_scores_of(self, speaker: Speaker) -> None:
        self.refresh()
        if self.marked["score"][speaker.index]:
            self._ask([speaker], speaker.index)

    def _ask(self, speakers: list[Speaker], rows: np.ndarray | int) -> None:
        for word_class in self._compounds:
            scores = [speaker.score(word_class) for speaker in speakers]
            if not all(map(math.isfinite, scores)):
                raise InputError(f"score must return a finite number, also for {word_class.name}.")
            self._population.own_scores[rows, word_class.number] = (
                scores[0] if isinstance(rows, int) else scores
            )
