"""The lines for chance and for the theory."""

from numbers import Real
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from lexevo.viz.look import INK, MUTED

Entries = list[tuple[Artist, str]]
OUTSIDE = "theory, outside its assumptions"


def mark_chance(ax: Axes, chance: float | None) -> Entries:
    if chance is None:
        return []
    return [(ax.axhline(chance, color=MUTED, linewidth=1, dashes=(5, 3), zorder=1.5), "chance")]


def mark_theory(ax: Axes, theory: Any) -> Entries:
    """A line at a rate, or at the rate that a `Prediction` expects."""
    if theory is None:
        return []
    rate, outside = (
        (theory, ()) if isinstance(theory, Real) else (theory.expected_rate, theory.outside)
    )
    line = ax.axhline(rate, color=INK, linewidth=1.4, dashes=(1, 1.6), alpha=0.4 if outside else 1)
    return [(line, OUTSIDE if outside else "theory")]
