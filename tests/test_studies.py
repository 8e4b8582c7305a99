"""Each scenario in quick mode, then its analysis. Claims are about the table that it prints.

Quick runs are few, so each claim is one that holds in almost every single run.
"""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import lexevo
from analysis import presenting, regenerate_studies
from scenarios import real_lists

ROOT = Path(__file__).parents[1]


@pytest.fixture
def script(tmp_path, monkeypatch, capsys):
    """Run a script as from the command line, in an empty folder, and give what it prints."""
    monkeypatch.chdir(tmp_path)

    def run(path, *arguments):
        with monkeypatch.context() as patch:
            patch.syspath_prepend((ROOT / path).parent)
            patch.setattr(sys, "argv", [path, *arguments])
            runpy.run_path(str(ROOT / path), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.fixture
def study(script):
    def run(name):
        script(f"scenarios/{name}.py", "--quick")
        printed = script(f"analysis/{name}.py")
        assert_drawn(Path("results", name, f"{name}.png"))
        return printed

    return run


def assert_drawn(path):
    with Image.open(path) as picture:
        pixels = np.asarray(picture.convert("RGB"), int)
    # Axes and text are grey, so only data are coloured.
    assert (np.ptp(pixels, axis=2) > 60).sum() > 200


def table_in(printed, keys=1, number=0):
    lines = printed.split("\n\n")[number].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return pd.DataFrame(rows, columns=header).set_index(header[:keys])


def estimate(cell):
    return float(cell.split()[0].replace("−", "-"))


def test_the_village_loses_its_geminates_unless_words_have_meaning(study):
    table = table_in(study("side_by_side"))
    assert table["Extinct"].tolist() == ["0 of 2", "2 of 2", "0 of 2"]
    assert 0.35 < estimate(table.loc["`village-with-meaning`", "Level"]) < 0.52


@pytest.mark.thorough
def test_only_a_community_without_meaning_collapses(study):
    table = table_in(study("stability"))
    assert (table == "all extinct").to_numpy().tolist() == [[False, True], [False, False]]


def test_a_frozen_grammar_is_felt_on_any_network(study):
    frozen = table_in(study("networks"), number=1).filter(like="Level").map(estimate)
    assert frozen.shape == (2, 2)
    assert (frozen < 0.4).all(axis=None)


def test_villages_without_ties_part_in_their_words(study):
    unlike = table_in(study("dialects"), keys=2)["Words that differ"].map(estimate)
    assert unlike["1", "24"] < 0.2 < 0.5 < unlike["1", "0"]


def test_disturbances_change_the_numbers_after_a_shared_past(study):
    assert len(table_in(study("demography"))) == 3
    model = lexevo.load("results/demography/histories").model
    members = model.groupby(["generation", "condition"], observed=True, sort=False)["members"].max()
    assert (members[100].tolist(), members[200].tolist()) == ([20, 2, 30], [20, 20, 30])
    before = model.query("generation == 25").groupby("replicate")["violation_rate"]
    assert before.nunique().tolist() == [1, 1]


def test_leaky_hubs_tip_the_village(study):
    table = table_in(study("minority"))
    assert table.loc["hubs", "Extinct"].startswith("2 of 2")
    # The eight highest degrees of the club sum to 81, the eight lowest to 15, and all to 156.
    assert table["Their share of link ends"].tolist() == ["0.0%", "51.9%", "9.6%"]


def test_a_learner_who_hears_little_deepens_the_bias(study):
    assert estimate(table_in(study("transmission")).loc["100", "Minus the first row's"]) < -0.2


def test_loans_lessen_the_bias_of_one_speaker(study):
    changes = table_in(study("contact"), keys=2)["Minus that with no loans"]
    assert estimate(changes["One speaker", "2000"]) > 0


def test_the_english_study_starts_unbiased_or_as_attested(study):
    starts = table_in(study("english"))["Observed/expected"].map(estimate)
    # Four generations move a run by about 0.01.
    attested = lexevo.load_language("english").attested.ratio
    assert starts["attested start"] == pytest.approx(attested, abs=0.05)
    assert starts["all constraints"] == pytest.approx(1, abs=0.05)


@pytest.mark.slow
def test_a_selective_child_keeps_a_bias_and_does_not_start_one(study):
    printed = study("learners")
    for number in (0, 1):
        child = table_in(printed, number=number).loc["selective"].map(estimate)
        assert child["Penalty, unbiased lexicon"] == child["Blind constraints, unbiased"] == 0
        assert child["Penalty, biased lexicon"] > 0.2
        assert child["Blind constraints, biased"] >= 1
    # Weights times the contrasts must give the penalty that the model itself measures.
    children = lexevo.load("results/learners/whole-children").speakers
    children = children[children["condition"] == "paper / unbiased"]
    row = pd.read_csv("results/learners/contrasts.csv", index_col=0).loc["geminate"]
    weights = (children[[f"weight_*{name}{sign}" for name in row.index]] for sign in ("(+)", "+"))
    scores = sum(each.to_numpy() for each in weights) @ row.to_numpy()
    assert scores == pytest.approx(children["penalty"].to_numpy(), abs=0.03)


@pytest.mark.slow
def test_the_sobol_study_gives_size_an_index_only_in_a_community(study):
    table = table_in(study("sobol"))
    assert table.loc["`speakers`", "One speaker, total"] == ""
    assert estimate(table.loc["`sigma`", "Community, total"]) > 0


@pytest.mark.slow
def test_the_fit_is_judged_on_the_held_out_patterns_alone(study):
    miss = table_in(study("english_fit"))["Miss"].map(estimate)
    targets = pd.read_csv("results/english_fit/targets.csv").query("held_out")
    weights = 1 / (targets["target_error"] ** 2 + 0.05**2)
    for account, predicted in {"No leak": 1, "The model": targets["predicted"]}.items():
        squares = (targets["target"] - predicted) ** 2
        assert miss[account] == pytest.approx(np.average(squares, weights=weights) ** 0.5, abs=6e-4)


@pytest.mark.slow
def test_a_shorter_list_of_compounds_is_predicted_to_leak_more(script, shared_data):
    script("scenarios/english_fit.py", "--quick")
    script("scenarios/other_languages.py", "--quick", "--lists", str(shared_data / "survey"))
    sizes = table_in(script("analysis/other_languages.py"), keys=2, number=2)["Predicted slope"]
    assert estimate(sizes["0.25", "1"]) > estimate(sizes["1", "1"]) > 0
    assert_drawn("results/other_languages/other_languages.png")


def test_other_languages_need_the_fit_to_english(script):
    with pytest.raises(SystemExit, match="english_fit"):
        script("scenarios/other_languages.py", "--quick")


def test_one_slope_keeps_each_members_frequency():
    pairs = pd.MultiIndex.from_product([["a", "b"], ["x", "y"]])
    violations = pd.DataFrame({"ax": [1, 0, 0, 0], "any-a": [1, 1, 0, 0]}, pairs)
    ratios = real_lists.ratios_by_slope(violations, pd.Series({"ax": 10.0, "any-a": 5.0}))
    # With even margins, the cell's odds against its neighbour are the root of the odds ratio.
    odds = np.exp(-10 * ratios.index.to_numpy() / 2)
    assert ratios["observed_expected_ax"].to_numpy() == pytest.approx(2 * odds / (1 + odds), 1e-4)
    assert ratios["observed_expected_any-a"].to_numpy() == pytest.approx(1, 1e-4)


def test_a_level_is_the_mean_of_a_runs_own_second_half():
    rates = {0: [0.5, 0.5, 0.4, 0.3, 0.2], 1: [0.5] * 4 + [0.1, 0.2, 0.2, 0.3, 0.3]}
    model = pd.DataFrame(
        {"run": run, "generation": at, "violation_rate": rate, "observed_expected": 2 * rate}
        for run, series in rates.items()
        for at, rate in enumerate(series)
    )
    runs = presenting.levels(model, [])
    assert runs["violation_rate"].tolist() == pytest.approx([0.3, 0.22])
    assert runs["trend"].tolist() == pytest.approx([-0.1, 0.1])


def test_a_scenario_replaces_other_results_only_when_asked(script):
    lexevo.run(generations=1, seed=2, out="taken/alone", report=False)
    with pytest.raises(lexevo.InputError, match="--overwrite"):
        script("scenarios/transmission.py", "--quick", "--out", "taken")
    script("scenarios/transmission.py", "--quick", "--out", "taken", "--overwrite")
    assert len(lexevo.load("taken/alone").runs) == 4


def test_an_analysis_without_results_says_so(script, capsys):
    with pytest.raises(SystemExit, match="2"):
        script("analysis/stability.py", "nowhere")
    assert "nowhere" in capsys.readouterr().err


@pytest.mark.parametrize("name", regenerate_studies.STUDIES)
def test_the_manual_has_a_place_for_each_table_and_a_small_figure(name):
    page = regenerate_studies.page_of(name).read_text(encoding="utf-8")
    renewed = regenerate_studies.with_tables(page, name, "| new |\n")
    assert f"<!-- tables of {name} -->\n\n| new |\n\n<!-- end -->" in renewed
    assert re.findall(r"(?m)^[#!].*", renewed) == re.findall(r"(?m)^[#!].*", page)
    assert (ROOT / "docs" / "figures" / f"{name}.png").stat().st_size < 200_000
