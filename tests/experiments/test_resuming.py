"""Runs from different code or inputs never share a folder."""

import os
import runpy
import shutil
import sys

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import lexevo

SMALL = {"generations": 6, "concepts": 50, "monomorphemes": 50, "seed": 1, "report": False}
SCRIPT = """
import argparse, functools, os, pandas, lexevo
{head}
class Biased(lexevo.Speaker):
    def score(self, word_class):
        {body}
results = lexevo.run(speaker_class=Biased, model_reporters=dict(n=lambda m: 1), replicates={n}, **O)
"""
USE = "return word_class.violates * "
EDITS = {
    "global": ("B = VALUE", USE + "B"),
    "module": ("import params", USE + "params.B"),
    "function": ("from params import bias", USE + "bias()"),
    "inner import": ("", f"import params; {USE}params.B"),
    "argument": ("args = argparse.Namespace(b=VALUE)", USE + "args.b"),
    "dictionary": ("P = dict(b=VALUE)", f"d = {{}}; d[0] = 1; {USE}P['b']"),
    "series": ("S = pandas.Series([VALUE])", USE + "S[0]"),
    "cached": ("@functools.cache\ndef bias(): return VALUE", USE + "bias()"),
    "environment": ("os.environ['BIAS'] = 'VALUE'", USE + "float(os.getenv('BIAS'))"),
    "rare branch": ("", USE + "(VALUE if self.model.seed == 7 else 0)"),
}


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("BIAS", "")

    def run(head, body, value, replicates):
        text = SCRIPT.format(head=head, body=body, n=replicates).replace("VALUE", value)
        (tmp_path / "params.py").write_text(f"B = {value}\ndef bias(): return B")
        (path := tmp_path / f"study{len([*tmp_path.iterdir()])}.py").write_text(text)
        try:
            options = SMALL | {"out": tmp_path / "out", "progress": True}
            return runpy.run_path(str(path), {"O": options}, "__main__")["results"]
        finally:
            sys.modules.pop("params", None)

    return run


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.thorough
def test_an_edit_is_refused_and_a_comment_is_not(script, capsys, edit):
    head, body = EDITS[edit]
    script(head, body, "0.0", 1)
    with pytest.raises(lexevo.InputError, match="code of a class"):
        script(head, body, "5.00", 2)
    capsys.readouterr()
    assert len(script(f"# A remark\n{head}", f"{body}  # and another", "0.0", 2).runs) == 2
    said = capsys.readouterr().err
    assert "Keeping 1 run" in said and "Replaying" not in said


def test_a_value_that_touches_one_run_is_found(tmp_path):
    def biased(seed):
        class Biased(lexevo.Speaker):
            def score(self, word_class):
                return 5.0 * word_class.violates * (self.model.seed == seed)

        return SMALL | {"speaker_class": Biased, "replicates": 3, "out": tmp_path}

    last = int(lexevo.run(**biased(0)).runs["seed"][2])
    with pytest.raises(lexevo.InputError, match="run 2 now gives another"):
        lexevo.run(**biased(last))
    assert lexevo.run(**biased(1)).complete


def test_code_that_is_not_repeatable_is_told_why(tmp_path):
    class Noisy(lexevo.Speaker):
        def score(self, word_class):
            return np.random.default_rng().normal()

    lexevo.run(**SMALL, speaker_class=Noisy, out=tmp_path)
    with pytest.raises(lexevo.InputError, match=r"not repeatable.*self\.rng"):
        lexevo.run(**SMALL, speaker_class=Noisy, replicates=2, out=tmp_path)
    noisy = {"model_reporters": {"noise": lambda model: os.urandom(8).hex()}, "out": tmp_path / "b"}
    lexevo.run(**SMALL, **noisy)
    assert lexevo.run(**SMALL, **noisy, replicates=2).complete


def test_a_checkpoint_of_other_code_is_not_continued(tmp_path, monkeypatch):
    class Biased(lexevo.Speaker):
        def score(self, word_class):
            if self.model.generation == int(os.getenv("STOP")):
                raise KeyboardInterrupt
            return float(os.getenv("BIAS")) * word_class.violates

    def run(bias, stop, **options):
        monkeypatch.setenv("BIAS", bias), monkeypatch.setenv("STOP", stop)
        return lexevo.run(**SMALL, speaker_class=Biased, **options)

    with pytest.raises(KeyboardInterrupt):
        run("0", "5", checkpoint_every=2, out=tmp_path)
    with pytest.raises(lexevo.InputError, match="now gives another"):
        run("5", "9", checkpoint_every=2, out=tmp_path)
    assert_frame_equal(run("0", "9", checkpoint_every=2, out=tmp_path).model, run("0", "9").model)


def test_an_edited_lexevo_is_refused(tmp_path, monkeypatch):
    lexevo.run(**SMALL, out=tmp_path)
    monkeypatch.setattr("lexevo.experiments.design.software.LEXEVO_SOURCE", "other")
    with pytest.raises(lexevo.InputError, match="lexevo's own code"):
        lexevo.run(**SMALL, out=tmp_path)


def test_a_folder_holds_its_language(tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "stems.csv").write_text("word,segments\nsasu,s a s u\nshosh,ʃ o ʃ\n", "utf-8")
    (language := tmp_path / "mine.toml").write_text(
        'compounds = "data/c.csv"\nmonomorphemes = "data/stems.csv"\n'
        '[patterns]\nclash = "sibilant-harmony"\n'
    )
    words = "word,segments\nsa+su,s a + s u\nsa+sho,s a + ʃ o\nshi+sho,ʃ i + ʃ o\n{}+sa,ʃ i + s a\n"
    (data / "c.csv").write_text(words.format("TYPO"), "utf-8")
    in_memory = lexevo.run(**SMALL, language=language)
    lexevo.run(**SMALL, language=language, out=tmp_path / "out")
    (data / "c.csv").write_text(words.format("shi"), "utf-8")
    with pytest.raises(lexevo.InputError, match="an input file"):
        lexevo.run(**SMALL, language=language, out=tmp_path / "out")
    shutil.rmtree(data)
    for results in (in_memory, lexevo.load((tmp_path / "out").rename(tmp_path / "moved"))):
        (model := results.community()).run_model()
        assert model.datacollector.get_model_vars_dataframe()["leak"].tolist() == list(
            results.model["leak"]
        )
        assert lexevo.load_language(results.settings().language).name == "mine"
