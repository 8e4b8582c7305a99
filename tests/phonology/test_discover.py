import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import lexevo
from analysis import build_survey_lists, leak_calibration, leak_survey
from lexevo import Constraint, InputError, discover
from lexevo.phonotactics.leaks.samples import Sample
from lexevo.phonotactics.leaks.slope import Penalties, fit_slope
from tests.sampling import assert_mean, assert_share

GEMINATES = {"*[-syl][=1]": 3.0}


@pytest.fixture(scope="module")
def leaky():
    return leak_calibration.invent(np.random.default_rng(1), 0.3)


def regression(cells, effects):
    """The slope and its error from a Poisson regression with these categorical effects."""
    design = pd.get_dummies(cells[effects].astype(str), drop_first=True, dtype=float)
    design = design.assign(constant=1.0, s=-cells["s"])
    fit = sm.GLM(cells["count"], design, sm.families.Poisson()).fit(tol=1e-9)
    return fit.params["s"], fit.bse["s"]


def cells_of(penalty):
    counts = np.zeros(penalty.table.shape)
    np.add.at(counts, (penalty.left, penalty.right), 1)
    included = np.ones(counts.shape, bool) if penalty.included is None else penalty.included
    counts *= included
    x, y = np.nonzero(included & np.outer(counts.any(axis=1), counts.any(axis=0)))
    return pd.DataFrame({"x": x, "y": y, "count": counts[x, y], "s": penalty.table[x, y]})


@pytest.mark.parametrize("truth", [-0.5, 0, 0.1, 1])
@pytest.mark.parametrize("diagonal", [True, False])
def test_the_slope_is_that_of_a_poisson_regression(truth, diagonal):
    rng = np.random.default_rng(1)
    table = rng.exponential(1, (7, 9))
    mass = np.outer(rng.dirichlet([2] * 7), rng.dirichlet([2] * 9)) * np.exp(-truth * table)
    left, right = np.divmod(rng.choice(63, 900, p=mass.ravel() / mass.sum()), 9)
    penalty = Penalties(left, right, table, None if diagonal else np.eye(7, 9) == 0)
    ours, (slope, error) = (
        fit_slope(penalty, Sample.of(np.arange(900))),
        regression(cells_of(penalty), ["x", "y"]),
    )
    assert ours.estimate == pytest.approx(slope, abs=1e-3 * error)
    assert ours.standard_error == pytest.approx(error, rel=1e-4)


def test_the_slope_keeps_the_margins_of_each_stratum():
    rng = np.random.default_rng(1)
    table, stratum = rng.exponential(1, (5, 5)), np.arange(600) % 2
    left, right = np.minimum(rng.geometric(0.3, (2, 600)) - 1, 4)
    left = np.where(stratum, left, 4 - left)
    parts = [cells_of(Penalties(left[k::2], right[k::2], table)) for k in (0, 1)]
    # The first column is shared, because each stratum's row effects already set its level.
    second = parts[1].assign(x=parts[1].x + 9, y=parts[1].y * 9)
    cells = pd.concat([parts[0], second])
    ours = fit_slope(Penalties(left, right, table), Sample(*[np.arange(600)] * 2, stratum))
    theirs = regression(cells.reset_index(), ["x", "y"])
    assert (ours.estimate, ours.standard_error) == pytest.approx(theirs, abs=1e-4)


def test_repeating_every_word_does_not_narrow_the_interval(leaky):
    compounds, stems, grammar = leaky
    once, often = (
        discover(pd.concat([compounds] * times), stems, grammar=grammar, draws=99).fit
        for times in (1, 9)
    )
    assert often.standard_error == pytest.approx(once.standard_error / 3, rel=1e-3)
    assert often.robust_error == pytest.approx(once.robust_error, rel=0.2)


@pytest.mark.parametrize(
    ("name", "pairs", "figures"),
    [
        ("en_wordnet", 12_491, ["0.0337", "0.0061", "0.0236", "0.0066"]),
        ("fi_omorfi", 13_744, ["0.0296", "0.0084", "0.0272", "0.0097"]),
        ("tr_apache", 568, ["0.041", "0.043", "0.035", "0.044"]),
    ],
)
def test_known_slopes_under_a_simple_penalty(shared_data, name, pairs, figures):
    pattern, folder = lexevo.parse_pattern("geminate"), shared_data / "compounds"
    cuts, reasons = pattern.boundaries(lexevo.read_compounds(folder / f"{name}_compounds.tsv"))
    across = cuts.select(np.array([why is None for why in reasons]))
    within = pattern.cuts_within(lexevo.read_monomorphemes(folder / f"{name}_monomorphemes.tsv"))
    symbols = sorted({half[0] for c in (across, within) for half in (*c.lefts, *c.rights)})
    inside, boundary = (
        [np.array([symbols.index(half[0]) for half in halves])[index] for halves, index in sides]
        for sides in (((c.lefts, c.left), (c.rights, c.right)) for c in (within, across))
    )
    seen = np.zeros((len(symbols),) * 2)
    np.add.at(seen, tuple(inside), 1)
    table = -np.log((seen + 0.5) / (np.outer(seen.sum(1), seen.sum(0)) / seen.sum() + 0.5))
    found = []
    for included in (None, np.eye(len(symbols)) == 0):
        penalty = Penalties(*boundary, table, included)
        fit = fit_slope(penalty, Sample.of(np.arange(pairs)))
        found += [fit.estimate, fit.standard_error]
        assert found[-2:] == pytest.approx(regression(cells_of(penalty), ["x", "y"]), abs=1e-5)
    assert len(across) == pairs
    assert [f"{value:.{len(figures[0]) - 2}f}" for value in found] == figures


