"""Between generations, dead words are forgotten, so that memory does not grow with them."""

import numpy as np

from lexevo.community.coining_dates import FORGET_EVERY, FREE_ENTRIES, NO_WORDS, forget_dead_words
from lexevo.community.phases.batch import Batch
from lexevo.community.population import Population


def forget_words(batch: Batch) -> None:
    if batch.needs.words_in_state:
        crowded = [forget_dead_words(p.blocks, _words_in_state(p)) for p in batch.populations]
    else:
        crowded = [forget_dead_words(batch.blocks, NO_WORDS)]
    for population in batch.populations if any(crowded) else ():
        if population.facts["dates_crowded"][0]:
            population.widen_dates()


def _words_in_state(population: Population) -> np.ndarray:
    dates, state = population.coining_dates, population.columns
    if population.generation % FORGET_EVERY or dates.free_entries().min() >= FREE_ENTRIES:
        return NO_WORDS
    held = [state[name] for name, column in state.declared.items() if column.holds_words]
    return np.unique(np.concatenate([NO_WORDS, *(keys[keys >= 0] for keys in held)]))
