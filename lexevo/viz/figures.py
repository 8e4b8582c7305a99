"""Whole figures, made and saved without pyplot."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lexevo.errors import unknown
from lexevo.files.writing import check_free, replacing
from lexevo.phonotactics.leaks.results import MonteCarloResult
from lexevo.viz import look
from lexevo.viz.plots.shuffles import chance_intervals, null_histogram

Plot = Callable[..., Axes]
FORMATS = (".pdf", ".png", ".svg")
_LINE_HEIGHT = 0.15  # Inches.


def check_destination(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() not in FORMATS:
        raise unknown("ending for a plot", path.suffix, FORMATS)
    check_free(path, overwrite=overwrite)


@contextmanager
def drawing() -> Iterator[None]:
    """Matplotlib's defaults, whatever the user's style, with text that stays text."""
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "lexevo", "pdf.fonttype": 42})
        yield


def draw(plot: Plot, *data: Any, size: tuple[float, float] = look.SIZE, **options: Any) -> Figure:
    figure = Figure(size, layout="constrained")
    plot(*data, ax=figure.subplots(), **options)
    return figure


def heighten(figure: Figure) -> Figure:
    """Make a figure tall enough for its key and labels, which otherwise squeeze the axes."""
    if len(figure.axes) == 1:
        ax = figure.axes[0]
        around = ax.get_tightbbox() or ax.bbox
        lines = [1 + label.get_text().count("\n") for label in ax.get_yticklabels()]
        rows = len(lines) * (0.04 + _LINE_HEIGHT * max(lines, default=0))
        needed = (
            max(0.7 * figure.get_figheight(), rows) + (around.height - ax.bbox.height) / figure.dpi
        )
        figure.set_figheight(max(figure.get_figheight(), needed))
    return figure


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=200)


def save_test(result: MonteCarloResult, path: Path) -> None:
    """A Monte Carlo test's histogram, above its intervals."""
    rows = min(1 + len(result.groups) + bool(result.within), 40)
    heights = [3.2, 1.1 + 0.35 * rows]
    with drawing():
        figure = Figure((8, sum(heights)), layout="constrained")
        grid = figure.add_gridspec(2, height_ratios=heights)
        upper, lower = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        null_histogram(result, ax=upper.subplots())
        chance_intervals(result, ax=lower.subplots())
        save(figure, path)
