"""A quick stand-in for the simulation, which knows how far off it may be."""

from collections.abc import Iterable

import numpy as np

from lexevo.experiments.inference.gaussian_process import GaussianProcess, NoiseBasis, Prediction

_FOLDS = 10
# Measures that repeat one another would otherwise have to agree to the last digit.
_LEAST_EIGENVALUE = 0.01


class Emulator:
    """A Gaussian process for each column of `values`. Predictions have a column for each too.

    `misses` are the errors with which each run is predicted from the others, in units of their
    expected size. `covariance` is theirs: it ties the measures together, and its diagonal
    corrects any measure whose errors are larger or smaller than its process expects.
    """

    def __init__(self, positions: np.ndarray, values: np.ndarray) -> None:
        self._basis = NoiseBasis(positions)
        terms = self._basis(positions)
        self._processes = [GaussianProcess(positions, own, terms) for own in values.T]
        self.left_out = _side_by_side(process.left_out for process in self._processes)
        self.misses = standardized(values, self.left_out)
        self.covariance = cross_validated_covariance(self.misses)

    def predict(self, positions: np.ndarray) -> Prediction:
        terms = self._basis(positions)
        return _side_by_side(process.predict(positions, terms) for process in self._processes)


def _side_by_side(predictions: Iterable[Prediction]) -> Prediction:
    return Prediction(*map(np.column_stack, zip(*predictions, strict=True)))


def standardized(values: np.ndarray, prediction: Prediction) -> np.ndarray:
    return (values - prediction.mean) / np.sqrt(prediction.error + prediction.noise)


def cross_validated_covariance(rows: np.ndarray) -> np.ndarray:
    """The covariance about zero, with axes from some rows and their variances from the others.

    With many measures and few runs, the plain estimate has axes of far too little variance, and
    a fit would put its trust in just those.
    """
    folds, total = np.arange(len(rows)) % _FOLDS, np.zeros((rows.shape[1],) * 2)
    for fold in range(_FOLDS):
        known, new = rows[folds != fold], rows[folds == fold]
        axes = np.linalg.eigh(known.T @ known)[1]
        total += axes * ((new @ axes) ** 2).sum(axis=0) @ axes.T
    variances, axes = np.linalg.eigh(total / len(rows))
    return axes * np.maximum(variances, _LEAST_EIGENVALUE) @ axes.T
