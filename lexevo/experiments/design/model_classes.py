"""The settings that a user's subclass of the model chooses for itself."""

import warnings
from collections.abc import Mapping
from typing import Any

from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import network_sequence, sequence_digest
from lexevo.community.serialization import as_json
from lexevo.community.settings import Settings
from lexevo.validation import validate


class _Passed(Exception):
    """Carries the settings that reached the base class."""


class _Unbuilt(SpeechCommunity):
    def __init__(self, **keywords: Any) -> None:
        raise _Passed({key: keywords[key] for key in keywords.keys() & Settings.model_fields})


def own_settings(
    model_class: type, given: Mapping[str, Any], code: Mapping[str, Any]
) -> dict[str, Any]:
    """Those that its constructor passes on in place of the `given` ones, whatever the seed."""
    if model_class.__init__ is SpeechCommunity.__init__:  # type: ignore[misc]
        return {}
    probe, passed = type(model_class.__name__, (model_class, _Unbuilt), {}), []
    for seed in (1, 2):
        try:
            with warnings.catch_warnings(action="ignore"):
                passed.append(
                    probe(rng=seed, network_seed=seed, **code, **given).first_settings.given()
                )
        except _Passed as found:
            passed.append(found.args[0])
        except Exception:
            return {}  # Its runs will fail in the same way, and report it.
    one, other = passed
    changed = {key: one[key] for key in one if key not in given or one[key] is not given[key]}
    return {
        key: value for key, value in changed.items() if _content(key, one) == _content(key, other)
    }


def _content(key: str, values: Mapping[str, Any]) -> Any:
    settings = validate(Settings, values)
    return (
        sequence_digest(network_sequence(settings, 0))
        if key == "network"
        else as_json(settings)[key]
    )
