"""A MaxEnt grammar: constraint weights over tableaux of word classes."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexevo.errors import InputError, unknown
from lexevo.maxent.prior import MAX_WEIGHT, Prior

if TYPE_CHECKING:
    import pandas as pd

Floats = NDArray[np.float64]

MAX_CONSTRAINTS = 2_000


def check_size(constraints: int) -> None:
    if not 1 <= constraints <= MAX_CONSTRAINTS:
        raise InputError(f"Give 1 to {MAX_CONSTRAINTS:,} constraints, not {constraints:,}.")


def check_weights(names: Iterable[str], weights: Iterable[float]) -> None:
    for name, weight in zip(names, weights, strict=True):
        if not abs(weight) <= MAX_WEIGHT:
            raise InputError(f"The weight of {name} must lie within ±{MAX_WEIGHT:g}: {weight}.")


class Table(ABC):
    """Word classes by constraints. A class's mass is its share of its tableau's possible words.

    A tableau is the classes from one of the `starts` to the next, and has a Z of its own.
    `violations` has a row for each class, and a column for each constraint.
    """

    classes: tuple[str, ...]
    constraints: tuple[str, ...]
    violations: Floats
    masses: Floats
    starts: tuple[int, ...]

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.constraints)}

    def columns(self, constraints: Iterable[str]) -> list[int]:
        """The position of each named constraint."""
        names = list(constraints)
        for name in names:
            if name not in self._positions:
                raise unknown("constraint", name, self.constraints)
        return [self._positions[name] for name in names]

    @abstractmethod
    def select(self, constraints: Iterable[str]) -> Self:
        """The same classes, seen through some of the constraints."""

    @abstractmethod
    def scores(self, weights: Floats) -> Floats:
        """h of each class, for one row of weights or many."""

    @abstractmethod
    def with_masses(self, masses: Floats) -> Self: ...

    @property
    @abstractmethod
    def identity(self) -> Hashable:
        """Equal for tables that teach the same."""

    def log_probabilities(self, weights: Floats) -> Floats:
        """ln P of each class, for one row of weights or many."""
        return self.normalised(self.log_masses - self.scores(weights))

    def normalised(self, logits: Floats) -> Floats:
        """Log odds, turned into log probabilities within each tableau."""
        logits = logits - self.over_tableau(np.maximum, logits)
        return logits - np.log(self.over_tableau(np.add, np.exp(logits)))

    def over_tableau(self, combine: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """For each class, the values of its tableau's classes combined."""
        if len(self.starts) == 1:
            return np.broadcast_to(combine.reduce(values, axis=-1, keepdims=True), values.shape)
        combined = combine.reduceat(values, self.bounds[:-1], axis=-1)
        return np.repeat(combined, np.diff(self.bounds), axis=-1)

    @cached_property
    def bounds(self) -> NDArray[np.intp]:
        """The `starts`, and then the number of classes."""
        return np.array([*self.starts, len(self.masses)], np.intp)

    @cached_property
    def log_masses(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.masses)


@dataclass(frozen=True, eq=False)
class ClassTable(Table):
    """A table that is given cell by cell."""

    classes: tuple[str, ...]
    constraints: tuple[str, ...]
    violations: Floats
    masses: Floats
    starts: tuple[int, ...] = (0,)

    def select(self, constraints: Iterable[str]) -> Self:
        names = tuple(constraints)
        if names == self.constraints:
            return self
        violations = np.ascontiguousarray(self.violations[:, self.columns(names)])
        return replace(self, constraints=names, violations=violations)

    def scores(self, weights: Floats) -> Floats:
        return np.einsum("...j,kj->...k", weights, self.violations)

    def with_masses(self, masses: Floats) -> Self:
        return replace(self, masses=masses)

    @property
    def identity(self) -> Hashable:
        return self.constraints, self.violations.tobytes(), self.masses.tobytes(), self.starts


