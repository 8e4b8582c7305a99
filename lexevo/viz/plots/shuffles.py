"""The Monte Carlo test, in the manner of Martin's (2011) Figures 1 to 5."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lexevo.errors import InputError
from lexevo.phonotactics.leaks.results import (
    Comparison,
    MonteCarloResult,
    MonteCarloResults,
    count_text,
)
from lexevo.viz import look

_BAND = "#a9cbe3"
_MAX_BINS = 70


def null_histogram(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """The number of violations in each shuffle, with the number observed.

    Args:
        result: What `montecarlo` gave, or one of its groups.
        ax: The axes to draw on, or else new ones.

    >>> null_histogram(lexevo.montecarlo("english", "geminate"))
    """
    # Counts can move in steps: with two classes in harmony, every swap changes them by two.
    least, span = result.null.min(), np.ptp(result.null)
    whole = np.issubdtype(result.null.dtype, np.integer)
    step = (np.gcd.reduce(result.null - least) if whole else span / 1000) or 1
    width = step * (span // (step * _MAX_BINS) + 1)
    heights = np.bincount(((result.null - least) // width).astype(int))
    edges = least - step / 2 + width * np.arange(len(heights) + 1)

    ax = look.styled(ax)
    bars = ax.stairs(heights, edges, fill=True, color=_BAND)
    ax.stairs(heights, edges, color=look.BLUE, linewidth=0.9)
    (interval,) = ax.plot(
        [result.low, result.high], [heights.max() * 1.07] * 2, "|-", color=look.BLUE, lw=1.4
    )
    observed = ax.axvline(result.observed, color=look.VERMILION, linewidth=2)
    entries = [
        (observed, f"observed: {count_text(result.observed)}"),
        (bars, f"shuffled: mean {result.expected:,.1f}"),
        (interval, f"95%: {count_text(result.low)} to {count_text(result.high)}"),
    ]
    look.legend(ax, entries)
    look.label_axes(ax, f"Violations among {result.n:,}", "Shuffles")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return ax


def chance_intervals(
    results: Comparison | Mapping[str, Comparison], *, ax: Axes | None = None
) -> Axes:
    """For each test, a bar for the central 95% of chance and a marker for what was observed.

    Args:
        results: One result of `montecarlo`, with its groups, or a mapping from labels to results.
        ax: The axes to draw on, or else new ones.

    >>> chance_intervals(lexevo.montecarlo("english", "geminate", by="spelling"))
    """
    tests = {label: test for label, test in _labelled(results) if test.n}
    if not tests:
        raise InputError("There is no test to draw.")
    figures = [(t.observed, t.expected, t.low, t.high) for t in tests.values()]
    sizes = np.array([test.tokens or test.n for test in tests.values()])
    observed, expected, low, high = 100 * np.transpose(figures) / sizes
    rows = np.arange(len(tests))

    ax = look.styled(ax, grid="x")
    bars = ax.barh(rows, high - low, left=low, height=0.36, color=_BAND)
    means = ax.vlines(expected, rows - 0.18, rows + 0.18, color=look.BLUE, linewidth=1.4)
    (marks,) = ax.plot(observed, rows, "D", color=look.VERMILION, markeredgecolor="white", ms=8)
    labelled = zip(look.labels(tests, 32), tests.values(), strict=True)
    names = [f"{label} (n = {test.n:,})" for label, test in labelled]
    look.name_ticks(ax.yaxis, names)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.use_sticky_edges = False
    ax.margins(x=0.08)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    look.legend(ax, [(marks, "observed"), (means, "expected"), (bars[0], "95% of chance")])
    look.label_axes(ax, "Violating the pattern (%)", "")
    return ax


def _labelled(results: Comparison | Mapping[str, Comparison]) -> list[tuple[str, Comparison]]:
    if isinstance(results, MonteCarloResults):
        return [
            (f"{number}. {name}" if test is result else f"{number}. {label}", test)
            for number, (name, result) in enumerate(results.items(), 1)
            for label, test in _labelled(result)
        ]
    if isinstance(results, Mapping):
        return list(results.items())
    if not isinstance(results, MonteCarloResult):
        return [("compounds", results)]
    groups = [(f"{results.by} = {name or '(blank)'}", t) for name, t in results.groups.items()]
    within = [("within morphemes", results.within)] if results.within else []
    return [(f"all {results.unit}", results), *groups, *within]
