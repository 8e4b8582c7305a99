"""What the controls say, and the community that follows from it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from lexevo.community.model import SpeakerClasses, SpeechCommunity
from lexevo.community.networks import READING_KEYS, NetworkSettings
from lexevo.community.networks.families import FAMILIES
from lexevo.community.settings import Settings
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError

_OF_ANY_NETWORK = ("network", "rewired", "share_network", "connected")
_OF_RECORDS = ("collect_every", "word_histories")


@dataclass(frozen=True, eq=False)
class Recipe:
    """A scenario, and the `changes` made to it in the page, which may be impossible.

    `set_by_class` names the settings that the model's class passes itself, which have no control.
    """

    name: str
    scenario: Settings
    first_seed: int
    speaker_class: SpeakerClasses = Speaker
    model_class: type[SpeechCommunity] = SpeechCommunity
    changes: Mapping[str, Any] = field(default_factory=dict)
    set_by_class: frozenset[str] = frozenset()

    def __getitem__(self, key: str) -> Any:
        first = self.first_seed if key == "seed" else getattr(self.scenario, key)
        return self.changes.get(key, first)

    def changed(self, key: str, value: Any) -> "Recipe":
        return replace(self, changes={**self.changes, key: value})

    def applies(self, key: str) -> bool:
        """Whether a setting means anything beside the others."""
        network = self["network"]
        family = FAMILIES.get(network) if isinstance(network, str) else None
        if key == "turnover":
            return not self.changes.get("lifespan")
        if key in _OF_ANY_NETWORK or key not in NetworkSettings.model_fields:
            return True
        if key in READING_KEYS:
            return network is self.scenario.network or network == self.scenario.network
        if family is None or family.size:
            return False
        # Only the families that take a degree have plans to check.
        return key == "speakers" or family.check is not None

    def build(self) -> SpeechCommunity:
        keys = {*self.scenario.model_fields_set, *self.changes} - {"seed", *_OF_RECORDS}
        given = {key: self[key] for key in keys if self.applies(key) and self[key] is not None}
        # The page draws every generation, and reads the speakers themselves.
        given["collect_speakers_every"] = 0
        # A subclass of the model may pass speakers of its own.
        if self.speaker_class is not Speaker:
            given["speaker_class"] = self.speaker_class
        seed = str(self["seed"])
        if not (seed.isdecimal() and len(seed) < 100):
            raise InputError(f"The seed must be a whole number, 0 or more, not {self['seed']!r}.")
        return self.model_class(rng=int(seed), **given)

    def with_class_settings(self) -> "Recipe":
        """This recipe, once it is known which settings the model's class passes itself."""
        if self.model_class is SpeechCommunity:
            return self
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            passed = self.build().first_settings.model_fields_set
        return replace(self, set_by_class=frozenset(passed - self.scenario.model_fields_set))
