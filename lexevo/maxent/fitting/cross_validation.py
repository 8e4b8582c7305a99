"""The likelihood of data that a grammar did not learn from."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lexevo.errors import InputError
from lexevo.maxent.fitting.fit import Fit
from lexevo.maxent.grammar import Floats
from lexevo.seeds import resolve_seed

MAX_FOLDS = 100


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """`table` has a row for the grammar and one for each baseline.

    `mean` is the held-out log-likelihood of one observation. `advantage` is the grammar's mean less
    the baseline's, and `low` and `high` bound it with 95% confidence.
    """

    table: pd.DataFrame
    folds: int
    seed: int

    def to_dict(self) -> dict[str, Any]:
        rows = self.table.astype(object).where(self.table.notna(), None).to_dict("index")
        return {"models": rows, "folds": self.folds, "seed": self.seed}

    def __repr__(self) -> str:
        table = self.table.to_string(float_format="{:.4f}".format, na_rep="")
        return f"Held-out log-likelihood, in {self.folds} folds (seed {self.seed})\n{table}"


def check_folds(folds: int, seed: int | None) -> int:
    """Refuse wrong options before any work, and give the seed to use."""
    if not isinstance(folds, int | np.integer) or not 2 <= folds <= MAX_FOLDS:
        raise InputError(f"folds must be a whole number from 2 to {MAX_FOLDS}, not {folds!r}.")
    return resolve_seed(seed)


def cross_validate(fit: Fit, folds: int = 5, *, seed: int | None = None) -> CrossValidation:
    """Deal the observations into folds, and predict each fold from a grammar learned on the rest.

    An induced grammar is induced afresh for each fold.

    Args:
        fit: What `learn` or `induce` gave for tableaux or a word list.
        folds: The number of parts into which the observations are dealt.
        seed: Decides the deal. One is drawn if none is given.

    >>> cross_validate(lexevo.learn("clusters.csv", sigma=10), seed=1).table
    """
    seed = check_folds(folds, seed)
    if fit.learner != "optimum":
        raise InputError("Cross-validation refits the exact optimum. Use learner = optimum.")
    frequencies = fit.data.frequencies
    if (frequencies % 1).any() or frequencies.sum() < folds:
        raise InputError(f"Cross-validation needs whole frequencies that sum to {folds} or more.")
    logs: dict[str, list[Floats]] = defaultdict(list)
    counts = []
    for held in _deal(frequencies, folds, np.random.default_rng(seed)):
        trained = fit.refitted(frequencies - held)
        if not fit.prior.precision.all() and trained.infinite:
            raise InputError(
                f"Without one of the folds, weights run to infinity: {', '.join(trained.infinite)}."
                " Give a prior (sigma) to cross-validate."
            )
        models = {"grammar": trained.data.log_probabilities(trained.runs[0])}
        for name, values in (models | trained.data.baselines()).items():
            logs[name].append(values[held > 0])
        counts.append(held[held > 0])
    shares, rows = np.concatenate(counts) / frequencies.sum(), {}
    for name, parts in logs.items():
        values = np.concatenate(parts)
        gaps = np.concatenate(logs["grammar"]) - values
        rows[name] = {
            "log_likelihood": frequencies.sum() * (shares @ values),
            "mean": shares @ values,
        }
        if name != "grammar":
            gap = shares @ gaps
            reach = 1.96 * np.sqrt(shares @ (gaps - gap) ** 2 / (frequencies.sum() - 1))
            rows[name] |= {"advantage": gap, "low": gap - reach, "high": gap + reach}
    return CrossValidation(pd.DataFrame.from_dict(rows, orient="index"), folds, seed)


def _deal(frequencies: Floats, folds: int, rng: np.random.Generator) -> Floats:
    """Folds by rows. A row's observations are spread evenly, and its remainder dealt in turn."""
    even, left = np.divmod(frequencies.astype(np.int64), folds)
    order = rng.permutation(len(left))
    first = np.empty_like(left)
    first[order] = np.cumsum(left[order]) - left[order]
    return even + 1.0 * ((np.arange(folds)[:, None] - first) % folds < left)
