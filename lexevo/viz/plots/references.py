"""The marks for chance, the real language and the theory."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from lexevo.errors import InputError
from lexevo.experiments.statistics.outcomes import RATE
from lexevo.viz.look import INK, MUTED

Entries = list[tuple[Artist, str]]
OUTSIDE = "theory, outside its assumptions"


def mark_chance(ax: Axes, chance: float | None) -> Entries:
    if chance is None:
        return []
    return [(ax.axhline(chance, color=MUTED, linewidth=1, dashes=(5, 3), zorder=1.5), "chance")]


def mark_attested(ax: Axes, attested: float | None) -> Entries:
    if attested is None:
        return []
    style: dict[str, Any] = {"color": INK, "linewidth": 1.1, "dashes": (7, 2, 1, 2), "zorder": 1.5}
    return [(ax.axhline(attested, **style), "attested")]


def mark_theory(ax: Axes, theory: Any, measure: str) -> Entries:
    """A line at a value, or at the value of the measure that a `Prediction` expects."""
    if theory is None:
        return []
    rate, label, alpha = _read(theory, measure)
    return [(ax.axhline(rate, color=INK, linewidth=1.4, dashes=(1, 1.6), alpha=alpha), label)]


def mark_predictions(ax: Axes, predictions: Iterable[tuple[float, Any]], measure: str) -> Entries:
    """A dash for each place along the x axis that has a rate or a `Prediction`."""
    marks: dict[str, Artist] = {}
    for place, theory in predictions:
        if theory is not None:
            rate, label, alpha = _read(theory, measure)
            (marks[label],) = ax.plot(place, rate, "_", color=INK, ms=20, mew=1.6, alpha=alpha)
    return [(mark, label) for label, mark in marks.items()]


def _read(theory: Any, measure: str) -> tuple[float, str, float]:
    if isinstance(theory, Real):
        return float(theory), "theory", 1
    if measure != RATE and measure not in theory.measures:
        raise InputError(f"The theory does not predict {measure}. Give a number as theory.")
    value = theory.expected_rate if measure == RATE else theory.measures[measure]
    return (value, OUTSIDE, 0.35) if theory.outside else (value, "theory", 1)
