"""Strata, weights, intervals and corrections in the Monte Carlo test, and its other boundaries."""

import json
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.rates import confint_poisson
from statsmodels.stats.sandwich_covariance import cov_cluster_2groups

import lexevo
from lexevo import InputError, montecarlo, read_boundaries
from lexevo.phonology.cuts import CutCounts
from lexevo.phonotactics.leaks import joint
from lexevo.phonotactics.leaks.chance import compare_with_shuffles
from lexevo.phonotactics.leaks.comparisons import (
    Ratio,
    adjusted_by_holm,
    adjusted_together,
    group_difference,
)
from lexevo.phonotactics.leaks.samples import Sample
from tests.sampling import assert_mean, assert_share

SAME = np.eye(8, dtype=np.int16)


def frame(firsts, seconds, **columns):
    return pd.DataFrame({"first": list(firsts), "second": list(seconds), **columns})


def ratio_of(counts, sample):
    observed, expected, dispersion = sample.totals(counts)
    critical = sample.critical_value
    return Ratio(len(sample), observed, expected, dispersion=dispersion, critical_value=critical)


def test_two_strata_at_chance_are_at_chance_together():
    cells = {"tt": 9, "tk": 81, "kt": 1, "kk": 9}
    native = [pair for pair, count in cells.items() for _ in range(count)]
    pairs = native + [pair[::-1] for pair in native]
    words = frame(*zip(*pairs, strict=True), stratum=["native"] * 100 + ["loan"] * 100)
    pooled, result = (montecarlo(words, "geminate", by=by, seed=1) for by in (None, "stratum"))
    assert (pooled.observed, pooled.expected) == (36, 100)
    assert (result.observed, result.expected, result.group_difference.p) == (36, 36, 1)
    assert_mean(result.null, 36)
    assert min(result.p_lower, result.p_upper) > 0.5


def test_english_spellings_differ():
    result = montecarlo("english", "geminate", by="spelling", draws=99, seed=1)
    assert result.expected == pytest.approx(sum(g.expected for g in result.groups.values()))
    assert (result.group_difference.df, result.group_difference.p < 1e-4) == (2, True)


@pytest.mark.parametrize("cells", [10**6, 1])
@pytest.mark.parametrize("weights", [None, np.array([1, 2, 4, 8, 16, 32, 64.5])])
def test_joint_shuffles_agree_with_full_enumeration(cells, weights, monkeypatch):
    monkeypatch.setattr(joint, "_CELLS_OF_A_BLOCK", cells)
    rng, stratum = np.random.default_rng(1), np.array([0, 1, 0, 1, 0, 1, 0])
    counts = [
        CutCounts(*rng.integers(0, 3, (2, 7)), rng.integers(0, 3, (3, 3)).astype(np.int16))
        for _ in range(4)
    ]
    sample, exact = Sample(np.arange(7), np.arange(7), stratum, weights), []
    for even, odd in product(permutations([0, 2, 4, 6]), permutations([1, 3, 5])):
        order = np.empty(7, int)
        order[::2], order[1::2] = even, odd
        each = np.array([c.table[c.left, c.right[order]] for c in counts])
        exact.append(each @ (np.ones(7) if weights is None else weights))
    null = joint.draw_together(counts, sample, 30_000, rng)
    outcomes, chances = np.unique(exact, axis=0, return_counts=True)
    drawn, times = np.unique(null, axis=0, return_counts=True)
    assert np.array_equal(drawn, outcomes)
    assert stats.chisquare(times, chances / 144 * 30_000).pvalue > 1e-4
    assert [sample.totals(c)[1] for c in counts] == pytest.approx(np.mean(exact, axis=0))


def test_holm_agrees_with_statsmodels():
    p = [0.04, 0.001, 0.6, 0.011, 0.01, 0.04, 0.9]
    assert adjusted_by_holm(p) == pytest.approx(multipletests(p, method="holm")[1])


@given(st.integers(0, 500), st.floats(0.5, 500))
def test_the_interval_is_the_score_interval(observed, expected):
    ours = Ratio(1000, observed, expected)
    theirs = confint_poisson(observed, expected, method="score")
    assert (ours.ratio_low, ours.ratio_high) == pytest.approx(theirs, abs=1e-9)


def test_copies_of_a_test_cost_nothing_and_independent_tests_do():
    null = np.random.default_rng(1).normal(size=(20_000, 5))
    alone = stats.norm.cdf(-2)
    assert_share(adjusted_together(np.full(5, -2.0), null[:, [0] * 5]), alone, 20_000)
    stepped = adjusted_together(np.array([0, -2, 3, -9, 1.0]), null)
    assert stepped[3] == 1 / 20_001
    assert_share(stepped[1], 1 - (1 - alone) ** 4, 10_000)  # The scale is estimated too.


