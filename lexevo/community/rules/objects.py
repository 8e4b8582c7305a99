"""How the model's objects are read and written in a compiled rule."""

import inspect
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from lexevo.community.population import READ_BY_KERNELS
from lexevo.community.rules.program import NONE, Kind, Program, Refusal, Value
from lexevo.community.speaker import Speaker
from lexevo.community.state import State
from lexevo.community.words import Word
from lexevo.errors import InputError
from lexevo.languages.language import WordClass

_OF_A_WORD = {
    "violates": (Kind.NUMBER, "block.classes[class_of(block, {})].violates"),
    "word_class": (Kind.CLASS, "class_of(block, {})"),
    "concept": (Kind.NUMBER, "({} >> 32)"),
    "code": (Kind.NUMBER, "({} & 0xFFFFFFFF)"),
    "aptness": (Kind.NUMBER, "aptness(block, {})"),
    "born": (Kind.NUMBER, "born(block, {})"),
    "age": (Kind.NUMBER, "(block.facts[0].generation - born(block, {}))"),
}
_OF_A_CLASS = {
    "violates": (Kind.NUMBER, "block.classes[{}].violates"),
    "compound": (Kind.NUMBER, "block.classes[{}].compound"),
    "number": (Kind.NUMBER, "{}"),
    "name": (Kind.CLASS_NAME, "{}"),
}
_NUMERIC_TRAITS = (*READ_BY_KERNELS, "frozen", "turnover", "talkativeness", "inventiveness")
_OF_A_SPEAKER = {
    **{name: (Kind.NUMBER, f"block.traits[{{}}].{name}") for name in _NUMERIC_TRAITS},
    "born": (Kind.NUMBER, "signed(block.traits[{}].born)"),
    "age": (Kind.NUMBER, "(block.facts[0].generation - block.traits[{}].born)"),
    "index": (Kind.NUMBER, "{}"),
    "group": (Kind.GROUP, "signed(block.traits[{}].group)"),
    "violation_rate": (Kind.NUMBER, "violation_rate(block, {})"),
    "lexicon": (Kind.LEXICON, "{}"),
    "grammar": (Kind.GRAMMAR, "{}"),
}
_TABLES = {Kind.WORD: _OF_A_WORD, Kind.CLASS: _OF_A_CLASS, Kind.SPEAKER: _OF_A_SPEAKER}
SEQUENCES = (
    *(Kind.LEXICON, Kind.TIES, Kind.EVERYONE, Kind.PER_CONCEPT),
    *(Kind.WORD_LIST, Kind.TUPLE, Kind.ARRAY),
)


def outside(reader: Callable[[], Any], name: str) -> Value:
    """A Python object. If it is used as a number or an array, it is read again in each phase."""
    return Value(Kind.OUTSIDE, "-1", (reader, name))


