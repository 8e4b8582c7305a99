"""Sensitivity indices, and the power of a contrast."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from lexevo.errors import unknown
from lexevo.viz import look

if TYPE_CHECKING:  # Importing them would slow every other report.
    from lexevo.experiments.inference.power import Power
    from lexevo.experiments.inference.ranges import Range
    from lexevo.experiments.inference.sensitivity import Sensitivity

_BINS, _MOST_DOTS = 8, 1_500


def range_named(ranges: list[Range], key: str | None) -> Range:
    """The range of a free setting, by default the first."""
    by_key = {span.key: span for span in ranges}
    if key is not None and key not in by_key:
        raise unknown("free setting", key, by_key)
    return by_key[key or ranges[0].key]


def span_axis(ax: Axes, which: str, span: Range, ends: Any = (0, 1)) -> None:
    """Give the x or y axis a setting's scale, between two of its positions."""
    axis = ax.xaxis if which == "x" else ax.yaxis
    low, high = span.unrounded_at(ends)
    if span.log:
        log_axis(ax, which, high / low)
    elif span.integer:
        look.whole_ticks(axis)
    ax.set(**{f"{which}lim": (low, high)})


def log_axis(ax: Axes, which: str, ratio: float) -> None:
    """A log scale with plain numbers, enough of them for ends that stand in this ratio."""
    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    steps: Any = (
        (1,) if ratio > 300 else (1, 3) if ratio > 30 else (1, 2, 5) if ratio > 6 else "all"
    )
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def indices(result: Sensitivity, measure: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Each setting's Sobol indices, or its mean effect by Morris's method, with 95% intervals.

    Args:
        result: What `sensitivity` gave.
        measure: One of its measures. By default it is the first.
        ax: The axes to draw on.
    """
    sobol, ax, entries = result.method == "sobol", look.styled(ax, grid="x"), []
    table = result.of(measure).sort_values("total" if sobol else "mu_star", ascending=False)
    rows = np.arange(len(table))
    kinds = [("first_order", "alone (first order)", -0.14), ("total", "in all (total)", 0.14)]
    for (name, label, shift), color in zip(
        kinds if sobol else [("mu_star", "μ*", 0)], look.PALETTE, strict=False
    ):
        ax.hlines(rows + shift, table[f"{name}_low"], table[f"{name}_high"], color=color)
        entries.append(
            (ax.plot(table[name], rows + shift, "o", color=color, clip_on=False)[0], label)
        )
    if not sobol and table["chance"].max() > 0:
        (marks,) = ax.plot(table["chance"], rows, "x", color=look.MUTED, clip_on=False)
        entries.append((marks, "by chance alone"))
    look.name_ticks(ax.yaxis, table.index, most=len(table))
    ax.set(ylim=(len(table) - 0.4, -0.6), xlim=(0, 1 if sobol else None))
    ax.tick_params(axis="y", length=0)
    look.legend(ax, entries)
    what = "Share of the variance of" if sobol else "Mean absolute effect on"
    look.label_axes(ax, f"{what} {look.shown(measure or result.measures[0])}", "")
    return ax


def elementary_effects(
    result: Sensitivity, measure: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """The standard deviation of each setting's effects against their mean size, after Morris.

    Args:
        result: What `sensitivity` gave, with `method="morris"`.
        measure: One of its measures. By default it is the first.
        ax: The axes to draw on.
    """
    table, ax = result.of(measure), look.styled(ax, grid=None)
    if "mu_star" not in table:
        raise unknown("method for this plot", result.method, ["morris"])
    reach = 1.2 * table[["mu_star_high", "sd"]].max(axis=None) or 1
    (line,) = ax.plot([0, reach], [0, reach], ":", color=look.MUTED)
    ax.hlines(table["sd"], table["mu_star_low"], table["mu_star_high"], color=look.BLUE, alpha=0.4)
    ax.plot(table["mu_star"], table["sd"], "o", color=look.BLUE, clip_on=False)
    place: dict[str, Any] = {"xytext": (4, 5), "textcoords": "offset points"}
    for key, row in table[table["mu_star"] > reach / 20].iterrows():
        ax.annotate(look.shown(key), (row["mu_star"], row["sd"]), **place, **look.literal(8))
    ax.set(xlim=(0, reach), ylim=(0, reach))
    look.legend(ax, [(line, "effects vary by as much as their size")])
    look.label_axes(ax, "Mean absolute effect (μ*)", "Standard deviation of effects")
    return ax


def main_effect(
    result: Sensitivity,
    setting: str | None = None,
    measure: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A measure in each run against one setting, and its mean over the others (95% bars).

    Args:
        result: What `sensitivity` gave.
        setting: One of its free settings. By default it is the first.
        measure: One of its measures. By default it is the first.
        ax: The axes to draw on.
    """
    span, runs, ax = range_named(result.ranges, setting), result.runs, look.styled(ax)
    result.of(measure := measure or result.measures[0])
    some = runs.iloc[look.spaced(len(runs), _MOST_DOTS)]
    dots: dict[str, Any] = {"color": look.BLUE, "alpha": 0.25, "markersize": 3, "clip_on": False}
    ax.plot(some[span.key], some[measure], "o", markeredgewidth=0, **dots)
    positions = pd.Series(span.position_of(runs[span.key].to_numpy()))
    bins = (positions * _BINS).astype(int).clip(0, _BINS - 1)
    centres = span.unrounded_at(positions.groupby(bins).mean())
    # The runs of a block are alike, so each block counts once in a bin.
    by_bin = runs[measure].groupby([bins, runs["block"]]).mean().groupby(level=0)
    means, margins = by_bin.mean(), 1.96 * by_bin.sem()
    ax.errorbar(
        centres, means, margins, fmt="o-", color=look.VERMILION, markersize=4, linewidth=1.2
    )
    span_axis(ax, "x", span)
    look.label_axes(ax, look.shown(span.key), look.axis_label(measure))
    return ax


def power_curves(result: Power, *, ax: Axes | None = None) -> Axes:
    """The chance of detecting each difference, against the number of replicates.

    Args:
        result: What `power` gave.
        ax: The axes to draw on.
    """
    ax, table, entries = look.styled(ax), result.contrasts.dropna(), []
    names = list(table["contrast"].unique()[: look.MAX_LEGEND])
    most = 3 * (int(table["replicates"].max()) if len(table) else 10)
    counts = sorted({*np.geomspace(2, most, 40).round().astype(int).tolist(), *table["replicates"]})
    for name, color in zip(names, look.colors(len(names)), strict=True):
        for number, row in enumerate(table[table["contrast"] == name].itertuples()):
            chances = [result.chance(row, n) for n in counts]
            (line,) = ax.plot(counts, chances, "--" if number else "-", color=color)
            reached = result.chance(row, row.replicates)
            ax.plot(row.replicates, reached, "o", color=color, markersize=5)
            entries += [] if number else [(line, look.shown(name))]
    if table["contrast"].duplicated().any():
        entries.append((ax.plot([], "--", color=look.MUTED)[0], "without shared seeds"))
    ax.axhline(result.power, color=look.INK, linewidth=0.8)
    log_axis(ax, "x", most / 2)
    ax.set(xlim=(2, most), ylim=(0, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    look.legend(ax, entries)
    look.label_axes(ax, "Replicates of each condition", "Chance of detection")
    return ax
