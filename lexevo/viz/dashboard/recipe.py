"""What the controls say, and the community that follows from it."""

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


@dataclass(frozen=True, eq=False)
class Recipe:
    """A scenario, and the `changes` made to it in the page, which may be impossible."""

    name: str
    scenario: Settings
    first_seed: int
    speaker_class: SpeakerClasses = Speaker
    model_class: type[SpeechCommunity] = SpeechCommunity
    changes: Mapping[str, Any] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Any:
        first = self.first_seed if key == "seed" else getattr(self.scenario, key)
        return self.changes.get(key, first)

    def changed(self, key: str, value: Any) -> "Recipe":
        return replace(self, changes={**self.changes, key: value})

    def applies(self, key: str) -> bool:
        """Whether a setting means anything for the network chosen."""
        network = self["network"]
        family = FAMILIES.get(network) if isinstance(network, str) else None
        if key in _OF_ANY_NETWORK or key not in NetworkSettings.model_fields:
            return True
        if key in READING_KEYS:
            return network is self.scenario.network or network == self.scenario.network
        if family is None or family.size:
            return False
        # Only the families that take a degree have plans to check.
        return key == "speakers" or family.check is not None

    def build(self) -> SpeechCommunity:
        keys = {*self.scenario.model_fields_set, *self.changes} - {"seed"}
        given = {key: self[key] for key in keys if self.applies(key) and self[key] is not None}
        # The page draws every generation, and reads the speakers themselves.
        given |= {"collect_every": 1, "collect_speakers_every": 0, "word_histories": False}
        seed = str(self["seed"])
        if not (seed.isdecimal() and len(seed) < 100):
            raise InputError(f"The seed must be a whole number, 0 or more, not {self['seed']!r}.")
        return self.model_class(rng=int(seed), speaker_class=self.speaker_class, **given)
