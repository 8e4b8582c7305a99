"""State that users declare for their speakers."""

from collections.abc import Iterable, Iterator, MutableSequence, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from lexevo.community.columns import Column
from lexevo.community.population import Population
from lexevo.errors import InputError

MAX_CAPACITY = 100_000
_NO_WORD = -1


class State:
    """Something that each speaker of a class remembers.

    It is a live attribute that compiled rules can use. It is stored in checkpoints, and goes along
    with a migrant. Its mean is measured under its name: a truth value counts as 0 or 1, and a list
    by its length.

    Args:
        initial: The first value, which also gives the kind: a float, a whole number, a truth value,
            None for a word that may be missing, or `[]` for a list of words.
        per_concept: Keep one value for each concept, read as `speaker.name[concept]`.
        inherited: Let a child keep the value. Otherwise it returns to `initial` at each birth.
        capacity: The most words that a list can hold.

    >>> class Sceptic(lexevo.Speaker):
    ...     doubt = lexevo.State(0.5)
    ...     last_heard = lexevo.State(None, per_concept=True)
    """

    name: str
    key: str

    def __init__(
        self,
        initial: Any = 0.0,
        *,
        per_concept: bool = False,
        inherited: bool = False,
        capacity: int = 16,
    ) -> None:
        self.initial, self.per_concept = initial, per_concept
        self.is_list = isinstance(initial, list) and not initial
        self.holds_words = self.is_list or initial is None
        if not self.holds_words and not isinstance(initial, Real | np.bool_):
            raise InputError(
                "A State starts as a number, True or False, None (for a word) or [] (for a list of "
                f"words), not as {initial!r}."
            )
        if not (isinstance(capacity, Integral) and 1 <= capacity <= MAX_CAPACITY):
            raise InputError(f"capacity is a whole number from 1 to {MAX_CAPACITY:,}.")
        self.capacity: int = int(capacity)
        dtype: Any = np.int64 if self.holds_words or isinstance(initial, Integral) else np.float64
        self.column: Column = Column(
            np.bool_ if isinstance(initial, bool | np.bool_) else dtype,
            _NO_WORD if self.holds_words else initial,
            before=("concepts",) * bool(per_concept),
            after=(self.capacity,) * self.is_list,
            travels=True,
            inherited=bool(inherited),
            holds_words=self.holds_words,
        )

    def __set_name__(self, owner: type, name: str) -> None:
        if getattr(self, "name", name) != name:
            raise TypeError(f"{self.name} and {name} each need a State of their own.")
        self.name, self.key = name, f"state.{name}"

    def starting_at(self, initial: Any) -> "State":
        """The same declaration with another initial number, as a subclass may give."""
        if self.holds_words:
            raise InputError(f"{self.name} holds words, so it cannot start as {initial!r}.")
        value = self.column.dtype(self._number(initial)).item()
        return State(value, per_concept=self.per_concept, inherited=self.column.inherited)

    def __get__(self, speaker: Any, owner: type | None = None) -> Any:
        if speaker is None:
            return self
        return _PerConcept(self, speaker) if self.per_concept else self.read(speaker, ())

    def __set__(self, speaker: Any, value: Any) -> None:
        if not self.per_concept:
            self.write(speaker, (), value)
            return
        self.write_each(speaker, range(speaker.model.population.vocabulary.size), value)

    def write_each(self, speaker: Any, concepts: range, value: Any) -> None:
        """Give these concepts one value, or each its own."""
        several = isinstance(value, Sequence | np.ndarray) and not (self.is_list and not len(value))
        values = list(value) if several else [value] * len(concepts)
        if len(values) != len(concepts):
            raise InputError(f"{self.name} needs a value for each of {len(concepts):,} concepts.")
        for concept, one in zip(concepts, values, strict=True):
            self.write(speaker, (concept,), one)

    def read(self, speaker: Any, place: tuple[int, ...]) -> Any:
        if self.is_list:
            return _WordList(self, speaker, place)
        population = speaker.model.population
        value = population.columns.arrays[self.key].item(*place, speaker.index)
        return _word(population, value) if self.holds_words else value

    def write(self, speaker: Any, place: tuple[int, ...], value: Any) -> None:
        population = speaker.model.population
        if self.is_list:
            keys, capacity = [_key(population, word) for word in value], self.capacity
            if len(keys) > capacity:
                raise InputError(f"{self.name} is full, at {capacity} words. Raise its capacity.")
            value = keys + [_NO_WORD] * (capacity - len(keys))
        elif self.holds_words:
            value = _NO_WORD if value is None else _key(population, value)
        else:
            value = self._number(value)
        population.columns.arrays[self.key][(*place, speaker.index)] = value

    def _number(self, value: Any) -> Any:
        dtype = self.column.dtype
        if not isinstance(value, float | int | np.number | np.bool_):
            raise InputError(f"{self.name} holds numbers, not {value!r}.")
        if dtype is not np.float64 and not (np.isfinite(value) and dtype(value) == value):
            raise InputError(
                f"{self.name} starts as {self.initial!r}, so it cannot hold {value!r}. Declare it "
                f"as State({float(self.initial)}) to hold any number."
            )
        return value

    def measured(self, population: Population) -> np.ndarray:
        """A number for each speaker."""
        values = population.columns[self.key]
        values = (values >= 0).sum(axis=-1) if self.is_list else values
        return values.mean(axis=1) if self.per_concept else values


