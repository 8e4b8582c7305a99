"""Numbers for repeated values, so that each distinct one is worked on once."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Value = TypeVar("Value", bound=Hashable)


def numbered(values: Iterable[Value]) -> tuple[list[Value], Indices]:
    """The distinct values, and each value's place among them."""
    places: dict[Value, int] = {}
    index = np.array([places.setdefault(value, len(places)) for value in values], np.intp)
    return list(places), index
