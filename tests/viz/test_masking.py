import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexevo
from lexevo.viz.masking import masked

PACKAGE = Path(lexevo.__file__).parent
LIST = PACKAGE / "phonology" / "data" / "masked_words.txt"
WORDNET = Path("/usr/share/wordnet")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("crap", "c***"),
        ("Turds", "T****"),
        ("asses", "a****"),
        ("piss pot", "p*** pot"),
        ("dog-turd", "dog-t***"),
        ("dog+turd", "dog+t***"),
        ("shitwork", "s*******"),
        ("slutbag", "s******"),
        ("Sluts", "S****"),
        ("apeshit", "a******"),
        ("white + trash", "w**** + *****"),
        ("cock sparrow", "c*** sparrow"),
    ],
)
def test_offensive_words_are_masked_alone_and_in_compounds(text, shown):
    assert masked(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "cowboy",
        "boy scout",
        "queen bee",
        "peacock",
        "saltwater",
        "spices",
        "Scunthorpe",
        "regeringsbeslut",
        "slutvokal",
        "t+p:17.3",
        "Spellings were transcribed by hun-Latn.",
    ],
)
def test_innocent_words_stay(text):
    assert masked(text) == text


@given(st.sampled_from(LIST.read_text("utf-8").splitlines()), st.sampled_from(" -+"), st.text())
def test_every_listed_word_is_masked_whatever_follows(word, joint, rest):
    shown = masked(text := f"{word.title()}{joint}{rest}")
    assert len(shown) == len(text)
    assert not any(map(str.isalpha, shown[1 : len(word)]))


@pytest.mark.skipif(not WORDNET.is_dir(), reason="Debian's wordnet-base is not installed")
def test_the_list_is_what_its_script_derives(tmp_path):
    script = PACKAGE.parent / "analysis" / "build_masked_words.py"
    subprocess.run([sys.executable, script, WORDNET, "--out", tmp_path / "list"], check=True)
    assert (tmp_path / "list").read_text("utf-8") == LIST.read_text("utf-8")
