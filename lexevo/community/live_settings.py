"""Settings that change during a run, for the community, a group or one speaker."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lexevo.community import columns
from lexevo.community.contacts import Contacts
from lexevo.community.networks import Network
from lexevo.community.population import Population
from lexevo.community.settings import Settings
from lexevo.community.speaker_settings import (
    LEARN_FROM,
    TEACHERS,
    LearningSettings,
    SpeakerSettings,
)

LIVE_SETTINGS = (*LearningSettings.model_fields, *columns.SETTINGS)
# Nothing is worked out from these, so they can be written at any time.
READ_BY_KERNELS = ("zealot", "coinage_selection", "encounter_selection")
_UNSET_AS_ZERO = ("lifespan", "bottleneck")
_CHOICES = {"teachers": TEACHERS, "learn_from": LEARN_FROM}


def assign_by_group(population: Population, speakers: np.ndarray) -> None:
    """Give speakers all the settings of their groups."""
    groups = population.columns["group"][speakers]
    for group in np.unique(groups).tolist():
        settings = population.settings.for_group(population.group_names[group])
        assign(population, speakers[groups == group], settings, LIVE_SETTINGS)


def change_settings(population: Population, changes: Mapping[str, Any], group: str | None) -> None:
    """Change them for a group, or for the community and the groups that have not their own."""
    settings = population.settings.changed_during_run(changes, group)
    check_settings(population, settings)
    for name in [group] if group else population.group_names:
        own = settings.groups[name].differences if not group and name in settings.groups else ()
        keys = [key for key in changes if key in LIVE_SETTINGS and key not in own]
        if keys:
            assign(population, population.members(name), settings.for_group(name), keys)
    population.settings = settings
    population.changed()


def check_settings(population: Population, settings: Settings) -> None:
    """Refuse settings that these speakers could not follow."""
    check_contacts(population.network, settings)
    words = population.words_known().max(initial=population.vocabulary.size)
    for own in map(settings.for_group, population.group_names):
        method = population.learning_methods.make(dict(own))
        method.learner.check_words(own.bottleneck or words)


def check_contacts(network: Network, settings: Settings) -> None:
    if settings.prestige and network.size:
        Contacts(network, settings.pairing, settings.prestige, np.empty(0))


def assign(
    population: Population, speakers: np.ndarray, settings: SpeakerSettings, keys: Iterable[str]
) -> None:
    """Give some speakers these of the `settings`, or raise and change nothing."""
    values = {key: getattr(settings, key) for key in keys}
    if "turnover" in values:
        values.setdefault("lifespan", settings.lifespan)
    traits, methods = population.columns.traits[speakers], population.learning_methods
    if learning := {key: values[key] for key in values.keys() - columns.SETTINGS.keys()}:
        before, which = np.unique(traits["learning_method"], return_inverse=True)
        old = [methods[number].settings if methods else {} for number in before]
        after = np.array([methods.number_of(own | learning) for own in old], int)
        traits["learning_method"] = after[which]
    for key in values.keys() & columns.SETTINGS.keys():
        value = settings.keeps_grammar if key == "frozen" else values[key]
        traits[key] = _CHOICES[key].index(value) if key in _CHOICES else value or 0
    if learning or "bottleneck" in values:
        _check_learners(population, traits, population.words_known(speakers))
    population.columns.traits[speakers] = traits
    if learning and len(methods) > 2 * population.size + 100:
        methods.keep_only(population.columns["learning_method"])
    population.changed()


def assign_one(population: Population, speaker: int, settings: SpeakerSettings, key: str) -> None:
    if key in READ_BY_KERNELS:
        population.columns.traits[key][speaker] = getattr(settings, key)
    else:
        assign(population, np.array([speaker]), settings, [key])


def _check_learners(population: Population, traits: np.ndarray, words: np.ndarray) -> None:
    """Refuse a number of words that these speakers' learners cannot learn from."""
    words = np.where(traits["bottleneck"], traits["bottleneck"], words)
    for key in np.unique(traits["learning_method"].astype(np.int64) << 32 | words).tolist():
        population.learning_methods[key >> 32].learner.check_words(key & 0xFFFFFFFF)


def setting_of(population: Population, speaker: int, key: str) -> Any:
    traits = population.columns.traits[speaker]
    if key not in columns.SETTINGS:
        return population.learning_methods[traits["learning_method"]].settings[key]
    value = traits[key].item()
    if key in _CHOICES:
        return _CHOICES[key][value]
    return None if key in _UNSET_AS_ZERO and not value else value
