import os
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import lexevo
from lexevo.experiments.engine import FailedRunsWarning, RunFailed
from lexevo.experiments.execution import workers
from lexevo.experiments.execution.simulation import Simulator

SMALL = {"generations": 4, "concepts": 50, "monomorphemes": 50, "encounters": 50, "seed": 1}
GRID = {"network": "complete", "vary": {"speakers": [1, 3, 40]}, "replicates": 3, **SMALL}


@pytest.fixture
def in_processes(monkeypatch):
    """Use two processes, however little there is to do."""
    monkeypatch.setattr(workers, "_WORTH_A_FORK", 0)
    monkeypatch.setattr(workers, "_WORTH_A_SPAWN", 0)
    monkeypatch.setattr("lexevo.threads.available_cores", lambda: 2)


@pytest.fixture
def built(monkeypatch):
    """The numbers of the runs that this process carries out."""
    numbers, simulate = [], Simulator.simulate

    def noting(self, runs, tick):
        numbers.extend(run.number for run in runs)
        return simulate(self, runs, tick)

    monkeypatch.setattr(Simulator, "simulate", noting)
    return numbers


def assert_same(one, other):
    for name in ("model", "groups", "speakers", "words", "spread", "runs"):
        assert_frame_equal(one[name], other[name], check_exact=True)


@pytest.mark.thorough
def test_memory_folder_and_processes_agree(tmp_path, in_processes):
    full = GRID | {"word_histories": True, "groups": {"few": {"share": 0.5}}, "report": False}
    alone = lexevo.sweep(**full, threads=1)
    lexevo.sweep(**full, out=tmp_path)
    assert_same(alone, lexevo.load(tmp_path))
    assert len(alone.model) == 9 * 5
    assert min(len(alone.groups), len(alone.words), len(alone.spread)) > 0
    assert list(alone.model)[:4] == ["speakers", "run", "replicate", "generation"]
    assert alone.runs["seed"].is_unique


@pytest.mark.parametrize("share", [False, True])
def test_a_run_repeats_alone_from_its_record(tmp_path, share):
    options = {"network": "small-world", "speakers": 12, "shortcuts": 0.5, "share_network": share}
    lexevo.run(**SMALL, **options, replicates=3, out=tmp_path, report=False)
    results = lexevo.load(tmp_path)
    model = results.community(2)
    model.run_model()
    expected = results.model.query("run == 2").drop(columns=["run", "replicate"])
    actual = model.datacollector.get_model_vars_dataframe()
    assert_frame_equal(actual.reset_index(drop=True), expected.reset_index(drop=True))
    assert results.network(2).digest() == model.network.digest()
    assert (results.network(0).digest() == model.network.digest()) == share


@settings(max_examples=8)
@given(st.lists(st.sampled_from([0, 0.5, 1]), min_size=1, unique=True), st.integers(1, 3))
@pytest.mark.thorough
def test_a_run_does_not_depend_on_its_company(values, replicates):
    together = lexevo.sweep(**SMALL, vary={"turnover": values}, replicates=replicates).model
    alone = lexevo.run(**SMALL, turnover=values[-1]).model
    own = together[(together["turnover"] == values[-1]) & (together["replicate"] == 0)]
    assert own["weight_*pp"].tolist() == alone["weight_*pp"].tolist()


def test_seeds_ignore_recording_defaults_and_where_a_file_lives(tmp_path):
    def seed(**changes):
        return lexevo.run(**SMALL | changes).runs["seed"].item()

    assert seed() == seed(generations=2, collect_every=2, word_histories=True, turnover=1)
    assert len({seed(), seed(turnover=0.5), seed(seed=2)}) == 3
    (tmp_path / "a.csv").write_bytes(b"x,y\ny,z\nz,x\n")
    (tmp_path / "b.csv").write_bytes(b"\xef\xbb\xbfx;y\r\ny;z\r\nz;x\r\n")
    (tmp_path / "c.csv").write_bytes(b"x,y\ny,z\nz,x\nz,w\n")
    a, b, c = (seed(network=tmp_path / f"{name}.csv", header=False) for name in "abc")
    assert a == b != c


