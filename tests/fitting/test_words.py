from itertools import product

import numpy as np
import pandas as pd
import pytest

import lexevo
from analysis.whole_words import penalties
from lexevo import Constraint, InputError

FEATURES = (
    "\tsyllabic\tvoice\thigh\tmb\np\t-\t-\t0\t-\nb\t-\t+\t0\t-\ni\t+\t+\t+\t-\na\t+\t+\t-\t-\n"
)
FEATURES += "|\t0\t0\t0\t+\n"
WORDS = {"p a": 5, "b i b i": 2, "p a | p a": 1, "b a p i": 1, "a b": 1}


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.fixture
def features(saved):
    return saved("features.txt", FEATURES)


@pytest.mark.parametrize(
    ("constraint", "word", "count"),
    [
        ("*[-syllabic][-syllabic]", "p b p a", 2),
        ("[-syll, +voice]", "p b a", 1),
        ("*[+word_boundary][+syllabic]", "a p a", 1),
        ("[-syllabic][+wb]", "p a p", 1),
        ("[]", "p a", 4),
        ("[-wb]", "p a", 2),
        ("[^-syllabic,+voice]", "p b a", 2),
        ("[0high]", "p b a", 2),
        ("{p}{p} | {b}{b}", "p p b b p", 2),
        ("{p}[+morpheme_boundary]{p}", "p | p p", 1),
        (Constraint("{p}{p}", tier="[-mb]"), "p | p p", 2),
        (Constraint("[-high][+high]", tier="[+syllabic]"), "a p b i a i", 2),
        (Constraint("[+wb][+wb]", tier="[+syllabic]"), "p b", 1),
    ],
)
def test_notation(features, constraint, word, count):
    grammar = lexevo.read_grammar({constraint: 1.5}, features=features)
    assert grammar.violations([word]).iloc[0, 0] == count
    assert grammar.score([word])["score"][0] == 1.5 * count


@pytest.mark.parametrize(
    ("text", "tiers"),
    [
        (
            "*[-syllabic,+voice]\t(tier=default)\t1\n*[-high][+high]\t(tier=V)\t2.5",
            "V\t+syllabic",
        ),
        (
            "projection\tconstraint\tweight\tobserved\r"
            "default\t[-syllabic,+voice]\t1\t1,234\rV\t[-high][+high]\t2.5\t0\r",
            "default\tany\tall\t3\nV\t+syllabic,+voice\twb,high\t2\t3",
        ),
        ("*[-syllabic,+voice],1\n*[-high][+high] (tier=V),2.5", "V,[+syllabic,+voice]"),
        ("Title\n\nWeight;Constraint;Tier\n1;[-syllabic,+voice]\n2,5;[-high][+high];V", "V;{i a}"),
    ],
)
def test_grammar_files(saved, features, text, tiers):
    grammar = lexevo.read_grammar(saved("g.txt", text), features=features, tiers=saved("t", tiers))
    assert grammar.score(["b a p i", "b i b a"])["score"].tolist() == [3.5, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[+voice]\t1\n[+voic]\t1", "line 2: Unknown feature value '.voic'"),
        ("[+voice][]*[+high]\t1", "is not a constraint"),
        ("[+voice]\t(tier=V)\t1", "Unknown tier 'V'"),
        ("{x}\t1", "'x' is not a segment"),
        ("[+voice]", "no weight"),
        ("[+voice]\t1\n[+voice]\t2", "listed twice"),
        ("[+voice]\t1e9", "must lie within"),
    ],
)
def test_wrong_grammars(saved, features, text, message):
    with pytest.raises(InputError, match=message):
        lexevo.read_grammar(saved("g.txt", text), features=features)


def assert_optimal(fit):
    table = fit.to_frame()
    slope = table["observed"] - table["expected"] + table["weight"] / table["sigma"] ** 2
    assert fit.converged
    assert slope[table["weight"] > 0].abs().max() < 1e-5
    assert slope.min() > -1e-5


def test_a_fit_matches_the_enumerated_tableau(saved, features):
    constraints = ["[-wb]", "[+mb]", "[-syll][-syll]", Constraint("[-high][+high]", "[+syll]")]
    fit = lexevo.learn(WORDS, features=features, constraints=constraints)
    words = [" ".join(w) for n in range(1, 6) for w in product("pbia|", repeat=n)]
    table = fit.grammar.violations(words).rename_axis("Output").reset_index()
    table.insert(0, "Input", "any")
    table.insert(2, "Frequency", [WORDS.get(word, 0) for word in words])
    listed = lexevo.learn(saved("tableau.txt", table.to_csv(sep="\t", index=False)), sigma=1)
    pd.testing.assert_frame_equal(fit.to_frame(), listed.to_frame(), atol=1e-6)
    assert fit.log_likelihood == pytest.approx(listed.log_likelihood)
    assert fit.grammar.score(words)["probability"].sum() == pytest.approx(1)
    assert fit.grammar.score(["p a p a p a"])["probability"][0] == 0
    assert fit.grammar.sample(20, seed=1) == fit.grammar.sample(20, seed=1)
    assert dict(fit.grammar.weights) == fit.weights
    assert "Never violated, so only the prior keeps them finite: [-syll][-syll]." in fit.notes
    assert_optimal(fit)


