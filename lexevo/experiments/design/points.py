"""The points of a sweep: checked settings, with the input files read."""

import hashlib
import itertools
import json
import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import (
    READING_KEYS,
    is_generated,
    network_sequence,
    network_size,
    sequence_digest,
)
from lexevo.community.serialization import (
    PYTHON,
    as_json,
    digest,
    holds_objects,
    language_digest,
)
from lexevo.community.settings import Settings
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError, unknown
from lexevo.experiments.design.keys import assign, look_up, nested
from lexevo.experiments.design.model_classes import own_settings
from lexevo.experiments.design.scenarios import Scenario
from lexevo.experiments.design.users_code import Fingerprint, code_in, fingerprint
from lexevo.files.ledger import file_hash
from lexevo.files.paths import FilePath, file_of
from lexevo.languages.language import Language
from lexevo.languages.loading import (
    LANGUAGES,
    induced_grammar,
    load_language,
    self_contained,
    with_grammar,
)
from lexevo.validation import validate

MAX_POINTS = 100_000
LABELS = ("condition", "label")
# These decide how much of a run is seen, not what happens in it.
_RECORDING = (
    "generations",
    "collect_every",
    "collect_speakers_every",
    "word_histories",
    "measures",
    "start_file",
)
CLASSES = {"speaker_class": Speaker, "model_class": SpeechCommunity}
REPORTERS = ("model_reporters", "agent_reporters")


@dataclass(frozen=True, eq=False, slots=True)
class Point:
    """One combination of settings. It is small, since a sweep may have many thousands.

    `values` are its cells in the tables. `given` are settings that need none of the input files,
    save that a generated network's table of attributes travels in `attributes`. `differences`
    from the defaults are JSON, with paths. `hashes` stand for its files and graphs. `code` has
    the classes and reporters that are not the defaults. `identity` is a hash of all that decides
    its tables, save the values that users' code reads. `dynamics` is one of what decides its seeds.

    Where a model class chooses some settings itself, all this describes the run as it really is,
    and `asked` is the point as the user gave it.
    """

    values: dict[str, Any]
    given: dict[str, Any]
    code: dict[str, Any]
    fingerprint: Fingerprint
    size: int
    differences: dict[str, Any]
    hashes: dict[str, str]
    files: tuple[Path, ...]
    attributes: bytes | None
    identity: str
    dynamics: str
    asked: "Point | None" = None

    @property
    def settings(self) -> Settings:
        return _defaults()[0].model_copy(update=self.given)

    @property
    def record(self) -> dict[str, Any]:
        return _defaults()[1] | self.differences


