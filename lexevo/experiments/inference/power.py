"""How many replicates a contrast needs, judged from a pilot."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy  # It loads scipy.stats, which is slow to import, on first use.

from lexevo.errors import InputError, unknown
from lexevo.experiments.commands import shell_line, write_value
from lexevo.experiments.design.points import described
from lexevo.experiments.design.scenarios import Scenario
from lexevo.experiments.inference import measuring
from lexevo.experiments.inference.findings import Finding, plain
from lexevo.experiments.inference.runner import Job, Runner, Writer, analyze, options_as_words
from lexevo.experiments.results import Results
from lexevo.experiments.statistics.contrasts import contrasted, values_compared
from lexevo.experiments.statistics.outcomes import with_outcome

USUAL_PILOT, FEWEST_IN_A_PILOT = 20, 5
MOST_REPLICATES = 1_000_000
_QUANTILES = (np.arange(200) + 0.5) / 200


class Spread(NamedTuple):
    """The standard deviation of a difference between two runs, its degrees of freedom, and the
    share of replicates that have a value."""

    sd: float
    freedom: float
    paired: bool
    usable: float = 1.0


def _freedom(values: np.ndarray) -> float:
    """Heavy tails make a variance less certain than the count of values suggests."""
    excess = scipy.stats.kurtosis(values, bias=False) if np.ptp(values) > 1e-12 else 0
    return 2 / (2 / (len(values) - 1) + max(excess, 0) / len(values))


def spreads(ours: np.ndarray, theirs: np.ndarray, *, paired: bool) -> list[Spread]:
    """With independent seeds, and also with shared ones if the pilot had them."""
    variances = np.array([ours.var(ddof=1), theirs.var(ddof=1)])
    freedoms = np.array([_freedom(ours), _freedom(theirs)])
    freedom = freedoms.min()
    if not paired and variances.any():
        freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()  # Satterthwaite's
    found = [Spread(math.sqrt(variances.sum()), freedom, False)]
    if paired:
        found.insert(0, Spread((ours - theirs).std(ddof=1), _freedom(ours - theirs), True))
    return found


def least_yes_no_sd(baseline: np.ndarray, difference: float, *, paired: bool) -> float:
    """The spread that a difference between two shares brings with it, though a pilot may have seen
    little of it. Pairs must disagree at least as often as the shares differ."""
    size = min(abs(difference), 1)
    if paired:
        return math.sqrt(size * (1 - size))
    lower = np.clip(baseline.mean() - np.array([0, size]), 0, 1 - size)
    return math.sqrt((lower * (1 - lower) + (lower + size) * (1 - lower - size)).max())


def chance_of_detection(replicates: int, difference: float, spread: Spread, alpha: float) -> float:
    """The power of a two-sided t test, averaged over the spreads that the pilot leaves possible."""
    replicates = math.floor(replicates * spread.usable + 1e-9)
    if replicates < 2:
        return 0.0
    # A permutation test cannot reach alpha with fewer arrangements of the runs than this.
    few = min(replicates, 500)
    if 2 / (2**few if spread.paired else math.comb(2 * few, few)) > alpha:
        return 0.0
    sds = spread.sd * np.sqrt(spread.freedom / scipy.stats.chi2.ppf(_QUANTILES, spread.freedom))
    freedom = (replicates - 1) * (1 if spread.paired else 2)
    shifts = np.minimum(abs(difference) * math.sqrt(replicates) / np.maximum(sds, 1e-300), 1e3)
    return scipy.stats.nct.sf(scipy.stats.t.isf(alpha / 2, freedom), freedom, shifts).mean()


def replicates_needed(difference: float, spread: Spread, power: float, alpha: float) -> float:
    """The fewest that give this power, or NaN if a million do not."""
    counts = range(2, MOST_REPLICATES + 1)
    place = bisect_left(
        counts, power, key=lambda count: chance_of_detection(count, difference, spread, alpha)
    )
    return counts[place] if place < len(counts) else np.nan


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Power(Finding):
    """The result of `power`.

    Attributes:
        contrasts: A row for each `contrast` and way of running it, `paired` or not. It has the
            pilot's `observed` difference and that figure's standard `error`, the `difference` to
            be detected, the `sd` of a difference between two runs with its degrees of `freedom`,
            the share of replicates that are `usable` because they have a value, and the
            `replicates` needed for each condition. These are missing where the pilot cannot
            tell, or where a million would not do.
    """

    measure: str
    power: float
    alpha: float
    contrasts: pd.DataFrame

    @property
    def paired(self) -> bool:
        """Whether the pilot's conditions shared their seeds."""
        return bool(self.contrasts["paired"].iloc[0])

    @property
    def replicates(self) -> int | None:
        """The number that is enough for every contrast, if run as the pilot was."""
        needed = self.contrasts.drop_duplicates("contrast")["replicates"]
        return None if needed.isna().any() else int(needed.max())

    def chance(self, row: Any, replicates: int) -> float:
        """The chance of detecting a difference.

        Args:
            row: A row of `contrasts`.
            replicates: The number of runs of each condition.
        """
        spread = Spread(row.sd, row.freedom, row.paired, row.usable)
        return chance_of_detection(replicates, row.difference, spread, self.alpha)

    def summary(self) -> str:
        if self.replicates is None:
            return "The pilot gives no number of replicates that is enough for every contrast."
        sizes = self.contrasts["difference"].abs()
        what = f"a difference of {sizes.min():.3g}" if sizes.nunique() == 1 else "each difference"
        return (
            f"Run {self.replicates:,} replicates of each condition, with "
            f"{'shared seeds (--paired)' if self.paired else 'independent seeds'}. A test at the "
            f"level {self.alpha:g} then has a chance of at least {100 * self.power:g}% of "
            f"detecting {what} in {self.measure}."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"contrasts": self.contrasts}

    def to_dict(self) -> dict[str, Any]:
        own = ("replicates", "paired", "measure", "power", "alpha")
        found = {name: getattr(self, name) for name in own}
        return found | {"contrasts": plain(self.contrasts)} | super().to_dict()

    def __str__(self) -> str:
        return self._text(self.summary(), self.contrasts.drop(columns=["freedom", "usable"]))


