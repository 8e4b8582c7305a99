"""Approximate Bayesian computation on an emulator, with runs added in waves where they matter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from lexevo.community.serialization import digest
from lexevo.errors import InputError
from lexevo.experiments.execution.checks import whole_number
from lexevo.experiments.inference import importance, measuring
from lexevo.experiments.inference.calibration import DISCREPANCY, LEVEL_OF_MISFIT, Calibration
from lexevo.experiments.inference.emulator import Emulator, standardized
from lexevo.experiments.inference.identification import NO_FIT, identify
from lexevo.experiments.inference.likelihood import Allowances, Likelihood
from lexevo.experiments.inference.ranges import (
    Range,
    middle_settings,
    read_range,
    read_ranges,
    settings_at,
    shortest_run,
)
from lexevo.experiments.inference.runner import (
    BLOCK,
    FIRST_SWEEP,
    Job,
    Runner,
    Writer,
    analyze,
    options_as_words,
)
from lexevo.experiments.inference.targets import (
    LARGEST,
    Aim,
    Targets,
    aim_as_text,
    find_targets,
    measures_needed,
    read_aims,
)
from lexevo.experiments.results import Results
from lexevo.experiments.statistics.summaries import CENSORED_BY
from lexevo.languages.language import Language
from lexevo.languages.loading import load_language
from lexevo.randomness import generator

MAX_RUNS, MAX_FREE = 2_500, 12
DRAWS = 4_000
_USUAL_SAMPLES, _SAMPLES_A_SETTING, _FEWEST_A_SETTING = 64, 16, 8
_EFFECTIVE_DRAWS, _TOO_FEW_DRAWS = 2_000, 200
# Under this power of the likelihood, a wave is twice as wide as the posterior so far.
_POWER_OF_A_WAVE = 0.25
_LARGE_SHARE, _LOW_COVERAGE = 0.3, 0.85
_FAR_FROM_NORMAL, _KEPT = 0.1, 0.1
_Z = stats.norm.ppf(0.975)
_LIKE_WITH_LIKE = (
    "An attested observed_expected_NAME is against a shuffle of the list's own members, so it was "
    "compared with shuffle_ratio_NAME, which is that statistic in a run."
)


@dataclass(frozen=True)
class _Plan:
    ranges: list[Range]
    aims: dict[str, Aim]
    hold_out: list[Any]
    covariance: pd.DataFrame | None
    allowances: Allowances
    samples: int
    waves: int
    since: int | None

    @property
    def unknowns(self) -> list[Range]:
        discrepancy = self.allowances.discrepancy
        return [*self.ranges, discrepancy] if isinstance(discrepancy, Range) else self.ranges


def find_calibration(
    job: Job,
    writer: Writer[Calibration],
    *,
    free: Any,
    targets: Any,
    hold_out: Any,
    covariance: pd.DataFrame | None,
    discrepancy: Any,
    target_runs: float,
    samples: int | None,
    waves: int,
    since: int | None,
) -> Calibration:
    job = job.with_nothing_varied(free)
    ranges, aims = read_ranges(free, job.scenario), read_aims(targets)
    if len(ranges) > MAX_FREE:
        raise InputError(
            f"{len(ranges)} free settings are over the limit of {MAX_FREE}. Use sensitivity to "
            "find those that matter."
        )
    usual = max(_USUAL_SAMPLES, _SAMPLES_A_SETTING * len(ranges))
    samples = whole_number("samples", usual if samples is None else samples)
    if samples < (fewest := _FEWEST_A_SETTING * (len(ranges) + 1)):
        raise InputError(f"samples must be at least {fewest} for these free settings.")
    replicates = whole_number("replicates", job.scenario.replicates)
    if (count := samples * (waves := whole_number("waves", waves)) * replicates) > MAX_RUNS:
        raise InputError(
            f"{waves} waves of {samples:,} samples and {replicates:,} replicates are {count:,} "
            f"runs, over the limit of {MAX_RUNS:,} for an emulator. One replicate is enough."
        )
    if not isinstance(target_runs, Real) or not target_runs >= 1:
        raise InputError(f"target_runs must be 1 or more, or inf, not {target_runs!r}.")
    measuring.check_since(since, shortest_run(ranges, job.scenario))
    allowances = Allowances(float(target_runs), _read_discrepancy(discrepancy))
    held = [hold_out] if isinstance(hold_out, str | Real) else [] if hold_out is None else hold_out
    plan = _Plan(ranges, aims, list(held), covariance, allowances, samples, waves, since)
    words = options_as_words(
        free=[f"{span.key}={span}" for span in ranges],
        target=[f"{name}={aim_as_text(aim)}" for name, aim in aims.items()],
        hold_out=plan.hold_out,
        discrepancy=allowances.discrepancy or None,
        target_runs=None if target_runs == 1 else target_runs,
        samples=samples,
        waves=waves,
        since=since,
    )
    line = words if covariance is None else None
    job = job.measuring(measures_needed(aims, _language(ranges, job)))
    return analyze(job, line, lambda runner: _Waves(runner, plan).calibrate(), writer)


def _language(ranges: list[Range], job: Job) -> Language:
    return load_language(middle_settings(ranges, job.scenario).language)


def _read_discrepancy(given: Any) -> float | Range:
    size: float | Range
    if isinstance(given, list | tuple) or ".." in str(given):
        size = read_range(DISCREPANCY, given)
    else:
        try:
            size = float(given)
        except (TypeError, ValueError):
            size = math.nan
    if not 0 <= (size.low if isinstance(size, Range) else size) < LARGEST:
        raise InputError(
            f"discrepancy must be 0 or more, or a range such as 0..0.2, not {given!r:.80}."
        )
    return size


class _Draws(NamedTuple):
    positions: np.ndarray
    effective_size: float
    p_fit: float


class _Waves:
    """The runs so far, and the steps that add to them."""

    def __init__(self, runner: Runner, plan: _Plan) -> None:
        self._runner, self._plan = runner, plan
        self._runs = pd.DataFrame()
        self._targets: Targets

    def _rng(self, purpose: str) -> np.random.Generator:
        return generator(self._runner.seed, purpose, len(self._runner.sweeps))

    def _find_targets(self, measures: list[str]) -> None:
        plan = self._plan
        language = _language(plan.ranges, self._runner.job)
        self._targets = find_targets(
            plan.aims, measures, language, plan.hold_out, plan.covariance, self._rng("held out")
        )

    def _run(self, points: Sequence[dict[str, Any]], name: str) -> None:
        runner, plan = self._runner, self._plan
        wave = len(runner.sweeps) + 1
        runner.say(f"Wave {wave} of {plan.waves}.")
        results = runner.sample(
            [point | {BLOCK: n} for n, point in enumerate(points, (wave - 1) * plan.samples)],
            name,
            check=self._find_targets if wave == 1 else None,
            every_generation=not CENSORED_BY.keys().isdisjoint(plan.aims),
        )
        runs = pd.DataFrame(results.info["runs"]).sort_values(["point", "replicate"])
        values = measuring.measured(results, self._targets.names, plan.since).loc[runs["run"]]
        table = pd.DataFrame(points).loc[runs["point"]].set_axis(values.index).join(values)
        table = table.reset_index().assign(wave=wave)[["wave", "run", *table]]
        self._runs = pd.concat([self._runs, table], ignore_index=True)

    def _positions(self, runs: pd.DataFrame) -> np.ndarray:
        return np.column_stack([span.position_of(runs[span.key]) for span in self._plan.ranges])

    def _likelihood(self, targets: Targets) -> Likelihood:
        emulator = Emulator(self._positions(self._runs), self._runs[targets.names].to_numpy())
        return Likelihood(emulator, targets, self._plan.ranges, self._plan.allowances)

    def _next_wave(self, likelihood: Likelihood) -> tuple[list[dict[str, Any]], str]:
        """The points, and a name that holds all they depend on. Other targets get other waves."""
        plan, targets = self._plan, likelihood.targets
        grounds = [targets.values, targets.covariance, self._runs[targets.names].to_numpy()]
        mark = digest([[part.tolist() for part in grounds], str(plan.allowances), str(plan.ranges)])
        name = f"{FIRST_SWEEP}-{len(self._runner.sweeps) + 1}-{mark:.8}"
        # Another machine rounds otherwise, and would choose other points than those half run.
        if earlier := self._runner.stored(name):
            keys = [span.key for span in plan.ranges]
            return [{key: p["values"][key] for key in keys} for p in earlier["points"]], name
        positions = self._draw(
            likelihood, _POWER_OF_A_WAVE, 4 * plan.samples, plan.samples, self._rng("wave")
        ).positions
        return settings_at(plan.ranges, positions[:, : len(plan.ranges)]), name

    def _draw(
        self, likelihood: Likelihood, power: float, worth: int, count: int, rng: np.random.Generator
    ) -> _Draws:
        """From the posterior or, where no setting fits, from where the model comes nearest."""
        size = len(self._plan.unknowns)
        found = importance.sample(lambda at: power * likelihood(at), size, worth, rng)
        positions = found.resampled(count, rng)
        if (p_fit := likelihood.p_of_nearest(rng)) < LEVEL_OF_MISFIT:
            found = importance.sample(lambda at: power * likelihood.nearness(at), size, worth, rng)
            positions = found.resampled(count, rng)
        return _Draws(positions, found.effective_size, p_fit)

    def calibrate(self) -> Calibration:
        plan = self._plan
        sequence = stats.qmc.Sobol(len(plan.ranges), rng=self._rng("design"))
        first = sequence.random_base2((plan.samples - 1).bit_length())[: plan.samples]
        self._run(settings_at(plan.ranges, first), FIRST_SWEEP)
        fitted, before = self._targets.only(~self._targets.held_out), None
        for _ in range(1, plan.waves):
            # Threads only slow matrices as small as these, and change their rounding.
            with threadpool_limits(1):
                wave = self._next_wave(before := self._likelihood(fitted))
            self._run(*wave)
        self._runner.say("Drawing from the posterior.")
        with threadpool_limits(1):
            return self._conclude(self._likelihood(fitted), before)

    def _conclude(self, likelihood: Likelihood, before: Likelihood | None) -> Calibration:
        plan, runner, rng = self._plan, self._runner, self._rng("posterior")
        draws, effective_size, p_fit = self._draw(likelihood, 1, _EFFECTIVE_DRAWS, DRAWS, rng)
        posterior, ridges = identify(plan.unknowns, draws)
        if p_fit < LEVEL_OF_MISFIT:
            posterior, ridges = posterior.assign(identified=False, verdict=NO_FIT), []
        p_held_out = None
        table, _ = likelihood.check(draws, rng)
        emulator = self._judge_emulator(likelihood, before, table, draws)
        if self._targets.held_out.any():
            unseen = self._likelihood(self._targets.only(self._targets.held_out))
            rows, p_held_out = unseen.check(draws, rng)
            table = pd.concat([table, rows], ignore_index=True)
        last = runner.sweeps[-1]
        found = Calibration(
            sweeps=runner.sweeps,
            command=runner.command,
            folder=runner.folder,
            since=plan.since,
            notes=[_LIKE_WITH_LIKE] * self._targets.moved_to_shuffle_ratios
            + runner.notes_on_effects([span.key for span in plan.ranges])
            + measuring.notes_on_censoring(last, self._targets.names),
            ranges=plan.unknowns,
            allowances=plan.allowances,
            posterior=posterior,
            draws=pd.DataFrame(settings_at(plan.unknowns, draws)),
            ridges=ridges,
            targets=table,
            p_fit=p_fit,
            p_held_out=p_held_out,
            emulator=emulator,
            runs=self._runs,
            misses=pd.DataFrame(likelihood.emulator.misses, columns=likelihood.targets.names),
        )
        doubts = _doubts(emulator, effective_size, fits=found.fits) + self._unsettled(last, table)
        nearby = found.misses[self._runs["wave"] >= min(2, plan.waves)]
        return replace(found, notes=found.notes + doubts + _far_from_normal(nearby))

    def _judge_emulator(
        self, final: Likelihood, before: Likelihood | None, table: pd.DataFrame, draws: np.ndarray
    ) -> dict[str, float]:
        """The test is the last wave, as the emulator before it foresaw it. After a single wave it
        is each run, as the others predict it."""
        tested, misses = final.emulator, final.emulator.misses
        if before:
            tested, runs = before.emulator, self._runs[self._runs["wave"] == self._plan.waves]
            foreseen = tested.predict(self._positions(runs))
            misses = standardized(runs[final.targets.names].to_numpy(), foreseen)
        variances = table[["emulator_error", "run_error", "target_error"]] ** 2
        whole = variances.sum(axis=1) + final.forecast(draws[:500]).discrepancy.mean()
        return {
            "share": float((variances["emulator_error"] / whole).fillna(0).mean()),
            "coverage": float(np.mean(abs(misses) <= _Z * np.sqrt(tested.covariance.diagonal()))),
            "tested_on": len(misses),
        }

    def _unsettled(self, last: Results, table: pd.DataFrame) -> list[str]:
        """Runs start from the attested lexicon, so short ones match it whatever the settings."""
        names = self._targets.only(self._targets.attested).names
        if not names or (change := measuring.late_change(last, names)).empty:
            return []
        runner, plan = self._runner, self._plan
        as_attested = middle_settings(plan.ranges, runner.job.scenario).initial_rate is None
        if as_attested and (kept := measuring.share_never_challenged(last, plan.since)) > _KEPT:
            return [
                f"Runs start from the attested lexicon, and {kept:.0%} or more of it is untouched "
                "when they are measured. They would match attested targets under any settings, so "
                "neither the fit nor its predictions test the model. Give more generations or "
                "coinages, or a later since."
            ]
        errors = table.set_index("measure").loc[names]
        allowed = np.hypot(errors["target_error"], errors["run_error"])
        mean, error = change.mean(), change.sem()
        moving = (mean.abs() > 4 * error) & (mean.abs() > allowed / 4)
        if not moving.any():
            return []
        return [
            "Attested measures were still changing in the second half of the last wave's runs: "
            f"{moving.sum()} of them, such as {moving.idxmax()}. The fit therefore depends on "
            "where runs start and how long they are. Give more generations."
        ]


def _far_from_normal(misses: pd.DataFrame) -> list[str]:
    """Kolmogorov's distance must be large, and more than chance gives among so many measures."""
    varying = misses.loc[:, misses.std() > 1e-6]
    if varying.empty:
        return []
    distances = pd.Series(stats.kstest(stats.zscore(varying), "norm").statistic, varying.columns)
    by_chance = stats.kstwo.isf(0.05 / len(distances), len(varying))
    if distances.max() <= max(_FAR_FROM_NORMAL, by_chance):
        return []
    return [
        f"Runs are far from normally distributed in {distances.idxmax()}, as happens where they "
        "end in either of two fates. The fit uses only their mean and spread, so it may keep "
        "settings whose runs never come near the target. Narrow the ranges to leave such runs out."
    ]


def _doubts(emulator: dict[str, float], effective_draws: float, *, fits: bool) -> list[str]:
    doubts = []
    if fits and emulator["share"] > _LARGE_SHARE:
        doubts.append(
            "Much of the posterior's width is the emulator's error. More waves would narrow it, "
            "and the same folder keeps the runs so far."
        )
    if emulator["coverage"] < _LOW_COVERAGE:
        doubts.append(
            "The emulator missed new runs more often than it expected, so the intervals may be "
            "too narrow. Add waves, or narrow the ranges."
        )
    if fits and effective_draws < _TOO_FEW_DRAWS:
        doubts.append(
            f"The posterior is so thin that its draws are worth only {effective_draws:.0f} "
            "independent ones, and its intervals are rough. Give the targets their errors."
        )
    return doubts
