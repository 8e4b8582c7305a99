"""The first phase of a generation: children succeed speakers, take their words from teachers, and
learn grammars."""

import numpy as np

from lexevo.community.block import Block, Blocks, put_word
from lexevo.community.comparing import disputed_concepts
from lexevo.community.contacts import Teachers, draw_teachers
from lexevo.community.phases.batch import Batch
from lexevo.community.phases.learning import LEARN, ONLY_LISTEN, learn_grammars, learn_in_own_way
from lexevo.community.population import Population
from lexevo.community.speaker_settings import TEACHERS
from lexevo.compiling import jit, signed
from lexevo.randomness import Key, draw, stream
from lexevo.threads import in_shares


def transmit(batch: Batch) -> None:
    for population in batch.needs.chance_of_birth:
        draws = population.generator("births").random(population.size)
        population.columns["succession_draw"][:] = draws
    _succeed(batch.blocks)
    for population in batch.needs.renewal:
        children = np.flatnonzero(population.columns["just_born"])
        population.reset_state(children)
        _inherit_words(population, children)
    learn_grammars(batch, batch.keys(b"learning"))
    for population in batch.needs.own_rules:
        if "learn" in population.rules.in_python:
            state = population.columns
            learn_in_own_way(population, np.flatnonzero(state["just_born"] & ~state["frozen"]))


def spread_ages(population: Population) -> None:
    """Give the first speakers the ages that turnover or a lifespan would keep up."""
    state = population.columns
    turnover, lifespans = state["turnover"], state["lifespan"]
    mortal = (turnover > 0) & (turnover < 1)
    if not (mortal.any() or lifespans.any()):
        return
    rng = population.generator("ages")
    state["born"][mortal] = 1 - rng.geometric(turnover[mortal]).clip(max=2**30)
    for lifespan in np.unique(lifespans[lifespans > 0]).tolist():
        speakers = rng.permutation(np.flatnonzero(lifespans == lifespan))
        steps = (np.arange(len(speakers)) + rng.random()) / len(speakers)
        state["born"][speakers] = -(steps * lifespan).astype(int)


@jit
def _succeed(blocks: Blocks) -> None:
    for index in range(len(blocks)):
        block = blocks[index]
        generation = block.facts[0].generation
        for speaker in range(block.facts[0].size):
            traits = block.traits[speaker]
            if traits.lifespan:
                traits.just_born = generation - traits.born >= traits.lifespan
            else:
                traits.just_born = traits.succession_draw < traits.turnover
            # One who arrived at the start of this generation gets to live through it.
            traits.just_born &= traits.arrived != generation
            if traits.just_born:
                traits.born = generation
                if not traits.frozen:
                    traits.must_learn = ONLY_LISTEN if traits.own_learn else LEARN


def _inherit_words(population: Population, children: np.ndarray) -> None:
    state = population.columns
    teachers = state["teachers"][children] * ~state["zealot"][children]
    if not teachers.any():
        return
    of_neighbors, of_all = (children[teachers == TEACHERS.index(kind)] for kind in TEACHERS[1:])
    pupils, contacts = np.concatenate([of_neighbors, of_all]), population.contacts
    tables = contacts.neighbors if len(of_neighbors) else contacts.community, contacts.community
    concepts = disputed_concepts(population.block, population.threads)
    key, block = stream(population.seed, "teachers", population.generation), population.block

    def work(start: int, stop: int) -> None:
        _inherit(block, concepts[start:stop], pupils, len(of_neighbors), *tables, key)

    cost = 2 * len(concepts) * len(pupils)
    in_shares(work, len(concepts), threads=population.threads, nanoseconds=cost)


@jit
def _inherit(
    block: Block,
    concepts: np.ndarray,
    children: np.ndarray,
    split: int,
    neighbors: Teachers,
    community: Teachers,
    key: Key,
) -> None:
    """The first `split` children are taught by neighbours, and the rest by the community."""
    taken = np.empty(len(children), np.uint32)
    for concept in concepts:
        row = block.words[concept]
        draw_teachers(neighbors, draw(key, concept), children[:split], taken[:split])
        draw_teachers(community, draw(key, concept), children[split:], taken[split:])
        # Every word is read before any is written, as the teachers stood before this phase.
        for i in range(len(children)):
            taken[i] = row[taken[i]]
        for i in range(len(children)):
            put_word(block, signed(np.uint32(children[i])), concept, taken[i])
