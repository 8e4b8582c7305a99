import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import lexevo
from lexevo import InputError, SpeechCommunity, contrast, incidence, outcomes, summarize
from lexevo.experiments.statistics import clusters, uncertainty
from tests.sampling import assert_share


def table(runs, chance=0.5, first_run=0, **columns):
    rows = [
        (first_run + run, generation, rate, rate / chance)
        for run, rates in enumerate(runs)
        for generation, rate in enumerate(rates)
    ]
    names = ["run", "generation", "violation_rate", "observed_expected"]
    return pd.DataFrame(rows, columns=names).assign(**columns)


def ending(values, **options):
    return table([[value] for value in values], **options)


def test_a_fate_dates_from_its_first_arrival_and_unfinished_runs_are_censored():
    runs = outcomes(table([[0.5, 0.01, 0.3, 0.02, 0.0], [0.5, 0.99, 1.0], [0.5, 0.0, 0.3, 0.4]]))
    assert runs["extinct"].tolist() == [True, False, False]
    assert runs["fixed"].tolist() == [False, True, False]
    assert runs["censored"].tolist() == [False, False, True]
    assert runs["time"].tolist() == [1, 1, 3]
    assert runs["violation_rate"].tolist() == [0.0, 1.0, 0.4]


def test_extinction_is_judged_against_chance():
    assert outcomes(ending([0.02, 0.002], chance=0.05))["extinct"].tolist() == [False, True]


def test_a_long_run_counts_no_more_than_a_short_one():
    (row,) = summarize(table([[0.9] + [0.2] * 100, [0.9, 0.4]]), since=1).itertuples()
    assert (row.runs, row.mean) == (2, pytest.approx(0.3))


def test_one_model_has_a_mean_and_no_interval():
    model = SpeechCommunity(generations=3, rng=1)
    model.run_model()
    (row,) = summarize(model).itertuples()
    assert row.mean == model.datacollector.model_vars["violation_rate"][-1]
    assert np.isnan(row.low)
    assert row.median_time is pd.NA


@pytest.mark.parametrize(("law", "runs"), [(stats.norm(), 3), (stats.gamma(0.5), 15)])
def test_the_interval_of_a_mean_covers_the_truth(law, runs):
    rng, trials = np.random.default_rng(1), 800
    samples = law.rvs((trials, runs), random_state=rng)
    low, high = np.transpose([uncertainty.mean_interval(sample, rng) for sample in samples])
    assert_share(((low < law.mean()) & (law.mean() < high)).mean(), 0.95, trials)


@pytest.mark.parametrize("runs", [3, 5, 10, 20, 50])
def test_the_interval_of_a_share_covers_every_share(runs):
    counts, shares = range(runs + 1), np.linspace(0, 1, 501)[:, None]
    low, high = np.transpose([uncertainty.share_interval(count, runs) for count in counts])
    covered = (stats.binom.pmf(counts, runs, shares) * ((low <= shares) & (shares <= high))).sum(1)
    assert covered.mean() >= 0.95
    assert covered.min() > 0.91  # Wilson's own falls to 0.83.


@pytest.mark.parametrize(
    ("kinds", "limits"),
    [
        ((5, 0, 0, 5), (-0.1666, 0.1666)),
        ((0, 10, 0, 0), (2 * 10 / (10 + 1.96**2) - 1, 1)),
    ],
)
def test_paired_shares_that_all_agree_or_all_differ_leave_doubt(kinds, limits):
    sides = np.repeat([1.0, 1, 0, 0], kinds), np.repeat([1.0, 0, 1, 0], kinds)
    found = uncertainty.share_difference_interval(*sides, paired=True)
    assert found == pytest.approx(limits, abs=1e-4)


ENDINGS = st.lists(st.tuples(st.integers(1, 9), st.sampled_from([0, 0.5, 1])), min_size=1)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(ENDINGS)
def test_incidence_agrees_with_kaplan_and_meier_whatever_the_order_of_rows(endings):
    data = table([[0.5] * time + [end] for time, end in endings])
    curve = incidence(data.sample(frac=1, random_state=1))
    times, ends = np.transpose(endings)
    survival = stats.ecdf(stats.CensoredData.right_censored(times, ends == 0.5)).sf
    assert curve["neither"].tolist() == pytest.approx(survival.evaluate(curve["generation"]))
    assert np.allclose(curve[["extinct", "fixed", "neither"]].sum(axis=1), 1)


def test_unfinished_runs_hold_the_median_time_back():
    done = [[0.5] * time + [0] for time in (1, 2, 3)]
    assert summarize(table(done))["median_time"][0] == 2
    assert summarize(table(done + [[0.5] * 9] * 2))["median_time"][0] == 3
    assert summarize(table(done + [[0.5] * 9] * 4))["median_time"][0] is pd.NA


def test_rival_fates_share_the_runs():
    curve = incidence(table([[0.5, 1], [0.5, 0.5, 0], [0.5, 0.5, 0], [0.5, 0.5, 0.5]]))
    assert curve.iloc[-1].tolist() == pytest.approx([2, 0.5, 0.25, 0.25])


