"""The result of fitting a grammar, to whatever data, and the comparison of two."""

import html
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from lexevo.errors import InputError
from lexevo.maxent.fitting.diagnosis import Diagnosis, standard_errors, tied_groups
from lexevo.maxent.fitting.likelihood import Likelihood, Search, single_threaded
from lexevo.maxent.grammar import Floats, Grammar
from lexevo.maxent.prior import Prior

_CLASSES_SHOWN = 1024


class Data(Protocol):
    """Tableaux with their frequencies, or a word list. `observed` sums each constraint's marks."""

    @property
    def frequencies(self) -> Floats: ...
    @property
    def observed(self) -> Floats: ...
    @property
    def digest(self) -> str: ...
    def grammar(self, weights: Floats, prior: Prior) -> Grammar: ...
    def likelihood(self, weights: Floats) -> Likelihood: ...
    def log_probabilities(self, weights: Floats) -> Floats: ...
    def predictions(self, weights: Floats) -> pd.DataFrame: ...
    def baselines(self) -> dict[str, Floats]: ...
    def with_frequencies(self, frequencies: Floats) -> Self: ...
    def diagnose(self, weights: Floats, prior: Prior, nonnegative: bool) -> Diagnosis: ...


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Weights fitted to data. `print(fit)` shows them with their prior and any warnings.

    `runs` has a row of weights for each run, and `grammar` has their mean. A `learner` other than
    the optimum gives no standard errors.
    """

    data: Data
    prior: Prior
    nonnegative: bool
    runs: Floats
    converged: bool = True
    learner: str = "optimum"
    seed: int | None = None

    @classmethod
    def of(
        cls, data: Data, prior: Prior, *, nonnegative: bool = True, start: Floats | None = None
    ) -> Self:
        """The exact optimum. `lexevo.learn` is the usual way here."""
        if not data.frequencies.any():
            raise InputError("Every frequency is 0, so there is nothing to learn from.")
        search = Search(data.likelihood, prior)
        start = np.zeros(len(prior.mu)) if start is None else start
        weights, converged = search.maximise(start, nonnegative=nonnegative)
        return cls(data, prior, nonnegative, weights[None], converged)

    def refitted(self, frequencies: Floats) -> Self:
        """The same fit to other frequencies of the same words or candidates."""
        # A prior on every weight leaves one optimum, so the search may start anywhere.
        start = self.runs[0] if self.prior.precision.all() else None
        data = self.data.with_frequencies(frequencies)
        return self.of(data, self.prior, nonnegative=self.nonnegative, start=start)

    @cached_property
    def grammar(self) -> Any:
        """The fitted grammar. That of a word list scores new words and draws samples."""
        return self.data.grammar(self.runs.mean(axis=0), self.prior)

    @property
    def constraints(self) -> tuple[str, ...]:
        return self.grammar.table.constraints

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.constraints, self.runs.mean(axis=0).tolist(), strict=True))

    @cached_property
    @single_threaded
    def _diagnosis(self) -> Diagnosis:
        return self.data.diagnose(self.runs.mean(axis=0), self.prior, self.nonnegative)

    @property
    def standard_errors(self) -> dict[str, float]:
        """From the curvature at the optimum, the prior's included."""
        curvature = self._diagnosis.information + np.diag(self.prior.precision)
        errors = standard_errors(curvature, self._diagnosis.undecided).tolist()
        return dict(zip(self.constraints, errors, strict=True)) if self.learner == "optimum" else {}

    @cached_property
    def log_likelihood(self) -> float:
        """Without the prior's penalty."""
        return self.data.likelihood(self.runs.mean(axis=0)).value

    @property
    def observations(self) -> float:
        return float(self.data.frequencies.sum())

    @property
    def parameters(self) -> int:
        """The number of weights that the data can determine."""
        return len(self.constraints) - self._diagnosis.flat.shape[1]

    @property
    def infinite(self) -> tuple[str, ...]:
        """The weights that would run to infinity."""
        running = self._diagnosis.escaping & (self.learner == "optimum")
        return tuple(np.array(self.constraints, object)[running])

    @property
    def unidentifiable(self) -> tuple[tuple[str, ...], ...]:
        """The sets of weights that the data cannot tell apart."""
        groups = tied_groups(self._diagnosis.flat)
        return tuple(tuple(self.constraints[place] for place in group) for group in groups)

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return self.parameters * float(np.log(self.observations)) - 2 * self.log_likelihood

    @property
    def predictions(self) -> pd.DataFrame:
        """The score and probability of each row of the data."""
        return self.data.predictions(self.runs.mean(axis=0))

    @property
    def notes(self) -> list[str]:
        """What a reader of these weights should know."""
        notes = list(self._diagnosis.notes)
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
        table = pd.DataFrame({"constraint": self.constraints, "weight": self.runs.mean(axis=0)})
        if self.learner == "optimum":
            table["standard_error"] = list(self.standard_errors.values())
        elif len(self.runs) > 1:
            table["sd"] = self.runs.std(axis=0, ddof=1)
        observed, prior = self.data.observed, self.prior
        expected = observed - self._diagnosis.excess
        return table.assign(observed=observed, expected=expected, mu=prior.mu, sigma=prior.sigma)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the predictions, ready for JSON: None stands for infinity."""
        frame = Fit.to_frame(self).set_index("constraint")
        columns = frame.astype(object).where(np.isfinite(frame), None).to_dict()
        plain = ("log_likelihood", "aic", "bic", "observations", "parameters", "nonnegative")
        return {
            "weights": columns["weight"],
            "standard_errors": columns.get("standard_error", {}),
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
        if self.learner != "optimum":
            runs = f" The weights are the mean of {len(self.runs):,} runs." * (len(self.runs) > 1)
            how = f"Learned by {self.learner}, with seed {self.seed}.{runs}"
            return [f"Log-likelihood {self.log_likelihood:.4f}", how]
        return [
            f"Log-likelihood {self.log_likelihood:.4f}, AIC {self.aic:.2f}, BIC {self.bic:.2f} "
            f"({self.observations:,.10g} observations, {self.parameters} parameters)",
            f"Prior: {self.prior}. Weights {'≥ 0' if self.nonnegative else 'may be negative'}.",
            *self.notes,
        ]

    def shown_tables(self) -> list[pd.DataFrame]:
        """The constraints and, for the few classes of a language, their predictions."""
        frame = self.to_frame()
        uniform = frame["mu"].nunique() == frame["sigma"].nunique() == 1
        tables = [frame.drop(columns=["mu", "sigma"]) if uniform else frame]
        if self.seed is not None and len(self.data.frequencies) <= _CLASSES_SHOWN:
            tables.append(self.predictions.drop(columns=["input", "log_probability"]))
        return tables

    def __repr__(self) -> str:
        tables = [
            t.to_string(index=False, float_format="{:.3f}".format) for t in self.shown_tables()
        ]
        return "\n\n".join([*tables, "\n".join(self._summary())])

    def _repr_html_(self) -> str:
        tables = [t.to_html(index=False, float_format="{:.3f}".format) for t in self.shown_tables()]
        return "".join([*tables, *(f"<p>{html.escape(line)}</p>" for line in self._summary())])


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

    Args:
        first: One fit.
        second: The other. It does not matter which of the two has more constraints.

    >>> simple = lexevo.learn("clusters.csv", constraints="*Complex")
    >>> likelihood_ratio(simple, lexevo.learn("clusters.csv", without="Max")).p < 0.05
    True
    """
    from scipy.special import chdtrc

    smaller, larger = sorted((first, second), key=lambda fit: len(fit.constraints))
    if smaller.data.digest != larger.data.digest:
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
        "A stochastic learner stops off the maximum, so p is approximate.": larger.learner
        != "optimum",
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
