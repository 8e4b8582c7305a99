import os
import re
import signal
from itertools import product

import numpy as np
import pytest

import lexevo
from analysis import invented_languages as invented
from lexevo import Constraint, InputError
from lexevo.phonotactics.induction import selection
from lexevo.phonotactics.induction.inducing import induce
from lexevo.phonotactics.scoring import score


@pytest.fixture(scope="module")
def harmonic(features):
    return invented.planted_words("vowel harmony", features, 2000, seed=1)


@pytest.mark.parametrize("name", invented.PLANTED)
def test_planted_constraints_are_recovered_and_no_others(features, name):
    result = induce(invented.planted_words(name, features, 5000, seed=7), features=features)
    planted = invented.PLANTED[name][0]
    assert len(invented.recovered(name, result)) == len(planted) == len(invented.sequences(result))
    for constraint, weight in planted.items():
        error = result.standard_errors[str(constraint)]
        assert result.weights[str(constraint)] == pytest.approx(weight, abs=4 * error)
    assert result.stopped == "gain"


@pytest.mark.parametrize("count", [200, 2000, 10_000])
def test_independent_segments_give_no_sequence(features, count):
    result = induce(invented.independent_words(count, seed=count), features=features)
    assert invented.sequences(result) == []
    assert len(result.constraints) > 1


def test_the_order_of_the_words_does_not_matter(features, harmonic):
    first, second = (induce(words, features=features) for words in (harmonic, harmonic[::-1]))
    assert first.weights == second.weights
    assert first.tiers == {"[+syl]": list("ieaou")}
    on_tier = first.to_frame().query("tier == '[+syl]'")
    assert first.tier_gains == {"[+syl]": pytest.approx(on_tier["gain"].sum())}


def test_the_weights_are_those_that_learn_gives(features, harmonic):
    result = induce(harmonic, features=features, sigma=2)
    fit = lexevo.learn(harmonic, features=features, constraints=result.data.constraints, sigma=2)
    assert result.weights == pytest.approx(fit.weights, abs=1e-5)
    assert result.log_likelihood == pytest.approx(fit.log_likelihood)


def test_a_fold_knows_nothing_of_the_words_held_out(features, harmonic):
    kept = np.array(["k" not in word for word in harmonic], float)
    whole = induce(harmonic, features=features, max_constraints=8)
    assert whole.refitted(kept).observations == kept.sum()
    with_k, with_t = whole.refitted(kept).grammar.score(["k a", "t a"])["score"]
    assert with_k > with_t + 5


def test_tiers_can_be_given_or_turned_off(features, harmonic, tmp_path):
    assert induce(harmonic, features=features, tiers="none").tiers == {}
    assert list(induce(harmonic, features=features, tiers=["[-low]"]).tiers) in ([], ["[-low]"])
    (tmp_path / "projections.txt").write_text("default\tany\tall\t3\nV\t+syl\tall\t2\n")
    given = induce(harmonic, features=features, tiers=tmp_path / "projections.txt")
    assert len(invented.recovered("vowel harmony", given)) == 3


def test_a_limit_and_constraints_to_start_from(features, harmonic):
    start = ["*{k}{k}{k}", Constraint("*[+back][-back]", "[+syl]", "Mine")]
    result = induce(harmonic, features=features, start=start, max_constraints=4)
    assert result.constraints == ("*[-wb]", "*{k}{k}{k}", "Mine", "*[+syl][+syl]")
    assert np.isnan(result.gains).tolist() == [True, True, True, False]
    assert result.stopped == "max_constraints"


def test_exceptionless_constraints_can_go_first(features):
    words = [w for w in invented.planted_words("local", features, 4000, 1) if "l p" not in w]
    words = [w for w in words if not any(f"l {stop}" in w for stop in "tkbdg")]
    usual, strict = (induce(words, features=features, exceptionless=flag) for flag in (False, True))
    firsts = [
        each.to_frame().set_index("constraint").loc[invented.sequences(each)[0]]
        for each in (usual, strict)
    ]
    assert firsts[0]["observed"] > firsts[1]["observed"] == 0


def test_blind_and_boundary_sensitive_constraints_are_both_found():
    """No geminate anywhere, and no nasal before a stop except across a boundary."""
    rng = np.random.default_rng(1)
    words = [" ".join(rng.choice(list("ptkmnslai+"), n)) for n in rng.geometric(0.25, 30_000)]
    twice = [2 * letter for letter in "ptkmnsl"]
    words = [
        w for w in words if not any(pair in w.replace(" ", "").replace("+", "") for pair in twice)
    ]
    words = [w for w in words if not any(f"{n} {t}" in w for n in "mn" for t in "ptk")]
    result = induce([w for w in words if w.strip("+ ")], features="ipa")
    pairs = ["a s s a", "a s + s a", "a n k a", "a n + k a", "a s k a", "a s + k a"]
    *marked, plain, joined = result.grammar.score(pairs)["score"]
    assert (np.array(marked) - [plain, joined, plain, joined] > 2).tolist() == [
        True,
        True,
        True,
        False,
    ]
    assert "[-mb]" in result.tiers


