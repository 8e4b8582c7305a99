"""The description of a speaker who is about to arrive."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np


class Newcomer(NamedTuple):
    """Speakers are given by position. `neighbors` is None where a complete network stays so.

    Unless it brings `words`, it takes each from one of its `teachers`, or with None from anyone.
    The `host` gives it whatever is not stated: group, node attributes and monomorphemes.
    """

    host: int
    neighbors: Sequence[int] | None
    teachers: Sequence[int] | None = None
    words: np.ndarray | None = None
    monomorphemes: np.ndarray | None = None
    label: Hashable | None = None
    group: str | None = None
    speaker_class: Any = None
    age: int = 0
    attributes: Mapping[str, Any] = {}
