"""A calibration's posterior, its predictions, and the check of its emulator."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from lexevo.errors import InputError
from lexevo.experiments.statistics.attested import OBSERVED_EXPECTED
from lexevo.languages.phonologies.language import SHUFFLE_RATIO
from lexevo.viz import look
from lexevo.viz.plots.inference import range_named, span_axis

if TYPE_CHECKING:  # Importing them would slow every other report.
    from lexevo.experiments.inference.calibration import Calibration
    from lexevo.experiments.inference.ranges import Range

_BINS, _CELLS = 28, 90
_SHADES = ("#b5d7ec", "#3d95c9")
_MOST_QUANTILES = 400


def _positions(result: Calibration, span: Range) -> np.ndarray:
    return span.position_of(result.draws[span.key].to_numpy())


def _window(positions: np.ndarray, span: Range) -> tuple[float, float]:
    """The whole range, unless the posterior would then be too thin to see."""
    low, high = np.quantile(positions, [0.001, 0.999])
    if (width := high - low) > 0.12 or not width or (span.integer and span.high - span.low < _BINS):
        return 0, 1
    return max(0, low - width / 2), min(1, high + width / 2)


def _edges(span: Range, window: tuple[float, float], count: int) -> np.ndarray:
    """Even bins of positions, or bins of whole numbers that split none."""
    edges = np.linspace(*window, count + 1)
    if span.integer:
        half = span.step / 2
        halves = np.r_[span.value_at(edges[:-1]) - half, span.value_at(window[1]) + half]
        return span.position_of(np.unique(halves))
    return edges


def posterior(result: Calibration, setting: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The posterior of one setting, with its prior, its median and its 95% interval.

    Args:
        result: What `calibrate` gave.
        setting: One of its free settings. By default it is the first.
        ax: The axes to draw on.
    """
    span, ax = range_named(result.ranges, setting), look.styled(ax, grid=None)
    window = _window(positions := _positions(result, span), span)
    density, edges = np.histogram(positions, _edges(span, window, _BINS), density=True)
    bars = ax.stairs(density, span.unrounded_at(edges), fill=True, color=_SHADES[0])
    prior = ax.axhline(1, color=look.MUTED, linestyle="--", linewidth=1)
    row, level = result.posterior.loc[span.key], 0.04 * density.max()
    (mark,) = ax.plot(
        row[["low", "median", "high"]].astype(float), [level] * 3, "o-", markevery=[1],
        color=look.INK, markersize=5,
    )  # fmt: skip
    span_axis(ax, "x", span, window)
    ax.set_ylim(0, None)
    look.legend(ax, [(bars, "posterior"), (prior, "prior"), (mark, "median, 95%")])
    look.label_axes(ax, look.shown(span.key), "Density, relative to the prior")
    return ax


