"""Summaries of many runs, with the run as the unit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lexevo.errors import InputError, unknown
from lexevo.experiments.statistics import clusters, uncertainty
from lexevo.experiments.statistics.tables import (
    Columns,
    conditions,
    each_condition,
    measurements,
    nobody_left,
    number_rows,
    numbers,
    require_columns,
)
from lexevo.randomness import generator, resolve_seed

FATES = ("extinct", "fixed")
# The measures that are true or false of a run.
SHARES = (*FATES, "died_out")
RATE = "violation_rate"
# Each kind of time, and the column that says where it is only a lower bound.
CENSORED_BY = {"time": "censored", "time_to_consensus": "consensus_censored"}
_ROUNDING = 1e-9
_BOUNDS = dict.fromkeys(("observed_expected", "members", *CENSORED_BY), (0.0, np.inf))
_BOUNDS |= dict.fromkeys((RATE, "agreement", "fst", *SHARES), (0.0, 1.0))
_ONE_CLUSTER = {"bimodal": False, "lower_mean": np.nan, "upper_mean": np.nan, "upper_share": np.nan}
SUMMARY_COLUMNS = (
    *("runs", "mean", "low", "high", "sd", "lowest", "highest", "median_time", *_ONE_CLUSTER),
    *(f"{fate}_{end}" for fate in FATES for end in ("low", "high")),
)


def outcomes(
    data: Any,
    *,
    measure: str = RATE,
    by: Columns = None,
    since: int | None = None,
    tolerance: float = 0.05,
) -> pd.DataFrame:
    """A row for each run, with the value at which it ended and its fate.

    `time` is the generation at which a run first was `extinct` or `fixed`. A run that is neither is
    `censored`, and its `time` is its length. Where the population `died_out`, the fate is that of
    its last speakers, and the measure is missing.

    Args:
        data: Results, a model, or a table with the columns of `results.model`.
        measure: A numeric column of `results.model` or `results.runs`, or `extinct`, `fixed`,
            `died_out` or `time`.
        by: The columns that make a condition. By default they are those that a sweep varied.
        since: Take each run's mean from this generation on, in place of its last value.
        tolerance: A run is `extinct` if its last rate is within this share of the way from 0 to
            chance, and `fixed` if it is within this share of the way from 1 to chance.

    >>> outcomes(results)[["run", "violation_rate", "extinct", "time"]]
    """
    table, by = measurements(data), conditions(data, by)
    facts = _facts_of_runs(data, table, [*by, measure, CENSORED_BY.get(measure), "seed"])
    table = table.join(facts, on="run") if len(facts.columns) else table
    require_columns(table, *by)
    if "censored" in table and "generation" not in table:
        if since is not None:
            raise InputError("These are outcomes already. Give since to the call that made them.")
        require_columns(table, measure)
        return table
    if not 0 <= tolerance < 1:
        raise InputError(f"tolerance must be at least 0 and under 1, not {tolerance!r}.")
    keys = [*by, *(name for name in ("run", "replicate") if name in table and name not in by)]
    run, generation = number_rows(table, keys), numbers(table, "generation").astype(np.int64)
    order = np.lexsort((generation, run))
    run, generation = run[order], generation[order]
    same_run = run[1:] == run[:-1]
    if (same_run & (generation[1:] == generation[:-1])).any():
        raise InputError("A generation occurs twice in a run. Name what tells them apart in by.")
    ends = np.flatnonzero(np.append(~same_run, True))
    died_out = nobody_left(table)[order][ends]
    last_alive = ends - (died_out & (np.bincount(run) > 1))

    rate, ratio = numbers(table, RATE)[order], numbers(table, "observed_expected")[order]
    chance = np.divide(rate, ratio, out=np.zeros_like(rate), where=ratio > 0)
    tolerance += _ROUNDING
    # This is -1 where violations are extinct, 1 where they are fixed, and 0 between.
    state = (1 - rate <= tolerance * (1 - chance)).astype(np.int8) - (ratio <= tolerance)
    fate = state[last_alive]
    alike = np.flatnonzero(state == fate[run])
    arrivals = alike[np.searchsorted(run[alike], run[ends])]
    runs = table[list(dict.fromkeys([*keys, *facts]))].iloc[order[ends]].reset_index(drop=True)
    if measure not in (*SHARES, "time"):
        if since is not None and since > (last := generation[ends[~died_out]]).min(initial=since):
            raise InputError(
                f"since = {since} is after the end of a run, at generation {last.min()}."
            )
        runs[measure] = _values(numbers(table, measure)[order], run, generation, ends, since)
        # The size at the end and the facts of a run are still known. A reporter's value is not.
        known = measure in facts or (measure == "members" and since is None)
        runs[measure] = runs[measure].mask(died_out & (not known))
        if not np.isfinite(runs[measure][~died_out]).all():
            raise InputError(f"{measure!r} is missing or infinite in some runs. Leave those out.")
    censored = fate == 0
    time = pd.Series(generation[np.where(censored, last_alive, arrivals)])
    # A run's last row alone does not say when it got there.
    unknown_time = ~censored & (np.bincount(run) == 1) & (generation[ends] > 0)
    return runs.assign(
        extinct=fate < 0,
        fixed=fate > 0,
        time=time.mask(unknown_time),
        censored=censored,
        died_out=died_out,
        chance_rate=pd.Series(chance).where(chance > 0).groupby(run).last().to_numpy(),
    )


def _facts_of_runs(data: Any, table: pd.DataFrame, names: Sequence[str | None]) -> pd.DataFrame:
    """The named columns that only `results.runs` has, such as a network's clustering, by run."""
    if isinstance(data, pd.DataFrame) or not hasattr(data, "runs"):
        return pd.DataFrame()
    facts = data.runs.set_index("run")
    return facts[[name for name in facts if name in names and name not in table]]


