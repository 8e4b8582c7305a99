import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import optimize, stats

import lexevo
from analysis import posterior_coverage
from lexevo.experiments.inference import gaussian_process, importance
from lexevo.experiments.inference.emulator import Emulator, cross_validated_covariance, standardized
from lexevo.experiments.inference.identification import identify
from lexevo.experiments.inference.likelihood import Allowances, Likelihood
from lexevo.experiments.inference.ranges import Range
from lexevo.experiments.inference.targets import Targets
from tests.sampling import Z, assert_mean, assert_share

TINY = {"generations": 0, "weights": {}, "concepts": 10, "threads": 1}
TWO = {"mu": (0, 1), "turnover": (0, 1)}
# The standard error of a normal distribution's 2.5% quantile, from 2,000 draws, in its own SDs.
QUANTILE_ERROR = math.sqrt(0.025 * 0.975 / 2000) / stats.norm.pdf(1.96)


def calibrate(reporters, targets, free=None, **options):
    usual = TINY | {"seed": 1, "samples": 32, "waves": 2}
    return lexevo.calibrate(
        free=free or {"mu": (0, 1)}, targets=targets, model_reporters=reporters, **usual | options
    )


def mu(model):
    return model.mu


def assert_normal(row, mean, sd, relative_error=0.0):
    allowed = Z * sd * math.hypot(QUANTILE_ERROR, 1.96 * relative_error)
    expected = mean + sd * np.array([-1.96, 0, 1.96])
    assert row[["low", "median", "high"]].tolist() == pytest.approx(expected, abs=allowed)


def test_without_chance_the_posterior_is_the_targets_own_error():
    fit = calibrate({"y": lambda model: 2 * model.mu}, {"y": "0.8+-0.02"})
    assert_normal(fit.posterior.loc["mu"], 0.4, 0.01)
    assert fit.fits and fit.posterior["identified"].all()
    assert fit.runs.query("wave == 2")["mu"].between(0.3, 0.5).all()
    assert pd.concat(wave.runs for wave in fit.sweeps)["seed"].is_unique


@pytest.mark.parametrize(("correlation", "sd"), [(0.9, 0.0487), (-0.9, 0.0112)])
def test_the_errors_of_targets_may_be_correlated(correlation, sd):
    matrix = pd.DataFrame([[1, correlation], [correlation, 1]], [*"ba"], [*"ba"]) * 0.05**2
    fit = calibrate({"a": mu, "b": mu}, {"a": 0.5, "b": 0.5}, covariance=matrix)
    assert_normal(fit.posterior.loc["mu"], 0.5, sd)


def noisy(model):
    return model.mu + np.random.default_rng(model.seed).normal(0, 0.05)


@pytest.mark.slow
def test_chance_in_a_run_counts_and_a_measure_given_twice_counts_once():
    fit = calibrate({"a": noisy, "b": noisy, "c": noisy}, {"?": 0.5}, samples=128)
    assert_normal(fit.posterior.loc["mu"], 0.5, 0.05, relative_error=1 / math.sqrt(2 * 256))
    assert fit.emulator["share"] < 0.1 and not fit.notes


def test_runs_with_two_fates_are_pointed_out():
    fit = calibrate({"y": lambda model: model.seed % 2 + model.mu / 9}, {"y": 0.5})
    assert "far from normally distributed in y" in str(fit)


def test_the_emulators_error_counts_where_it_is_all_there_is():
    fit = calibrate({"y": noisy}, {"y": 0.5}, target_runs=math.inf)
    low, high = fit.posterior.loc["mu", ["low", "high"]]
    # Even a straight line through 64 runs leaves this much doubt, were its noise a third less.
    assert 2 * 1.96 * 0.05 / math.sqrt(64) * 2 / 3 < high - low < 2 * 1.96 * 0.05 / 2
    assert fit.emulator["share"] == 1 and "emulator's error. More waves" in str(fit)