@pytest.mark.parametrize("mean", [0.7, 5, 1e6])
def test_of_a_list_and_its_shuffles_at_most_one_in_twenty_has_a_finding(mean):
    """Without a leak each of them is as likely to be the real list, so this is the error rate."""
    rng = np.random.default_rng(1)
    for _ in range(5):
        totals = rng.poisson(mean * rng.uniform(1, 3, 12), (100, 12)) + rng.poisson(mean, (100, 1))
        least = [adjusted_together(totals[k], np.delete(totals, k, 0)).min() for k in range(100)]
        assert (np.sort(least) >= np.arange(1, 101) / 100).all()
        assert mean < 1e6 or np.count_nonzero(np.array(least) <= 0.05) == 5


def test_several_patterns_are_corrected():
    tests = montecarlo("english", ["geminate", "*[+nas][+nas]", "*{P}{L}"], draws=999, seed=1)
    assert tests.p_adjusted["geminate"] == pytest.approx(0.003)
    assert tests.to_dict()["p_adjusted"] == tests.p_adjusted
    assert tests.to_frame()["p_adjusted"].dropna().tolist() == list(tests.p_adjusted.values())


def test_the_interval_covers_when_members_have_tastes_of_their_own():
    """Each first member seeks or shuns geminates. Over all members, O/E is 1."""
    rng, covered, naive = np.random.default_rng(1), [], []
    for _ in range(400):
        first = np.repeat(np.arange(150), 20)
        left, taste = rng.integers(0, 8, 150)[first], rng.choice([0.02, 0.23], 150)[first]
        right = np.where(rng.random(3000) < taste, left, (left + rng.integers(1, 8, 3000)) % 8)
        second = right * 100 + rng.integers(0, 100, 3000)
        test = ratio_of(CutCounts(left, right, SAME), Sample.of(first, second))
        plain = Ratio(test.n, test.observed, test.expected)
        covered.append(test.ratio_low <= 1 <= test.ratio_high)
        naive.append(plain.ratio_low <= 1 <= plain.ratio_high)
    assert_share(np.mean(covered), 0.95, 400)
    assert np.mean(naive) < 0.85


def test_the_variance_is_clustered_by_both_members_as_in_statsmodels():
    rng = np.random.default_rng(1)
    first, second = rng.integers(0, 30, (2, 500))
    values = rng.normal(size=30)[first] + rng.normal(size=30)[second] + rng.normal(size=500)
    mean = OLS(values, np.ones(500)).fit()
    theirs = cov_cluster_2groups(mean, first, second, use_correction=False)[0].item() * 500**2
    assert Sample.of(first, second).variance(mean.resid) == pytest.approx(theirs)


def thinned(rng, n, ratio, kinds=8):
    left = rng.integers(0, kinds, n)
    other = (left + rng.integers(1, kinds, n)) % kinds
    return CutCounts(left, np.where(rng.random(n) < ratio / kinds, left, other), SAME)


@pytest.mark.parametrize(("n", "kinds"), [(1000, 8), (120, 8), (300, 2)])
def test_the_detectable_deficit_is_found_four_times_in_five(n, kinds):
    rng = np.random.default_rng(1)
    tests = [compare_with_shuffles(thinned(rng, n, 1, kinds), 2000, rng) for _ in range(10)]
    ratio = 1 - np.mean([test.detectable_deficit for test in tests])
    found = [
        compare_with_shuffles(thinned(rng, n, ratio, kinds), 399, rng).p_lower <= 0.05
        for _ in range(300)
    ]
    assert_share(np.mean(found), 0.8, 300)


def test_groups_with_one_deficit_differ_one_time_in_twenty():
    rng = np.random.default_rng(1)

    def differ(*ratios):
        groups = {
            str(n): ratio_of(thinned(rng, n, ratio), Sample.of(np.arange(n)))
            for n, ratio in zip((300, 900, 2000), ratios, strict=True)
        }
        return group_difference(groups).p <= 0.05

    assert_share(np.mean([differ(0.6, 0.6, 0.6) for _ in range(600)]), 0.05, 600)
    assert np.mean([differ(1, 1, 0.5) for _ in range(20)]) > 0.9


def test_a_small_list_says_what_it_could_not_show():
    tiny = montecarlo(frame("ptk", "tkp"), "geminate", seed=1)
    assert tiny.detectable_deficit is None
    assert "too small to show any deficit" in repr(tiny)
    small = montecarlo(frame("sʃ" * 23, "ssʃʃ" * 11 + "sʃ"), "sibilant-harmony", seed=1)
    assert 0.25 < small.detectable_deficit < 0.45
    assert "little evidence" in repr(small)


