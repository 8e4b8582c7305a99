"""Summaries of many runs, with the run as the unit."""

from typing import Any

import numpy as np
import pandas as pd

from lexevo.errors import InputError
from lexevo.experiments.statistics import clusters, uncertainty
from lexevo.experiments.statistics.outcomes import (
    CENSORED_BY,
    FATES,
    RATE,
    ROUNDING,
    SHARES,
    censored_in,
    died_out_in,
    independent_units,
    mean_or_nan,
    outcomes,
    unit_means,
    with_outcome,
)
from lexevo.experiments.statistics.tables import (
    Columns,
    conditions,
    each_condition,
    number_rows,
    numbers,
)
from lexevo.randomness import generator
from lexevo.seeds import resolve_seed

_BOUNDS = dict.fromkeys(("observed_expected", "members", *CENSORED_BY), (0.0, np.inf))
_BOUNDS |= dict.fromkeys((RATE, "agreement", "fst", *SHARES), (0.0, 1.0))
_ONE_CLUSTER = {"bimodal": False, "lower_mean": np.nan, "upper_mean": np.nan, "upper_share": np.nan}
SUMMARY_COLUMNS = (
    *("runs", "mean", "low", "high", "sd", "lowest", "highest", "median_time", *_ONE_CLUSTER),
    *(f"{fate}_{end}" for fate in FATES for end in ("low", "high")),
)


def summarize(
    data: Any, *, measure: str = RATE, by: Columns = None, since: int | None = None, seed: int = 0
) -> pd.DataFrame:
    """A row for each condition, from its runs' `outcomes`. Runs that share a seed count as one.

    `low` and `high` bound the `mean` with 95% confidence. `extinct` and `fixed` are shares of
    runs, with intervals of their own. Where runs are `bimodal`, read `lower_mean`, `upper_mean`
    and `upper_share` in place of the mean. `lowest` and `highest` are the most extreme runs.

    `censored` and `median_time` describe the measure if it is a time, and otherwise the time to
    either fate. The median is Kaplan and Meier's, and is missing until half have got there. A time
    has no mean where any run is censored.

    `died_out` counts the runs whose population ended. They have no final value, so `runs`, the
    mean and the shares leave them out. Times count them for as long as they lived.

    Args:
        data: Results, a model, or a table such as `results.model` or one from `outcomes`.
        measure: The column to summarise, as in `outcomes`.
        by: The columns that make a condition. By default they are those that a sweep varied.
        since: Take each run's mean from this generation on, in place of its last value.
        seed: Decides the resamples from which the interval of skewed runs comes.

    >>> summarize(results, since=25)
    """
    by, seed = conditions(data, by), resolve_seed(seed)
    for name in sorted({*by} & {*SUMMARY_COLUMNS}):
        raise InputError(f"{name!r} is a column of the summary. Rename it in the table first.")
    runs = outcomes(data, measure=measure, by=by, since=since).reset_index(drop=True)
    time = measure if measure in CENSORED_BY else "time"
    # Cutting a DataFrame for each condition would take longer than the statistics do.
    columns = {
        **{name: numbers(runs, name) for name in (*FATES, "censored")},
        "value": numbers(runs, measure),
        "has_value": runs.index.isin(with_outcome(runs, measure).index),
        "lower_bound": censored_in(runs, measure),
        "time": numbers(runs, time),
        "waiting": censored_in(runs, time),
        "died_out": died_out_in(runs),
        "unit": independent_units(runs),
        "chance": numbers(runs, "chance_rate") if "chance_rate" in runs else np.zeros(len(runs)),
    }
    records = pd.DataFrame(columns).to_records(index=False).view(np.ndarray)
    condition = number_rows(runs, by)
    order = np.argsort(condition, kind="stable")
    firsts = np.flatnonzero(np.diff(condition[order], prepend=-1))
    rows = [_summary(own, measure, seed) for own in np.split(records[order], firsts[1:])]
    keys = runs[by].iloc[order[firsts]].reset_index(drop=True)
    table = keys.assign(**pd.DataFrame(rows))
    return table.assign(median_time=table["median_time"].replace(np.inf, np.nan).astype("Int64"))


