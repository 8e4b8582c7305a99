"""What a checkpoint holds of a community as it stands, apart from its records.

Every random stream is keyed by the seed and the generation, so there is none to store but the
two generators that Mesa offers to users' code.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import mesa
import numpy as np

from lexevo.community.checkpoints.attributes import Packer, Unpacker
from lexevo.community.checkpoints.records import Arrays, under
from lexevo.community.coining_dates import CoiningDates
from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import Network
from lexevo.community.networks.dynamics import ChangingNetwork
from lexevo.community.serialization import (
    as_json,
    by_name,
    format_stamp,
    from_json,
    functions_in,
    language_digest,
)
from lexevo.community.settings import Settings
from lexevo.community.speaker import Speaker
from lexevo.community.speaker_settings import LearningSettings
from lexevo.errors import InputError
from lexevo.languages.loading import LANGUAGES, induced_grammar
from lexevo.validation import validate


def contents_of(model: SpeechCommunity) -> tuple[dict[str, Any], Arrays]:
    """The header and the arrays."""
    population, state = model.population, model.population.columns
    if population.finished_generation != population.generation:
        raise InputError("A community can be stored only between two generations.")
    pending = (e for e in model.mesa_events if getattr(e, "time", np.inf) > model.generation)
    if model.other_agents or any(True for _ in pending):
        raise InputError("A checkpoint cannot store other agents than speakers, or Mesa's events.")
    population.learning_methods.keep_only(state["learning_method"])
    population.changed()
    methods = [method.settings for method in population.learning_methods]
    by_name(functions_in([model.first_settings, model.settings, methods]))
    arrays = {f"column.{name}": state[name] for name, c in state.declared.items() if c.stored}
    arrays |= {name: getattr(population.coining_dates, name) for name in CoiningDates.STORED}
    arrays |= {f"network.{key}": array for key, array in model.network.to_arrays().items()}
    arrays["stocks"] = population.stocks
    arrays["ids"] = np.array([speaker.unique_id for speaker in model.speakers], np.int64)
    if model.history:
        arrays["living"] = model.history.living
    header = {
        **format_stamp("checkpoint"),
        "generation": model.generation,
        "seed": model.seed,
        "first_seed": model.vocabulary.seed,
        "python_draws": population.python_draws,
        "stopped": not model.running and model.generation < model.settings.generations,
        "counters": [population.speakers_so_far, model.membership.next_label, model.last_agent_id],
        "language": language_digest(model.language),
        "induced_grammar": induced_grammar(model.language),
        "first_settings": _recorded(model.first_settings, model),
        "settings": _recorded(model.settings, model),
        "learning_methods": as_json(methods),
        "classes": class_names(model),
        "reporters": reporter_names(model),
        "history_speakers": model.history.speakers if model.history else None,
        "generators": [model.rng.bit_generator.state, model.random.getstate()],
        "attributes": _pack_attributes(model, Packer(arrays)),
    }
    return header, arrays


def _recorded(settings: Settings, model: SpeechCommunity) -> dict[str, Any]:
    record = as_json(settings)
    built_in = isinstance(settings.language, str) and settings.language in LANGUAGES
    if not built_in and model.language.files:
        record["language"] = str(model.language.files[0].absolute())
    return record


def class_names(model: SpeechCommunity) -> list[str]:
    """The model's class, then each speaker's, or their one class."""
    names = [type(speaker).__name__ for speaker in model.speakers]
    return [type(model).__name__, *(names if len(set(names)) > 1 else names[:1])]


def reporter_names(model: SpeechCommunity) -> dict[str, list[str]]:
    collector = model.datacollector
    return {"model": list(collector.model_reporters), "agent": list(collector.agent_reporters)}


def fill(
    model: SpeechCommunity, header: Mapping[str, Any], arrays: Arrays, code: Mapping[str, Any]
) -> None:
    """Make a new model stand as the stored one did. `code` has users' functions and classes."""
    population, state = model.population, model.population.columns
    model.count_steps(header["generation"])
    population.enter_generation(header["generation"])
    population.finished_generation = header["generation"]
    population.python_draws = header["python_draws"]
    _restore_speakers(model, header, arrays, code)
    columns, population.stocks = under("column.", arrays), arrays["stocks"]
    if columns["scores"].size:
        population.make_room_for_scores()
    for name, values in columns.items() if model.speakers else ():
        if name not in state.declared or (values.shape, values.dtype) != (
            state[name].shape,
            state[name].dtype,
        ):
            raise InputError(
                f"The checkpoint has a State {name.removeprefix('state.')}, which the classes do "
                "not declare in the same way."
            )
        state[name][...] = values
    if "learning_methods" in header:
        described = from_json(header["learning_methods"], code, strict=True)
        methods = [dict(validate(LearningSettings, values)) for values in described]
        numbers = np.array(list(map(population.learning_methods.number_of, methods)), int)
        state["learning_method"][:] = numbers[state["learning_method"]]
    for name in CoiningDates.STORED:
        setattr(population.coining_dates, name, arrays[name])
    population.edit_words()
    population.recheck_words()
    population.speakers_so_far, model.membership.next_label, model.last_agent_id = header[
        "counters"
    ]
    if model.history:
        model.history.living, model.history.speakers = arrays["living"], header["history_speakers"]
    population.reseed(header["seed"])
    bits, (version, numbers, gauss) = header["generators"]
    model.rng.bit_generator.state = bits
    model.random.setstate((version, tuple(numbers), gauss))


