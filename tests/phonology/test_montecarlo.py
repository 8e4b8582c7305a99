import json
import subprocess
import sys
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import lexevo
from lexevo import InputError, montecarlo
from lexevo.phonology.sites import Site
from lexevo.phonotactics.leaks.shuffling import draw_matches

DRAWS = 10_000
FALSE_ALARM = 1e-6


def frame(firsts, seconds, **columns):
    return pd.DataFrame({"first": list(firsts), "second": list(seconds), **columns})


def assert_drawn_from(null, values, chances):
    """The Dvoretzky-Kiefer-Wolfowitz bound on the distance between the distribution functions."""
    assert set(null) <= set(values)
    observed = np.searchsorted(np.sort(null), values, side="right") / null.size
    bound = np.sqrt(np.log(2 / FALSE_ALARM) / (2 * null.size))
    assert np.abs(observed - np.cumsum(chances)).max() < bound


@given(
    st.lists(st.tuples(*[st.sampled_from("ptksnao")] * 2), min_size=2, max_size=6),
    st.sampled_from(
        ["geminate", "geminate: p t", "harmony: p t / k s / n a o", "ban: p t k / s n a"]
    ),
)
def test_the_null_agrees_with_full_enumeration(pairs, text):
    pairs = [*pairs, ("p", "p") if text.startswith("geminate") else ("p", "s")]
    compounds = lexevo.read_compounds(frame(*zip(*pairs, strict=True)))
    pattern = lexevo.parse_pattern(text)
    sites = [
        [pattern.boundary_site(a.first.segments, b.second.segments) for b in compounds]
        for a in compounds
    ]
    bad = np.array([[isinstance(s, Site) and pattern.violates(s) for s in row] for row in sites])
    rows = np.arange(len(pairs))
    counts = bad[rows, np.array(list(permutations(rows)))].sum(axis=1)
    values, frequencies = np.unique(counts, return_counts=True)

    result = montecarlo(compounds, pattern, draws=30_000, seed=1)
    assert result.observed == bad.trace() == len(result.violating)
    assert result.expected == pytest.approx(counts.mean())
    assert_drawn_from(result.null, values, frequencies / counts.size)


def test_two_class_harmony_follows_the_hypergeometric_law():
    firsts, seconds = "s" * 60 + "ʃ" * 37, "ʃ" * 20 + "s" * 55 + "ʃ" * 22
    result = montecarlo(frame(firsts, seconds), "sibilant-harmony", draws=200_000, seed=1)
    both_anterior = np.arange(55, 17, -1)
    disagreeing = 60 + 55 - 2 * both_anterior
    chances = stats.hypergeom.pmf(both_anterior, 97, 60, 55)
    assert_drawn_from(result.null, disagreeing, chances)
    assert (result.observed, result.expected) == (35, pytest.approx(disagreeing @ chances))
    quantiles = disagreeing[np.searchsorted(np.cumsum(chances), [0.025, 0.975])]
    assert [result.low, result.high] == list(quantiles)


def test_many_kinds_agree_with_shuffling_the_words():
    rng = np.random.default_rng(1)
    firsts, seconds = (rng.choice(21, 300, p=rng.dirichlet(np.ones(21))) for _ in range(2))
    counts = [np.bincount(side, minlength=21)[1:] for side in (firsts, seconds)]  # 0 is inert.
    shuffled = rng.permuted(np.tile(seconds.astype(np.int8), (40_000, 1)), axis=1)
    plain = ((shuffled == firsts) & (firsts > 0)).sum(axis=1)
    assert stats.ks_2samp(draw_matches(*counts, 300, 40_000, rng), plain).pvalue > 1e-4


