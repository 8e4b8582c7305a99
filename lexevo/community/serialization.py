"""Settings and users' code as JSON, and the digests that tell one from another."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import networkx as nx
import numpy as np
from pydantic import BaseModel

from lexevo.community.events import Event
from lexevo.community.groups import Group
from lexevo.community.networks import Network
from lexevo.errors import InputError
from lexevo.languages.language import Language
from lexevo.languages.phonologies.language import WholePhonology

PYTHON = "$python"
FORMAT_VERSION = 2


def check_format(record: Any, kind: str, source: object) -> None:
    if not isinstance(record, dict) or record.get("format") != f"lexevo {kind}":
        raise InputError(f"{source} is not in the format of lexevo {kind} files.")
    if record.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{source} has format version {record.get('format_version')}, and this lexevo reads "
            f"up to version {FORMAT_VERSION}. Upgrade lexevo."
        )


def format_stamp(kind: str) -> dict[str, Any]:
    return {"format": f"lexevo {kind}", "format_version": FORMAT_VERSION}


def as_json(value: Any) -> Any:
    """The value as JSON data. A Python object leaves only its name, under the key `$python`."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, BaseModel):
        # A default written out in a group would read back as a difference from the community.
        only = value.model_fields_set if isinstance(value, Group) else type(value).model_fields
        fields = {key: item for key, item in value if key in {*only, *(value.model_extra or ())}}
        if isinstance(value, Event) and value.every is None:
            # Seeds are derived from this record, so what a one-off event lacks stays out of it.
            del fields["every"], fields["until"]
        return as_json(
            fields | {k: _labels(k, fields[k]) for k in ("node", "nodes") if k in fields}
        )
    if isinstance(value, Mapping):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_json(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return as_json(value.tolist())
    if isinstance(value, nx.Graph | Network | Language):
        return {PYTHON: str(getattr(value, "name", "") or "graph")}
    if callable(value):
        return {PYTHON: getattr(value, "__name__", type(value).__name__)}
    return str(value) if isinstance(value, PathLike | str) else {PYTHON: str(value)}


def _labels(key: str, nodes: Any) -> Any:
    """A label such as (0, 1) would read back as a list. A network also finds it by its text."""
    if nodes is not None and (key == "nodes" or isinstance(nodes, list)):
        return [_labels("node", label) for label in nodes]
    return nodes if isinstance(nodes, str | int | float | np.generic | None) else str(nodes)


def holds_objects(data: Any) -> bool:
    return f'"{PYTHON}"' in json.dumps(data)


def from_json(data: Any, functions: Mapping[str, Any], *, strict: bool = False) -> Any:
    """JSON data with the `functions` that it names. Others get a stand-in, unless `strict`."""
    if isinstance(data, list):
        return [from_json(item, functions, strict=strict) for item in data]
    if not isinstance(data, dict):
        return data
    if PYTHON not in data:
        return {
            key: from_json(item, functions, strict=strict and key not in ("network", "language"))
            for key, item in data.items()
        }
    absent = Absent(data[PYTHON])
    return functions.get(data[PYTHON]) or (absent() if strict else absent)


def functions_in(value: Any) -> list[Any]:
    """The users' functions among some settings."""
    if isinstance(value, BaseModel | Mapping):
        value = list(dict(value).values())
    if isinstance(value, list | tuple):
        return [function for item in value for function in functions_in(item)]
    return [value] if callable(value) and not isinstance(value, Absent) else []


def by_name(functions: Iterable[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for function in functions:
        if named.setdefault(name := as_json(function)[PYTHON], function) is not function:
            raise InputError(f"A checkpoint knows functions by name, and two are called {name}.")
    return named


class Absent:
    """Stands for a Python object of which a file keeps only the name."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *arguments: Any) -> Any:
        raise InputError(f"Files hold no code, so {self.__name__} must be given again.")

    def __repr__(self) -> str:
        return self.__name__


def digest(data: Any) -> str:
    """A hash of JSON data, in which 1 is 1.0 and the order of keys does not count."""
    text = json.dumps(json.loads(json.dumps(data), parse_float=_number), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


def language_digest(language: Language) -> str:
    """A hash of all that a run takes from a language, however its file was saved."""
    table = language.table
    frequencies = [] if language.frequencies is None else [language.frequencies]
    if isinstance(language, WholePhonology):
        words = b"".join(each.tobytes() for each in (language.counts, *frequencies))
        # The leak slope is measured by the stems' weights, where the file gives them.
        weights = [each.weight and round(each.weight, 6) for each in language.spelling.restrictions]
        return digest([repr(table.identity), hashlib.sha256(words).hexdigest(), weights])
    names = (table.classes, table.constraints, language.blind)
    arrays = (table.violations, table.masses, language.counts, language.compound, language.violates)
    return digest(as_json([names, arrays, *frequencies]))