def test_two_clusters_are_reported_as_two():
    rng = np.random.default_rng(1)
    (row,) = summarize(ending([*rng.normal(0.2, 0.02, 15), *rng.normal(0.7, 0.02, 5)])).itertuples()
    assert row.bimodal
    assert (row.lower_mean, row.upper_mean) == pytest.approx((0.2, 0.7), abs=0.03)
    assert row.upper_share == 0.25
    assert summarize(ending([0.05, 0.93, 0.94, 0.95]))["bimodal"][0]
    assert summarize(ending([0, 0, 0.3, 0.6, 1]))["bimodal"][0]


def test_clusters_are_found_with_stragglers_between_them():
    assert summarize(ending(0.1 + 0.8 * stats.beta(0.4, 0.4).ppf(np.arange(100) / 99)))["bimodal"][
        0
    ]


def test_a_wide_spread_that_touches_both_ends_is_one_cluster():
    assert not summarize(ending(np.linspace(0, 1, 9)))["bimodal"][0]


@pytest.mark.parametrize("measure", ["violation_rate", "observed_expected"])
def test_a_gap_must_matter_beside_chance(measure):
    def split(upper, chance):
        values = np.r_[np.arange(5) * 1e-6, upper + np.arange(5) * 1e-6]
        return summarize(ending(values, chance=chance), measure=measure)["bimodal"][0]

    assert [split(0.0005, 0.5), split(0.03, 0.5), split(0.03, 0.05)] == [False, False, True]


@pytest.mark.parametrize("size", [6, 20, 300])
@pytest.mark.parametrize("law", [stats.norm(), stats.uniform(), stats.expon(), stats.poisson(1)])
def test_one_cluster_is_rarely_called_two(law, size):
    samples = np.sort(law.rvs((1000, size), random_state=1).astype(float))
    alarms = sum(clusters.has_gap(each) or clusters.has_dip(each) for each in samples)
    assert alarms <= stats.binom(1000, 0.01).ppf(0.999)


def test_a_contrast_matches_the_exact_permutation_test():
    a, b = [0.31, 0.35, 0.4, 0.42, 0.38], [0.41, 0.47, 0.39, 0.52]
    data = pd.concat([ending(a, kind="a"), ending(b, first_run=5, kind="b")])
    (row,) = contrast(data, "kind").itertuples()
    null = stats.permutation_test((b, a), lambda x, y: x.mean() - y.mean()).null_distribution
    exact = np.mean(np.abs(null) >= row.difference - 1e-12)
    assert (row.kind, row.baseline, row.paired) == ("b", "a", False)
    assert row.low < row.difference == pytest.approx(np.mean(b) - np.mean(a))
    assert row.p == pytest.approx(exact)


def test_groups_of_the_same_runs_are_paired():
    rates = np.linspace(0.1, 0.8, 10)
    data = pd.concat([ending(rates, group="NA"), ending(rates + 0.01, group="007")])
    (row,) = contrast(data, "group", baseline="007").itertuples()
    assert row.paired
    assert (row.low, row.high) == pytest.approx((-0.01, -0.01))
    assert row.p < 0.01


def test_a_setting_left_unset_is_a_condition():
    data = pd.concat([ending([0.1, 0.2], size=np.nan), ending([0, 0], first_run=2, size=9.0)])
    assert summarize(data, by="size")["runs"].tolist() == [2, 2]
    assert contrast(data, "size", baseline=None, measure="extinct")["difference"][0] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: summarize(data, measure="violation_rat"), "Did you mean"),
        (lambda data: summarize(data, measure="kind"), "does not hold numbers"),
        (lambda data: summarize(data, since=5), "after the end"),
        (lambda data: summarize(data.assign(x=np.nan), measure="x"), "missing"),
        (lambda data: summarize(pd.concat([data, data])), "occurs twice"),
        (lambda data: summarize(data[:0]), "no rows"),
        (lambda data: summarize("folder"), "not str"),
        (lambda data: contrast(data, "kind"), "No two conditions"),
        (lambda data: contrast(data, "kind", baseline="z"), "Unknown value"),
    ],
)
def test_wrong_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(ending([0.1, 0.2], kind="a"))


def test_both_limits_of_a_fate_are_included():
    assert not outcomes(ending([0.025, 0.975]))["censored"].any()


def test_a_time_that_has_not_come_gives_no_mean():
    runs = pd.concat(
        [table([[0.5, 0], [0.5, 0.5]], kind="a"), table([[0.5, 0]] * 2, 0.5, 2, kind="b")]
    )
    assert summarize(runs, measure="time", by="kind")["mean"].isna().tolist() == [True, False]


def test_censored_times_are_compared_up_to_the_time_that_all_runs_were_watched():
    early, late = [[0.5, 0], [0.5, 0.5, 0], [0.5] * 9 + [0]], [[0.5] * 3 + [0], [0.5] * 6]
    runs = pd.concat([table(early, kind="a"), table(late, first_run=3, kind="b")])
    (row,) = contrast(runs, "kind", measure="time").itertuples()
    assert (row.horizon, row.difference) == (5, pytest.approx((3 + 5) / 2 - (1 + 2 + 5) / 3))


