import json

import pytest
from pandas.testing import assert_frame_equal

import lexevo

SLOW = pytest.mark.slow
SMALL = "--set generations=2 --set weights={} --set concepts=200 --threads 1 --quiet"
SENSITIVITY = f"sensitivity --free initial_rate=0..1 --free coinages=1..100:log --samples 8 {SMALL}"
CALIBRATE = (
    "calibrate --free initial_rate=0..1 --free coinages=1..100:log --samples 24 --waves 2 "
    f"--target violation_rate=0.3+-0.01 --target observed_*=0.6 --hold-out observed_* {SMALL}"
)
POWER = f"power --vary coinages=10,100 --difference 0.01 --replicates 6 {SMALL}"


@pytest.mark.parametrize(
    ("line", "key"),
    [
        (SENSITIVITY, "total"),
        pytest.param(
            f"{SENSITIVITY} --method morris --replicates 1 --since 1", "mu_star", marks=SLOW
        ),
        pytest.param(CALIBRATE, "posterior", marks=SLOW),
        pytest.param(f"{POWER} --no-paired --baseline 100", "contrasts", marks=SLOW),
    ],
    ids=["sobol", "morris", "calibrate", "power"],
)
@pytest.mark.thorough
def test_a_command_writes_a_report_whose_command_repeats_it(command, tmp_path, line, key):
    status, found = command(f"{line} --json")
    folder = tmp_path / "results" / line.split()[0]
    assert status == 0 and found[key] and found["report"] == str(folder / "report.html")
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "<img" in page and "Method" in page and f"lexevo {line.split()[0]} --set" in page
    assert (folder / "figures.pdf").read_bytes().startswith(b"%PDF")
    assert json.loads((folder / "result.json").read_bytes())[key] == found[key]
    _, again = command(found["command"].removeprefix("lexevo") + " --json --no-report")
    assert again[key] == found[key] and again["folder"] == f"{folder}-2"


@pytest.mark.thorough
def test_a_stopped_command_resumes_in_its_folder_with_its_seed(command, tmp_path):
    _, first = command(f"{CALIBRATE} --json --no-report")
    (tmp_path / "results/calibrate/result.json").unlink()
    assert command(f"{CALIBRATE} --json --no-report") == (0, first)


@pytest.mark.thorough
def test_another_question_reuses_the_runs_and_keeps_the_first_answer(command, tmp_path):
    line = f"{SENSITIVITY} --no-report --json --out here"
    first, second, same = (
        command(f"{line} --measure {name}")[1] for name in ("leak", "age", "age")
    )
    assert first["seed"] == second["seed"] and second == same
    (earlier,) = tmp_path.glob("here/earlier-*")
    assert json.loads((earlier / "result.json").read_bytes())["measure"] == "leak"
    assert "leak" in (earlier / "indices.csv").read_text()


def test_a_users_files_and_other_results_are_spared(command, tmp_path):
    line = f"{SENSITIVITY} --no-report --out here"
    assert command(f"{line} --seed 1")[0] == 0
    status, text = command(f"{line} --seed 2")
    assert status == 2 and "its seed is 1" in text
    assert command(f"{CALIBRATE} --out here --overwrite")[0] == 2
    (tmp_path / "here/indices.csv").write_text("my notes")
    status, text = command(f"{line} --overwrite")
    assert status == 2 and "has been changed" in text
    assert (tmp_path / "here/indices.csv").read_text() == "my notes"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sensitivity", "Nothing is free"),
        ("sensitivity --free sigma", "Expected KEY=LOW..HIGH"),
        ("sensitivity --free mu=0..1 --set mu=2", "both set and free"),
        ("sensitivity --free mu=0..1 --samples 100", "64 or 128"),
        ("sensitivity --free mu=0..1 --samples 1048576", "over the limit"),
        ("sensitivity --free mu=0..1 --method fast", "Unknown method"),
        ("sensitivity --free mu=0..1 --since 1001", "after the end"),
        (f"{SENSITIVITY} --measure leek", "Did you mean 'leak'"),
        ("calibrate --free mu=0..1", "no target"),
        ("calibrate --free mu=0..1 --target leak=1e200", "must be a number"),
        ("calibrate --free mu=0..1 --target leak=1 --discrepancy 1e200", "discrepancy must"),
        (f"{CALIBRATE} --target leek=1", "Did you mean 'leak'"),
        ("calibrate --free mu=0..1 --target leak=1 --replicates 50", "over the limit"),
        ("calibrate --free mu=0..1 --target leak=1 --discrepancy=-1", "discrepancy must"),
        ("calibrate --free mu=0..1 --target leak=1 --target-runs 0", "target_runs must"),
        ("power", "Nothing varies"),
        ("power --vary mu=0,1 --replicates 2", "5 replicates or more"),
        ("power --vary mu=0,1 --power 80", "between 0 and 1"),
        (f"{POWER} --measure leek", "Did you mean 'leak'"),
        ("power --vary mu=0,1 --baseline 2", "Unknown value of mu"),
    ],
)
def test_wrong_input_is_refused_before_any_run(command, tmp_path, line, message):
    status, text = command(line)
    assert status == 2 and message in text
    assert not (tmp_path / "results").exists() or not list((tmp_path / "results").iterdir())


@pytest.mark.parametrize(
    ("in_file", "option", "paired"),
    [("false", "", False), ("false", "--paired", True), ("true", "--no-paired", False)],
)
@pytest.mark.thorough
def test_a_pilot_is_paired_as_its_scenario_says(command, tmp_path, in_file, option, paired):
    (tmp_path / "own.toml").write_text(f"paired = {in_file}")
    assert command(f"{POWER} own.toml {option} --json --no-report")[1]["paired"] is paired


def test_a_scenarios_single_replicate_is_kept(command, tmp_path):
    (tmp_path / "own.toml").write_text("replicates = 1")
    assert command(f"{SENSITIVITY} own.toml --json --no-report")[1]["replicates"] == 1


@pytest.mark.slow
def test_a_cluster_gives_the_same_posterior():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    options = {"free": {"initial_rate": (0, 1)}, "targets": {"violation_rate": 0.3}, "seed": 1}
    options |= {"generations": 1, "weights": {}, "samples": 16, "waves": 2}
    with distributed.LocalCluster(n_workers=1, processes=False, **local) as cluster:
        remote = lexevo.calibrate(**options, client=cluster.scheduler_address)
    assert_frame_equal(remote.draws, lexevo.calibrate(**options).draws)
