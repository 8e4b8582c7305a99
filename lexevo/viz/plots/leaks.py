"""A grammar's constraints within morphemes and at the boundary."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lexevo.phonotactics.leaks.comparisons import Ratio
from lexevo.phonotactics.leaks.discovery import BOUNDARY_ONLY, EXCESS, LEAKS, Discovery
from lexevo.viz import look
from lexevo.viz.descriptions.notation import breakable

_MARKS = {
    "": ("#9aa3ad", "o", "no departure shown"),
    EXCESS: (look.GREEN, "^", "contrary"),
    BOUNDARY_ONLY: (look.BLUE, "s", "at the boundary only"),
    LEAKS: (look.VERMILION, "D", "leaks"),
}
_MOST_NUMBERED, _HIGHEST = 12, 2.0


def _figures(tests: Sequence[Ratio]) -> np.ndarray:
    """Rows of O/E, and of the two ends of its interval. A missing figure is NaN."""
    return np.array([(t.ratio, t.ratio_low, t.ratio_high) for t in tests], float).T


def leak_scatter(result: Discovery, *, ax: Axes | None = None) -> Axes:
    """Each constraint's O/E at the boundary against its O/E within morphemes, with 95% intervals.

    The strongest results carry their numbers in `result.constraints`, counted from 1.

    Args:
        result: What `discover` gave.
        ax: The axes to draw on, or else new ones.

    >>> result = lexevo.discover("english", grammar={"*[-syl][=1]": 5.0}, draws=1000, seed=1)
    >>> leak_scatter(result)
    """
    ax, entries = look.styled(ax, grid=None), []
    x = _figures([each.within for each in result.constraints])
    y = _figures([each.boundary for each in result.constraints])
    verdicts = np.array([each.verdict for each in result.constraints])
    # Constraints that are seldom at stake have wild ratios, and must not set the scale.
    firm = (verdicts != "") | (y[2] - y[1] <= np.median(y[2] - y[1]) * 2)
    bottom = max(min(y[1, firm].min(), 0.9) - 0.05, 0)
    right, top = (
        np.clip(np.nanmax(v, initial=1) + 0.05, 1.15, _HIGHEST) for v in (x[0], y[2, firm])
    )
    x, y = np.minimum(x, right), np.clip(y, bottom, top)
    for verdict, (color, marker, label) in _MARKS.items():
        if (chosen := verdicts == verdict).any():
            style: dict[str, Any] = {
                "color": color,
                "linewidth": 0.9,
                "alpha": 0.7 if verdict else 0.3,
            }
            ax.vlines(x[0, chosen], *y[1:, chosen], **style)
            ax.hlines(y[0, chosen], *x[1:, chosen], **style)
            (marks,) = ax.plot(
                x[0, chosen], y[0, chosen], marker, color=color, markeredgecolor="white",
                markeredgewidth=0.6, markersize=6 if verdict else 4.5, clip_on=False,
            )  # fmt: skip
            entries.append((marks, label))
    for k in np.flatnonzero((verdicts != "") & np.isfinite(x[0]))[:_MOST_NUMBERED]:
        place: dict[str, Any] = {"xytext": (4, -10), "textcoords": "offset points"}
        ax.annotate(str(k + 1), (x[0, k], y[0, k]), **place, **look.literal(8))
    ax.axhline(1, color=look.INK, linewidth=0.8, zorder=0)
    (diagonal,) = ax.plot([0, _HIGHEST], [0, _HIGHEST], ":", color=look.MUTED, zorder=0)
    ax.set(xlim=(-0.03, right), ylim=(bottom, top))
    look.legend(ax, [*entries[::-1], (diagonal, "the same in both")])
    look.label_axes(ax, "O/E within morphemes", "O/E at the boundary")
    return ax


def leak_intervals(result: Discovery, *, most: int = 15, ax: Axes | None = None) -> Axes:
    """O/E within morphemes and at the boundary, for the constraints with the strongest evidence.

    Args:
        result: What `discover` gave.
        most: The most constraints to show.
        ax: The axes to draw on, or else new ones.

    >>> result = lexevo.discover("english", grammar={"*[-syl][=1]": 5.0}, draws=1000, seed=1)
    >>> leak_intervals(result, most=10)
    """
    tests, ax, entries = result.constraints[:most], look.styled(ax, grid="x"), []
    for shift, color, label, ratios in (
        (-0.15, look.BLUE, "within morphemes", [each.within for each in tests]),
        (0.15, look.VERMILION, "at the boundary", [each.boundary for each in tests]),
    ):
        rows, figures = np.arange(len(tests)) + shift, np.minimum(_figures(ratios), _HIGHEST)
        ax.hlines(rows, *figures[1:], color=color, linewidth=1.4)
        entries.append((ax.plot(figures[0], rows, "o", color=color, markersize=4)[0], label))
    ax.axvline(1, color=look.INK, linewidth=0.8)
    look.name_ticks(
        ax.yaxis, [f"{n}. {breakable(str(each.constraint))}" for n, each in enumerate(tests, 1)]
    )
    ax.set_ylim(len(tests) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    look.legend(ax, entries)
    look.label_axes(ax, "Observed / expected", "")
    return ax
