"""A measure through the generations, run by run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb

from lexevo.errors import InputError
from lexevo.experiments.statistics.clusters import mean_misleads
from lexevo.experiments.statistics.summaries import large_difference
from lexevo.experiments.statistics.tables import (
    Columns,
    conditions,
    measurements,
    nobody_left,
    number_rows,
    numbers,
    require_columns,
)
from lexevo.viz import look
from lexevo.viz.plots.events import happenings, mark_events
from lexevo.viz.plots.references import Entries, mark_attested, mark_chance, mark_theory
from lexevo.viz.plots.series import Series

MAX_LINES = 1_000
MAX_POINTS = 2_000  # On one line.
_ALL_POINTS = 120_000
_VECTOR_POINTS = 25_000  # More than these are embedded in a PDF or SVG as a picture.


def trajectories(
    data: Any,
    *,
    measure: str = "violation_rate",
    by: Columns = None,
    chance: float | None = None,
    theory: Any = None,
    attested: float | None = None,
    events: Sequence[Any] | None = None,
    mean: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """A line for each run, coloured by condition, with each condition's mean in bold.

    A condition gets no mean if its runs end in two clusters, or if none ends near the mean. A cross
    marks where a population died out, and the mean of runs stops at the first of those.

    Args:
        data: Results, a model, a table with a `generation` column, or an array with a value for
            each generation (a row for each run).
        measure: The column to draw.
        by: The columns that make a condition, by default those that a sweep varied.
        chance: The height of a line for chance.
        theory: A `Prediction` or a rate, which gets a line.
        attested: The height of a line for the real language.
        events: The events to mark, by default those of the results or the model. They are numbered
            in order of time.
        mean: Whether to draw means at all.
        ax: The axes to draw on, or else new ones.

    >>> trajectories(results, by="network", chance=0.5)
    """
    table = _as_table(data, measure)
    by = conditions(data, by)
    require_columns(table, "generation", measure, *by)
    identity = [name for name in ("run", "replicate", "group", "node") if name in table]
    kept = table[list({"generation", measure, *by, *identity})].assign(_ended=nobody_left(table))
    series = Series(kept, by)
    bundles = [(*_by_run(rows, identity, measure), color) for rows, color in series]

    ax = look.styled(ax)
    total = sum(len(runs) for _, runs, _, _ in bundles)
    averaged = [mean and _has_a_middle(runs, measure, chance) for _, runs, _, _ in bundles]
    for (times, runs, _, color), has_mean in zip(bundles, averaged, strict=True):
        # Speakers come and go within a run, so their mean is of those present.
        middle = pd.DataFrame(runs).mean(skipna="node" in table).to_numpy() if has_mean else None
        _draw_runs(ax, times, runs, middle, color, total)
    entries: Entries = []
    if total > len(bundles):
        noun = "speaker" if "node" in table else "run"
        each = f"one {noun}" if total <= MAX_LINES else f"sampled {noun}s"
        entries.append((series.symbol(linewidth=0.8, alpha=0.6), each))
        label = "mean" if all(averaged) else "mean, unless split"
        entries += [(series.symbol(linewidth=2), label)] if any(averaged) else []
    if kept["_ended"].any():
        for times, runs, ended, color in bundles:
            _mark_ends(ax, times, runs[ended], color)
        entries.append((series.symbol(marker="x", linewidth=0), "died out"))
    entries += mark_events(ax, happenings(data, events, table["generation"].max()))
    entries += (
        mark_chance(ax, chance) + mark_attested(ax, attested) + mark_theory(ax, theory, measure)
    )
    series.legend(ax, entries)
    look.label_axes(ax, "Generation", look.axis_label(measure))
    look.whole_ticks(ax.xaxis)
    if measure == "members":
        look.whole_ticks(ax.yaxis)
        ax.update_datalim([(0, 0)], updatex=False)
    ax.margins(x=0.005, y=0.06)
    ax.autoscale_view()
    return ax


def _has_a_middle(runs: np.ndarray, measure: str, chance: float | None) -> bool:
    ends = np.sort(runs[:, -1][np.isfinite(runs[:, -1])])
    return len(ends) < 2 or not mean_misleads(ends, large_difference(measure, ends, chance))


def _as_table(data: Any, measure: str) -> pd.DataFrame:
    if not isinstance(data, np.ndarray | list | tuple | pd.Series):
        return measurements(data)
    if isinstance(data, pd.Series):
        return measurements(pd.DataFrame({"generation": data.index, measure: data.to_numpy()}))
    runs = np.atleast_2d(np.asarray(data, float))
    if runs.ndim != 2:
        raise InputError("Give a value for each generation, in one row for each run.")
    run, generation = np.indices(runs.shape).reshape(2, -1)
    return measurements(pd.DataFrame({"run": run, "generation": generation, measure: runs.ravel()}))


def _by_run(
    rows: pd.DataFrame, identity: list[str], measure: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The generations, a row of values for each run, with NaN where it was not measured, and the
    numbers of the runs that died out."""
    column, times = pd.factorize(numbers(rows, "generation"), sort=True)
    row = number_rows(rows, identity)
    if np.bincount(row * len(times) + column).max() > 1:
        raise InputError("A generation occurs twice. Add a `run` column, or name conditions in by.")
    runs = np.full((row.max() + 1, len(times)), np.nan)
    runs[row, column] = numbers(rows, measure)
    return times, runs, row[rows["_ended"].to_numpy()]


def _mark_ends(ax: Axes, times: np.ndarray, runs: np.ndarray, color: str) -> None:
    last = len(times) - 1 - np.isfinite(runs[:, ::-1]).argmax(axis=1)
    values = runs[np.arange(len(runs)), last]
    ax.plot(times[last], values, "x", color=color, markeredgewidth=1.6, clip_on=False, zorder=4)


def _draw_runs(
    ax: Axes, times: np.ndarray, runs: np.ndarray, mean: np.ndarray | None, color: str, total: int
) -> None:
    drawn = min(total, MAX_LINES)
    points = min(MAX_POINTS, _ALL_POINTS // drawn, len(times))
    as_picture = drawn * points > _VECTOR_POINTS

    def path(values: np.ndarray) -> np.ndarray:
        known = np.flatnonzero(np.isfinite(values))
        kept = known[look.spaced(len(known), points)]
        return np.column_stack([times[kept], values[kept]])

    if len(times) == 1:
        ax.plot(np.repeat(times, len(runs)), runs[:, 0], "o", color=color, markersize=4)
    elif len(runs) == 1:
        ax.plot(*path(runs[0]).T, color=color, linewidth=1.6, rasterized=as_picture)
    else:
        sample = runs[look.spaced(len(runs), max(1, len(runs) * drawn // total))]
        alpha = float(np.clip((3 if mean is None else 1.6) / np.sqrt(drawn), 0.05, 0.7))
        lines = LineCollection([path(run) for run in sample], colors=color, linewidths=0.8)
        lines.set(alpha=alpha, rasterized=as_picture)
        ax.add_collection(lines)
        if mean is not None:
            middle = path(mean).T
            ax.plot(*middle, color="white", linewidth=3.4, alpha=0.8, rasterized=as_picture)
            shade = np.multiply(to_rgb(color), 0.45 if len(sample) > 60 else 1)
            ax.plot(*middle, color=shade, linewidth=2, rasterized=as_picture)
