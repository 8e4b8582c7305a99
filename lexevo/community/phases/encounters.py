"""The third phase of a generation: speakers say words to their neighbours."""

from itertools import pairwise
from typing import Any

import numpy as np

from lexevo.aliases import alias_table, pick
from lexevo.community.block import Block
from lexevo.community.comparing import disputed_concepts
from lexevo.community.contacts import Pairs, draw_pairs, hearer_of, speaker_of
from lexevo.community.phases.batch import Batch
from lexevo.community.phases.competition import talk_to
from lexevo.community.population import BUILT_IN, CompiledRules, Population
from lexevo.compiling import jit_inline, prefetch, signed
from lexevo.randomness import Key, draw, rounded_at_random, stream
from lexevo.threads import in_shares

_DRAWN_AT_ONCE = 512
_LISTED_AT_ONCE = 65_536
_FETCHED_AHEAD = 24
# A constant of the kernel, which is true in the copy for rules that act on an agreed word.
ACTS_ON_AGREEMENT = False


def hold_encounters(batch: Batch) -> None:
    for population in batch.needs.encounters:
        if (pairs := population.contacts.pairs) is None:
            continue
        amount = population.settings.encounters * population.size * pairs.talk
        total = int(amount)
        if total != amount:
            key = stream(population.seed, "number of encounters", population.generation)
            total = rounded_at_random(amount, key)
        in_python = population.rules.in_python.keys() & {"talk_to", "hear"}
        rules = population.rules.compiled.get("encounters", BUILT_IN)
        if in_python or rules.ties_concepts:
            _in_random_order(population, pairs, total, rules, bool(in_python))
        elif total:
            _concept_by_concept(population, pairs, total, rules)


def _concept_by_concept(
    population: Population, pairs: Pairs, total: int, rules: CompiledRules
) -> None:
    """Concepts are independent here, and under the built-in rules an agreed one cannot change."""
    threads = population.threads
    if rules.acts_on_agreement:
        concepts = np.arange(len(population.words))
    else:
        concepts = disputed_concepts(population.block, threads)
    # The last count is of encounters on all other concepts. NumPy works out its chance.
    chances = np.zeros(len(concepts) + 1)
    chances[:-1] = population.concept_frequencies[concepts]
    counts = population.generator("topics").multinomial(total, chances)
    encounters = total - int(counts[-1])
    if rules.coins and population.settings.word_histories:
        population.make_room_in_log(2 * encounters)
        threads = 1
    key = stream(population.seed, "encounters", population.generation)
    kernel, block, own = rules.link(_run_by_concept), population.block, rules.arguments()

    def work(start: int, stop: int) -> None:
        scratch = np.empty(_DRAWN_AT_ONCE, np.uint64)
        kernel(block, own, pairs, concepts, counts, start, stop, key, scratch)

    in_shares(work, encounters, threads=threads, nanoseconds=2 * encounters)


@jit_inline
def _run_by_concept(
    block: Block,
    own: Any,
    pairs: Pairs,
    concepts: np.ndarray,
    counts: np.ndarray,
    start: int,
    stop: int,
    key: Key,
    scratch: np.ndarray,
) -> None:
    """Run `counts` encounters on each of the concepts whose first falls from `start` to `stop`."""
    before = 0
    for index in range(len(concepts)):
        concept, count = (
            signed(np.uint32(concepts[index])),
            counts[index] * (start <= before < stop),
        )
        before += counts[index]
        row = block.words[concept]
        pair_key, choice_key = draw(key, 2 * concept), draw(key, 2 * concept + 1)
        for first in range(0, count, len(scratch)):
            drawn = scratch[: count - first]
            draw_pairs(pairs, pair_key, first, drawn)
            i = np.uint64(0) if ACTS_ON_AGREEMENT else _next_dispute(row, drawn, np.uint64(0))
            while i < np.uint64(len(drawn)):
                speaker, hearer = signed(speaker_of(drawn[i])), signed(hearer_of(drawn[i]))
                talk_to(block, own, speaker, hearer, concept, draw(choice_key, first + signed(i)))
                i += np.uint64(1)
                i = i if ACTS_ON_AGREEMENT else _next_dispute(row, drawn, i)


