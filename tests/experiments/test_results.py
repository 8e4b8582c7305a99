import csv
import json
import shutil
from pathlib import Path
from statistics import fmean

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import lexevo
from lexevo.experiments.storage.stores import Folder
from lexevo.files import writing

SMALL = {"generations": 2, "concepts": 20, "monomorphemes": 20, "seed": 1, "report": False}
STORED = Path(__file__).with_name("format_1")
TEXTS = ["=1+1", "@x", "+a", "-b", "'=c", "NA", "null", "nan", "007", "1e3", "-5", 'a,"b"\n', ""]


def test_text_is_no_formula_in_csv_and_loads_as_typed(tmp_path):
    points = [{"condition": text} for text in TEXTS]
    reporters = {"=name": lambda model: "=cmd", "list": lambda model: [1, 2]}
    lexevo.sweep(**SMALL, points=points, model_reporters=reporters, csv=True, out=tmp_path)
    results = lexevo.load(tmp_path)
    assert results.runs["condition"].tolist() == TEXTS
    assert set(results.model["=name"]) == {"=cmd"}
    for name in ("model", "runs", "speakers"):
        with (tmp_path / f"{name}.csv").open(newline="") as file:
            rows = list(csv.reader(file))
        assert list(dict.fromkeys(row[0] for row in rows[1:])) == [
            *(f"'{text}" for text in TEXTS[:4]),
            *TEXTS[4:],
        ]
        assert not any(cell.startswith("=") for row in rows for cell in row)


@given(st.text())
def test_no_text_starts_a_formula(text):
    safe = writing.spreadsheet_text(text)
    assert safe in (text, f"'{text}")
    assert not safe.lstrip().startswith(("=", "@"))


def test_files_hold_what_load_gives(tmp_path):
    results = lexevo.sweep(**SMALL, vary={"turnover": [0.25, 1]}, out=tmp_path)
    table = pd.read_csv(tmp_path / "model.csv")
    assert_frame_equal(table, results.model, check_dtype=False, rtol=1e-12)
    assert_frame_equal(pd.read_parquet(tmp_path / "speakers.parquet"), results.speakers)
    info = json.loads((tmp_path / "run.json").read_text())
    assert info == results.info
    assert (info["format_version"], info["status"]) == (2, "complete")
    assert info["settings"].keys() == lexevo.Settings.model_fields.keys()
    assert {"lexevo", "mesa", "numpy"} <= info["versions"].keys()


def test_an_unseeded_run_records_its_seed():
    drawn = lexevo.run(**SMALL | {"seed": None})
    assert_frame_equal(drawn.model, lexevo.run(**SMALL | {"seed": drawn.info["seed"]}).model)


def test_a_file_that_was_there_first_stays(tmp_path):
    (tmp_path / "model.csv").write_text("mine")
    with pytest.raises(lexevo.InputError, match=r"model\.csv already exists"):
        lexevo.run(**SMALL, out=tmp_path)
    with pytest.raises(lexevo.InputError, match=r"model\.csv already exists"):
        lexevo.run(**SMALL, out=tmp_path, overwrite=True)
    with pytest.raises(lexevo.InputError, match="is a file"):
        lexevo.run(**SMALL, out=tmp_path / "model.csv")
    assert (tmp_path / "model.csv").read_text() == "mine"


def test_a_folder_takes_one_command_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr("lexevo.files.ledger._SECONDS_FOR_THE_LOCK", 0)
    with Folder(tmp_path).claimed(overwrite=False):  # noqa: SIM117
        with pytest.raises(lexevo.InputError, match="Another command"):
            lexevo.run(**SMALL, out=tmp_path, overwrite=True)
    assert lexevo.run(**SMALL, out=tmp_path).complete


@pytest.mark.filterwarnings("ignore:These results are not whole")
@pytest.mark.parametrize("failing", range(18))
@pytest.mark.thorough
def test_a_disk_that_fills_at_any_write_leaves_nothing_false(tmp_path, monkeypatch, failing):
    lexevo.run(**SMALL, replicates=2, out=tmp_path)
    expected, calls = lexevo.run(**SMALL, replicates=3), iter(range(99))

    def fsync(descriptor):
        if next(calls) >= failing:
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(writing.os, "fsync", fsync)
        lexevo.run(**SMALL, replicates=3, out=tmp_path)
    left = lexevo.load(tmp_path)
    assert not left.complete or len(left.runs) == len(left.info["runs"])
    for name in ("model", "speakers"):
        assert_frame_equal(left[name], expected[name][: 3 * len(left.runs)])
    lexevo.run(**SMALL, replicates=3, out=tmp_path)
    assert_frame_equal(lexevo.load(tmp_path).speakers, expected.speakers)
    assert len(pd.read_csv(tmp_path / "model.csv")) == 9
    assert not [*tmp_path.glob("parts"), *tmp_path.glob("*.unfinished")]