class Weights(Mapping[str, float]):
    """Weights by constraint name, in `values`. Assignments also go through to any `original`."""

    _original: Floats | None = None

    def __init__(
        self,
        constraints: tuple[str, ...],
        values: Floats,
        columns: list[int],
        original: Floats | None,
    ) -> None:
        self._constraints, self._columns = constraints, columns
        self._values, self._original = values, original

    def _position(self, name: str) -> int:
        if name not in self._constraints:
            raise KeyError(*unknown("constraint", name, self._constraints).args)
        return self._columns[self._constraints.index(name)]

    def __getitem__(self, name: str) -> float:
        return float(self._values[self._position(name)])

    def __setitem__(self, name: str, weight: float) -> None:
        if not np.isfinite(weight):
            raise InputError(f"The weight of {name} must be finite, not {weight}.")
        self._values[self._position(name)] = weight
        if self._original is not None:
            self._original[self._position(name)] = weight

    def __iter__(self) -> Iterator[str]:
        return iter(self._constraints)

    def __len__(self) -> int:
        return len(self._constraints)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self._values[self._columns], dtype=dtype)

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{name!r}: {weight:.3f}" for name, weight in self.items()) + "}"


class Grammar:
    """A weight for each constraint of a table.

    A float64 array of weights is shared, not copied. `columns` picks the table's from a longer one.
    `prior` is the one that the weights were learned under, where that is known.

    >>> grammar = model.speaker_at(0).grammar
    >>> grammar.weights["*pp"] = 4.0
    >>> grammar.probabilities["pp"]
    """

    prior: Prior | None = None
    _original: Floats | None = None

    def __init__(
        self,
        table: Table,
        weights: Floats | None = None,
        columns: list[int] | None = None,
        prior: Prior | None = None,
    ) -> None:
        self.table, self.prior = table, prior
        count = len(table.constraints)
        self._store = np.zeros(count) if weights is None else np.asarray(weights, np.float64)
        self._columns = list(range(count)) if columns is None else columns

    def snapshot(self) -> Self:
        """A grammar that keeps the present values. Assigned weights still reach the original."""
        kept = copy(self)
        kept._original = self._store if self._original is None else self._original
        kept._store = self._store.copy()
        return kept

    @property
    def _weights(self) -> Floats:
        return self._store[self._columns]

    @property
    def weights(self) -> Weights:
        """The weights. Assign a mapping to change some, or a sequence to change all."""
        return Weights(self.table.constraints, self._store, self._columns, self._original)

    @weights.setter
    def weights(self, new: Mapping[str, float] | ArrayLike) -> None:
        if not hasattr(new, "items"):
            values = np.asarray(new, np.float64)
            if values.shape != self._weights.shape:
                raise InputError(f"Give one weight for each of {', '.join(self.weights)}.")
            new = dict(zip(self.table.constraints, values, strict=True))
        self.table.columns(name for name, _ in new.items())
        for name, weight in new.items():
            self.weights[name] = weight

    @property
    def scores(self) -> dict[str, float]:
        """h of each class: the weighted sum of its violations."""
        return self._by_class(self.table.scores(self._weights))

    @property
    def probabilities(self) -> dict[str, float]:
        """P of each class, in proportion to its mass times e^(−h), within its tableau."""
        return self._by_class(np.exp(self.table.log_probabilities(self._weights)))

    def log_likelihood(self, counts: ArrayLike) -> float:
        """The log probability of words with these class counts, without any prior's penalty.

        Args:
            counts: The number of words in each class, in the order of the table's classes.
        """
        words = np.asarray(counts, np.float64)
        heard = words > 0
        return float(words[heard] @ self.table.log_probabilities(self._weights)[heard])

    def to_frame(self) -> "pd.DataFrame":
        """Each constraint's weight, as a copy."""
        import pandas as pd

        return pd.DataFrame({"constraint": self.table.constraints, "weight": self._weights})

    def _by_class(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.table.classes, values.tolist(), strict=True))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.weights!r})"

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, float_format="{:.3f}".format)