def test_a_curved_ridge_and_a_setting_without_effect_are_reported():
    reporters = {"y": lambda model: model.mu * model.turnover}
    fit = calibrate(reporters, {"y": (0.2, 0.01)}, TWO | {"zipf_exponent": (0, 2)})
    (ridge,) = fit.ridges
    assert ridge.settings == ("mu", "turnover") and ridge.open and ridge.correlation < -0.9
    assert fit.posterior["verdict"].tolist() == [*["not identified alone"] * 2, "not identified"]
    assert (fit.draws["mu"] * fit.draws["turnover"]).std() == pytest.approx(0.01, rel=0.1)
    assert "mu and turnover trade off" in str(fit)


@pytest.mark.thorough
def test_no_setting_fits_targets_that_contradict_each_other():
    reporters, targets = {"a": mu, "b": mu}, {"a": (0.3, 0.02), "b": (0.6, 0.02)}
    fit = calibrate(reporters, targets)
    assert not fit.fits and "No setting in these ranges fits" in str(fit)
    lenient = calibrate(reporters, targets, discrepancy=0.15)
    assert lenient.fits
    assert_normal(lenient.posterior.loc["mu"], 0.45, math.sqrt((0.15**2 + 0.02**2) / 2))
    estimated = calibrate(reporters, targets, discrepancy="0..0.5")
    assert estimated.fits and estimated.posterior["low"]["discrepancy"] > 0.05
    assert "the fit itself is not tested" in estimated.on_fit()


def test_a_target_out_of_reach_leads_to_the_nearest_settings_and_not_the_noisiest():
    def fading(model):
        return model.mu + np.random.default_rng(model.seed).normal(0, 0.2 * 0.1**model.mu)

    fit = calibrate({"y": fading}, {"y": 5})
    assert not fit.fits and fit.posterior["low"]["mu"] > 0.8
    assert fit.runs.query("wave == 2")["mu"].min() > 0.8
    assert fit.posterior[["identified", "verdict"]].to_numpy().tolist() == [[False, "no fit"]]
    assert not fit.on_settings()


def test_two_values_that_fit_alike_are_not_called_identified():
    fit = calibrate({"y": lambda model: model.mu**2}, {"y": (0.25, 0.02)}, {"mu": (-3, 3)})
    assert_share((fit.draws["mu"] > 0).mean(), 0.5, 2000)
    assert not fit.posterior["identified"]["mu"] and "has separate peaks" in str(fit)


def test_a_measure_that_never_varies_fits_only_its_own_value():
    assert calibrate(None, {"agreement": 1}, waves=1).posterior["verdict"]["mu"] == "not identified"
    assert not calibrate(None, {"agreement": 0.9}).fits


def test_held_out_targets_are_predicted_and_steer_nothing():
    reporters = {"a": mu, "b": lambda model: model.mu**2}
    right, wrong = (
        calibrate(reporters, {"a": (0.5, 0.01), "b": (value, 0.01)}, hold_out="b")
        for value in (0.25, 0.4)
    )
    assert_frame_equal(right.draws, wrong.draws)
    row = right.targets.set_index("measure").loc["b"].rename({"predicted": "median"})
    assert_normal(row, 0.25, math.hypot(0.01, 0.01))
    assert (right.held_out["inside"], wrong.held_out["inside"]) == (1, 0)
    assert wrong.fits and "predictions fail" in str(wrong) and "predictions hold" in str(right)


def test_whole_numbers_have_a_posterior_of_whole_numbers():
    fit = calibrate({"y": lambda model: model.lifespan}, {"y": (7, 0.5)}, {"lifespan": (1, 20)})
    exact = stats.norm.pdf(np.arange(6, 9), 7, 0.5)
    shares = fit.draws["lifespan"].value_counts(normalize=True)[[6, 7, 8]]
    assert_share(shares.to_numpy(), exact / exact.sum(), 2000)


