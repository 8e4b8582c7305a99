"""Dotted keys, such as `groups.minority.share`, each of which gives a part of a setting."""

import os
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

from pydantic import BaseModel

from lexevo.community.settings import Settings
from lexevo.errors import InputError, unknown
from lexevo.files.writing import full_path
from lexevo.languages.loading import load_language

_RIVALS = {"coinages": "coinages_per_speaker", "coinages_per_speaker": "coinages"}
# These are one number for all constraints, or a table by name.
_PRIOR = re.compile(r"(?:groups\.[^.]+\.|events\.\d+\.settings\.)?(?:mu|sigma)")
_PART_OF_A_PRIOR = re.compile(rf"({_PRIOR.pattern})\.(.+)")


def assign(given: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `given` with changes. Dotted keys stay as they are, until `nested` places them."""
    result = dict(given)
    for key, value in changes.items():
        if not isinstance(key, str):
            raise unknown("setting", key, Settings.model_fields)
        if key in _RIVALS and _RIVALS[key] not in changes and value is not None:
            result.pop(_RIVALS[key], None)
        if key in Settings.FILE_KEYS and isinstance(value, str | os.PathLike):
            value = str(full_path(value)) if os.fspath(value).startswith("~") else value
        for part in given.keys() - changes.keys():
            if replaces(key, value, part):
                result.pop(part, None)
        result[key] = value
    return result


def replaces(key: str, value: Any, part: str) -> bool:
    """Whether this value leaves nothing of a dotted key that was given before it. A number for
    all constraints leaves those that have their own."""
    for_the_rest = _PRIOR.fullmatch(key) and not isinstance(value, Mapping)
    return part.startswith(f"{key}.") and not for_the_rest


def nested(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with each dotted key in its place. A part outranks its whole in either order."""
    values = {key: value for key, value in given.items() if "." not in key}
    named = {key: found for key in given if (found := _PART_OF_A_PRIOR.fullmatch(key))}
    for key in _wholes_first([key for key in given if "." in key and key not in named]):
        values = _placed(values, key.split("."), given[key], key)
    # The community's prior must be complete before a group's starts from it.
    for key in sorted(named, key=lambda key: named[key][1].count(".")):
        prior, constraint = named[key].groups()
        table = _by_constraint(values, prior) | {constraint: given[key]}
        values = _placed(values, prior.split("."), table, prior)
    return values


def look_up(values: Any, key: str) -> Any:
    """The value at a dotted key, or None."""
    for step in key.split("."):
        if isinstance(values := _opened(values), list | tuple):
            values = values[int(step)] if step.isdecimal() and int(step) < len(values) else None
        else:
            values = values.get(step) if isinstance(values, Mapping) else None
    return values


def _wholes_first(keys: list[str]) -> list[str]:
    """The order is otherwise kept, since that of groups counts."""

    def with_wholes(key: str) -> list[str]:
        return [*sorted(whole for whole in keys if key.startswith(f"{whole}.")), key]

    return list(dict.fromkeys(each for key in keys for each in with_wholes(key)))


def _by_constraint(values: Mapping[str, Any], key: str) -> dict[str, Any]:
    """A prior as a table by name. A group without one of its own has the community's."""
    owner, _, setting = key.rpartition(".")
    default, own = Settings.model_fields[setting].default, _opened(look_up(values, owner))
    if isinstance(own, Mapping) and setting in own:
        value = own[setting]
    elif owner.startswith("events.") and any(
        look_up(each, setting) not in (None, default) for each in _in_force_before(values, owner)
    ):
        raise InputError(f"Give {key} too, for the constraints that the event does not name.")
    else:
        value = values.get(setting, default)
    if isinstance(value, Mapping):
        return dict(value)
    if value is None or value == default:
        return {}
    if not isinstance(value, Real):
        raise InputError(f"{key} = {value!r:.80} is not valid. It must be a number or a table.")
    language = load_language(values.get("language", Settings.model_fields["language"].default))
    return dict.fromkeys(language.table.constraints, value)


def _in_force_before(values: Mapping[str, Any], key: str) -> list[Any]:
    """The settings that those of an event may replace: the community's, its group's, and those of
    other events, which may recur."""
    group = look_up(values, key.removesuffix("settings") + "group")
    events = values.get("events")
    others = events if isinstance(events, list | tuple) else ()
    return [values, look_up(values, f"groups.{group}"), *(look_up(e, "settings") for e in others)]


def _placed(container: Any, path: list[str], value: Any, key: str) -> Any:
    if not path:
        return value
    step, *rest = path
    if isinstance(container := _opened(container), list | tuple):
        if not step.isdecimal() or int(step) >= len(container):
            raise InputError(f"{key}: {step!r} must be a position from 0 to {len(container) - 1}.")
        items = list(container)
        items[int(step)] = _placed(items[int(step)], rest, value, key)
        return items
    if not isinstance(container, Mapping | None):
        whole = key.rsplit(".", len(path))[0]
        raise InputError(f"{key} cannot be set, since {whole} = {container!r:.80} has no parts.")
    table = dict(container or {})
    return table | {step: _placed(table.get(step), rest, value, key)}


def _opened(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return {name: getattr(value, name) for name in value.model_fields_set}
    return value
