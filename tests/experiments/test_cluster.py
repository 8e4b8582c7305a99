"""Sweeps on a real Dask scheduler and workers, all on the loopback interface."""

import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from pandas.testing import assert_frame_equal

import lexevo
from lexevo.experiments.design import software
from lexevo.experiments.storage.stores import Memory

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
OPTIONS = {"vary": {"turnover": [0.5, 1]}, "generations": 5, "concepts": 50, "seed": 1}


def assert_same(one, other):
    assert one.complete
    for name in ("model", "speakers", "runs"):
        assert_frame_equal(one[name], other[name], check_exact=True)


def test_a_cluster_gives_the_same_tables():
    options = OPTIONS | {"network": "karate", "replicates": 2}
    with distributed.LocalCluster(n_workers=1, processes=False, **LOOPBACK) as cluster:
        remote = lexevo.sweep(**options, client=cluster.scheduler_address)
    assert_same(remote, lexevo.sweep(**options))


def test_a_worker_with_another_lexevo_is_refused(monkeypatch):
    ours = SimpleNamespace(**vars(software) | {"LEXEVO_SOURCE": "edited"})
    monkeypatch.setattr("lexevo.experiments.execution.cluster.software", ours)
    with (
        distributed.LocalCluster(n_workers=1, processes=False, **LOOPBACK) as cluster,
        pytest.raises(lexevo.InputError, match="has another lexevo"),
    ):
        lexevo.sweep(**OPTIONS, client=cluster.scheduler_address)


def test_a_scheduler_that_does_not_answer_is_wrong_input(monkeypatch):
    monkeypatch.setattr("lexevo.experiments.execution.cluster._SECONDS_TO_CONNECT", 0.1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(lexevo.InputError, match="Cannot reach"):
            lexevo.sweep(**OPTIONS, client=f"tcp://127.0.0.1:{closed.getsockname()[1]}")


@pytest.mark.slow
def test_workers_need_none_of_the_users_files_and_may_be_killed(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (home / "ring.edges").write_text("".join(f"{n} {(n + 1) % 20}\n" for n in range(20)))
    (home / "my_values.py").write_text("import functools\n@functools.cache\ndef bias(): return 2.0")
    (home / "my_speakers.py").write_text(
        "import lexevo, my_values\n"
        "class Biased(lexevo.Speaker):\n"
        "    def score(self, word_class):\n"
        "        return my_values.bias() * word_class.violates\n"
        "def late(model):\n"
        "    import my_values\n"
    )
    with ExitStack() as stack:
        cluster = stack.enter_context(
            distributed.LocalCluster(n_workers=0, processes=False, **LOOPBACK)
        )
        client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
        line = f"-m distributed.cli.dask_worker {cluster.scheduler_address} --host 127.0.0.1"
        line += " --nthreads 1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"
        workers = [
            subprocess.Popen([sys.executable, *shlex.split(line)], cwd=tmp_path) for _ in "ab"
        ]
        for worker in workers:
            stack.enter_context(worker)
            stack.callback(worker.kill)
        client.wait_for_workers(2, timeout=120)

        # A relative path and a module that the workers cannot find.
        monkeypatch.chdir(home)
        monkeypatch.syspath_prepend(home)
        options = OPTIONS | {"network": "ring.edges", "replicates": 30, "generations": 60}
        options["speaker_class"] = __import__("my_speakers").Biased
        late = {"late": __import__("my_speakers").late}
        with pytest.raises(lexevo.InputError, match="lacks the module my_values"):
            lexevo.sweep(**options, model_reporters=late, client=client)
        expected, add = lexevo.sweep(**options), Memory.add

        def add_and_kill(self, *batch):
            workers[0].kill()
            add(self, *batch)

        monkeypatch.setattr(Memory, "add", add_and_kill)
        assert_same(lexevo.sweep(**options, client=client), expected)
        assert workers[0].poll() == -9
