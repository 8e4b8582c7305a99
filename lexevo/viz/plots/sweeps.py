"""How runs end, against the settings that were varied."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle
from matplotlib.ticker import NullLocator

from lexevo.errors import InputError
from lexevo.experiments.statistics.outcomes import (
    CENSORED_BY,
    FATES,
    RATE,
    SHARES,
    censored_in,
    outcomes,
    with_outcome,
)
from lexevo.experiments.statistics.summaries import incidence, summarize
from lexevo.experiments.statistics.tables import (
    Columns,
    conditions,
    is_ordered,
    number_rows,
)
from lexevo.viz import look
from lexevo.viz.plots.events import happenings, mark_events
from lexevo.viz.plots.references import Entries, mark_attested, mark_chance, mark_predictions
from lexevo.viz.plots.series import Series

_VECTOR_DOTS = 2_000
_MAX_WRITTEN_CELLS = 120


def outcome(
    data: Any,
    x: str | None = None,
    *,
    measure: str = RATE,
    by: Columns = None,
    since: int | None = None,
    chance: float | None = None,
    theory: Mapping[Any, Any] | None = None,
    attested: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """How runs end against the setting `x`: a dot for each, and the mean with its 95% interval.

    Where runs are bimodal, each cluster's mean is drawn instead.

    Args:
        data: Results, a model, or a table of their measures or outcomes.
        x: The setting along the x axis. Without it, all runs are in one column.
        measure: The column to draw, or `extinct` or `fixed` for the share of such runs.
        by: The columns that give the colours, by default a sweep's other settings.
        since: Take each run's mean from this generation on, in place of its last value.
        chance: The height of a line for chance.
        theory: A dictionary from values of `x` to rates or to `Prediction`s.
        attested: The height of a line for the real language.
        ax: The axes to draw on, or else new ones.

    >>> outcome(results, "speakers", since=25, chance=0.5)
    """
    if not isinstance(theory, Mapping | None):
        raise InputError(f"theory takes a dictionary from values of {x} to predictions.")
    by = [name for name in conditions(data, by) if name != x]
    keys = [*by, x] if x else by
    runs = outcomes(data, measure=measure, by=keys, since=since).reset_index(drop=True)
    level = number_rows(runs, [x] if x else [])
    values = _levels(runs[x], level) if x else pd.Series(["all runs"])
    ax = look.styled(ax)
    places = _lay_out_x(ax, values)
    logarithmic = ax.get_xscale() == "log"
    even = np.log(places) if logarithmic else places
    room = np.diff(even).min() if len(even) > 1 else 1.0

    series = Series(runs, by)
    jitter = np.random.default_rng(0).uniform(-0.16, 0.16, len(runs))
    any_split, joined = False, is_ordered(values) and values.notna().all()
    for number, (part, color) in enumerate(series):
        rows = part.index.to_numpy()
        shift = (number - (len(series) - 1) / 2) * 0.5
        dots = even[level[rows]] + (shift + jitter[rows]) * room / len(series)
        middles = even[np.unique(level[rows])] + shift * room / len(series)
        if logarithmic:
            dots, middles = np.exp(dots), np.exp(middles)
        if measure not in SHARES:
            alpha = np.clip(2.5 / np.sqrt(len(part) / len(middles)), 0.08, 0.45)
            waiting = censored_in(part, measure)
            ends = part[measure].to_numpy(float)
            style: dict[str, Any] = {
                "color": color,
                "ms": 4,
                "rasterized": len(runs) > _VECTOR_DOTS,
            }
            ax.plot(dots[~waiting], ends[~waiting], "o", mew=0, alpha=alpha, **style)
            if waiting.any():
                ax.plot(dots[waiting], ends[waiting], "^", mfc="none", mew=0.8, **style)
        summary = summarize(part.assign(_x=level[rows]), measure=measure, by="_x")
        _draw_means(ax, middles, summary, color, joined=joined)
        any_split |= summary["bimodal"].any()

    entries: Entries = [(series.symbol(marker="o", mec="white", ms=7), "mean, 95%")]
    if measure not in SHARES:
        entries.insert(0, (series.symbol(marker="o", ms=4, mew=0, alpha=0.45, lw=0), "one run"))
    if censored_in(runs, measure).any():
        entries.append((series.symbol(marker="^", mfc="none", ms=5, lw=0), "censored"))
    if any_split:
        entries.append(
            (series.symbol(marker="D", mfc="white", mew=1.5, lw=0), "cluster, area by share")
        )
    if left_out := len(runs) - len(with_outcome(runs, measure)):
        entries.append((series.symbol(lw=0), f"{left_out:,} died out, not shown"))
    predicted = [(at, (theory or {}).get(value)) for at, value in zip(places, values, strict=True)]
    entries += mark_chance(ax, chance) + mark_attested(ax, attested)
    series.legend(ax, entries + mark_predictions(ax, predicted, measure))
    look.label_axes(ax, look.shown(x or "", 200), _outcome_label(measure, since))
    return ax


def _levels(column: pd.Series, codes: np.ndarray) -> pd.Series:
    return column.iloc[np.unique(codes, return_index=True)[1]]


def _lay_out_x(ax: Axes, values: pd.Series) -> np.ndarray:
    """Where each value goes: on a linear or log scale if that parts them well, or else evenly."""
    if is_ordered(values) and values.notna().all() and len(values) > 2:
        places = values.to_numpy(float)
        scales = {"linear": places} | ({"log": np.log(places)} if places[0] > 0 else {})
        evenness = {name: np.diff(at).min() / np.diff(at).mean() for name, at in scales.items()}
        scale = max(evenness, key=evenness.__getitem__)
        if evenness[scale] > 0.25:
            ax.set_xscale(scale)
            ax.xaxis.set_minor_locator(NullLocator())
            fitting = look.room(ax) // (2 + max(map(len, look.labels(places))))
            ticks = places[look.spaced(len(places), min(11, max(2, fitting)))]
            ax.set_xticks(ticks, look.labels(ticks), **look.literal())
            return places
    look.name_ticks(ax.xaxis, values)
    ax.set_xlim(-0.5, len(values) - 0.5)
    return np.arange(len(values), dtype=float)


def _draw_means(
    ax: Axes, places: np.ndarray, summary: pd.DataFrame, color: str, *, joined: bool
) -> None:
    means, low, high = (summary[name].mask(summary["bimodal"]) for name in ("mean", "low", "high"))
    ax.vlines(places, low, high, color=color, linewidth=1.8, zorder=3)
    ax.plot(places, means, "o-" if joined else "o", color=color, mec="white", ms=7, zorder=3)
    split = summary[summary["bimodal"]]
    shares = {"lower_mean": 1 - split["upper_share"], "upper_mean": split["upper_share"]}
    for cluster, share in shares.items() if len(split) else ():
        style: dict[str, Any] = {"marker": "D", "fc": "white", "ec": color, "lw": 1.5, "zorder": 3}
        ax.scatter(places[split.index], split[cluster], 70 * share, **style)


def _outcome_label(measure: str, since: int | None) -> str:
    when = " at the end" if since is None else f", mean from generation {since:,}"
    return look.axis_label(measure) + ("" if measure in (*SHARES, *CENSORED_BY) else when)


def phase_diagram(
    data: Any,
    x: str,
    y: str,
    *,
    measure: str = RATE,
    since: int | None = None,
    chance: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean outcome for each pair of two settings, pooled over any others.

    A cell whose runs are bimodal is cut in two, with a colour for each cluster and a width for its
    share of the runs.

    Args:
        data: Results, or a table such as `results.model`.
        x: The setting along the horizontal axis.
        y: The setting along the vertical axis.
        measure: The column that gives each cell its colour.
        since: Take each run's mean from this generation on, in place of its last value.
        chance: The violation rate that gets the neutral colour.
        ax: The axes to draw on, or else new ones.

    >>> phase_diagram(results, "speakers", "encounter_selection", chance=0.5)
    """
    if x == y:
        raise InputError("A phase diagram needs two different settings.")
    runs = outcomes(data, measure=measure, by=[x, y], since=since)
    column, row = number_rows(runs, [x]), number_rows(runs, [y])
    cells = summarize(runs.assign(_x=column, _y=row), measure=measure, by=["_x", "_y"])
    split = cells["bimodal"]
    lower = cells["mean"].mask(split, cells["lower_mean"])
    upper = cells["mean"].mask(split, cells["upper_mean"])
    if measure == RATE or measure in SHARES:
        scale = look.rate_scale(chance if measure == RATE else None)
    else:
        scale = ScalarMappable(Normalize(*np.nan_to_num([lower.min(), upper.max()])), "viridis")
    grid = np.full((row.max() + 1, column.max() + 1), np.nan)
    grid[cells["_y"], cells["_x"]] = lower

    ax = look.styled(ax, grid=None)
    edges = [np.arange(count + 1) - 0.5 for count in grid.shape[::-1]]
    ax.pcolormesh(*edges, scale.to_rgba(grid), ec="white", lw=0.5)
    shares = cells["upper_share"].fillna(0)
    written = grid.size <= _MAX_WRITTEN_CELLS and 7 * grid.shape[1] <= look.room(ax)
    for i, j, low, high, share in zip(cells["_x"], cells["_y"], lower, upper, shares, strict=True):
        parts = [(low, i, "")]
        if share:
            left, right = i + 0.5 - share, i + 0.5
            corners = [left, right, right, left], [j - 0.5, j - 0.5, j + 0.5, j + 0.5]
            ax.fill(*corners, fc=scale.to_rgba(high), lw=0)
            ax.add_patch(
                Rectangle((i - 0.5, j - 0.5), 1, 1, fill=False, ec="white", lw=3, zorder=2)
            )
            both = [(low, (i - 0.5 + left) / 2, 1 - share), (high, (left + right) / 2, share)]
            parts = [(value, at, f"\n{own:.0%}") for value, at, own in both if own > 0.3]
        if written and not np.isnan(low):
            for value, at, of_runs in parts:
                dark = np.dot(scale.to_rgba(value)[:3], (0.3, 0.6, 0.1)) < 0.5
                style: dict[str, Any] = look.literal(8) | ({"color": "white"} if dark else {})
                text = f"{value:.2f}" if abs(value) < 100 else f"{value:.3g}"
                ax.text(at, j, text + of_runs, ha="center", va="center", **style)
    if grid.size <= _MAX_WRITTEN_CELLS and measure != "died_out":
        for i, j, count in cells.query("died_out > 0")[["_x", "_y", "died_out"]].to_numpy():
            note = ax.text(i, j - 0.42, f"{count:,} died out", ha="center", **look.literal(8))
            note.set(bbox={"facecolor": "white", "alpha": 0.8, "lw": 0, "pad": 1})
    look.name_ticks(ax.xaxis, _levels(runs[x], column), 16)
    look.name_ticks(ax.yaxis, _levels(runs[y], row), 16)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    look.color_key(
        ax, scale, _outcome_label(measure, since), clipped=upper.max() > scale.get_clim()[1]
    )
    look.label_axes(ax, look.shown(x), look.shown(y))
    return ax


def fates(
    data: Any, *, by: Columns = None, events: Sequence[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """The share of runs that have gone extinct, and that have fixed, by each generation.

    Args:
        data: Results, a model, or a table of their measures or outcomes.
        by: The columns that make a condition, by default those that a sweep varied.
        events: The events to mark, by default those of the results or the model.
        ax: The axes to draw on, or else new ones.

    >>> fates(results, by="network")
    """
    by = conditions(data, by)
    series = Series(curves := incidence(data, by=by), by)
    styles = dict(zip(FATES, ("-", "--"), strict=True))
    ax = look.styled(ax)
    for curve, color in series:
        for fate in FATES:
            if fate == "extinct" or curve[fate].any():
                steps = np.append(0, curve["generation"]), np.append(0, curve[fate])
                ax.step(*steps, styles[fate], where="post", color=color, linewidth=1.6)
    entries: Entries = [(series.symbol(linestyle=style), fate) for fate, style in styles.items()]
    marked = happenings(data, events, curves["generation"].max())
    series.legend(ax, entries + mark_events(ax, marked))
    look.label_axes(ax, "Generation", "Share of runs")
    look.whole_ticks(ax.xaxis)
    ax.set_ylim(-0.03, 1.03)
    return ax
