import numpy as np
import pandas as pd
import pytest

import lexevo
from lexevo.experiments.inference.targets import find_targets, read_aims

MEASURES = ["violation_rate", "weight_*pp", "weight_*p+pp", "r_[a]", "r_b", "r_c", "r_d"]


def found(targets, hold_out=(), covariance=None, language="simplified-english", seed=1):
    language, rng = lexevo.load_language(language), np.random.default_rng(seed)
    return find_targets(read_aims(targets), MEASURES, language, hold_out, covariance, rng)


@pytest.mark.parametrize("given", ["-0.8+-0.02", "-0.8 ± 0.02", "-8e-1+/-2e-2", (-0.8, 0.02)])
def test_a_value_may_have_an_error(given):
    assert read_aims({"y": given}) == {"y": (-0.8, 0.02)}


@pytest.mark.parametrize("given", ["high", "0,8", "nan", (1, -1), (1, 2, 3), None, "1+-"])
def test_a_wrong_value_is_refused(given):
    with pytest.raises(lexevo.InputError, match="The target for y"):
        read_aims({"y": given})


def test_a_name_with_a_star_is_no_pattern_and_a_name_outranks_a_pattern():
    assert found({"weight_*pp": 1}).names == ["weight_*pp"]
    assert found({"r_[a*": 1}).names == ["r_[a]"]
    targets = found({"r_b": (2, 0.1), "r_*": 1})
    assert targets.values.tolist() == [1, 2, 1, 1]
    assert targets.covariance == pytest.approx(np.diag([0, 0.01, 0, 0]))


def test_targets_are_held_out_by_pattern_or_at_random():
    assert found({"r_*": 1}, ["r_?"]).held_out.tolist() == [False, True, True, True]
    halves = {tuple(found({"r_*": 1}, ["0.5"], seed=seed).held_out) for seed in range(9)}
    assert len(halves) > 1 and set(map(sum, halves)) == {2}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({"violation_rat": 1},), "Did you mean 'violation_rate'"),
        (({"r_*": 1, "*_b": 2},), "Two patterns"),
        (({"r_*": 1}, ["r_*"]), "Every target is held out"),
        (({"r_*": 1}, ["violation_rate"]), "target to hold out"),
        (({"r_*": 1}, [2]), "share between 0 and 1"),
        (({"r_b": (1, 1)}, (), pd.DataFrame([[1]], ["r_b"], ["r_b"])), "has an error already"),
        (({"r_b": 1}, (), pd.DataFrame([[-1]], ["r_b"], ["r_b"])), "semidefinite"),
    ],
)
def test_targets_that_make_no_sense_are_refused(arguments, message):
    with pytest.raises(lexevo.InputError, match=message):
        found(*arguments)


def test_attested_targets_come_with_their_correlated_errors():
    language = lexevo.load_language("english-phonotactics")
    known, rng = language.attested_measures().with_shuffle_ratios(), np.random.default_rng(1)
    measures = ["leak", "observed_expected_unattested", *known.values.index[::-1]]
    hold_out = ["observed_expected_n-sonorant", "shuffle_ratio_m-nonlabial"]
    aims = read_aims({"observed_expected_*": "Attested", "observed_expected_geminate": 0.5})
    targets = find_targets(aims, measures, language, hold_out, None, rng)
    attested = targets.only(targets.attested)
    assert all(name.startswith("shuffle_ratio_") for name in attested.names)
    held = targets.only(targets.held_out).names
    assert held == ["shuffle_ratio_m-nonlabial", "shuffle_ratio_n-sonorant"]
    assert len(attested.names) == len(targets.names) - 1 == len(language.restrictions) - 1
    assert attested.values == pytest.approx(known.values[attested.names].to_numpy())
    expected = known.covariance.loc[attested.names, attested.names].to_numpy()
    assert attested.covariance == pytest.approx(expected)
    assert targets.only(~targets.attested).values == [0.5]
    assert not targets.covariance[~targets.attested].any()


def test_only_real_word_lists_have_attested_values():
    with pytest.raises(lexevo.InputError, match="simplified-english is not made from real"):
        found({"violation_rate": "attested"})
    with pytest.raises(lexevo.InputError, match="Unknown attested measure 'r_b'"):
        found({"r_b": "attested"}, language="english")
