"""The first phase of a generation: children take their words from teachers, and learn grammars."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lexevo.community.census import disputed_concepts
from lexevo.community.contacts import Teachers, draw_teachers
from lexevo.community.settings import Settings
from lexevo.compiling import compiled
from lexevo.languages.language import Language
from lexevo.maxent.grammar import Floats, Grammar
from lexevo.maxent.learners import Learner, make_learner
from lexevo.randomness import Key, draw, generator, stream
from lexevo.threads import in_shares

if TYPE_CHECKING:
    from lexevo.community.model import SpeechCommunity
    from lexevo.community.population import Population

# Concept frequencies count in whole numbers, on the largest scale whose sum fits in 32 bits.
_TOKENS = 2**30


class School(NamedTuple):
    """How one group learns. `columns` are its constraints among the language's."""

    settings: Settings
    learner: Learner
    columns: np.ndarray


def open_school(language: Language, settings: Settings) -> School:
    constraints = language.constraint_set(settings.constraints)
    table = language.table_for(settings.concepts, settings.monomorphemes)
    learner = make_learner(table, constraints, settings)
    return School(settings, learner, np.array(language.table.columns(constraints)))


class Lesson(NamedTuple):
    """What some children of one school are about to learn from."""

    school: School
    population: "Population"
    children: np.ndarray
    counts: np.ndarray
    keys: np.ndarray

    def conclude(self, learned: Floats) -> None:
        _store_weights(self.population.weights, self.children, self.school.columns, learned)


def teach(lessons: Iterable[Lesson], threads: int) -> None:
    """Give the lessons. Those with the same learner share vector lanes, across communities too."""
    alike: dict[object, list[Lesson]] = {}
    for lesson in lessons:
        alike.setdefault(lesson.school.learner.identity, []).append(lesson)
    for first, *others in alike.values():
        learner = first.school.learner
        if not others:
            first.conclude(learner.learn(first.counts, first.keys, threads))
            continue
        counts = np.concatenate([lesson.counts for lesson in (first, *others)])
        keys = np.concatenate([lesson.keys for lesson in (first, *others)])
        learned, start = learner.learn(counts, keys, threads), 0
        for lesson in (first, *others):
            lesson.conclude(learned[start : (start := start + len(lesson.children))])


