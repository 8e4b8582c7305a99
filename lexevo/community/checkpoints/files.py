"""Checkpoints: a community between two generations, as a file of arrays and JSON."""

import io
import json
import os
import zipfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lexevo.community.checkpoints import format_1
from lexevo.community.checkpoints.attributes import Unpacker
from lexevo.community.checkpoints.contents import (
    contents_of,
    fill,
    missing_classes,
    reporter_names,
    restore_attributes,
)
from lexevo.community.checkpoints.records import (
    Arrays,
    Segments,
    json_array,
    networks_in,
    restore_records,
    under,
)
from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import FAMILIES, Network, NetworkSettings, sequence_digest
from lexevo.community.serialization import (
    PYTHON,
    as_json,
    by_name,
    check_format,
    from_json,
    functions_in,
    language_digest,
)
from lexevo.community.settings import Settings
from lexevo.errors import InputError
from lexevo.files.reading import FilePath
from lexevo.files.writing import check_free, full_path, replacing
from lexevo.languages.loading import load_language, with_grammar
from lexevo.seeds import resolve_seed
from lexevo.validation import validate

_FREE = ("generations", "collect_speakers_every", "events")
_OPTIONS = ("speaker_class", "model_reporters", "agent_reporters", "threads")
_DAMAGE = (zipfile.BadZipFile, ValueError, EOFError, KeyError)


def save_checkpoint(model: SpeechCommunity, path: FilePath, *, overwrite: bool = False) -> Path:
    """Store a community between two steps, with all that it has measured.

    Attributes that your own classes add are stored too, or refused by name if they cannot be.

    Args:
        model: The community to store.
        path: The file to write, usually with the ending `.npz`.
        overwrite: Replace that file if it exists.

    >>> lexevo.save_checkpoint(model, "village.npz")
    """
    check_free(path := full_path(path), overwrite=overwrite)
    header, arrays = contents_of(model)
    arrays |= {f"records.{key}": array for key, array in Segments(model).next().items()}
    _write(path, header, arrays)
    return path


def _write(path: Path, header: dict[str, Any], arrays: Arrays) -> None:
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, header=json_array(header), **arrays)


class RunningCheckpoint:
    """A checkpoint that is renewed as a run goes on, at a cost in proportion to the run's length.

    Until the run ends, its records are kept beside it in a file that only grows. The checkpoint
    says which bytes of that file are its own, so a kill at any moment leaves a whole one.
    """

    def __init__(self, model: SpeechCommunity, path: Path) -> None:
        self._model, self._path, self._records = model, path, path.with_suffix(".records")
        self._segments = Segments(model)
        self._start: int | None = None

    def save(self) -> None:
        self._path.parent.mkdir(exist_ok=True)
        if not self._model.running:
            save_checkpoint(self._model, self._path, overwrite=True)
            self._records.unlink(missing_ok=True)
            return
        header, arrays = contents_of(self._model)
        np.savez(segment := io.BytesIO(), allow_pickle=False, **self._segments.next())
        with self._records.open("ab") as file:
            self._start = file.tell() if self._start is None else self._start
            file.write(segment.tell().to_bytes(8, "little") + segment.getbuffer())
            file.flush()
            os.fsync(file.fileno())
            header["records"] = [self._start, file.tell()]
        _write(self._path, header, arrays)


def load_checkpoint(path: FilePath, *, rng: Any = None, **changes: Any) -> SpeechCommunity:
    """The community that a checkpoint holds, ready to go on.

    Args:
        path: The checkpoint's file.
        rng: A new seed. Without one, the community goes on exactly as it would have.
        **changes: New values for `generations`, future `events`, or any setting that an event may
            set. Files hold no code, so also give again any `speaker_class`, `model_class`,
            reporters or `learner` of your own. Put any other function that the settings hold, such
            as a group's learner, a measure or an event's action, in the list `functions`.

    >>> path = lexevo.save_checkpoint(model, "village.npz")
    >>> futures = [lexevo.load_checkpoint(path, rng=seed) for seed in range(3)]
    """
    return Checkpoint(path).restore(rng=rng, **changes)