def censored_in(runs: pd.DataFrame, measure: str) -> np.ndarray:
    """The runs for which the measure is a time that had not yet come."""
    if measure not in CENSORED_BY:
        return np.zeros(len(runs), bool)
    return numbers(runs, CENSORED_BY[measure]) > 0


def _values(
    values: np.ndarray, run: np.ndarray, generation: np.ndarray, ends: np.ndarray, since: int | None
) -> np.ndarray:
    if since is None:
        return values[ends]
    kept = generation >= since
    kept[ends] = True  # A run that died out earlier still needs its row.
    return np.bincount(run[kept], values[kept]) / np.bincount(run[kept])


def _died_out(runs: pd.DataFrame) -> np.ndarray:
    return numbers(runs, "died_out") > 0 if "died_out" in runs else np.zeros(len(runs), bool)


def with_outcome(runs: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The runs that have a value of the measure. One that died out has no fate at the end."""
    return runs[~(_died_out(runs) & ((measure in FATES) | runs[measure].isna()))]


def _units(runs: pd.DataFrame) -> np.ndarray:
    """Number the independent units. Runs with one seed are one unit, as are the groups of a run."""
    if "seed" in runs and runs["seed"].notna().all():
        return number_rows(runs, [name for name in ("seed", "replicate") if name in runs])
    if "group" in runs and "run" in runs:
        return number_rows(runs, ["run"])
    return np.arange(len(runs))


def _means(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    places = np.unique(units, return_inverse=True)[1]
    return np.bincount(places, values) / np.bincount(places)


def _mean(values: np.ndarray) -> float:
    return values.mean() if len(values) else np.nan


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
    time, rows = measure if measure in CENSORED_BY else "time", []
    for condition, runs in each_condition(outcomes(data, measure=measure, by=by, since=since), by):
        valued = with_outcome(runs, measure)
        units = _units(valued)
        each_run = numbers(valued, measure) + (np.nan if censored_in(runs, measure).any() else 0)
        values = np.sort(_means(each_run, units))
        if measure in SHARES or not len(values):
            interval = uncertainty.share_interval(values.sum(), len(values))
        else:
            interval = uncertainty.mean_interval(values, generator(seed, "bootstrap"))
        low, high = np.clip(interval, *_BOUNDS.get(measure, (-np.inf, np.inf)))
        spread = values.std(ddof=1) if len(values) > 1 else np.nan
        row = {"runs": len(values), "mean": _mean(values), "low": low, "high": high, "sd": spread}
        for fate in FATES:
            living = with_outcome(runs, fate)
            shares = _means(numbers(living, fate), _units(living))
            low, high = uncertainty.share_interval(shares.sum(), len(shares))
            row |= {fate: _mean(shares), f"{fate}_low": low, f"{fate}_high": high}
        found = _clusters(valued, measure, each_run, units) if len(values) else _ONE_CLUSTER
        waiting, units = censored_in(runs, time), _units(runs)
        curve = _incidence(runs[time], {"ended": ~waiting}, units)
        halfway = curve["generation"][curve["neither"] <= 0.5 + _ROUNDING].astype(float)
        row["censored"] = int(np.ceil(_means(waiting, units).sum() - _ROUNDING))
        row["median_time"] = halfway.min(initial=np.inf)
        row |= found | {"died_out": int(_died_out(runs).sum())}
        extremes = (each_run.min(), each_run.max()) if len(values) else (np.nan, np.nan)
        rows.append(condition | row | dict(zip(("lowest", "highest"), extremes, strict=True)))
    table = pd.DataFrame(rows)
    return table.assign(median_time=table["median_time"].replace(np.inf, np.nan).astype("Int64"))


def _clusters(
    runs: pd.DataFrame, measure: str, values: np.ndarray, units: np.ndarray
) -> dict[str, Any]:
    # Copies of one run are no evidence of a cluster. This also sorts the values.
    distinct = np.unique(np.column_stack([values, units]), axis=0, return_index=True)[1]
    runs, values = runs.iloc[distinct], values[distinct]
    chance = runs["chance_rate"].min() if "chance_rate" in runs else None
    split = clusters.are_two(values, large_difference(measure, values, chance))
    if measure in (RATE, "observed_expected"):
        split |= runs["extinct"].any() and runs["fixed"].any() and runs["censored"].mean() <= 0.5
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
        pd.DataFrame(condition | _incidence(runs["time"], runs[list(FATES)], _units(runs)))
        for condition, runs in each_condition(outcomes(data, measure="extinct", by=by), by)
    ]
    return pd.concat(curves, ignore_index=True)


def _incidence(time: pd.Series, endings: Any, units: np.ndarray) -> dict[str, np.ndarray]:
    """`endings` marks, under the name of each way to end, the runs that ended so."""
    times, place = np.unique(time, return_inverse=True)
    weights = 1 / np.bincount(units)[units]
    watched = np.bincount(place, weights)[::-1].cumsum()[::-1]
    hazards = {way: np.bincount(place, weights * endings[way]) / watched for way in endings}
    neither = np.cumprod(1 - sum(hazards.values()))
    before = np.append(1, neither[:-1])
    shares = {fate: (before * hazard).cumsum() for fate, hazard in hazards.items()}
    return {"generation": times, **shares, "neither": neither}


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
        found["died_out"] = int(_died_out(other).sum() + _died_out(base).sum())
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
    values, units, is_base = numbers(both, measure), _units(both), np.arange(len(both)) >= len(one)
    if "seed" not in both and "run" in both and sorted(one["run"]) == sorted(base["run"]):
        units = number_rows(both, ["run"])
    horizon = pd.Series(values[censored_in(both, measure)]).min()
    values = values if np.isnan(horizon) else np.minimum(values, horizon)
    shared = np.isin(units, np.intersect1d(units[is_base], units[~is_base]))
    paired = bool(shared.any())
    kept = shared if paired else True
    ours, theirs = (_means(values[side], units[side]) for side in (kept & ~is_base, kept & is_base))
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
        "difference": _mean(ours) - _mean(theirs),
        "low": low,
        "high": high,
        "p": uncertainty.permutation_p(ours, theirs, rng, paired=paired),
        "paired": paired,
    } | ({"horizon": horizon} if measure in CENSORED_BY else {})