def test_an_attested_value_is_found_within_its_sampling_error():
    value, error = (
        lexevo.load_language("english").attested_measures().to_frame().loc["violation_rate"]
    )
    fit = calibrate(
        None, {"violation_rate": "attested"}, {"initial_rate": (0, 0.1)},
        language="english", concepts=None, waves=1, samples=16,
    )  # fmt: skip
    assert_normal(fit.posterior.loc["initial_rate"], value, error)
    assert not fit.notes


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"coinages": 10}, "99% or more of it is untouched"),
        ({"coinages": 1000, "initial_rate": 0.01}, "were still changing"),
    ],
)
def test_a_fit_to_runs_that_have_not_left_their_start_behind_says_so(changes, note):
    settings = {"language": "english", "concepts": 5000, "generations": 6} | changes
    fit = calibrate(
        None,
        {"observed_expected": "attested"},
        {"coinage_selection": (0, 1)},
        waves=1,
        samples=16,
        **settings,
    )
    assert note in str(fit.notes)


@pytest.mark.slow
def test_waves_are_resumed_and_other_targets_keep_the_first(tmp_path, capsys):
    def again(target, **options):
        return calibrate({"y": noisy}, {"y": target}, report=False, **options)

    again(0.3, out=tmp_path)
    more = again(0.3, out=tmp_path, waves=3, progress=True, seed=None)
    assert capsys.readouterr().err.count("already holds these runs") == 2
    assert_frame_equal(more.draws, again(0.3, waves=3).draws)
    other = again(0.7, out=tmp_path, progress=True)
    assert capsys.readouterr().err.count("already holds these runs") == 1
    assert_frame_equal(other.draws, again(0.7).draws)
    again(0.7, out=tmp_path, waves=1, overwrite=True)
    assert [path.parent.name for path in tmp_path.glob("*/run.json")] == ["runs"]


def test_the_likelihood_and_the_predictions_count_every_error():
    def predict(positions):
        places = positions * np.ones(2)
        return gaussian_process.Prediction(places, 0.01 + 0 * places, 0.4 * places**2)

    ties, own, unmarked = np.array([[1, 0.5], [0.5, 1]]), np.diag([0.02, 0.01]), np.zeros(2, bool)
    likelihood = Likelihood(
        SimpleNamespace(predict=predict, covariance=ties),
        Targets(["a", "b"], np.array([0.2, 0.7]), own, unmarked, unmarked),
        [Range("mu", 0, 1)],
        Allowances(target_runs=4, discrepancy=0.1),
    )
    places = np.array([0.1, 0.5, 0.9])
    covariances = [(0.01 + 0.1 * place**2) * ties + own + 0.01 * np.eye(2) for place in places]
    exact = [
        stats.multivariate_normal.logpdf([0.2, 0.7], [place] * 2, covariance)
        for place, covariance in zip(places, covariances, strict=True)
    ]
    assert likelihood(places[:, None]) - math.log(2 * math.pi) == pytest.approx(exact)
    table, _ = likelihood.check(np.full((2000, 1), 0.9), np.random.default_rng(1))
    assert_normal(table.iloc[0].rename({"predicted": "median"}), 0.9, covariances[2][0, 0] ** 0.5)


def test_the_gradient_of_the_tuning():
    rng = np.random.default_rng(1)
    data = rng.random((20, 2)), rng.normal(size=20), rng.random(20)
    tuning = rng.normal(size=8)
    numeric = optimize.approx_fprime(tuning, lambda t: gaussian_process.tuning_loss(t, *data)[0])
    assert gaussian_process.tuning_loss(tuning, *data)[1] == pytest.approx(numeric, abs=1e-4)


@pytest.mark.slow
def test_the_emulator_knows_where_runs_vary_most():
    rng = np.random.default_rng(1)
    positions = rng.random((400, 1))
    emulator = Emulator(positions, np.sin(6 * positions) + rng.normal(0, 0.02 * 20**positions))
    places = np.array([[0.15], [0.5], [0.85]])
    found = emulator.predict(places)
    assert (abs(found.mean - np.sin(6 * places)) < Z * np.sqrt(found.error)).all()
    # About a quarter of the runs bear on each place.
    assert abs(np.log(np.sqrt(found.noise) / (0.02 * 20**places))).max() < Z / math.sqrt(2 * 100)


