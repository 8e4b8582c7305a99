"""A log of contacts, cut into one network for each generation."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lexevo.community.networks.network import Network, counted
from lexevo.errors import InputError

MAX_WINDOWS = 100_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Windows(Sequence[Network]):
    """Each window is made when it is asked for, with all the nodes of the log's `aggregate`.

    The arrays have an entry for each contact, in the order of its window's `number`.
    """

    aggregate: Network
    number: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def cut(
        cls,
        aggregate: Network,
        times: np.ndarray,
        length: float,
        sources: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray | None,
    ) -> "Windows":
        """Windows of this length, from the earliest time. A window's end belongs to the next."""
        elapsed = times - times.min()
        if elapsed.max() >= MAX_WINDOWS * length:
            raise InputError(f"A window of {length:g} gives over {MAX_WINDOWS:,} generations.")
        # Rounding error must not put 0.3 into the window before the one that starts at 3 × 0.1.
        slack = 4 * np.spacing(np.abs(times).max())
        number = np.floor((elapsed + slack) / length).astype(np.int64)
        order = np.argsort(number, kind="stable")
        weights = None if weights is None else weights[order]
        return cls(aggregate, number[order], sources[order], targets[order], weights)

    def __len__(self) -> int:
        return int(self.number[-1]) + 1

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[window] for window in range(len(self))[index]]
        window = range(len(self))[index]
        part = slice(*np.searchsorted(self.number, [window, window + 1]))
        weights = None if self.weights is None else self.weights[part]
        # Numbered nodes spare each window a check of all the labels.
        edges = Network.from_edges(
            range(self.aggregate.size),
            self.sources[part],
            self.targets[part],
            weights,
            directed=self.aggregate.directed,
        )
        notes = (f"window {window + 1:,} of {len(self):,}", *self.aggregate.notes)
        return replace(
            edges, labels=self.aggregate.labels, attributes=self.aggregate.attributes, notes=notes
        )

    def digest(self) -> str:
        content = hashlib.sha256(self.aggregate.digest().encode())
        for array in (self.number, self.sources, self.targets, self.weights):
            if array is not None:
                content.update(array.astype(array.dtype.newbyteorder("<")).tobytes())
        return content.hexdigest()

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'window')} on {counted(self.aggregate.size, 'node')}>"
