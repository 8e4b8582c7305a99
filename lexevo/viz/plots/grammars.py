"""Constraint weights, at one time and through the generations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from lexevo.errors import InputError
from lexevo.experiments.statistics.clusters import mean_misleads
from lexevo.experiments.statistics.tables import is_last, measurements, nobody_left, require_columns
from lexevo.viz import look
from lexevo.viz.plots.events import happenings, mark_events
from lexevo.viz.plots.references import Entries

WEIGHT_OF = "weight_"
_MOST_DOTS, _MOST_LINES, _MOST_POINTS = 100, 30, 500  # For each constraint.


def weights(data: Any, *, most: int = 24, ax: Axes | None = None) -> Axes:
    """A bar for each constraint's weight, or for the `most` largest.

    Of several runs, each is a dot and the bar is their mean. Where they split, there is no bar.

    Args:
        data: A grammar, or a mapping from names to weights. Results, a model or a table of
            `weight_…` columns give each run's last generation.
        most: The greatest number of constraints to draw.
        ax: The axes to draw on, or else new ones.

    >>> weights(model.speaker_at(0).grammar)
    """
    if not isinstance(data, pd.DataFrame) and not hasattr(data, "datacollector"):
        data = getattr(data, "weights", data)
    if hasattr(data, "items") and not isinstance(data, pd.DataFrame):
        ends = pd.DataFrame([dict(data.items())], dtype=float)
    else:
        table = measurements(data)
        if nobody_left(table := table[is_last(table)]).all():
            raise InputError("The population died out, so there are no weights at the end.")
        ends = _weight_columns(table)
    kept = ends.loc[:, _largest(ends.abs().mean(), most)].dropna(how="all")
    means, rows = kept.mean().mask(_split(kept)), np.arange(kept.shape[1])

    ax = look.styled(ax, grid="x")
    colors = np.where(means >= 0, look.BLUE, look.ORANGE)
    ax.barh(rows, means.fillna(0), 0.66, color=colors, alpha=0.55 if len(kept) > 1 else 1)
    if len(kept) > 1:
        dots = kept.iloc[look.spaced(len(kept), _MOST_DOTS)].to_numpy()
        style: dict[str, Any] = {"color": look.INK, "ms": 3, "mew": 0, "alpha": 0.7}
        look.legend(
            ax, [(ax.plot(dots.ravel(), np.tile(rows, len(dots)), "o", **style)[0], "one run")]
        )
    for row, mean, (_, own) in zip(rows, means, kept.items(), strict=True):
        side, end = (-1, own.min()) if mean < 0 else (1, own.max())
        text = "split" if np.isnan(mean) else f"{mean:z.2f}".replace("-", "−")
        place: dict[str, Any] = {"ha": "left" if side > 0 else "right", "va": "center"}
        ax.annotate(
            text, (end, row), (4 * side, 0), textcoords="offset points", **place, **look.literal(8)
        )
    ax.axvline(0, color=look.MUTED, linewidth=0.8)
    look.name_ticks(ax.yaxis, kept.columns, most)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.use_sticky_edges = False
    ax.margins(x=0.25)
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    look.label_axes(ax, "Weight", _caption(len(rows), ends.shape[1]))
    return ax


def weight_trajectories(
    data: Any, *, most: int = 7, events: Sequence[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """The mean weight of each constraint through the generations, or of the `most` largest.

    Where runs end with weights that split, each run has a thin line in place of the mean.

    Args:
        data: Results, a model, or a table of `generation` and `weight_…` columns.
        most: The greatest number of constraints to draw.
        events: The events to mark, by default those of the results or the model.
        ax: The axes to draw on, or else new ones.

    >>> weight_trajectories(results)
    """
    table = measurements(data)
    require_columns(table, "generation")
    every, times = _weight_columns(table), table["generation"].to_numpy()
    kept = every.loc[:, _largest(every.abs().groupby(times).mean().max(), most)]
    means = kept.groupby(times).mean()
    means = means.iloc[look.spaced(len(means), _MOST_POINTS)]
    split = _split(kept[is_last(table)]) & ("run" in table)

    ax, entries = look.styled(ax), Entries()
    ax.axhline(0, color=look.MUTED, linewidth=0.8)
    marker = "o" if len(means) == 1 else ""
    colors = _constraint_colors(table, list(kept))
    for name, label, color in zip(kept, look.labels(kept), colors, strict=True):
        if split[name]:
            lines = _each_run(table["run"].to_numpy(), np.column_stack([times, kept[name]]))
            thin = LineCollection(lines, colors=color, linewidths=0.7, alpha=0.6)
            entries.append((ax.add_collection(thin), f"{label}, each run"))
        else:
            entries.append((ax.plot(means[name], color=color, lw=1.4, marker=marker)[0], label))
    entries += mark_events(ax, happenings(data, events, times.max()))
    look.legend(ax, entries, _caption(kept.shape[1], every.shape[1]))
    look.label_axes(ax, "Generation", "Weight" if split.any() else "Mean weight")
    look.whole_ticks(ax.xaxis)
    ax.margins(x=0.005, y=0.08)
    ax.autoscale_view()
    return ax


def _constraint_colors(table: pd.DataFrame, drawn: list[str]) -> list[str]:
    """Where colours suffice, each constraint keeps its own in plots that leave others out."""
    names = [name.removeprefix(WEIGHT_OF) for name in table if str(name).startswith(WEIGHT_OF)]
    if len(names) > len(look.PALETTE):
        return look.colors(len(drawn))
    return [look.PALETTE[names.index(name)] for name in drawn]


def _split(ends: pd.DataFrame) -> pd.Series:
    """For each constraint, whether its mean would be a weight that describes no run."""
    ends, scale = ends.dropna(), ends.abs().max().max()
    found = [len(own) > 1 and mean_misleads(np.sort(own), scale) for _, own in ends.items()]
    return pd.Series(found, ends.columns, bool)


def _each_run(run: np.ndarray, points: np.ndarray) -> list[np.ndarray]:
    runs = np.unique(run)
    lines = (points[run == each] for each in runs[look.spaced(len(runs), _MOST_LINES)])
    return [line[look.spaced(len(line), _MOST_POINTS)] for line in lines]


def _weight_columns(table: pd.DataFrame) -> pd.DataFrame:
    names = {
        name: name.removeprefix(WEIGHT_OF) for name in table if str(name).startswith(WEIGHT_OF)
    }
    columns = table[list(names)].rename(columns=names)
    # A constraint that no speaker has is recorded as zero.
    return columns.loc[:, columns.any() | ~columns.any().any()]


def _largest(sizes: pd.Series, most: int) -> pd.Series:
    if sizes.empty or most < 1:
        raise InputError(f"There are no weights to draw. A table needs {WEIGHT_OF}… columns.")
    return sizes.rank(method="first", ascending=False) <= most


def _caption(drawn: int, total: int) -> str:
    return "Constraint" if drawn == total else f"Largest {drawn} of {total:,} constraints"
