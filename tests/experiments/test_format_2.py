"""Never regenerate these files: they stand for what users of 0.2.0 have kept."""

import json
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import lexevo
from tests.experiments.stored_examples import CHECKPOINTS, SWEEPS, ending

STORED = Path(__file__).with_name("format_2")


@pytest.mark.parametrize("name", SWEEPS)
def test_every_table_opens_as_it_was_written(name):
    results = lexevo.load(STORED / name)
    for path in (STORED / name).glob("*.csv"):
        table = getattr(results, path.stem)
        as_text = pd.read_csv(path)
        assert list(table) == list(as_text) and len(table) == len(as_text)
        numbers = list(table.select_dtypes("number"))
        assert_frame_equal(table[numbers].astype(float), as_text[numbers].astype(float))
    assert results.settings(0).concepts == SWEEPS[name]["concepts"]


@pytest.mark.parametrize("name", SWEEPS)
def test_a_stored_run_is_repeated_from_its_folder(name):
    results = lexevo.load(STORED / name)
    last = results.final.iloc[-1]
    (model := results.community(int(last["run"]))).run_model()
    end = model.datacollector.get_model_vars_dataframe().iloc[-1]
    measures = [name for name in end.index if name in last]
    assert len(measures) > 10
    assert end[measures].tolist() == pytest.approx(last[measures].tolist(), abs=1e-4, nan_ok=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", SWEEPS)
def test_stored_results_get_a_report(name, tmp_path):
    page = lexevo.write_report(lexevo.load(STORED / name), tmp_path / "report.html")
    assert {"living": "migr", "phonology": "pattern by pattern"}[name] in page.read_text("utf-8")


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_goes_on_as_it_would_have(name):
    settings, code = CHECKPOINTS[name]
    model = lexevo.load_checkpoint(STORED / f"{name}.npz", **code)
    assert model.generation == settings["generations"] // 2
    model.run_model()
    assert ending(model) == json.loads((STORED / "endings.json").read_text("utf-8"))[name]
    whole = lexevo.SpeechCommunity(rng=1, **settings, **code)
    whole.run_model()
    for table in ("model", "group", "agent"):
        get = f"get_{table}_vars_dataframe"
        assert_frame_equal(*(getattr(each.datacollector, get)() for each in (model, whole)))
