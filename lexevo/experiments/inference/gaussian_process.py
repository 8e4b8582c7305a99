"""A smooth estimate of one measure's expected value, and of its spread from run to run.

Positions lie in the unit cube, with a row for each run and a column for each setting.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, special
from scipy.spatial.distance import cdist

# All variances here are in units of the variance of the measure over all runs.
_LEAST_NOISE = 1e-7
_MOST_FOR_TUNING, _PREDICTED_AT_ONCE = 320, 64
_NOISE_LENGTH, _NOISE_TERMS = 0.5, 40
_NOISE_AMPLITUDES = (0.0, 0.4, 1.2, 3.5)


class Prediction(NamedTuple):
    """The expected value, the variance of that estimate, and the variance of runs about it."""

    mean: np.ndarray
    error: np.ndarray
    noise: np.ndarray


def _matern(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Matérn's correlation of order 5/2."""
    distance = cdist(one, other)
    return (1 + distance * (1 + distance / 3)) * np.exp(-distance)


def _inverse(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The inverse of a covariance matrix, and half the log of its determinant."""
    factor = linalg.cholesky(matrix, lower=True, check_finite=False)
    lower = linalg.lapack.dpotri(factor, lower=True)[0]
    return lower + np.tril(lower, -1).T, np.log(factor.diagonal()).sum()


def _stretched(positions: np.ndarray, tuning: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions in units of each setting's length, and their derivative by its bend.

    A bend lets the measure change faster at one end of a range than at the other.
    """
    log_lengths, bends, _ = tuning[2:].reshape(3, -1)
    bends = np.where(abs(bends) < 1e-4, 1e-4, bends)
    centred, scale = positions - 0.5, np.sqrt(5) * np.exp(-log_lengths)
    bent = np.expm1(bends * centred) / bends
    return bent * scale, (centred * np.exp(bends * centred) - bent) / bends * scale


def _tuned_noise(tuning: np.ndarray, positions: np.ndarray, noise: np.ndarray) -> np.ndarray:
    return noise * np.exp(tuning[1] + (positions - 0.5) @ tuning[-positions.shape[1] :])


def tuning_loss(
    tuning: np.ndarray, positions: np.ndarray, values: np.ndarray, noise: np.ndarray
) -> tuple[float, np.ndarray]:
    """The negative log posterior of a tuning, and its gradient.

    A tuning has the logs of the signal's variance, of a factor on `noise` and of each length, and
    then each bend, and the slope of the log of the noise along each setting.
    Weak normal priors steady it where runs are few.
    """
    count = positions.shape[1]
    signal, noise = np.exp(tuning[0]), _tuned_noise(tuning, positions, noise)
    places, by_bend = _stretched(positions, tuning)
    distance = cdist(places, places)
    decay = signal * np.exp(-distance)
    kernel = (1 + distance * (1 + distance / 3)) * decay
    inverse, log_root = _inverse(kernel + 1 + np.diag(noise + _LEAST_NOISE))
    weights = inverse @ values
    slope = (inverse - np.outer(weights, weights)) / 2
    pull = slope * (1 + distance) * decay * (-2 / 3)
    by_place = pull.sum(axis=1)[:, None] * places - pull @ places
    gradient = np.r_[
        np.vdot(slope, kernel),
        slope.diagonal() @ noise,
        -(by_place * places).sum(axis=0),
        (by_place * by_bend).sum(axis=0),
        slope.diagonal() * noise @ (positions - 0.5),
    ]
    precision = np.r_[2.0, 3.0, [1.0] * count, [1.5] * count, [3.0] * count] ** -2
    loss = values @ weights / 2 + log_root + precision @ tuning**2 / 2
    return loss, gradient + precision * tuning


class NoiseBasis:
    """Smooth functions of position, of which the log of a measure's noise is a weighted sum."""

    def __init__(self, positions: np.ndarray) -> None:
        self._anchors = positions[:: 1 + len(positions) // _MOST_FOR_TUNING]
        sizes, shapes = np.linalg.eigh(self._kernel(self._anchors))
        kept = np.flatnonzero(sizes > 1e-6 * sizes[-1])[-_NOISE_TERMS:]
        self._projection = shapes[:, kept] / np.sqrt(sizes[kept])

    def _kernel(self, positions: np.ndarray) -> np.ndarray:
        scale = np.sqrt(5 / positions.shape[1]) / _NOISE_LENGTH
        trend = 4 * (positions - 0.5) @ (self._anchors - 0.5).T
        return trend + _matern(positions * scale, self._anchors * scale)

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        terms = self._kernel(positions) @ self._projection
        return np.column_stack([np.ones(len(positions)), terms])


def _noise_weights(
    terms: np.ndarray, misses: np.ndarray, errors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weights under which the misses are likeliest, and their covariance.

    They are averaged over how uneven the noise may be, by the evidence for each degree.
    """
    squares = misses**2 + _LEAST_NOISE
    level = np.log(squares.mean())

    def fitted(amplitude: float) -> tuple[float, np.ndarray, np.ndarray]:
        scale = np.r_[10.0, np.full(terms.shape[1] - 1, amplitude)]
        scaled = terms * scale
        # In these coordinates the loss is nearly round, so few steps find its minimum.
        root = np.linalg.cholesky(scaled.T @ scaled / 2 + np.eye(len(scale)))
        back = np.linalg.inv(root).T

        def loss(rounded: np.ndarray) -> tuple[float, np.ndarray]:
            weights = back @ rounded
            noise = np.exp(np.minimum(level + scaled @ weights, 20))
            whole = noise + errors + _LEAST_NOISE
            gradient = scaled.T @ (noise / whole * (1 - squares / whole)) / 2 + weights
            value = (np.log(whole) + squares / whole).sum() + weights @ weights
            return value / 2, back.T @ gradient

        start = np.zeros(len(scale))
        best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-5)
        weights = back @ best.x * scale
        weights[0] += level
        return best.fun + np.log(root.diagonal()).sum(), weights, back * scale[:, None]

    losses, weights, roots = map(np.array, zip(*map(fitted, _NOISE_AMPLITUDES), strict=True))
    shares = special.softmax(-losses)
    apart = weights - shares @ weights
    covariances = roots @ roots.mT + apart[:, :, None] * apart[:, None, :]
    return shares @ weights, np.tensordot(shares, covariances, 1)


class GaussianProcess:
    """Regression whose noise varies with position. `terms` are the `NoiseBasis` at the positions.

    `left_out` has, for each run, the prediction that the other runs give.
    """

    def __init__(self, positions: np.ndarray, values: np.ndarray, terms: np.ndarray) -> None:
        self._centre, self._unit = values.mean(), values.std()
        self._constant = self._unit <= 1e-12 * abs(self._centre)
        if self._constant:
            self.left_out = self.predict(positions, terms)
            return
        values, count = (values - self._centre) / self._unit, positions.shape[1]
        some = slice(None, None, 1 + (len(values) - 1) // _MOST_FOR_TUNING)
        bounds = [(-8, 6), (-16, 3), *[(-3.5, 5)] * count, *[(-8, 8)] * 2 * count]
        self._tuning, noise = np.zeros(2 + 3 * count), np.full(len(values), 0.1)
        for _ in range(2):
            self._tuning[1] = self._tuning[-count:] = 0
            self._tuning = optimize.minimize(
                tuning_loss, self._tuning, (positions[some], values[some], noise[some]),
                jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-4, "maxiter": 40},
            ).x  # fmt: skip
            misses, errors = self._condition(
                positions, values, _tuned_noise(self._tuning, positions, noise)
            )
            self._noise, self._noise_doubt = _noise_weights(terms, misses, errors)
            self._noise_limits = (terms @ self._noise).min(), (terms @ self._noise).max()
            noise = self._noise_at(terms)
        misses, errors = self._condition(positions, values, noise)
        self.left_out = self._in_own_units(values - misses, errors, noise)

    def _condition(
        self, positions: np.ndarray, values: np.ndarray, noise: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take in the runs. Gives the miss at each if it is left out, and that guess's variance."""
        self._places = _stretched(positions, self._tuning)[0]
        noise = noise + _LEAST_NOISE
        factor = linalg.cholesky(self._kernel(self._places) + np.diag(noise), lower=True)
        self._whitening = linalg.lapack.dtrtri(factor, lower=True)[0]
        self._weights = self._whitening.T @ (self._whitening @ values)
        precision = (self._whitening**2).sum(axis=0)
        return self._weights / precision, np.maximum(1 / precision - noise, 0)

    def _kernel(self, places: np.ndarray) -> np.ndarray:
        return np.exp(self._tuning[0]) * _matern(places, self._places) + 1

    def _noise_at(self, terms: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(terms @ self._noise, *self._noise_limits))

    def _in_own_units(self, mean: np.ndarray, error: np.ndarray, noise: np.ndarray) -> Prediction:
        square = self._unit**2
        return Prediction(
            self._centre + self._unit * mean, square * (error + _LEAST_NOISE), square * noise
        )

    def mean(self, positions: np.ndarray) -> np.ndarray:
        """The expected value alone, at a stack of tables of positions."""
        if self._constant:
            return np.full(positions.shape[:-1], self._centre)
        places = _stretched(positions.reshape(-1, positions.shape[-1]), self._tuning)[0]
        pieces = np.array_split(places, 1 + len(places) // _PREDICTED_AT_ONCE)
        means = np.concatenate([self._kernel(piece) @ self._weights for piece in pieces])
        return self._centre + self._unit * means.reshape(positions.shape[:-1])

    def predict(self, positions: np.ndarray, terms: np.ndarray) -> Prediction:
        if self._constant:
            ones = np.ones(len(positions))
            rounding = (1e-5 * (abs(self._centre) or 1)) ** 2
            return Prediction(self._centre * ones, 0 * ones, rounding * ones)
        kernel = self._kernel(_stretched(positions, self._tuning)[0])
        known = linalg.blas.dtrmm(1, self._whitening, kernel.T, lower=True)
        error = np.exp(self._tuning[0]) + 1 - np.einsum("ij,ij->j", known, known)
        # Both variances were fitted to the runs at hand, and so are too small for new ones. They
        # grow with the doubt about the noise, and with the number of tuned values for each run.
        doubt = np.exp(np.einsum("ij,ij->i", terms @ self._noise_doubt, terms).clip(max=2))
        error = error.clip(0) * doubt * (1 + 2 * len(self._tuning) / len(self._weights))
        return self._in_own_units(kernel @ self._weights, error, self._noise_at(terms) * doubt)
