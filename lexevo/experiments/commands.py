"""Settings as they are written on a command line, in both directions."""

import json
import os
import re
import shlex
import subprocess
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.serialization import as_json, holds_objects
from lexevo.community.settings import Settings
from lexevo.errors import InputError
from lexevo.experiments.design.points import Point
from lexevo.experiments.design.scenarios import SCENARIOS, Scenario

# What follows these keys is a name, even if it looks like a number.
_NAMES = {*Settings.FILE_KEYS, "weight_column", "prestige", "group_by", "attribute", "group"}
_NAMES |= {"origin", "destination", "by", "word_class"}
_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|.', re.DOTALL)


def parse_value(key: str, text: str) -> Any:
    """A number, true, false, none, or a list, table or quoted text in TOML or JSON. Else text."""
    text, steps = text.strip(), key.split(".")
    value = _literal(text)
    if text.startswith(("[", "{", '"')):
        return value
    if steps[-1] in ("value", "node") or steps[0] not in Settings.model_fields:
        # A label is a number only if that loses nothing of how it was typed.
        return value if value is not None and json.dumps(value) == text else text
    # For weight_column, none says to ignore weights.
    if value is None or (text.lower() == "none" and key != "weight_column"):
        return None
    return text if steps[-1] in _NAMES else value


def _literal(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=str)
    with suppress(ValueError, RecursionError):
        return tomllib.loads(f"value = {text}")["value"] if text.startswith(("[", "{")) else text
    return text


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


def parse_texts(items: Iterable[str], form: str) -> dict[str, str]:
    """Read what follows each --free or --target. A measure's name may hold a sign of equality."""
    return _pairs(items, form, str.rpartition)


def parse_point(text: str) -> dict[str, Any]:
    """Read what follows a --point: assignments with commas between them."""
    return parse_assignments(_split(text) if text.strip() else [])


def _pairs(items: Iterable[str], form: str, split: Any = str.partition) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in items:
        key, equals, text = (part.strip() for part in split(item, "="))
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
    return json.dumps(value, ensure_ascii=False)


def command_for(scenario: Scenario, points: Sequence[Point], seed: int) -> str:
    """A shell command that gives the same runs, without the scenario file if there was one."""
    base: dict[str, Any] = {}
    words = ["lexevo", "sweep" if scenario.vary or scenario.points else "run"]
    if scenario.start:
        base = as_json(Checkpoint(scenario.start).values())
        words += ["--start", str(scenario.start)]
    elif scenario.file is None and scenario.name in SCENARIOS:
        base = SCENARIOS[scenario.name]
        words.append(scenario.name)
    changed = {k: v for k, v in as_json(scenario.given).items() if k not in base or base[k] != v}
    given = [changed, as_json(scenario.vary), as_json(scenario.points)]
    if (
        any(point.code for point in points)
        or any(isinstance(values, Mapping) for values in scenario.vary.values())
        or holds_objects([given, base | {"network": None}])
    ):
        exact = ", exact_seed=True" if scenario.exact_seed else ""
        return f"# This took Python objects. To repeat it, run its script with seed={seed}{exact}."
    for key, value in changed.items():
        words += ["--set", f"{key}={write_value(key, value)}"]
    for key, values in given[1].items():
        words += ["--vary", f"{key}={','.join(write_value(key, value) for value in values)}"]
    for point in given[2]:
        # A label of None is a label left out.
        keys = (
            k for k in point if point[k] is not None or k.split(".")[0] in Settings.model_fields
        )
        words += ["--point", ",".join(f"{key}={write_value(key, point[key])}" for key in keys)]
    for label in scenario.labels:
        words += ["--label", label]
    words += ["--replicates", str(scenario.replicates)] if scenario.replicates > 1 else []
    words += ["--paired"] if scenario.paired else []
    words += ["--exact-seed"] if scenario.exact_seed else []
    return shell_line([*words, "--seed", str(seed)])


def shell_line(words: list[str]) -> str:
    """The words, quoted for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
