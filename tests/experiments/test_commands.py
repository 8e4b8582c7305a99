"""Whole commands, as a user starts and stops them."""

import os
import random
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numba
import psutil
import pytest
from pandas.testing import assert_frame_equal

import lexevo
from lexevo.cli.main import main
from lexevo.experiments.execution.progress import Progress, on_compiling

LEXEVO = [sys.executable, "-m", "lexevo"]
SMALL = "--set concepts=50 --set monomorphemes=50 --no-report"
SWEEP = f"sweep --set network=complete --vary speakers=1,16 --set generations=40 {SMALL}"
LONG = shlex.split(f"{SWEEP} --replicates 48 --seed 1")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["lexevo", *shlex.split(line)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, "".join(capsys.readouterr())

    return call


def test_run_writes_a_new_folder_each_time(command, tmp_path):
    for folder in ("village", "village-2"):
        status, text = command(f"run village --set generations=2 {SMALL}")
        assert status == 0
        assert folder in text and "violation_rate" in text
        assert len(lexevo.load(tmp_path / "results" / folder).model) == 3


def test_a_run_says_what_network_it_read(command, tmp_path):
    (tmp_path / "ties.csv").write_text("source,target,weight\nann,bo,2\nbo,cy,1\n")
    _, text = command(f"run --set network=ties.csv --set generations=1 {SMALL}")
    assert "Read ties.csv: 3 nodes, 2 edges, undirected, weighted" in text


def test_the_recorded_command_repeats_the_runs(command, tmp_path):
    points = [{"note": "it's $x, =1", "groups.a b.size": 1}, {"note": "007", "mu": {"*pp": 1}}]
    options = {"vary": {"constraints": ["all", ["*pp", "*tp"]]}, "labels": ["note"]}
    results = lexevo.sweep("village", points=points, generations=2, replicates=2, **options)
    line = results.command.removeprefix("lexevo ")
    assert command(f"{line} --no-report --out again")[0] == 0
    assert_frame_equal(lexevo.load(tmp_path / "again").model, results.model, check_exact=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run vilage", "Did you mean 'village'"),
        ("run --set pairing=both", "'link', 'hearer' or 'speaker'"),
        ("run --set turnover", "KEY=VALUE"),
        ("run --seed -1", "seed"),
        ("run --threads 0", "threads"),
        ("run --set groups.a.size=2", "only 1"),
        ("sweep", "Nothing varies"),
        ("report absent", "not a results folder"),
    ],
)
def test_wrong_input_gives_status_2(command, tmp_path, line, message):
    status, text = command(line)
    assert status == 2
    assert message in text
    assert not list(tmp_path.glob("**/run.json"))


def test_only_a_cache_miss_in_our_kernels_counts_as_compiling():
    heard = []
    with on_compiling(lambda: heard.append(1)):
        numba.njit(lambda: 1)()
        assert not heard

        def kernel():
            return 1

        kernel.__module__ = "lexevo.threads"
        numba.njit(kernel)()
    assert heard


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.005)


