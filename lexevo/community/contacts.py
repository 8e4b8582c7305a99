"""Who speaks to whom, and who teaches whom, as tables to draw from in constant time."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from lexevo.aliases import EVEN, alias_table, pick
from lexevo.community.networks import Network
from lexevo.compiling import jit_inline, signed
from lexevo.errors import InputError
from lexevo.randomness import Key, below, draw

# In a complete network a draw of oneself is redrawn, which must not happen nearly always.
_MOST_PRESTIGE_IN_ONE = 0.999
ARCS, SPEAKER_FIRST, HEARER_FIRST = range(3)
# A pair is one number, with the speaker in its low half and the hearer in its high one.
_HALF = np.uint64(32)
_NO_ARCS = np.empty(0, np.uint64)


class Pairs(NamedTuple):
    """`aliases` runs over `arcs`. A complete network has no arcs: there `aliases` picks one of the
    pair, and `partners` the other. `talk` multiplies the number of encounters."""

    method: int
    size: int
    arcs: np.ndarray
    aliases: np.ndarray
    partners: np.ndarray
    talk: float


class Teachers(NamedTuple):
    """A child draws from `candidates` between its two `bounds`."""

    bounds: np.ndarray
    candidates: np.ndarray
    aliases: np.ndarray
    never_parent: bool


class Contacts:
    def __init__(
        self, network: Network, pairing: str, prestige: str | None, talkativeness: np.ndarray
    ) -> None:
        self.network = network
        self._talkativeness = talkativeness
        self._pairing = pairing
        self._ties: dict[bool, tuple[np.ndarray, np.ndarray]] = {}
        self._prestige = _prestige(network, prestige)
        largest_share = self._prestige.max() / self._prestige.sum()
        if network.complete and network.size > 1 and largest_share > _MOST_PRESTIGE_IN_ONE:
            raise InputError(
                f"In a complete network, no speaker may hold over {_MOST_PRESTIGE_IN_ONE:.1%} "
                "of all prestige."
            )

    def _arcs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The arcs that can be heard, sorted by hearer, with weights that cannot overflow a sum."""
        sources, targets, weights = self.network.arcs()
        weights = weights / weights.max(initial=np.finfo(float).tiny)
        heard = weights * self._prestige[sources] > 0
        return sources[heard], targets[heard], weights[heard]

    @cached_property
    def pairs(self) -> Pairs | None:
        """The pairs of an encounter, or None where nobody can speak to anybody."""
        size = self.network.size
        if size == 1 or not self._talkativeness.any():
            return None
        if self.network.complete:
            return self._pairs_among_all()
        sources, targets, chances = self._arcs()
        if self._pairing == "speaker":
            chances /= np.bincount(sources, chances)[sources]
        chances *= self._prestige[sources]
        if self._pairing == "hearer":
            chances /= np.bincount(targets, chances)[targets]
        spoken = chances * self._talkativeness[sources]
        if not spoken.any():
            return None
        arcs = sources.astype(np.uint64) | targets.astype(np.uint64) << _HALF
        return Pairs(ARCS, size, arcs, alias_table(spoken), EVEN, spoken.sum() / chances.sum())

    def _pairs_among_all(self) -> Pairs | None:
        size, prestige = self.network.size, self._prestige
        heard = prestige * self._talkativeness
        if not heard.any():
            return None
        if self._pairing != "hearer":
            talk = heard.sum() / prestige.sum()
            return Pairs(SPEAKER_FIRST, size, _NO_ARCS, alias_table(heard), EVEN, talk)
        hearers = (heard.sum() - heard).clip(0) / (prestige.sum() - prestige)
        tables = alias_table(hearers), alias_table(heard)
        return Pairs(HEARER_FIRST, size, _NO_ARCS, *tables, hearers.mean())

    def ties(self, *, incoming: bool) -> tuple[np.ndarray, np.ndarray]:
        """Where each speaker's neighbours start in a list, and that list. Both are empty for a
        complete network."""
        if incoming not in self._ties:
            lists = [np.empty(0), np.empty(0)]
            if not self.network.complete:
                matrix = self.network.adjacency().tocsc() if incoming else self.network.adjacency()
                lists = [matrix.indptr, matrix.indices]
            self._ties[incoming] = lists[0].astype(np.int64), lists[1].astype(np.int32)
        return self._ties[incoming]

    @cached_property
    def community(self) -> Teachers:
        size = self.network.size
        bounds = np.tile(np.array([0, size], np.uint32), (size, 1))
        return Teachers(
            bounds, np.arange(size, dtype=np.uint32), alias_table(self._prestige), False
        )

    @cached_property
    def neighbors(self) -> Teachers:
        if self.network.complete:
            return self.community._replace(never_parent=self.network.size > 1)
        sources, targets, weights = self._arcs()
        starts = np.searchsorted(targets, np.arange(self.network.size + 1))
        bounds = np.column_stack([starts[:-1], starts[1:]]).astype(np.uint32)
        aliases = alias_table(weights * self._prestige[sources], starts)
        return Teachers(bounds, sources.astype(np.uint32), aliases, False)


