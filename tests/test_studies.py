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
    page = regenerate_studies.PAGE.read_text(encoding="utf-8")
    renewed = regenerate_studies.with_tables(page, name, "| new |\n")
    assert f"<!-- tables of {name} -->\n\n| new |\n\n<!-- end -->" in renewed
    assert re.findall(r"(?m)^[#!].*", renewed) == re.findall(r"(?m)^[#!].*", page)
    assert (ROOT / "docs" / "figures" / f"{name}.png").stat().st_size < 200_000
