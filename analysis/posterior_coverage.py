"""Check `calibrate` on simulated data, whose settings are known.

    python -m analysis.posterior_coverage [--trials 100] [CASE ...]

Each trial draws true settings from the prior, takes one run's measures as targets, and calibrates
afresh with a seed of its own. A 95% interval should then hold the truth in 95% of trials.
"""

import argparse
from functools import lru_cache

import numpy as np
import pandas as pd

import lexevo
from lexevo.experiments.inference.ranges import read_range

RATIOS = [f"ratio_{number}" for number in range(24)]
_STRENGTHS, _TURNS = np.linspace(0.1, 1, len(RATIOS)), np.geomspace(0.05, 2, len(RATIOS))
_ALIKE = 0.7 ** abs(np.subtract.outer(*[np.arange(len(RATIOS))] * 2))


@lru_cache(1)
def _ratios(sigma, selection, seed):
    """Ratios like a phonology's, in which the two settings trade off. Chance moves them together,
    and by more where selection is strong."""
    pressure = _STRENGTHS * selection / (1.05 - selection) / (1 + (sigma / np.roll(_TURNS, 9)) ** 2)
    noise = np.random.default_rng(seed).multivariate_normal(np.zeros(len(RATIOS)), _ALIKE)
    return (1 + (0.02 + 0.04 * selection) * noise) / (1 + pressure / 4)


def _reporter(number):
    return lambda model: _ratios(model.sigma, model.coinage_selection, model.seed)[number]


# Free settings, the covariance of the targets' errors, fixed settings, and what is held out.
CASES = {
    "one setting": (
        {"coinage_selection": "0..1"},
        pd.DataFrame([[0.0]], *[["violation_rate"]] * 2),
        {"concepts": 500, "weights": {"*p+p": 1.0}, "generations": 10},
        (),
    ),
    "ridge": (
        {"sigma": "0.03..1:log", "coinage_selection": "0.3..1"},
        pd.DataFrame(np.diag([0.01, 0.05]) ** 2, *[["observed_expected", "penalty"]] * 2),
        {"learner": "optimum", "concepts": 500, "monomorphemes": 500, "generations": 25},
        (),
    ),
    "drift": (
        {"concepts": "10..300:log:int", "initial_rate": "0..1"},
        pd.DataFrame([[0.0]], *[["violation_rate"]] * 2),
        {"weights": {}, "coinage_source": "lexicon", "coinages": 20, "generations": 5},
        (),
    ),
    "many targets": (
        {"sigma": "0.05..2:log", "coinage_selection": "0.3..1"},
        pd.DataFrame(0.03**2 * _ALIKE, RATIOS, RATIOS),
        {
            "learner": "optimum",
            "generations": 0,
            "model_reporters": {name: _reporter(n) for n, name in enumerate(RATIOS)},
        },
        0.5,
    ),
    # Above a selection of 1, runs end with no violations or with nothing else.
    "two fates": (
        {"coinage_selection": "0..3"},
        pd.DataFrame([[0.0]], *[["violation_rate"]] * 2),
        {"learner": "optimum", "concepts": 200, "monomorphemes": 200, "generations": 20},
        (),
    ),
}


def trial(case, number, **options):
    """What one calibration found, with a row for each free setting."""
    free, covariance, fixed, hold_out = CASES[case]
    rng = np.random.default_rng([list(CASES).index(case), number])
    truth = {key: read_range(key, span).value_at(rng.random()).item() for key, span in free.items()}
    seeds = rng.integers(2**48, size=2).tolist()
    model = lexevo.SpeechCommunity(**fixed, **truth, rng=seeds[0], threads=1)
    model.run_model()
    values = model.datacollector.get_model_vars_dataframe()[covariance.index].iloc[-1]
    fit = lexevo.calibrate(
        free=free,
        targets=pd.Series(rng.multivariate_normal(values, covariance), covariance.index),
        covariance=covariance,
        hold_out=hold_out,
        seed=seeds[1],
        threads=1,
        **fixed | options,
    )
    truth, quartiles = pd.Series(truth), fit.draws.quantile([0.25, 0.75])
    held = fit.held_out
    return pd.DataFrame(
        {
            "in 95%": truth.between(fit.posterior["low"], fit.posterior["high"]),
            "in 50%": truth.between(*quartiles.to_numpy()),
            "width": fit.posterior["width"],
            "no fit": not fit.fits,
            "held out in 95%": held["inside"] / held["targets"] if held else np.nan,
            "held out fail": held["p"] < 0.01 if held else np.nan,
        }
    )


def coverage(case, trials, **options):
    """For each free setting, the mean of each figure over the trials."""
    rows = pd.concat(trial(case, number, **options) for number in range(trials))
    return rows.astype(float).groupby(level=0, sort=False).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--trials", type=int, default=100)
    given = parser.parse_args()
    for case in given.cases:
        table = coverage(case, given.trials).dropna(axis=1)
        print(f"{case}, {given.trials} trials\n{table.round(3).to_string()}\n", flush=True)
