"""Sequences of networks, and users' families, events, measures and compiled rules, in runs."""

import json
import runpy
import shlex
import shutil

import networkx as nx
import pytest
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

import lexevo
from lexevo.cli.main import app
from lexevo.community.checkpoints.files import RunningCheckpoint
from lexevo.experiments.engine import DiedOutWarning
from lexevo.experiments.execution import workers

SMALL = {"generations": 4, "concepts": 40, "monomorphemes": 40, "seed": 1, "report": False}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.edges").write_text("x y\ny z\n")
    (tmp_path / "b.edges").write_text("x z\nz w\nw y\n")
    (tmp_path / "log.csv").write_text("time,from,to\n0,x,y\n1,y,z\n12,x,z\n31,z,w\n")


def assert_repeats(results, run, **given):
    model = results.community(run, **given)
    model.run_model()
    stored = results.model[results.model["run"] == run]
    for name in ("violation_rate", "agreement", "leak"):
        assert model.datacollector.model_vars[name] == pytest.approx(stored[name], nan_ok=True)
    assert model.first_network.digest() == results.network(run).digest()


@pytest.mark.parametrize(
    ("network", "said"),
    [
        ({"network": ["a.edges", "b.edges"]}, "Read b.edges: 4 nodes"),
        ({"network": [nx.path_graph("xyz"), "b.edges"]}, "Read b.edges: 4 nodes"),
        ({"network": "log.csv", "window": 10}, "; 4 windows."),
        ({"network": "log.csv", "window": 10, "rewired": True}, "Read log.csv: 4 nodes"),
    ],
)
@pytest.mark.thorough
def test_a_folder_holds_a_whole_sequence_of_networks(network, said, tmp_path, capsys):
    options = SMALL | network | {"out": "out", "progress": True}
    lexevo.run(**options)
    assert said in capsys.readouterr().err
    lexevo.run(**options, replicates=2)
    for name in ("b.edges", "log.csv"):
        with (tmp_path / name).open("a") as file:
            file.write("35,x,w\n" if name == "log.csv" else "x w\n")
    with pytest.raises(lexevo.InputError, match="holds other results"):
        lexevo.run(**options, replicates=2)
    results = lexevo.load("out")
    assert_repeats(results, 1)
    assert all(isinstance(one, lexevo.Network) for one in results.settings(1).network)


def test_the_command_repeats_runs_on_a_list_of_files():
    results = lexevo.run(network=["a.edges", "b.edges"], **SMALL)
    words = [*shlex.split(results.command)[1:], "--out", "again", "--no-report"]
    assert CliRunner().invoke(app, words).exit_code == 0
    assert_frame_equal(lexevo.load("again").model, results.model)


