"""The points of a sweep: checked settings, with the input files read."""

import itertools
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lexevo.community.networks import FAMILIES, Network, build_network, network_size
from lexevo.community.records import PYTHON, as_json, code_digest, digest, language_digest
from lexevo.community.settings import Settings
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError, unknown
from lexevo.experiments.scenarios import Scenario, assign, look_up
from lexevo.languages.language import Language
from lexevo.languages.loading import LANGUAGES, load_language
from lexevo.randomness import stream
from lexevo.validation import validate

MAX_POINTS = 100_000
LABELS = ("condition", "label")
# These decide how much of a run is seen, not what happens in it.
_RECORDING = ("generations", "collect_every", "collect_speakers_every", "word_histories")
READING_KEYS = ("direction", "weight_column", "header", "network_layout", "node_attributes")


@dataclass(frozen=True, eq=False)
class Point:
    """One combination of settings.

    `settings` can run on a machine that has none of the input files, save that a generated
    network's table of attributes travels in `attributes`. `record` is their JSON as the user
    gave them, and `content` the same with hashes in place of files and graphs.
    """

    values: dict[str, Any]
    settings: Settings
    speaker_class: Any
    record: dict[str, Any]
    content: dict[str, Any]
    files: tuple[Path, ...]
    attributes: bytes | None
    code: str

    @cached_property
    def size(self) -> int:
        return network_size(self.settings)

    @cached_property
    def identity(self) -> str:
        """Equal for points whose runs are interchangeable."""
        labels = {k: v for k, v in self.values.items() if k.split(".")[0] not in self.record}
        return digest([self.content, self.code, labels])

    @cached_property
    def _dynamics(self) -> str:
        return digest({k: v for k, v in self.content.items() if k not in _RECORDING})

    def seed(self, sweep_seed: int, replicate: int) -> int:
        # 48 bits survive a spreadsheet, and any reader of JSON.
        return int(stream(sweep_seed, "run", self._dynamics, replicate)) >> 16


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
    points = _named_apart(points)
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
def _defaults() -> dict[str, Any]:
    return as_json(Settings())


class _PointMaker:
    """Reads each language and network once, however many points use it."""

    def __init__(
        self, scenario: Scenario, speaker_class: Any, varied: Sequence[str], labels: set[str]
    ) -> None:
        self._scenario, self._speaker_class = scenario, speaker_class
        self._varied, self._labels = varied, labels
        self._networks: dict[Any, tuple[Network, str]] = {}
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
        cells = {
            key: _cell(as_json(given.get(key)) if key in self._labels else look_up(shown, key))
            for key in self._varied
        }
        # Defaults stay out, so that a release with a new setting leaves seeds as they were.
        content = {key: value for key, value in record.items() if value != _defaults()[key]}
        if settings.groups:
            content["groups"] = list(record["groups"].items())  # their order counts

        language, language_hash = self._language(settings.language)
        files, portable, attributes = list(language.files), dict[str, Any](), None
        if not (isinstance(settings.language, str) and settings.language in LANGUAGES):
            portable["language"], content["language"] = language, language_hash
        if not (isinstance(settings.network, str) and settings.network in FAMILIES):
            network, content["network"] = self._network(settings)
            portable |= {"network": network, **dict.fromkeys(READING_KEYS)}
            content = {key: value for key, value in content.items() if key not in READING_KEYS}
        elif settings.node_attributes:
            content["node_attributes"] = self._network(settings)[1]
            attributes = settings.node_attributes.read_bytes()
        for key in Settings.FILE_KEYS:
            if (isinstance(record[key], str) and content.get(key, record[key]) != record[key]) or (
                key == "node_attributes" and record[key]
            ):
                files.append(Path(record[key]))
                record[key] = str(files[-1].absolute())
        learners = [settings.learner, *(group.learner for group in settings.groups.values())]
        return Point(
            cells | names,
            settings.model_copy(update=portable),
            speaker_class,
            record,
            content,
            tuple(files),
            attributes,
            code_digest([speaker_class, *filter(callable, learners)]),
        )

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


def _cell(data: Any) -> Any:
    """A setting as one cell of a table."""
    if isinstance(data, dict) and PYTHON in data:
        return data[PYTHON]
    return json.dumps(data, ensure_ascii=False) if isinstance(data, dict | list) else data


def _named_apart(points: list[Point]) -> list[Point]:
    """Different graphs or functions may share a name, so a hash goes after it."""
    for key in points[0].values.keys() & {"network", "language", "learner", "speaker_class"}:
        marks = [
            p.code if key in ("learner", "speaker_class") else p.content.get(key) for p in points
        ]
        objects = [key == "speaker_class" or isinstance(p.record[key], dict) for p in points]
        by_name: dict[Any, set[Any]] = {}
        for point, mark in itertools.compress(zip(points, marks, strict=True), objects):
            by_name.setdefault(point.values[key], set()).add(mark)
        points = [
            replace(point, values=point.values | {key: f"{point.values[key]} {mark!s:.6}"})
            if is_object and len(by_name[point.values[key]]) > 1
            else point
            for point, mark, is_object in zip(points, marks, objects, strict=True)
        ]
    return points