class Objects:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.population = program.model.population

    def resolved(self, value: Value) -> Value:
        """A Python object as something that a kernel can hold, where that is possible."""
        if value.kind is not Kind.OUTSIDE:
            return value
        reader, name = value.detail
        thing, population = reader(), self.population

        def argument(kind: Kind, convert: Callable[[Any], Any], detail: Any = None) -> Value:
            return Value(kind, self.program.argument(name, lambda: convert(reader())), detail)

        if thing is None or isinstance(thing, str):
            return NONE if thing is None else Value(Kind.TEXT, detail=thing)
        if thing is self.program.model.speakers or thing is self.program.model.agents:
            return Value(Kind.EVERYONE)
        if thing is self.program.model.rng or thing is self.program.model.random:
            return Value(Kind.RANDOM, detail="rng" if thing is self.program.model.rng else "random")
        if isinstance(thing, Real | np.bool_):
            return argument(Kind.NUMBER, _plain_number)
        if isinstance(thing, WordClass):
            return argument(Kind.CLASS, lambda word_class: word_class.number)
        if isinstance(thing, Word):
            return argument(Kind.WORD, lambda w: w.concept << 32 | population.code_of(w, w.concept))
        if isinstance(thing, Speaker):
            return argument(Kind.SPEAKER, lambda speaker: speaker.index)
        listed = isinstance(thing, np.ndarray | list | tuple | range) and len(thing)
        if listed and all(isinstance(item, Real | np.bool_) for item in np.ravel(thing)[:1]):
            return argument(Kind.ARRAY, _plain_array, np.ndim(thing))
        return value

    def code(self, value: Value, kind: Kind) -> str:
        """The code of a value that has to be of this kind."""
        value = self.resolved(value)
        if value.kind is Kind.TEXT and kind is Kind.CLASS:
            return str(self.population.language.word_class(value.detail).number)
        optional = kind in (Kind.WORD, Kind.SPEAKER)
        if value.kind is not kind and not (optional and value.kind is Kind.NONE):
            raise Refusal(f"{kind.value} is needed here, and this is {described(value)}")
        return value.code

    def existing(self, value: Value, kind: Kind) -> str:
        """The same, checked not to be None."""
        code = self.code(value, kind)
        return code if value.role or kind is Kind.CLASS else f"present({code})"

    def concept(self, value: Value) -> str:
        self.program.note_concept(value)
        code = self.code(value, Kind.NUMBER)
        return code if value.role == "concept" else f"concept_number(block, integer({code}))"

    def classes_of(self, speaker: Value) -> list[type]:
        return [speaker.detail] if speaker.detail else list(self.program.classes)

    def attribute(self, owner: Value, name: str) -> Value:
        if owner.kind is Kind.OUTSIDE and self.resolved(owner).kind not in (*_TABLES, Kind.RANDOM):
            reader, text = owner.detail
            if not hasattr(reader(), name):
                raise Refusal(f"{text.rpartition(':')[2]} has no {name} when the model is made")
            return outside(lambda: getattr(reader(), name), f"{text}.{name}")
        owner = self.resolved(owner)
        if owner.kind is Kind.NONE:
            # A variable that starts as None shows what it will hold by how it is used.
            owner = owner._replace(kind=Kind.WORD if name in _OF_A_WORD else Kind.SPEAKER)
        if owner.kind is Kind.SPEAKER:
            return self._of_speaker(owner, name)
        if name in _TABLES.get(owner.kind, ()):
            kind, template = _TABLES[owner.kind][name]
            code = self.existing(owner, owner.kind)
            role = "concept" if (owner.role, name) == ("heard", "concept") else None
            return Value(kind, template.format(code), role=role)
        if (owner.kind, name) == (Kind.GRAMMAR, "weights"):
            return owner._replace(kind=Kind.WEIGHTS)
        if (owner.kind, name) == (Kind.LEXICON, "violation_rate"):
            return self._of_speaker(owner._replace(kind=Kind.SPEAKER), name)
        if owner.kind in (Kind.RANDOM, Kind.WORD_LIST):
            return Value(Kind.METHOD, detail=(owner, name))
        raise Refusal(f"compiled rules cannot use the {name} of {described(owner)}")

    def _of_speaker(self, speaker: Value, name: str) -> Value:
        program, code = self.program, self.existing(speaker, Kind.SPEAKER)
        members = [inspect.getattr_static(kind, name, None) for kind in self.classes_of(speaker)]
        built_in = all(member is vars(Speaker).get(name) for member in members)
        program.read.add(name)
        if state := self.state(speaker, name):
            if state.per_concept:
                return Value(Kind.PER_CONCEPT, code, state)
            return self._cell(state, code)
        if name in _OF_A_SPEAKER and built_in:
            kind, template = _OF_A_SPEAKER[name]
            program.ties_concepts |= name == "violation_rate"
            role = speaker.role if kind is Kind.LEXICON else None
            return Value(kind, template.format(code), role=role)
        if name in ("neighbors", "informants"):
            return Value(Kind.TIES, code, self._ties(name))
        if name in ("model", "rng", "random"):
            model = outside(lambda: program.model, "model")
            return model if name == "model" else self.resolved(self.attribute(model, name))
        if any(inspect.isfunction(m) or isinstance(m, staticmethod) for m in members):
            return Value(Kind.METHOD, detail=(speaker, name))
        if not built_in and any(isinstance(member, property) for member in members):
            return self.call_method(speaker, name, [], {})
        return self._plain_attribute(speaker, name, code)

    def call_method(
        self, speaker: Value, name: str, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        raise NotImplementedError

    def _plain_attribute(self, speaker: Value, name: str, code: str) -> Value:
        """An attribute that is not a State. It can be read, from a copy made for the phase."""
        agents, kinds = self.population.agents, set(self.classes_of(speaker))
        shared = [getattr(kind, name, None) for kind in kinds]
        if len(kinds) == 1 and not isinstance(shared[0], Real | property | None):
            [kind] = kinds
            if not any(name in vars(agent) for agent in agents):
                return outside(lambda: getattr(kind, name), f"{id(kind)}:{kind.__name__}.{name}")

        def read() -> np.ndarray:
            try:
                values = np.array([getattr(a, name) if type(a) in kinds else 0 for a in agents])
            except (AttributeError, ValueError) as error:
                raise InputError(f"A compiled rule reads {name} of each speaker: {error}") from None
            if values.dtype.kind not in "biuf" or values.ndim > 1:
                raise InputError(
                    f"{name} is not a number for every speaker. Compiled rules can also use a "
                    "lexevo.State that holds a word or a list of words"
                )
            return _plain_array(values)

        read()
        return Value(Kind.NUMBER, f"{self.program.argument((name, speaker.detail), read)}[{code}]")

    def _ties(self, name: str) -> tuple[str, str]:
        def lists() -> Any:
            return self.population.contacts.ties(incoming=name == "informants")

        return (
            self.program.argument((name, "starts"), lambda: lists()[0]),
            self.program.argument((name, "others"), lambda: lists()[1]),
        )

    def state(self, speaker: Value, name: str) -> State | None:
        declared = (kind.declared_state.get(name) for kind in self.classes_of(speaker))  # type: ignore[attr-defined]
        return next(filter(None, declared), None)

    def _cell(self, state: State, index: str, concept: Value | None = None) -> Value:
        arrays = self.population.columns.arrays
        code = f"{self.program.argument(state.key, lambda: arrays[state.key])}[{index}]"
        if state.is_list:
            return Value(Kind.WORD_LIST, code, (state, concept and concept._replace(code="")))
        return Value(Kind.WORD if state.holds_words else Kind.NUMBER, code)

    def length(self, sequence: Value) -> str:
        match sequence.kind:
            case Kind.LEXICON | Kind.PER_CONCEPT:
                return "len(block.words)"
            case Kind.TIES:
                return f"tie_count(block, {sequence.detail[0]}, {sequence.code})"
            case Kind.EVERYONE:
                return "block.facts[0].size"
            case Kind.WORD_LIST:
                return f"list_length({sequence.code})"
            case Kind.TUPLE | Kind.ARRAY:
                return f"len({sequence.code})"
        raise Refusal(f"{described(sequence)} is not a sequence that compiled rules can use")

    def item(self, sequence: Value, index: Value) -> Value:
        """An item whose index is known to be in range."""
        code, detail = sequence.code, sequence.detail
        match sequence.kind:
            case Kind.LEXICON:
                self.program.note_concept(index)
                return Value(Kind.WORD, f"word_of(block, {code}, {index.code})")
            case Kind.PER_CONCEPT:
                self.program.note_concept(index)
                return self._cell(detail, f"{index.code}, {code}", index)
            case Kind.TIES:
                return Value(Kind.SPEAKER, f"tie({detail[0]}, {detail[1]}, {code}, {index.code})")
            case Kind.EVERYONE:
                return Value(Kind.SPEAKER, index.code)
            case Kind.ARRAY if detail > 1:
                return Value(Kind.ARRAY, f"{code}[{index.code}]", detail - 1)
        kinds = {Kind.WORD_LIST: Kind.WORD, Kind.ARRAY: Kind.NUMBER, Kind.TUPLE: detail}
        return Value(kinds[sequence.kind], f"{code}[{index.code}]")

    def index(self, sequence: Value, index: Value) -> Value:
        """An index, checked against the sequence's length."""
        if index.role == "concept" and sequence.kind in (Kind.LEXICON, Kind.PER_CONCEPT):
            return index
        code = self.code(index, Kind.NUMBER)
        return Value(Kind.NUMBER, f"position(integer({code}), {self.length(sequence)})")

    def weight(self, weights: Value, name: Value) -> str:
        if (name := self.resolved(name)).kind is not Kind.TEXT:
            raise Refusal("a weight is picked by its constraint's name, as text")
        [column] = self.population.language.table.columns([name.detail])
        return f"block.weights[{weights.code}, {column}]"

    def write_attribute(self, owner: Value, name: str, value: Value) -> list[str]:
        if self.resolved(owner).kind in (Kind.SPEAKER, Kind.NONE):
            code, state = self.existing(owner, Kind.SPEAKER), self.state(owner, name)
            self.program.note_write(name)
            if state and not state.per_concept:
                return self._write_state(state, self._cell(state, code), value)
            if state:
                raise Refusal(f"{name} is for each concept, so write {name}[concept]")
            if name in READ_BY_KERNELS:
                check = "truth_value" if name == "zealot" else "finite"
                return [f"block.traits[{code}].{name} = {check}({self.code(value, Kind.NUMBER)})"]
        raise Refusal(
            f"compiled rules cannot write {name}. They can write a lexevo.State that the speaker's "
            f"class declares, a lexicon, a grammar's weights, and {', '.join(READ_BY_KERNELS)}"
        )

    def write_item(self, sequence: Value, index: Value, value: Value) -> list[str]:
        if sequence.kind is Kind.WEIGHTS:
            self.program.note_write("grammar")
            return [f"{self.weight(sequence, index)} = finite({self.code(value, Kind.NUMBER)})"]
        if sequence.kind not in (Kind.LEXICON, Kind.PER_CONCEPT, Kind.WORD_LIST):
            raise Refusal(f"compiled rules cannot change {described(sequence)}. Use a lexevo.State")
        index = self.index(sequence, index)
        if sequence.kind is Kind.LEXICON:
            self.program.note_word_given(sequence, index, value)
            return [
                f"set_word(block, {sequence.code}, {index.code}, {self.code(value, Kind.WORD)})"
            ]
        if sequence.kind is Kind.WORD_LIST:
            self.note_list_changed(sequence)
            return [f"{self.item(sequence, index).code} = {self.existing(value, Kind.WORD)}"]
        self.program.note_write(sequence.detail.name, index)
        return self._write_state(sequence.detail, self.item(sequence, index), value)

    def note_list_changed(self, words: Value) -> None:
        state, concept = words.detail
        self.program.note_write(state.name, concept)

    def _write_state(self, state: State, cell: Value, value: Value) -> list[str]:
        if not state.is_list:
            checks = {np.int64: "whole", np.bool_: "truth_value", np.float64: ""}
            check = "" if state.holds_words else checks[state.column.dtype]
            return [f"{cell.code} = {check}({self.code(value, cell.kind)})"]
        if value.kind is Kind.WORD_LIST:
            return [f"list_copy({cell.code}, {value.code})"]
        if value.kind is not Kind.TUPLE or value.detail not in (Kind.WORD, None):
            raise Refusal(f"{state.name} holds a list of words, and this is {described(value)}")
        each = [f"for word in {value.code}:", f"    list_append({cell.code}, word)"]
        return [f"list_clear({cell.code})", *each * bool(value.detail)]


def described(value: Value) -> str:
    if value.kind is Kind.OUTSIDE:
        reader, name = value.detail
        return f"{name.rpartition(':')[2]} (a Python {type(reader()).__name__})"
    return value.kind.value


def _plain_number(number: Any) -> Any:
    return number.item() if isinstance(number, np.generic) else number


def _plain_array(numbers: Any) -> np.ndarray:
    array = np.array(numbers, order="C")
    return array.astype({"b": bool, "f": float}.get(array.dtype.kind, np.int64), copy=False)
