"""What the controls say, and the community that follows from it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import READING_KEYS, NetworkSettings
from lexevo.community.networks.families import FAMILIES
from lexevo.community.networks.settings import DEFAULT_DEGREE, DEFAULT_SPEAKERS
from lexevo.community.settings import DEFAULT_COINAGES, Settings
from lexevo.experiments.design.scenarios import Scenario
from lexevo.validation import validate

_OF_ANY_NETWORK = ("network", "rewired", "share_network", "connected")
OF_ONE_LEARNER = {"stage_learner": "staged", "boundary_cost": "selective"}


def value_of(settings: Settings, key: str) -> Any:
    """A setting, with the number that it stands for if it is unset."""
    if key == "obsolescence":
        return settings.obsolescence_in_force
    unset = {"speakers": DEFAULT_SPEAKERS, "degree": DEFAULT_DEGREE, "coinages": DEFAULT_COINAGES}
    return unset.get(key) if (value := getattr(settings, key)) is None else value


@dataclass(frozen=True, eq=False)
class Recipe:
    """A scenario, and the `changes` made to it in the page, which may be impossible.

    A change to None asks for the default. `code` has the user's classes, by keyword.
    `set_by_class` names the settings that the model's class passes itself, which have no control.
    """

    scenario: Scenario
    seed: int
    code: Mapping[str, Any] = field(default_factory=dict)
    changes: Mapping[str, Any] = field(default_factory=dict)
    set_by_class: frozenset[str] = frozenset()

    def original(self, key: str) -> Any:
        return self.scenario.values.get(key, Settings.model_fields[key].default)

    def changed(self, key: str, value: Any) -> "Recipe":
        return replace(self, changes={**self.changes, key: value})

    def applies(self, key: str) -> bool:
        """Whether a setting means anything beside the others."""
        if key == "turnover":
            return not self.changes.get("lifespan")
        if key in OF_ONE_LEARNER and "learner" in self.changes:
            return self.changes["learner"] == OF_ONE_LEARNER[key]
        if key in _OF_ANY_NETWORK or key not in NetworkSettings.model_fields:
            return True
        first = self.original("network")
        network = self.changes.get("network", first)
        if (network is first or network == first) and self.original(key) is not None:
            return True
        family = FAMILIES.get(network) if isinstance(network, str) else None
        if key in READING_KEYS or family is None or family.size:
            return False
        return key == "speakers" or key in family.reads

    @cached_property
    def values(self) -> dict[str, Any]:
        """The settings to give the model."""
        values = {**self.scenario.values, **self.changes}
        for key in (key for key, value in self.changes.items() if value is None):
            # What a branch leaves out, it takes from its checkpoint.
            if self.scenario.start:
                values[key] = Settings.model_fields[key].default
            else:
                del values[key]
        kept = (key for key in values if self.scenario.start or self.applies(key))
        return {key: values[key] for key in kept}

    @cached_property
    def settings(self) -> Settings:
        return validate(Settings, self.values, source=None if self.changes else self.scenario.file)

    def build(self) -> SpeechCommunity:
        given = {**self.settings.given(), **self.code}
        if self.scenario.start:
            return Checkpoint(self.scenario.start).restore(rng=self.seed, **given)
        return given.pop("model_class", SpeechCommunity)(rng=self.seed, **given)

    def with_class_settings(self) -> "Recipe":
        """This recipe, once it is known which settings the model's class passes itself."""
        if "model_class" not in self.code or self.scenario.start:
            return self
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            passed = self.build().first_settings.model_fields_set
        return replace(self, set_by_class=frozenset(passed - self.values.keys()))
