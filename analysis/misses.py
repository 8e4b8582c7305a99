"""How far predictions miss attested observed/expected, as scenarios/english_fit.py defines it."""

import numpy as np
import pandas as pd
from presenting import intervals

PREFIX = "observed_expected_"
ALLOWED_ERROR, RESAMPLES = 0.05, 10_000
MODEL, NO_LEAK, ONE_SLOPE, ONE_RATIO = "The model", "No leak", "One slope", "One O/E"


def weights(attested: pd.DataFrame) -> pd.Series:
    return 1 / (attested["standard_error"] ** 2 + ALLOWED_ERROR**2)


def squared_errors(predictions: pd.DataFrame, attested: pd.DataFrame) -> pd.DataFrame:
    """Both `predictions` and the result have a column for each pattern of `attested`."""
    return (predictions[attested.index] - attested["value"]) ** 2


def best(candidates: pd.DataFrame, attested: pd.DataFrame) -> object:
    """The label of the row of predictions with the least miss."""
    return (squared_errors(candidates, attested) @ weights(attested)).idxmin()


def misses(squares: pd.DataFrame, attested: pd.DataFrame) -> dict[str, pd.Series]:
    """Each row's miss, and the model's less that, with intervals from resampling the patterns."""
    own = weights(attested).to_numpy()
    evenly = np.full(len(own), 1 / len(own))
    resampled = np.random.default_rng(1).multinomial(len(own), evenly, RESAMPLES) * own
    miss = np.sqrt(squares @ own / own.sum())
    again = np.sqrt(squares @ resampled.T / resampled.sum(axis=1))
    limits = (again.loc[MODEL] - again).quantile([0.025, 0.975], axis=1).T
    difference = limits.set_axis(["low", "high"], axis=1).assign(mean=miss[MODEL] - miss)
    return {
        "Miss": miss.map("{:.3f}".format),
        "The model's, less this": intervals(difference).drop(MODEL),
    }


def plot_patterns(ax, predicted: pd.Series, attested: pd.DataFrame, label: str, **style) -> None:
    """Attested values with their 95% intervals, against predicted ones."""
    x, errors = predicted[attested.index], 1.96 * attested["standard_error"]
    dots = ax.plot(x, attested["value"], "o", markersize=4, label=label, **style)[0]
    ax.errorbar(x, attested["value"], errors, fmt="none", color=dots.get_color(), alpha=0.3)
    ax.axline((1, 1), slope=1, color="grey", linewidth=0.8)
    ax.axhline(1, color="grey", linewidth=0.8, linestyle="--")
    ax.set(xlabel="Predicted O/E", ylabel="Attested O/E")