@posix
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
@pytest.mark.thorough
def test_a_stopped_sweep_resumes_to_the_same_bytes(command, tmp_path, stop):
    with subprocess.Popen([*LEXEVO, *LONG, "--out", "cut"], stderr=subprocess.PIPE) as process:
        wait_for(lambda: any(tmp_path.glob("cut/parts/*.zip")), process)
        workers = psutil.Process(process.pid).children()
        process.send_signal(getattr(signal, stop))
        errors = process.communicate(timeout=60)[1].decode()
    assert process.returncode == (130 if stop == "SIGINT" else -9)
    assert "Traceback" not in errors
    for worker in psutil.wait_procs(workers, timeout=1)[1]:
        with suppress(psutil.NoSuchProcess):
            assert worker.status() == psutil.STATUS_ZOMBIE
    with pytest.warns(UserWarning, match="not whole"):
        assert 0 < len(lexevo.load("cut").runs) < 96
    assert "Keeping" in command(shlex.join([*LONG, "--out", "cut"]))[1]
    command(shlex.join([*LONG, "--out", "whole", "--threads", "1"]))
    for name in ("model.csv", "runs.csv"):
        assert (tmp_path / "cut" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    assert_frame_equal(lexevo.load("cut").speakers, lexevo.load("whole").speakers, check_exact=True)


@posix
@pytest.mark.slow
@pytest.mark.parametrize("checkpoints", ["", "--checkpoint-every 20"])
def test_a_village_killed_at_random_moments_ends_as_an_unbroken_one(command, tmp_path, checkpoints):
    line, moments = "run village --replicates 12 --seed 1 --no-report --quiet", random.Random(1)
    ledger = tmp_path / "cut/.lexevo-results"

    def written():
        return ledger.stat().st_mtime_ns if ledger.exists() else 0

    for _ in range(4):
        before = written()
        with subprocess.Popen(
            [*LEXEVO, *shlex.split(f"{line} {checkpoints} --out cut")]
        ) as process:
            wait_for(lambda before=before: written() != before, process)
            time.sleep(moments.uniform(0, 1.5))
            process.kill()
        assert process.returncode in (0, -9)
    assert command(f"{line} {checkpoints} --out cut")[0] == command(f"{line} --out whole")[0] == 0
    for name in ("model", "speakers", "runs"):
        assert_frame_equal(lexevo.load("cut")[name], lexevo.load("whole")[name], check_exact=True)
    assert (tmp_path / "cut/model.csv").read_bytes() == (tmp_path / "whole/model.csv").read_bytes()


@posix
@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "line", "status", "message"),
    [
        ("-f 40", "run --no-report", 1, "File too large"),
        ("-v 3000000", "run --set network=ring --set speakers=900000", 2, "GB of memory"),
    ],
)
def test_limits_of_the_machine_end_in_a_message(tmp_path, limit, line, status, message):
    lexevo.run(generations=1)  # The kernels' cache is a file too.
    script = f"ulimit {limit}; exec {shlex.join(LEXEVO)} {line} --out out"
    ended = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, "Traceback" in ended.stderr) == (status, False)
    assert message in ended.stderr
    assert not (tmp_path / "out/model.csv").exists()


UNGUARDED = """
import sys
import lexevo
from lexevo.experiments.execution import workers

workers._may_fork = lambda: False
workers._WORTH_A_SPAWN = 0
print("started")

class Biased(lexevo.Speaker):
    def score(self, word_class):
        return 3.0 * word_class.violates

options = dict(network="karate", generations=3, replicates=4, seed=1, speaker_class=Biased,
               model_reporters={"age": lambda model: model.generation}, report=False)
assert lexevo.run(**options, out="out").model.equals(lexevo.run(**options, threads=1).model)
assert "matplotlib" not in sys.modules
"""


@pytest.mark.thorough
def test_a_script_without_a_main_guard_in_fresh_processes(tmp_path):
    (tmp_path / "study.py").write_text(UNGUARDED)
    ended = subprocess.run(
        [sys.executable, "study.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "started\n", "")


@posix
@pytest.mark.parametrize(
    "swallow",
    [
        "ctypes.CFUNCTYPE(None)(interrupt)()",
        "with contextlib.suppress(KeyboardInterrupt): interrupt()",
    ],
)
def test_ctrl_c_cannot_be_swallowed(swallow):
    script = f"""
import contextlib, ctypes, signal, time
from lexevo.cli.interrupts import ending_on_ctrl_c
signal.signal(signal.SIGINT, signal.default_int_handler)
interrupt = lambda: signal.raise_signal(signal.SIGINT)
with ending_on_ctrl_c():
    {swallow}
    time.sleep(30)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (130, b"")


def test_progress_is_not_whole_while_runs_are_unfinished(capsys, monkeypatch):
    monkeypatch.setattr("lexevo.experiments.execution.progress._SECONDS_BETWEEN_LINES", 0)
    progress = Progress(shown=True)
    progress.start(runs=6, finished=0, work=6)
    progress.advance(3)
    progress.finished = 3
    progress.advance(3)
    lines = [line.partition(",")[0] for line in capsys.readouterr().err.splitlines()]
    assert lines == [" 50%", " 99%  3 of 6 runs"]
