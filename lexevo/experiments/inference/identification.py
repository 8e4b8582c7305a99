"""What the draws of a posterior say about each setting, and about settings together."""

from collections.abc import Sequence
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.sparse.csgraph import connected_components

from lexevo.experiments.inference.ranges import Range

IDENTIFIED, WEAK, UNIDENTIFIED = "identified", "weakly identified", "not identified"
ON_A_RIDGE, AT_AN_END = "not identified alone", "at an end of its range"
PEAKS, NO_FIT = "separate peaks", "no fit"
# Widths are those of 95% intervals, as shares of the prior's.
_HARDLY_NARROWED, _LITTLE_NARROWED, _LONG_RIDGE = 0.8, 0.5, 0.3
# An end is reached if this share of the draws lies near it. A ridge thins out where it bends.
_NEAR_AN_END, _REACHED, _REACHED_BY_A_RIDGE = 0.03, 0.025, 0.004
_TIED, _CONTRIBUTES = 0.2, 0.1
# A valley is this wide, as a share of the interval, and this many times lower than both its sides.
_WIDE_VALLEY, _DEEP_VALLEY = 0.1, 5


class Ridge(NamedTuple):
    """Settings that trade off. `strength` is the largest share of one's variance that the others
    explain. `correlation` is Spearman's, for a pair. An `open` ridge runs out of the ranges."""

    settings: tuple[str, ...]
    strength: float
    correlation: float | None
    open: bool


def _explained(own: np.ndarray, others: np.ndarray) -> float:
    """The share of a setting's variance that a cubic in the others explains."""
    if not own.var() or not others.size:
        return 0.0
    ranks = stats.rankdata(others, axis=0) / len(own) - 0.5
    degrees = range(4 if others.shape[1] < 5 else 3)
    powers = (p for n in degrees for p in combinations_with_replacement(range(ranks.shape[1]), n))
    terms = np.column_stack([ranks[:, list(power)].prod(axis=1) for power in powers])
    return 1 - (own - terms @ np.linalg.lstsq(terms, own)[0]).var() / own.var()


def _ties(draws: np.ndarray) -> np.ndarray:
    """Entry (i, j) is the share of i's variance that j explains, with any others that it needs."""
    count = draws.shape[1]
    ties = np.zeros((count, count))
    for own in range(count):
        others = [other for other in range(count) if other != own]
        if (whole := _explained(draws[:, own], draws[:, others])) >= _TIED:
            for other in others:
                rest = _explained(draws[:, own], draws[:, [k for k in others if k != other]])
                ties[own, other] = whole * (whole - rest > _CONTRIBUTES)
    # Where several settings lie on one line, none adds to what the rest explain.
    for one, other in combinations(range(count), 2):
        alone = _explained(draws[:, one], draws[:, [other]])
        ties[one, other] = max(ties[one, other], alone * (alone >= _TIED))
    return ties


def _has_separate_peaks(draws: np.ndarray) -> bool:
    """Whether a hundredth of the draws is spread over a valley, with 3% or more on each side."""
    spans = np.diff(np.quantile(draws, np.linspace(0, 1, 101)))
    sides = np.maximum(np.minimum.accumulate(spans), np.minimum.accumulate(spans[::-1])[::-1])
    valleys = (spans > _DEEP_VALLEY * sides) & (spans > _WIDE_VALLEY * spans[2:-2].sum())
    return bool(valleys[3:-3].any())


def identify(ranges: Sequence[Range], draws: np.ndarray) -> tuple[pd.DataFrame, list[Ridge]]:
    """A row for each setting, and the ridges. `draws` are positions from 0 to 1."""
    ends = np.quantile(draws, [0.025, 0.5, 0.975], axis=0)
    widths = (ends[2] - ends[0]) / 0.95
    near = np.maximum((draws < _NEAR_AN_END).mean(axis=0), (draws > 1 - _NEAR_AN_END).mean(axis=0))
    verdicts = np.where(widths > _LITTLE_NARROWED, WEAK, IDENTIFIED).astype(object)
    verdicts[near > _REACHED] = AT_AN_END
    verdicts[widths > _HARDLY_NARROWED] = UNIDENTIFIED
    ties, ridges = _ties(draws), []
    count, groups = connected_components(ties, directed=False)
    for members in (np.flatnonzero(groups == group) for group in range(count)):
        if len(members) > 1:
            reaches = near[members].max() > _REACHED_BY_A_RIDGE
            runs_out = bool(reaches and widths[members].max() > _LONG_RIDGE)
            pair = stats.spearmanr(*draws[:, members].T).statistic if len(members) == 2 else None
            keys = tuple(ranges[member].key for member in members.tolist())
            ridges.append(Ridge(keys, float(ties[members].max()), pair, runs_out))
            verdicts[members] = ON_A_RIDGE if runs_out else verdicts[members]
    verdicts[list(map(_has_separate_peaks, draws.T))] = PEAKS
    values = np.array([span.value_at(own) for span, own in zip(ranges, ends.T, strict=True)])
    table = {
        "median": values[:, 1],
        "low": values[:, 0],
        "high": values[:, 2],
        "width": widths,
        "identified": np.isin(verdicts, [IDENTIFIED, WEAK]),
        "verdict": verdicts,
    }
    return pd.DataFrame(table, pd.Index([span.key for span in ranges], name="setting")), ridges