def varied_in(pilot: Results | Scenario) -> list[str]:
    if isinstance(pilot, Results):
        varied = pilot.varied
    else:
        varied = [*(key for point in pilot.points for key in point), *pilot.vary]
    if not varied:
        raise InputError("Nothing varies, so there is no contrast. Give --vary KEY=A,B.")
    return list(dict.fromkeys(varied))


def find_power(
    job: Job,
    writer: Writer[Power],
    *,
    pilot: Results | None,
    setting: str | None,
    baseline: Any,
    measure: str,
    difference: float | None,
    power: float,
    alpha: float,
    since: int | None,
) -> Power:
    """Without a `pilot`, the job's sweep is run as one."""
    for name, value in {"power": power, "alpha": alpha}.items():
        if not isinstance(value, Real) or not 0 < float(value) < 1:
            raise InputError(f"{name} must lie between 0 and 1, not {value!r}.")
    if difference is not None and not (
        isinstance(difference, Real) and 0 < abs(difference) < 1e300
    ):
        raise InputError(f"difference must be a number other than 0, not {difference!r}.")
    measuring.check_since(since, math.inf)
    job = job.replicated(USUAL_PILOT).paired().measuring([str(measure)])
    varied = varied_in(pilot or job.scenario)
    if (chosen := setting or varied[0]) not in varied:
        raise unknown("varied setting", chosen, varied)
    values = job.scenario.vary.get(chosen)
    if baseline is not ... and isinstance(values, list) and baseline not in values:
        raise unknown(f"value of {chosen}", baseline, values)
    count = pilot.info["replicates"] if pilot else job.scenario.replicates
    if isinstance(count, int) and count < FEWEST_IN_A_PILOT:
        raise InputError(f"A pilot needs {FEWEST_IN_A_PILOT} replicates or more, not {count}.")
    words = ["--no-paired"] * (not pilot and not job.scenario.paired) + options_as_words(
        setting=chosen,
        baseline=None if baseline is ... else write_value(chosen, baseline),
        measure=measure,
        difference=difference,
        power=power,
        alpha=alpha,
        since=since,
    )

    def work(runner: Runner) -> Power:
        results = pilot or runner.sweep(lambda known: measuring.require_measures([measure], known))
        if failures := results.info["failures"]:
            raise InputError(
                f"{len(failures):,} of the pilot's runs failed, and leaving them out would bias "
                "the result. Repeat its sweep to run them again."
            )
        pairs = contrasted(results, chosen, baseline, measure, None, since)
        rows = [row for pair in pairs for row in _rows(*pair, measure, difference, power, alpha)]
        table = pd.DataFrame(rows).astype({"replicates": "Int64"})
        command = runner.command
        if pilot:
            line = shell_line(["lexevo", "power", str(pilot.folder), *words])
            command = line if pilot.folder else pilot.command
        found = Power(
            sweeps=[results],
            command=command,
            folder=runner.folder,
            since=since,
            notes=measuring.notes_on_censoring(results, [measure]),
            measure=measure,
            power=float(power),
            alpha=float(alpha),
            contrasts=table,
        )
        return replace(found, notes=found.notes + _doubts(table, given=difference is not None))

    return analyze(job, words, work, writer)


