"""What other machines do differently, as far as a mock can show it."""

import errno
import math
import multiprocessing.connection as connections
import os
import socket

import pytest

import lexevo
from lexevo import control_groups, memory, threads
from lexevo.experiments.engine import FailedRunsWarning
from lexevo.experiments.execution import workers

SMALL = {"generations": 2, "concepts": 20, "monomorphemes": 20, "seed": 1, "report": False}
posix = pytest.mark.skipif(os.name != "posix", reason="mocks a POSIX call")
VERSION_1 = {
    "memory.limit_in_bytes": "900",
    "memory.usage_in_bytes": "500",
    "memory.stat": "inactive_file 1\ntotal_inactive_file 200",
}
QUOTA_1 = {"cpu.cfs_quota_us": "50000", "cpu.cfs_period_us": "100000"}
VERSION_2 = {
    "memory.max": "900",
    "memory.current": "500",
    "memory.stat": "active_file 50\ninactive_file 150",
    "cpu.max": "50000 100000",
}
UNLIMITED = {"memory.max": "max", "cpu.max": "max 100000"}


@pytest.mark.parametrize(
    ("membership", "groups"),
    [
        ("0::/", {"": VERSION_2}),
        ("0::/job/step", {"job": VERSION_2, "job/step": UNLIMITED}),
        ("4:memory:/job/step\n2:cpu,cpuacct:/job", {"memory/job": VERSION_1, "cpu/job": QUOTA_1}),
        ("4:memory:/docker/1\n2:cpu:/docker/1", {"memory": VERSION_1, "cpu": QUOTA_1}),
    ],
)
def test_limits_of_control_groups(tmp_path, monkeypatch, membership, groups):
    monkeypatch.setattr(control_groups, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(control_groups, "_MOUNT", tmp_path)
    assert control_groups.memory_left() == control_groups.cpu_quota() == math.inf
    (tmp_path / "cgroup").write_text(membership + "\n")
    for group, files in groups.items():
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (tmp_path / group / name).write_text(text + "\n")
    assert (memory.available_memory(), threads.available_cores.__wrapped__()) == (600, 1)


@posix
def test_pipes_that_are_no_connections_as_on_windows(monkeypatch):
    if not workers._may_fork():
        pytest.skip("the mock pipe cannot be sent to a fresh process")
    members = {k: v for k, v in vars(connections.Connection).items() if not k.startswith("__")}
    pipe_end = type("PipeConnection", (connections._ConnectionBase,), members)
    monkeypatch.setattr(
        connections, "Pipe", lambda duplex: [pipe_end(end.detach()) for end in socket.socketpair()]
    )
    monkeypatch.setattr(workers, "_WORTH_A_FORK", 0)
    monkeypatch.setattr(threads, "available_cores", lambda: 2)
    assert lexevo.run(**SMALL, network="karate", replicates=4).complete


@posix
@pytest.mark.filterwarnings("ignore:.*flock")
def test_a_file_system_without_locks(tmp_path, monkeypatch):
    def flock(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", flock)
    for replicates in (1, 2):
        assert lexevo.run(**SMALL, replicates=replicates, out=tmp_path).complete


def test_running_out_of_memory_keeps_what_is_finished(tmp_path):
    def greedy(model):
        return len(bytes(2**60 if model.settings.mu else 0))

    options = SMALL | {"model_reporters": {"size": greedy}}
    with pytest.warns(FailedRunsWarning, match="Memory ran out"):
        lexevo.sweep(**options, vary={"mu": [0, 1]}, out=tmp_path)
    with pytest.warns(UserWarning, match="1 failed"):
        assert lexevo.load(tmp_path).runs["mu"].tolist() == [0]
    with pytest.raises(lexevo.InputError, match="Memory ran out"):
        lexevo.run(**options, mu=1)
