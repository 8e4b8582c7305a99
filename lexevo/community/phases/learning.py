"""Speakers learn grammars from their words. Those who learn alike share vector lanes."""

import numpy as np

from lexevo.community.block import Blocks, count_classes
from lexevo.community.phases.batch import Batch
from lexevo.community.phases.counting import count_words
from lexevo.community.population import Population
from lexevo.compiling import jit
from lexevo.maxent.grammar import Grammar
from lexevo.maxent.learners import COUNTS_AT_ONCE
from lexevo.randomness import Key, draw, generator, substreams

# Values of the trait `must_learn`. One who only listens has the words that it heard noted.
LEARN, ONLY_LISTEN = 1, 2
BLOCK, SPEAKER, METHOD = range(3)
_EVERYONE = (0, 2**62)
# Concept frequencies count in whole numbers, on the largest scale whose sum fits in 32 bits.
_TOKENS = 2**30
_FEW_CLASSES = 16


def learn_grammars(batch: Batch, keys: np.ndarray, among: tuple[int, int] = _EVERYONE) -> None:
    """Teach all who `must_learn`, between two positions. `keys` has a stream for each community."""
    for population in batch.needs.large if among is _EVERYONE else ():
        population.class_counts()
    for population in batch.needs.whole_phonology:
        _learn_phonologies(
            population, keys[batch.populations.index(population)], among, batch.threads
        )
    methods, numbers, starts = batch.learning_methods
    counts, own_keys, learners, alike = _input_to_learning(
        batch.blocks, keys, numbers, starts, *among
    )
    if batch.needs.samples:
        for number, population in enumerate(batch.populations):
            rows = slice(*learners[:, BLOCK].searchsorted((number, number + 1)))
            if rows.start < rows.stop:
                learns = learners[rows, METHOD] >= 0
                _sample(population, learners[rows, SPEAKER], learns, counts[rows], own_keys[rows])
    for number in [alike] if alike >= 0 else set(learners[:, METHOD].tolist()) - {-1}:
        taking: slice | np.ndarray = slice(None) if alike >= 0 else learners[:, METHOD] == number
        _, learner, columns = methods[number]
        heard = counts[taking]
        if heard.shape[1] > len(learner.table.masses):
            heard = np.ascontiguousarray(heard[:, : len(learner.table.masses)])
        learned = learner.learn(heard, own_keys[taking], batch.threads)
        _store_weights(batch.blocks, learners[taking], columns, learned)


