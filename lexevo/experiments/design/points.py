"""The points of a sweep: checked settings, with the input files read."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.networks import FAMILIES, Network, build_network, network_size
from lexevo.community.serialization import (
    PYTHON,
    as_json,
    digest,
    functions_in,
    language_digest,
)
from lexevo.community.settings import Settings
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError, unknown
from lexevo.experiments.design.scenarios import Scenario, assign, look_up
from lexevo.experiments.storage.fingerprints import code_digest
from lexevo.languages.language import Language
from lexevo.languages.loading import LANGUAGES, load_language
from lexevo.randomness import stream
from lexevo.validation import validate

MAX_POINTS = 100_000
LABELS = ("condition", "label")
# These decide how much of a run is seen, not what happens in it.
_RECORDING = (
    "generations",
    "collect_every",
    "collect_speakers_every",
    "word_histories",
    "start_file",
)
_OBJECTS = {
    "network": "network",
    "language": "language",
    "learner": "code",
    "speaker_class": "code",
}
READING_KEYS = ("direction", "weight_column", "header", "network_layout", "node_attributes")


@dataclass(frozen=True, eq=False, slots=True)
class Point:
    """One combination of settings. It is small, since a sweep may have many thousands.

    `values` are its cells in the tables. `given` are settings that need none of the input files,
    save that a generated network's table of attributes travels in `attributes`. `differences`
    from the defaults are JSON, with paths. `hashes` stand for its files, graphs and code.
    """

    values: dict[str, Any]
    given: dict[str, Any]
    speaker_class: Any
    size: int
    differences: dict[str, Any]
    hashes: dict[str, str]
    files: tuple[Path, ...]
    attributes: bytes | None
    identity: str
    dynamics: str

    @property
    def settings(self) -> Settings:
        return _defaults()[0].model_copy(update=self.given)

    @property
    def record(self) -> dict[str, Any]:
        return _defaults()[1] | self.differences

    def seed(self, sweep_seed: int, replicate: int) -> int:
        # 48 bits survive a spreadsheet, and any reader of JSON.
        return int(stream(sweep_seed, "run", self.dynamics, replicate)) >> 16


def make_points(scenario: Scenario, speaker_class: Any = Speaker) -> list[Point]:
    """Each of the scenario's points with each combination of its varied values."""
    labels = {*LABELS, *scenario.labels}
    axes = [_axis(key, values) for key, values in scenario.vary.items()]
    listed = scenario.points or [{}]
    if not all(isinstance(point, Mapping) for point in listed):
        raise InputError("points must be a list of dictionaries of settings.")
    if (count := len(listed) * math.prod(map(len, axes))) > MAX_POINTS:
        raise InputError(f"A sweep of {count:,} points is over the limit of {MAX_POINTS:,}.")
    in_points = dict.fromkeys(key for point in listed for key in point)
    for key in in_points.keys() & scenario.vary.keys():
        raise InputError(f"{key} is both varied and set by a point.")
    varied = [*in_points, *scenario.vary]
    for key in varied:
        if str(key).split(".")[0] not in {*Settings.model_fields, "speaker_class", *labels}:
            error = unknown("setting", key, Settings.model_fields)
            raise InputError(f"{error} A free label is called condition, or listed in labels.")

    maker = _PointMaker(scenario, speaker_class, varied, labels - Settings.model_fields.keys())
    points = [
        maker.point(
            {**point, **{key: value for key, _, value in choice}},
            {key: name for key, name, _ in choice if name is not None},
        )
        for point in listed
        for choice in itertools.product(*axes)
    ]
    for key in _OBJECTS.keys() & varied:
        _name_apart(points, key, _OBJECTS[key])
    seen = set()
    for point in points:
        if point.identity in seen:
            raise InputError(f"The point {described(point.values)} repeats an earlier one.")
        seen.add(point.identity)
    return points


def described(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items())


def _axis(key: str, values: Any) -> list[tuple[str, str | None, Any]]:
    """The key, name and value of each step. A mapping gives the names."""
    if isinstance(values, Mapping):
        steps: list[Any] = [(key, str(name), value) for name, value in values.items()]
    elif (
        isinstance(values, Iterable) and not isinstance(values, str) and not hasattr(values, "adj")
    ):
        steps = [(key, None, value) for value in itertools.islice(values, MAX_POINTS + 1)]
    else:
        steps = []
    if not steps:
        raise InputError(f"To vary {key}, give a list of one value or more, not {values!r:.80}.")
    return steps


@cache
def _defaults() -> tuple[Settings, dict[str, Any]]:
    settings = validate(Settings, {})
    return settings, as_json(settings)