def test_a_planted_leak_is_found_with_its_counts(leaky):
    compounds, stems, grammar = leaky
    extra = {"*[+nas]": 1, "*[+wb][-syl]": 1, "*[-syl][+mb][=1]": 1, "*{b}{d}": 1}
    result = discover(compounds, stems, grammar=grammar | extra, draws=999, seed=1)
    assert abs(result.slope - 0.3) < 4 * result.fit.robust_error
    assert (result.p, set(result.untested)) == (0.001, set(extra))
    geminates = next(each for each in result.leaks if "=1" in each.constraint.notation)
    alone = lexevo.montecarlo(compounds, "*[-syl][=1]", monomorphemes=stems, draws=1)
    for ours, theirs in ((geminates.boundary, alone), (geminates.within, alone.within)):
        assert (ours.observed, ours.expected) == (theirs.observed, theirs.expected)
    assert set(geminates.examples) <= set(alone.violating)
    assert all(each.p_adjusted >= each.boundary.p_lower for each in result.constraints)
    again = discover(compounds, stems, grammar=grammar | extra, draws=999, seed=1)
    assert again.to_frame()["p_adjusted"].tolist() == result.to_frame()["p_adjusted"].tolist()


def test_a_deficit_without_a_restriction_in_stems_is_no_leak(leaky):
    stems = [f"{v} {c}ː {v}" for v in "aiou" for c in "ptksmnl"] + ["a p t a"]
    result = discover(leaky[0], stems, grammar=GEMINATES, draws=999, seed=1)
    assert [(c.verdict, c.within.observed) for c in result.constraints] == [
        ("at the boundary only", 28)
    ]
    kept = discover(leaky[0], stems, grammar=GEMINATES, keep_long=True, draws=99)
    assert kept.constraints[0].within.observed == 0


def test_a_member_without_a_segment_on_the_tier_makes_no_cut():
    compounds = ["s a + ʃ a", "ʃ a + s a", "s a + t a", "t a + t a"] * 6
    grammar = {Constraint(text, "{s ʃ}"): 1 for text in ("*{s}{ʃ}", "*{s}[+wb]")}
    result = discover(compounds, ["s a s"], grammar=grammar, draws=99)
    assert [(c.boundary.observed, c.boundary.expected) for c in result.constraints] == [(6, 3)]


def test_a_ban_without_exceptions_has_no_finite_slope():
    compounds = [f"{v} {a} + {b} {v}" for v in "aiou" for a in "ptks" for b in "ptks" if a != b]
    result = discover(compounds, ["a p t a"], grammar=GEMINATES, draws=999, seed=1)
    assert (result.slope, result.slope_high, result.p) == (np.inf, np.inf, 0.001)
    assert 0 < result.slope_low < 1
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["slope"] is None


def test_lists_that_cannot_show_anything_say_so(leaky):
    compounds, stems, grammar = leaky
    foreign = lexevo.read_grammar(GEMINATES, features="arpabet")
    for arguments, options, message in (
        ((compounds,), {}, "needs a list of monomorphemes"),
        ((compounds[:19], stems), {}, "too small to show anything"),
        ((compounds, stems[:10]), {}, "too small to induce"),
        ((["a t + t a"] * 30, stems), {"grammar": grammar}, "Nothing can be tested"),
        ((compounds, ["K AE T"]), {"grammar": grammar}, "Transcribe both alike"),
        ((compounds, stems), {"draws": 10}, "too few"),
        ((compounds.assign(n=2), stems), {"weights": "n"}, "counts each word once"),
        ((compounds, stems), {"grammar": foreign}, "grammar has the features"),
    ):
        with pytest.raises(InputError, match=message):
            discover(*arguments, **options)
    few = discover(["a t + k a", "a k + t a"] + ["a + a"] * 20, stems, grammar=GEMINATES, seed=1)
    assert "too small to show a deficit for any" in few.notes[0]
    assert (few.slope, "No overall leak was found" in repr(few)) == (np.inf, True)