@jit_inline
def _differ(row: np.ndarray, pair: np.uint64) -> bool:
    return row[speaker_of(pair)] != row[hearer_of(pair)]


@jit_inline
def _next_dispute(row: np.ndarray, drawn: np.ndarray, i: np.uint64) -> np.uint64:
    """The first pair from `i` on who hold different words, or the end."""
    one, end = np.uint64(1), np.uint64(len(drawn))
    while i + one < end:
        if _differ(row, drawn[i]):
            return i
        if _differ(row, drawn[i + one]):
            return i + one
        i += one + one
    return i if i < end and _differ(row, drawn[i]) else end


def _in_random_order(
    population: Population, pairs: Pairs, total: int, rules: CompiledRules, any_python: bool
) -> None:
    """Users' rules may tie concepts together, so each encounter takes place in its turn."""
    seed, generation = population.seed, population.generation
    frequencies, rng = population.concept_frequencies, population.generator("topics")
    topics, topic_key = alias_table(frequencies), stream(seed, "topics", generation)
    pair_key = stream(seed, "encounters", generation)
    kernel, own = rules.link(_run_listed), rules.arguments()
    for first in range(0, total, _LISTED_AT_ONCE):
        size = min(_LISTED_AT_ONCE, total - first)
        listed, drawn = np.empty((3, size), np.uint32), np.empty(size, np.uint64)
        draw_pairs(pairs, pair_key, first, drawn)
        listed[1], listed[2] = drawn, drawn >> np.uint64(32)
        key, in_python, stops = (
            stream(seed, "choices", generation, first),
            np.zeros(size, bool),
            [0, size],
        )
        if any_python:
            listed[0] = rng.choice(len(frequencies), size, p=frequencies)
            state = population.columns
            in_python = state["own_talk_to"][listed[1]] | state["own_hear"][listed[2]]
            stops = [0, *(np.flatnonzero(np.diff(in_python)) + 1).tolist(), size]
            columns = listed.tolist()
        else:
            _draw_topics(topics, len(frequencies), topic_key, first, listed[0])
        for start, stop in pairwise(stops):
            if in_python[start]:
                _run_in_python(population, *(column[start:stop] for column in columns))
                continue
            if rules.coins:
                population.make_room_in_log(2 * (stop - start))
            kernel(population.block, own, listed, start, stop, key)


def _run_in_python(
    population: Population, concepts: list[int], speakers: list[int], hearers: list[int]
) -> None:
    agents, codes, known = population.agents, population.codes, population.words_in_use
    if "talk_to" in population.rules.in_python or population.rules.compiled:
        for concept, speaker, hearer in zip(concepts, speakers, hearers, strict=True):
            agents[speaker].talk_to(agents[hearer], concept)
        return
    # This is the built-in `talk_to`, without the cost of calling it.
    for concept, speaker, hearer in zip(concepts, speakers, hearers, strict=True):
        code = codes[concept, speaker]
        agents[hearer].hear(
            concept, known.get(concept << 32 | code) or population.word(concept, code)
        )


@jit_inline
def _draw_topics(topics: np.ndarray, concepts: int, key: Key, first: int, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = pick(topics, signed(0), concepts, draw(key, first + i))


@jit_inline
def _run_listed(
    block: Block, own: Any, listed: np.ndarray, start: int, stop: int, key: Key
) -> None:
    """Run some of the encounters whose concepts, speakers and hearers are the rows of `listed`."""
    concepts, speakers, hearers = listed[0], listed[1], listed[2]
    for i in range(np.uint64(start), np.uint64(stop)):
        ahead = min(i + np.uint64(_FETCHED_AHEAD), np.uint64(stop - 1))
        prefetch(block.words, (concepts[ahead], speakers[ahead]))  # type: ignore[call-arg]
        prefetch(block.words, (concepts[ahead], hearers[ahead]))  # type: ignore[call-arg]
        bits = draw(key, signed(i))
        talk_to(block, own, signed(speakers[i]), signed(hearers[i]), signed(concepts[i]), bits)