def _summary(runs: np.ndarray, measure: str, seed: int) -> dict[str, Any]:
    valued, living = runs[runs["has_value"]], runs[~runs["died_out"]]
    valued["value"] += np.nan if runs["lower_bound"].any() else 0
    values = np.sort(unit_means(valued["value"], valued["unit"]))
    if measure in SHARES or not len(values):
        interval = uncertainty.share_interval(values.sum(), len(values))
    else:
        interval = uncertainty.mean_interval(values, generator(seed, "bootstrap"))
    low, high = np.clip(interval, *_BOUNDS.get(measure, (-np.inf, np.inf)))
    spread = values.std(ddof=1) if len(values) > 1 else np.nan
    row = {"runs": len(values), "mean": mean_or_nan(values), "low": low, "high": high, "sd": spread}
    for fate in FATES:
        shares = unit_means(living[fate], living["unit"])
        low, high = uncertainty.share_interval(shares.sum(), len(shares))
        row |= {fate: mean_or_nan(shares), f"{fate}_low": low, f"{fate}_high": high}
    units = np.unique(runs["unit"], return_inverse=True)[1]
    curve = _incidence(runs["time"], {"ended": ~runs["waiting"]}, units)
    row["censored"] = int(np.ceil(unit_means(runs["waiting"], units).sum() - ROUNDING))
    row["median_time"] = curve["generation"][curve["neither"] <= 0.5 + ROUNDING].min(initial=np.inf)
    row |= _clusters(valued, measure) if len(valued) else _ONE_CLUSTER
    lowest, highest = np.sort(valued["value"])[[0, -1]] if len(valued) else (np.nan, np.nan)
    return row | {"died_out": int(runs["died_out"].sum()), "lowest": lowest, "highest": highest}


def _clusters(runs: np.ndarray, measure: str) -> dict[str, Any]:
    # Copies of one run are no evidence of a cluster. This also sorts the values.
    pairs = np.column_stack([runs["value"], runs["unit"]])
    runs = runs[np.unique(pairs, axis=0, return_index=True)[1]]
    values, chance = runs["value"], np.fmin.reduce(runs["chance"])
    split = clusters.are_two(values, large_difference(measure, values, chance))
    if measure in (RATE, "observed_expected"):
        both_fates = runs["extinct"].any() and runs["fixed"].any()
        split |= bool(both_fates and runs["censored"].mean() <= 0.5)
    if measure == RATE:
        split |= np.diff(values).max(initial=0) > max(0.5, 0.8 * np.ptp(values))
    if not split:
        return _ONE_CLUSTER
    lower, upper = clusters.two_clusters(values)
    means = {"lower_mean": lower.mean(), "upper_mean": upper.mean()}
    return {"bimodal": True, **means, "upper_share": len(upper) / len(values)}


def large_difference(measure: str, values: np.ndarray, chance: float | None = None) -> float:
    """The scale of a measure: for a rate, the way from chance to the nearer end."""
    if measure == RATE and chance and 0 < chance < 1:
        return min(chance, 1 - chance)
    if measure in (RATE, "agreement", "diversity", "consensus", "fst"):
        return 0.5
    if measure.startswith("observed_expected"):
        return 1.0
    # Slopes lie about 0, where their own size would make any noise look large.
    return abs(values).max(initial=0.1 if measure == "leak_slope" else 0)


def incidence(data: Any, *, by: Columns = None) -> pd.DataFrame:
    """The share of runs `extinct`, `fixed` and `neither` by each generation at which one ends.

    This is Aalen and Johansen's estimate: an unfinished run counts for as long as it was watched.

    Args:
        data: Results, a model, or a table such as `results.model` or one from `outcomes`.
        by: The columns that make a condition. By default they are those that a sweep varied.

    >>> incidence(results).query("extinct >= 0.9").head(1)
    """
    by = conditions(data, by)
    curves = [
        pd.DataFrame(
            condition | _incidence(runs["time"], runs[list(FATES)], independent_units(runs))
        )
        for condition, runs in each_condition(outcomes(data, measure="extinct", by=by), by)
    ]
    return pd.concat(curves, ignore_index=True)


def _incidence(time: Any, endings: Any, units: np.ndarray) -> dict[str, np.ndarray]:
    """`endings` marks, under the name of each way to end, the runs that ended so."""
    times, place = np.unique(time, return_inverse=True)
    weights = 1 / np.bincount(units)[units]
    watched = np.bincount(place, weights)[::-1].cumsum()[::-1]
    hazards = {way: np.bincount(place, weights * endings[way]) / watched for way in endings}
    neither = np.cumprod(1 - sum(hazards.values()))
    before = np.append(1, neither[:-1])
    shares = {fate: (before * hazard).cumsum() for fate, hazard in hazards.items()}
    return {"generation": times, **shares, "neither": neither}