def make_points(scenario: Scenario, code: Mapping[str, Any]) -> list[Point]:
    """Each of the scenario's points with each combination of its varied values.

    `code` has the classes and reporters of the whole sweep.
    """
    for key in REPORTERS:
        if not isinstance(code.get(key), Mapping | None):
            raise InputError(f"{key} takes a dictionary from names to reporters.")
    labels = {*LABELS, *scenario.labels}
    for name in sorted(labels & Settings.model_fields.keys()):
        raise InputError(f"{name} is a setting, so it cannot be a label. Choose another name.")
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
        if str(key).split(".")[0] not in {*Settings.model_fields, *CLASSES, *labels}:
            error = unknown("setting", key, Settings.model_fields)
            raise InputError(f"{error} A free label is called condition, or listed in labels.")

    maker = _PointMaker(scenario, code, varied, labels)
    points = [
        maker.point(
            {**point, **{key: value for key, _, value in choice}},
            {key: name for key, name, _ in choice if name is not None},
        )
        for point in listed
        for choice in itertools.product(*axes)
    ]
    for key in varied:
        _name_apart(points, key)
    seen = set()
    for point in points:
        if (whole := (point.identity, point.fingerprint.values)) in seen:
            raise InputError(f"The point {described(point.values)} repeats an earlier one.")
        seen.add(whole)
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
        self, scenario: Scenario, code: Mapping[str, Any], varied: Sequence[str], labels: set[str]
    ) -> None:
        self._scenario, self._code = scenario, code
        self._varied, self._labels = varied, labels
        self._start: dict[str, Any] = {}
        if scenario.start:
            header = Checkpoint(scenario.start).header
            origin = [header["seed"], header["generation"]]
            self._start = {"start": origin, "start_file": file_hash(scenario.start)}
        self._networks: dict[Any, tuple[Any, str]] = {}
        self._fingerprints: dict[tuple[int, ...], tuple[Fingerprint, list[Any]]] = {}
        self._languages: dict[Any, tuple[Language, dict[str, str]]] = {}

    def point(self, given: dict[str, Any], names: dict[str, str]) -> Point:
        try:
            asked = self._point(given, names, {})
            code = dict(asked.code)
            kind = code.pop("model_class", SpeechCommunity)
            if self._start or not (own := own_settings(kind, asked.given, code)):
                return asked
            kept = {key: getattr(asked, key) for key in ("values", "identity", "dynamics")}
            return replace(self._point(given, names, own), asked=asked, **kept)
        except InputError as error:
            if not given:
                raise
            shown = {key: _cell(as_json(value)) for key, value in given.items()} | names
            raise InputError(f"At {described(shown)}: {error}") from None

    def _point(
        self, given: dict[str, Any], names: dict[str, str], of_class: dict[str, Any]
    ) -> Point:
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
        code = CLASSES | dict(self._code) | {k: changes.pop(k) for k in CLASSES if k in changes}
        _check_model_class(code["model_class"])
        keys = assign(self._scenario.given, changes)
        settings = validate(Settings, nested(keys) | of_class, source=self._scenario.file)
        record = as_json(settings)
        size = network_size(settings)
        shown = record | {"speakers": size} | as_json({key: code[key] for key in CLASSES})
        # A number for all constraints is shown as such, even where some have their own.
        numbers = {
            key: float(keys[key]) for key in self._varied if _became_a_table(key, keys, shown)
        }
        cells = {
            key: _cell((labels | numbers).get(key, look_up(shown, key))) for key in self._varied
        }

        portable, hashes = self._inputs(settings)
        # Defaults stay out, so that a release with a new setting leaves seeds as they were.
        differences = {key: value for key, value in record.items() if value != _defaults()[1][key]}
        content = {k: v for k, v in differences.items() if k not in portable} | hashes | self._start
        word_lists = content.pop("language_files", None)  # A respelling leaves the seeds.
        if settings.groups:
            content["groups"] = list(record["groups"].items())  # their order counts
        read = [*hashes, "node_attributes"]
        paths: list[str] = []
        differences |= {key: _absolute(record[key], paths) for key in read if key in differences}
        # A subclass of the model may pass its own speakers or reporters, so defaults stay out.
        code = {k: v for k, v in code.items() if v is not CLASSES.get(k) and v != {}}
        own = self._fingerprint([*code.values(), *code_in(settings)])
        classes = {key: shown[key] for key in CLASSES}
        table = settings.node_attributes if "node_attributes" in hashes else None
        files: tuple[Any, ...] = (*self._language(settings.language)[0].files, *paths)
        return Point(
            values=cells | names,
            given={key: getattr(settings, key) for key in settings.model_fields_set} | portable,
            code=code,
            fingerprint=own,
            size=size,
            differences=differences,
            hashes=hashes,
            files=tuple(file_of(file).absolute() for file in files),
            attributes=file_of(table).read_bytes() if table else None,
            identity=digest([content, word_lists, classes, own.source, labels]),
            dynamics=digest({k: v for k, v in content.items() if k not in _RECORDING}),
        )

    def _inputs(self, settings: Settings) -> tuple[dict[str, Any], dict[str, str]]:
        """Settings with objects in place of files, and a hash of what each input holds."""
        portable: dict[str, Any] = {}
        hashes: dict[str, str] = {}
        if not (isinstance(settings.language, str) and settings.language in LANGUAGES):
            portable["language"], hashes = self._language(settings.language)
            hashes = dict(hashes)
        if not is_generated(settings):
            portable["network"], hashes["network"] = self._network(settings)
            portable |= dict.fromkeys(READING_KEYS)
        elif settings.node_attributes:
            hashes["node_attributes"] = self._network(settings)[1]
        return portable, hashes

    def _fingerprint(self, things: list[Any]) -> Fingerprint:
        if (key := tuple(map(id, things))) not in self._fingerprints:
            # Keeping the things keeps their ids from being used again.
            self._fingerprints[key] = fingerprint(things), things
        return self._fingerprints[key][0]

    def _language(self, source: Any) -> tuple[Language, dict[str, str]]:
        key = source if isinstance(source, str) else id(source)
        if key not in self._languages:
            language = load_language(source)
            hashes = {"language": language_digest(language)}
            if key not in LANGUAGES and _is_as_in_its_files(language):
                files = (text.replace(b"\r\n", b"\n") for text in self_contained(language).values())
                hashes["language_files"] = hashlib.sha256(b"\0".join(files)).hexdigest()[:16]
            self._languages[key] = language, hashes
        return self._languages[key]

    def _network(self, settings: Settings) -> tuple[Any, str]:
        items = settings.network if isinstance(settings.network, tuple) else [settings.network]
        source = tuple(item if isinstance(item, str) else id(item) for item in items)
        key = (source, settings.speakers, *(getattr(settings, name) for name in READING_KEYS))
        if key not in self._networks:
            as_given = {"rewired": False, "connected": False}
            networks = network_sequence(settings.model_copy(update=as_given), 0)
            if is_generated(settings):
                self._networks[key] = networks[0], digest(as_json(networks[0].attributes))
            else:
                portable = networks if len(networks) > 1 else networks[0]
                self._networks[key] = portable, sequence_digest(networks)[:16]
        return self._networks[key]


