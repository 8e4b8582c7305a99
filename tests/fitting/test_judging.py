"""Ratings, cross-validation, and the tableaux of other programs."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

import lexevo
from lexevo import InputError
from lexevo.maxent.fitting.cross_validation import _deal, cross_validate
from lexevo.phonotactics.baselines import ngram_log_probabilities
from lexevo.phonotactics.ratings import areas, correlations
from lexevo.phonotactics.scoring import score
from lexevo.phonotactics.words import encode_words
from lexevo.viz.plots.scores import ratings as plot_ratings
from tests.sampling import Z

GRAMMAR = {"*[-wb]": 1, "*[-syl][-syl]": 2.5}
OT_GRAMMAR = '''File type = "ooTextFile"
Object class = "OTGrammar 2"

decisionStrategy = <MaximumEntropy>
leak = 0
2 constraints
constraint [1]: "A" 100 100 1 ! the 1st
constraint [2]: "B ""2""" 90 90.5 1

0 fixed rankings

2 tableaus
input [1]: "x" 2
   candidate [1]: "p" 0 0
   candidate [2]: "q" 1 0
input [2]: "y" 2
   candidate [1]: "p" 0 0
   candidate [2]: "q" 0 1
'''
PAIRS = (
    '"ooTextFile"\n"PairDistribution"\n4 pairs\n"x" "p" 30\n"x" "q" 10\n"y" "q" 10\n"y" "p" 80\n'
)
BINARY = b"ooBinaryFile\x0bOTGrammar 2\x00\x00\x00\x81@Y\x00"
CLEAN = "\t\t\tA\tB\n\t\t\ta\tb\nx\tp\t30\n\tq\t10\t1\ny\tp\t80\n\tq\t10\t\t1\n"


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


def test_ratings_give_correlations_and_other_columns_are_kept(saved):
    rows = "word\trating\tscore\np a\t5\tx\np a p a\t4,5\ty\np t a\t2\t\n"
    rows += "p t k a\t1\t\np a t\t\t\np t a p\t3\t\n"
    scores = score(GRAMMAR, saved("w.tsv", rows), features="ipa", ratings="Rating", explain=True)
    assert scores.table["score"].tolist() == [2, 4, 5.5, 9, 3, 6.5]
    assert scores.table["score_in_file"].tolist()[:2] == ["x", "y"]
    assert scores.table["violations"][3] == "2 × 2.5 for *[-syl][-syl]; 4 × 1 for *[-wb]"
    values = scores.agreement.set_index("measure")["value"]
    assert values["spearman"] == pytest.approx(0.9)
    # tanh(atanh(0.9) ± 1.96 √((1 + 0.9²/2) / (5 − 3))), after Bonett and Wright.
    limits = scores.agreement.loc[0, ["low", "high"]].tolist()
    assert limits == pytest.approx([-0.1689, 0.9961], abs=1e-4)
    assert values["pearson"] == pytest.approx(
        -np.corrcoef([2, 4, 5.5, 9, 6.5], [5, 4.5, 2, 1, 3])[0, 1]
    )
    assert "left out of these: 1" in scores.summary()[-1]
    with pytest.raises(InputError, match="line 3: '4 or 5' is not a number"):
        score(GRAMMAR, saved("v", rows.replace("4,5", "4 or 5")), features="ipa", ratings="rating")


def test_the_best_temperature_is_the_one_that_made_the_ratings():
    scores = np.linspace(3, 30, 40)
    table, temperature = correlations(scores, np.exp(-scores / 7))
    assert temperature == pytest.approx(7, rel=0.03)
    assert table["value"][2] > 0.9999


def test_labels_give_the_area_under_the_curve(saved):
    path = saved("w.txt", "p a\tlegal\np a p a\tlegal\np t a\tcluster\na p a p\tcoda\na p\tcoda\n")
    agreement = score(GRAMMAR, path, features="ipa", ratings=2).agreement.set_index("measure")
    assert agreement["value"].to_dict() == {"auc": 4 / 6, "auc_cluster": 1, "auc_coda": 0.5}
    assert (agreement["low"] < agreement["value"]).all()
    assert (
        score(GRAMMAR, path, features="ipa", ratings=2, good="cluster").agreement["value"][0] == 0
    )
    with pytest.raises(InputError, match="Unknown column of ratings"):
        score(GRAMMAR, path, features="ipa", ratings="rating")
    with pytest.raises(InputError, match="--good must name"):
        score(GRAMMAR, saved("v.txt", "p a\tA\nt a\tB"), features="ipa", ratings=2)


def test_the_interval_of_an_area_covers_its_true_value():
    rng, labels, trials = np.random.default_rng(0), ["good"] * 30 + ["bad"] * 40, 400
    truth = stats.norm.cdf(1.5 / 2**0.5)
    tables = (
        areas(rng.normal(np.repeat([0, 1.5], [30, 40])), labels, "good") for _ in range(trials)
    )
    covered = np.mean([table["low"][0] < truth < table["high"][0] for table in tables])
    assert covered == pytest.approx(0.95, abs=Z * (0.95 * 0.05 / trials) ** 0.5)


@given(st.lists(st.integers(0, 30), min_size=1, max_size=20), st.integers(2, 7))
def test_folds_share_out_every_observation_evenly(frequencies, folds):
    dealt = _deal(np.array(frequencies, float), folds, np.random.default_rng(0))
    assert dealt.sum(axis=0).tolist() == frequencies
    assert np.ptp(dealt.sum(axis=1)) <= 1


def test_leaving_one_out_of_a_tableau(saved):
    fit = lexevo.learn(saved("t.txt", "\t\t\tA\nx\tp\t6\n\tq\t2\t1\n"))
    table = cross_validate(fit, 8, seed=1).table
    assert table.loc["grammar", "log_likelihood"] == pytest.approx(
        6 * np.log(5 / 7) + 2 * np.log(1 / 7)
    )
    assert table.loc["chance", "mean"] == pytest.approx(np.log(0.5))
    gaps = np.log([5 / 7] * 6 + [1 / 7] * 2) - np.log(0.5)
    limits = stats.norm.interval(0.95, gaps.mean(), stats.sem(gaps))
    assert tuple(table.loc["chance", ["low", "high"]]) == pytest.approx(limits, abs=1e-4)
    with pytest.raises(InputError, match="whole frequencies"):
        cross_validate(lexevo.learn(saved("u.txt", "\t\t\tA\nx\tp\t0.6\n\tq\t0.4\t1\n")))


def test_a_weight_that_is_infinite_in_one_fold_alone_needs_a_prior(saved):
    path = saved("t.txt", CLEAN.replace("q\t10\t1", "q\t1\t1"))
    assert not lexevo.learn(path).infinite
    with pytest.raises(InputError, match="run to infinity: A"):
        cross_validate(lexevo.learn(path), seed=1)
    assert cross_validate(lexevo.learn(path, sigma=10), seed=1).table["mean"]["grammar"] > -0.5


def test_the_plot_leaves_out_no_label(saved):
    rows = "".join(f"{'t a ' * (n + 1)}\tkind{n}\n" * 2 for n in range(12))
    words = saved("w.tsv", "word\tlabel\nt a\tlegal\n" + rows)
    scores = score(GRAMMAR, words, features="ipa", ratings="label")
    legend = plot_ratings(scores, ax=Figure().subplots()).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["legal", "all other labels"]


def test_a_held_out_word_longer_than_any_in_training_has_a_probability():
    words = ["p a", "t a", "p a t", "a p", "p a t a p a t a k"]
    fit = lexevo.learn(words, features="ipa", constraints=list(GRAMMAR))
    table = cross_validate(fit, 5, seed=1).table
    assert list(table.index) == ["grammar", "bigram", "unigram"]
    assert np.isfinite(table["log_likelihood"]).all()


def test_the_baselines_are_distributions_over_the_same_strings():
    strings = [" ".join(w) for n in (1, 2, 3) for w in product("pta", repeat=n)]
    frequencies = np.array([50.0 * (word in ("p a", "t a", "p a t")) for word in strings])
    logs = ngram_log_probabilities(encode_words(strings, "ipa", counted=True), frequencies, 3)
    assert [np.exp(each).sum() for each in logs.values()] == pytest.approx([1, 1])
    there, back = strings.index("p a"), strings.index("a p")
    assert logs["unigram"][there] == pytest.approx(logs["unigram"][back])
    assert logs["bigram"][there] > logs["bigram"][back] + 5


@pytest.mark.filterwarnings("ignore:.*read as UTF-16")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_praat(saved, encoding):
    path = saved("t.OTGrammar", OT_GRAMMAR.encode(encoding))
    with pytest.raises(InputError, match="holds no frequencies"):
        lexevo.learn(path)
    expected = pytest.approx({"A": np.log(3), 'B "2"': np.log(8)})
    assert lexevo.learn(path, pairs=saved("other.txt", PAIRS)).weights == expected
    saved("t.PairDistribution", PAIRS)
    with pytest.warns(UserWarning, match="frequencies are from t.PairDistribution"):
        assert lexevo.learn(path).weights == expected


@pytest.mark.filterwarnings("ignore:.*frequencies are from")
def test_praat_files_as_otsoft_names_them_and_a_name_on_two_lines(saved):
    saved("t.PairDistribution.txt", PAIRS)
    path = saved("t.OTGrammar.txt", OT_GRAMMAR.replace('"A"', '"Parse\n(rtr)"'))
    assert lexevo.learn(path).weights["Parse (rtr)"] == pytest.approx(np.log(3))


@pytest.mark.parametrize(
    ("grammar", "pairs", "message"),
    [
        (OT_GRAMMAR.replace("2 tableaus", "1 tableaus"), PAIRS, "do not match"),
        (OT_GRAMMAR.replace('"q" 0 1', '"q" 0'), PAIRS, "do not match"),
        (OT_GRAMMAR, PAIRS.replace('"y" "q"', '"y" "r"'), "'y' → 'r' must be a candidate"),
        (BINARY, PAIRS, "Save as text file"),
        (OT_GRAMMAR, BINARY, "Save as text file"),
        (PAIRS, PAIRS, "its OTGrammar is needed"),
        (CLEAN, PAIRS, "which .* is not"),
    ],
)
def test_wrong_praat_files(saved, grammar, pairs, message):
    with pytest.raises(InputError, match=message):
        lexevo.learn(saved("g.txt", grammar), pairs=saved("p.txt", pairs))


def test_ot_help(saved):
    text = (
        CLEAN.replace("y\t", "/** a comment\ny\t") + "[end of tableaux]\n[minimal weight]\t1\t\t2\n"
    )
    fit = lexevo.learn(saved("t.txt", text))
    assert fit.weights == pytest.approx({"A": np.log(3), "B": np.log(8)})
    assert fit.notes == ["OT-Help's options are not used: [minimal weight]."]


def test_a_weight_at_zero_does_not_run_to_infinity(saved):
    fit = lexevo.learn(saved("t.txt", "\t\t\tA\tB\nx\tp\t5\n\tq\t0\t1\t2\n\tr\t0\t1\n"))
    assert fit.weights["B"] == pytest.approx(0, abs=1e-6)
    assert fit.infinite == ("A",)