def _rows(
    names: dict[str, Any],
    one: pd.DataFrame,
    base: pd.DataFrame,
    measure: str,
    difference: float | None,
    power: float,
    alpha: float,
) -> list[dict[str, Any]]:
    *values, (_, baseline) = names.items()
    name = f"{described(dict(values))} against {baseline}"
    ours, theirs, paired, _ = values_compared(one, base, measure)
    if (count := min(len(ours), len(theirs))) < FEWEST_IN_A_PILOT:
        raise InputError(f"Only {count} runs have a value of {measure} for {name}.")
    # A run that died out has no value, and its partner then has no pair.
    own = min(len(with_outcome(runs, measure)) / len(runs) for runs in (one, base))
    in_pairs = count / len(np.intersect1d(one["seed"], base["seed"])) if paired else own
    observed = ours.mean() - theirs.mean()
    found = [
        spread._replace(usable=in_pairs if spread.paired else own)
        for spread in spreads(ours, theirs, paired=paired)
    ]
    wanted = observed if difference is None else float(difference)
    error = found[0].sd / math.sqrt(count)
    if np.isin([*ours, *theirs], (0, 1)).all() and (np.ptp(ours) or np.ptp(theirs)):
        least = [least_yes_no_sd(theirs, wanted, paired=spread.paired) for spread in found]
        found = [each._replace(sd=max(each.sd, sd)) for each, sd in zip(found, least, strict=True)]
    return [
        {
            "contrast": name,
            "paired": spread.paired,
            "observed": observed,
            "error": error,
            "difference": wanted,
            "sd": spread.sd,
            "freedom": spread.freedom,
            "usable": spread.usable,
            "replicates": replicates_needed(wanted, spread, power, alpha)
            if spread.sd > 1e-12 * abs(ours).max()
            else np.nan,
        }
        for spread in found
    ]


def _doubts(table: pd.DataFrame, *, given: bool) -> list[str]:
    rows, doubts = table.drop_duplicates("contrast"), []
    for row in rows[rows["replicates"].isna()].itertuples():
        doubts.append(
            f"For {row.contrast}, {MOST_REPLICATES:,} replicates would not be enough."
            if row.sd > 1e-12 * abs(row.observed)
            else f"For {row.contrast}, the pilot's runs did not vary, so it cannot tell how often "
            "they would. Run a larger pilot."
        )
    if (usable := rows["usable"].min()) < 1:
        doubts.append(
            f"As few as {usable:.0%} of the pilot's replicates have a value, since populations "
            "died out. The number of replicates allows for that loss."
        )
    if not given:
        unsure = (rows["observed"].abs() < 2 * rows["error"]).any()
        doubts.append(
            "The pilot's own difference was taken as the true one"
            + ", though it cannot be told from 0" * bool(unsure)
            + ". Give the smallest difference that would matter, with --difference."
        )
    return doubts
