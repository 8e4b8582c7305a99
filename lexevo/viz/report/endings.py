"""How the runs of one condition ended, in words. Each `row` is one of `summarize`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from lexevo.community.networks.network import counted
from lexevo.experiments.statistics.summaries import large_difference

# Values spread widely if their range is this share of the measure's scale.
_WIDE = 0.3
Form = Callable[[float], str]


def percent(share: float | None) -> str:
    return "–" if pd.isna(share) else f"{share:.1%}"


def span(low: float, high: float, form: str = "z.3f") -> str:
    return "–" if pd.isna(low) else f"{low:{form}} to {high:{form}}"


def wide_range(measure: str, chance: float, values: np.ndarray) -> float:
    """The range beyond which a mean alone says too little of these values."""
    return _WIDE * large_difference(measure, values, chance)


def two_clusters(row: Any, form: Form) -> str:
    upper = round(row.upper_share * row.runs)
    return (
        f"about {form(row.lower_mean)} in {counted(int(row.runs) - upper, 'run')} and about "
        f"{form(row.upper_mean)} in {upper:,}"
    )


def ending(row: Any, form: Form, wide: float) -> str:
    """What to say after "ended": the clusters, the range where it is wide, or else the mean."""
    if row.bimodal:
        return f"at {two_clusters(row, form)}"
    if row.highest - row.lowest > wide:
        return f"between {form(row.lowest)} and {form(row.highest)}"
    return f"at {form(row.mean)}"


def mean_cells(row: Any) -> list[str]:
    """The mean and its interval, or else the two clusters and their shares."""
    if not row.runs:
        return ["died out", "–"]
    lost = f" (without {row.died_out:,} that died out)" if row.died_out else ""
    if not row.bimodal:
        return [f"{row.mean:.3f}{lost}", span(row.low, row.high)]
    shares = f"split {1 - row.upper_share:.0%} : {row.upper_share:.0%}"
    return [f"{row.lower_mean:.3f} or {row.upper_mean:.3f}{lost}", shares]


def in_upper_cluster(values: pd.Series, row: Any) -> pd.Series:
    """Clusters have the least variance within them, so each value is nearest to its own."""
    return values > (row.lower_mean + row.upper_mean) / 2