def test_censoring_belongs_to_the_measure():
    runs = outcomes(table([[0.5, 0]] * 3))
    runs = runs.assign(time_to_consensus=[4, 7, 9], consensus_censored=[False, False, True])
    (row,) = summarize(runs, measure="time_to_consensus").itertuples()
    assert (row.censored, row.median_time) == (1, 7)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(ENDINGS, st.lists(st.integers(0, 30), max_size=20))
def test_copies_of_a_run_add_nothing(endings, copied):
    runs = outcomes(table([[0.5] * time + [end] for time, end in endings]))
    runs = runs.assign(seed=runs["run"])
    more = pd.concat([runs, runs.iloc[[place % len(runs) for place in copied]]])
    pd.testing.assert_frame_equal(summarize(more), summarize(runs))
    pd.testing.assert_frame_equal(incidence(more), incidence(runs))


def test_labels_do_not_multiply_the_runs():
    design = {"generations": 3, "replicates": 3, "seed": 1, "threads": 1}
    pooled = summarize(lexevo.sweep(vary={"label": list("abcde")}, **design), by=[])
    pd.testing.assert_frame_equal(pooled, summarize(lexevo.run(**design)))


def test_pairing_survives_pooling_and_a_lost_run():
    rates, seeds = np.linspace(0.1, 0.8, 8), np.arange(8) + 2**62
    points = [("a", "x", 0), ("a", "y", 0.1), ("b", "x", 0.01), ("b", "y", 0.13)]
    runs = pd.concat(
        outcomes(ending(rates + shift)).assign(kind=kind, other=other, seed=seeds)
        for kind, other, shift in points
    )
    runs = runs[(runs["kind"] == "a") | (runs["seed"] != seeds[0])]
    (row,) = contrast(runs.sample(frac=1, random_state=1), "kind", baseline="a").itertuples()
    assert (row.paired, row.runs, row.baseline_runs, row.p) == (True, 7, 7, 2 / 2**7)
    assert (row.low, row.high) == pytest.approx((0.02, 0.02))


def test_the_same_run_numbers_with_other_seeds_are_not_pairs():
    runs = outcomes(ending([0.1, 0.2, 0.3]))
    both = pd.concat([runs.assign(kind="a", seed=[1, 2, 3]), runs.assign(kind="b", seed=[4, 5, 6])])
    assert not contrast(both, "kind")["paired"][0]


def test_last_rows_alone_give_no_time():
    runs = table([[0.5, 0, 0]] * 3)
    assert summarize(runs)["median_time"][0] == 1
    assert summarize(runs.query("generation == 2"))["median_time"].isna().all()


def test_shares_have_intervals_of_some_width_when_all_runs_end_alike():
    runs = pd.concat([ending([0.5] * 10, kind="a"), ending([0] * 10, first_run=10, kind="b")])
    wilson = stats.binomtest(0, 10).proportion_ci(method="wilson").high
    assert summarize(runs, measure="extinct", by="kind")["high"][0] == pytest.approx(wilson)
    (row,) = contrast(runs, "kind", measure="extinct").itertuples()
    assert (row.low, row.high) == pytest.approx((1 - wilson * 2**0.5, 1))


def test_runs_that_share_seeds_are_compared_in_pairs():
    class Purist(lexevo.Speaker):
        def score(self, word_class):
            return super().score(word_class) + 0.02 * word_class.violates

    points = [{"condition": "usual"}, {"condition": "purist", "speaker_class": Purist}]
    results = lexevo.sweep(points=points, generations=20, replicates=12, seed=1, threads=1)
    (row,) = contrast(results, "condition").itertuples()
    ends = results.final.pivot(index="replicate", columns="condition", values="violation_rate")
    assert row.paired
    assert row.high < 0
    assert stats.ttest_ind(ends["purist"], ends["usual"]).pvalue > 10 * row.p


def test_outcomes_can_be_set_against_the_network():
    results = lexevo.sweep(
        network="random", speakers=9, generations=1, replicates=3, seed=1, threads=1
    )
    runs = outcomes(results, by="clustering").sort_values("run")
    assert runs["clustering"].tolist() == results.runs["clustering"].tolist()
    assert summarize(results, measure="time_to_consensus")["mean"].isna().all()


def test_a_sweeps_headline_keeps_the_condition_in_which_violations_die_out(tmp_path):
    results = lexevo.sweep(
        network="complete",
        speakers=4,
        concepts=200,
        coinages=40,
        encounters=100,
        weights={"*p+p": 4},
        vary={"encounter_selection": [0, 1]},
        coinage_selection=0,
        generations=300,
        collect_every=50,
        replicates=10,
        seed=1,
        threads=1,
    )
    page = lexevo.write_report(results, tmp_path / "report.html").read_text()
    assert re.search(r"ranged from \d\.\d% \(encounter_selection = 1\)", page)
    assert "runs split" not in page