class Transmission:
    def __init__(self, model: "SpeechCommunity", settings: Settings, frequencies: Floats) -> None:
        self._model = model
        self._settings = settings
        self._population = model.population
        self._everyone = np.arange(model.network.size)
        self._tokens = None
        if settings.learn_from == "tokens":
            self._tokens = np.round(frequencies * _TOKENS).astype(np.int32)
        self.schools = [
            open_school(model.language, settings.for_group(n)) for n in model.group_names
        ]
        most_words = int(self._population.stock.sum(axis=1).max()) + model.vocabulary.size
        for school in self.schools:
            school.learner.check_words(settings.bottleneck or most_words)
        self._overrides_version = -1

    def start(self) -> None:
        """Give everyone a first grammar, learned unless the settings supply its weights."""
        population = self._population
        self._note_taught(self._everyone)
        for school, name in zip(self.schools, self._model.group_names, strict=True):
            if school.settings.weights is not None:
                given = np.zeros(population.weights.shape[1])
                grammar = Grammar(school.learner.table, given, school.columns.tolist())
                grammar.weights = school.settings.weights
                population.weights[self._model.members(name)] = given
        excused = [school.settings.weights is not None for school in self.schools]
        self._roll = self._call_roll(self._everyone, excused)
        teach(self._lessons(), population.threads)
        self.finish()

    def prepare(self) -> list[Lesson]:
        """Replace speakers with children, give those their words, and set out their lessons."""
        model, settings, children = self._model, self._settings, self._everyone
        if settings.turnover < 1:
            chances = generator(model.seed, "births", model.generation).random(len(children))
            children = np.flatnonzero(chances < settings.turnover)
        if settings.teachers != "parent":
            self._inherit(children, getattr(model.contacts, settings.teachers))
        if self._overrides_version != model.overrides.version or settings.turnover < 1:
            frozen = [school.settings.keeps_grammar for school in self.schools]
            self._roll = self._call_roll(children, frozen)
            self._overrides_version = model.overrides.version
        return self._lessons()

    def finish(self) -> None:
        """Let the children who override `learn` do so."""
        own_way = self._roll[1]
        if len(own_way):
            self._note_taught(own_way)
        for index in own_way.tolist():
            self._model.speakers[index].learn()

    def teach_one(self, speaker: int, key: Key) -> None:
        school = self.schools[self._population.traits["group"][speaker]]
        teach([self._lesson(school, np.array([speaker]), self._heard(), key)], 1)

    def _call_roll(
        self, children: np.ndarray, excused: list[bool]
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """The children that each school teaches, and those who learn in a way of their own."""
        groups = self._population.traits["group"]
        children = children[~np.array(excused)[groups[children]]]
        own_way = self._model.overrides.marked["learn"][children]
        taught = children[~own_way]
        return [taught[groups[taught] == n] for n in range(len(excused))], children[own_way]

    def _note_taught(self, children: np.ndarray) -> None:
        _gather(self._heard(), self._population.stock, children, self._population.taught, Key(0))

    def _heard(self) -> np.ndarray:
        return self._population.class_counts(self._tokens)

    def _lessons(self) -> list[Lesson]:
        key, heard = stream(self._model.seed, "learning", self._model.generation), self._heard()
        return [
            self._lesson(school, children, heard, key)
            for school, children in zip(self.schools, self._roll[0], strict=True)
            if len(children)
        ]

    def _lesson(self, school: School, children: np.ndarray, heard: np.ndarray, key: Key) -> Lesson:
        population, bottleneck = self._population, self._settings.bottleneck
        counts, keys = _gather(heard, population.stock, children, population.taught, key)
        if bottleneck or self._tokens is not None:
            words = population.stock[children] + population.taught[children] * len(population.words)
            totals = words.sum(axis=1)
            rng = generator("sample", int(keys[0]))
            counts = rng.multinomial(
                bottleneck or totals.round().astype(int), words / totals[:, None]
            )
        return Lesson(school, population, children, counts, keys)

    def _inherit(self, children: np.ndarray, teachers: Teachers) -> None:
        population = self._population
        pupils = children[~population.traits["zealot"][children]]
        concepts = disputed_concepts(population.words, population.threads)
        key = stream(self._model.seed, "teachers", self._model.generation)

        def work(start: int, stop: int) -> None:
            _inherit(population.words, concepts[start:stop], pupils, teachers, key)

        cost = 2 * len(concepts) * len(pupils)
        in_shares(work, len(concepts), threads=population.threads, nanoseconds=cost)
        population.words_changed()


@compiled
def _inherit(
    words: np.ndarray, concepts: np.ndarray, children: np.ndarray, teachers: Teachers, key: Key
) -> None:
    taken = np.empty(len(children), np.uint32)
    for concept in concepts:
        row = words[concept]
        draw_teachers(teachers, draw(key, concept), children, taken)
        # Every word is read before any is written, as the teachers stood before this phase.
        for i in range(len(children)):
            taken[i] = row[taken[i]]
        for i in range(len(children)):
            row[np.uint32(children[i])] = taken[i]


@compiled
def _gather(
    heard: np.ndarray, stock: np.ndarray, children: np.ndarray, taught: np.ndarray, key: Key
) -> tuple[np.ndarray, np.ndarray]:
    """Each child's class counts and random stream. Also notes the shares that it is `taught`."""
    counts = np.empty((len(children), len(heard)), np.int64)
    keys = np.empty(len(children), np.uint64)
    for i in range(len(children)):
        child, compounds = children[i], 0
        for number in range(len(heard)):
            compounds += heard[number, child]
        for number in range(len(heard)):
            counts[i, number] = stock[child, number] + heard[number, child]
            taught[child, number] = heard[number, child] / compounds
        keys[i] = draw(key, child)
    return counts, keys


@compiled
def _store_weights(
    weights: np.ndarray, children: np.ndarray, columns: np.ndarray, learned: np.ndarray
) -> None:
    for i in range(len(children)):
        for column in range(weights.shape[1]):
            weights[children[i], column] = 0
        for j in range(len(columns)):
            weights[children[i], columns[j]] = learned[i, j]
