"""Settings as they are written on a command line, in both directions."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from lexevo.community.records import as_json, holds_objects
from lexevo.community.settings import Settings
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError
from lexevo.experiments.scenarios import SCENARIOS, Scenario

if TYPE_CHECKING:
    from lexevo.experiments.points import Point
    from lexevo.experiments.simulation import Simulator

# What follows these keys is a name, even if it looks like a number.
_NAMES = {
    *Settings.FILE_KEYS,
    *("weight_column", "prestige", "group_by", "attribute", "value", "node", "group"),
    *("origin", "destination", "by", "word_class", "condition", "label"),
}
_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|.', re.DOTALL)


def parse_value(key: str, text: str) -> Any:
    """A number, true, false, none, or a list, table or quoted text in TOML or JSON. Else text."""
    text, name = text.strip(), key.rpartition(".")[2]
    if text.lower() == "none" and name not in (
        "weight_column",
        "value",
        "node",
        "condition",
        "label",
    ):
        return None
    if name in _NAMES and not text.startswith(("[", '"')) and text not in ("true", "false"):
        return text
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        pass
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, list | dict) else text


def parse_assignments(items: Iterable[str]) -> dict[str, Any]:
    """Read what follows each --set.

    >>> parse_assignments(["generations=50", "network=ring"])
    {'generations': 50, 'network': 'ring'}
    """
    return {key: parse_value(key, text) for key, text in _pairs(items, "KEY=VALUE").items()}


def parse_variations(items: Iterable[str]) -> dict[str, list[Any]]:
    """Read what follows each --vary."""
    pairs = _pairs(items, "KEY=A,B,C")
    return {key: [parse_value(key, part) for part in _split(text)] for key, text in pairs.items()}


def parse_point(text: str) -> dict[str, Any]:
    """Read what follows a --point: assignments with commas between them."""
    return parse_assignments(_split(text) if text.strip() else [])


def _pairs(items: Iterable[str], form: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in items:
        key, equals, text = (part.strip() for part in item.partition("="))
        if not (key and equals and text):
            raise InputError(f"Expected {form}, not {item!r}.")
        if key in pairs:
            raise InputError(f"{key} is given twice.")
        pairs[key] = text
    return pairs


def _split(text: str) -> list[str]:
    """Split at the commas outside brackets and quotes."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += token
    if not all(map(str.strip, parts)):
        raise InputError(f"A value is missing next to a comma in {text!r}.")
    return parts


def write_value(key: str, value: Any) -> str:
    """Text that `parse_value` reads back as this value."""
    value = as_json(value)
    bare = isinstance(value, str) and re.fullmatch(r'[^,"\[\]{}\x00-\x1f]+', value)
    if bare and parse_value(key, value) == value:
        return value
    return "none" if value is None else json.dumps(value, ensure_ascii=False)


def command_for(
    scenario: Scenario, points: Sequence["Point"], simulator: "Simulator", seed: int
) -> str:
    """A shell command that gives the same runs, without the scenario file if there was one."""
    own_code = simulator.model_reporters or simulator.agent_reporters
    own_code = own_code or any(point.speaker_class is not Speaker for point in points)
    given = as_json([scenario.values, scenario.vary, scenario.points])
    named = any(isinstance(values, Mapping) for values in scenario.vary.values())
    if own_code or named or holds_objects(given):
        return f"# This took Python objects. To repeat it, run its script with seed={seed}."
    built_in = SCENARIOS.get(scenario.name) if scenario.file is None else None
    words = ["lexevo", "sweep" if scenario.vary or scenario.points else "run"]
    words += [] if built_in is None else [scenario.name]
    for key, value in given[0].items():
        if key not in (built_in or {}) or (built_in or {})[key] != value:
            words += ["--set", f"{key}={write_value(key, value)}"]
    for key, values in given[1].items():
        words += ["--vary", f"{key}={','.join(write_value(key, value) for value in values)}"]
    for point in given[2]:
        words += ["--point", ",".join(f"{k}={write_value(k, v)}" for k, v in point.items())]
    for label in scenario.labels:
        words += ["--label", label]
    words += ["--replicates", str(scenario.replicates)] if scenario.replicates > 1 else []
    return shlex.join([*words, "--seed", str(seed)])
