import json
import os
import signal
import sys

import pandas as pd
import pytest

from analysis.invented_languages import FEATURES, planted_words
from lexevo.cli import main
from lexevo.phonotactics.induction.draft import Draft

INDUCE = "induce words.txt --features features.txt"


@pytest.fixture
def run(tmp_path, features, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = planted_words("sibilant harmony", features, 3000, seed=1)
    (tmp_path / "words.txt").write_text("\n".join(words))
    (tmp_path / "features.txt").write_text(FEATURES)

    def command(line, *more, status=0, **files):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        monkeypatch.setattr(sys, "argv", ["lexevo", *line.split(), *more])
        with pytest.raises(SystemExit) as stop:
            main.main()
        out, command.errors = capsys.readouterr()
        assert stop.value.code == status, command.errors
        return json.loads(out, parse_constant=pytest.fail) if "--json" in line else out

    return command


def test_a_grammar_is_induced_saved_and_judged(run, tmp_path):
    report = run(f"{INDUCE} --out g.txt --folds 2 --seed 1 --json")
    assert report["tiers"] == {"[+strid]": ["s", "ʃ"]}
    assert "*[+ant][-ant] on [+strid]" in run.errors
    assert report["cross_validation"]["models"]["bigram"]["low"] > 0
    tests = "s a s\tlegal\nʃ a ʃ\tlegal\ns a ʃ\tmixed\nʃ a s\tmixed\n"
    line = "score g.txt t --features features.txt --ratings 2 --out s.csv --plot s.png"
    assert "legal against the rest: 1.0000" in run(line, t=tests)
    assert pd.read_csv(tmp_path / "s.csv")["column 2"].tolist() == ["legal"] * 2 + ["mixed"] * 2
    assert (tmp_path / "s.png").read_bytes().startswith(b"\x89PNG")
    explained = run("score g.txt --features features.txt --word", "s a ʃ")
    assert "for *[+ant][-ant] on [+strid]" in explained


def test_each_run_without_out_has_a_folder_and_a_report(run, tmp_path):
    (tmp_path / "features.txt").write_text(FEATURES.replace("strid", "<b>"))
    assert "(s)(ʃ)" in run(f"{INDUCE} --quiet")
    assert run.errors == ""
    assert run(f"{INDUCE} --tiers none --json")["files"]["grammar"].startswith("results/induce-2")
    page = (tmp_path / "results/induce/report.html").read_text()
    assert "Tier [+&lt;b&gt;]" in page
    assert "[+<b>]" not in page
    assert "*[+ant] [−ant]" in page


@pytest.mark.parametrize("option", ["--out mine", "--report mine", "--ucla ."])
def test_no_file_is_replaced_unasked(run, tmp_path, option):
    run(f"{INDUCE} {option}", status=2, **{"mine": "kept", "grammar.txt": "kept"})
    assert "already exists" in run.errors
    assert "gain" not in run.errors
    assert (tmp_path / "mine").read_text() == (tmp_path / "grammar.txt").read_text() == "kept"


def test_ctrl_c_saves_the_grammar_so_far(run, tmp_path, monkeypatch):
    usual = Draft.gain

    def interrupted(draft, *arguments):
        monkeypatch.setattr(Draft, "gain", usual)
        os.kill(os.getpid(), signal.SIGINT)
        return usual(draft, *arguments)

    monkeypatch.setattr(Draft, "gain", interrupted)
    report = run(f"{INDUCE} --out g.tsv --json", status=130)
    assert report["stopped"] == "interrupted"
    saved = pd.read_csv(tmp_path / "g.tsv", sep="\t")
    assert saved["constraint"].tolist() == ["*[-wb]", "*[-syl]"]


def scores(report):
    return [row["score"] for row in report["scores"]]


def test_a_constraint_that_names_stress_honours_it(run):
    words = ["--word", "B AH1 T", "--word", "B AH0 T"]
    assert scores(run("score g --features arpabet --json", *words, g="*{AH0}\t2")) == [0, 2]
    report = run("learn w --features arpabet --constraints c --json", w="B AH1\nB AH0", c="*{AH}")
    assert report["observed"] == {"*{AH}": 2}
    assert "of 2 symbols" in report["notes"][0]


def test_built_in_features_are_the_textbook_ones(run):
    files = {"g": "*[+sg]\t1\n*[+delrel]\t10", "w": "h a\nɕ a\nʃ a"}
    assert scores(run("score g w --features ipa --json", **files)) == [1, 0, 0]


@pytest.mark.parametrize("header", ["", "word\tipa\n"])
def test_spellings_beside_transcriptions(run, header):
    files = {"w": header + "tata\tt a t a\nkati\tk a t i\n", "c": "*[-wb]\n*{t}"}
    report = run("learn w --features ipa --constraints c --json", **files)
    assert report["observed"] == {"*[-wb]": 8, "*{t}": 3}


def test_unspaced_words(run):
    table = "\tsyllabic\tcg\nk\t-\t-\nk'\t-\t+\nsh\t-\t-\na\t+\t-\n"
    files = {"g": "*[-wb]\t1", "w": "blik\nbnik", "f": table, "v": "ak'a\nashsha"}
    assert scores(run("score g w --features ipa --json", **files)) == [4, 4]
    assert scores(run("score g v --features f --json")) == [3, 4]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("blik", {"word": "blik", "segments": "b l i k"}),
        ("b l i k", {"word": "b l i k"}),
        ("bleak\tb l i k", {"word": "bleak", "segments": "b l i k"}),
        ("word\tipa\nbleak\tblik", {"word": "bleak", "segments": "b l i k", "ipa": "blik"}),
    ],
)
def test_the_word_is_as_written_and_its_segments_follow(run, text, shown):
    (row,) = run("score g w --features ipa --json", g="*[-wb]\t1", w=text)["scores"]
    assert row == shown | {"score": 4, "maxent": pytest.approx(0.0183156, abs=1e-7)}


def test_a_seed_without_folds_is_said_to_change_nothing(run):
    run("induce words.txt --features features.txt --max-constraints 2 --out g.txt --seed 1")
    assert "whatever the seed" in run.errors


def test_the_other_columns_are_kept(run):
    files = {
        "g": "*[-wb]\t1",
        "w": "word\trating\tcondition\nb l i k\t5.2\tgood\nb n i k\t2.1\t007",
    }
    rows = run("score g w --features ipa --json", **files)["scores"]
    assert [(row["rating"], row["condition"]) for row in rows] == [(5.2, "good"), (2.1, "007")]


@pytest.mark.filterwarnings("ignore:.*Left out")
def test_spellings_are_looked_up_and_every_row_keeps_its_place(run):
    files = {"g": "*[-wb]\t1", "w": "word\ncat\nzzz\nat", "d": "CAT  K AE1 T\nAT  AE1 T"}
    report = run("score g w --features arpabet --dictionary d --json", **files)
    assert scores(report) == [3, None, 2]
    assert [row["word"] for row in report["scores"]] == ["cat", "zzz", "at"]
    assert "Left out 1 of 3" in " ".join(report["notes"])
    assert run("learn w --dictionary d --constraints g --json")["observed"] == {"*[-wb]": 5}


def test_a_blank_feature_cell_is_zero(run):
    files = {"f": "\tsyl\thigh\np\t-\t\na\t+\t-\n", "g": "*[0high]\t1", "w": "p a p"}
    with pytest.warns(UserWarning, match="read as 0"):
        assert scores(run("score g w --features f --json", **files)) == [2]
