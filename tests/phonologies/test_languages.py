"""A whole phonology's file, classes, words and attested values."""

import warnings
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import lexevo
from lexevo.community.serialization import language_digest
from lexevo.languages.loading import self_contained
from lexevo.phonology.alphabets import load_alphabet
from lexevo.phonology.classes import parse_class
from tests.phonologies import invented
from tests.sampling import Z, assert_share

pytestmark = pytest.mark.filterwarnings("ignore::lexevo.files.paths.ReadingNote")
GRAMMAR = (
    "name,constraint,tier,weight\n,*[-syl],[],1\ntwins,*[-syl][=1],[],4\n,*{i}{u},[+syl],1.5\n"
)


def test_classes_counts_and_masses_are_those_of_a_plain_count(language):
    table, words = language.table, language.counts.sum()
    tiers = [(invented.COMPOUNDS, None)]
    tiers += [
        (invented.cuts_within(invented.STEMS, t), t)
        for t in (invented.ALL, "iu", invented.CONSONANTS)
    ]
    for (cuts, tier), start, stop in zip(tiers, table.bounds[:-1], table.bounds[1:], strict=True):
        observed, expected = invented.observed_and_expected(cuts, tier)
        classes = language.classes[start:stop]
        assert {c.violations: table.masses[c.number] * words for c in classes} == pytest.approx(
            expected
        )
        assert +Counter({c.violations: language.counts[c.number] for c in classes}) == observed
    assert len(set(table.classes)) == len(table.classes)
    assert max(c.violations.count("three") for c in language.classes) == 2


def test_each_pattern_is_three_constraints(language):
    table, own = language.table, {}
    for name in ("geminate&labials", "geminate&labials+"):
        row = table.violations[language.word_class(name).number]
        own[name] = {
            constraint for constraint, count in zip(table.constraints, row, strict=True) if count
        }
    blind = {"*geminate(+)", "*labials(+)"}
    assert own["geminate&labials"] == blind | {"*geminate", "*labials"}
    assert own["geminate&labials+"] == blind | {"*geminate+", "*labials+"}


def test_the_reference_counts(six_patterns):
    table = six_patterns.phonotactics
    assert six_patterns.counts.sum() == 18_236 + 14_237
    assert table["observed_within"].tolist() == [0, 2, 9, 7, 23, 410]
    assert table["observed"].tolist() == [501, 251, 1007, 1089, 375, 337]
    assert_allclose(
        table["observed_expected"], [0.758, 0.723, 0.971, 0.932, 0.927, 0.852], atol=5e-4
    )


def test_every_word_is_spelled_as_its_class_says(file):
    model = lexevo.SpeechCommunity(language=file, rng=1, learner="optimum")
    assert sorted(map(str, model.speakers[0].lexicon)) == sorted(map(" ".join, invented.COMPOUNDS))
    for _ in range(5):
        model.step()
    assert sum(word.born > 0 for word in model.speakers[0].lexicon) > 100
    for word in model.speakers[0].lexicon:
        assert invented.straddling(*str(word).split()) == word.word_class.violations


@pytest.mark.thorough
def test_a_coinage_is_any_pair_of_its_class_alike(language):
    number, draws = language.word_class("clash+").number, 4000
    firsts, seconds = zip(*invented.COMPOUNDS, strict=True)
    possible = [a for a in firsts for b in seconds if invented.straddling(a, b) == ("clash",)]
    bits = np.random.default_rng(1).integers(2**64, size=draws, dtype=np.uint64).tolist()
    coined = [language.spelling.coined(number, each).split()[0] for each in bits]
    for letter in invented.ALL:
        share, expected = (
            np.mean([w[-1] == letter for w in words]) for words in (coined, possible)
        )
        assert_share(share, expected, draws)


@given(
    first=st.text(invented.ALL, min_size=1, max_size=4),
    second=st.text(invented.ALL, min_size=1, max_size=4),
)
def test_a_speaker_scores_any_pair_of_stems(file, first, second):
    speaker = lexevo.SpeechCommunity(language=file, rng=1, learner="optimum").speakers[0]
    weights, names = speaker.grammar.weights, invented.straddling(first, second)
    expected = sum(weights[f"*{name}(+)"] + weights[f"*{name}+"] for name in names)
    assert speaker.score_compound(" ".join(first), second) == pytest.approx(expected)


