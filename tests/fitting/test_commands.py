import json
import subprocess
import sys

import pytest

import lexevo
from lexevo.cli.main import main

TABLEAU = ',,,"=A(x,y)",B\nx,p,30\n,q,10,1\ny,p,80\n,q,10,0,1\n,r,0,1,1\n'


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(TABLEAU)
    (tmp_path / "features.txt").write_text("\tsyl\thigh\np\t-\t0\ni\t+\t+\na\t+\t-\n")
    (tmp_path / "words.txt").write_text("p a p a\t3\np i p i\t2\np a\n")
    (tmp_path / "c.txt").write_text("[-wb]\n[+syl,-high][+high]\t(tier=[+syl])\n[-syl][-syl]\n")

    def command(line, status=0):
        monkeypatch.setattr(sys, "argv", ["lexevo", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        out, error = capsys.readouterr()
        assert stop.value.code == status, error
        if status:
            return error
        return json.loads(out, parse_constant=pytest.fail) if "--json" in line else out

    return command


def test_a_language(run):
    report = run("learn simplified-english --constraints blind --runs 5 --seed 1 --json")
    expected = lexevo.learn("simplified-english", constraints="blind", runs=5, seed=1)
    assert list(report["weights"]) == ["*p(+)p", "*t(+)p"]
    assert report["weights"] == expected.weights
    assert report["log_likelihood"] == expected.log_likelihood
    shown = run("learn simplified-english --learner optimum")
    assert "3.376" in shown
    assert "σ = 1" in shown


def test_a_tableau_is_learned_saved_and_scored(run, tmp_path):
    report = run("learn t.csv --compare =A(x,y) --predictions --out w.csv --json")
    assert report["comparison"]["added"] == ["=A(x,y)"]
    assert "'=A(x,y)" in (tmp_path / "w.csv").read_text()
    scored = run("score w.csv t.csv --json")
    assert scored["scores"] == report["predictions"]
    assert scored["log_likelihood"] == pytest.approx(report["log_likelihood"])
    assert run("learn t.csv --constraints =A(x,y),B --json")["weights"] == report["weights"]
    assert "already exists" in run("learn t.csv --out w.csv", 2)


def test_words_are_learned_saved_scored_and_sampled(run):
    table = "--features features.txt"
    report = run(f"learn words.txt {table} --constraints c.txt --predictions --out g.txt --json")
    scores = run(f"score g.txt words.txt {table} --max-length 4 --json")["scores"]
    assert [row["probability"] for row in scores] == pytest.approx(
        [row["probability"] for row in report["predictions"]], rel=1e-12
    )
    too_long = run(f"score g.txt words.txt {table} --max-length 2 --json")["scores"][0]
    assert (too_long["probability"], too_long["log_probability"]) == (0, None)
    assert len(run(f"score g.txt {table} --sample 7 --max-length 4 --json")["scores"]) == 7


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn simplified-englsh", "Did you mean 'simplified-english'"),
        ("learn absent.csv", "Cannot read absent.csv"),
        ("learn t.csv --without C", "Unknown constraint 'C'"),
        ("learn t.csv --sigma 0", "sigma must be at least"),
        ("learn t.csv --sigma nan", "sigma must be at least"),
        ("learn t.csv --mu 2", "no effect without sigma"),
        ("learn t.csv --runs 3", "applies to languages"),
        ("learn words.txt", "give a feature table"),
        ("learn words.txt --features features.txt", "needs constraints"),
        ("score c.txt", "Give one of"),
        ("score c.txt --sample 3", "need --features"),
    ],
)
def test_wrong_commands(run, line, message):
    assert message in run(line, 2)


def test_names_cannot_control_the_terminal(run, tmp_path):
    (tmp_path / "t.csv").write_text(TABLEAU.replace("B", "\x1b[2J[red]"))
    assert r"\x1b[2J[red]" in run("learn t.csv")


def test_fitting_tableaux_does_not_wait_for_numba(tmp_path):
    (tmp_path / "t.txt").write_text("\t\t\tA\nx\tp\t30\n\tq\t10\t1\n")
    code = "import sys, lexevo; print(lexevo.learn(sys.argv[1])); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, tmp_path / "t.txt"], check=True)
