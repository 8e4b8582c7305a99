"""Compiled sums over all strings, for fitting. They stand apart so that scoring loads no Numba.

`Distribution` works in logarithms, which suit any weights. These work in plain odds, which is ten
times as fast, and a search steps back from weights that take the odds out of range.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lexevo.compiling import jit
from lexevo.maxent.grammar import Floats
from lexevo.phonotactics.strings import Numbers, Strings
from lexevo.threads import available_cores, in_shares


class Sums:
    """The odds of each arc, and of all paths `behind` and `ahead` of each position and state."""

    def __init__(self, strings: Strings, weights: Floats) -> None:
        self.strings, positions = strings, strings.max_length + 1
        self.odds = arc_odds(strings, weights)
        self.behind, self.ahead = np.zeros((2, positions, len(self.odds)))
        passes = (_sum_ahead, self.ahead), (_sum_behind, self.behind)

        def work(start: int, stop: int) -> None:
            for kernel, out in passes[start:stop]:
                kernel(strings.targets, self.odds, out)

        in_shares(work, 2, threads=available_cores(), nanoseconds=positions * self.odds.size)
        self.total = self.ahead[0, 0]
        in_range = 1e-280 < self.total < np.inf
        self.log_z = float(np.log(self.total) - strings.opening @ weights) if in_range else np.inf

    @cached_property
    def _uses(self) -> Floats:
        """How often a word takes an arc of each kind."""
        strings, uses = self.strings, np.zeros(self.strings.counts.shape[0])
        behind, ahead = self.behind.T.copy(), self.ahead.T.copy()
        _sum_uses(strings.targets, strings.kinds, self.odds, behind, ahead, uses)
        return uses / self.total

    def mean(self) -> Floats:
        """The expected violations of a word."""
        return self._uses @ self.strings.counts + self.strings.opening

    def covariance(self) -> Floats:
        """The covariance of a word's violations."""
        strings, counts = self.strings, self.strings.counts
        table = counts.indptr.astype(np.uint32), counts.indices.astype(np.uint32), counts.data
        past, later, coming = np.zeros((3, len(self.odds), counts.shape[1]))
        across = np.zeros((counts.shape[1],) * 2)
        for position, behind in enumerate(self.behind):
            last = position == strings.max_length
            ahead = np.zeros_like(behind) if last else self.ahead[position + 1]
            _advance(
                strings.targets,
                strings.kinds,
                self.odds,
                *table,
                behind,
                ahead,
                past,
                later,
                coming,
            )
            across += past.T @ coming
            past, later = later, past
        squares = (counts.T @ counts.multiply(self._uses[:, None])).toarray()
        squares += (across + across.T) / self.total
        covariance = squares - np.outer(self._uses @ counts, self._uses @ counts)
        varies = covariance.diagonal() > 1e-12 * squares.diagonal()
        return covariance * np.outer(varies, varies)


def arc_odds(strings: Strings, weights: Floats) -> Floats:
    """States by arcs: e^(−h) of the arc's violations, times the number of its symbols."""
    with np.errstate(over="ignore"):
        return np.exp(-(strings.counts @ weights)).take(strings.kinds) * strings.sizes


def count_violations(
    strings: Strings, symbols: NDArray[np.intp], ends: NDArray[np.intp]
) -> csr_array:
    """Words by constraints. `symbols` has the words end to end, each closed by the edge."""
    arcs = np.empty(strings.sizes.sum(), np.intp)
    for arc, group in enumerate(strings.groups):
        arcs[group] = arc
    kinds = _walk(strings.targets, strings.kinds, arcs[symbols])
    shape = len(ends), strings.counts.shape[0]
    met = csr_array((np.ones(len(kinds)), kinds, np.r_[0, ends]), shape) @ strings.counts
    return met + csr_array(np.ones((len(ends), 1))) @ csr_array(strings.opening[None])


@jit
def _walk(targets: Numbers, kinds: Numbers, arcs: NDArray[np.intp]) -> NDArray[np.intp]:
    met, state = np.empty_like(arcs), targets[0, -1]
    for place, arc in enumerate(arcs):
        met[place], state = kinds[state, arc], targets[state, arc]
    return met


@jit
def _sum_ahead(targets: Numbers, odds: Floats, ahead: Floats) -> None:
    ahead[-1] = odds[:, -1]
    for position in range(len(ahead) - 2, -1, -1):
        then = ahead[position + 1]
        for state in range(len(odds)):
            total = odds[state, -1] if position else 0.0
            for arc in range(odds.shape[1] - 1):
                total += odds[state, arc] * then[targets[state, arc]]
            ahead[position, state] = total


@jit
def _sum_behind(targets: Numbers, odds: Floats, behind: Floats) -> None:
    behind[0, 0] = 1
    for position in range(len(behind) - 1):
        then = behind[position + 1]
        for state in range(len(odds)):
            here = behind[position, state]
            if here:
                for arc in range(odds.shape[1] - 1):
                    then[targets[state, arc]] += here * odds[state, arc]


@jit
def _sum_uses(
    targets: Numbers, kinds: Numbers, odds: Floats, behind: Floats, ahead: Floats, uses: Floats
) -> None:
    """Here `behind` and `ahead` are states by positions."""
    for state in range(len(odds)):
        for arc in range(odds.shape[1] - 1):
            total, target = 0.0, targets[state, arc]
            for position in range(behind.shape[1] - 1):
                total += behind[state, position] * ahead[target, position + 1]
            uses[kinds[state, arc]] += total * odds[state, arc]
        uses[kinds[state, -1]] += behind[state, 1:].sum() * odds[state, -1]


@jit
def _advance(
    targets: Numbers,
    kinds: Numbers,
    odds: Floats,
    bounds: Numbers,
    constraints: Numbers,
    counts: Floats,
    behind: Floats,
    ahead: Floats,
    past: Floats,
    later: Floats,
    coming: Floats,
) -> None:
    """Go one position, from the violations `past` to those `later`, and sum those `coming` next."""
    later[:], coming[:] = 0, 0
    end = odds.shape[1] - 1
    for state in range(len(odds)):
        if behind[state] == 0:
            continue
        for arc in range(end + 1):
            chance, kind, target = odds[state, arc], kinds[state, arc], targets[state, arc]
            onward, arriving = (ahead[target], behind[state]) if arc < end else (1.0, 0.0)
            for entry in range(bounds[kind], bounds[kind + 1]):
                coming[state, constraints[entry]] += chance * counts[entry] * onward
                later[target, constraints[entry]] += chance * counts[entry] * arriving
            if arc < end:
                for constraint in range(past.shape[1]):
                    later[target, constraint] += chance * past[state, constraint]
