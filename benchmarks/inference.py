"""What `sensitivity` and `calibrate` get from a number of runs, and what their analysis costs.

    python benchmarks/inference.py [sobol] [abc] [targets]

`abc` also measures pyABC, if that is installed.
"""

import logging
import sys
import tempfile
import time
from functools import partial
from importlib.util import find_spec

import numpy as np
from SALib.analyze import sobol
from SALib.test_functions import Ishigami

import lexevo
from lexevo.experiments.inference import indices

QUICK = {"generations": 0, "learner": "optimum", "concepts": 10, "threads": 1}
ISHIGAMI = np.array([0.3139, 0.4424, 0, 0.5576, 0.4424, 0.2437])
NOISE, TRIALS = 0.03, 5


def sobol_errors():
    """The root mean square error of Ishigami's six indices, over 10 designs."""
    problem = {"num_vars": 3, "names": list("abc")}
    for samples in (64, 256, 1024, 4096):
        ours, plain = [], []
        for rng in map(np.random.default_rng, range(10)):
            design = indices.sobol_design(3, samples, rng)
            values = Ishigami.evaluate((design.reshape(-1, 3) * 2 - 1) * np.pi, B=0.1)
            found = sobol.analyze(problem, values, calc_second_order=False, num_resamples=2)
            plain.append(np.r_[found["S1"], found["ST"]])
            if samples <= 256:
                table, _ = indices.sobol_indices(design, values.reshape(samples, -1, 1), rng)
                ours.append(np.r_[table["first_order"], table["total"]])
        errors = [f"{rms(each - ISHIGAMI):.4f}" if len(each) else "-" for each in (ours, plain)]
        print(f"{5 * samples:>6,} runs: lexevo {errors[0]}, SALib alone {errors[1]}")


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def interval_error(draws, weights=None):
    """In SDs of the exact posterior, where two settings are each measured once with noise."""
    ends = np.quantile(draws, [0.025, 0.975], axis=0, weights=weights, method="inverted_cdf")
    return (ends - 0.5) / NOISE - [[-1.96], [1.96]]


def noisy(key, model):
    return getattr(model, key) + np.random.default_rng([model.seed, len(key)]).normal(0, NOISE)


def abc_errors():
    keys = ["mu", "turnover"]
    reporters = {f"y_{key}": partial(noisy, key) for key in keys}
    options = {"free": dict.fromkeys(keys, (0, 1)), "targets": {"y_*": 0.5}, **QUICK}
    fits = [lexevo.calibrate(model_reporters=reporters, seed=n, **options) for n in range(TRIALS)]
    print(f"lexevo, 256 runs: {rms([interval_error(fit.draws) for fit in fits]):.2f} SD")
    if not find_spec("pyabc"):
        return
    import pyabc

    logging.getLogger("ABC").setLevel(logging.ERROR)
    rng, rounds = np.random.default_rng(1), {}
    prior = pyabc.Distribution(**{key: pyabc.RV("uniform", 0, 1) for key in keys})
    for _ in range(TRIALS):
        abc = pyabc.ABCSMC(
            lambda given: {key: given[key] + rng.normal(0, NOISE) for key in keys},
            prior, pyabc.PNormDistance(), 100, sampler=pyabc.SingleCoreSampler(),
        )  # fmt: skip
        with tempfile.TemporaryDirectory() as folder:
            abc.new(f"sqlite:///{folder}/abc.db", dict.fromkeys(keys, 0.5))
            history = abc.run(max_nr_populations=9)
            runs = history.get_all_populations()["samples"].cumsum().to_numpy()[1:]
            for number, count in enumerate(runs):
                error = interval_error(*history.get_distribution(t=number))
                rounds.setdefault(number, []).append((count, rms(error)))
    for counts, errors in (np.array(each).T for each in rounds.values()):
        print(f"pyABC, {counts.mean():,.0f} runs: {rms(errors):.2f} SD")


def ratio(number, model):
    noise = np.random.default_rng([model.seed, number]).normal(0, NOISE)
    return 1 / (1 + model.turnover / (1 + number % 7 * model.mu**2)) + noise


def cost_of_targets():
    """Runs of no generations leave little but the analysis."""
    for count in (1, 25, 200):
        reporters = {f"y{n}": partial(ratio, n + 1) for n in range(count)}
        targets = {f"y{n}": (1 / (1 + 0.5 / (1 + (n + 1) % 7 / 4)), 0.02) for n in range(count)}
        began = time.process_time()
        lexevo.calibrate(
            free={"mu": (0, 1), "turnover": (0, 1)},
            targets=targets, model_reporters=reporters, seed=1, **QUICK,
        )  # fmt: skip
        print(f"{count:>3} targets: {time.process_time() - began:.1f} s of CPU for 256 empty runs")


if __name__ == "__main__":
    parts = {"sobol": sobol_errors, "abc": abc_errors, "targets": cost_of_targets}
    for name in sys.argv[1:] or parts:
        parts[name]()