def test_a_wug_test_covers_compounds_that_the_lists_could_never_make(tmp_path):
    body = '[phonotactics]\ngeminate = "geminate"\nnasals = "ban: m / n m"\n'
    path = invented.write(tmp_path, body, [("pat", "tam"), ("tap", "pin"), ("tam", "nat")])
    weights = {"*geminate(+)": 1, "*geminate": 10, "*nasals+": 0.25}
    model = lexevo.SpeechCommunity(language=path, weights=weights, network="complete", speakers=2)
    table = model.wug_test([("tam", "m u"), ("pat", "tam")])
    assert table["score"].tolist() == [1.25, 1, 1.25, 1]
    assert table["word_class"][0] == "geminate&nasals+" not in model.language.table.classes
    for pairs, message in (
        ([("a",)], "pairs of stems"),
        ([("a", "§")], "needs its segments"),
        ([], "at least"),
    ):
        with pytest.raises(lexevo.InputError, match=message):
            model.wug_test(pairs)


@pytest.fixture
def spelled(tmp_path):
    """Its first member *pa* usually takes the linker s, and š is spelled sh."""
    rows = ["pa,sita,p a s,s i t a", "pa,tam,p a s,t a m", "pa,sup,p a,s u p", "tam,pa,t a m,p a"]
    path = invented.write(tmp_path, '[phonotactics]\ngeminate = "geminate"\n')
    header = "first,second,first_segments,second_segments\n"
    (tmp_path / "compounds.csv").write_text(header + "\n".join(rows))
    stems = "word,segments\npa,p a\nshám,ʃ a m\nmash,m a ʃ\n"
    (tmp_path / "stems.csv").write_text(stems, encoding="utf-8")
    return lexevo.load_language(path)


@pytest.mark.parametrize(
    ("pair", "violates"),
    [
        (("pa", "sup"), False),
        (("pa", "sita"), True),
        (("pa", "s u"), True),
        (("p a", "sita"), False),
        (("Mash", "sha\u0301m"), True),
        (("taʃ", "ʃ"), True),
        (("tam", "m"), True),
    ],
)
def test_a_wug_has_the_segments_that_its_stems_have_in_that_place(spelled, pair, violates):
    assert spelled.classes_of([pair])[0].violates == violates


def test_an_unlisted_spelling_is_not_taken_for_a_transcription(spelled):
    with pytest.raises(lexevo.InputError, match=r"'tash' is not in .* may be a spelling"):
        spelled.classes_of([("tash", "shám")])


def test_a_class_is_found_in_any_order_and_a_missing_one_names_its_neighbours(language):
    assert language.word_class("labials&geminate+").name == "geminate&labials+"
    with pytest.raises(lexevo.InputError, match=r"just geminate\. .* include it are geminate&"):
        lexevo.load_language("english-phonotactics").word_class("geminate")


@pytest.mark.parametrize("keep_long", [False, True])
def test_a_long_consonant_is_two_in_the_lists_and_in_a_wug(tmp_path, keep_long):
    body = f'keep_long = {str(keep_long).lower()}\n[phonotactics]\na = "geminate"\n'
    body += 'three = "*[-syl][-syl][-syl]"\n'
    path = invented.write(tmp_path, body)
    (tmp_path / "compounds.csv").write_text(
        "first_segments,second_segments\na tː,k a\na k,i t\n", encoding="utf-8"
    )
    language = lexevo.load_language(path)
    assert language.phonotactics.loc["three", "observed"] == (not keep_long)
    assert language.classes_of([("i pː", "s u")])[0].violations == ("three",) * (not keep_long)


def test_a_member_with_nothing_on_a_tier_makes_no_cut_there(tmp_path):
    body = '[phonotactics]\na = "geminate"\nlast = "*{i}[+word_boundary] on {i u}"\n'
    body += 'pair = "*{i}[] on {i u}"\n'
    language = lexevo.load_language(invented.write(tmp_path, body))
    classes = language.classes_of([("p i", "t a"), ("p i", "t u")])
    assert [each.violations for each in classes] == [(), ("pair",)]


def test_each_concept_has_the_frequency_of_its_own_compound(tmp_path):
    path = invented.write(tmp_path, 'frequency_column = "n"\n[phonotactics]\na = "geminate"\n')
    table = pd.read_csv(tmp_path / "compounds.csv").assign(n=np.arange(400) + 1)
    table.to_csv(tmp_path / "compounds.csv", index=False)
    model = lexevo.SpeechCommunity(
        language=path, frequencies="attested", learn_from="tokens", rng=1
    )
    listed = table.set_index("word").loc[list(map(str, model.speakers[0].lexicon)), "n"]
    assert_allclose(model.population.concept_frequencies, listed / listed.sum())


def with_grammar(folder, rows):
    (folder / "grammar.csv").write_text("name,constraint,weight\n" + "\n".join(rows))
    return lexevo.load_language(invented.write(folder, 'phonotactics = "grammar.csv"'))