def test_growing_a_sweep_computes_only_the_new_runs(tmp_path, built):
    options = SMALL | {"out": tmp_path, "report": False, "threads": 1}
    before = lexevo.sweep(**options, vary={"initial_rate": [0.2, 0.6]}, replicates=2).model
    del options["seed"], built[:]
    grown = {"vary": {"initial_rate": ["chance", 0.2, 0.6]}, "replicates": 3}
    after = lexevo.sweep(**options, **grown).model
    assert built == [0, 4, 5, 6, 7, 8]  # Run 0 is replayed.
    assert_frame_equal(after[: len(before)].iloc[:, 1:], before.iloc[:, 1:])
    fresh = lexevo.sweep(**SMALL, **grown).model
    keys = ["initial_rate", "replicate", "generation"]
    assert_frame_equal(
        *(t.drop(columns="run").set_index(keys).sort_index() for t in (after, fresh))
    )
    stamp = (tmp_path / "model.csv").stat().st_mtime_ns
    built.clear()
    lexevo.sweep(**options, **grown)
    assert (built, (tmp_path / "model.csv").stat().st_mtime_ns) == ([0], stamp)


def scoring(bias):
    class Biased(lexevo.Speaker):
        def score(self, word_class):
            return bias * word_class.violates

    return Biased


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "seed is 1"),
        ({"generations": 5}, "generations is 4, not 5"),
        ({"replicates": 1}, "2 replicates"),
        ({"vary": {"turnover": [1]}}, "turnover=0.5"),
        ({"model_reporters": {"x": "generation"}}, "reporters"),
        ({"speaker_class": scoring(2)}, "code of a class"),
    ],
)
@pytest.mark.thorough
def test_a_folder_of_other_runs_is_refused(tmp_path, change, message):
    options = SMALL | {"vary": {"turnover": [0.5, 1]}, "replicates": 2, "out": tmp_path}
    options |= {"report": False, "speaker_class": scoring(1)}
    first = lexevo.sweep(**options)
    lexevo.sweep(**options | {"speaker_class": scoring(1)})
    (tmp_path / "notes.txt").write_text("mine")
    before = (tmp_path / "model.csv").read_bytes()
    with pytest.raises(lexevo.InputError, match=message):
        lexevo.sweep(**options | change)
    assert (tmp_path / "model.csv").read_bytes() == before
    lexevo.sweep(**options | change, overwrite=True)
    assert (tmp_path / "model.csv").read_bytes() != before
    assert (tmp_path / "notes.txt").read_text() == "mine"
    with pytest.raises(lexevo.InputError, match="overwritten since"):
        first["model"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {"turnovr": [1]}}, "Did you mean 'turnover'"),
        ({"vary": {"turnover": [1, 2]}}, "At turnover=2"),
        ({"vary": {"turnover": [1, 1.0]}}, "repeats"),
        ({"vary": {"network": "ring"}}, "give a list"),
        ({"vary": {"turnover": [1]}, "turnover": 0}, "both set and varied"),
        ({"vary": {"groups.few.size": [1, 2]}}, "At groups.few.size=2.*only 1"),
        ({"points": [{"graph": "ring"}]}, "free label"),
        ({"points": [{"replicate": "a"}], "labels": ["replicate"]}, "Choose another"),
        ({"replicates": 0}, "replicates"),
        ({"replicates": 10**9}, "limit"),
        ({"vary": {"mu": range(1000), "encounters": range(1000)}}, "limit"),
        ({"network": "ring", "speakers": 20_000_000, "concepts": 100_000}, "GB of memory"),
        ({"replicates": 2, "speaker_class": int}, "subclasses of Speaker"),
        ({"replicates": 2, "model_reporters": {"agreement": "generation"}}, "built-in"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_work(tmp_path, built, options, message):
    with pytest.raises(lexevo.InputError, match=message):
        lexevo.sweep(**options, out=tmp_path / "new")
    assert not built
    assert not (tmp_path / "new").exists()


@pytest.mark.thorough
def test_points_graphs_classes_and_reporters(tmp_path, in_processes):
    results = lexevo.sweep(
        **SMALL,
        points=[
            {"condition": "plain", "network": nx.path_graph(40)},
            {
                "condition": "biased",
                "network": nx.grid_2d_graph(2, 20),
                "speaker_class": scoring(9),
            },
        ],
        vary={"turnover": np.array([0.5, 1])},
        model_reporters={"twice": lambda model: 2 * model.generation},
        agent_reporters={"first": lambda speaker: speaker.lexicon[0], "place": "index"},
        out=tmp_path,
        report=False,
    )
    assert results.varied == ["condition", "network", "speaker_class", "turnover"]
    assert results.runs["network"].nunique() == 2
    assert results.model["twice"].equals(2 * results.model["generation"])
    assert results.final["penalty"].tolist()[2:] == pytest.approx([9, 9])
    assert results.speakers["place"].tolist()[:40] == list(range(40))
    assert results.speakers["first"].str.contains(":0.").all()
    assert {"39", "(1, 19)"} <= set(results.speakers["node"])
    assert lexevo.load(tmp_path).settings(3).network.labels[1] == (0, 1)
    assert "<table" in results._repr_html_()


def test_the_network_outlives_its_files(tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "net.edges").write_text("0 1\n1 2\n2 3\n3 0\n")
    (data / "nodes.csv").write_text("node,side\n0,a\n1,a\n2,b\n3,b\n")
    points = [{"network": data / "net.edges"}, {"network": "star", "speakers": 4}]
    options = {"node_attributes": data / "nodes.csv", "group_by": "side", "report": False}
    lexevo.sweep(**SMALL, points=points, **options, out=tmp_path / "out")
    shutil.rmtree(data)
    results = lexevo.load(tmp_path / "out")
    assert {str(data / "net.edges"), str(data / "nodes.csv")} <= results.info["inputs"].keys()
    for run, edges in enumerate((4, 3)):
        assert results.network(run).edge_count == edges
        assert results.community(run).group_names == ("a", "b")


class Fragile(lexevo.Speaker):
    def step(self):
        if self.model.settings.mu == 1 and (how := os.environ.get("FAIL")):
            os._exit(9) if how == "exit" else 1 / 0


def test_a_failed_run_is_reported_and_tried_again(tmp_path, monkeypatch, built):
    options = SMALL | {"vary": {"mu": [0, 1, 2]}, "speaker_class": Fragile, "report": False}
    monkeypatch.setenv("FAIL", "raise")
    with pytest.warns(FailedRunsWarning, match="mu=1.*ZeroDivisionError"):
        results = lexevo.sweep(**options, out=tmp_path)
    assert (results.runs["mu"].tolist(), results.failures["mu"].tolist()) == ([0, 2], [1])
    with pytest.warns(UserWarning, match="1 failed"):
        assert not lexevo.load(tmp_path).complete
    with pytest.raises(RunFailed, match="1 / 0"):
        lexevo.run(**SMALL, mu=1, speaker_class=Fragile)
    monkeypatch.delenv("FAIL")
    built.clear()
    mended = lexevo.sweep(**options, out=tmp_path)
    assert built == [0, 1]
    assert_same(mended, lexevo.sweep(**options))


def test_a_run_that_kills_its_process_fails_alone(monkeypatch, in_processes):
    if not workers._may_fork():
        pytest.skip("each new process would import everything afresh")
    monkeypatch.setenv("FAIL", "exit")
    options = {"network": "complete", "speakers": 8, "speaker_class": Fragile}
    with pytest.warns(FailedRunsWarning, match="status 9"):
        results = lexevo.sweep(**SMALL, **options, vary={"mu": range(6)})
    assert results.runs["mu"].tolist() == [0, 2, 3, 4, 5]


def test_many_runs_keep_fewer_speaker_rows_and_the_same_model_table(monkeypatch):
    options = SMALL | {"network": "karate", "replicates": 2}
    full = lexevo.run(**options)
    monkeypatch.setattr("lexevo.experiments.engine._SPEAKER_ROWS_A_SWEEP", 10)
    thin = lexevo.run(**options)
    assert (set(full.speakers["generation"]), set(thin.speakers["generation"])) == (
        {*range(5)},
        {0, 4},
    )
    assert_frame_equal(full.model, thin.model)


def test_languages_with_different_constraints_share_a_table():
    results = lexevo.sweep(**SMALL, vary={"language": ["simplified-english", "english"]})
    by_language = results.final.set_index("language")["weight_*p+p"]
    assert pd.notna(by_language["simplified-english"]) and pd.isna(by_language["english"])


def test_a_setting_without_effect_is_noted_once_and_only_if_no_point_uses_it(recwarn):
    lexevo.sweep(
        **SMALL, network="karate", zipf_exponent=2, vary={"frequencies": ["uniform", "zipf"]}
    )
    assert not recwarn
    lexevo.run(**SMALL, network="karate", zipf_exponent=2, replicates=3)
    assert ["zipf_exponent" in str(warning.message) for warning in recwarn] == [True]


@pytest.mark.parametrize(
    "design",
    [
        {"network": "karate", "vary": {"degree": [4, 8]}},
        {"weights": {}, "points": [{"sigma.*pp": 1}, {"sigma.*pp": 2}]},
        {
            "network": "karate",
            "groups": {"a": {"size": 3}},
            "vary": {"groups.a.lowest": [False, True]},
        },
    ],
)
@pytest.mark.filterwarnings("ignore:.*no effect")
def test_a_sweep_over_a_setting_that_has_no_effect_at_any_point_is_refused(design):
    with pytest.raises(lexevo.InputError, match=r"is varied, but has no effect"):
        lexevo.sweep(**SMALL, **design)


def test_a_varied_setting_needs_an_effect_at_only_some_points():
    assert (
        len(lexevo.sweep(**SMALL, vary={"degree": [2, 4], "network": ["karate", "ring"]}).runs) == 4
    )


class Counting(lexevo.SpeechCommunity):
    steps_taken = 0

    def step(self):
        super().step()
        self.steps_taken += 1


@pytest.mark.thorough
def test_a_model_class_reaches_workers_checkpoints_and_repeats(tmp_path, in_processes):
    code = {"model_class": Counting, "model_reporters": {"taken": "steps_taken"}}
    results = lexevo.sweep(**GRID, **code, checkpoint_every=2, out=tmp_path, report=False)
    assert set(results.final["taken"]) == {3}
    assert type(results.community(1, **code)) is Counting
    with pytest.raises(lexevo.InputError, match="model_class, Counting"):
        results.community(1)
    branch = lexevo.run(start=tmp_path / "checkpoints/run-0.npz", generations=6, **code)
    assert branch.final["taken"].item() == 5
    with pytest.raises(lexevo.InputError, match="subclass of SpeechCommunity"):
        lexevo.run(model_class=lexevo.Speaker)


@pytest.mark.parametrize("paired", [False, True])
def test_paired_points_share_seeds_and_graphs(tmp_path, paired):
    options = SMALL | {"network": "small-world", "speakers": 12, "shortcuts": 0.5, "replicates": 2}
    options |= {"vary": {"turnover": [0.5, 1]}, "out": tmp_path, "report": False}
    results = lexevo.sweep(**options, paired=paired)
    assert results.runs.groupby("replicate")["seed"].nunique().tolist() == [2 - paired] * 2
    assert len({results.network(run).digest() for run in range(4)}) == (2 if paired else 4)
    assert ("--paired" in results.command) == paired
    with pytest.raises(lexevo.InputError, match="paired"):
        lexevo.sweep(**options, paired=not paired)


def test_points_from_a_data_frame():
    points = [{"condition": "a", "bottleneck": 30}, {"condition": "b", "turnover": 0.5}]
    table = pd.DataFrame(points).set_index("condition")
    assert_same(lexevo.sweep(**SMALL, points=table), lexevo.sweep(**SMALL, points=points))


def test_classes_that_differ_only_in_a_value_are_two_points(tmp_path):
    options = SMALL | {"out": tmp_path, "report": False}
    lexevo.sweep(**options, vary={"speaker_class": [scoring(1), scoring(2)]})
    grown = lexevo.sweep(**options, vary={"speaker_class": [scoring(3), scoring(2), scoring(1)]})
    assert grown.final["penalty"].tolist() == pytest.approx([1, 2, 3])
    assert grown.final["speaker_class"].is_unique


def test_a_label_cannot_pass_for_a_setting():
    with pytest.raises(lexevo.InputError, match="aptness is a setting"):
        lexevo.sweep(**SMALL, points=[{"aptness": 1}, {"aptness": 2}], labels=["aptness"])
