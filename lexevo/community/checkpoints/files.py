"""Checkpoints: a community between two generations, as one file of arrays and JSON.

Every random stream is keyed by the seed and the generation, so there is none to store but the
two generators that Mesa offers to users' code.
"""

import io
import json
import zipfile
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lexevo.community.checkpoints.attributes import Packer, Unpacker
from lexevo.community.events import Set
from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import FAMILIES, Network, NetworkSettings
from lexevo.community.population import Population
from lexevo.community.serialization import (
    PYTHON,
    as_json,
    check_format,
    format_stamp,
    from_json,
    functions_in,
    language_digest,
)
from lexevo.community.settings import Settings
from lexevo.errors import InputError
from lexevo.files.reading import FilePath
from lexevo.files.writing import replacing
from lexevo.languages.loading import LANGUAGES, load_language
from lexevo.randomness import resolve_seed
from lexevo.validation import validate

_ARRAYS = (*Population.STORED, "own_scores")
_COLLECTED = ("_agent_records", "_agenttype_records", "tables", "_collection_steps")
_FREE = ("generations", "collect_speakers_every", "events")
_LOGS = ("births", "changes")


def save_checkpoint(model: SpeechCommunity, path: FilePath, *, overwrite: bool = False) -> Path:
    """Store a community between two steps, with all that it has measured.

    Attributes that your own classes add are stored too, or refused by name if they cannot be.

    >>> lexevo.save_checkpoint(model, "village.npz")
    """
    if Path(path).exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or set overwrite=True.")
    if model._prepared:
        raise InputError("A community can be stored only between two generations.")
    if len(model.agents) > len(model.speakers) or len(getattr(model, "_event_list", ())) > 1:
        raise InputError("A checkpoint cannot store other agents than speakers, or Mesa's events.")
    _by_name(functions_in([model.first_settings, model.settings]))
    arrays = {name: getattr(model.population, name) for name in _ARRAYS}
    networks = {"first_network": model.first_network}
    networks |= {} if model.network is model.first_network else {"network": model.network}
    for name, network in networks.items():
        arrays |= {f"{name}.{key}": array for key, array in network.to_arrays().items()}
    for level, series in model.datacollector.series.items():
        arrays |= {f"{level}.generations": np.array(series.generations, int), level: series.sums()}
    if model.history:
        arrays |= {f"history.{n}": np.concatenate(getattr(model.history, n)) for n in _LOGS}
        arrays["history.living"] = model.history.living
    arrays["groups"] = model.population.traits["group"]
    header = {
        **format_stamp("checkpoint"),
        "generation": model.generation,
        "seed": model.seed,
        "first_seed": model.vocabulary.seed,
        "python_draws": model.python_draws,
        "language": language_digest(model.language),
        "first_settings": _recorded(model.first_settings, model),
        "settings": _recorded(model.settings, model),
        "classes": _class_names(model),
        "reporters": _reporter_names(model),
        "generators": [model.rng.bit_generator.state, model.random.getstate()],
        "kept": _pack_users_state(model, Packer(arrays)),
    }
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with replacing(path) as file:
        np.savez(file, **arrays)
    return Path(path)


def load_checkpoint(path: FilePath, *, rng: Any = None, **changes: Any) -> SpeechCommunity:
    """The stored community. It goes on exactly as it would have, unless `rng` gives a new seed.

    Other keywords change `generations`, future `events`, or any setting that an event may set.
    Files hold no code, so give again any `speaker_class`, reporters or `model_class`. Give a
    learner of your own as `learner`, or in the list `functions` if a group or an event has it.

    >>> futures = [lexevo.load_checkpoint("village.npz", rng=seed) for seed in range(10)]
    """
    return Checkpoint(path).restore(rng=rng, **changes)


