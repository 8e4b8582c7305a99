"""Differences between conditions, with the run as the unit."""

from typing import Any

import numpy as np
import pandas as pd

from lexevo.errors import InputError, unknown
from lexevo.experiments.statistics import uncertainty
from lexevo.experiments.statistics.outcomes import (
    CENSORED_BY,
    RATE,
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


def contrast(
    data: Any,
    setting: str,
    *,
    baseline: Any = ...,
    measure: str = RATE,
    by: Columns = None,
    since: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """How each value of a setting differs from the `baseline`, other things being equal.

    A row has the `difference` of means, its 95% interval, and a two-sided permutation `p` that is
    not corrected for the number of rows. Runs with the same seeds are `paired`, as are groups of
    the same runs. Where a time is censored, the means are restricted: every time is cut off at the
    `horizon`, the last generation up to which all the runs were watched. Runs that `died_out` are
    counted, and are left out of any difference of final values.

    Args:
        data: Results, or a table such as `results.model` or `results.groups`.
        setting: The column whose values are compared.
        baseline: The value with which the others are compared. By default it is the first.
        measure: The column to compare, as in `outcomes`.
        by: The columns that make a condition. By default they are those that a sweep varied.
        since: Take each run's mean from this generation on, in place of its last value.
        seed: Decides the permutations and resamples.

    >>> contrast(results, "network", baseline="ring", measure="extinct")
    """
    seed, rows = resolve_seed(seed), []
    for names, other, base in contrasted(data, setting, baseline, measure, by, since):
        found = _compare(other, base, measure, generator(seed, "contrast"))
        found["died_out"] = int(died_out_in(other).sum() + died_out_in(base).sum())
        rows.append(names | found)
    return pd.DataFrame(rows)


def contrasted(
    data: Any, setting: str, baseline: Any, measure: str, by: Columns, since: int | None
) -> list[tuple[dict[str, Any], pd.DataFrame, pd.DataFrame]]:
    """For each contrast: what names it, and the outcomes of its runs and of its baseline's."""
    others = [name for name in conditions(data, by) if name != setting]
    if by is None and setting in conditions(data, by):
        # In a list of points, a label stands for all the settings that change along with it.
        points = data.runs[[setting, *others]].astype(str).fillna("")
        tied = (points.groupby(setting)[others].nunique() == 1).all() if others else {}
        others = [name for name in others if not tied[name] or points[name].nunique() == 1]
    runs = outcomes(data, measure=measure, by=[*others, setting], since=since)
    runs = runs.reset_index(drop=True)
    if baseline is ...:
        baseline = next(each_condition(runs, [setting]))[0][setting]
    is_base = runs[setting].isna() if pd.isna(baseline) else runs[setting].isin([baseline])
    if not is_base.any():
        raise unknown(f"value of {setting}", baseline, runs[setting].unique())
    pairs = []
    for condition, part in each_condition(runs, others):
        base = part[is_base[part.index]]
        for level, other in each_condition(part.drop(base.index), [setting]) if len(base) else ():
            pairs.append((condition | level | {"baseline": baseline}, other, base))
    if not pairs:
        raise InputError(f"No two conditions differ in {setting} alone.")
    return pairs


def values_compared(
    one: pd.DataFrame, base: pd.DataFrame, measure: str
) -> tuple[np.ndarray, np.ndarray, bool, float]:
    """Each side's independent values, whether they are paired, and where times were cut off."""
    one, base = with_outcome(one, measure), with_outcome(base, measure)
    both = pd.concat([one, base])
    values, units, is_base = (
        numbers(both, measure),
        independent_units(both),
        np.arange(len(both)) >= len(one),
    )
    if "seed" not in both and "run" in both and sorted(one["run"]) == sorted(base["run"]):
        units = number_rows(both, ["run"])
    horizon = pd.Series(values[censored_in(both, measure)]).min()
    values = values if np.isnan(horizon) else np.minimum(values, horizon)
    shared = np.isin(units, np.intersect1d(units[is_base], units[~is_base]))
    paired = bool(shared.any())
    kept = shared if paired else True
    ours, theirs = (
        unit_means(values[side], units[side]) for side in (kept & ~is_base, kept & is_base)
    )
    return ours, theirs, paired, horizon


def _compare(
    one: pd.DataFrame, base: pd.DataFrame, measure: str, rng: np.random.Generator
) -> dict[str, Any]:
    ours, theirs, paired, horizon = values_compared(one, base, measure)
    if not (len(ours) and len(theirs)):
        low = high = np.nan
    elif measure in SHARES:
        low, high = uncertainty.share_difference_interval(ours, theirs, paired=paired)
    else:
        low, high = uncertainty.mean_difference_interval(ours, theirs, rng, paired=paired)
    return {
        "runs": len(ours),
        "baseline_runs": len(theirs),
        "difference": mean_or_nan(ours) - mean_or_nan(theirs),
        "low": low,
        "high": high,
        "p": uncertainty.permutation_p(ours, theirs, rng, paired=paired),
        "paired": paired,
    } | ({"horizon": horizon} if measure in CENSORED_BY else {})
