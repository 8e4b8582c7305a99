"""A fitted grammar's weights and measures, and the comparison of two."""

import html
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from lexevo.errors import InputError
from lexevo.maxent.fitting.newton import Optimum
from lexevo.maxent.fitting.prior import MAX_WEIGHT, Prior
from lexevo.maxent.grammar import Floats

MAX_CONSTRAINTS = 2_000


def check_size(constraints: int) -> None:
    if not 1 <= constraints <= MAX_CONSTRAINTS:
        raise InputError(f"Give 1 to {MAX_CONSTRAINTS:,} constraints, not {constraints:,}.")


def check_weights(names: Iterable[str], weights: Iterable[float]) -> None:
    for name, weight in zip(names, weights, strict=True):
        if not abs(weight) <= MAX_WEIGHT:
            raise InputError(f"The weight of {name} must lie within ±{MAX_WEIGHT:g}: {weight}.")


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Weights fitted to data. `print(fit)` shows them with their prior and any warnings.

    `infinite` names the weights that would run to infinity, and `unidentifiable` the sets that the
    data cannot tell apart. `parameters` counts the weights that the data can determine.
    """

    constraints: tuple[str, ...]
    prior: Prior
    nonnegative: bool
    observations: float
    parameters: int
    infinite: tuple[str, ...]
    unidentifiable: tuple[tuple[str, ...], ...]
    data_notes: tuple[str, ...]
    _data_digest: str
    _optimum: Optimum
    _observed: Floats
    _errors: Floats
    _predict: Callable[[], pd.DataFrame]

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.constraints, self._optimum.weights.tolist(), strict=True))

    @property
    def standard_errors(self) -> dict[str, float]:
        """From the curvature at the optimum, the prior's included."""
        return dict(zip(self.constraints, self._errors.tolist(), strict=True))

    @property
    def log_likelihood(self) -> float:
        """Without the prior's penalty."""
        return self._optimum.log_likelihood

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return self.parameters * float(np.log(self.observations)) - 2 * self.log_likelihood

    @property
    def converged(self) -> bool:
        return self._optimum.converged

    @property
    def predictions(self) -> pd.DataFrame:
        """The score and probability of each row of the data."""
        return self._predict()

    @property
    def notes(self) -> list[str]:
        """What a reader of these weights should know."""
        notes = list(self.data_notes)
        if not self.converged:
            notes.append("The search stopped before it reached the optimum.")
        if self.infinite:
            notes.append(
                f"These weights would run to infinity: {', '.join(self.infinite)}. They are shown "
                "where the likelihood stopped rising. A prior (sigma) keeps them finite."
            )
        for group in self.unidentifiable:
            notes.append(
                f"The data cannot tell these weights apart: {', '.join(group)}."
                if len(group) > 1
                else f"The data say nothing of {group[0]}: it never separates two candidates."
            )
        held = [name for name, weight in self.weights.items() if self.nonnegative and weight == 0]
        if held:
            notes.append(
                f"At the bound of 0, where a standard error is only a guide: {', '.join(held)}."
            )
        return notes

    def to_frame(self) -> pd.DataFrame:
        """A row for each constraint, with its observed and expected violations and its prior."""
        return pd.DataFrame(
            {
                "constraint": self.constraints,
                "weight": self._optimum.weights,
                "standard_error": self._errors,
                "observed": self._observed,
                "expected": self._optimum.expected,
                "mu": self.prior.mu,
                "sigma": self.prior.sigma,
            }
        )

    def to_dict(self) -> dict[str, Any]:
        """Everything but the predictions, ready for JSON: None stands for infinity."""
        frame = self.to_frame().set_index("constraint")
        columns = frame.astype(object).where(np.isfinite(frame), None).to_dict()
        plain = ("log_likelihood", "aic", "bic", "observations", "parameters", "nonnegative")
        return {
            "weights": columns["weight"],
            "standard_errors": columns["standard_error"],
            "observed": columns["observed"],
            "expected": columns["expected"],
            "prior": {"text": str(self.prior), "mu": columns["mu"], "sigma": columns["sigma"]},
            **{name: getattr(self, name) for name in plain},
            "converged": self.converged,
            "infinite": self.infinite,
            "unidentifiable": self.unidentifiable,
            "notes": self.notes,
        }

    def _summary(self) -> list[str]:
        return [
            f"Log-likelihood {self.log_likelihood:.4f}, AIC {self.aic:.2f}, BIC {self.bic:.2f} "
            f"({self.observations:,.10g} observations, {self.parameters} parameters)",
            f"Prior: {self.prior}. Weights {'≥ 0' if self.nonnegative else 'may be negative'}.",
            *self.notes,
        ]

    def _shown(self) -> pd.DataFrame:
        frame = self.to_frame()
        uniform = frame["mu"].nunique() == frame["sigma"].nunique() == 1
        return frame.drop(columns=["mu", "sigma"]) if uniform else frame

    def __repr__(self) -> str:
        table = self._shown().to_string(index=False, float_format="{:.3f}".format)
        return "\n".join([table, "", *self._summary()])

    def _repr_html_(self) -> str:
        table = self._shown().to_html(index=False, float_format="{:.3f}".format)
        return table + "".join(f"<p>{html.escape(line)}</p>" for line in self._summary())