class Checkpoint:
    """A stored community, read from its file or from a copy of the file's `content`."""

    def __init__(self, path: FilePath, content: bytes | None = None) -> None:
        self.path, self._content = Path(path), content
        try:
            self.header = json.loads(self._read("header")["header"].tobytes())
        except (KeyError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            self.header = None
        check_format(self.header, "checkpoint", path)
        self.generation: int = self.header["generation"]

    def _read(self, prefix: str = "") -> dict[str, np.ndarray]:
        try:
            with (
                self.path.open("rb") if self._content is None else io.BytesIO(self._content) as file
            ):
                stored = np.lib.npyio.NpzFile(file)
                return {name: stored[name] for name in stored if name.startswith(prefix)}
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from None
        except (zipfile.BadZipFile, ValueError, EOFError):
            raise InputError(f"{self.path} is damaged, or is not a checkpoint.") from None

    def _network(self, name: str) -> Network | None:
        arrays = {key.partition(".")[2]: array for key, array in self._read(f"{name}.").items()}
        return Network.from_arrays(arrays) if arrays else None

    @cached_property
    def _given_network(self) -> dict[str, Any]:
        """Settings that stand for the first network, whatever it was made from."""
        fields = NetworkSettings.model_fields.items()
        return {key: field.default for key, field in fields} | {
            "network": self._network("first_network")
        }

    def values(self, functions: Iterable[Callable[..., Any]] = ()) -> dict[str, Any]:
        """The settings as they stood, with the first network as an object."""
        return from_json(self.header["settings"], _by_name(functions)) | self._given_network

    def restore(
        self,
        *,
        rng: Any = None,
        functions: Iterable[Callable[..., Any]] = (),
        model_class: Callable[..., SpeechCommunity] = SpeechCommunity,
        **keywords: Any,
    ) -> SpeechCommunity:
        header = self.header
        own = ("speaker_class", "model_reporters", "agent_reporters", "threads")
        options = {key: keywords.pop(key) for key in own if key in keywords}
        seed = header["seed"] if rng is None else resolve_seed(rng)
        named = _by_name([*functions, *functions_in(keywords)])
        language = keywords.pop("language", None) or header["settings"]["language"]
        if isinstance(language, dict):
            raise InputError(
                f"Files hold no Python objects, so give the language {language[PYTHON]} again."
            )
        if language_digest(load_language(language)) != header["language"]:
            raise InputError(
                f"The language {language} is not the one that {self.path} was made with."
            )
        first, then = (
            validate(
                Settings,
                from_json(header[key], named, strict=True)
                | self._given_network
                | {"language": language},
            )
            for key in ("first_settings", "settings")
        )
        now = self._changed(then, keywords)
        if model_class is SpeechCommunity and "speaker_class" not in options:
            self._check_classes([SpeechCommunity.__name__, "Speaker"])
        lengths = {key: getattr(now, key) for key in _FREE[:2]}
        model = model_class(rng=header["first_seed"], **dict(first) | lengths, **options)
        self._check_fit(model)
        _advance_clock(model, self.generation)
        self._fill(model, seed)
        # A generated network's name and size stay readable in `settings`.
        described = {key: header["settings"][key] for key in NetworkSettings.model_fields}
        described = described if described["network"] in [*FAMILIES] else {}
        model.first_settings = model.first_settings.changed(described)
        model.configure(settings=now.changed(described), network=self._network("network"))
        model._check_events(event for event in now.events if event.generation > self.generation)
        model.overrides.refresh()
        model.running = self.generation < now.generations
        return model

    def _changed(self, then: Settings, keywords: dict[str, Any]) -> Settings:
        network = keywords.get("network")
        if isinstance(network, Network) and network.digest() == then.network.digest():
            keywords = keywords | {"network": then.network}
        now = then.changed(keywords)
        before, after = as_json(then), as_json(now)
        differing = {key: getattr(now, key) for key in after if after[key] != before[key]}
        differing |= {} if now.network is then.network else {"network": now.network}
        others = {key: value for key, value in differing.items() if key not in _FREE}
        try:
            Set(generation=0, action="set", group=None, settings=others).applied_to(then)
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
        return now

    def _check_classes(self, given: list[str]) -> None:
        if given != (classes := self.header["classes"]):
            names = ", ".join(dict.fromkeys(classes))
            raise InputError(
                f"{self.path} has the classes {names}. Give its speaker_class or model_class again."
            )

    def _check_fit(self, model: SpeechCommunity) -> None:
        self._check_classes(_class_names(model))
        stored, given = self.header["reporters"], _reporter_names(model)
        if missing := sorted({*stored["model"]} - {*given["model"]}):
            raise InputError(f"Give the model_reporters {', '.join(missing)} again.")
        if stored["agent"] and stored["agent"] != given["agent"]:
            raise InputError(
                f"Give the agent_reporters {', '.join(stored['agent'])} again, in that order."
            )

    def _fill(self, model: SpeechCommunity, seed: int) -> None:
        header, arrays = self.header, self._read()
        if not np.array_equal(arrays["groups"], model.population.traits["group"]):
            raise InputError(
                f"These versions of lexevo and NumPy form other groups than {self.path} has."
            )
        for name in _ARRAYS:
            getattr(model.population, name)[...] = arrays.pop(name)
        model.population.words_changed()
        model.seed, model.generation = seed, self.generation
        model.python_draws = header["python_draws"]
        for level, series in model.datacollector.series.items():
            series.generations = arrays[f"{level}.generations"].tolist()
            series.tallies = (
                np.split(arrays[level], len(series.generations)) if series.generations else []
            )
        if model.history:
            model.history.births, model.history.changes = ([arrays[f"history.{n}"]] for n in _LOGS)
            model.history.living = arrays["history.living"]
        if seed == header["seed"]:
            bits, (version, state, gauss) = header["generators"]
            model.rng.bit_generator.state = bits
            model.random.setstate((version, tuple(state), gauss))
        else:
            model.rng.bit_generator.state = np.random.default_rng(
                [seed, self.generation]
            ).bit_generator.state
            model.random.seed(f"{seed} {self.generation}")
        _unpack_users_state(model, header["kept"], Unpacker(arrays, model))


def _by_name(functions: Iterable[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for function in functions:
        if named.setdefault(name := as_json(function)[PYTHON], function) is not function:
            raise InputError(f"A checkpoint knows learners by name, and two are called {name}.")
    return named


def _recorded(settings: Settings, model: SpeechCommunity) -> dict[str, Any]:
    record = as_json(settings)
    built_in = isinstance(settings.language, str) and settings.language in LANGUAGES
    if not built_in and model.language.files:
        record["language"] = str(model.language.files[0].absolute())
    return record


def _class_names(model: SpeechCommunity) -> list[str]:
    """The model's class, then each speaker's, or their one class."""
    names = [type(speaker).__name__ for speaker in model.speakers]
    return [type(model).__name__, *(names if len(set(names)) > 1 else names[:1])]


def _reporter_names(model: SpeechCommunity) -> dict[str, list[str]]:
    collector = model.datacollector
    return {"model": list(collector.model_reporters), "agent": list(collector.agent_reporters)}


def _advance_clock(model: SpeechCommunity, steps: int) -> None:
    """Each version of Mesa keeps time in its own way, so let it count some empty steps."""
    step, model._user_step = model._user_step, lambda: None
    for _ in range(steps):
        model.step()
    model._user_step = step


@cache
def _built_in_attributes() -> tuple[frozenset[str], frozenset[str]]:
    model = SpeechCommunity(rng=0, weights={}, collect_speakers_every=0)
    return frozenset(vars(model)), frozenset(vars(model.speakers[0])) - {"pos"}


def _owners(model: SpeechCommunity) -> Iterable[tuple[Any, set[str]]]:
    """The model and each speaker, with the names of the attributes that users' code gave it."""
    of_model, of_speaker = _built_in_attributes()
    yield model, vars(model).keys() - of_model
    for speaker in model.speakers:
        own = vars(speaker).keys() - of_speaker
        yield speaker, own - {"pos"} if getattr(speaker, "pos", None) is None else own


def _pack_users_state(model: SpeechCommunity, packer: Packer) -> dict[str, Any]:
    for kind in {type(model), *map(type, model.speakers)}:
        if any(
            vars(base).get("__slots__") for base in kind.__mro__ if base.__module__[:4] != "mesa"
        ):
            raise InputError(f"A checkpoint cannot store the __slots__ of {kind.__name__}.")
    collector = model.datacollector
    attributes = {
        str(number): {
            name: packer.pack(vars(owner)[name], f"{type(owner).__name__}.{name}")
            for name in sorted(names)
        }
        for number, (owner, names) in enumerate(_owners(model))
        if names
    }
    reported = {
        name: packer.pack(collector.model_vars[name], f"the reporter {name}")
        for name in collector.model_reporters
    }
    collected = {
        name: packer.pack(getattr(collector, name), "what a reporter returned")
        for name in _COLLECTED
        if hasattr(collector, name)
    }
    return {"attributes": attributes, "reported": reported, "collected": collected}


def _unpack_users_state(
    model: SpeechCommunity, kept: Mapping[str, Any], unpacker: Unpacker
) -> None:
    for number, (owner, names) in enumerate(_owners(model)):
        for name in names:
            del vars(owner)[name]
        stored = kept["attributes"].get(str(number), {})
        vars(owner).update({name: unpacker.unpack(value) for name, value in stored.items()})
    collector = model.datacollector
    collector.model_vars |= {name: [] for name in collector.model_reporters}
    collector.model_vars |= {name: unpacker.unpack(v) for name, v in kept["reported"].items()}
    for name, value in kept["collected"].items():
        setattr(collector, name, unpacker.unpack(value))