def test_too_few_monomorphemes_are_not_taken_for_unrestricted_ones(leaky):
    few, enough = (
        discover(leaky[0], stems, grammar=GEMINATES, draws=99, seed=1)
        for stems in (leaky[1][:3], [f"{v} {c} {c} {v}" for v in "aiou" for c in "ptksmnl"] * 9)
    )
    assert [each.constraints[0].verdict for each in (few, enough)] == ["at the boundary only"] * 2
    assert ["These may be leaks" in repr(each) for each in (few, enough)] == [True, False]


@pytest.mark.filterwarnings("ignore:.*Left out")
def test_monomorphemes_that_were_left_out_are_counted(leaky):
    result = discover(leaky[0], [*leaky[1], "k $"], grammar=GEMINATES, draws=99, skip_unknown=True)
    assert result.left_out == {"a symbol is unknown (monomorphemes)": 1}


def test_a_negative_weight_predicts_an_excess(leaky):
    result = discover(*leaky[:2], grammar={"*[-syl][=1]": -3.0}, draws=99, seed=1)
    assert (result.constraints[0].verdict, result.slope < 0) == ("contrary", True)


@pytest.mark.thorough
def test_the_command_induces_reports_and_harms_no_file(leaky, tmp_path):
    compounds, stems, _ = leaky
    compounds.assign(word="=<b>" + compounds.index.astype(str)).to_csv(
        tmp_path / "c.csv", index=False
    )
    (tmp_path / "m.txt").write_text("\n".join(stems))
    options = ["c.csv", "--monomorphemes", "m.txt", "--max-constraints", "15", "--seed", "1"]
    call = [sys.executable, "-m", "lexevo", "discover", *options, "--json"]
    printed = json.loads(subprocess.run(call, capture_output=True, cwd=tmp_path, check=True).stdout)
    assert 0 < printed["slope_low"] < printed["slope"] < printed["slope_high"]
    assert {"constraint", "observed", "expected", "p_adjusted"} <= printed["constraints"][0].keys()
    folder = tmp_path / "results" / "discover"
    assert "=&lt;b&gt;" in (folder / "report.html").read_text(encoding="utf-8")
    assert pd.read_csv(folder / "constraints.csv")["examples"][0].startswith("'=")

    again = discover(tmp_path / "c.csv", stems, grammar=folder / "grammar.tsv", seed=1)
    assert (again.slope, again.p) == pytest.approx((printed["slope"], printed["p"]))
    with pytest.raises(InputError, match="holds a report already"):
        lexevo.save_discovery(again, folder)
    lexevo.save_discovery(again, folder, overwrite=True)
    (folder / "grammar.tsv").write_text("mine")
    with pytest.raises(InputError, match="has been changed"):
        lexevo.save_discovery(again, folder, overwrite=True)
    assert (folder / "grammar.tsv").read_text() == "mine"


def test_compounds_are_split_by_their_etymologies():
    etymologies = {
        "Arbeitstag": [{"Tag": "deu"}, {"Arbeit": "deu"}],
        "Arbeit": [{"arebeit": "gmh"}],
        "Arbeiter": [{"Arbeit": "deu"}, {"-er": "deu"}],
        "Bauarbeiter": [{"Bau": "deu"}, {"Arbeiter": "deu"}],
    }
    compounds, simple = build_survey_lists.split(etymologies, "deu", ["", "s"])
    assert compounds[["first", "second"]].to_numpy().tolist() == [
        ["arbeits", "tag"],
        ["bau", "arbeiter"],
    ]
    assert simple["word"].tolist() == ["arbeit", "bau", "tag"]


@pytest.mark.slow
def test_the_survey_reports_each_list_or_why_it_cannot(leaky, tmp_path):
    for name, size in (("xx", 2000), ("yy", 15)):
        leaky[0][:size].to_csv(tmp_path / f"{name}_compounds.tsv", sep="\t", index=False)
        (tmp_path / f"{name}_monomorphemes.tsv").write_text("\n".join(leaky[1]))
    text, _ = leak_survey.survey([tmp_path], tmp_path / "out")
    assert "agrees" in text
    assert "Left out yy" in text
    assert (tmp_path / "out" / "xx" / "report.html").exists()


@pytest.mark.slow
@pytest.mark.parametrize("induced", [False, True])
def test_languages_without_a_leak_seldom_have_one_declared(induced):
    declared = sum(leak_calibration.false_discoveries(200, induced=induced))
    assert 0 < declared <= stats.binom.ppf(0.999, 200, 0.05)


@pytest.mark.slow
@pytest.mark.parametrize("slope", [0.05, 0.3])
def test_the_interval_covers_a_planted_slope(slope):
    estimates, covered = leak_calibration.planted_slopes(200, slope)
    assert_mean(estimates, slope)
    assert_share(covered.mean(), 0.95, 200)