@pytest.mark.parametrize("lists", [400, pytest.param(4_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("pattern", ["geminate", "harmony: p t / k s"])
def test_shuffled_lists_are_significant_at_most_one_time_in_twenty(pattern, lists):
    rng = np.random.default_rng(1)
    firsts, seconds = rng.choice(list("ptksa"), (2, 300))
    significant = np.zeros(2)
    for seed in range(lists):
        shuffled = frame(firsts, rng.permutation(seconds))
        result = montecarlo(shuffled, pattern, draws=499, seed=seed)
        significant += [result.p_lower < 0.05, result.p_upper < 0.05]
    assert significant.max() <= stats.binom.ppf(0.999, lists, 0.05)
    assert significant.min() > 0


def test_groups_are_shuffled_separately_and_the_left_out_are_counted():
    compounds = frame(
        ["s a", "ʃ a", "s a", "t a", "s a s"], ["ʃ a", "s a", "s a", "s a", "s a"],
        kind=["x", "x", "<y>\x1b", "", "x"],
    )  # fmt: skip
    within = pd.DataFrame({"segments": ["s a s", "ʃ a ʒ", "t a"]})
    result = montecarlo(compounds, "navajo", by="kind", monomorphemes=within, seed=1)
    assert (result.n, result.observed, result.violating) == (3, 2, ["s a + ʃ a", "ʃ a + s a"])
    assert list(result.left_out.values()) == [1, 1]
    assert {label: (g.n, g.expected, g.ratio) for label, g in result.groups.items()} == {
        "": (0, 0, None),
        "<y>\x1b": (1, 0, None),
        "x": (2, 1, 2),
    }
    assert (result.within.n, result.within.observed, result.within.expected) == (2, 0, 1)
    assert "\x1b" not in repr(result)
    assert "<y>" not in result._repr_html_()
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["groups"]["x"]["n"] == 2
    assert list(result.to_frame()["n"]) == [3, 0, 1, 2, 2]


def test_the_reported_seed_repeats_a_result_whatever_the_row_order():
    compounds = frame("ptkkpta", "kkptpta", kind=list("xxxyyyy"))
    for by in (None, "kind"):
        first = montecarlo(compounds, "geminate", by=by)
        again = montecarlo(compounds[::-1], "geminate", by=by, seed=first.seed)
        assert np.array_equal(first.null, again.null)


def test_a_users_feature_table(tmp_path):
    table = tmp_path / "features.csv"
    table.write_text(",syllabic,ATR\nI,+,-\ni,+,+\nsh,-,0\n")
    compounds = frame(["sh I sh", "i"], ["sh i", "i sh"])
    assert montecarlo(compounds, "harmony: [+ATR] / [-ATR]", features=table).observed == 1
    assert montecarlo(compounds, "geminate", features=table).observed == 1


@pytest.mark.parametrize(
    ("pattern", "options", "message"),
    [
        ("geminate", {}, "No compound in DataFrame could violate"),
        ("harmony: p t / a", {}, "could violate.* In 1, a member has no segment on the tier"),
        ("geminate", {"by": "spelling"}, "Unknown column of DataFrame 'spelling'"),
        ("geminate", {"draws": 0}, "draws must be"),
        ("geminate", {"draws": 10**12}, "over the limit"),
        ("geminate", {"seed": -1}, "seed must be"),
    ],
)
def test_refusals(pattern, options, message):
    with pytest.raises(InputError, match=message):
        montecarlo(frame("pp", "tk"), pattern, **options)


def command(*arguments):
    call = [sys.executable, "-X", "importtime", "-m", "lexevo", "montecarlo", *arguments]
    return subprocess.run(call, capture_output=True, text=True)


def test_the_command_tests_english_without_heavy_libraries():
    done = command("english", "--pattern", "geminate", "--by", "spelling", "--json", "--list")
    result = json.loads(done.stdout)
    assert result["n"] == sum(group["n"] for group in result["groups"].values())
    assert result["within"]["observed"] == 0 < result["observed"] < result["low"]
    assert "bus stop" in result["violating"]
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"pandas", "scipy.stats", "numba", "mesa", "matplotlib", "panphon"}


def test_the_command_refuses_wrong_input():
    done = command("english", "--pattern", "geminate: ʔ")
    assert (done.returncode, done.stdout) == (2, "")
    assert "could violate" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("name", "pattern", "options", "group", "counts", "figures"),
    [
        ("en_wordnet", "geminate", {}, None, (18236, 501), (661.01, 614, 710, 0.0001)),
        ("en_wordnet", "geminate", {}, "solid", (3257, 35), (110.3, 91, 131, 0.0001)),
        ("en_wordnet", "geminate", {}, "hyphen", (478, 20), (17.5, 10, 25, 0.78)),
        ("en_wordnet", "geminate", {}, "space", (14501, 446), (524.9, 483, 568, 0.0004)),
        ("nv_wiktionary", "sibilant-harmony", {"single": True}, None,
         (136, 58), (67.5, 56, 78, 0.07)),
        ("tr_apache", "harmony: a ɯ o u / e i ø y", {}, None, (1050, 521), (506.2, 475, 537, 0.84)),
        ("tr_apache", "turkish", {}, None, (1050, 521), (506.2, 475, 537, 0.84)),
        ("fi_omorfi", "harmony: a o u / æ ø y", {}, None,
         (46657, 14503), (14739, 14605, 14873, 2e-4)),
        ("fi_omorfi", "geminate", {}, None, (55501, 792), (880.27, 828, 933, 0.0005)),
    ],
)  # fmt: skip
def test_known_answers(shared_data, name, pattern, options, group, counts, figures):
    path = shared_data / f"compounds/{name}_compounds.tsv"
    result = montecarlo(path, pattern, by=group and "spelling", seed=1, **options)
    test = result.groups[group] if group else result
    assert (test.n, test.observed) == counts
    # Four standard errors of a difference between two runs, plus the references' rounding.
    expected, low, high, p = figures
    error, spread = 4 * np.sqrt(2 / DRAWS), test.null.std()
    step = np.diff(np.unique(test.null)).min()
    quantile_error = error * spread * np.sqrt(0.025 * 0.975) / stats.norm.pdf(1.96) + step
    assert test.expected == pytest.approx(expected, abs=error * spread + 0.05)
    assert (test.low, test.high) == pytest.approx((low, high), abs=quantile_error)
    assert test.p_lower == pytest.approx(p, abs=error * np.sqrt(p * (1 - p)) + 0.005 * (p > 0.01))


def test_the_adjacent_navajo_row_depends_on_one_kind_of_onset(shared_data):
    words = pd.read_csv(shared_data / "compounds/nv_wiktionary_compounds.tsv", sep="\t")
    result = montecarlo(words, "navajo", seed=1)
    assert (result.n, result.observed) == (46, 16)
    words["second_segments"] = words["second_segments"].str.replace(
        r" (t[sʃ]ʰ x)", r" . \1", regex=True
    )
    result = montecarlo(words, "navajo", seed=1)
    assert (result.n, result.observed, round(result.expected, 1)) == (43, 14, 19.6)


def test_sites_in_the_reference_english_lists(shared_data):
    pattern, folder = lexevo.parse_pattern("geminate"), shared_data / "compounds"
    compounds = lexevo.read_compounds(folder / "en_wordnet_compounds.tsv")
    found = [pattern.boundary_site(c.first.segments, c.second.segments) for c in compounds]
    across = [site for site in found if isinstance(site, Site)]
    words = lexevo.read_monomorphemes(folder / "en_wordnet_monomorphemes.tsv")
    within = [site for word in words for site in pattern.sites_within(word.segments)]
    assert (len(across), sum(map(pattern.violates, across))) == (12_491, 501)
    assert (len(within), sum(map(pattern.violates, within))) == (2_247, 0)