def _learn_phonologies(
    population: Population, key: Key, among: tuple[int, int], threads: int
) -> None:
    """A whole phonology has so many classes that only some speakers' counts are held at a time."""
    state, language = population.columns, population.language
    everyone = among[0] + np.flatnonzero(state["must_learn"][slice(*among)])
    at_once = threads * max(2, COUNTS_AT_ONCE // len(language.counts) // threads)
    for first in range(0, len(everyone), at_once):
        speakers = everyone[first : first + at_once]
        counts, keys = count_words(population, speakers, threads), substreams(key, speakers)
        learns, methods = state["must_learn"][speakers] == LEARN, state["learning_method"][speakers]
        state["must_learn"][speakers] = 0
        if state["bottleneck"][speakers].any() or state["learn_from"][speakers].any():
            _sample(population, speakers, learns, counts, keys)
        for number in np.unique(methods[learns]).tolist():
            _, learner, columns = population.learning_methods[number]
            taking = learns & (methods == number)
            rows, cells = slice(None) if taking.all() else taking, np.ix_(speakers[taking], columns)
            learned = learner.learn_again(
                counts[rows], keys[rows], threads, state["weights"][cells]
            )
            state["weights"][speakers[taking]] = 0
            state["weights"][cells] = learned


def learn_in_own_way(population: Population, speakers: np.ndarray) -> None:
    """Call `learn` on those of these speakers who override it."""
    for speaker in speakers[population.columns["own_learn"][speakers]].tolist():
        population.agents[speaker].learn()


def give_first_grammars(batch: Batch, speakers: np.ndarray, key: Key) -> None:
    """Speakers who are new to a lone community learn, unless their group's weights are given."""
    if not len(speakers):
        return
    [population] = batch.populations
    state, learners = population.columns, np.ones(len(speakers), np.bool_)
    groups = state["group"][speakers]
    for group in np.unique(groups).tolist():
        given = population.settings.for_group(population.group_names[group]).weights
        if given is not None:
            members = speakers[groups == group]
            _, learner, columns = population.learning_methods[state["learning_method"][members[0]]]
            weights = np.zeros(state["weights"].shape[1])
            Grammar(learner.table, weights, columns.tolist()).weights = given
            state["weights"][members] = weights
            learners[groups == group] = False
    built_in = learners & ~state["own_learn"][speakers]
    state["must_learn"][speakers] = np.where(built_in, LEARN, ONLY_LISTEN)
    among = _EVERYONE if len(speakers) == population.size else (speakers.min(), speakers.max() + 1)
    learn_grammars(batch, _alone(key), among)
    learn_in_own_way(population, speakers[learners])


def learn_alone(batch: Batch, speaker: int, key: Key) -> None:
    batch.populations[0].columns.traits["must_learn"][speaker] = LEARN
    learn_grammars(batch, _alone(key), (speaker, speaker + 1))


def _alone(key: Key) -> np.ndarray:
    """Read-only, as a batch's keys are, so that one compiled kernel serves both."""
    return np.frombuffer(key.tobytes(), np.uint64)


def _sample(
    population: Population,
    speakers: np.ndarray,
    learns: np.ndarray,
    counts: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Replace the counts of those who hear a sample of their words."""
    state, language = population.columns, population.language
    bottlenecks, by_tokens = state["bottleneck"][speakers], state["learn_from"][speakers] > 0
    sampling = (by_tokens | (bottlenecks > 0)) & learns
    stock, concepts = population.stocks[state["stock"][speakers]], population.vocabulary.size
    counts = counts[:, : stock.shape[1]]
    shares = (counts - stock) / concepts
    if by_tokens.any():
        tokens = np.round(population.concept_frequencies * _TOKENS).astype(np.int32)
        listeners, words = speakers[by_tokens], population.block.words
        heard = np.zeros((stock.shape[1], len(listeners)), np.int32)
        _count_tokens(words, tokens, population.vocabulary.class_mask, listeners, heard)
        shares[by_tokens] = heard.T / tokens.sum()
        state["taught_rate"][listeners] = shares[by_tokens] @ language.violates
    groups = state["group"][speakers]
    for group in np.unique(groups[sampling]):
        rows = np.flatnonzero(sampling & (groups == group))
        words = stock[rows] + shares[rows] * concepts
        totals = words.sum(axis=1)
        sizes = np.where(bottlenecks[rows], bottlenecks[rows], totals.round().astype(int))
        rng = generator("sample", int(keys[rows[0]]))
        counts[rows] = rng.multinomial(sizes, words / totals[:, None])


@jit
def _count_tokens(
    words: np.ndarray, tokens: np.ndarray, class_mask: int, speakers: np.ndarray, heard: np.ndarray
) -> None:
    mask, classes = np.uint32(class_mask), np.empty(len(speakers), np.uint32)
    for concept in range(len(words)):
        row, weight = words[concept], tokens[concept]
        for i in range(len(speakers)):
            classes[i] = row[np.uint64(speakers[i])] & mask
        if len(heard) > _FEW_CLASSES:
            for i in range(len(speakers)):
                heard[classes[i], i] += weight
            continue
        for number in range(len(heard)):
            total, wanted = heard[number], np.uint32(number)
            for i in range(len(classes)):
                total[i] += weight if classes[i] == wanted else np.int32(0)


@jit
def _input_to_learning(
    blocks: Blocks, keys: np.ndarray, numbers: np.ndarray, starts: np.ndarray, start: int, stop: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Each learner's class counts and random stream, its block, position and method (−1 if it only
    listens), and the method if all have the same one. Also notes the rate that each is taught."""
    count = classes = 0
    for index in range(len(blocks)):
        block = blocks[index]
        classes = max(classes, len(block.class_counts))
        for speaker in range(start, min(stop, block.facts[0].size)):
            count += block.traits[speaker].must_learn != 0
    counts, own_keys = np.empty((count, classes), np.int64), np.empty(count, np.uint64)
    learners, row, alike = np.empty((count, 3), np.int64), 0, -1
    for index in range(len(blocks)):
        block = blocks[index]
        end = min(stop, block.facts[0].size)
        if not block.facts[0].classes_counted:
            count_classes(block, start, end)
        for speaker in range(start, end):
            traits = block.traits[speaker]
            if not traits.must_learn:
                continue
            traits.taught_rate = 0
            for number in range(len(block.classes)):
                compounds = block.class_counts[number, speaker]
                counts[row, number] = block.stocks[traits.stock, number] + compounds
                traits.taught_rate += compounds / len(block.words) * block.classes[number].violates
            method = numbers[starts[index] + traits.learning_method]
            method = method if traits.must_learn == LEARN else -1
            alike = method if row == 0 or method == alike else -1
            learners[row, BLOCK], learners[row, SPEAKER], learners[row, METHOD] = (
                index,
                speaker,
                method,
            )
            own_keys[row] = draw(keys[index], speaker)
            traits.must_learn = 0
            row += 1
    return counts, own_keys, learners, alike


@jit
def _store_weights(
    blocks: Blocks, learners: np.ndarray, columns: np.ndarray, learned: np.ndarray
) -> None:
    row = 0
    while row < len(learners):
        index = learners[row, BLOCK]
        weights = blocks[index].weights
        while row < len(learners) and learners[row, BLOCK] == index:
            for column in range(weights.shape[1]):
                weights[learners[row, SPEAKER], column] = 0
            for j in range(len(columns)):
                weights[learners[row, SPEAKER], columns[j]] = learned[row, j]
            row += 1
