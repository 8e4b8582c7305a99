import html
import json
import re
from urllib.parse import unquote

import matplotlib as mpl
import networkx as nx
import pytest
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

import lexevo
from lexevo import InputError, write_report
from lexevo.cli.main import app
from lexevo.viz.report.study import Study

SCRIPT, MATH, IPA = "</script><script>window.ran=1</script>", "$x_{$", "tʃʰɬɯ̃ː"
SMALL = {"concepts": 60, "monomorphemes": 60, "coinages": 20, "encounters": 60, "threads": 1}


def text_of(path):
    page = re.sub(r"<(style|script)\b.*?</\1>", "", path.read_text("utf-8"), flags=re.S)
    return html.unescape(re.sub(r"<[^>]*>", " ", page))


def pictures(path):
    sources = re.findall(r'src="data:image/svg\+xml,([^"]*)"', path.read_text("utf-8"))
    return [html.unescape(unquote(source)) for source in sources]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    graph = nx.cycle_graph([SCRIPT, MATH, IPA, "NA"], nx.DiGraph)
    nx.set_node_attributes(graph, dict(zip(graph, [SCRIPT, MATH] * 2, strict=True)), "side")
    return lexevo.run(
        network=graph,
        group_by="side",
        generations=30,
        replicates=3,
        seed=1,
        model_reporters={MATH: lambda model: model.generation},
        out=tmp_path_factory.mktemp("run"),
        **SMALL,
    )


@pytest.mark.thorough
def test_it_opens_with_what_happened(results):
    lead = re.search(r'class="lead">(.*?)<', (results.folder / "report.html").read_text("utf-8"))[1]
    mean = results.final["violation_rate"].mean()
    assert lead.startswith("In 3 runs of 30 generations")
    assert f"from 50.0% to a mean of {mean:.1%}" in lead


def test_names_stay_text_in_the_page_and_its_plots(results):
    path = results.folder / "report.html"
    assert SCRIPT not in path.read_text("utf-8")
    assert all(name in text_of(path) for name in (SCRIPT, MATH))
    assert any(f">{SCRIPT}<" in svg and f">{MATH}<" in svg for svg in pictures(path))


def test_the_theory_is_marked_as_outside_its_assumptions(results):
    path = results.folder / "report.html"
    assert "The network is directed." in text_of(path)
    assert "theory, outside its assumptions" in pictures(path)[0]


def test_it_is_rebuilt_alike_from_the_folder_under_any_style(results, tmp_path):
    with mpl.rc_context({"figure.facecolor": "black", "text.usetex": True}):
        again = write_report(lexevo.load(results.folder), tmp_path / "again.html")
        assert mpl.rcParams["text.usetex"]
    assert again.read_bytes() == (results.folder / "report.html").read_bytes()


def report(tmp_path, **settings):
    results = lexevo.sweep(**{"seed": 1, "generations": 3, "learner": "optimum"} | SMALL | settings)
    return results, write_report(results, tmp_path / "report.html")


def test_runs_that_split_are_told_as_two(tmp_path):
    settings = {"constraints": "sensitive", "coinage_source": "lexicon", "generations": 80}
    results, path = report(tmp_path, replicates=12, **settings)
    high = (results.final["violation_rate"] > 0.5).sum()
    assert f"about 0.0% in {12 - high} runs and about 100.0% in {high}" in text_of(path)
    assert ">mean<" not in pictures(path)[0]