def test_one_boundary_in_every_word_opens_no_tier_of_segments():
    rng = np.random.default_rng(1)
    stems = (" ".join(rng.choice(list("ptkmnslaiou"), n)) for n in rng.geometric(0.3, 3000))
    result = induce([f"{stem} + {next(stems)}" for stem in stems], features="ipa")
    assert result.tiers == {"[+mb]": ["+"]}
    none, one, two = result.grammar.score(["p a t a k", "p a + t a", "p + a + t"])["score"]
    assert min(none, two) > one + 4


def test_ctrl_c_keeps_the_grammar_so_far(features, harmonic):
    usual = signal.getsignal(signal.SIGINT)
    result = induce(
        harmonic, features=features, progress=lambda *_: os.kill(os.getpid(), signal.SIGINT)
    )
    assert (result.stopped, len(result.constraints), result.converged) == ("interrupted", 2, True)
    assert signal.getsignal(signal.SIGINT) is usual


def test_batches_and_the_limit_on_work(features, harmonic, monkeypatch):
    monkeypatch.setattr(selection, "_STEPS_OF_A_SMALL_SUM", 20)
    assert len(invented.recovered("vowel harmony", induce(harmonic, features=features))) == 3
    monkeypatch.setattr(selection, "MAX_STEPS", 400)
    result = induce(harmonic, features=features)
    assert len(result.data.strings.targets) == 2
    assert "passed over" in result.notes[-1]


@pytest.mark.parametrize("name", ["geminates", "sibilant harmony"])
def test_both_saved_forms_give_the_same_scores(features, name, tmp_path):
    words = invented.planted_words(name, features, 2000, seed=1)
    result = induce(words, features=features)
    result.save(tmp_path / "grammar.csv")
    result.save_ucla(tmp_path / "ucla")
    assert not re.search(r"\{|\[=", (tmp_path / "ucla/grammar.txt").read_text())
    files = {"features": tmp_path / "ucla/Features.txt", "tiers": tmp_path / "ucla/projections.txt"}
    probes = [" ".join(word) for word in product("sʃpa", repeat=3)]
    expected = pytest.approx(result.grammar.score(probes)["score"].tolist())
    assert (
        score(tmp_path / "grammar.csv", probes, features=features).table["score"].tolist()
        == expected
    )
    assert score(tmp_path / "ucla/grammar.txt", probes, **files).table["score"].tolist() == expected
    for save, place in ((result.save, "grammar.csv"), (result.save_ucla, "ucla")):
        with pytest.raises(InputError, match="already exists"):
            save(tmp_path / place)


def test_the_table_shows_segments_counts_and_exceptions(features):
    words = invented.planted_words("local", features, 3000, seed=1)
    row = induce(words, features=features).to_frame().set_index("constraint").loc["*[+voice][+wb]"]
    final = [word for word in words if word[-1] in "bdg"]
    assert (row["segments"], row["observed"]) == ("(b d g)(#)", len(final))
    assert row["expected"] == pytest.approx(len(final) + row["weight"] / 10**2, abs=1e-3)
    assert len(set(row["exceptions"].split(", ")) & set(final)) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigma": 0}, "sigma = 0 is not valid"),
        ({"max_constraints": 5000}, "max_constraints"),
        ({"tiers": "none", "max_tiers": 2}, "needs tiers = auto"),
        ({"tiers": ["[+sylabic]"]}, "Unknown feature"),
        ({"max_length": 2}, "longer than max_length"),
        ({"max_length": 101}, "1 to 100"),
        ({"start": ["*{p}", "*{t}"], "max_constraints": 2}, "more than max_constraints"),
    ],
)
def test_wrong_options(features, options, message):
    with pytest.raises(InputError, match=message):
        induce(["p a t"], features=features, **options)


def test_jobs_past_the_limits_are_refused(tmp_path):
    (tmp_path / "many.txt").write_text("\tf\n" + "".join(f"s{n}\t+\n" for n in range(151)))
    with pytest.raises(InputError, match="up to 150 segments"):
        induce(["s1 s2"], features=tmp_path / "many.txt")


@pytest.mark.parametrize("words", [["a"], ["a"] * 500, ["p a"] * 500, ["p a " * 50] * 40])
def test_the_smallest_lists(features, words):
    result = induce(words, features=features)
    assert result.converged
    assert -len(words[0].split()) * np.log(17) < result.log_likelihood / len(words) <= 0


def induced(shared_data, folder, prefix=""):
    folder = shared_data / "maxent" / folder
    return induce(folder / f"{prefix}LearningData.txt", features=folder / f"{prefix}Features.txt")


@pytest.mark.slow
def test_quechua(shared_data):
    result = induced(shared_data, "induction/quechua")
    assert "[-sonorant,-continuant]" in result.tiers
    tested = score(
        result.grammar, shared_data / "maxent/induction/quechua/TestingData.txt", ratings=2
    )
    assert tested.agreement["value"][0] >= 0.99


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "prefix", "tier"),
    [
        ("lexicons/shona", "", "[+syll]"),
        ("lexicons/navajo", "", "[+strident]"),
        ("induction/turkish", "Turkish", "[+syll]"),
    ],
)
def test_the_known_tier_is_found(shared_data, folder, prefix, tier):
    assert tier in induced(shared_data, folder, prefix).tiers
