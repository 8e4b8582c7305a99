"""Measures against the ages of speakers and of words, and how long words last."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from lexevo.errors import InputError
from lexevo.experiments.statistics import lifetimes
from lexevo.experiments.statistics.outcomes import RATE
from lexevo.experiments.statistics.tables import (
    Columns,
    conditions,
    measurements,
    numbers,
    require_columns,
)
from lexevo.experiments.statistics.uncertainty import mean_interval
from lexevo.randomness import generator
from lexevo.viz import look
from lexevo.viz.plots.references import Entries, mark_chance
from lexevo.viz.plots.series import Series

_MOST_DOTS = 1_500


def apparent_time(
    data: Any,
    *,
    measure: str = RATE,
    generation: int | None = None,
    by: Columns = None,
    bins: int = 10,
    chance: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A measure against speakers' ages, in which a change in progress shows as a slope.

    Each speaker is a dot, and the line joins the means of bands of age. Where there are several
    runs, the means have 95% intervals.

    Args:
        data: Results, a model, or a table such as `results.speakers`.
        measure: The column to draw.
        generation: The generation to show. By default it is the last one measured.
        by: The columns that make a condition, by default those that a sweep varied.
        bins: The most bands of age.
        chance: The height of a line for chance.
        ax: The axes to draw on, or else new ones.

    >>> apparent_time(results, measure="penalty", generation=40)
    """
    table, by = measurements(data, "speakers"), conditions(data, by)
    require_columns(table, "generation", "age", measure, *by)
    times = numbers(table, "generation")
    when = times.max() if generation is None else generation
    if when not in times:
        nearest = times[abs(times - when).argmin()]
        raise InputError(f"Speakers were not measured at generation {when}. Try {nearest:.0f}.")
    series = Series(table[times == when], by)
    ax = look.styled(ax)
    for rows, color in series:
        dots = rows.iloc[look.spaced(len(rows), 1 + _MOST_DOTS // len(series))]
        alpha = np.clip(3 / np.sqrt(len(dots)), 0.1, 0.45)
        ax.plot(dots["age"], numbers(dots, measure), "o", color=color, ms=4, mew=0, alpha=alpha)
    entries: Entries = [(series.symbol(marker="o", ms=4, mew=0, alpha=0.45, lw=0), "one speaker")]
    entries += _draw_bands(ax, series, measure, None, bins)
    series.legend(ax, entries + mark_chance(ax, chance))
    look.label_axes(ax, f"Age of speaker at generation {when:,.0f}", look.axis_label(measure))
    return ax


def word_ages(
    data: Any,
    *,
    by: Columns = None,
    bins: int = 8,
    chance: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The violation rate of the words in use at the end, against the time since they were coined.

    A word counts once for each holder. Where there are several runs, the means have 95% intervals.

    Args:
        data: Results, a model, or a table such as `results.word_ages`.
        by: The columns that make a condition, by default those that a sweep varied.
        bins: The most bands of age. They hold about equal numbers of words.
        chance: The height of a line for chance.
        ax: The axes to draw on, or else new ones.

    >>> word_ages(results, chance=0.5)
    """
    table, by = measurements(data, "word_ages"), conditions(data, by)
    require_columns(table, "age", "holders", RATE)
    series, ax = Series(table, by), look.styled(ax)
    series.legend(ax, _draw_bands(ax, series, RATE, "holders", bins) + mark_chance(ax, chance))
    look.label_axes(ax, "Age of word, in generations", look.axis_label(RATE))
    ax.margins(y=0.15)
    ax.set_ylim(np.clip(ax.get_ylim(), -0.03, 1.03).tolist())
    return ax


def _draw_bands(ax: Axes, series: Series, measure: str, weight: str | None, bins: int) -> Entries:
    if not (isinstance(bins, int | np.integer) and bins > 0):
        raise InputError(f"bins is a whole number, 1 or more, not {bins!r}.")
    several = False
    for rows, color in series:
        ages, means, low, high = _bands(rows, measure, weight, bins).T
        ax.vlines(ages, low, high, color=color, linewidth=1.8, zorder=3)
        ax.plot(ages, means, "o-", color=color, mec="white", ms=7, zorder=3)
        several |= bool(np.isfinite(low).any())
    look.whole_ticks(ax.xaxis)
    return [(series.symbol(marker="o", mec="white", ms=7), "mean, 95%" if several else "mean")]


def equal_bands(sizes: np.ndarray, count: int) -> np.ndarray:
    """A band for each of some ordered sizes, such that the bands' totals are about equal."""
    return ((sizes.cumsum() - sizes / 2) / sizes.sum() * count).astype(int)


def _bands(rows: pd.DataFrame, measure: str, weight: str | None, bins: int) -> np.ndarray:
    """For each band: its mean age, and the mean of the runs' values with its interval."""
    weights = numbers(rows, weight) if weight else np.ones(len(rows))
    ages, place = np.unique(numbers(rows, "age"), return_inverse=True)
    band = place if len(ages) <= bins else equal_bands(np.bincount(place, weights), bins)[place]
    sums = pd.DataFrame({"age": ages[place], "value": numbers(rows, measure), "weight": 1.0})
    run = numbers(rows, "run") if "run" in rows else np.zeros(len(rows))
    sums = sums.mul(weights, axis=0).assign(band=band, run=run).dropna()
    sums = sums.groupby(["band", "run"]).sum()
    found = []
    for _, runs in sums.div(sums["weight"], axis=0).groupby("band"):
        values = runs["value"].to_numpy()
        found.append(
            (runs["age"].mean(), values.mean(), *mean_interval(values, generator(0, "age")))
        )
    return np.array(found).reshape(-1, 4)


def word_lifetimes(
    data: Any, *, by: Columns = None, start: lifetimes.Start = "coined", ax: Axes | None = None
) -> Axes:
    """The share of words still in use, against the time since they were `coined` or `fixed`.

    The scale is logarithmic, so a constant risk of replacement gives a straight line. Words that
    violate the pattern have a dashed line. Words still in use at the end count as censored.

    Args:
        data: Results or a model that were run with `word_histories`, or their table of words.
        by: The columns that make a condition, by default those that a sweep varied.
        start: When a word's clock starts, as in `lexevo.word_lifetimes`.
        ax: The axes to draw on, or else new ones.

    >>> word_lifetimes(results, start="fixed")
    """
    by = [name for name in conditions(data, by) if name != "violates"]
    series = Series(lifetimes.word_lifetimes(data, by=[*by, "violates"], start=start), by)
    styles = {False: ("-", "other words"), True: ("--", "violating words")}
    ax = look.styled(ax)
    for rows, color in series:
        for violates, curve in rows.groupby("violates"):
            steps = np.append(0, curve["generations"]), np.append(1, curve["surviving"])
            ax.step(*steps, styles[bool(violates)][0], where="post", color=color, linewidth=1.6)
    ax.set_yscale("log", nonpositive="mask")
    ax.set_ylim(min(ax.get_ylim()[0], 0.09), 1.1)
    if ax.get_ylim()[0] > 0.002:
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.yaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    look.whole_ticks(ax.xaxis)
    entries: Entries = [(series.symbol(linestyle=style), name) for style, name in styles.values()]
    series.legend(ax, entries)
    since = "it was coined" if start == "coined" else "everyone held it"
    look.label_axes(ax, f"Generations since {since}", "Share of words still in use")
    return ax