def _became_a_table(key: str, given: Mapping[str, Any], shown: Mapping[str, Any]) -> bool:
    return isinstance(given.get(key), Real) and isinstance(look_up(shown, key), Mapping)


def _absolute(source: Any, found: list[str]) -> Any:
    """A path, an object or a list of those, with full paths, which are also added to `found`."""
    if isinstance(source, list):
        return [_absolute(item, found) for item in source]
    if isinstance(source, str):
        found.append(source := str(Path(source).absolute()))
    return source


def _is_as_in_its_files(language: Language) -> bool:
    """A language that is given as an object may have been built or altered in Python."""
    with suppress(InputError, IndexError):
        read = with_grammar(load_language(language.files[0]), induced_grammar(language))
        return language_digest(read) == language_digest(language)
    return False


def _check_model_class(given: Any) -> None:
    kind = given.func if isinstance(given, partial) else given
    if not (isinstance(kind, type) and issubclass(kind, SpeechCommunity)):
        raise InputError(f"model_class needs a subclass of SpeechCommunity, not {given!r:.80}.")


@contextmanager
def attribute_file(path: FilePath | None, content: bytes | None) -> Iterator[dict[str, Path]]:
    """The setting for a copy of a table of node attributes, whose original may be elsewhere."""
    if path is None or content is None:
        yield {}
        return
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, file_of(path).name).write_bytes(content)
        yield {"node_attributes": Path(folder, Path(path).name)}


def _cell(data: Any) -> Any:
    """A setting as one cell of a table."""
    if isinstance(data, dict) and PYTHON in data:
        return data[PYTHON]
    if isinstance(data, list):
        data = [item.get(PYTHON, item) if isinstance(item, dict) else item for item in data]
    return json.dumps(data, ensure_ascii=False) if isinstance(data, dict | list) else data


def _name_apart(points: list[Point], key: str) -> None:
    """Different graphs or functions may share a name. Each then gets its hash after it."""
    marks: dict[int, str] = {}
    by_name: dict[Any, list[tuple[Point, str]]] = {}
    for point in points:
        given = point.differences.get(key)
        if key in CLASSES or (isinstance(given, dict | list) and holds_objects(given)):
            if id(thing := (point.given | point.code).get(key)) not in marks:
                own = None if key in point.hashes else fingerprint(code_in(thing))
                marks[id(thing)] = digest([own.source, own.values]) if own else point.hashes[key]
            mark = marks[id(thing)]
            by_name.setdefault(point.values[key], []).append((point, mark))
    for name, namesakes in by_name.items():
        if len({mark for _, mark in namesakes}) > 1:
            for point, mark in namesakes:
                point.values[key] = f"{name} {mark:.6}"
