"""`sensitivity`, `calibrate` and `power`: analyses that choose their own runs."""

import os
from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Any

import pandas as pd

from lexevo.api import experiment_of, sweep
from lexevo.errors import InputError
from lexevo.experiments.design.scenarios import SCENARIOS, Scenario
from lexevo.experiments.inference.calibrating import find_calibration
from lexevo.experiments.inference.calibration import Calibration
from lexevo.experiments.inference.power import Power, find_power
from lexevo.experiments.inference.runner import Job
from lexevo.experiments.inference.sensitivity import Sensitivity, find_sensitivity
from lexevo.experiments.results import Results, load
from lexevo.files.reading import FilePath
from lexevo.files.writing import full_path
from lexevo.viz.report.findings import FindingWriter

# A pilot that has been run already leaves only these options anything to decide.
_OPTIONS_OF_WRITING = {"out", "report", "overwrite", "progress", "threads"}


def sensitivity(
    scenario: FilePath | Scenario | None = None,
    *,
    free: Mapping[str, Any] | None = None,
    measure: str | Sequence[str] = "violation_rate",
    method: str = "sobol",
    samples: int | None = None,
    since: int | None = None,
    **options_and_settings: Any,
) -> Sensitivity:
    """Find how much each of some settings matters to a measure.

    Args:
        scenario: A built-in name or a TOML file.
        free: The range of each setting, as `(low, high)` or `"low..high"`. For a log scale, write
            `(low, high, "log")` or `"low..high:log"`. Keys may be dotted.
        measure: A measure, or a list of them, which all come from the same runs.
        method: `"sobol"` divides up the measure's variance. `"morris"` only ranks the settings,
            from far fewer runs.
        samples: The number of Sobol's base points (256) or of Morris's trajectories (20). With k
            settings, each costs k + 2 or k + 1 runs for each replicate.
        since: Take each run's mean from this generation on, in place of its last value.
        **options_and_settings: Fixed settings, and the options of `run`, such as `out`, `seed`,
            `client` and `model_class`. `replicates` is 2 unless given.

    >>> free = {"coinage_selection": (0, 1), "sigma": (0.01, 1, "log")}
    >>> sensitivity(free=free, learner="optimum", generations=10, samples=16, seed=1).total
    """
    return find_sensitivity(
        *_job("sensitivity", scenario, options_and_settings),
        free=free, measure=measure, method=method, samples=samples, since=since,
    )  # fmt: skip


def calibrate(
    scenario: FilePath | Scenario | None = None,
    *,
    free: Mapping[str, Any] | None = None,
    targets: Mapping[str, Any] | None = None,
    hold_out: str | float | Sequence[str] = (),
    covariance: pd.DataFrame | None = None,
    discrepancy: Any = 0,
    target_runs: float = 1,
    samples: int | None = None,
    waves: int = 4,
    since: int | None = None,
    **options_and_settings: Any,
) -> Calibration:
    """Find the settings under which the model gives some target values.

    Args:
        scenario: A built-in name or a TOML file.
        free: The range of each setting, as in `sensitivity`. The prior is uniform over it.
        targets: By measure, a value, a `(value, standard error)`, or `"attested"` for the
            language's own value with its sampling error. `*` in a name stands for any text.
        hold_out: The names or patterns of targets that are predicted and not fitted, or a share
            of the targets to choose at random.
        covariance: The covariance of the errors of given values, with measures on both axes.
        discrepancy: The standard deviation by which the model itself may miss each target, in the
            targets' units. Give a range, such as `(0, 0.2)`, to have it estimated.
        target_runs: The number of runs of whose mean a target is the like. One language is like
            one run. `math.inf` fits the model's expected value.
        samples: The number of points in each wave: 64, or 16 for each setting if that is more.
        waves: The number of waves. Each after the first is run where the posterior so far lies.
        since: Take each run's mean from this generation on, in place of its last value.
        **options_and_settings: Fixed settings, and the options of `run`, such as `out`, `seed`,
            `client` and `model_class`.

    >>> fit = calibrate(
    ...     free={"initial_rate": (0, 1)}, targets={"violation_rate": (0.3, 0.02)},
    ...     generations=2, waves=1, seed=1,
    ... )
    >>> fit.posterior
    """
    return find_calibration(
        *_job("calibrate", scenario, options_and_settings),
        free=free, targets=targets, hold_out=hold_out, covariance=covariance,
        discrepancy=discrepancy, target_runs=target_runs, samples=samples, waves=waves, since=since,
    )  # fmt: skip


def power(
    scenario: FilePath | Scenario | Results | None = None,
    *,
    setting: str | None = None,
    baseline: Any = ...,
    measure: str = "violation_rate",
    difference: float | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    since: int | None = None,
    **options_and_settings: Any,
) -> Power:
    """Find how many replicates a `contrast` needs, from a pilot.

    Args:
        scenario: A built-in name or a TOML file, of which a pilot is run. Or the results of a
            sweep, or their folder, to serve as the pilot.
        setting: The varied setting whose values are compared. By default it is the first.
        baseline: The value with which the others are compared. By default it is the first.
        measure: The measure to compare, as in `outcomes`.
        difference: The smallest difference that matters. By default it is the pilot's own.
        power: The chance with which that difference is to be detected.
        alpha: The level of the two-sided test.
        since: Take each run's mean from this generation on, in place of its last value.
        **options_and_settings: Settings, and the options of `sweep`, such as `vary`. The pilot
            has 20 `replicates` and is `paired`, unless you say otherwise.

    >>> vary = {"coinage_selection": [0.5, 1]}
    >>> power(vary=vary, difference=0.01, generations=20, seed=1).replicates
    """
    pilot = pilot_in(scenario, list(options_and_settings))
    job, writer = _job("power", None if pilot else scenario, options_and_settings)
    return find_power(
        job, writer, pilot=pilot, setting=setting, baseline=baseline, measure=measure,
        difference=difference, power=power, alpha=alpha, since=since,
    )  # fmt: skip


def pilot_in(source: Any, options: Sequence[str]) -> Results | None:
    """The results that stand in a scenario's place, if any do."""
    if not isinstance(source, Results):
        if not isinstance(source, str | os.PathLike) or source in SCENARIOS:
            return None
        if not full_path(source).is_dir():
            return None
        source = load(source)
    for name in (name for name in options if name not in _OPTIONS_OF_WRITING):
        raise InputError(f"This pilot has been run already, so {name} cannot be given.")
    return source


def _job(name: str, scenario: Any, keywords: dict[str, Any]) -> tuple[Job, FindingWriter]:
    for key in keywords.keys() & {"vary", "points", "labels", "paired"} if name != "power" else ():
        raise InputError(f"{name} chooses its own points and seeds, so it does not take {key}.")
    (bound := signature(sweep).bind(scenario, **keywords)).apply_defaults()
    given = {*keywords} - {key for key in ("replicates", "paired") if keywords.get(key) is None}
    job = Job(name, *experiment_of(bound.arguments), given)
    return job, FindingWriter(name, report=bound.arguments["report"])
