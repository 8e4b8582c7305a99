"""The look that every plot shares. It is set on each axes, and never in `rcParams`."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, TwoSlopeNorm, to_hex
from matplotlib.ticker import MaxNLocator

from lexevo.files.writing import printable

INK, MUTED, FAINT = "#1d2733", "#66707c", "#e3e6ea"
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, "#cc79a7", "#56b4e9", "#000000")
RATE_COLORS = LinearSegmentedColormap.from_list(
    "violation_rate", ["#053c63", "#3d95c9", "#f3f1ec", "#ec9446", "#8f3200"]
)
SIZE = (7.2, 3.8)
MAX_LABEL = 48
MAX_LEGEND = 12
_CHARACTERS_AN_INCH = 15

_AXIS_LABELS = {
    "violation_rate": "Violation rate",
    "observed_expected": "Observed / expected",
    "fst": "Differentiation (Fst)",
    "extinct": "Share of runs extinct",
    "fixed": "Share of runs fixed",
    "died_out": "Share of runs that died out",
    "members": "Speakers",
    "age": "Mean age of speakers",
    "word_age": "Mean age of words",
    "word_aptness": "Mean aptness of words",
    "lexicon_turnover": "Share of words replaced",
    **{
        name: name.capitalize()
        for name in ("generation", "agreement", "diversity", "consensus", "penalty", "leak")
    },
}


def styled(ax: Axes | None, *, grid: Any = "y") -> Axes:
    """These axes, or those of a new pyplot figure, in the shared look."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=SIZE, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(color=MUTED, labelcolor=INK, labelsize=9, length=3)
    ax.set_axisbelow(True)
    if grid:
        ax.grid(axis=grid, color=FAINT, linewidth=0.7)
    return ax


def literal(size: float = 9) -> dict[str, Any]:
    """Text options that draw a string as typed. Matplotlib's own font supplies any missing IPA."""
    fonts = [*mpl.rcParams["font.family"], "DejaVu Sans"]
    return {"parse_math": False, "usetex": False, "fontfamily": fonts, "size": size, "color": INK}


def shown(value: object) -> str:
    """A value as a label of bounded length."""
    if value is None or value is pd.NA or (isinstance(value, float) and np.isnan(value)):
        return "none"
    text = printable(f"{value:.10g}" if isinstance(value, float) else str(value))
    return text if len(text) <= MAX_LABEL else text[: MAX_LABEL - 1] + "…"


def axis_label(column: str) -> str:
    if column.startswith("weight_"):
        return f"Weight of {shown(column.removeprefix('weight_'))}"
    return _AXIS_LABELS.get(column) or shown(column)


def label_axes(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(x, **literal(10))
    ax.set_ylabel(y, **literal(10))


def whole_ticks(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 2.5, 5, 10]))


def name_ticks(axis: Any, values: Iterable[object], most: int = 40) -> None:
    """Label the positions 0, 1, 2, … of an axis, or an even selection of them."""
    names = [shown(value) for value in values]
    places = spaced(len(names), most)
    crowded = axis.axis_name == "x" and len(places) * max(map(len, names)) > 64
    slant = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(places, [names[place] for place in places], **literal(), **slant)


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], title: str | None = None) -> None:
    """A key above the axes, or beside them if it is long, where it can hide no data."""
    if not entries:
        return
    room = _CHARACTERS_AN_INCH * ax.bbox.width / ax.figure.dpi
    rows = math.ceil(sum(len(text) + 8 for _, text in entries) / room)
    place: dict[str, Any] = (
        {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": math.ceil(len(entries) / rows)}
        if title is None and rows <= 2
        else {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
    )
    # Matplotlib drops labels that begin with an underscore, so the texts are put in afterwards.
    key = ax.legend(
        [handle for handle, _ in entries],
        ["-"] * len(entries),
        frameon=False,
        borderaxespad=0.2,
        handlelength=1.7,
        columnspacing=1.4,
        alignment="left",
        title=title,
        **place,
    )
    key.get_title().set(**literal() | {"color": MUTED})
    for label, (_, text) in zip(key.get_texts(), entries, strict=True):
        label.set(text=text, **literal())


def colors(count: int, *, ordered: bool = False) -> list[str]:
    """A colour for each of some conditions: a ramp if they have an order or are many."""
    if count <= (2 if ordered else len(PALETTE)):
        return list(PALETTE[:count])
    return [to_hex(color) for color in mpl.colormaps["viridis"](np.linspace(0, 0.8, count))]


def rate_scale(chance: float | None) -> ScalarMappable:
    """Blue below chance and orange above, up to twice chance. Without chance, a plain ramp."""
    if chance is None:
        return ScalarMappable(Normalize(0, 1), "viridis")
    return ScalarMappable(TwoSlopeNorm(chance, 0, min(1, 2 * chance)), RATE_COLORS)


def color_key(ax: Axes, scale: ScalarMappable, label: str, *, clipped: bool = False) -> None:
    """A colour bar that belongs to the axes, so that clearing them removes it too."""
    bar = ax.figure.colorbar(
        scale, cax=ax.inset_axes((1.03, 0.1, 0.025, 0.8)), extend="max" if clipped else "neither"
    )
    bar.set_label(label, **literal(10))
    bar.ax.tick_params(color=MUTED, labelcolor=INK, labelsize=9, length=2)
    bar.ax.spines["outline"].set_visible(False)


def spaced(count: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced positions among `count`, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
