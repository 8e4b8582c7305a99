"""Lists, numbers and values of settings, as they are written in a sentence."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from lexevo.community.serialization import PYTHON
from lexevo.sentences import joined

UNBROKEN_DASH = "\N{WORD JOINER}–\N{WORD JOINER}"  # No line breaks within an interval.


def listed(items: Iterable[str], most: int = 8, last: str = "and") -> str:
    """The items as "a, b and c", with a count in place of those after the first `most`."""
    names = list(items)
    if len(names) > most + 1:
        names[most:] = [f"{len(names) - most:,} more"]
    return joined(names, last)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def value_text(value: Any) -> str:
    """A setting's JSON value, without quotes, and with a Python object under its name."""
    if isinstance(value, Mapping):
        return value[PYTHON] if PYTHON in value else f"({assignments(value)})" if value else "none"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(value_text, value))}]" if value else "none"
    if isinstance(value, float):
        return f"{value:.10g}"
    return "none" if value is None else json.dumps(value) if isinstance(value, bool) else str(value)


def assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {value_text(value)}" for key, value in values.items())
