"""Likelihoods too large for a speaker's compiled loop, as the solver sees them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from lexevo.maxent.grammar import Floats
from lexevo.maxent.newton import VECTORS, newton
from lexevo.maxent.prior import Prior

# Threads gain little on products of this size, and on a busy machine they lose tenfold.
single_threaded = ThreadpoolController().wrap(limits=1, user_api="blas")


class Likelihood(NamedTuple):
    """The log-likelihood at some weights. Its dearer derivatives are computed on request.

    `excess` gives the observed violations less the expected ones, and `information` their
    covariance. `noise` is the least change in `value` that counts. `rough_information` is a cheap
    estimate from part of the data, or None if that part cannot stand for the whole.
    """

    value: float
    noise: float
    excess: Callable[[], Floats]
    information: Callable[[], Floats]
    rough_information: Callable[[], Floats | None] = lambda: None


class Search:
    """Answers the solver, and between exact curvatures estimates them from the slopes (BFGS).

    Given an estimate of the `information` to start from, it never computes an exact one.
    """

    def __init__(
        self, likelihood: Callable[[Floats], Likelihood], prior: Prior, information: Any = None
    ) -> None:
        self._likelihood, self._mu, self._precision = likelihood, prior.mu, prior.precision
        self.information, self._trusted = information, information is not None
        self._last: Floats | None = None
        self._last_value, self._far = -np.inf, True
        self.gradient = np.zeros(len(prior.mu))

    @single_threaded
    def maximise(self, start: Floats, *, nonnegative: bool) -> tuple[Floats, bool]:
        """The best weights, and whether the search reached them."""
        weights, lower = np.array(start, float), 0.0 if nonnegative else -np.inf
        work = np.zeros((VECTORS, len(weights)))
        return weights, newton(self, self._mu, self._precision, lower, 0, weights, work)

    def cost_at(self, weights: Floats) -> tuple[float, float]:
        self._here = self._likelihood(weights.copy())
        return -self._here.value, self._here.noise

    def differentiate(self, weights: Floats, exactly: bool) -> bool:
        before = self.gradient
        if not exactly:
            self.gradient = self._here.excess()
            # While a step gains more than sampling error would, the curvature will change anyway.
            self._far = self._here.value - self._last_value > len(weights)
            self._last_value = self._here.value
        if exactly or self.information is None:
            rough = self._here.rough_information() if self._far else None
            self.information, exactly = self._here.information() if rough is None else rough, True
        elif self._last is not None:
            move, change = weights - self._last, self.gradient - before
            predicted = self.information @ move
            if 1e-3 * (predicted @ move) < change @ move < 1e3 * (predicted @ move):
                gained, lost = (np.outer(s, s) / (s @ move) for s in (change, predicted))
                self.information = self.information + gained - lost
        self._last = weights.copy()
        self._scale_curvature()
        return exactly or self._trusted

    def add_free_step(self, slopes: Floats, held: Floats, step: Floats) -> None:
        (free,) = np.nonzero(held == 0)
        scale = self._scale[free]
        curvature = self._scaled[free][:, free] + np.diag(self._precision[free] / scale**2)
        step[free] -= np.linalg.solve(curvature, slopes[free] / scale) / scale

    def add_change_in_slopes(self, step: Floats, slopes: Floats) -> None:
        slopes += self._scale * (self._scaled @ (self._scale * step))

    def _scale_curvature(self) -> None:
        curvature = self.information.diagonal() + self._precision
        scale = np.sqrt(np.where(curvature > 1e-200, curvature, 1.0))
        # Damping holds still the directions that neither data nor prior decide.
        damping = np.where(self._precision > 0, 1e-13, np.where(curvature > 1e-200, 1e-9, 1.0))
        scaled = self.information / np.outer(scale, scale) + np.diag(damping)
        try:
            np.linalg.cholesky(scaled)
        except np.linalg.LinAlgError:  # Rounding has made a flat direction curve the wrong way.
            scaled += (2 * abs(np.linalg.eigvalsh(scaled)[0]) + 1e-13) * np.eye(len(scale))
        self._scale, self._scaled = scale, scaled
