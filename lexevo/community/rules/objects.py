"""How the model's objects are read and written in a compiled rule."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from lexevo.community.live_settings import READ_BY_KERNELS
from lexevo.community.rules.program import Kind, Refusal, Value, described, outside
from lexevo.community.rules.python_values import PythonValues, array_item
from lexevo.community.speaker import Speaker
from lexevo.community.state import State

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


class Objects(PythonValues):
    def code(self, value: Value, kind: Kind) -> str:
        """The code of a value that has to be of this kind."""
        value = self.resolved(value)
        if value.kind in (Kind.TEXT, Kind.CLASS_NAME) and kind is Kind.CLASS:
            if value.detail is None:
                return f"class_named(block, {value.code})"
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

    def classes_of(self, speaker: Value) -> list[Any]:
        return [speaker.detail] if speaker.detail else list(self.program.classes)

    def attribute(self, owner: Value, name: str) -> Value:
        if owner.kind is Kind.OUTSIDE and self.resolved(owner).kind not in (*_TABLES, Kind.RANDOM):
            return self.python_attribute(owner, name)
        owner = self.resolved(owner)
        if owner.kind is Kind.NONE:
            # In the first pass over a loop, a variable that starts as None has no other kind yet.
            owner = owner._replace(kind=Kind.WORD if name in _OF_A_WORD else Kind.SPEAKER)
        if owner.kind is Kind.SPEAKER:
            return self._of_speaker(owner, name)
        if name in _TABLES.get(owner.kind, ()):
            kind, template = _TABLES[owner.kind][name]
            code = self.existing(owner, owner.kind)
            role = "concept" if (owner.role, name) == ("heard", "concept") else None
            return Value(kind, template.format(code), role=role)
        if (owner.kind, name) == (Kind.CLASS, "violations"):
            return self._violations(self.existing(owner, Kind.CLASS))
        if (owner.kind, name) == (Kind.GRAMMAR, "weights"):
            return owner._replace(kind=Kind.WEIGHTS)
        if (owner.kind, name) == (Kind.LEXICON, "violation_rate"):
            return self._of_speaker(owner._replace(kind=Kind.SPEAKER), name)
        if owner.kind in (Kind.RANDOM, Kind.WORD_LIST):
            return Value(Kind.METHOD, detail=(owner, name))
        raise Refusal(f"compiled rules cannot use the {name} of {described(owner)}")

    def _violations(self, number: str) -> Value:
        program, classes = self.program, self.population.language.classes
        names = np.array([program.text_number(name) for c in classes for name in c.violations], int)
        starts = np.cumsum([0, *(len(each.violations) for each in classes)])
        names_code = program.argument("violations", lambda: names)
        starts_code = program.argument("violation starts", lambda: starts)
        body = [(f"return slice({starts_code}[number], {starts_code}[number + 1])", "")]
        own = f"{program.define('violations', ['number'], body)}, {number})"
        return Value(Kind.ARRAY, f"{names_code}[{own}]", (1, Kind.TEXT))

    def _of_speaker(self, speaker: Value, name: str) -> Value:
        program, code = self.program, self.existing(speaker, Kind.SPEAKER)
        classes = self.classes_of(speaker)
        members = [inspect.getattr_static(kind, name, None) for kind in classes]
        built_in = all(member is vars(Speaker).get(name) for member in members)
        program.read.add(name)
        if len({isinstance(member, State) for member in members}) > 1:
            if self._is_ordinary_elsewhere(classes, name):
                return self.by_class([speaker], classes, lambda given: self._read(given[0], name))
            code = self._declaring(speaker, name)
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
            if len(classes) > 1:
                return self.by_class([speaker], classes, lambda given: self._read(given[0], name))
            return self.call_method(speaker, name, [], {})
        return self.plain_attribute(classes, name, code)

    def _read(self, speaker: Value, name: str) -> Value | None:
        """An attribute of a speaker whose class is known, if such speakers have it."""
        if not self._has(speaker.detail, name):
            return None
        return self.resolved(self._of_speaker(speaker, name))

    def _has(self, kind: type, name: str) -> bool:
        agents = self.population.agents
        return hasattr(kind, name) or self.program.assume_fixed(
            lambda: any(type(one) is kind and name in vars(one) for one in agents)
        )

    def _is_ordinary_elsewhere(self, classes: list[Any], name: str) -> bool:
        """Whether the name of one class's State is an ordinary attribute in another."""
        return any(name not in kind.declared_state and self._has(kind, name) for kind in classes)

    def _declaring(self, speaker: Value, name: str) -> str:
        """The speaker's code, checked to be of a class that declares this State."""
        code, classes = self.existing(speaker, Kind.SPEAKER), self.program.classes
        numbers = [n for n, kind in enumerate(classes) if name in kind.declared_state]
        if speaker.detail or len(numbers) == len(classes):
            return code
        return f"declaring(block, {code}, {(*numbers,)})"

    def by_class(
        self, given: list[Value], classes: list[Any], translate: Callable[[list[Value]], Any]
    ) -> Value:
        raise NotImplementedError

    def call_method(
        self, speaker: Value, name: str, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        raise NotImplementedError

    def _ties(self, name: str) -> tuple[str, str]:
        def lists() -> Any:
            return self.population.contacts.ties(incoming=name == "informants")

        return (
            self.program.argument((name, "starts"), lambda: lists()[0]),
            self.program.argument((name, "others"), lambda: lists()[1]),
        )

    def state(self, speaker: Value, name: str) -> State | None:
        declared = (kind.declared_state.get(name) for kind in self.classes_of(speaker))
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
            case Kind.ARRAY:
                return array_item(sequence, index.code)
            case Kind.TUPLE if detail is None:
                raise Refusal("this list is always empty, and compiled rules cannot add to it")
        kind = detail if sequence.kind is Kind.TUPLE else Kind.WORD
        return Value(kind, f"{code}[{index.code}]")

    def index(self, sequence: Value, index: Value) -> Value:
        """An index, checked against the sequence's length."""
        if index.role == "concept" and sequence.kind in (Kind.LEXICON, Kind.PER_CONCEPT):
            return index
        code = self.code(index, Kind.NUMBER)
        return Value(Kind.NUMBER, f"position(integer({code}), {self.length(sequence)})")

    def weight(self, weights: Value, name: Value) -> str:
        if (name := self.resolved(name)).kind is not Kind.TEXT or name.detail is None:
            raise Refusal("a weight is picked by its constraint's name, as a fixed text")
        [column] = self.population.language.table.columns([name.detail])
        return f"block.weights[{weights.code}, {column}]"

    def write_attribute(self, owner: Value, name: str, value: Value) -> list[str]:
        if self.resolved(owner).kind in (Kind.SPEAKER, Kind.NONE):
            code, state = self.existing(owner, Kind.SPEAKER), self.state(owner, name)
            self.program.note_write(name)
            if state and not state.per_concept:
                cell = self._cell(state, self._declaring(owner, name))
                return self._write_state(state, cell, value)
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
