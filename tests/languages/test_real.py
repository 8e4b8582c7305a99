import os
import pickle
import shutil
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import lexevo
from lexevo.languages.sites import Domain
from tests.sampling import (
    Z,
    assert_share,
    finished,
    measured,
    replicates,
    standard_error,
    trajectories,
)

COMPOUNDS = """word,first,second,first_segments,second_segments
tap pot,tap,pot,t a p,p o t
tap nut,tap,nut,t a p,n u t
pan pot,pan,pot,p a n,p o t
pit nut,pit,nut,p i t,n u t
tea pot,tea,pot,t i,p o t
"""
STEMS = "word,segments\napt,a p t\nantpa,a n t p a\npa,p a\n"
LISTS = 'compounds = "compounds.csv"\nmonomorphemes = "stems.csv"\n'
GEMINATE = '[patterns]\ngeminate = "geminate"\n'
STOP = 'stop = "geminate: [-sonorant -continuant]"\n'


@pytest.fixture
def write(tmp_path):
    def write(text=LISTS + GEMINATE, compounds=COMPOUNDS, stems=STEMS):
        for name, content in {
            "own.toml": text,
            "compounds.csv": compounds,
            "stems.csv": stems,
        }.items():
            (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / "own.toml"

    return write


def by_class(language, values):
    return dict(zip(language.table.classes, values.tolist(), strict=True))


def test_counts_and_masses_are_those_worked_out_by_hand(write):
    language = lexevo.load_language(write())
    assert by_class(language, language.counts) == {
        "geminate": 0, "other": 3, "geminate+": 1, "other+": 3
    }  # fmt: skip
    # Within, p n t meet t t p: 3 geminates in 9. Across, p p n t meet p n p n: 6 in 16.
    assert language.table.masses == pytest.approx(np.array([1, 2, 1.5, 2.5]) / 7)
    assert language.attested.left_out == {"the boundary is not between two consonants": 1}


def test_one_pattern_gives_the_papers_table_3():
    real, paper = map(lexevo.load_language, ("english", "simplified-english"))
    assert real.table.violations.tolist() == paper.table.violations.tolist()
    assert real.violates.tolist() == paper.violates.tolist()
    assert real.compound.tolist() == paper.compound.tolist()
    assert real.blind == real.table.constraints[:2] == ("*geminate(+)", "*non-geminate(+)")
    assert paper.attested is None


def test_overlapping_patterns_split_the_classes_and_keep_the_first_ones_measure(write):
    language = lexevo.load_language(write(LISTS + GEMINATE + STOP))
    rows = by_class(language, language.table.violations)
    violated = {
        name: set(np.compress(row, language.table.constraints)) for name, row in rows.items()
    }
    assert list(violated) == ["geminate&stop", "other", "geminate&stop+", "geminate+", "other+"]
    assert violated["geminate&stop"] == {"*geminate(+)", "*stop(+)", "*geminate", "*stop"}
    assert violated["geminate+"] == {"*geminate(+)", "*non-stop(+)", "*geminate+", "*non-stop+"}
    assert language.chance == pytest.approx(np.array([0, 0, 4, 2, 10]) / 16)
    assert (language.attested_rate, language.chance_rate) == pytest.approx((1 / 4, 6 / 16))


def assert_one_quantity(source):
    language = lexevo.load_language(source)
    test, start = language.attested, measured(finished(language=source, generations=0)).iloc[0]
    assert start["observed_expected"] == pytest.approx(test.ratio)
    assert start["violation_rate"] == pytest.approx(test.observed / test.n)
    within = ~language.compound
    assert language.counts[within].sum() == test.within.n
    mass = language.table.masses[within & language.violates].sum()
    assert mass * language.counts.sum() == pytest.approx(test.within.expected)
    return test


def test_the_attested_ratio_is_the_simulated_one_at_an_attested_start(write):
    assert_one_quantity(write(LISTS + GEMINATE + STOP))
    own, whole = assert_one_quantity("english"), lexevo.montecarlo("english", "geminate", draws=1)
    assert own.violating == whole.violating
    assert f"{own.ratio:.2f}" == f"{whole.ratio:.2f}"


def test_the_attested_test_is_seeded_and_survives_pickling(write):
    language = lexevo.load_language(write())
    copy = pickle.loads(pickle.dumps(language))
    assert language.attested is language.attested
    assert copy.attested.null.tolist() == language.attested.null.tolist()


def test_speakers_start_with_the_attested_words():
    lexicon = finished(language="english", generations=0).speaker_at(0).lexicon
    words = {str(word): word.violates for word in lexicon}
    assert len(words) == len(lexicon)
    assert (words["bus stop"], words["bookcase"], words["bookshelf"]) == (True, True, False)


def test_a_compound_without_a_spelling_is_named_by_its_stems(write):
    path = write(compounds=COMPOUNDS.replace("tap pot", ""))
    assert str(finished(language=path, generations=0).speaker_at(0).lexicon[0]) == "tap pot"


def test_coinages_are_pairs_of_stems_that_belong_to_their_class():
    compounds, pattern = lexevo.read_compounds("english"), lexevo.parse_pattern("geminate")
    firsts = {each.first.spelling: each.first.segments for each in compounds}
    seconds = {each.second.spelling: each.second.segments for each in compounds}
    model = finished(language="english", concepts=500, coinages=20_000, generations=1)
    for word in model.speaker_at(0).lexicon:
        first, second = str(word).split()
        site = pattern.boundary_site(firsts[first], seconds[second])
        assert pattern.violates(site) == word.violates


def test_a_coinage_is_any_recombination_in_its_class_with_equal_chance(write):
    model = finished(language=write(), generations=0)
    coined = Counter(str(model.new_word(0, "geminate+")) for _ in range(3000))
    assert set(coined) == {"tap pot", "pan nut"}
    assert_share(coined["tap pot"] / 3000, 4 / 6, 3000)


members = st.lists(st.sampled_from("ptnsʃ"), min_size=1, max_size=2).map(" ".join)


@given(
    st.lists(st.tuples(members, members), min_size=1, max_size=12),
    st.sampled_from(["ban: p t / t n s", "*[-cont][][+cont]"]),
)
def test_recombinations_are_exactly_those_of_brute_force(sites, further):
    patterns = [lexevo.parse_pattern(text) for text in ("geminate", further)]
    compounds = lexevo.read_compounds([" + ".join(site) for site in sites])
    cuts, _ = patterns[0].boundaries(compounds, patterns[1].width)
    domain, pairs = Domain(cuts, patterns), {}
    for i, j in product(range(len(sites)), repeat=2):
        forms = compounds[i].first.segments, compounds[j].second.segments
        profile = tuple(each.violates(each.boundary_site(*forms)) for each in patterns)
        pairs.setdefault(profile, []).append((i, j))
    assume(len(pairs) > 1)
    assert set(domain.profiles) == set(pairs)
    for profile, possible in pairs.items():
        assert domain.expected(profile) == pytest.approx(len(possible) / len(sites))
        assert domain.attested[profile] == [i for i, j in possible if i == j]
        evenly = [(2 * k + 1) * 2**63 // len(possible) for k in range(len(possible))]
        assert sorted(domain.recombination(profile, bits) for bits in evenly) == possible
        assert domain.recombination(profile, 2**64 - 1) in possible


def settled(count, **settings):
    models = replicates(count, language="english", initial_rate="chance", **settings)
    ratios = trajectories(models, "observed_expected")
    assert ratios[:, 0] == pytest.approx(1, abs=0.001)
    return ratios[:, ratios.shape[1] // 2 :].mean(axis=1)


@pytest.mark.parametrize(
    "settings",
    [
        {"coinages": 12_000, "generations": 120, "collect_every": 10},
        pytest.param({"generations": 4000, "collect_every": 100}, marks=pytest.mark.slow),
    ],
)
@pytest.mark.thorough
def test_english_stays_at_chance_without_the_blind_constraints_and_falls_with_them(settings):
    control = settled(32, constraints="sensitive", **settings)
    leaking = settled(32, constraints="all", **settings)
    assert abs(control.mean() - 1) < 0.1
    error = np.hypot(standard_error(control), standard_error(leaking))
    assert leaking.mean() < control.mean() - Z * error


def test_a_ban_on_geminate_stops_leaks_to_them_through_their_own_blind_constraint(write):
    """Within morphemes only stops are never doubled, and compounds are at chance."""
    pairs = list(product("ptmn", repeat=2)) * 50
    compounds = "segments\n" + "".join(f"a {a} + {b} a\n" for a, b in pairs)
    stems = "segments\n" + "".join(f"a {a} {b} a\n" for a, b in pairs if a + b not in ("pp", "tt"))
    path = write(LISTS + GEMINATE + STOP, compounds, stems)

    def penalty(**options):
        scores = lexevo.learn(path, learner="optimum", sigma=0.1, **options).grammar.scores
        return scores["geminate&stop+"] - scores["geminate+"]

    others = [
        name for name in lexevo.load_language(path).table.constraints if "stop(+)" not in name
    ]
    assert penalty() > abs(penalty(constraints=others))


HARMONY = """Segments
s a + s a
s a + ʃ a
ʃ a + ʃ a
ʃ a t a + s a
s a s + ʃ a
t a + s a
"""


@pytest.mark.parametrize(
    ("lines", "n", "observed"),
    [
        ('[patterns]\nclash = "sibilant-harmony"', 5, 3),
        ('single = true\n[patterns]\nclash = "sibilant-harmony"', 4, 2),
        ('max_distance = 1\n[patterns]\nclash = "sibilant-harmony"', 4, 2),
        ('[patterns]\nclash = "navajo"\nleftward = "ban: s / ʃ on s ʃ"', 3, 1),
    ],
)
def test_a_pattern_on_a_tier_with_its_filters(write, lines, n, observed):
    path = write(LISTS + lines, HARMONY, "segments\ns a s\nʃ a ʃ\n")
    test = assert_one_quantity(path)
    assert (test.n, test.observed, sum(test.left_out.values())) == (n, observed, 6 - n)
    assert str(finished(language=path, generations=0).new_word(0, "other+")).count(" + ") == 1


def test_a_feature_table_and_other_columns(write, tmp_path):
    (tmp_path / "f.csv").write_text(",syllabic\nA,+\n7,-\nNA,-\n")
    path = write(
        LISTS + 'features = "f.csv"\nmembers = ["L", "R"]\n' + GEMINATE,
        "word,L,R\n007,A 7,7 A\nnull,A NA,7 A\n",
        "segments\nA 7 NA\n",
    )
    assert lexevo.load_language(path).files[-1] == tmp_path / "f.csv"
    lexicon = finished(language=path, generations=0).speaker_at(0).lexicon
    assert [(str(word), word.violates) for word in lexicon] == [("007", True), ("null", False)]


def naming(shared_data, lists):
    return "".join(
        f"{key} = '{shared_data / 'compounds' / f'{lists}_{key}.tsv'}'\n"
        for key in ("compounds", "monomorphemes")
    )


def test_the_reference_english_lists_give_their_known_chance_rates(shared_data, write):
    language = lexevo.load_language(write(naming(shared_data, "en_wordnet") + GEMINATE))
    assert language.counts.tolist() == [0, 2247, 501, 12_491 - 501]
    within = language.table.masses[0] / language.table.masses[:2].sum()
    assert (round(within, 3), round(language.chance_rate, 3)) == (0.076, 0.053)
    assert round(language.attested.ratio, 2) == 0.76


@pytest.mark.parametrize(
    ("lists", "pattern", "n", "observed", "expected"),
    [
        ("nv_wiktionary", 'single = true\n[patterns]\nclash = "sibilant-harmony"', 136, 58, 67.5),
        ("tr_apache", '[patterns]\nclash = "harmony: a ɯ o u / e i ø y"', 1050, 521, 506.2),
    ],
)
def test_real_lists_run_through_a_file_alone(
    shared_data, write, lists, pattern, n, observed, expected
):
    path = write(naming(shared_data, lists) + pattern)
    test = assert_one_quantity(path)
    assert (test.n, test.observed) == (n, observed)
    # The reference is the rounded mean of 10,000 shuffles.
    assert test.expected == pytest.approx(expected, abs=Z * test.null.std() / 100 + 0.05)
    model = finished(language=path, network="ring", speakers=4, degree=2, generations=3)
    assert np.isfinite(measured(model)["observed_expected"]).all()
    words = {str(word) for word in model.speaker_at(0).lexicon}
    listed = set(lexevo.read_compounds(model.language.files[1]).words)
    assert words & listed
    assert words - listed


def test_a_file_is_read_once_but_never_stale(write, tmp_path):
    path = write()
    first = lexevo.load_language(path)
    assert lexevo.load_language(str(path)) is first
    assert lexevo.load_language("english") is lexevo.load_language("english")

    def edit(name, old, new):
        before = (tmp_path / name).stat()
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        os.utime(tmp_path / name, ns=(before.st_atime_ns, before.st_mtime_ns))
        return lexevo.load_language(path)

    assert edit("compounds.csv", "p i t", "p i n").attested.observed == 2
    assert edit("stems.csv", "a p t", "a t t").attested.within.observed == 1
    assert edit("own.toml", "geminate =", "doubling =").table.classes[0] == "doubling"
    (tmp_path / "stems.csv").unlink()
    with pytest.raises(lexevo.InputError, match=r"Cannot read .*stems\.csv"):
        lexevo.load_language(path)


def test_paths_are_relative_to_the_file(write, tmp_path, tmp_path_factory, monkeypatch):
    write()
    other = shutil.copytree(tmp_path, tmp_path_factory.mktemp("other") / "copy")
    (other / "stems.csv").write_text("segments\na p t\n")
    for folder, sites in ((tmp_path, 3), (other, 1)):
        monkeypatch.chdir(folder.parent)
        assert lexevo.load_language(f"{folder.name}/own.toml").attested.within.n == sites
        monkeypatch.chdir(folder)
        assert lexevo.load_language("own.toml").files[2] == folder / "stems.csv"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("generations = 3", "is not a language file"),
        (LISTS, "patterns is missing"),
        (LISTS + 'patterns = "geminate"', r"Write \[patterns\]"),
        (LISTS + 'pattern = "geminate"', "Did you mean 'patterns'"),
        (LISTS + GEMINATE + "single = true", r"Move single above \[patterns\]"),
        (LISTS + GEMINATE + 'other = "geminate"', "cannot name a pattern"),
        (LISTS + GEMINATE + 'non-geminate = "geminate"', "cannot name a pattern"),
        (LISTS + GEMINATE + '"a,b" = "geminate"', "cannot name a pattern"),
        (LISTS + GEMINATE + "".join(f'p{n} = "geminate"\n' for n in range(8)), "at most 8"),
        (LISTS + '[patterns]\ng = "gemnate"', r"own\.toml: .*Did you mean 'geminate'"),
        (LISTS + '[patterns]\ng = "geminate: t"', "no compound violates g"),
        (LISTS + '[patterns]\ng = "ban: [-syl] / [-syl] on p"', "every compound violates g"),
        (LISTS + GEMINATE + 'k = "geminate: k"', "no site violates k"),
        (
            LISTS + '[patterns]\ng = "navajo"',
            "no compound in .* has a site.* In 5, a member has no",
        ),
        (LISTS + '[patterns]\ng = "harmony: i / o u"', r"no word in .*stems\.csv has a site"),
        (LISTS + GEMINATE + 'b = "turkish"', "only one of them needs its segments to touch"),
        (LISTS + GEMINATE + 'b = "ban: a / p"', "share one tier, but they differ on a"),
        (LISTS + '[patterns]\na = "turkish"\nb = "finnish"', "they differ on i"),
        (LISTS.replace("stems", "stmes") + GEMINATE, r"own\.toml: Cannot read .*stmes"),
        (LISTS.replace('"stems.csv"', '""') + GEMINATE, "Cannot read"),
    ],
)
def test_a_wrong_file_is_explained(write, text, message):
    with pytest.raises(lexevo.InputError, match=message):
        lexevo.load_language(write(text))


def test_a_wrong_list_is_named_with_its_line(write):
    with pytest.raises(lexevo.InputError, match=r"compounds\.csv, line 4: 'pan'"):
        lexevo.load_language(write(compounds=COMPOUNDS.replace("p a n", "pan")))


def test_a_tier_past_the_limit_is_refused(write, tmp_path):
    (tmp_path / "f.csv").write_text(",syllabic\n" + "".join(f"c{n},-\n" for n in range(301)))
    compounds = "segments\n" + "".join(f"c{n} + c{n}\n" for n in range(301))
    path = write(LISTS + 'features = "f.csv"\n' + GEMINATE, compounds, "segments\nc1 c2\n")
    with pytest.raises(lexevo.InputError, match="301 segments, over the limit of 300"):
        lexevo.load_language(path)


def test_masses_follow_the_sizes_of_the_lists():
    model = lexevo.SpeechCommunity(
        language="english", concepts=3000, monomorphemes=9000, learner="optimum"
    )
    masses, language = model.speaker_at(0).grammar.table.masses, model.language
    assert masses[language.compound].sum() == pytest.approx(3000 / 12_000)
    assert masses * language.compound * 4 == pytest.approx(language.chance)
