"""Summaries of many runs, with the run as the unit."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lexevo.errors import InputError, unknown
from lexevo.experiments.statistics import uncertainty
from lexevo.randomness import generator, resolve_seed

Columns = str | Sequence[str] | None
FATES = ("extinct", "fixed")
RATE = "violation_rate"
# Each kind of time, and the column that says where it is only a lower bound.
CENSORED_BY = {"time": "censored", "time_to_consensus": "consensus_censored"}
_ROUNDING = 1e-9
_BOUNDS = {"observed_expected": (0, np.inf)} | dict.fromkeys((RATE, "agreement", *FATES), (0, 1))


def measurements(data: Any) -> pd.DataFrame:
    """The table of generations held by results or by a model, or else the table itself."""
    if isinstance(data, pd.DataFrame):
        table = data
    elif hasattr(data, "datacollector"):
        table = data.datacollector.get_model_vars_dataframe()
    elif not isinstance(table := getattr(data, "model", None), pd.DataFrame):
        raise InputError(f"Give results, a model or a DataFrame, not {type(data).__name__}.")
    if table.empty:
        raise InputError("The table has no rows.")
    return table


def conditions(data: Any, by: Columns) -> list[str]:
    """The columns that tell conditions apart: `by`, or else the settings that a sweep varied."""
    if by is None:
        return [] if isinstance(data, pd.DataFrame) else list(getattr(data, "varied", ()))
    return [by] if isinstance(by, str) else list(dict.fromkeys(by))


def require_columns(table: pd.DataFrame, *names: str) -> None:
    for name in names:
        if name not in table.columns:
            raise unknown("column", name, table.columns)


def numbers(table: pd.DataFrame, name: str) -> np.ndarray:
    require_columns(table, name)
    if not pd.api.types.is_numeric_dtype(table[name]):
        raise InputError(f"The column {name!r} does not hold numbers.")
    return table[name].to_numpy(float, na_value=np.nan)


def is_ordered(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def number_rows(table: pd.DataFrame, by: Sequence[str]) -> np.ndarray:
    """Number the conditions: numeric settings in order, and others as they first appear."""
    codes = np.zeros(len(table), np.int64)
    for name in by:
        column = table[name]
        own, levels = pd.factorize(column, sort=is_ordered(column), use_na_sentinel=False)
        codes = pd.factorize(codes * len(levels) + own, sort=True)[0]
    return codes


def each_condition(
    table: pd.DataFrame, by: Sequence[str]
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    require_columns(table, *by)
    for _, rows in table.groupby(number_rows(table, by)):
        yield {name: rows[name].iloc[0] for name in by}, rows


def outcomes(
    data: Any,
    *,
    measure: str = RATE,
    by: Columns = None,
    since: int | None = None,
    tolerance: float = 0.05,
) -> pd.DataFrame:
    """A row for each run: its last value (or its mean from generation `since`), and its fate.

    A run is `extinct` if its last rate is within `tolerance` of the way from 0 to chance, and
    `fixed` if within that of the way from 1 to chance. `time` is the generation at which it first
    was so. A run that is neither is `censored`, and its `time` is its length.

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

    state = _states(table, tolerance)[order]
    alike = np.flatnonzero(state == state[ends][run])
    arrivals = alike[np.searchsorted(run[alike], run[ends])]
    runs = table[list(dict.fromkeys([*keys, *facts]))].iloc[order[ends]].reset_index(drop=True)
    if measure not in (*FATES, "time"):
        runs[measure] = _values(numbers(table, measure)[order], run, generation, ends, since)
        if not np.isfinite(runs[measure]).all():
            raise InputError(f"{measure!r} is missing or infinite in some runs. Leave those out.")
    censored = state[ends] == 0
    time = pd.Series(generation[np.where(censored, ends, arrivals)])
    # A run's last row alone does not say when it got there.
    unknown_time = ~censored & (np.bincount(run) == 1) & (generation[ends] > 0)
    return runs.assign(
        extinct=state[ends] < 0,
        fixed=state[ends] > 0,
        time=time.mask(unknown_time),
        censored=censored,
    )


