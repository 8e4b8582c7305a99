"""Any count at boundaries, compared with what shuffling the second members gives."""

from numbers import Integral

import numpy as np

from lexevo.errors import InputError
from lexevo.phonology.cuts import CutCounts
from lexevo.phonotactics.leaks.results import Comparison
from lexevo.phonotactics.leaks.samples import Sample
from lexevo.phonotactics.leaks.shuffling import draw_totals

MAX_DRAWS = 20_000_000  # Over all of a call's tests together.


def check_draws(draws: int) -> None:
    if not isinstance(draws, Integral) or draws < 1:
        raise InputError(f"draws must be a whole number from 1, not {draws!r}.")


def compare_with_shuffles(
    counts: CutCounts, draws: int, rng: np.random.Generator, sample: Sample | None = None
) -> Comparison:
    """A constraint's total at some cuts, against its total when their right halves are shuffled."""
    sample = Sample.of(np.arange(len(counts.left))) if sample is None else sample.banded()
    null: np.ndarray = np.zeros(draws, np.int64)
    if sample.weights is None:
        for rows in sample.strata:
            null += draw_totals(counts.select(rows), draws, rng)
    elif len(sample):
        from lexevo.phonotactics.leaks.joint import draw_together  # It loads Numba.

        null = draw_together([counts], sample, draws, rng)[:, 0]
    return compare_with_null(counts, sample, null)


def compare_with_null(counts: CutCounts, sample: Sample, null: np.ndarray) -> Comparison:
    """The same against totals that were drawn already, within the strata of this `sample`."""
    observed, expected, dispersion = sample.totals(counts)
    return Comparison(
        len(sample),
        round(observed) if sample.weights is None else observed,
        expected,
        null,
        tokens=None if sample.weights is None else float(sample.weights.sum()),
        dispersion=dispersion,
        critical_value=sample.critical_value,
    )
