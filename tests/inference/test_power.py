import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower, TTestPower

import lexevo
from lexevo.experiments.inference.power import (
    Spread,
    _rows,
    chance_of_detection,
    replicates_needed,
    spreads,
)
from tests.sampling import assert_mean

PILOT = {"vary": {"coinage_selection": [0.5, 1]}, "weights": {"*p+p": 1}, "generations": 5}


@pytest.mark.parametrize("difference", [0.1, -0.5])
def test_with_a_known_spread_the_count_is_the_textbooks(difference):
    wanted = {"effect_size": abs(difference), "power": 0.9, "alpha": 0.01}
    paired = replicates_needed(difference, Spread(1, 1e12, True), 0.9, 0.01)
    apart = replicates_needed(difference, Spread(2**0.5, 1e12, False), 0.9, 0.01)
    assert paired == np.ceil(TTestPower().solve_power(**wanted))
    assert apart == np.ceil(TTestIndPower().solve_power(**wanted))


def test_power_is_averaged_over_the_spreads_that_a_small_pilot_leaves_possible():
    rng = np.random.default_rng(1)
    sds = np.sqrt(4 / rng.chisquare(4, 4000))
    tests = stats.ttest_1samp(rng.normal(0.5, sds, (40, 4000)), 0)
    detected = (tests.pvalue < 0.05) & (tests.statistic > 0)
    assert_mean(detected.astype(float), chance_of_detection(40, 0.5, Spread(1, 4, True), 0.05))


def test_a_permutation_test_needs_a_few_runs_however_large_the_difference():
    counts = [replicates_needed(1e6, Spread(1, 20, paired), 0.8, 0.05) for paired in (True, False)]
    assert counts == [6, 4]


@pytest.mark.slow
def test_studies_that_are_planned_from_small_pilots_have_the_stated_power():
    rng, powers = np.random.default_rng(1), []
    for ours, theirs in rng.normal(0, 0.5**0.5, (300, 2, 8)):
        count = replicates_needed(0.4, spreads(ours, theirs, paired=True)[0], 0.8, 0.05)
        powers.append(stats.nct.sf(stats.t.isf(0.025, count - 1), count - 1, 0.4 * count**0.5))
    assert_mean(powers, 0.8)


def test_the_pilot_is_the_contrasts_own_sweep():
    plan = lexevo.power(difference=0.002, seed=1, **PILOT)
    results = lexevo.sweep(replicates=20, paired=True, seed=1, **PILOT)
    rates = results.final.pivot(index="replicate", columns="coinage_selection")["violation_rate"]
    shared, apart = plan.contrasts.itertuples()
    assert shared.observed == pytest.approx(
        lexevo.contrast(results, "coinage_selection")["difference"][0]
    )
    assert shared.sd == pytest.approx((rates[1] - rates[0.5]).std())
    assert apart.sd == pytest.approx(rates.var().sum() ** 0.5)
    assert plan.replicates == shared.replicates < apart.replicates
    assert lexevo.power(results, difference=0.002).replicates == plan.replicates
    other = {"setting": "coinage_selection", "baseline": 1, "since": 2}
    assert lexevo.power(results, **other).contrasts["observed"][0] == pytest.approx(
        lexevo.contrast(results, **other)["difference"][0]
    )
    with pytest.raises(lexevo.InputError, match="run already, so seed"):
        lexevo.power(results, seed=2)


def test_a_pilot_in_which_nothing_happens_gives_no_number():
    plan = lexevo.power(measure="extinct", difference=0.1, replicates=5, **PILOT)
    assert plan.replicates is None and "did not vary" in str(plan)


class Mortal(lexevo.SpeechCommunity):
    def step(self):
        if self.seed % 2:
            self.agents[0].remove()
        super().step()


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.filterwarnings("ignore:The population died out")
def test_runs_that_die_out_are_made_up_for(paired):
    plan = lexevo.power(model_class=Mortal, paired=paired, difference=0.002, seed=1, **PILOT)
    runs, row = plan.sweeps[0].runs, plan.contrasts.iloc[0]
    alive = (runs["seed"] % 2 == 0).groupby(runs["coinage_selection"]).mean().min()
    with_values = replicates_needed(0.002, Spread(row["sd"], row["freedom"], paired), 0.8, 0.05)
    assert alive < 1 and plan.replicates == np.ceil(with_values / alive - 1e-9)
    assert "died out" in str(plan)


@pytest.mark.filterwarnings("ignore:.*failed")
def test_a_pilot_with_failed_runs_is_refused():
    reporters = {"y": lambda model: 1 / (model.seed % 4 > 0 or not model.generation)}
    results = lexevo.sweep(model_reporters=reporters, replicates=20, seed=1, **PILOT)
    with pytest.raises(lexevo.InputError, match="of the pilot's runs failed"):
        lexevo.power(results)


def test_a_rare_yes_or_no_gets_the_spread_that_the_difference_implies():
    """From none to three in ten. The pilot has one case, and so far too small a spread."""
    never, seeds = np.zeros(20), np.arange(20)
    once, base = (
        pd.DataFrame({"seed": seeds, "run": seeds, "extinct": values, "died_out": False})
        for values in (np.r_[1.0, never[1:]], never)
    )
    rows = _rows({"mu": 1, "baseline": 0}, once, base, "extinct", 0.3, 0.8, 0.05)
    assert [row["sd"] for row in rows] == pytest.approx([0.21**0.5] * 2)
    cases = np.random.default_rng(1).binomial(rows[0]["replicates"], 0.3, 2000)
    assert np.mean(2 * 0.5**cases <= 0.05) > 0.8
