"""The result of a calibration, and what it says in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lexevo.experiments.inference.findings import Finding, plain
from lexevo.experiments.inference.identification import AT_AN_END, PEAKS, UNIDENTIFIED, Ridge
from lexevo.experiments.inference.likelihood import Allowances
from lexevo.experiments.inference.ranges import Range
from lexevo.experiments.statistics.attested import OBSERVED_EXPECTED
from lexevo.languages.phonologies.language import SHUFFLE_RATIO
from lexevo.sentences import joined

DISCREPANCY = "discrepancy"
LEVEL_OF_MISFIT = 0.01
_TARGETS_PRINTED = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Calibration(Finding):
    """The result of `calibrate`.

    Attributes:
        posterior: By setting, the `median`, the `low` and `high` ends of a 95% interval, its
            `width` as a share of the prior's, whether it is `identified`, and a `verdict`.
        draws: Draws from the posterior, of equal weight, with a column for each setting.
        ridges: The groups of settings that trade off against one another.
        targets: A row for each target: whether it was `held_out`, the `predicted` value with the
            `low` and `high` ends of a 95% interval, whether the `target` is `inside`, its miss
            `z` in standard deviations, and the standard deviations of three sources of error.
        p_fit: The chance of missing the fitted targets by as much as the best settings do.
        p_held_out: The chance of missing the held-out targets by as much as the posterior does.
        emulator: The `share` of the error that is the emulator's, the `coverage` of its 95%
            intervals on runs that it had not seen, and the number of those runs as `tested_on`.
        runs: A row for each run, with its `wave`, its free settings and its measures.
        misses: The emulator's error on each run that is left out, in standard deviations.
    """

    ranges: list[Range]
    allowances: Allowances
    posterior: pd.DataFrame
    draws: pd.DataFrame
    ridges: list[Ridge]
    targets: pd.DataFrame
    p_fit: float
    p_held_out: float | None
    emulator: dict[str, float]
    runs: pd.DataFrame
    misses: pd.DataFrame

    @property
    def fits(self) -> bool:
        """Whether any settings within the ranges account for the fitted targets."""
        return bool(self.p_fit >= LEVEL_OF_MISFIT)

    @property
    def held_out(self) -> dict[str, Any] | None:
        """The number of held-out `targets`, how many are `inside` their intervals, the root mean
        square of their misses as `rmse`, and `p`. Two baselines miss by `rmse_unfitted`, which is
        for the mean run over the whole ranges, and by `rmse_no_leak`, which is for a ratio of 1 and
        a slope of 0. That is None unless all the held-out targets are such measures."""
        if (rows := self.targets[self.targets["held_out"]]).empty:
            return None
        targets, first_wave = rows.set_index("measure")["target"], self.runs[self.runs["wave"] == 1]
        no_leak = [_without_a_leak(name) for name in rows["measure"]]

        def miss(predicted: Any) -> float:
            return float(np.sqrt(np.mean((targets - np.asarray(predicted)) ** 2)))

        return {
            "targets": len(rows),
            "inside": int(rows["inside"].sum()),
            "rmse": miss(rows["predicted"]),
            "rmse_unfitted": miss(first_wave[targets.index].mean()),
            "rmse_no_leak": None if None in no_leak else miss(no_leak),
            "p": float(self.p_held_out or 0),
        }

    def on_fit(self) -> str:
        if self.fits and isinstance(self.allowances.discrepancy, Range):
            size = self.posterior["median"][DISCREPANCY]
            return (
                f"Beyond all known errors, the model misses the targets by about {size:.2g}. "
                "That discrepancy was estimated, so the fit itself is not tested."
            )
        if self.fits:
            return f"The model can account for the fitted targets ({p_equals(self.p_fit)})."
        rows = self.targets[~self.targets["held_out"]]
        worst = rows.loc[rows["z"].abs().idxmax()]
        return (
            f"No setting in these ranges fits ({p_equals(self.p_fit)}). The worst miss is "
            f"{worst['measure']}, with {worst['predicted']:.4g} for a target of "
            f"{worst['target']:.4g}. The posterior shows only where the model comes nearest, and "
            "its intervals cannot be trusted. Widen the ranges, free other settings, or allow "
            "a discrepancy."
        )

    def on_settings(self) -> list[str]:
        sentences, verdicts = [], self.posterior["verdict"].drop(DISCREPANCY, errors="ignore")
        for ridge in self.ridges:
            outcome = (
                "It runs to the end of a range, so they are not identified separately, and their "
                "intervals depend on the ranges given"
                if ridge.open
                else "Their intervals should be read together"
            )
            sentences.append(f"{joined(ridge.settings)} trade off along a ridge. {outcome}.")
        if len(keys := verdicts.index[verdicts == UNIDENTIFIED]):
            verb, whose = ("is", "its range") if len(keys) == 1 else ("are", "their ranges")
            sentences.append(
                f"{joined(keys)} {verb} not identified: the targets hardly narrow {whose}."
            )
        if len(keys := verdicts.index[verdicts == AT_AN_END]):
            sentences.append(
                f"For {joined(keys)}, the posterior reaches an end of the range, so the targets "
                "give a bound on one side only."
            )
        if len(keys := verdicts.index[verdicts == PEAKS]):
            sentences.append(
                f"For {joined(keys)}, the posterior has separate peaks, and values between them "
                "do not fit. Report the peaks, and not the median or the interval."
            )
        return sentences

    def on_held_out(self) -> str:
        if not (held := self.held_out):
            return ""
        verdict = "fail" if held["p"] < LEVEL_OF_MISFIT else "hold"
        baselines = f"The model before fitting misses by {held['rmse_unfitted']:.3g}"
        if held["rmse_no_leak"] is not None:
            baselines += f", and assuming no leak by {held['rmse_no_leak']:.3g}"
        return (
            f"Held-out targets inside their 95% intervals: {held['inside']} of {held['targets']}, "
            f"with a root mean square miss of {held['rmse']:.3g}. {baselines}. Taken together, "
            f"the predictions {verdict} ({p_equals(held['p'])})."
        )

    def on_emulator(self) -> str:
        return (
            f"The emulator's error is counted, and is {self.emulator['share']:.0%} of the variance "
            f"allowed for. Its 95% intervals held {self.emulator['coverage']:.0%} of the values in "
            f"{self.emulator['tested_on']:,} runs that it had not seen."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "posterior": self.posterior.reset_index(),
            "draws": self.draws,
            "targets": self.targets,
            "measurements": self.runs,
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "posterior": plain(self.posterior, "index"),
            "fits": self.fits,
            "p_fit": float(self.p_fit),
            "ridges": [ridge._asdict() for ridge in self.ridges],
            "targets": plain(self.targets),
            "held_out": self.held_out,
            "emulator": self.emulator,
            "summary": list(filter(None, [self.on_fit(), *self.on_settings(), self.on_held_out()])),
            "free": {span.key: str(span) for span in self.ranges},
            "waves": len(self.sweeps),
        } | super().to_dict()

    def __str__(self) -> str:
        shown = self.targets[["measure", "held_out", "target", "predicted", "low", "high", "z"]]
        shown = shown.round({"z": 1}).drop(columns=[] if self.held_out else "held_out")
        worst = shown["z"].abs().nlargest(_TARGETS_PRINTED).index.sort_values()
        return self._text(
            self.posterior[["median", "low", "high", "verdict"]].reset_index(),
            "\n".join([self.on_fit(), *self.on_settings()]),
            f"The {len(worst)} largest misses of {len(shown)}:" * (len(worst) < len(shown)),
            shown.loc[worst],
            "\n".join(filter(None, [self.on_held_out(), self.on_emulator()])),
        )


def _without_a_leak(measure: str) -> float | None:
    if measure == "observed_expected" or measure.startswith((OBSERVED_EXPECTED, SHUFFLE_RATIO)):
        return 1
    return 0 if measure == "leak_slope" else None


def p_equals(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"
