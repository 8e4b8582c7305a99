import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexevo import InputError
from lexevo.phonology.alphabets import ARPABET, IPA, likeliest_alphabet, read_features
from lexevo.phonology.features import CORRECTIONS


@pytest.mark.parametrize(
    ("typed", "symbol"),
    [
        ("t͡ʃ", "tʃ"), ("ʧ", "tʃ"), ("ts'", "tsʼ"), ("t͜sʰ", "tsʰ"), ("g", "ɡ"), ("a:", "aː"),
        ("é:", "éː"), ("a˧˥", "a˧˥"), ("aˈ", "ˈa"), ("ą", "ã"), ("ń", "ń"), ("ç", "ç"),
        ("tʂ", "ʈʂ"), ("tˁ", "tˤ"), ("ε", "ɛ"), ("n̍", "n̩"), ("t⁽ʲ⁾", "tʲ"), ("ŋ͡m", "ŋ͡m"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_ways_of_typing_a_segment(typed, symbol, form):
    assert IPA.parse(unicodedata.normalize(form, typed)) == IPA.parse(symbol)
    assert IPA.find(typed).symbol == symbol


def test_features_are_panphons_but_for_the_corrections():
    import panphon

    table = panphon.FeatureTable()
    for symbol, _ in table.segments:
        # The rhotic hook is corrected too, and a diaeresis on a vowel is taken for spelling.
        if set(symbol).isdisjoint("˥˦˧˨˩˞\u0308"):
            segment = IPA.find(symbol)
            parts = {segment.base, *(f"◌{mark}" for mark in segment.marks)}
            rows = [values for symbols, values, _ in CORRECTIONS if parts & {*symbols.split()}]
            allowed = {value[1:] for value in " ".join(rows).split()} | {"hitone", "hireg"}
            theirs = {"0+-"[value] + name for name, value in table.fts(symbol).items()}
            assert {value[1:] for value in theirs - segment.features} <= allowed, symbol


def test_diacritics_combine_beyond_panphons_list():
    assert {"+nas", "+long", "+syl", "-voi"} <= IPA.find("ḁ̃ː").features
    assert {"+cg", "+lat", "+delrel"} <= IPA.find("tɬʼ").features


def test_a_diphthong_has_the_features_of_its_peak():
    assert IPA.find("aɪ").features == IPA.find("i̯a").features == IPA.find("a").features


@pytest.mark.parametrize("symbol", ["š", "č", "ś", "ň", "bʊk", "ː", "?", "7", "ipa", "ʰ" * 50])
def test_an_unknown_segment_is_named(symbol):
    with pytest.raises(InputError, match="is not a segment of IPA") as error:
        IPA.parse(f"p {symbol} a")
    assert symbol[:40] in str(error.value)


@given(st.text("aetsʃʰʼː\u0301\u0303\u032f\u0361ⁿ˥]^\\x7", min_size=1, max_size=5))
def test_a_symbol_is_a_whole_segment_or_none(symbol):
    if segment := IPA.find(symbol):
        assert len(segment.features) == len(IPA.feature_names())
        assert IPA.find(segment.symbol) == segment


def test_arpabet_ignores_case():
    assert ARPABET.parse("B UH1 K") == ARPABET.parse("b uh1 k") != ARPABET.parse("B UH0 K")
    assert [each.syllabic for each in ARPABET.parse("W ER0 Y OY")] == [False, True, False, True]
    assert likeliest_alphabet(["b", "uh", "k"]) is ARPABET
    assert likeliest_alphabet(["b", "y", "k"]) is IPA


@pytest.mark.parametrize(
    "text",
    [
        "\tSyllabic\tvoice\nb\t-\t+\nNA\t+\t0\n",
        "segment,syl,Voice\r\nb,-,+\r\nNA,+,0\r\n",
        "My features\n\nsyll;voi\nb;−;+\nNA;+;0\n",
        "syl voice\nb - +\nNA + 0\n",
    ],
)
def test_feature_tables(tmp_path, text):
    (path := tmp_path / "features.txt").write_text(text, encoding="utf-8")
    b, na = read_features(path).parse("b NA")
    assert b.features - {"-wb", "-mb"} == {"-syl", "+voi"}
    assert na.features - {"-wb", "-mb"} == {"+syl", "0voi"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("b,-,+\na,+,+\n", "needs a header"),
        (",syl,voice\nb,-,+\nb,+,+\n", "line 3: 'b' is listed twice"),
        ("syl voice\nb - +\nd - +\na +\n", "line 4: expected a symbol"),
        (",syl,voice\nb,-,+\na\n", "line 3: expected a symbol"),
        (",syl,voice\nb,yes,no\na,+,+\n", "line 2: expected a symbol"),
        (",syl,voice\nb,-,+\na,+,+,+\n", "line 3: expected a symbol"),
        (",syl,syllabic\nb,-,+\n", "name of its own"),
    ],
)
def test_wrong_feature_tables(tmp_path, text, message):
    (path := tmp_path / "features.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_features(path)


@pytest.mark.parametrize(
    ("symbol", "peak"), [("ɐ̃w̃", "ɐ̃"), ("aj", "a"), ("e͡j", "e"), ("aⁱ", "a"), ("oᵘ", "o")]
)
def test_a_glide_may_close_a_diphthong(symbol, peak):
    assert IPA.find(symbol).features == IPA.find(peak).features
    assert IPA.find(peak).covers(IPA.find(symbol))


@pytest.mark.parametrize(
    ("symbols", "value"),
    [("ɐ ɘ ɵ ɞ ə ɨ a", "+back"), ("tˠ tˤ ɫ l̴ ᵵ", "+back"), ("kʲ tʲ", "-back"), ("ʡ ʔ", "-son")],
)
def test_like_sounds_have_like_values(symbols, value):
    assert all(value in segment.features for segment in IPA.parse(symbols))


@pytest.mark.parametrize(
    ("typed", "read"),
    [("m ˨˩ h o ˧˥", "m˨˩ h o˧˥"), ("t a ˥ m ˩", "t a˥ m˩"), ("t a m ˩ t a n˥", "t a˩ m t a˥ n")],
)
def test_a_sonorant_that_is_a_syllable_keeps_its_tone(typed, read):
    for text in (typed, read):
        assert [str(segment) for segment in IPA.parse(text)] == read.split()