def _prestige(network: Network, name: str | None) -> np.ndarray:
    if name is None:
        return np.ones(network.size)
    if name == "degree":
        degrees = network.degrees()
        return degrees / degrees.max() if degrees.any() else np.ones(network.size)
    values = network.attribute(name)
    if (
        values.dtype == object
        or not (np.isfinite(values) & (values >= 0)).all()
        or not values.any()
    ):
        raise InputError(
            f"As prestige, {name!r} needs a number of zero or more at every node, not all zero."
        )
    return values / values.max()


@jit_inline
def _pick_other(aliases: np.ndarray, size: int, own: np.uint32, bits: Key) -> np.uint32:
    if len(aliases) == 0:
        other = np.uint32(below(bits, size - 1))
        return np.uint32(other + (other >= own))
    other = pick(aliases, signed(0), size, bits)
    while other == own:
        bits = draw(bits, signed(0))
        other = pick(aliases, signed(0), size, bits)
    return other


@jit_inline
def speaker_of(pair: np.uint64) -> np.uint32:
    return np.uint32(pair)


@jit_inline
def hearer_of(pair: np.uint64) -> np.uint32:
    return np.uint32(pair >> _HALF)


@jit_inline
def draw_pairs(pairs: Pairs, key: Key, first: int, drawn: np.ndarray) -> None:
    """Fill in the pairs of a stream's encounters, from number `first` on."""
    method, size, arcs, aliases, partners, _ = pairs
    zero, spacing = signed(0), 1 if method == ARCS else 2
    choices = len(arcs) if method == ARCS else size
    # Each step has a loop of its own, which works on several encounters at a time.
    for i in range(len(drawn)):
        drawn[i] = draw(key, spacing * (first + i))
    if len(aliases):
        for i in range(len(drawn)):
            drawn[i] = pick(aliases, zero, choices, drawn[i])
    else:
        for i in range(len(drawn)):
            drawn[i] = below(drawn[i], choices)
    if method == ARCS:
        for i in range(len(drawn)):
            drawn[i] = arcs[drawn[i]]
        return
    for i in range(len(drawn)):
        one = drawn[i]
        other = np.uint64(
            _pick_other(partners, size, np.uint32(one), draw(key, 2 * (first + i) + 1))
        )
        drawn[i] = one | other << _HALF if method == SPEAKER_FIRST else other | one << _HALF


@jit_inline
def draw_teachers(teachers: Teachers, key: Key, children: np.ndarray, chosen: np.ndarray) -> None:
    """Fill in a teacher for each child. One who has nobody to listen to learns from the parent."""
    bounds, candidates, aliases, never_parent = teachers
    for i in range(len(children)):
        child = np.uint32(children[i])
        start, bits = signed(bounds[child, 0]), draw(key, signed(child))
        count = signed(bounds[child, 1]) - start
        if never_parent:
            chosen[i] = _pick_other(aliases, count, child, bits)
        else:
            chosen[i] = candidates[pick(aliases, start, count, bits)] if count else child
