"""A whole phonology's patterns, as simulated and as attested."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lexevo.errors import InputError
from lexevo.experiments.statistics.attested import beside_attested, by_shuffle_ratios
from lexevo.experiments.statistics.tables import require_columns
from lexevo.viz import look

_HIGHEST = 2.0
_SHUFFLE = "against a shuffle"


def attested_scatter(
    data: Any, *, among: pd.DataFrame | None = None, ax: Axes | None = None
) -> Axes:
    """Each pattern's simulated observed/expected against the attested one, with 95% intervals.

    Args:
        data: The results or the model of one condition, or its rows of `beside_attested`.
        among: Rows of `beside_attested` that set the scale, so that several plots can share it.
        ax: The axes to draw on, or else new ones.
    """
    table, ax = _one_condition(data), look.styled(ax, grid=None)
    x, y = _figures(table)
    in_view = (table if among is None else among)[["attested", "simulated"]].to_numpy()
    bottom = max(np.nanmin(in_view, initial=1) - 0.1, -0.02)
    top = min(np.nanmax(in_view, initial=1) + 0.1, _HIGHEST)
    x, y, entries = np.minimum(x, top), np.minimum(y, top), []
    for differs, color, marker, label in (
        (False, look.BLUE, "o", "no clear difference"),
        (True, look.VERMILION, "D", "differs"),
    ):
        if (own := (table["differs"] == differs).to_numpy()).any():
            style: dict[str, Any] = {"color": color, "linewidth": 0.8, "alpha": 0.35}
            ax.hlines(y[0, own], *x[1:, own], **style)
            ax.vlines(x[0, own], *y[1:, own], **style)
            marks: dict[str, Any] = {
                "color": color,
                "mec": "white",
                "mew": 0.5,
                "ms": 5,
                "clip_on": False,
            }
            entries.append((ax.plot(x[0, own], y[0, own], marker, **marks)[0], label))
    (diagonal,) = ax.plot([0, top], [0, top], ":", color=look.INK, linewidth=1, zorder=0)
    level = ax.axhline(1, color=look.MUTED, linewidth=1, dashes=(5, 3), zorder=0)
    ax.set(xlim=(bottom, top), ylim=(bottom, top))
    look.legend(ax, [*entries, (diagonal, "perfect fit"), (level, "no leak")])
    look.label_axes(ax, f"Attested O/E, {_SHUFFLE}", f"Simulated O/E, {_against(table)}")
    return ax


def attested_intervals(data: Any, *, most: int = 50, ax: Axes | None = None) -> Axes:
    """A row for each pattern, with its attested and its simulated observed/expected.

    Lines are 95% intervals. Where the runs split, the lowest and the highest stand for the mean.

    Args:
        data: The results or the model of one condition, or its rows of `beside_attested`.
        most: The greatest number of patterns. Those that the lists measure best are kept.
        ax: The axes to draw on, or else new ones.
    """
    table = _one_condition(data)
    margins = table["attested_high"] - table["attested"]
    table = table[margins.rank(method="first") <= most].sort_values("attested", kind="stable")
    ax, entries, rows = look.styled(ax, grid="x"), [], np.arange(len(table))
    kinds = ((-0.16, look.INK, "attested"), (0.16, look.VERMILION, "simulated"))
    against = {"attested": _SHUFFLE, "simulated": _against(table)}
    for (shift, color, label), figures in zip(kinds, _figures(table), strict=True):
        middles, *ends = np.minimum(figures, _HIGHEST)
        ax.hlines(rows + shift, *ends, color=color, linewidth=1.2)
        entries.append(
            (
                ax.plot(middles, rows + shift, "o", color=color, ms=3.5)[0],
                f"{label}, {against[label]}",
            )
        )
    if (split := table["split"].to_numpy()).any():
        ends = np.minimum(table[["lowest", "highest"]][split].to_numpy(), _HIGHEST)
        style: dict[str, Any] = {"color": look.VERMILION, "mfc": "white", "ms": 4}
        entries.append((ax.plot(ends, rows[split] + 0.16, "D", **style)[0], "runs split"))
    ax.axvline(1, color=look.MUTED, linewidth=1, dashes=(5, 3))
    look.name_ticks(ax.yaxis, table["pattern"], most)
    ax.set_ylim(len(table) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    look.legend(ax, entries)
    look.label_axes(ax, "Observed / expected", "")
    return ax


def _one_condition(data: Any) -> pd.DataFrame:
    table = data if isinstance(data, pd.DataFrame) else beside_attested(data)
    require_columns(table, "pattern", "measure", "simulated", "attested")
    if table.empty or table["pattern"].duplicated().any():
        raise InputError("This plot shows one condition. Give it those rows of beside_attested.")
    return table


def _against(table: pd.DataFrame) -> str:
    return _SHUFFLE if by_shuffle_ratios(table) else "against the coinages"


def _figures(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The attested values and the simulated ones, each with the ends of their intervals."""
    simulated = table[["simulated", "low", "high"]].mask(table["split"], axis=0)
    return table[["attested", "attested_low", "attested_high"]].to_numpy().T, simulated.to_numpy().T
