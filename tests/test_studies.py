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
from analysis import regenerate_studies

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


def first_table(printed, keys=1):
    lines = printed.split("\n\n")[0].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return pd.DataFrame(rows, columns=header).set_index(header[:keys])


def estimate(cell):
    return float(cell.split()[0].replace("−", "-"))


def test_the_village_loses_the_geminates_that_one_speaker_keeps(script):
    script("scenarios/martin2011.py", "--quick", "--out", "one")
    script("scenarios/village.py", "--quick", "--out", "many")
    table = first_table(script("analysis/side_by_side.py", "one", "many", "--out", "figures"))
    # One run's standard deviation is 0.04, so the mean of four has 0.02.
    assert estimate(table.loc["`martin2011`", "Last rate"]) == pytest.approx(0.38, abs=0.08)
    assert table.loc["`village`", "Extinct / fixed / censored"] == "2 / 0 / 0"
    assert_drawn("figures/side_by_side.png")


def test_selection_in_encounters_needs_company_to_matter(study):
    table = first_table(study("size"))
    assert table.loc["1", "N = 4"].endswith("2 extinct")
    for mild in (*table["N = 1"], table.loc["0", "N = 4"]):
        assert 0.3 < estimate(mild) < 0.52


def test_a_ring_is_slower_than_a_random_graph(study):
    table = first_table(study("topology"))
    times = table["link"].map(estimate)
    assert times["ring"] > times["random-regular"]
    assert times["karate − rewired"] == pytest.approx(times["karate"] - times["karate rewired"])
    assert table.loc["random-regular", "Extinct / fixed / censored"] == "2 / 0 / 0"


def test_dialects_survive_few_links_and_not_many(study):
    table = first_table(study("dialects"))
    apart = table.filter(like="still apart").map(estimate)
    assert apart.to_numpy().tolist() == [[2, 2], [0, 0]]
    assert table["Links between"].tolist() == ["5", "48"]


def test_leaky_hubs_tip_the_village(study):
    table = first_table(study("minority"))
    assert table.loc["hubs", "Extinct"].startswith("3 of 3")
    # The eight highest degrees of the club sum to 81, the eight lowest to 15, and all to 156.
    assert table["Their share of link ends"].tolist() == ["0.0%", "51.9%", "9.6%"]


def test_a_bottleneck_deepens_the_leak_and_teachers_slow_it(study):
    table = first_table(study("transmission"))
    assert estimate(table.loc["bottleneck 100", "One speaker: rate less the defaults'"]) < -0.2
    delays = table["Village: time less the defaults'"]
    assert estimate(delays["bottleneck 100"]) < 0 < estimate(delays["teachers neighbors"])


def test_loans_undo_the_bias_of_one_speaker_and_not_of_the_village(study):
    late = first_table(study("contact"), keys=2)["Late rate"].map(estimate)
    assert late["One speaker", "2000"] > late["One speaker", "0"]
    assert late["Village", "2000"] < 0.025


def test_the_english_study_starts_unbiased_or_as_attested(study):
    printed = study("english")
    assert "| attested start | 11903 | 5008 | all |" in printed
    first = lexevo.load("results/english").model.query("generation == 0")
    starts = first.groupby("condition")["observed_expected"].mean()
    assert starts["attested start"] == pytest.approx(lexevo.load_language("english").attested.ratio)
    assert starts["community"] == pytest.approx(1, abs=1 / 632)  # One word in those expected.


def test_a_scenario_replaces_other_results_only_when_asked(script):
    lexevo.run(generations=1, seed=2, out="taken", report=False)
    with pytest.raises(lexevo.InputError, match="--overwrite"):
        script("scenarios/martin2011.py", "--quick", "--out", "taken")
    script("scenarios/martin2011.py", "--quick", "--out", "taken", "--overwrite")
    assert len(lexevo.load("taken").runs) == 4


def test_an_analysis_without_results_says_so(script, capsys):
    with pytest.raises(SystemExit, match="2"):
        script("analysis/size.py", "nowhere")
    assert "nowhere" in capsys.readouterr().err


@pytest.mark.parametrize("name", regenerate_studies.SCENARIOS)
def test_the_manual_has_a_place_for_each_table_and_a_small_figure(name):
    page = regenerate_studies.PAGE.read_text(encoding="utf-8")
    renewed = regenerate_studies.with_tables(page, name, "| new |\n")
    assert f"<!-- tables of {name} -->\n\n| new |\n\n<!-- end -->" in renewed
    assert re.findall(r"(?m)^[#!].*", renewed) == re.findall(r"(?m)^[#!].*", page)
    assert (ROOT / "docs" / "figures" / f"{name}.png").stat().st_size < 200_000
