"""Words' scores against their ratings or labels, and the gains of induced constraints."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from lexevo.errors import InputError
from lexevo.phonology.notation import EVERYTHING
from lexevo.phonotactics.induction.result import Induction
from lexevo.phonotactics.scoring import Scores
from lexevo.viz import look

_TITLES = {"spearman": "Spearman's ρ", "auc": "Area under the curve"}


def ratings(scores: Scores, *, ax: Axes | None = None) -> Axes:
    """Ratings against scores or, for labels, the distribution of scores under each.

    Args:
        scores: What `score` gave with `ratings`.
        ax: The axes to draw on, or else new ones.
    """
    if scores.agreement is None or scores.ratings is None:
        raise InputError("The plot needs ratings. Name their column.")
    ax, rated = look.styled(ax), scores.ratings
    penalties = scores.table["score"][rated.index]
    if scores.good is None:
        crowded = len(rated) > 2000
        ax.scatter(
            penalties,
            rated,
            4 if crowded else 22,
            look.BLUE,
            alpha=0.6,
            linewidths=0,
            rasterized=crowded,
        )
        look.label_axes(ax, "Score h (higher is worse)", look.shown(rated.name))
    else:
        if rated.nunique() > len(look.PALETTE):
            rated = rated.where(rated == scores.good, "all other labels")
        labels, entries = dict.fromkeys([scores.good, *rated.value_counts().index]), []
        bins = np.histogram_bin_edges(penalties, int(np.clip(np.sqrt(len(rated)), 5, 50)))
        for label, name, color in zip(labels, look.labels(labels), look.PALETTE, strict=False):
            counts = np.histogram(penalties[rated == label], bins)[0]
            entries.append((ax.stairs(counts / counts.sum(), bins, color=color, lw=1.6), name))
        look.legend(ax, entries)
        look.label_axes(ax, "Score h (higher is worse)", "Share of the label's words")
    measure, value, low, high, _ = scores.agreement.iloc[0]
    ax.set_title(
        f"{_TITLES[measure]} {value:.3f} (95%: {low:.3f} to {high:.3f})",
        loc="left",
        pad=6 if scores.good is None else 26,
        **look.literal(10),
    )
    return ax


def gains(result: Induction, *, ax: Axes | None = None) -> Axes:
    """What each induced constraint gained, in the order of their finding and coloured by tier.

    Args:
        result: What `induce` gave.
        ax: The axes to draw on, or else new ones.
    """
    ax, entries = look.styled(ax), []
    tiers = np.array([constraint.tier for constraint in result.data.constraints], object)
    names = [EVERYTHING, *result.tiers]
    for tier, label, color in zip(names, look.labels(names), look.colors(len(names)), strict=True):
        (places,) = np.nonzero((tiers == tier) & (result.gains > 0))
        dots = ax.scatter(places + 1, result.gains[places], 20, color, linewidths=0)
        entries.append((dots, "All segments" if tier == EVERYTHING else label))
    ax.set_yscale("log")
    ax.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    ax.yaxis.set_major_formatter("{x:,g}")
    look.legend(ax, entries, "Tier")
    look.label_axes(ax, "Constraint", "Gain in log-likelihood")
    return ax