class Checkpoint:
    """A stored community, read from its file or from a copy of the file's `content`."""

    def __init__(self, path: FilePath, content: bytes | None = None) -> None:
        self.path, self._content = full_path(path), content
        stored = self._read("header")
        try:
            self.header = json.loads(stored[""].tobytes())
        except _DAMAGE:
            self.header = None
        check_format(self.header, "checkpoint", path)
        self.generation: int = self.header["generation"]
        self._records = self._read_records() if "records" in self.header else None

    def _read(self, prefix: str = "", content: bytes | None = None) -> Arrays:
        content = self._content if content is None else content
        try:
            with self.path.open("rb") if content is None else io.BytesIO(content) as file:
                return under(prefix, np.lib.npyio.NpzFile(file))
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from None
        except _DAMAGE:
            raise InputError(f"{self.path} is damaged, or is not a checkpoint.") from None

    def _read_records(self) -> list[bytes]:
        if self.header["records"] is None:
            return [segment.tobytes() for segment in self._read("segment").values()]
        (start, end), segments = self.header["records"], []
        if not (path := self.path.with_suffix(".records")).is_file() or path.stat().st_size < end:
            raise InputError(
                f"{self.path} is of an unfinished run, and needs {path.name} beside it."
            )
        with path.open("rb") as file:
            file.seek(start)
            while file.tell() < end:
                segments.append(file.read(min(int.from_bytes(file.read(8), "little"), end)) or b"?")
        return segments

    def self_contained(self) -> bytes:
        """The content of a file that holds this checkpoint and needs no other beside it."""
        if not self.header.get("records"):
            return self.path.read_bytes() if self._content is None else self._content
        arrays = self._read() | {"header": json_array(self.header | {"records": None})}
        for number, segment in enumerate(self._records or ()):
            arrays[f"segment{number}"] = np.frombuffer(segment, np.uint8)
        np.savez(content := io.BytesIO(), allow_pickle=False, **arrays)
        return content.getvalue()

    def _segments(self) -> Iterable[Arrays]:
        if self._records is None:
            return [self._read("records.")]
        return (self._read(content=segment) for segment in self._records)

    @cached_property
    def _given_network(self) -> dict[str, Any]:
        """Settings that stand for the run's networks, whatever they were made from."""
        if self.header["format_version"] == 1:
            networks: tuple[Network, ...] = (Network.from_arrays(self._read("first_network.")),)
        else:
            networks = networks_in(next(iter(self._segments())))
        defaults = {key: field.default for key, field in NetworkSettings.model_fields.items()}
        return defaults | {"network": networks if len(networks) > 1 else networks[0]}

    def values(self, functions: Iterable[Callable[..., Any]] = ()) -> dict[str, Any]:
        """The settings as they stood, with the first network as an object."""
        values = from_json(self.header["settings"], by_name(functions)) | self._given_network
        if self.header.get("induced_grammar"):
            # A language that has moved is given anew, and `restore` checks it.
            with suppress(InputError):
                values |= self._language(None)
        return values

    def restore(
        self,
        *,
        rng: Any = None,
        functions: Iterable[Callable[..., Any]] = (),
        model_class: Callable[..., SpeechCommunity] = SpeechCommunity,
        **keywords: Any,
    ) -> SpeechCommunity:
        header = self.header
        options = {key: keywords.pop(key) for key in _OPTIONS if key in keywords}
        code = by_name([*functions, *functions_in(keywords)])
        language = self._language(keywords.pop("language", None))
        first, then = (
            validate(
                Settings, from_json(header[key], code, strict=True) | self._given_network | language
            )
            for key in ("first_settings", "settings")
        )
        now, changes = self._changed(then, keywords)
        offered = {SpeechCommunity.__name__, "Speaker", *code}
        plain = model_class is SpeechCommunity and "speaker_class" not in options
        if plain and not offered.issuperset(header["classes"]):
            raise missing_classes(header["classes"])
        lengths = {key: getattr(now, key) for key in _FREE[:2]}
        model = model_class(rng=header["first_seed"], **first.given() | lengths, **options)
        self._check_reporters(model)
        # A generated network's name and size stay readable in `settings`.
        stored = header["settings"]
        described = {
            key: stored[key] for key in NetworkSettings.model_fields.keys() & stored.keys()
        }
        described = described if described["network"] in [*FAMILIES] else {}
        model.first_settings = model.first_settings.changed(described)
        model.population.settings = then.changed(described | {k: getattr(now, k) for k in _FREE})
        self._fill(model, code)
        if rng is not None and (seed := resolve_seed(rng)) != header["seed"]:
            model.population.reseed(seed)
            model.rng.bit_generator.state = np.random.PCG64([seed, self.generation]).state
            model.random.seed(f"{seed} {self.generation}")
        if changes:
            model.configure(**changes)
        model.timetable.check()
        model.overrides.refresh()
        stopped = header.get("stopped") and now.generations == then.generations
        model.running = self.generation < now.generations and not stopped and not model.died_out
        return model

    def _fill(self, model: SpeechCommunity, code: Mapping[str, Any]) -> None:
        arrays = self._read()
        if self.header["format_version"] == 1:
            format_1.restore(model, self.header, arrays)
            return
        fill(model, self.header, arrays, code)
        restore_records(model, self._segments())
        restore_attributes(model, self.header["attributes"], Unpacker(arrays, model))

    def _language(self, given: Any) -> dict[str, Any]:
        language = given or self.header["settings"]["language"]
        if isinstance(language, dict):
            raise InputError(
                f"Files hold no Python objects, so give the language {language[PYTHON]} again."
            )
        if language_digest(loaded := load_language(language)) == self.header["language"]:
            return {"language": language}
        earlier = with_grammar(loaded, self.header.get("induced_grammar"))
        if language_digest(earlier) != self.header["language"]:
            raise InputError(
                f"The language {language} is not the one that {self.path} was made with."
            )
        return {"language": earlier}

    def _changed(self, then: Settings, keywords: dict[str, Any]) -> tuple[Settings, dict[str, Any]]:
        """The settings of a branch, and those among them that change as by an event."""
        if _digest(keywords.get("network")) == _digest(then.network):
            keywords = {key: value for key, value in keywords.items() if key != "network"}
        now = then.changed(keywords)
        before, after = as_json(then), as_json(now)
        differing = {key: getattr(now, key) for key in after if after[key] != before[key]}
        differing |= {"network": now.network} if "network" in keywords else {}
        changes = {key: value for key, value in differing.items() if key not in _FREE}
        try:
            then.changed_during_run(changes, None)
        except InputError as error:
            raise InputError(f"A branch can change only what an event can. {error}") from None
        if now.generations < self.generation and "generations" in differing:
            raise InputError(
                f"generations counts from the start, and {self.path} is at {self.generation:,}."
            )
        for event in after["events"]:
            if event["generation"] <= self.generation and event not in before["events"]:
                raise InputError(
                    f"An event at generation {event['generation']} is in the past: "
                    f"{self.path} is at the end of generation {self.generation}."
                )
        return now, changes

    def _check_reporters(self, model: SpeechCommunity) -> None:
        stored, given = self.header["reporters"], reporter_names(model)
        for kind in ("model", "agent"):
            if missing := sorted({*stored[kind]} - {*given[kind]}):
                raise InputError(f"Give the {kind}_reporters {', '.join(missing)} again.")


def _digest(networks: Any) -> str | None:
    listed = networks if isinstance(networks, tuple | list) else [networks]
    return sequence_digest(listed) if all(isinstance(one, Network) for one in listed) else None