def joint_posterior(
    result: Calibration, x: str | None = None, y: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """The regions that hold 50% and 95% of two settings' posterior, with the runs that were made.

    Args:
        result: What `calibrate` gave.
        x: A free setting. By default it is the first.
        y: Another. By default it is the first of the others.
        ax: The axes to draw on.
    """
    across = range_named(result.ranges, x)
    if not (others := [span for span in result.ranges if span != across]):
        raise InputError("A joint posterior needs two free settings.")
    up, ax = range_named(others, y), look.styled(ax, grid=None)
    positions = [_positions(result, span) for span in (across, up)]
    windows = [_window(own, span) for own, span in zip(positions, (across, up), strict=True)]
    edges = [_edges(span, own, _CELLS) for span, own in zip((across, up), windows, strict=True)]
    counts = np.histogram2d(*positions, edges)[0]  # type: ignore[call-overload]
    # Smoothing is kept well under the width of the posterior's narrowest direction.
    cells = [np.interp(own, e, np.arange(len(e))) for own, e in zip(positions, edges, strict=True)]
    blur = np.clip(np.sqrt(abs(np.linalg.eigvalsh(np.cov(cells))[0])) / 4, 0.7, 6)
    areas = np.outer(*map(np.diff, edges))
    blurs = [blur * (len(own) > _CELLS / 2) for own in edges]
    density = scipy.ndimage.gaussian_filter(counts / areas, blurs)
    order = np.argsort(-density, axis=None)
    held = (density * areas).ravel()[order].cumsum()
    levels = density.ravel()[order][held.searchsorted(held[-1] * np.array([0.95, 0.5]))]
    # Each cell is given at both its edges or at its centre, so whole numbers stay as blocks.
    grids = []
    for axis, (span, own) in enumerate(zip((across, up), edges, strict=True)):
        places = np.r_[own[0], (own[1:] + own[:-1]) / 2, own[-1]]
        taken = np.arange(-1, len(own)).clip(0, len(own) - 2)
        if span.integer:
            places, taken = own.repeat(2)[1:-1], np.arange(len(own) - 1).repeat(2)
        grids.append(span.unrounded_at(places))
        density = density.take(taken, axis)
    bounds = [levels[0] * (1 - 2e-9), levels[1] * (1 - 1e-9), np.inf]
    ax.contourf(*grids, density.T, bounds, colors=_SHADES)
    entries: list[Any] = [(Patch(color=_SHADES[1]), "50%"), (Patch(color=_SHADES[0]), "95%")]
    if across.key in result.runs and up.key in result.runs:
        runs = result.runs[[across.key, up.key]].to_numpy().T
        entries.append((ax.plot(*runs, ".", color=look.INK, markersize=2, alpha=0.6)[0], "runs"))
    span_axis(ax, "x", across, windows[0])
    span_axis(ax, "y", up, windows[1])
    look.legend(ax, entries)
    look.label_axes(ax, look.shown(across.key), look.shown(up.key))
    return ax


def _kinds(table: Any) -> list[tuple[Any, str, str, str]]:
    kinds = (
        (table[~table["held_out"]], look.BLUE, "o", "fitted"),
        (table[table["held_out"]], look.VERMILION, "D", "held out"),
    )
    return [kind for kind in kinds if len(kind[0])]


def predictions(result: Calibration, *, ax: Axes | None = None) -> Axes:
    """Each target against what the posterior predicts for it, with 95% intervals.

    Args:
        result: What `calibrate` gave.
        ax: The axes to draw on.
    """
    ax, entries = look.styled(ax, grid=None), []
    for rows, color, marker, label in _kinds(result.targets):
        ax.vlines(rows["predicted"], rows["low"], rows["high"], color=color, alpha=0.3)
        (marks,) = ax.plot(rows["predicted"], rows["target"], marker, color=color, markersize=4)
        entries.append((marks, label))
    ends = result.targets["predicted"].agg(["min", "max"])
    entries.append((ax.plot(ends, ends, ":", color=look.INK, linewidth=1)[0], "equal"))
    look.legend(ax, entries)
    look.label_axes(ax, "Predicted", "Target")
    return ax


def target_misses(result: Calibration, *, most: int = 30, ax: Axes | None = None) -> Axes:
    """How far each target lies from its prediction, in standard deviations of all the errors.

    Args:
        result: What `calibrate` gave.
        most: The most targets to show. Those with the largest misses are chosen.
        ax: The axes to draw on.
    """
    table = result.targets.loc[result.targets["z"].abs().nlargest(most).index]
    table = table.sort_values(["held_out", "z"], ignore_index=True)
    ax, entries = look.styled(ax, grid=None), []
    band = ax.axvspan(-1.96, 1.96, color=look.FAINT, linewidth=0)
    for rows, color, marker, label in _kinds(table):
        ax.hlines(rows.index, 0, rows["z"], color=color, linewidth=1)
        entries.append(
            (ax.plot(rows["z"], rows.index, marker, color=color, markersize=4)[0], label)
        )
    ax.axvline(0, color=look.INK, linewidth=0.8)
    names = (
        table["measure"].str.replace(OBSERVED_EXPECTED, "O/E ").str.replace(SHUFFLE_RATIO, "ratio ")
    )
    look.name_ticks(ax.yaxis, names, most=len(names))
    reach = max(3, 1.1 * table["z"].abs().max())
    ax.set(ylim=(len(table) - 0.4, -0.6), xlim=(-reach, reach))
    ax.tick_params(axis="y", length=0)
    look.legend(ax, [*entries, (band, "95%")])
    look.label_axes(ax, "Target less prediction (SD)", "")
    return ax


def emulator_check(result: Calibration, *, ax: Axes | None = None) -> Axes:
    """The emulator's misses on runs that are left out, against a normal distribution's quantiles.

    Args:
        result: What `calibrate` gave.
        ax: The axes to draw on.
    """
    ax, misses = look.styled(ax, grid=None), np.sort(result.misses.to_numpy(), axis=None)
    normal = scipy.stats.norm.ppf((np.arange(len(misses)) + 0.5) / len(misses))
    some = np.unique(normal.searchsorted(np.linspace(normal[0], normal[-1], _MOST_QUANTILES)))
    ax.plot(normal[some], misses[some], "o", color=look.BLUE, markersize=2.5)
    (line,) = ax.plot(normal[[0, -1]], normal[[0, -1]], ":", color=look.INK, linewidth=1)
    look.legend(ax, [(line, "as the emulator expects")])
    look.label_axes(ax, "Normal quantile", "Miss on a run left out (SD)")
    return ax
