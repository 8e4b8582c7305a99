"""The second phase of a generation: speakers coin compounds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lexevo.aliases import pick
from lexevo.community.block import Block, Blocks
from lexevo.community.phases.batch import Batch
from lexevo.community.phases.competition import coin, tabulate_scores
from lexevo.community.population import BUILT_IN, CompiledRules, Population
from lexevo.compiling import jit, jit_inline, prefetch, signed
from lexevo.randomness import below, draw, rounded_at_random

# Ctrl-C is noticed only between calls of compiled code.
MOST_IN_ONE_CALL = 1_000_000
_DRAWN_AT_ONCE = 256
_DONE, _UNFINISHED = -1, -2


def coin_words(batch: Batch) -> None:
    keys = batch.keys(b"coinage")
    if not batch.needs.own_rules:
        _coin_words(batch, batch.needs.logging, keys, BUILT_IN)
        return
    for number, population in enumerate(batch.populations):
        rules = population.rules.compiled.get("coinage", BUILT_IN)
        _coin_words(population, [population], keys[number : number + 1], rules)


def _coin_words(
    state: Batch | Population, logging: Sequence[Population], keys: np.ndarray, rules: CompiledRules
) -> None:
    kernel, resuming, coiner = rules.link(_run_coinages), False, _UNFINISHED
    while coiner != _DONE:
        for population in logging:
            coinages = int(min(population.block.facts["coinages"][0] + 1, MOST_IN_ONE_CALL))
            population.make_room_in_log(coinages * (4 if rules.coins else 1))
        coiner, concept = kernel(state.blocks, rules.arguments(), keys, resuming)
        resuming = True
        if coiner >= 0 and isinstance(state, Population):
            state.agents[coiner].coin(concept)


@jit_inline
def _fetch(block: Block, concept: int, coiner: int, sooner: int) -> None:
    """Start fetching what later coinages will touch, since they fall anywhere in memory."""
    prefetch(block.words, (concept, coiner))  # type: ignore[call-arg]
    prefetch(block.latest, (concept,))  # type: ignore[call-arg]
    prefetch(block.dates, (sooner, block.latest[sooner].entries, np.uint32(0)))  # type: ignore[call-arg]


@jit
def _run_coinages(blocks: Blocks, own: Any, keys: np.ndarray, resuming: bool) -> tuple[int, int]:
    """Stops at a coinage by a speaker with a Python rule, and gives that speaker and concept."""
    outcome, own_keys = _DONE, np.empty(_DRAWN_AT_ONCE, np.uint64)
    concepts, coiners = np.empty(_DRAWN_AT_ONCE, np.uint32), np.empty(_DRAWN_AT_ONCE, np.uint32)
    for index in range(len(blocks)):
        block, key = blocks[index], keys[index]
        facts = block.facts[0]
        start, total = facts.coinages_done * resuming, rounded_at_random(facts.coinages, key)
        if not resuming:
            tabulate_scores(block)
        stop = min(total, start + MOST_IN_ONE_CALL)
        for first in range(start, stop, _DRAWN_AT_ONCE):
            drawn = min(_DRAWN_AT_ONCE, stop - first)
            for i in range(drawn):
                own_keys[i] = draw(key, first + i)
                concepts[i] = below(draw(own_keys[i], signed(0)), len(block.words))
                coiners[i] = pick(
                    block.coiners, signed(0), facts.size, draw(own_keys[i], signed(1))
                )
            for i in range(drawn):
                _fetch(
                    block,
                    concepts[min(i + 16, drawn - 1)],
                    coiners[min(i + 16, drawn - 1)],
                    concepts[min(i + 6, drawn - 1)],
                )
                concept, coiner = signed(concepts[i]), signed(coiners[i])
                if block.traits[coiner].own_coin:
                    facts.coinages_done = first + i + 1
                    return coiner, concept
                coin(block, own, coiner, concept, own_keys[i])
        facts.coinages_done = stop
        if stop < total:
            outcome = _UNFINISHED
    return outcome, 0
