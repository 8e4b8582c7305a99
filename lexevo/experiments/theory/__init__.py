"""The mean-field prediction: where the violation rate comes to rest, without simulating."""

from lexevo.experiments.theory.prediction import FixedPoint, Prediction, predict

__all__ = ["FixedPoint", "Prediction", "predict"]