def test_a_constraint_may_have_the_name_that_a_phonologist_gives_it(tmp_path):
    rows = ["Agree(voice),*[+nas][-son],1", "*OCP[lab],*{p m}{p m},1", "*V.V,*[+syl][+syl],1"]
    assert with_grammar(tmp_path, rows).restrictions == ("Agree-voice", "OCP-lab", "V-V")
    with pytest.raises(lexevo.InputError, match="Two constraints would be called V-V"):
        with_grammar(tmp_path, [*rows, "V V,*{a}{i},1"])


@pytest.mark.parametrize("unit", [1e-7, 1e9])
def test_the_leak_slope_scales_with_the_weights_of_the_stems(tmp_path, unit):
    def slope(unit):
        rows = [f"a,*[-syl][=1],{3 * unit}", f"b,*[+syl][+syl],{unit}"]
        return with_grammar(tmp_path, rows).attested_measures().values["leak_slope"]

    assert slope(unit) * unit == pytest.approx(slope(1), rel=1e-4)


def test_a_wug_test_works_with_one_pattern_too():
    model = lexevo.SpeechCommunity(language="english", rng=1)
    table = model.wug_test([("bus", "stop"), ("W AH G", "T AE Z"), ("T IY", "K AH P")])
    scores = model.speakers[0].grammar.scores
    assert_allclose(table["score"], [scores["geminate+"], scores["other+"], np.nan])


def test_a_grammar_file_gives_the_constraints_that_can_straddle(tmp_path):
    (tmp_path / "grammar.csv").write_text(GRAMMAR)
    with pytest.warns(UserWarning, match="know 2 of the grammar's constraints. Left out: 1 "):
        language = lexevo.load_language(invented.write(tmp_path, 'phonotactics = "grammar.csv"'))
    assert language.phonotactics["stem_weight"].to_dict() == {"twins": 4, "c3": 1.5}
    found = lexevo.discover(
        tmp_path / "compounds.csv", tmp_path / "stems.csv", grammar=tmp_path / "grammar.csv", seed=1
    )
    attested = language.attested_measures().to_frame()
    assert attested.loc["leak_slope", "value"] == pytest.approx(
        found.slope, abs=0.03 * found.fit.standard_error
    )
    for test in found.constraints:
        name = f"observed_expected_{test.name}"
        assert attested.loc[name, "value"] == pytest.approx(test.boundary.ratio)


def test_an_induced_language_is_stored_with_its_grammar_and_is_the_one_that_discover_writes(
    tmp_path,
):
    language = lexevo.load_language(
        invented.write(tmp_path, 'phonotactics = "induced"\nmax_constraints = 12\ntiers = "Auto"')
    )
    (copy := tmp_path / "copy").mkdir()
    for name, content in self_contained(language).items():
        (copy / name).write_bytes(content)
    assert "induced" not in (copy / "invented.toml").read_text()
    found = lexevo.discover(
        tmp_path / "compounds.csv", tmp_path / "stems.csv", max_constraints=12, seed=1
    )
    lexevo.save_discovery(found, tmp_path / "results" / "leaks")
    moved = tmp_path.rename(tmp_path.with_name("moved"))
    for path in (moved / "copy" / "invented.toml", moved / "results" / "leaks" / "language.toml"):
        other = lexevo.load_language(path)
        assert language_digest(other) == language_digest(language)
        assert_allclose(other.phonotactics["stem_weight"], language.phonotactics["stem_weight"])
    assert other.name == "leaks"


def test_a_checkpoint_keeps_its_grammar_where_induction_now_finds_another(tmp_path):
    body = 'phonotactics = "induced"\nmax_constraints = {}\ntiers = "none"'
    path = invented.write(tmp_path, body.format(12))
    model = lexevo.SpeechCommunity(language=path, learner="optimum", generations=3, rng=1)
    model.step()
    saved = lexevo.save_checkpoint(model, tmp_path / "first.npz")
    model.run_model()
    expected = model.datacollector.get_model_vars_dataframe()

    invented.write(tmp_path, body.format(2))
    assert language_digest(lexevo.load_language(path)) != language_digest(model.language)
    again = lexevo.save_checkpoint(lexevo.load_checkpoint(saved), tmp_path / "again.npz")
    (restored := lexevo.load_checkpoint(again)).run_model()
    assert_allclose(restored.datacollector.get_model_vars_dataframe(), expected, atol=1e-9)
    branch = lexevo.run(start=saved, seed=1, threads=1, out=tmp_path / "branch", report=False)
    assert set(expected) <= set(branch.model)
    stored = lexevo.load(tmp_path / "branch").community(0)
    assert language_digest(stored.language) == language_digest(model.language)

    invented.write(tmp_path, body.format(2), invented.COMPOUNDS[1:])
    with pytest.raises(lexevo.InputError, match="is not the one"):
        lexevo.load_checkpoint(saved)


