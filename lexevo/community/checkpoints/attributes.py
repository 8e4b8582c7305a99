"""What users' code keeps on speakers and in reporters, as JSON and arrays, without pickles."""

import random
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from lexevo.community.model import SpeechCommunity
from lexevo.community.speaker import Speaker
from lexevo.community.words import Word
from lexevo.errors import InputError
from lexevo.languages.language import WordClass

_FACTORIES = {kind.__name__: kind for kind in (int, float, list, set, dict, Counter)}
_GENERATORS = {kind.__name__: kind for kind in (np.random.PCG64, np.random.PCG64DXSM)}
_MUTABLE = (
    list,
    set,
    dict,
    Counter,
    defaultdict,
    deque,
    np.ndarray,
    np.random.Generator,
    random.Random,
)


class Packer:
    """Anything but a plain value becomes a list of its kind and its parts. An object that is met
    twice is stored once, so speakers that shared a list still do."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self._arrays = arrays
        self._met: dict[int, tuple[int, object]] = {}

    def pack(self, value: Any, owner: str) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind in _MUTABLE:
            if id(value) in self._met:
                return ["again", self._met[id(value)][0]]
            self._met[id(value)] = len(self._met), value
        if kind in (tuple, frozenset, list, set, deque):
            items = [self.pack(item, owner) for item in value]
            return [kind.__name__, items, getattr(value, "maxlen", None)]
        factory = getattr(value, "default_factory", None)
        if kind in (dict, Counter, defaultdict) and factory in (None, *_FACTORIES.values()):
            items = [[self.pack(part, owner) for part in item] for item in value.items()]
            return [kind.__name__, items, factory and factory.__name__]
        if isinstance(value, np.generic) and value.dtype.kind in "biufU" and value.itemsize <= 8:
            return ["scalar", value.item(), value.dtype.str]
        if kind is np.ndarray and not value.dtype.hasobject:
            self._arrays[name := f"kept{len(self._met)}"] = value
            return ["array", name, None]
        if kind is np.random.Generator and type(value.bit_generator) in _GENERATORS.values():
            return ["Generator", value.bit_generator.state, None]
        if kind is random.Random:
            return ["Random", value.getstate(), None]
        if isinstance(value, Word):
            return ["Word", int(value.concept), value.born, value.salt, int(value.code)]
        if kind is range:
            return ["range", value.start, value.step, value.stop]
        if isinstance(value, Speaker) and not value.present:
            raise InputError(f"A checkpoint cannot store {owner}, which holds a speaker who left.")
        if isinstance(value, WordClass | Speaker):
            return (
                ["Speaker", value.index] if isinstance(value, Speaker) else ["class", value.number]
            )
        raise InputError(
            f"A checkpoint cannot store {owner}, which holds a {kind.__name__}. It stores numbers, "
            "text, arrays, words, speakers, random generators, and built-in containers of those."
        )


class Unpacker:
    """Takes values in the order in which they were packed."""

    def __init__(self, arrays: Mapping[str, np.ndarray], model: SpeechCommunity) -> None:
        self._arrays, self._model = arrays, model
        self._met: list[Any] = []

    def unpack(self, packed: Any) -> Any:
        if not isinstance(packed, list):
            return packed
        kind, first, second = packed[0], packed[1], packed[-1]
        match kind:
            case "again":
                return self._met[first]
            case "tuple" | "frozenset":
                return (tuple if kind == "tuple" else frozenset)(map(self.unpack, first))
            case "scalar":
                return np.dtype(second).type(first)
            case "Word":
                if len(packed) == 3:  # Format 1 did not date words.
                    return self._model.population.word(first, second)
                return Word(self._model.population, first, second, *packed[2:4])
            case "range":
                return range(first, second, packed[2])
            case "Speaker":
                return self._model.speakers[first]
            case "class":
                return self._model.language.classes[first]
        self._met.append(value := self._empty(kind, first, second))
        if isinstance(value, dict):
            for key, item in first:
                key = self.unpack(key)
                value[key] = self.unpack(item)
        elif isinstance(value, list | deque | set):
            (value.update if isinstance(value, set) else value.extend)(map(self.unpack, first))
        return value

    def _empty(self, kind: str, first: Any, second: Any) -> Any:
        match kind:
            case "array":
                return self._arrays[first]
            case "Generator":
                (bits := _GENERATORS[first["bit_generator"]]()).state = first
                return np.random.Generator(bits)
            case "Random":
                (source := random.Random()).setstate((first[0], tuple(first[1]), first[2]))
                return source
            case "deque":
                return deque(maxlen=second)
            case "defaultdict":
                return defaultdict(_FACTORIES.get(second))
        return _FACTORIES[kind]()
