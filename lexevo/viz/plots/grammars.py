"""Constraint weights, at one time and through the generations."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lexevo.errors import InputError
from lexevo.experiments.statistics.tables import measurements, nobody_left, require_columns
from lexevo.viz import look

PREFIX = "weight_"


def weights(data: Any, *, most: int = 24, ax: Axes | None = None) -> Axes:
    """A bar for each constraint's weight, or for the `most` largest.

    `data` is a grammar or a mapping from names to weights. Given results, a model or a table of
    `weight_…` columns, the bars are means over each run's last generation.

    >>> weights(model.speaker_at(0).grammar)
    """
    if not isinstance(data, pd.DataFrame) and not hasattr(data, "datacollector"):
        data = getattr(data, "weights", data)
    if hasattr(data, "items") and not isinstance(data, pd.DataFrame):
        values = pd.Series(dict(data.items()), dtype=float)
    else:
        table = measurements(data)
        if "generation" in table:
            times = table["generation"]
            last = times.groupby(table["run"]).transform("max") if "run" in table else times.max()
            table = table[times == last]
        if nobody_left(table).all():
            raise InputError("The population died out, so there are no weights at the end.")
        values = _weight_columns(table).mean()
    kept = values[_largest(values.abs(), most)]

    ax = look.styled(ax, grid="x")
    colors = np.where(kept >= 0, look.BLUE, look.ORANGE)
    bars = ax.barh(np.arange(len(kept)), kept, height=0.66, color=colors)
    ax.bar_label(bars, [f"{w:.2f}".replace("-", "−") for w in kept], padding=3, **look.literal(8))
    ax.axvline(0, color=look.MUTED, linewidth=0.8)
    look.name_ticks(ax.yaxis, kept.index, most)
    ax.set_ylim(len(kept) - 0.4, -0.6)
    ax.use_sticky_edges = False
    ax.margins(x=0.2)
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    look.label_axes(ax, "Weight", _caption(len(kept), len(values)))
    return ax


def weight_trajectories(data: Any, *, most: int = 7, ax: Axes | None = None) -> Axes:
    """The mean weight of each constraint through the generations, or of the `most` largest.

    >>> weight_trajectories(results)
    """
    table = measurements(data)
    require_columns(table, "generation")
    means = _weight_columns(table).groupby(table["generation"].to_numpy()).mean()
    kept = means.loc[:, _largest(means.abs().max(), most)].iloc[look.spaced(len(means), 500)]

    ax = look.styled(ax)
    ax.axhline(0, color=look.MUTED, linewidth=0.8)
    marker = "o" if len(kept) == 1 else ""
    entries = [
        (ax.plot(kept.index, kept[name], color=color, lw=1.4, marker=marker)[0], look.shown(name))
        for name, color in zip(kept, look.colors(kept.shape[1]), strict=True)
    ]
    look.legend(ax, entries, _caption(kept.shape[1], means.shape[1]))
    look.label_axes(ax, "Generation", "Mean weight")
    ax.margins(x=0.005)
    return ax


def _weight_columns(table: pd.DataFrame) -> pd.DataFrame:
    names = {name: name.removeprefix(PREFIX) for name in table if str(name).startswith(PREFIX)}
    columns = table[list(names)].rename(columns=names)
    # A constraint that no speaker has is recorded as zero.
    return columns.loc[:, columns.any() | ~columns.any().any()]


def _largest(sizes: pd.Series, most: int) -> pd.Series:
    if sizes.empty or most < 1:
        raise InputError(f"There are no weights to draw. A table needs {PREFIX}… columns.")
    return sizes.rank(method="first", ascending=False) <= most


def _caption(drawn: int, total: int) -> str:
    return "Constraint" if drawn == total else f"Largest {drawn} of {total:,} constraints"