def _facts_of_runs(data: Any, table: pd.DataFrame, names: Sequence[str | None]) -> pd.DataFrame:
    """The named columns that only `results.runs` has, such as a network's clustering, by run."""
    if isinstance(data, pd.DataFrame) or not hasattr(data, "runs"):
        return pd.DataFrame()
    facts = data.runs.set_index("run")
    return facts[[name for name in facts if name in names and name not in table]]


def censored_in(runs: pd.DataFrame, measure: str) -> np.ndarray:
    """The runs for which the measure is a time that had not yet come."""
    return (
        runs[CENSORED_BY[measure]].to_numpy(bool)
        if measure in CENSORED_BY
        else np.zeros(len(runs), bool)
    )


def _states(table: pd.DataFrame, tolerance: float) -> np.ndarray:
    """-1 where violations are extinct, 1 where they are fixed, and 0 between."""
    rate, ratio = numbers(table, RATE), numbers(table, "observed_expected")
    chance = np.divide(rate, ratio, out=np.zeros_like(rate), where=ratio > 0)
    tolerance += _ROUNDING
    return (1 - rate <= tolerance * (1 - chance)).astype(np.int8) - (ratio <= tolerance)


def _values(
    values: np.ndarray, run: np.ndarray, generation: np.ndarray, ends: np.ndarray, since: int | None
) -> np.ndarray:
    if since is None:
        return values[ends]
    if since > (shortest := generation[ends].min()):
        raise InputError(f"since = {since} is after the end of a run, at generation {shortest}.")
    kept = generation >= since
    return np.bincount(run[kept], values[kept]) / np.bincount(run[kept])


def summarize(
    data: Any, *, measure: str = RATE, by: Columns = None, since: int | None = None, seed: int = 0
) -> pd.DataFrame:
    """A row for each condition, from its runs' `outcomes`.

    `low` and `high` bound the `mean` with 95% confidence, by bootstrap. `extinct` and `fixed` are
    shares of runs, with Wilson intervals. `median_time` to either is Kaplan and Meier's, and is
    missing until half have got there. Where runs are `bimodal`, read `lower_mean`, `upper_mean`
    and `upper_share` in place of the mean. A time has no mean where any run is censored.

    >>> summarize(results, since=500)
    """
    by, seed = conditions(data, by), resolve_seed(seed)
    rows = []
    for condition, runs in each_condition(outcomes(data, measure=measure, by=by, since=since), by):
        values = np.sort(numbers(runs, measure))
        if censored_in(runs, measure).any():
            values = np.full(len(values), np.nan)
        if measure in FATES:
            interval = uncertainty.share_interval(int(values.sum()), len(values))
        else:
            interval = uncertainty.mean_interval(values, generator(seed, "bootstrap"))
        low, high = np.clip(interval, *_BOUNDS.get(measure, (-np.inf, np.inf)))
        spread = values.std(ddof=1) if len(values) > 1 else np.nan
        row = {"runs": len(values), "mean": values.mean(), "low": low, "high": high, "sd": spread}
        for fate in FATES:
            count = runs[fate].sum()
            low, high = uncertainty.share_interval(count, len(runs))
            row |= {fate: count / len(runs), f"{fate}_low": low, f"{fate}_high": high}
        curve = _incidence(runs)
        halfway = curve["generation"][curve["neither"] <= 0.5 + 1e-9].astype(float)
        row |= {"censored": runs["censored"].sum(), "median_time": halfway.min(initial=np.inf)}
        both_fates = measure in (RATE, "observed_expected") and row["extinct"] and row["fixed"]
        far_apart = measure == RATE and np.diff(values).max(initial=0) > 0.5
        rows.append(condition | row | _clusters(values, certain=bool(both_fates or far_apart)))
    table = pd.DataFrame(rows)
    return table.assign(median_time=table["median_time"].replace(np.inf, np.nan).astype("Int64"))


