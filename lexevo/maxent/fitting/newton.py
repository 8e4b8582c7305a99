"""Newton's method for likelihoods large enough that matrix products are their cost."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, eigvalsh, solve_triangular
from threadpoolctl import ThreadpoolController

from lexevo.maxent.fitting.prior import Prior
from lexevo.maxent.grammar import Floats

_MAX_STEPS = 500

# Threads gain little on products of this size, and on a busy machine they lose tenfold.
single_threaded = ThreadpoolController().wrap(limits=1, user_api="blas")


class Likelihood(NamedTuple):
    """The log-likelihood at some weights. Its dearer derivatives are computed on request.

    `expected` gives the expected violations and `information` their covariance, both summed over
    the observations.
    """

    value: float
    expected: Callable[[], Floats]
    information: Callable[[], Floats]


@dataclass(frozen=True, eq=False)
class Optimum:
    """Where the search ended. `information` is the curvature of the log-likelihood alone."""

    weights: Floats
    log_likelihood: float
    expected: Floats
    information: Floats
    converged: bool


def maximise(
    likelihood: Callable[[Floats], Likelihood], observed: Floats, prior: Prior, nonnegative: bool
) -> Optimum:
    """The best weights for data with these summed violations, from a start at zero.

    Weights that would run to infinity stop where the likelihood has no more to gain.
    """
    weights = np.zeros(len(observed))
    here = likelihood(weights)
    expected, information = here.expected(), here.information()
    tolerance, exact, last_gain = 1e-13 * abs(here.value), True, np.inf
    for _ in range(_MAX_STEPS):
        gradient = observed - expected + prior.precision * (weights - prior.mu)
        step = _newton_step(weights, gradient, information, prior.precision, nonnegative)
        gain = -gradient @ step
        # A log-likelihood is a difference of sums as large as the weighted violations.
        noise = tolerance + 1e-14 * (abs(weights) @ abs(observed))
        # An estimated curvature serves while it makes quick progress, but cannot end the search.
        if not exact and not noise < gain < 0.25 * last_gain:
            information, exact = here.information(), True
            continue
        for length in 0.5 ** np.arange(200):
            move = length * step
            there = likelihood(weights + move)
            dearer = prior.precision @ (move * (weights - prior.mu + move / 2))
            if there.value - here.value - dearer >= 0.1 * length * gain - noise:
                break
        before, expected = expected, there.expected()
        weights, here, last_gain = weights + move, there, gain * (length == 1)
        if gain <= noise:
            return Optimum(weights, here.value, expected, information, converged=True)
        information, exact = _bfgs_update(information, move, before - expected), False
    return Optimum(weights, here.value, expected, here.information(), converged=False)


def _bfgs_update(information: Floats, move: Floats, change: Floats) -> Floats:
    """The curvature, corrected so that it predicts the change in slope along the last move."""
    predicted = information @ move
    if not 1e-3 * (predicted @ move) < change @ move < 1e3 * (predicted @ move):
        return information
    gained, lost = (np.outer(slope, slope) / (slope @ move) for slope in (change, predicted))
    return information + gained - lost


def _newton_step(
    weights: Floats, gradient: Floats, information: Floats, precision: Floats, nonnegative: bool
) -> Floats:
    """The step to the minimum of the quadratic model, within the bound."""
    hessian = information + np.diag(precision)
    scale = np.sqrt(np.where(hessian.diagonal() > 1e-200, hessian.diagonal(), 1.0))
    hessian /= np.outer(scale, scale)
    np.fill_diagonal(hessian, 1.0)
    # Damping holds still the directions that neither data nor prior decide.
    damping = np.where(precision > 0, 1e-13, 1e-9)
    try:
        factor = np.linalg.cholesky(hessian + np.diag(damping))
    except np.linalg.LinAlgError:  # rounding has made a flat direction curve the wrong way
        factor = np.linalg.cholesky(hessian + np.diag(damping + 2 * abs(eigvalsh(hessian)[0])))
    step = -cho_solve((factor, True), gradient / scale) / scale
    if not nonnegative or (weights + step >= 0).all():
        return step
    from scipy.optimize import nnls  # slow to import, and often not needed

    target = factor.T @ (weights * scale) - solve_triangular(factor, gradient / scale, lower=True)
    return nnls(factor.T, target, maxiter=100 * len(weights))[0] / scale - weights
