"""The folder of a discovery holds a whole result, or else the same command writes it again."""

import errno
import shutil

import pytest

import lexevo
from lexevo.files import ledger, writing
from lexevo.viz.report import discovery

NAMES = ["constraints.csv", "grammar.tsv", "result.json", "report.html"]


@pytest.fixture
def save(monkeypatch):
    def with_text(folder, text, **options):
        monkeypatch.setattr(discovery, "_contents", lambda *_: dict.fromkeys(NAMES, text))
        lexevo.save_discovery(None, folder, **options)

    return with_text


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def on_call(number, function, action):
    calls = iter(range(1000))
    return lambda *arguments: (action() if next(calls) == number else None, function(*arguments))[1]


def fill_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("number", range(len(NAMES)))
def test_a_full_disk_keeps_the_earlier_report_whole(save, tmp_path, monkeypatch, number):
    save(tmp_path, b"old")
    monkeypatch.setattr(ledger._Hashing, "write", on_call(number, ledger._Hashing.write, fill_disk))
    with pytest.raises(OSError, match="No space"):
        save(tmp_path, b"new", overwrite=True)
    assert contents(tmp_path) == dict.fromkeys(NAMES, b"old")
    assert not list(tmp_path.glob(writing.DRAFT))


@pytest.mark.parametrize("number", range(len(NAMES)))
def test_a_late_failure_leaves_no_part_of_a_report(save, tmp_path, monkeypatch, number):
    monkeypatch.setattr(writing, "_rename", on_call(number, writing._rename, fill_disk))
    with pytest.raises(OSError, match="No space"):
        save(tmp_path, b"new")
    assert not contents(tmp_path)


@pytest.mark.parametrize("number", range(len(NAMES)))
def test_after_a_kill_the_same_command_writes_the_report(save, tmp_path, monkeypatch, number):
    first, killed = tmp_path / "first", tmp_path / "killed"
    as_a_kill_leaves_it = on_call(number, writing._rename, lambda: shutil.copytree(first, killed))
    monkeypatch.setattr(writing, "_rename", as_a_kill_leaves_it)
    save(first, b"old")
    assert "report.html" not in contents(killed)
    save(killed, b"new")
    assert contents(killed) == dict.fromkeys(NAMES, b"new")
    assert not list(killed.glob(writing.DRAFT))