def test_attested_errors_are_those_of_new_lists_of_the_same_size(tmp_path):
    rng, values, variances, lists = np.random.default_rng(3), [], [], 60
    body = '[phonotactics]\ngeminate = "geminate"\nlabials = "ban: p m / p m"\n'
    for _ in range(lists):
        pairs = rng.choice(invented.STEMS, (600, 2)).tolist()
        measures = lexevo.load_language(invented.write(tmp_path, body, pairs)).attested_measures()
        names = ["observed_expected_geminate", "observed_expected_labials", "leak_slope"]
        values.append(measures.values[names])
        variances.append(measures.covariance.loc[names, names])
    # Each value alone, and the difference of two that overlap.
    directions = np.vstack([np.eye(3), [1, -1, 0]])
    stated = np.diag(directions @ np.mean(variances, axis=0) @ directions.T)
    squares = ((np.array(values) - [1, 1, 0]) @ directions.T) ** 2
    assert abs(np.log(squares.mean(axis=0) / stated)).max() < Z * np.sqrt(2 / lists)


def test_a_scaled_or_unbiased_lexicon_keeps_the_rare_classes():
    english = lexevo.load_language("english-phonotactics")
    table = english.phonotactics
    for rate, column in ((None, "observed"), ("chance", "expected")):
        [tallies] = english.tallies_of(english.compound_counts(1000, rate)[None])
        share = table[column].sum() / english.counts[english.compound].sum()
        assert tallies[: len(table)].sum() / 1000 == pytest.approx(share, abs=0.005)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('phonotactics = "induced"\n[patterns]\na = "geminate"', "not both"),
        ("[phonotactics]", "Write phonotactics"),
        ('[Phonotactic]\na = "geminate"', "Did you mean 'phonotactics'"),
        ("[phonotactics]\na = 3", "with the pattern in quotes"),
        ('phonotactics = "missing.tsv"', "missing.tsv"),
        ('[phonotactics]\nother = "geminate"', "cannot name a pattern"),
        ('[phonotactics]\na = "geminate"\nidentical = "exact"', r"above \[phonotactics\]"),
        ('[phonotactics]\na = "navajo"', "leaves compounds out"),
        ('[phonotactics]\na = "geminate"\nb = "*[-syl][+mb][=1]"', "b = .* structure-blind"),
        ('[patterns]\na = "*[-syl][+mb][-syl] | [+syl][+syl]"', "a = .* structure-blind"),
        ('[phonotactics]\na = "ban: l / r"', "no compound violates a"),
        ('[phonotactics]\na = "geminate"\nb = "harmony: e / o"', "no word .* tier of b"),
        ('tiers = "none"\n[phonotactics]\na = "geminate"', "tiers applies only"),
        ('single = true\n[phonotactics]\na = "geminate"', "Unknown setting 'single'"),
        ('max_constraints = 5\nphonotactics = "stems.csv"', "max_constraints applies only"),
        ("[phonotactics]\n" + "".join(f'p{n} = "geminate"\n' for n in range(201)), "at most 200"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, body, message):
    with pytest.raises(lexevo.InputError, match=message):
        lexevo.load_language(invented.write(tmp_path, body))


def test_a_pattern_that_no_compound_could_violate_is_kept_and_has_no_ratio(tmp_path):
    path = invented.write(tmp_path, '[phonotactics]\na = "geminate"\nb = "ban: l / r"')
    with pytest.warns(UserWarning, match="no O/E: b"):
        model = lexevo.SpeechCommunity(language=path, rng=1)
    assert np.isnan(model.datacollector.model_vars["observed_expected_b"][0])
    assert "observed_expected_b" not in model.language.attested_measures().values


@pytest.mark.parametrize(
    ("text", "only"),
    [("[+mb]", True), ("[^-mb]", True), ("[^-cont,-lab]", False), ("[-wb]", False), ("[]", False)],
)
def test_a_class_that_merely_holds_the_boundary_does_not_name_it(text, only):
    assert parse_class(text, load_alphabet("ipa")).is_morpheme_boundary == only


def test_rows_that_were_left_out_are_told_once(tmp_path):
    (tmp_path / "compounds.csv").write_text("word\nkat+to\ntas+ka\nké+ta\n", "utf-8")
    (tmp_path / "stems.csv").write_text("word\nkaski\nlasta\n")
    (path := tmp_path / "language.toml").write_text(
        'compounds = "compounds.csv"\nmonomorphemes = "stems.csv"\northography = "fin-Latn"\n'
        'patterns.geminate = "geminate"\n'
    )
    with warnings.catch_warnings(record=True, action="default") as told:
        lexevo.load_language(path)
    assert len({str(each.message) for each in told if "Left out 1 of 3" in str(each.message)}) == 1
