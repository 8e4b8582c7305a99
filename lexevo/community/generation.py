"""One generation of a batch of communities. A lone model is a batch of one."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from lexevo.community.measures.sums import BY_COMMUNITY, add_up
from lexevo.community.phases.batch import Batch
from lexevo.community.phases.coinage import coin_words
from lexevo.community.phases.encounters import hold_encounters
from lexevo.community.phases.forgetting import forget_words
from lexevo.community.phases.own_rules import ask_scores, step_speakers
from lexevo.community.phases.transmission import transmit

# SpeechCommunity objects, in the order of the batch's populations.
Models = Sequence[Any]


def run_generation(models: Models, batch: Batch) -> None:
    was_running = [model.running for model in models]
    forget_words(batch)
    _begin(models)
    with_own_rules = batch.needs.own_rules
    try:
        for population in with_own_rules:
            population.in_phase = True
        transmit(batch)
        for population in with_own_rules:
            ask_scores(population)
        coin_words(batch)
        hold_encounters(batch)
    finally:
        for population in with_own_rules:
            population.in_phase = False
    _step_agents(models, batch)
    _measure(models, batch)
    _end(models, was_running)


def _begin(models: Models) -> None:
    for model in models:
        population = model.population
        population.enter_generation(population.generation + 1)
        if population.settings.events or model.timetable.networks > 1:
            model.overrides.refresh()
            model.timetable.run()
        model.overrides.refresh()
        if "earlier_words" in population.columns.arrays:
            population.columns["earlier_words"][...] = population.columns["words"]


def _step_agents(models: Models, batch: Batch) -> None:
    for model in models:
        if model.other_agents or batch.needs.own_rules:
            stepped = step_speakers(model.population)
            for agent in list(model.other_agents):
                if agent in model.other_agents:
                    agent.step()
            if stepped or model.other_agents:
                model.overrides.refresh()
                ask_scores(model.population)


def _measure(models: Models, batch: Batch) -> None:
    due = [
        p.generation % p.settings.collect_every == 0 or p.generation == p.settings.generations
        for p in batch.populations
    ]
    for model in models if batch.needs.logging else ():
        if model.history:
            model.history.record_generation()
    if not any(due):
        return
    collectors = [model.datacollector for model in models]
    consensus = [None] * len(models)
    if batch.needs.encounters:
        consensus = [c.prepare() if now else None for c, now in zip(collectors, due, strict=True)]
    sums = np.zeros((len(models), max(collector.width for collector in collectors)))
    add_up(batch.blocks, np.array(due), BY_COMMUNITY, sums)
    alone = len(models) == 1
    for row, collector in enumerate(collectors):
        if due[row]:
            collector.store(
                models[row], sums[row : row + 1, : collector.width], consensus[row], alone
            )


def _end(models: Models, was_running: list[bool]) -> None:
    for model, running in zip(models, was_running, strict=True):
        population = model.population
        if population.generation >= population.settings.generations or not population.agents:
            model.running = False
        if running and not model.running:
            model.datacollector.complete(model)
            if not population.agents:
                message = f"The population died out in generation {population.generation:,}."
                warnings.warn(message, stacklevel=2)