def _restore_speakers(
    model: SpeechCommunity, header: Mapping[str, Any], arrays: Arrays, code: Mapping[str, Any]
) -> None:
    population, ids = model.population, arrays["ids"].tolist()
    network = Network.from_arrays(under("network.", arrays))
    same_ids = ids == [speaker.unique_id for speaker in model.speakers]
    population.places = ChangingNetwork(network)
    if header["classes"][0] != type(model).__name__:
        raise missing_classes(header["classes"])
    if same_ids and header["classes"] == class_names(model):
        return
    choice = model.membership.speaker_class
    offered = [Speaker, *model.overrides.classes, *code.values(), *functions_in(choice)]
    if callable(choice) and not isinstance(choice, type):
        offered += map(choice, network.labels)
    known = {kind.__name__: kind for kind in offered if isinstance(kind, type)}
    names = header["classes"][1:] * (len(ids) if len(header["classes"]) == 2 else 1)
    if same_ids or not known.keys() >= set(names):
        raise missing_classes(header["classes"])
    for speaker in model.speakers:
        population.unseat(speaker)
        mesa.Model.deregister_agent(model, speaker)
    population.columns.size = 0
    positions = population.columns.add_speakers(len(ids))
    population.changed()
    model.overrides.enrol([known[name] for name in names], positions)
    speakers = [known[name](model) for name in names]
    # Mesa lists agents in the order in which they came.
    for speaker in speakers:
        mesa.Model.deregister_agent(model, speaker)
    for position in np.argsort(ids).tolist():
        mesa.Model.register_agent(model, speakers[position])
        speakers[position].unique_id = ids[position]
    model.overrides.roster_changed()


def missing_classes(names: Iterable[str]) -> InputError:
    return InputError(
        f"The checkpoint has the classes {', '.join(dict.fromkeys(names))}. Give its speaker_class "
        "or model_class again, and in functions any class that only newcomers have."
    )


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


def _pack_attributes(model: SpeechCommunity, packer: Packer) -> dict[str, Any]:
    for kind in {type(model), *map(type, model.speakers)}:
        own_bases = (base for base in kind.__mro__ if base.__module__[:4] != "mesa")
        if any(vars(base).get("__slots__") for base in own_bases):
            raise InputError(f"A checkpoint cannot store the __slots__ of {kind.__name__}.")
    return {
        str(number): {
            name: packer.pack(vars(owner)[name], f"{type(owner).__name__}.{name}")
            for name in sorted(names)
        }
        for number, (owner, names) in enumerate(_owners(model))
        if names
    }


def restore_attributes(
    model: SpeechCommunity, attributes: Mapping[str, Any], unpacker: Unpacker
) -> None:
    for number, (owner, names) in enumerate(_owners(model)):
        for name in names:
            del vars(owner)[name]
        for name, packed in attributes.get(str(number), {}).items():
            value, declared = unpacker.unpack(packed), getattr(type(owner), name, None)
            # What was a plain attribute when it was stored may since have become a State.
            if hasattr(declared, "__set__") and isinstance(owner, Speaker):
                setattr(owner, name, value)
            else:
                vars(owner)[name] = value