@pytest.mark.slow
def test_the_emulator_foresees_new_runs_after_one_wave():
    """Noise that grows steeply towards one end is easily taken for signal."""

    def run(positions, rng):
        prior, selection = positions.T
        mean = 1 / (1 + 0.1 * selection / (1.1 - selection) / (1 + 25**prior / 5))
        return rng.normal(mean, 0.012 + 0.05 * selection**3)[:, None]

    held = []
    for rng in map(np.random.default_rng, range(60)):
        known, new = stats.qmc.Sobol(2, rng=rng).random(64), rng.random((500, 2))
        emulator = Emulator(known, run(known, rng))
        misses = standardized(run(new, rng), emulator.predict(new))
        held.append(np.mean(abs(misses) < 1.96 * np.sqrt(emulator.covariance)))
    assert_mean(held, 0.95)


def test_a_covariance_from_few_runs_does_not_overrate_new_ones():
    rows, new = np.random.default_rng(1).normal(size=(2, 80, 60))
    distances = np.sum(new @ np.linalg.inv(cross_validated_covariance(rows)) * new, axis=1)
    # The plain estimate gives four times as much.
    assert distances.mean() / 60 == pytest.approx(1, abs=Z * math.sqrt(2 * 2 / rows.size))


@pytest.mark.parametrize("dimensions", [1, pytest.param(5, marks=pytest.mark.slow)])
def test_the_sampler_finds_a_narrow_peak(dimensions):
    def log_likelihood(positions):
        return -(((positions - 0.3) / 0.002) ** 2).sum(axis=1) / 2

    found = importance.sample(log_likelihood, dimensions, 1000, np.random.default_rng(1))
    z = (found.positions - 0.3) / 0.002
    assert found.effective_size >= 1000
    assert abs(found.weights @ z).max() < Z / math.sqrt(1000)
    assert abs(found.weights @ z**2 - 1).max() < Z * math.sqrt(2 / 1000)


def test_a_few_draws_from_a_flat_likelihood_are_spread_out():
    rng = np.random.default_rng(1)
    flat = importance.sample(lambda positions: np.zeros(len(positions)), 2, 100, rng)
    assert_share((flat.resampled(64, rng) < 0.5).mean(axis=0), 0.5, 64)


def test_verdicts_on_posteriors_of_known_shape():
    rng = np.random.default_rng(1)
    a, b, c = rng.uniform(0.2, 0.8, (3, 4000))
    near = rng.normal(0.5, 0.02, 4000)
    small, wide = rng.exponential(0.02, 4000), rng.uniform(0.2, 0.8, 4000)
    draws = np.column_stack([a, b, (a + b - 0.4) / 1.2, near, near + c / 100, small, wide])
    table, ridges = identify([Range(key, 0, 1) for key in "abcdefg"], draws)
    assert [ridge.settings for ridge in ridges] == [("a", "b", "c"), ("d", "e")]
    verdicts = ["identified", "identified", "at an end of its range", "weakly identified"]
    assert table["verdict"].tolist()[3:] == verdicts


def test_only_a_valley_makes_separate_peaks():
    rng = np.random.default_rng(1)
    peak, few = rng.normal(0.3, 0.01, 4000), rng.random(4000) < 0.08
    shapes = {
        "a small second peak": np.where(few, peak + 0.2, peak),
        "a peak on a plain": np.where(few, rng.random(4000), peak),
        "heavy tails": 0.5 + rng.standard_cauchy(4000) / 1000,
        "flat": rng.random(4000),
    }
    table, _ = identify([Range(key, 0, 1) for key in shapes], np.column_stack([*shapes.values()]))
    assert table.index[table["verdict"] == "separate peaks"].tolist() == ["a small second peak"]


@pytest.mark.slow
@pytest.mark.parametrize("case", posterior_coverage.CASES)
def test_intervals_hold_the_true_settings_at_their_stated_rate(case):
    table = posterior_coverage.coverage(case, trials := 100)
    assert_share(table["in 95%"].to_numpy(), 0.95, trials)
    assert_share(table["in 50%"].to_numpy(), 0.5, trials)
    assert table["no fit"].max() <= 0.01 + Z * math.sqrt(0.01 * 0.99 / trials)
    assert table["width"].min() < 0.6  # The prior alone would cover too.
