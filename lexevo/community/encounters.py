"""The third phase of a generation: speakers say words to their neighbours."""

from typing import TYPE_CHECKING

import numpy as np

from lexevo.community import competition
from lexevo.community.census import disputed_concepts
from lexevo.community.contacts import Pairs, draw_pairs
from lexevo.randomness import generator, rounded_at_random, stream
from lexevo.threads import in_shares

if TYPE_CHECKING:
    from lexevo.community.model import SpeechCommunity

_DRAWN_AT_ONCE = 512
_LISTED_AT_ONCE = 65_536


def run_encounters(model: "SpeechCommunity") -> None:
    pairs = model.contacts.pairs
    if pairs is None:
        return
    amount = model.settings.encounters * model.network.size
    total = rounded_at_random(amount, stream(model.seed, "number of encounters", model.generation))
    if model.overrides.agents["talk_to"] or model.overrides.agents["hear"]:
        _in_random_order(model, pairs, total)
    elif total:
        _concept_by_concept(model, pairs, total)
    model.population.words_changed()


def _concept_by_concept(model: "SpeechCommunity", pairs: Pairs, total: int) -> None:
    """Under the built-in rules concepts are independent, and an agreed one cannot change."""
    population = model.population
    concepts = disputed_concepts(population.words, population.threads)
    chances = model.concept_frequencies[concepts]
    rng = generator(model.seed, "topics", model.generation)
    counts = rng.multinomial(total, np.append(chances, max(1 - chances.sum(), 0)))[:-1]
    starts = counts.cumsum() - counts
    key = stream(model.seed, "encounters", model.generation)

    def work(start: int, stop: int) -> None:
        share = slice(*starts.searchsorted((start, stop)))
        scratch = np.empty((2, _DRAWN_AT_ONCE), np.uint32)
        competition.run_encounters(
            population.words, population.minds, pairs, concepts[share], counts[share], key, scratch
        )

    encounters = int(counts.sum())
    in_shares(work, encounters, threads=population.threads, nanoseconds=2 * encounters)


def _in_random_order(model: "SpeechCommunity", pairs: Pairs, total: int) -> None:
    """An override may tie concepts together or act on agreement, so every encounter takes place."""
    population, marked, speakers = model.population, model.overrides.marked, model.speakers
    rng = generator(model.seed, "topics", model.generation)
    pair_key = stream(model.seed, "encounters", model.generation)
    for first in range(0, total, _LISTED_AT_ONCE):
        size = min(_LISTED_AT_ONCE, total - first)
        listed = np.empty((3, size), np.uint32)
        listed[0] = rng.choice(len(population.words), size, p=model.concept_frequencies)
        draw_pairs(pairs, pair_key, first, listed[1], listed[2])
        in_python = np.flatnonzero(marked["talk_to"][listed[1]] | marked["hear"][listed[2]])
        key, done = stream(model.seed, "choices", model.generation, first), 0
        state = population.words, population.minds, listed
        for position, concept, speaker, hearer in np.c_[in_python, listed.T[in_python]].tolist():
            if done < position:
                competition.run_listed_encounters(*state, done, position, key)
                population.words_changed()
            speakers[speaker].talk_to(speakers[hearer], concept)
            done = position + 1
        competition.run_listed_encounters(*state, done, size, key)