class _PointMaker:
    """Reads each language and network once, however many points use it."""

    def __init__(
        self, scenario: Scenario, speaker_class: Any, varied: Sequence[str], labels: set[str]
    ) -> None:
        self._scenario, self._speaker_class = scenario, speaker_class
        self._varied, self._labels = varied, labels
        self._start: dict[str, Any] = {}
        if scenario.start:
            header = Checkpoint(scenario.start).header
            origin = [header["seed"], header["generation"]]
            self._start = {"start": origin, "start_file": file_hash(scenario.start)}
        self._networks: dict[Any, tuple[Network, str]] = {}
        self._codes: dict[tuple[int, ...], str] = {}
        self._languages: dict[Any, tuple[Language, str]] = {}

    def point(self, given: dict[str, Any], names: dict[str, str]) -> Point:
        try:
            return self._point(given, names)
        except InputError as error:
            if not given:
                raise
            shown = {key: _cell(as_json(value)) for key, value in given.items()} | names
            raise InputError(f"At {described(shown)}: {error}") from None

    def _point(self, given: dict[str, Any], names: dict[str, str]) -> Point:
        labels = {
            key: as_json(given[key])
            for key in given.keys() & self._labels
            if given[key] is not None
        }
        changes = {
            key: value.item() if isinstance(value, np.generic) else value
            for key, value in given.items()
            if key not in self._labels
        }
        speaker_class = changes.pop("speaker_class", self._speaker_class)
        values = assign(self._scenario.values, changes)
        settings = validate(Settings, values, source=self._scenario.file)
        record = as_json(settings)
        shown = record | as_json({"speaker_class": speaker_class})
        cells = {key: _cell(labels.get(key, look_up(shown, key))) for key in self._varied}

        portable, hashes = self._inputs(settings)
        paths = {key: Path(record[key]) for key in hashes if isinstance(record[key], str)}
        # Defaults stay out, so that a release with a new setting leaves seeds as they were.
        differences = {key: value for key, value in record.items() if value != _defaults()[1][key]}
        content = {k: v for k, v in differences.items() if k not in portable} | hashes | self._start
        if settings.groups:
            content["groups"] = list(record["groups"].items())  # their order counts
        if "network" in hashes and settings.node_attributes:
            paths["node_attributes"] = settings.node_attributes
        code = self._code([speaker_class, *functions_in(settings)])
        table = settings.node_attributes if "node_attributes" in hashes else None
        return Point(
            values=cells | names,
            given={key: getattr(settings, key) for key in settings.model_fields_set} | portable,
            speaker_class=speaker_class,
            size=network_size(settings),
            differences=differences | {key: str(path.absolute()) for key, path in paths.items()},
            hashes=hashes | {"code": code},
            files=(*self._language(settings.language)[0].files, *paths.values()),
            attributes=table.read_bytes() if table else None,
            identity=digest([content, code, labels]),
            dynamics=digest({k: v for k, v in content.items() if k not in _RECORDING}),
        )

    def _inputs(self, settings: Settings) -> tuple[dict[str, Any], dict[str, str]]:
        """Settings with objects in place of files, and a hash of what each input holds."""
        portable: dict[str, Any] = {}
        hashes: dict[str, str] = {}
        if not (isinstance(settings.language, str) and settings.language in LANGUAGES):
            portable["language"], hashes["language"] = self._language(settings.language)
        if not (isinstance(settings.network, str) and settings.network in FAMILIES):
            portable["network"], hashes["network"] = self._network(settings)
            portable |= dict.fromkeys(READING_KEYS)
        elif settings.node_attributes:
            hashes["node_attributes"] = self._network(settings)[1]
        return portable, hashes

    def _code(self, things: list[Any]) -> str:
        if (key := tuple(map(id, things))) not in self._codes:
            self._codes[key] = code_digest(things)
        return self._codes[key]

    def _language(self, source: Any) -> tuple[Language, str]:
        key = source if isinstance(source, str) else id(source)
        if key not in self._languages:
            language = load_language(source)
            self._languages[key] = language, language_digest(language)
        return self._languages[key]

    def _network(self, settings: Settings) -> tuple[Network, str]:
        source = settings.network if isinstance(settings.network, str) else id(settings.network)
        key = (source, settings.speakers, *(getattr(settings, name) for name in READING_KEYS))
        if key not in self._networks:
            network = build_network(settings.model_copy(update={"rewired": False}), 0)
            if source in FAMILIES:
                self._networks[key] = network, digest(as_json(network.attributes))
            else:
                self._networks[key] = network, network.digest()[:16]
        return self._networks[key]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cell(data: Any) -> Any:
    """A setting as one cell of a table."""
    if isinstance(data, dict) and PYTHON in data:
        return data[PYTHON]
    return json.dumps(data, ensure_ascii=False) if isinstance(data, dict | list) else data


def _name_apart(points: list[Point], key: str, kind: str) -> None:
    """Different graphs or functions may share a name. Each then gets its hash after it."""
    by_name: dict[Any, list[Point]] = {}
    for point in points:
        if key == "speaker_class" or isinstance(point.differences.get(key), dict):
            by_name.setdefault(point.values[key], []).append(point)
    for name, namesakes in by_name.items():
        if len({point.hashes[kind] for point in namesakes}) > 1:
            for point in namesakes:
                point.values[key] = f"{name} {point.hashes[kind]:.6}"
