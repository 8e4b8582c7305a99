"""What happens in a generation only under users' rules: `score` is asked, and `step` is called."""

import math
from collections.abc import Sequence
from typing import Any

from lexevo.community.block import Block
from lexevo.community.population import Population
from lexevo.compiling import jit_inline, signed
from lexevo.errors import InputError
from lexevo.randomness import Key, draw, stream


def ask_scores(population: Population) -> None:
    """Fetch the scores of all who override `score`, for the compiled rules to use."""
    if speakers := population.rules.in_python.get("score"):
        ask_scores_of(population, speakers)
    if rules := population.rules.compiled.get("score"):
        key = stream(population.seed, "scores", population.generation)
        rules.link(for_each_speaker)(population.block, rules.arguments(), key)


def ask_scores_of(population: Population, speakers: Sequence[Any]) -> None:
    rows = speakers[0].index if len(speakers) == 1 else [speaker.index for speaker in speakers]
    table, language = population.columns.arrays["scores"], population.language
    for word_class in language.classes:
        if language.chance[word_class.number]:
            scores = [speaker.score(word_class) for speaker in speakers]
            if not all(map(math.isfinite, scores)):
                raise InputError(f"score must return a finite number, also for {word_class.name}.")
            table[rows, word_class.number] = scores[0] if len(speakers) == 1 else scores


def step_speakers(population: Population) -> bool:
    """Call each override of `step`. True if there is any."""
    if rules := population.rules.compiled.get("step"):
        if rules.coins:
            population.make_room_in_log(population.words.size + 1000 * population.size)
        key = stream(population.seed, "steps", population.generation)
        rules.link(for_each_speaker)(population.block, rules.arguments(), key)
    speakers = population.rules.in_python.get("step", ())
    for speaker in speakers:
        # An earlier one may have made this one leave.
        if speaker.present:
            speaker.step()
    return bool(rules or speakers)


@jit_inline
def act(block: Block, own: Any, speaker: int, bits: Key) -> None:
    """Nothing. A compiled `step` or `score` takes its place."""


@jit_inline
def for_each_speaker(block: Block, own: Any, key: Key) -> None:
    for speaker in range(block.facts[0].size):
        act(block, own, signed(speaker), draw(key, speaker))