def test_weights_count_tokens_and_keep_both_margins():
    """Frequent words have only t and rare ones only k, each at chance. Tokens must be too."""
    words = frame("tatakaka" * 10, "ttaakkaa" * 10)
    words["count"] = ([100] * 4 + [0.5] * 4) * 10
    result = montecarlo(words, "geminate", weights="Count", seed=1)
    assert (result.n, result.observed, result.expected) == (80, 1005, 1005)
    assert_mean(result.null, 1005)
    even = montecarlo(words.assign(count=7), "geminate", weights="count", seed=1)
    plain = montecarlo(words, "geminate", seed=1)
    assert (even.ratio, even.ratio_low) == pytest.approx((plain.ratio, plain.ratio_low))
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["weights"] == "Count"
    assert lexevo.plots.null_histogram(result).get_xlim()[1] > 1005


@pytest.mark.parametrize("counts", [["1", ""], ["1", "-2"], ["0", "0"], ["1", "many"]])
def test_wrong_weights_are_refused(counts):
    with pytest.raises(InputError, match=r"frequency|many"):
        montecarlo(frame("tk", "kt", count=counts), "geminate", weights="count")


def test_each_distinct_pair_of_morphemes_counts_once():
    words = {"un+nat+ta": 2, "nat+ta": 3, "kan+ta": 1, "un+kan": 1, "kan": 9}
    pairs = read_boundaries(words, "affix", weights="frequency")
    assert pairs.transcriptions == ["u n + n a t", "n a t + t a", "k a n + t a", "u n + k a n"]
    result = montecarlo(words, "geminate", boundary="affix", weights="frequency")
    assert (result.n, result.observed) == (4, 7)
    assert "Words without a boundary: 1." in result.notes
    table = pd.DataFrame({"stem": ["nat", "kan"], "suffix": ["ta", "ni"]})
    assert montecarlo(table, "geminate", boundary="affix", members=["stem", "suffix"]).observed == 2


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("tat ta.ka kat, tat ta.ka.\r\nkat kat\r\n", {}),
        ("t a t # t a k a # k a t | t a t # t a k a\nk a t # k a t", {}),
        ("Tat taka kat. “Tat taka!”\n\nKat kat. #", {"orthography": "fin-Latn"}),
    ],
)
def test_neighbouring_words_of_a_text(text, options, tmp_path):
    (path := tmp_path / "text.txt").write_bytes(text.encode())
    pairs = read_boundaries(path, "word", **options)
    assert list(map(float, pairs.column("frequency"))) == [2, 1, 1]
    result = montecarlo(path, "geminate", boundary="word", **options)
    assert (result.n, result.observed, result.source) == (3, 1, str(path))
    assert "all word pairs" in repr(result)


def test_the_orthography_reads_the_capitals_of_a_text():
    pairs = read_boundaries(["Ilık İp, ılık ip, ilik ip"], "word", orthography="tur-Latn")
    assert pairs.transcriptions == ["ɯ l ɯ k + i p", "i l i k + i p"]
    assert pairs.numbers("frequency").tolist() == [2, 1]


@pytest.mark.parametrize(("boundary", "joint"), [("affix", "+"), ("word", "#")])
def test_syllable_breaks_are_kept_at_every_boundary(boundary, joint):
    rows = [f"{first} {joint} ʃ a" for first in ("s a . a", "s i i", "ʃ a")]
    result = montecarlo(rows, "sibilant-harmony", boundary=boundary, max_distance=1)
    assert (result.n, result.observed, sum(result.left_out.values())) == (2, 1, 1)


@pytest.mark.filterwarnings("ignore:.*Left out")
@pytest.mark.parametrize(("boundary", "joint"), [("affix", "+"), ("word", " ")])
def test_rows_that_cannot_be_read_are_counted_at_every_boundary(boundary, joint):
    rows = [joint.join(pair) for pair in (("kat", "ta"), ("tak", "ka"), ("k$t", "ta"))]
    result = montecarlo(rows, "geminate", boundary=boundary, skip_unknown=True)
    assert (result.n, list(result.left_out.values())) == (2, [1])
    assert repr(result).count("eft out") == 1


@pytest.mark.parametrize(
    ("source", "boundary", "message"),
    [
        (["K AE T S AE T"], "word", "Put # between"),
        (["kat", "sat"], "word", "0 distinct pairs"),
        (["kat", "sat"], "affix", "has a \\+"),
        (["kat+sat"], "phrase", "Unknown boundary"),
    ],
)
def test_boundaries_that_cannot_be_read(source, boundary, message):
    with pytest.raises(InputError, match=message):
        read_boundaries(source, boundary)