@pytest.mark.parametrize(
    "text",
    [
        "p a\t2\nb  a | i \t\n",
        "p a\rb a | i\r\rp a\r",
        "My words\nGloss;Frequency;Segments\nNA;2,0;p a\nnull;1;b a | i",
    ],
)
def test_word_lists(saved, features, text):
    fit = lexevo.learn(saved("w.txt", text), features=features, constraints=["[-wb]", "[+mb]"])
    assert fit.to_frame()["observed"].tolist() == [8, 1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("p a\npa", {}, "line 2: 'pa' in 'pa' is not a segment"),
        ("p a\t-1", {}, "cannot be negative"),
        ("p\ta\tp", {}, "at most one frequency"),
        ("p a p", {"max_length": 2}, "longer than max_length"),
        ("p a", {"sigma": np.inf}, "finite sigma"),
        ("p a", {"learner": "sga"}, "applies to languages"),
    ],
)
def test_wrong_word_lists(saved, features, text, options, message):
    with pytest.raises(InputError, match=message):
        lexevo.learn(saved("w.txt", text), features=features, constraints=["[]"], **options)


def test_constraints_that_cannot_be_told_apart(features):
    fit = lexevo.learn(WORDS, features=features, constraints=["[]", "[-wb]", "[+wb]", "[+mb]"])
    assert fit.unidentifiable == (("[]", "[-wb]"), ("[+wb]",))


def test_labels_beside_words_to_score_are_ignored(saved, features):
    grammar = lexevo.read_grammar({"[+syll]": 1}, features=features)
    assert grammar.score(saved("w.txt", "p a\tword\na a\tnonword"))["score"].tolist() == [1, 2]


def test_built_in_features():
    grammar = lexevo.read_grammar({"*[+nas][+mb][-voi]": 2}, features="ipa")
    assert grammar.score(["a m + p a", "a m + b a"])["score"].tolist() == [2, 0]
    with pytest.raises(InputError, match="Give max_length"):
        grammar.sample(1)


def test_published_onset_scores(shared_data):
    folder = shared_data / "maxent" / "onsets"
    features, grammar = folder / "EnglishFeatures.txt", folder / "grammar23.txt"
    ratings = pd.read_csv(folder / "scholes62.tsv", sep="\t")["rating"]

    def correlation(model):
        return np.exp(-model.score(folder / "scholes62.tsv")["score"] / 7.4).corr(ratings)

    model = lexevo.read_grammar(grammar, features=features)
    published = pd.read_csv(folder / "published_scores.tsv", sep="\t", header=None)[1]
    assert len(published) == 14_486
    assert abs(model.score(folder / "published_scores.tsv")["score"] - published).max() < 1e-4
    assert correlation(model) == pytest.approx(0.94617, abs=5e-6)

    fit = lexevo.learn(folder / "EnglishLearningData.txt", features=features, constraints=grammar)
    first = [7.902, 2.926, 5.548, 5.583, 2.828]
    assert list(fit.weights.values())[:5] == pytest.approx(first, abs=5e-4)
    assert correlation(fit.grammar) == pytest.approx(0.9442, abs=5e-5)


def test_shona_refit(shared_data):
    folder = shared_data / "maxent" / "lexicons" / "shona"
    fit = lexevo.learn(
        folder / "LearningData.txt",
        features=folder / "Features.txt",
        constraints=folder / "grammar.txt",
        tiers=folder / "projections.txt",
    )
    recorded = pd.read_csv(folder / "grammar.txt", sep="\t", thousands=",")["observed"]
    assert fit.to_frame()["observed"].tolist() == recorded.tolist()
    assert_optimal(fit)


@pytest.mark.parametrize(
    ("language", "words", "constraint"),
    [
        ("navajo", 3888, Constraint("[+alvstrid][+palstrid]", tier="[+strident]")),
        ("quechua", 10_786, "[+mb][+cg]"),
    ],
)
def test_other_lexicons_load(shared_data, language, words, constraint):
    folder = shared_data / "maxent" / "lexicons" / language
    fit = lexevo.learn(
        folder / "LearningData.txt",
        features=folder / "Features.txt",
        constraints=["[-wb]", "[+cg]", constraint],
    )
    assert fit.observations == words
    assert_optimal(fit)


def test_the_blind_constraint_leaks_on_whole_english_words():
    (row,) = penalties(replicates=1, seed=1, sigmas=[0.1]).to_dict("records")
    # About 660 geminates by chance put a standard error of 660^−½ on the penalty.
    assert abs(row["without"]) < 4 * 660**-0.5
    assert row["leak"] > 0


@pytest.mark.parametrize(("column", "total"), [("n", 5), ("Tokens", 5), ("country", 2)])
def test_names_for_the_frequency(saved, column, total):
    words = saved("w.csv", f"word,{column}\np a,2\nt a,3")
    assert lexevo.learn(words, features="ipa", constraints=["*[-syl -voi]"]).observations == total


def test_z_and_expected_violations_equal_those_of_all_words_listed(features):
    weights = {"[-syllabic][-syllabic]": 1.5, "[+high][+wb]": 0.5}
    grammar = lexevo.read_grammar(weights, features=features, max_length=3)
    words = [" ".join(word) for n in (1, 2, 3) for word in product("pbia|", repeat=n)]
    odds = grammar.score(words)["maxent"].to_numpy()
    assert grammar.log_z == pytest.approx(np.log(odds.sum()))
    expected = odds / odds.sum() @ grammar.violations(words)
    assert grammar.expected_violations() == pytest.approx(expected.to_dict())