@lexevo.network_family
def sparse(size, rng, degree):
    return nx.gnm_random_graph(size, size * degree // 2, seed=rng)


def test_a_folder_holds_the_networks_that_a_users_family_drew(tmp_path):
    options = SMALL | {"network": sparse, "speakers": 8, "degree": 3, "connected": True}
    lexevo.run(**options, out="out", csv=True)
    live = lexevo.run(**options, out="out", replicates=3)
    results = lexevo.load("out")
    assert len({results.network(run).digest() for run in range(3)}) == 3
    assert results.settings(2).network.edge_count == 12
    assert live.settings(2).network is sparse
    assert_repeats(results, 2)
    assert_repeats(results, 1, network=sparse)
    assert_repeats(lexevo.run(**options, replicates=2), 1)
    assert results.command.startswith("# This took Python objects")
    assert not (tmp_path / "out/drawn_networks.csv").exists()


class Doubter(lexevo.Speaker):
    doubt = lexevo.State(0.5)

    @lexevo.compiled
    def hear(self, concept, word):
        self.doubt = 0.9 * self.doubt + 0.1 * self.rng.random()
        return self.rng.random() > self.doubt and self.compete(concept, word)


def twice_the_doubt(model):
    return [2 * speaker.doubt for speaker in model.speakers]


def unsettle(model, rng, by):
    model.speakers[int(rng.integers(len(model.speakers)))].doubt += by


OWN = SMALL | {
    "network": "ring",
    "speakers": 6,
    "speaker_class": Doubter,
    "measures": [twice_the_doubt],
    "events": [{"generation": 0, "every": 1, "action": unsettle, "by": 0.2}],
    "replicates": 2,
}


def test_users_measures_may_read_the_state_of_users_speakers():
    final = lexevo.run(**OWN | {"events": []}).final
    assert final["twice_the_doubt"].tolist() == pytest.approx(2 * final["doubt"])


@pytest.mark.parametrize("fork", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_users_functions_act_in_workers_as_they_do_here(fork, monkeypatch):
    options = OWN | {"network": sparse, "degree": 3, "replicates": 8}
    here = lexevo.run(**options, threads=1)
    monkeypatch.setattr("lexevo.threads.available_cores", lambda: 2)
    monkeypatch.setattr(workers, "_WORTH_A_FORK" if fork else "_WORTH_A_SPAWN", 0)
    if not fork:
        monkeypatch.setattr(workers, "_may_fork", lambda: False)
    assert_frame_equal(lexevo.run(**options, threads=2).model, here.model)


def test_users_functions_act_on_a_cluster_as_they_do_here():
    distributed = pytest.importorskip("distributed")
    options = OWN | {"network": sparse, "degree": 3}
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with distributed.LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
        remote = lexevo.run(**options, client=cluster.scheduler_address)
    here = lexevo.run(**options)
    assert_frame_equal(remote.model, here.model)
    assert remote.network(1).digest() == here.network(1).digest()


def test_a_run_with_users_functions_is_rebuilt_once_they_are_given():
    lexevo.run(**OWN, out="out")
    results = lexevo.load("out")
    with pytest.raises(lexevo.InputError, match="unsettle must be given again"):
        results.community(speaker_class=Doubter, functions=[twice_the_doubt])
    assert_repeats(results, 1, speaker_class=Doubter, functions=[twice_the_doubt, unsettle])


def test_an_unfinished_run_resumes_and_branches(monkeypatch):
    options = OWN | {"out": "trunk", "checkpoint_every": 2, "threads": 1, "replicates": 1}
    save = RunningCheckpoint.save

    def save_and_stop(self):
        save(self)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RunningCheckpoint, "save", save_and_stop)
        lexevo.run(**options)
    code = {key: OWN[key] for key in ("speaker_class", "measures", "events", "report")}
    lexevo.run(start="trunk/checkpoints/run-0.npz", out="branch", replicates=2, **code)
    assert_frame_equal(lexevo.run(**options).model, lexevo.run(**OWN | {"replicates": 1}).model)
    shutil.rmtree("trunk")
    functions = [twice_the_doubt, unsettle]
    assert_repeats(lexevo.load("branch"), 1, speaker_class=Doubter, functions=functions)


def test_a_branchs_command_does_not_hide_its_functions():
    def one(model):
        return [1.0]

    options = {"measures": [one], "report": False}
    lexevo.run(**SMALL | options, out="trunk", checkpoint_every=4)
    branch = lexevo.run(start="trunk/checkpoints/run-0.npz", generations=5, **options)
    assert branch.command.startswith("# This took Python objects")


SCRIPT = """
import lexevo, networkx
B = {value}
def some(model): return [{measure} for speaker in model.speakers]
def act(model, rng): model.turnover = {event}
@lexevo.network_family
def drawn(size, rng): return networkx.gnp_random_graph(size, {family}, seed=rng)
class Own(lexevo.Speaker):
    doubt = lexevo.State({state})
lexevo.run(network=drawn, speakers=6, speaker_class=Own, measures=[some], out="out",
           events=[dict(generation=1, action=act)], replicates={replicates}, **SMALL)
"""


@pytest.mark.parametrize("place", ["measure", "event", "family", "state"])
@pytest.mark.thorough
def test_runs_are_not_added_after_an_edit_to_what_the_settings_hold(place, tmp_path):
    def run(value, replicates):
        texts = dict.fromkeys(("measure", "event", "family", "state"), 0.5) | {place: "B"}
        path = tmp_path / f"study{replicates}.py"
        path.write_text(SCRIPT.format(value=value, replicates=replicates, **texts))
        runpy.run_path(str(path), {"SMALL": SMALL}, "__main__")

    run(0.3, 1)
    run(0.3, 2)
    with pytest.raises(lexevo.InputError, match="holds other results: run 0 now gives"):
        run(0.9, 3)


def test_varied_lists_of_graphs_are_told_apart():
    lists = [[nx.path_graph(3), nx.path_graph(size)] for size in (4, 5)]
    with pytest.warns(UserWarning, match="csv has no effect without a folder"):
        cells = lexevo.sweep(vary={"network": lists}, csv=True, **SMALL).final["network"]
    assert cells.nunique() == 2
    assert cells.str.startswith('["graph", "graph"] ').all()


def test_measures_change_no_run():
    plain = lexevo.run("village", **SMALL)
    measured = lexevo.run("village", measures=["word_age", "lexicon_turnover"], **SMALL)
    assert_frame_equal(measured.model[plain.model.columns], plain.model)
    assert plain.word_ages.empty
    assert plain.distances.empty
    assert measured.word_ages["holders"].sum() == 34 * 40


def test_runs_that_died_out_are_named(monkeypatch):
    monkeypatch.setattr(workers, "_WORTH_A_FORK", 0)
    leave = {"generation": 2, "action": "decline", "count": 20}
    options = SMALL | {"network": "ring", "events": [leave], "vary": {"speakers": [30, 20]}}
    with pytest.warns(DiedOutWarning, match=r"2 of 4 runs \(run 2, 3\)") as caught:
        results = lexevo.sweep(**options, replicates=2, out="out")
    assert len(caught) == 1
    assert results.overview()["died_out"].tolist() == [0, 2]
    words = [*shlex.split(results.command)[1:], "--out", "out", "--no-report", "--json"]
    with pytest.warns(DiedOutWarning):
        printed = json.loads(CliRunner().invoke(app, words).stdout)
    assert printed["died_out"] == [2, 3]
    assert printed["points"][1]["violation_rate"] is None
