import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from typer.testing import CliRunner

import lexevo
from lexevo.cli.main import app
from lexevo.experiments.replication import compounds, evolution, learning
from lexevo.experiments.replication.claims import Verdict, below, deficit, same_ratio, same_value
from lexevo.phonotactics.leaks.results import Comparison

REPLICATES, INCONCLUSIVE, FAILS = Verdict


def shuffled(observed, expected):
    return Comparison(9_999, observed, expected, np.random.default_rng(1).poisson(expected, 9_999))


@pytest.mark.parametrize("paper_runs", [1, 100])
def test_a_faithful_copy_fails_one_check_in_a_hundred(paper_runs):
    rng, trials = np.random.default_rng(1), 3_000
    failed = sum(
        same_value("", rng.normal() / paper_runs**0.5, rng.normal(size=10), paper_runs=paper_runs)[
            -1
        ]
        == FAILS
        for _ in range(trials)
    )
    low, high = stats.binom(trials, 0.01).interval(0.999)
    assert low <= failed <= high


@given(st.floats(-9, 9), st.floats(0.001, 1))
def test_a_value_is_judged_by_the_scatter_of_the_runs(middle, spread):
    runs = middle + spread * np.array([-1.0, 1] * 5)
    assert same_value("", middle + 3 * spread, runs, paper_runs=1).verdict == REPLICATES
    assert same_value("", middle + 3 * spread, runs, paper_runs=100).verdict == FAILS
    verdicts = [below("", middle + shift * spread, runs).verdict for shift in (2, 0, -2)]
    assert verdicts == [REPLICATES, INCONCLUSIVE, FAILS]


@pytest.mark.parametrize(
    ("observed", "expected", "if_found", "if_not"),
    [
        (70, 100, REPLICATES, FAILS),
        (9, 10, INCONCLUSIVE, INCONCLUSIVE),
        (990, 1000, FAILS, REPLICATES),
    ],
)
def test_a_small_list_leaves_a_deficit_open(observed, expected, if_found, if_not):
    test = shuffled(observed, expected)
    assert deficit("", "", test, ratio=0.7).verdict == if_found
    assert deficit("", "", test, ratio=0.7, found=False).verdict == if_not


def test_ratios_are_compared_within_counting_error():
    assert same_ratio("", 100, 200, shuffled(550, 1000)).verdict == REPLICATES
    assert same_ratio("", 100, 200, shuffled(900, 1000)).verdict == FAILS


def test_the_collapse_needs_every_run_to_lose_its_geminates():
    ends = ([0, 0], [0, 0.1], [0, 1])
    verdicts = [evolution.check_collapse(np.c_[[0.5, 0.5], end])[0].verdict for end in ends]
    assert verdicts == [REPLICATES, INCONCLUSIVE, FAILS]


def test_a_wrong_table_is_caught():
    printed = learning.TABLES["Table 6"]
    claims = learning.check_table(printed._replace(weights={"*pp": 4.44}), seed=1)
    assert (claims[0].claim, claims[0].verdict) == ("Weight of *pp", FAILS)


def test_open_lists_confirm_neither_navajo_nor_turkish(shared_data):
    folder = shared_data / "compounds"
    navajo = lexevo.montecarlo(folder / "nv_wiktionary_compounds.tsv", "navajo", seed=1)
    turkish = lexevo.montecarlo(folder / "tr_apache_compounds.tsv", "turkish", seed=1)
    assert compounds.check_navajo(navajo)[0].verdict == INCONCLUSIVE
    assert compounds.check_turkish(turkish)[0].verdict == FAILS


@pytest.mark.thorough
def test_the_command_writes_the_report_and_every_figure(tmp_path, monkeypatch):
    for name, length in {"FIGURE": 20, "LONG": 40, "COLLAPSE": 20}.items():
        monkeypatch.setattr(evolution, f"{name}_LENGTH", length)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "<b>.csv").write_text("segments\n" + "s a + s a\nʃ a + ʃ a\n" * 20, "utf-8")
    folder = tmp_path / "results" / "replication-2"
    (tmp_path / "results" / "replication").mkdir(parents=True)
    done = CliRunner().invoke(app, ["reproduce", "--navajo", "<b>.csv"], catch_exceptions=False)

    claims = pd.read_csv(folder / "claims.csv", dtype=str).set_index("part")
    assert claims.loc["Figures 1 and 2", "ours"] == "0 of 40, expected 20.0"
    assert claims.loc["Figures 1 and 2", "verdict"] == "replicates"
    # Forty generations are too few for the paper's bias, and the verdict must say so.
    assert claims.loc["Footnote 11", "verdict"].iloc[0] == "does not replicate"
    assert "Does not replicate: Footnote 11. Mean share." in done.stdout
    page = (folder / "report.html").read_text("utf-8")
    assert "Turkish was not tested" in page
    assert "&lt;b&gt;.csv" in page
    assert page.count('src="data:image/svg') == len(list(folder.glob("*.png"))) == 7
    assert [path.read_bytes()[:4] for path in folder.glob("*.pdf")] == [b"%PDF"] * 7
    with pytest.raises(lexevo.InputError, match="already exists"):
        lexevo.reproduce(folder)


def test_a_missing_list_is_named_before_anything_is_written(tmp_path):
    with pytest.raises(lexevo.InputError, match=r"absent\.csv"):
        lexevo.reproduce(tmp_path / "out", turkish=tmp_path / "absent.csv")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_all_replicates_but_the_printed_decay_the_certain_collapse_and_the_spaced_compounds():
    claims = lexevo.reproduce().to_frame()
    assert claims[claims["verdict"] == FAILS]["part"].tolist() == [
        "Three learners",
        "Lexical coinage",
        "Figure 4",
    ]
