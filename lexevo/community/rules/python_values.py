"""How a compiled rule reads what lives in Python: globals, and ordinary attributes."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from lexevo.community.rules.program import (
    NONE,
    Kind,
    NotYetDefined,
    Program,
    Refusal,
    Value,
    described,
    outside,
)
from lexevo.community.speaker import Speaker
from lexevo.community.words import Word
from lexevo.errors import InputError
from lexevo.languages.language import WordClass

_KINDS = {
    Real: Kind.NUMBER,
    np.bool_: Kind.NUMBER,
    str: Kind.TEXT,
    WordClass: Kind.CLASS,
    Word: Kind.WORD,
    Speaker: Kind.SPEAKER,
    type(None): Kind.NONE,
}


class PythonValues:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.population = program.model.population

    def resolved(self, value: Value) -> Value:
        """A Python object as something that a kernel can hold, where that is possible."""
        if value.kind is not Kind.OUTSIDE:
            return value
        (reader, name), program, model = value.detail, self.program, self.program.model
        kind, detail = program.assume_fixed(lambda: self._sort_of(reader()))
        if kind in (Kind.NONE, Kind.EVERYONE, Kind.RANDOM):
            if reader() is model.agents and program.assume_fixed(lambda: bool(model.other_agents)):
                raise Refusal("model.agents has other agents than speakers. Use model.speakers")
            return Value(kind, detail=detail)
        if kind is Kind.TEXT:
            return self.text(detail)
        if kind is Kind.OUTSIDE:
            return value
        convert = self._array if kind is Kind.ARRAY else self._number_for
        return Value(kind, program.argument(name, lambda: convert(reader())), detail)

    def text(self, text: str) -> Value:
        return Value(Kind.TEXT, str(self.program.text_number(text)), text)

    def _sort_of(self, thing: Any) -> tuple[Kind, Any]:
        """The kind and the detail of the value that a Python object becomes."""
        model = self.program.model
        if thing is model.speakers or thing is model.agents:
            return Kind.EVERYONE, None
        if thing is model.rng or thing is model.random:
            return Kind.RANDOM, "rng" if thing is model.rng else "random"
        if (kind := _kind_of(thing)) is not Kind.OUTSIDE:
            return kind, thing if kind is Kind.TEXT else None
        depth = 0
        while isinstance(thing, np.ndarray | list | tuple | range):
            if isinstance(thing, np.ndarray) and thing.dtype.kind in "biuf":
                return Kind.ARRAY, (depth + thing.ndim, Kind.NUMBER)
            thing, depth = next(iter(thing), 0), depth + 1
        if depth and (kind := _kind_of(thing)) not in (Kind.OUTSIDE, Kind.NONE):
            return Kind.ARRAY, (depth, kind)
        return Kind.OUTSIDE, None

    def _number_for(self, thing: Any) -> Any:
        """What stands for one object in a kernel."""
        match _kind_of(thing):
            case Kind.NUMBER if isinstance(thing, np.generic):
                return thing.item()
            case Kind.NUMBER:
                return thing if isinstance(thing, int) else float(thing)
            case Kind.TEXT:
                return self.program.text_number(thing)
            case Kind.CLASS:
                return self.population.language.word_class(thing.name).number
            case Kind.WORD:
                return thing.concept << 32 | self.population.code_of(thing, thing.concept)
            case Kind.SPEAKER:
                return self.program.model.membership.position(thing)
        return -1

    def _array(self, things: Any) -> np.ndarray:
        try:
            array = np.array(things, order="C")
        except ValueError:
            raise InputError("A compiled rule reads lists that differ in length.") from None
        if array.dtype.kind not in "biuf":
            items = np.array(things, object).ravel().tolist()
            if not _are_of_one_kind(items):
                raise InputError("A compiled rule reads values that are not all of one kind.")
            array = np.reshape(list(map(self._number_for, items)), array.shape)
        return array.astype({"b": bool, "f": float}.get(array.dtype.kind, np.int64), copy=False)

    def python_attribute(self, owner: Value, name: str) -> Value:
        reader, text = owner.detail
        if not hasattr(reader(), name):
            raise NotYetDefined(f"{text.rpartition(':')[2]} has no {name}")
        return outside(lambda: getattr(reader(), name), f"{text}.{name}")

    def python_item(self, owner: Value, key: Any) -> Value:
        reader, text = owner.detail
        try:
            reader()[key]
        except (LookupError, TypeError):
            raise NotYetDefined(f"{described(owner)} has no item {key!r}") from None
        return outside(lambda: reader()[key], f"{text}[{key!r}]")

    def looked_up(self, owner: Value, key: Value) -> Value:
        """The entry of a dictionary for a group, a word class's name or a text."""
        (reader, text), program = owner.detail, self.program
        by_name = key.kind in (Kind.GROUP, Kind.CLASS_NAME, Kind.TEXT)
        if not (isinstance(reader(), Mapping) and by_name):
            raise Refusal(
                f"compiled rules cannot look {described(key)} up in {described(owner)}. They can "
                "index a list or an array by a number, and a dictionary by a name"
            )

        def places() -> np.ndarray:
            """For each name, the place of its entry among the values, or −1."""
            place_of = {name: place for place, name in enumerate(reader())}
            for name in place_of:
                program.text_number(name)
            names = self.population.group_names if key.kind is Kind.GROUP else program.texts
            return np.array([place_of.get(name, -1) for name in names])

        place = f"entry_for({program.argument((text, key.kind), places)}, {key.code})"
        values = self.resolved(outside(lambda: list(reader().values()), f"{text}.values()"))
        if values.kind is not Kind.ARRAY:
            raise Refusal(f"{described(owner)} does not hold numbers")
        return array_item(values, place)

    def plain_attribute(self, classes: Sequence[type], name: str, speaker: str) -> Value:
        """An attribute that is not a State. It can be read, from a copy made for the phase."""
        program, agents, kinds = self.program, self.population.agents, set(classes)
        shared = getattr(classes[0], name, None)
        of_class = len(kinds) == 1 and not isinstance(shared, Real | property | None)
        if of_class and not program.assume_fixed(lambda: any(name in vars(a) for a in agents)):
            [owner] = kinds
            return outside(lambda: getattr(owner, name), f"{id(owner)}:{owner.__name__}.{name}")

        def holders() -> Iterator[Any]:
            return (one for one in agents if type(one) in kinds and hasattr(one, name))

        def sort() -> tuple[Kind, Any]:
            values = (getattr(one, name) for one in holders())
            first = next((value for value in values if value is not None), None)
            return self._sort_of(None if first is None else [first])

        def read() -> tuple[np.ndarray, np.ndarray]:
            """Each speaker's place among the values, or −1, and the values."""
            having, places = list(holders()), np.full(len(agents), -1)
            places[[one.index for one in having]] = np.arange(len(having))
            try:
                values = self._array([getattr(one, name) for one in having])
            except InputError as error:
                raise InputError(f"{error} They are the {name} of each speaker.") from None
            return places, values if having else np.zeros((0,) * detail[0], np.int64)

        if not any(holders()) and any(type(one) in kinds for one in agents):
            raise NotYetDefined(f"no speaker has a {name}")
        kind, detail = sort() if any(holders()) else (Kind.ARRAY, (1, Kind.NUMBER))
        program.assumptions.append(lambda: not any(holders()) or sort() == (kind, detail))
        if kind is Kind.NONE:
            return NONE
        if kind is not Kind.ARRAY:
            raise Refusal(f"{name} is not a number, a text, a word, a speaker or an array")
        both = program.argument((name, *classes), read)
        return array_item(Value(kind, f"{both}[1]", detail), f"holder({both}[0], {speaker})")


def array_item(array: Value, index: str) -> Value:
    """An array's detail is its number of dimensions, and the kind of its entries."""
    (depth, kind), code = array.detail, f"{array.code}[{index}]"
    return Value(Kind.ARRAY, code, (depth - 1, kind)) if depth > 1 else Value(kind, code)


def _kind_of(thing: Any) -> Kind:
    return next((kind for base, kind in _KINDS.items() if isinstance(thing, base)), Kind.OUTSIDE)


def _are_of_one_kind(things: list[Any]) -> bool:
    kinds = set(map(_kind_of, things))
    if kinds & {Kind.WORD, Kind.SPEAKER}:
        kinds.discard(Kind.NONE)
    return len(kinds) == 1