def _clusters(values: np.ndarray, *, certain: bool) -> dict[str, Any]:
    if not (certain or uncertainty.has_gap(values)):
        return {"bimodal": False} | dict.fromkeys(
            ("lower_mean", "upper_mean", "upper_share"), np.nan
        )
    lower, upper = uncertainty.two_clusters(values)
    means = {"lower_mean": lower.mean(), "upper_mean": upper.mean()}
    return {"bimodal": True, **means, "upper_share": len(upper) / len(values)}


def incidence(data: Any, *, by: Columns = None) -> pd.DataFrame:
    """The share of runs `extinct`, `fixed` and `neither` by each generation at which one ends.

    This is Aalen and Johansen's estimate: an unfinished run counts for as long as it was watched.

    >>> incidence(results).query("extinct >= 0.9").head(1)
    """
    by = conditions(data, by)
    curves = [
        pd.DataFrame(condition | _incidence(runs))
        for condition, runs in each_condition(outcomes(data, measure="extinct", by=by), by)
    ]
    return pd.concat(curves, ignore_index=True)


def _incidence(runs: pd.DataFrame) -> dict[str, np.ndarray]:
    times, place = np.unique(runs["time"], return_inverse=True)
    watched = np.bincount(place)[::-1].cumsum()[::-1]
    hazards = {fate: np.bincount(place, runs[fate].to_numpy(float)) / watched for fate in FATES}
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
    """How each value of a setting differs from the `baseline` (its first), other things equal.

    A row has the `difference` of means, its 95% bootstrap interval, and a two-sided permutation
    `p` that is not corrected for the number of rows. Runs with the same seeds are `paired`, as
    are groups of the same runs.

    >>> contrast(results, "network", baseline="ring", measure="extinct")
    """
    others = [name for name in conditions(data, by) if name != setting]
    if by is None and setting in conditions(data, by):
        # In a list of points, a label stands for all the settings that change along with it.
        points = data.runs[[setting, *others]].astype(str).fillna("")
        tied = (points.groupby(setting)[others].nunique() == 1).all() if others else {}
        others = [name for name in others if not tied[name] or points[name].nunique() == 1]
    runs, seed = (
        outcomes(data, measure=measure, by=[*others, setting], since=since),
        resolve_seed(seed),
    )
    if baseline is ...:
        baseline = next(each_condition(runs, [setting]))[0][setting]
    is_base = runs[setting].isna() if pd.isna(baseline) else runs[setting].isin([baseline])
    if not is_base.any():
        raise unknown(f"value of {setting}", baseline, runs[setting].unique())
    rows = []
    for condition, part in each_condition(runs, others):
        base = part[is_base[part.index]]
        for level, other in each_condition(part.drop(base.index), [setting]) if len(base) else ():
            found, paired = _compare(other, base, measure, seed)
            sizes = {"baseline": baseline, "runs": len(other), "baseline_runs": len(base)}
            rows.append(condition | level | sizes | found._asdict() | {"paired": paired})
    if not rows:
        raise InputError(f"No two conditions differ in {setting} alone.")
    return pd.DataFrame(rows)


def _compare(
    one: pd.DataFrame, base: pd.DataFrame, measure: str, seed: int
) -> tuple[uncertainty.Difference, bool]:
    paired = False
    for key in ("seed", "run"):
        if key in one and one[key].is_unique and sorted(one[key]) == sorted(base[key]):
            one, base, paired = one.sort_values(key), base.sort_values(key), True
    if censored_in(one, measure).any() or censored_in(base, measure).any():
        return uncertainty.Difference(*[np.nan] * 4), paired
    values = numbers(one, measure), numbers(base, measure)
    found = uncertainty.difference(*values, generator(seed, "contrast"), paired=paired)
    if measure in FATES:
        low, high = uncertainty.share_difference_interval(*values, paired=paired)
        found = found._replace(low=low, high=high)
    return found, paired
