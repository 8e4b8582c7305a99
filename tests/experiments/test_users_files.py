"""No file is lost that lexevo did not write, or that has been changed since."""

import errno
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import lexevo
from lexevo.experiments.engine import RunFailed
from lexevo.experiments.execution import simulation
from lexevo.experiments.storage.tables import file_stem
from lexevo.files import writing

SMALL = {"generations": 4, "concepts": 20, "monomorphemes": 20, "seed": 1, "report": False}
FORMAT_1 = Path(__file__).with_name("format_1") / "results"


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def plant(folder, name):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    return path


@pytest.mark.parametrize("old", ["format 1", "format 2"])
def test_overwriting_removes_the_old_results_and_nothing_else(tmp_path, old):
    if old == "format 1":
        shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    else:
        lexevo.run(**SMALL, word_histories=True, checkpoint_every=2, out=tmp_path)
    mine = {"words.csv", "speakers.csv", "groups.parquet", "parts/7.zip", "checkpoints/run-1.npz"}
    for name in mine:
        plant(tmp_path, name)
    results = lexevo.run(**SMALL, collect_speakers_every=0, out=tmp_path, overwrite=True)
    assert {name for name, content in contents(tmp_path).items() if content == b"mine"} == mine
    new = {"run.json", "model.csv", "model.parquet", "runs.csv", "runs.parquet"}
    assert contents(tmp_path).keys() == mine | new
    assert (len(results.model), len(results.groups)) == (5, 0)


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("model.csv", {}),
        ("speakers.csv", {"csv": True}),
        ("report.html", {"report": True}),
        ("checkpoints/run-1.npz", {"checkpoint_every": 2}),
        ("parts/1.zip", {}),
    ],
)
@pytest.mark.thorough
def test_a_file_in_the_way_is_named_and_nothing_changes(tmp_path, name, options, overwrite):
    lexevo.run(**SMALL, out=tmp_path)
    path, before = plant(tmp_path, name), contents(tmp_path)
    with pytest.raises(lexevo.InputError, match=path.name):
        lexevo.run(**SMALL | options, replicates=2, out=tmp_path, overwrite=overwrite)
    assert contents(tmp_path) == before


@pytest.mark.thorough
def test_format_1_is_reported_on_and_its_edited_files_stay(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    table = tmp_path / "model.csv"
    table.write_text(table.read_text().replace("\n", ",my_notes\n", 1))
    for _ in range(2):
        report = lexevo.write_report(lexevo.load(tmp_path))
    with pytest.raises(lexevo.InputError, match=r"model\.csv"):
        lexevo.run(**SMALL, out=tmp_path, overwrite=True)
    report.write_text("annotated")
    with pytest.raises(lexevo.InputError, match=r"report\.html has been changed"):
        lexevo.write_report(lexevo.load(tmp_path))


def test_a_replication_spares_a_file_that_it_did_not_write(tmp_path):
    plant(tmp_path, "figure-6.png")
    with pytest.raises(lexevo.InputError, match=r"figure-6\.png already exists"):
        lexevo.reproduce(tmp_path, overwrite=True)


@pytest.mark.parametrize(("generation", "every"), [(1, None), (4, None), (2, 2)])
@pytest.mark.thorough
def test_a_typo_leaves_the_old_results(tmp_path, generation, every):
    class Mistyped(lexevo.Speaker):
        def step(self):
            return self.model.generation == generation and self.lexicom

    options = SMALL | {"out": tmp_path, "checkpoint_every": every}
    lexevo.run(**options)
    before = contents(tmp_path)
    with pytest.raises(RunFailed, match="lexicom"):
        lexevo.run(**options, speaker_class=Mistyped, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["model.csv", "model.parquet", "speakers.parquet", "runs.parquet"])
def test_running_again_restores_a_deleted_table(tmp_path, name):
    lexevo.run(**SMALL, replicates=2, out=tmp_path)
    before = contents(tmp_path)
    (tmp_path / name).unlink()
    lexevo.run(**SMALL, replicates=2, out=tmp_path)
    assert contents(tmp_path) == before


def test_a_path_is_resolved_once(tmp_path, monkeypatch):
    plant(home := tmp_path / "home", "ties.csv").write_text("source,target\na,b\nb,c\n")
    plant(home, "study.toml").write_text("turnover = 0.5")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    monkeypatch.chdir(tmp_path)
    lexevo.run("~/study.toml", **SMALL, network="~/ties.csv", checkpoint_every=4, out="~/trunk")
    assert lexevo.load("~/trunk").network().size == 3
    branch = lexevo.run(start="~/trunk/checkpoints/run-0.npz", generations=5, out="b", report=False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b", "home"]
    monkeypatch.chdir(home)
    shutil.rmtree("trunk")
    assert (len(branch.model), branch.community().generation) == (6, 4)


def test_a_folder_is_one_study_however_its_path_is_written(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    lexevo.run(**SMALL, initial_rate=0.1, out=tmp_path / "study")
    with pytest.raises(lexevo.InputError, match=r"its initial_rate is 0\.1, not 0\.9"):
        lexevo.run(**SMALL, initial_rate=0.9, out="~/study")
    replaced = lexevo.run(**SMALL, initial_rate=0.9, out="~/study", overwrite=True)
    assert replaced.model["violation_rate"][0] == pytest.approx(0.9)


def test_a_table_may_have_any_name(tmp_path, monkeypatch):
    names, usual = ["log", "Log", "../up", "con", "runs.json", "ʃ"], simulation.tables_of

    def with_more(*arguments):
        tables = usual(*arguments)
        more = tables["runs"].select(["run"])
        return tables | {name: more.append_column("name", [[name]]) for name in names}

    monkeypatch.setattr(simulation, "tables_of", with_more)
    for replicates in (1, 2):
        lexevo.run(**SMALL, replicates=replicates, csv=True, out=tmp_path / "out")
    for results in (lexevo.load(tmp_path / "out"), lexevo.run(**SMALL, replicates=2)):
        assert [results[name]["name"].tolist() for name in names] == [[n, n] for n in names]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@given(st.text(), st.text())
def test_tables_have_safe_and_distinct_files(one, other):
    assert file_stem(one).isascii() and file_stem(one).replace("-", "_").isidentifier()
    assert (file_stem(one).lower() == file_stem(other).lower()) == (one == other)


def test_a_table_that_is_open_on_windows_loses_no_run(tmp_path, monkeypatch):
    lexevo.run(**SMALL, out=tmp_path)
    replace = Path.replace

    def refusing(draft, path):
        if path.name == "model.csv":
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        return replace(draft, path)

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"close it.*model\.csv"):
        patch.setattr(Path, "replace", refusing)
        patch.setattr(writing, "_SECONDS_BETWEEN_RENAMES", (0,))
        lexevo.run(**SMALL, replicates=2, out=tmp_path)
    results = lexevo.run(**SMALL, replicates=2, out=tmp_path)
    assert_frame_equal(pd.read_csv(tmp_path / "model.csv"), results.model, check_dtype=False)
    assert len(results.runs) == 2