@dataclass(frozen=True, repr=False)
class LikelihoodRatio:
    """A test of whether the `added` constraints improve a grammar. Changes are larger − smaller."""

    added: tuple[str, ...]
    statistic: float
    degrees_of_freedom: int
    p: float
    aic_change: float
    bic_change: float
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        result = (
            f"Adding {', '.join(self.added)}: χ²({self.degrees_of_freedom}) = "
            f"{self.statistic:.3f}, p = {self.p:.3g}, "
            f"AIC {self.aic_change:+.2f}, BIC {self.bic_change:+.2f}"
        )
        return "\n".join([result, *self.notes])

    def _repr_html_(self) -> str:
        return "".join(f"<p>{html.escape(line)}</p>" for line in repr(self).split("\n"))


def likelihood_ratio(first: Fit, second: Fit) -> LikelihoodRatio:
    """Compare two fits of the same data, one with some of the other's constraints.

    >>> likelihood_ratio(learn("wug.txt"), learn("wug.txt", without=["Agree"])).p
    """
    from scipy.special import chdtrc

    smaller, larger = sorted((first, second), key=lambda fit: len(fit.constraints))
    if smaller._data_digest != larger._data_digest:
        raise InputError("A likelihood ratio needs two fits of the same data and candidates.")
    if not set(smaller.constraints) < set(larger.constraints) or (
        smaller.nonnegative != larger.nonnegative
    ):
        raise InputError(
            "A likelihood ratio needs one set of constraints to be part of the other, under the "
            f"same bound. Compare their AIC instead: {first.aic:.2f} and {second.aic:.2f}."
        )
    statistic = 2 * (larger.log_likelihood - smaller.log_likelihood)
    freedom = larger.parameters - smaller.parameters
    cautions = {
        "The added constraints are sums of the others, so there is no test.": freedom == 0,
        "Weights are bounded at 0, so p is conservative.": larger.nonnegative,
        "A prior moves the weights off the likelihood's maximum, so p is approximate.": (
            larger.prior.precision.any() or smaller.prior.precision.any()
        ),
        "Some weights run to infinity, so p is approximate.": bool(larger.infinite),
    }
    return LikelihoodRatio(
        added=tuple(name for name in larger.constraints if name not in smaller.constraints),
        statistic=statistic,
        degrees_of_freedom=freedom,
        p=float(chdtrc(freedom, max(statistic, 0.0))) if freedom > 0 else 1.0,
        aic_change=larger.aic - smaller.aic,
        bic_change=larger.bic - smaller.bic,
        notes=tuple(note for note, applies in cautions.items() if applies),
    )
