"""The look that every plot shares. It is set on each axes, and never in `rcParams`."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, TwoSlopeNorm, to_hex
from matplotlib.font_manager import FontProperties, findfont, get_font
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
_NARROW = 62  # Characters. Axes with less room than this have none to spare beside them.
_HEAD = 12  # Characters that a label keeps from its start, when its middle is left out.

_AXIS_LABELS = {
    "violation_rate": "Violation rate",
    "observed_expected": "Observed / expected",
    "leak_slope": "Leak slope",
    "constraints_held": "Constraints held",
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


def has_glyphs(text: str) -> bool:
    """Whether the fonts of `literal` can draw the text without boxes."""
    fonts = [get_font(findfont(FontProperties(family=[name]))) for name in literal()["fontfamily"]]
    return all(any(font.get_char_index(ord(letter)) for font in fonts) for letter in text)


def shown(value: object, most: int = MAX_LABEL) -> str:
    """A value as a label of at most so many characters."""
    text = _text(value)
    return text if len(text) <= most else text[: most - 1] + "…"


def _text(value: object) -> str:
    if value is None or value is pd.NA or (isinstance(value, float) and np.isnan(value)):
        return "not set"
    return printable(f"{value:.10g}" if isinstance(value, float) else str(value))


def labels(values: Iterable[object], most: int = MAX_LABEL) -> list[str]:
    """As `shown`, but values that differ get labels that differ, and that show where."""
    values = list(values)
    texts = {str(value): _text(value) for value in values}
    short = dict(zip(texts, _abridged(list(texts.values()), most), strict=True))
    counts, seen = Counter(short.values()), Counter[str]()
    for key, label in short.items():
        if counts[label] > 1:
            seen[label] += 1
            short[key] = shown(label, most - len(mark := f" ({seen[label]})")) + mark
    return [short[str(value)] for value in values]


def _abridged(texts: list[str], most: int) -> list[str]:
    """Texts that would be cut to the same label lose the middle of what they share instead."""
    alike: dict[str, list[str]] = {}
    for text in dict.fromkeys(texts):
        alike.setdefault(shown(text, most), []).append(text)
    short = {text: label for label, group in alike.items() for text in group}
    for group in (group for group in alike.values() if len(group) > 1 and most > 2 * _HEAD):
        letters = (len(set(each)) == 1 for each in zip(*group, strict=False))
        shared, left = group[0][: sum(takewhile(bool, letters))], most - _HEAD - 1
        # The difference keeps the words that lead up to it.
        word = re.compile(r"\b\w").search(shared, len(shared) - left // 2)
        rests = [text[word.start() if word else len(shared) - left // 2 :] for text in group]
        for text, rest in zip(group, _abridged(rests, left), strict=True):
            short[text] = f"{text[:_HEAD]}…{rest}"
    return [short[text] for text in texts]


def room(ax: Axes) -> int:
    """About how many characters fit across the axes."""
    return max(20, int(_CHARACTERS_AN_INCH * ax.bbox.width / ax.figure.dpi))


def axis_label(column: str) -> str:
    if column.startswith("weight_"):
        return f"Weight of {shown(column.removeprefix('weight_'))}"
    if (name := column.removeprefix("observed_expected_")) != column:
        return f"Observed / expected: {shown(name)}"
    if (name := column.removeprefix("shuffle_ratio_")) != column:
        return f"Shuffle ratio: {shown(name)}"
    return _AXIS_LABELS.get(column) or shown(column)


def label_axes(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(textwrap.fill(x, int(0.85 * room(ax))), **literal(10))
    ax.set_ylabel(y, **literal(10))


def whole_ticks(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 2.5, 5, 10]))


def name_ticks(axis: Any, values: Iterable[object], most: int = 40) -> None:
    """Label the positions 0, 1, 2, … of an axis, or an even selection of them."""
    names, width, across = labels(values), room(axis.axes), axis.axis_name == "x"
    places = spaced(len(names), min(most, width // 3) if across else most)
    names, slant = [names[place] for place in places], dict[str, Any]()
    each = int(0.8 * width / len(names)) if across else width // 2
    words = [word for name in names for word in name.split()]
    if across and max(map(len, words), default=0) > each:
        angle = 30 if width > _NARROW or max(map(len, names)) < 12 else 90
        slant = {"rotation": angle, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    else:
        names = [textwrap.fill(name, each) for name in names]
    axis.set_ticks(places, names, **literal(), **slant)


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], title: str | None = None) -> None:
    """A key above the axes, or beside wide ones if it is long, where it can hide no data."""
    if not entries:
        return
    beside = (line for label in ax.get_yticklabels() for line in label.get_text().splitlines())
    width = max(20, room(ax) - max(0, max(map(len, beside), default=0) - 8))
    rows = math.ceil(sum(len(text) + 8 for _, text in entries) / width)
    columns = _columns([len(text) for _, text in entries], math.ceil(len(entries) / rows), width)
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": columns}
    if width > _NARROW and (title is not None or rows > 2):
        place, width = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}, MAX_LABEL + 6
    # Matplotlib drops labels that begin with an underscore, so the texts are put in afterwards.
    key = ax.legend(
        [handle for handle, _ in entries],
        ["-"] * len(entries),
        frameon=False,
        borderaxespad=0.2,
        handlelength=1.7,
        columnspacing=1.4,
        alignment="left",
        title=title and textwrap.fill(title, width - 6),
        **place,
    )
    key.get_title().set(**literal() | {"color": MUTED})
    for label, (_, text) in zip(key.get_texts(), entries, strict=True):
        label.set(text=textwrap.fill(text, width - 6), **literal())


def _columns(lengths: list[int], most: int, width: int) -> int:
    """The most columns of a key that fit. Each is as wide as its longest label and a mark."""
    for columns in range(most, 1, -1):
        if sum(part.max() + 7 for part in np.array_split(lengths, columns)) - 2 <= width:
            return columns
    return 1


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