def test_a_disk_too_full_for_a_checkpoint_stops_the_sweep_and_fails_no_run(tmp_path, monkeypatch):
    def savez(*arguments, **arrays):
        raise OSError(28, "No space left on device")

    design = SMALL | {"replicates": 2, "checkpoint_every": 1, "threads": 1, "out": tmp_path}
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("numpy.savez", savez)
        lexevo.run(**design)
    assert lexevo.run(**design).complete


def test_a_full_disk_is_named_when_a_writer_trips_over_it(tmp_path):
    with (
        pytest.raises(OSError, match=r"No space.*plot\.pdf"),
        writing.replacing(tmp_path / "plot.pdf"),
    ):
        try:
            raise OSError(28, "No space left on device")
        except OSError:
            raise AttributeError("pos") from None
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize("name", ["run.json", "model.parquet", "runs.parquet"])
@pytest.mark.parametrize("cut", [True, False])
def test_a_cut_or_missing_file_is_refused(tmp_path, name, cut):
    path = shutil.copytree(STORED / "results", tmp_path / "copy") / name
    path.write_bytes(path.read_bytes()[:-40]) if cut else path.unlink()
    with pytest.raises(lexevo.InputError, match=name):
        lexevo.load(path.parent)["model"]


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format": "lexevo results", "format_version": 3}')
    with pytest.raises(lexevo.InputError, match="Upgrade"):
        lexevo.load(tmp_path)


def test_files_of_format_1_still_open():
    """Never regenerate these files: they stand for what users have kept."""
    results = lexevo.load(STORED / "results")
    table = pd.read_csv(STORED / "results/model.csv")
    assert_frame_equal(results.model, table, check_dtype=False)
    assert (results.network(1).size, results.settings(1).turnover) == (3, 1)
    model = lexevo.load_checkpoint(STORED / "checkpoint.npz", generations=4)
    rate = fmean([speaker.violation_rate for speaker in model.speakers])
    assert rate == pytest.approx(table["violation_rate"].iloc[-1])
    model.run_model()
    assert model.datacollector.get_model_vars_dataframe().index.tolist() == [0, 1, 2, 3, 4]


class OwnVillage(lexevo.SpeechCommunity):
    def __init__(self, *, turnover=1, **settings):
        super().__init__(network=nx.path_graph("abcde"), turnover=turnover / 2, **settings)


def test_results_show_the_settings_that_a_model_class_chose(tmp_path):
    design = {"model_class": OwnVillage, "generations": 3, "seed": 1, "threads": 1}
    lexevo.sweep(vary={"turnover": [0.5, 1]}, out=tmp_path, **design)
    results = lexevo.load(tmp_path)
    assert results.final["turnover"].tolist() == [0.5, 1]
    assert [results.settings(run).turnover for run in (0, 1)] == [0.25, 0.5]
    assert list(results.network(1).labels) == list("abcde")
    assert results.info["points"][0]["resolved"]["speakers"] == 5
    model = results.community(0, model_class=OwnVillage)
    model.run_model()
    assert model.datacollector.model_vars["agreement"][-1] == results.final["agreement"][0]
    more = lexevo.sweep(vary={"turnover": [0.5, 1]}, out=tmp_path, replicates=2, **design)
    assert len(more.final) == 4


def test_the_summary_gives_both_clusters_where_runs_split():
    settings = SMALL | {"generations": 80, "coinage_source": "lexicon", "learner": "optimum"}
    vary = {"constraints": ["sensitive"], "coinages": [0, 20]}
    results = lexevo.sweep(**settings, vary=vary, replicates=12)
    still, split = lexevo.summarize(results).itertuples()
    clusters = f"{split.lower_mean:.4f} or {split.upper_mean:.4f}"
    *_, first, second = str(results).splitlines()
    assert (f"{still.mean:.4f}" in first, " or " in first) == (True, False)
    assert (clusters in second, f"{split.mean:.4f}" in second) == (True, False)
    assert clusters in results._repr_html_()