@pytest.mark.parametrize(
    ("design", "present", "absent"),
    [
        ({"vary": {"initial_rate": [0.2, 0.8]}}, "against initial_rate", "each pair"),
        ({"vary": {"sigma": [1, 2], "bottleneck": [None, 30]}}, "each pair", "pooled"),
        ({"vary": {"sigma": [1, 2], "mu": [0, 1], "turnover": [0, 1]}}, "pooled", "Runs with"),
        ({"points": [{"condition": MATH}, {"condition": SCRIPT, "mu": 1}]}, SCRIPT, "each pair"),
        (
            {"points": [{"mu": n // 2, "sigma": 1 + (n + 1) // 2} for n in range(8)]},
            "against mu, sigma",
            "each pair",
        ),
    ],
)
@pytest.mark.thorough
def test_a_sweep_gets_the_plots_that_fit(design, present, absent, tmp_path):
    results, path = report(tmp_path, **design)
    text = text_of(path)
    assert present in text
    assert absent not in text
    assert results.command in text
    assert "Single runs cannot tell a difference from noise." in text
    assert all(f" {rate:.3f} " in text for rate in results.final["violation_rate"])


def test_a_branch_keeps_its_slider_without_the_checkpoint(tmp_path):
    start = tmp_path / "start.npz"
    lexevo.save_checkpoint(lexevo.SpeechCommunity(network="karate", rng=1, **SMALL), start)
    lexevo.run(start=start, generations=3, out=tmp_path / "branch", report=False)
    start.unlink()
    assert "34 speakers" in text_of(path := write_report(lexevo.load(tmp_path / "branch")))
    assert 'type="range"' in path.read_text("utf-8")


def test_a_sweep_is_read_in_pieces_that_keep_runs_whole(tmp_path, monkeypatch):
    design = {"vary": {"coinages": [5, 20, 60]}, "replicates": 4, "generations": 30, "seed": 1}
    monkeypatch.setattr("lexevo.experiments.storage.stores._BYTES_A_ROW_GROUP", 500)
    monkeypatch.setattr("lexevo.experiments.results._ROWS_A_PIECE", 40)
    results = lexevo.sweep(concepts=20, monomorphemes=20, out=tmp_path, report=False, **design)
    assert len(list(results.model_in_pieces([]))) > 3
    study = Study(results)
    sample = study.sample(6)
    assert "model" not in vars(results)
    assert sample.groupby("coinages").size().tolist() == [2 * 31] * 3
    whole = lexevo.outcomes(results)
    assert_frame_equal(study.ends[whole.columns], whole)


def test_a_real_language_is_set_beside_its_attested_value(tmp_path):
    results = lexevo.run(language="english", learner="optimum", generations=1, seed=1)
    text = text_of(write_report(results, tmp_path / "report.html"))
    assert f"{lexevo.load_language('english').attested.ratio:.3f}" in text
    assert f"{results.final['observed_expected'].item():.3f}" in text


def test_failed_runs_are_listed_and_left_out(tmp_path):
    def fragile(model):
        if model.settings.mu:
            raise ValueError(SCRIPT)
        return "text"

    with pytest.warns(UserWarning, match="failed"):
        _, path = report(tmp_path, vary={"mu": [1, 0]}, model_reporters={"weight_note": fragile})
    assert "1 of 2 runs failed" in text_of(path)
    assert SCRIPT in text_of(path)


@pytest.mark.parametrize("settings", [{"generations": 0}, {"collect_speakers_every": 0}])
def test_little_data_still_gives_a_report(settings, tmp_path):
    _, path = report(tmp_path, network="star", speakers=3, **settings)
    assert "Agreement" in text_of(path)
    assert not re.search(r"\bnan\b", text_of(path), re.I)


def test_other_files_are_not_overwritten(results, tmp_path):
    (path := tmp_path / "mine.html").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        write_report(results, path)
    assert path.read_text() == "mine"
    with pytest.raises(InputError, match="no folder"):
        write_report(lexevo.run(generations=0))


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"network": "ring", "speakers": 100_000, "degree": 4, "concepts": 20, "generations": 10},
        {
            "vary": {"mu": range(6), "sigma": [0.01, 0.02, 0.03, 0.04, 0.05, 0.06]},
            "generations": 2000,
            "replicates": 2,
        },
        {"network": "karate", "encounters": 20, "replicates": 1_000, "generations": 100},
        {
            "network": "complete",
            "speakers": 3,
            "vary": {"initial_rate": [0.3, 0.4, 0.5, 0.6, 0.7, 0.8], "mu": list(range(7))},
            "replicates": 24,
            "generations": 200,
        },
    ],
)
def test_large_results_stay_under_5_mb(settings, tmp_path):
    assert report(tmp_path, **settings)[1].stat().st_size < 5e6


def test_montecarlo_saves_a_plot_once(tmp_path):
    (words := tmp_path / "words.csv").write_text(f"segments,kind\na t + t a,{MATH}\na k + p a,b\n")
    command = [
        "montecarlo",
        str(words),
        "--pattern",
        "geminate",
        "--by",
        "kind",
        "--json",
        "--plot",
    ]
    done = CliRunner().invoke(app, [*command, str(tmp_path / "test.svg")])
    assert json.loads(done.stdout)["observed"] == 1
    assert f"kind = {MATH}" in (tmp_path / "test.svg").read_text("utf-8")
    for name, message in [("test.svg", "exists"), ("a.doc", ".pdf"), ("no/a.png", "no folder")]:
        assert message in str(CliRunner().invoke(app, [*command, str(tmp_path / name)]).exception)
