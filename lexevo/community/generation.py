"""One generation of a batch of communities. A lone model is a batch of one."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from lexevo.community.lexicon import detach_lexicons
from lexevo.community.measures.sums import BY_COMMUNITY, CONSENSUS, add_up
from lexevo.community.phases.batch import Batch
from lexevo.community.phases.coinage import coin_words
from lexevo.community.phases.encounters import hold_encounters
from lexevo.community.phases.forgetting import forget_words
from lexevo.community.phases.own_rules import ask_scores, step_speakers
from lexevo.community.phases.transmission import transmit

# SpeechCommunity objects, which import this module.
Models = Sequence[Any]


def run_generation(models: Models, batch: Batch, attended: Models) -> None:
    """`models` are in the order of the batch. Only those `attended` can have events, other
    agents or code of the user's, so the rest cost hardly any Python."""
    running = [model for model in attended if model.running]
    for population in batch.populations:
        if population.lexicons:
            detach_lexicons(population)
    forget_words(batch)
    for population in batch.populations:
        population.enter_generation(population.generation + 1)
    for model in attended:
        _run_events(model)
    with batch.undisturbed():
        transmit(batch)
        for population in batch.needs.own_rules:
            ask_scores(population)
        coin_words(batch)
        hold_encounters(batch)
    for model in attended:
        _step_agents(model)
    _measure(models, batch)
    for model in running:
        _end_if_stopped(model)


def _run_events(model: Any) -> None:
    population = model.population
    if population.finished_generation != population.generation - 1:
        warnings.warn(
            f"Generation {population.generation - 1:,} was interrupted, so from here on this run "
            "is not the one that its seed gives.",
            stacklevel=2,
        )
    if "earlier_words" in population.columns.arrays:
        population.columns["earlier_words"][...] = population.columns["words"]
    model.overrides.refresh()
    if model.timetable.run():
        model.overrides.refresh()


def _step_agents(model: Any) -> None:
    stepped = step_speakers(model.population)
    for agent in list(model.other_agents):
        if agent in model.other_agents:
            agent.step()
    if stepped or model.other_agents:
        model.overrides.refresh()
        ask_scores(model.population)


def _measure(models: Models, batch: Batch) -> None:
    due = []
    for model in models:
        generation, settings = model.population.generation, model.population.settings
        due.append(not generation % settings.collect_every or generation == settings.generations)
        model.population.finished_generation = generation
        if generation >= settings.generations:
            model.running = False
        if model.history:
            model.history.record_generation()
    if not any(due):
        return
    collectors = [model.datacollector for model in models]
    sums = np.zeros((len(models), max([collector.width for collector in collectors])))
    consensus = [None] * len(models)
    if batch.needs.encounters or batch.needs.whole_phonology:
        consensus = [c.prepare() if now else None for c, now in zip(collectors, due, strict=True)]
    add_up(batch.blocks, np.array(due), BY_COMMUNITY, sums)
    numbers, width, alone = sums.ravel().data, sums.shape[1], len(models) == 1
    for row, collector in enumerate(collectors):
        if due[row]:
            if agreed := consensus[row]:
                sums[row, CONSENSUS] = agreed[0]
            if collector.tallied is not None:
                collector.add_tallies(BY_COMMUNITY, sums[row : row + 1])
            own = numbers[row * width : row * width + collector.width]
            collector.store(models[row], own, agreed, alone)


def _end_if_stopped(model: Any) -> None:
    if model.died_out:
        model.running = False
        warnings.warn(f"The population died out in generation {model.generation:,}.", stacklevel=2)
    if not model.running:
        model.datacollector.complete(model)
