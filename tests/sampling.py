"""Comparisons whose tolerance is four standard errors, which chance exceeds once in 16,000."""

import numpy as np

import lexevo
from lexevo.community.together import Together

Z = 4


def standard_error(sample):
    return np.std(sample, axis=0, ddof=1) / np.sqrt(len(sample))


def assert_mean(sample, expected, *, its_error=0.0, rounding=0.0):
    """`its_error` is the standard error of `expected`, where that was itself measured."""
    gap = np.abs(np.mean(sample, axis=0) - expected)
    allowed = Z * np.hypot(standard_error(sample), its_error) + rounding
    assert np.all(gap <= allowed), f"{np.mean(sample, axis=0)} is not {expected} ± {allowed}"


def assert_same_mean(one, other, *, rounding=0.0):
    assert_mean(one, np.mean(other, axis=0), its_error=standard_error(other), rounding=rounding)


def assert_share(share, expected, trials):
    allowed = Z * np.sqrt(np.clip(expected * (1 - expected), 0, None) / trials) + 1e-9
    assert np.all(abs(share - expected) <= allowed), f"{share} is not {expected} ± {allowed}"


def finished(*, rng=1, **settings):
    model = lexevo.SpeechCommunity(rng=rng, **settings)
    model.run_model()
    return model


def measured(model):
    return model.datacollector.get_model_vars_dataframe()


def replicates(count, **settings):
    """The finished models of seeds 0 to count − 1."""
    settings = {"collect_speakers_every": 0} | settings
    models = [lexevo.SpeechCommunity(rng=seed, **settings) for seed in range(count)]
    together = Together(models, threads=2, clocks=False)
    while models[0].running:
        together.step()
    return models


def trajectories(models, measure="violation_rate"):
    return np.array([measured(model)[measure] for model in models])