def _word(population: Population, key: int) -> Any:
    return None if key == _NO_WORD else population.word(key >> 32, key & 0xFFFFFFFF)


def _key(population: Population, word: Any) -> int:
    population.code_of(word, getattr(word, "concept", 0))
    return word.key


class _View(Sequence[Any]):
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def copy(self) -> list[Any]:
        """The values of this moment."""
        return [list(item) if isinstance(item, _View) else item for item in self]

    def __copy__(self) -> list[Any]:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> list[Any]:
        return self.copy()

    def __add__(self, other: Iterable[Any]) -> list[Any]:
        return [*self, *other]

    def __radd__(self, other: Iterable[Any]) -> list[Any]:
        return [*other, *self]

    def __repr__(self) -> str:
        return repr(list(self))


class _PerConcept(_View):
    def __init__(self, state: State, speaker: Any) -> None:
        self._state, self._speaker = state, speaker
        self._concepts = range(speaker.model.population.vocabulary.size)

    def __len__(self) -> int:
        return len(self._concepts)

    def __getitem__(self, concept: Any) -> Any:
        if isinstance(concept, slice):
            return [self[number] for number in self._concepts[concept]]
        return self._state.read(self._speaker, (self._concepts[concept],))

    def __setitem__(self, concept: int | slice, value: Any) -> None:
        if isinstance(concept, slice):
            self._state.write_each(self._speaker, self._concepts[concept], value)
        else:
            self._state.write(self._speaker, (self._concepts[concept],), value)


class _WordList(_View, MutableSequence[Any]):
    def __init__(self, state: State, speaker: Any, place: tuple[int, ...]) -> None:
        self._state, self._speaker, self._place = state, speaker, place

    def _keys(self) -> np.ndarray:
        arrays = self._speaker.model.population.columns.arrays
        keys = arrays[self._state.key][(*self._place, self._speaker.index)]
        return keys[keys >= 0]

    def __iter__(self) -> Iterator[Any]:
        """As with a list, a loop follows what is added or removed on the way."""
        position = 0
        while position < len(keys := self._keys()):
            yield _word(self._speaker.model.population, keys.item(position))
            position += 1

    def __len__(self) -> int:
        return len(self._keys())

    def __getitem__(self, position: Any) -> Any:
        return self.copy()[position]

    def __contains__(self, word: object) -> bool:
        return word in self.copy()

    def copy(self) -> list[Any]:
        return [_word(self._speaker.model.population, key) for key in self._keys().tolist()]

    def _edit(self, method: str, *arguments: Any, **keywords: Any) -> None:
        words = self.copy()
        getattr(words, method)(*arguments, **keywords)
        self._state.write(self._speaker, self._place, words)

    def sort(self, **keywords: Any) -> None:
        self._edit("sort", **keywords)

    def __setitem__(self, position: Any, word: Any) -> None:
        self._edit("__setitem__", position, word)

    def __delitem__(self, position: Any) -> None:
        self._edit("__delitem__", position)

    def insert(self, index: int, value: Any) -> None:
        self._edit("insert", index, value)
