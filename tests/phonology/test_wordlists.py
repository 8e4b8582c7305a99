import unicodedata

import pandas as pd
import pytest

import lexevo
from lexevo import InputError, read_compounds, read_monomorphemes

CLEAN = (
    "word,first,second,first_segments,second_segments,kind\n"
    "tsézéí,tsé,zéí,tsʰ é,z é í,NA\n"
    "null,007,1e3,n a l,l ã,007\n"
)


def contents(compounds):
    return list(compounds), list(compounds.column("Kind"))


@pytest.fixture
def saved(tmp_path):
    def save(text, name="list.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def test_spellings_and_labels_stay_as_typed(saved):
    compounds, kinds = contents(read_compounds(saved(CLEAN)))
    word, first, second = compounds[1]
    assert (word, first.spelling, second.spelling, kinds) == ("null", "007", "1e3", ["NA", "007"])
    assert [str(segment) for segment in compounds[0].first.segments] == ["tsʰ", "é"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace("\n", ";;\r\n\r\n"),
        CLEAN.replace(",", "\t").replace("first_segments", " First Segments "),
        "Compounds of my language\n\n" + CLEAN,
        unicodedata.normalize("NFD", CLEAN),
    ],
)
def test_files_as_people_save_them(saved, text):
    clean = contents(read_compounds(saved(CLEAN)))
    assert contents(read_compounds(saved(text, "other.txt"))) == clean


def test_dataframes_and_workbooks(saved, tmp_path):
    clean = contents(read_compounds(saved(CLEAN)))
    frame = pd.read_csv(saved(CLEAN), dtype=str, keep_default_na=False)
    frame.to_excel(tmp_path / "list.xlsx", index=False)
    assert contents(read_compounds(frame)) == clean
    assert contents(read_compounds(tmp_path / "list.xlsx")) == clean


@pytest.mark.parametrize(
    ("text", "members", "spelling"),
    [
        ("word,segments\nbook+case,b ʊ k+k eɪ s\n", None, "book"),
        ("compound\nb ʊ k + k eɪ s\n", None, "b ʊ k"),
        ("first,second\nb ʊ k,k eɪ s\n", None, "b ʊ k"),
        ("first,second,A,B\nbook,case,b ʊ k,k eɪ s\n", ["A", "B"], "book"),
        ("IPA\nb ʊ k + k eɪ s\n", "ipa", "b ʊ k"),
    ],
)
def test_layouts(saved, text, members, spelling):
    (compound,) = read_compounds(saved(text), members=members)
    assert compound.first.spelling == spelling
    assert [str(segment) for segment in compound.second.segments] == ["k", "eɪ", "s"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("first,second\n", "is empty: it has a header but no compounds"),
        ("first,second,first_segments\na,b,a\n", "column 'second_segments' is missing"),
        ("left,right\na,b\n", "column 'first_segments' is missing"),
        ("first,second\nt a,k a\n\nt a,k 7\n", "line 4: '7' in 't a . k 7' is not a segment"),
        ("first,second\nt a,k a\nt a\n", "line 3: a transcription is empty"),
        ("first,second\nt a,k a,p a\n", "line 2: 3 cells"),
        ("segments\nt a + k a + p a\n", "line 2: .* one \\+"),
        ("first,second,First\na,a,a\n", "two columns named 'first'"),
    ],
)
def test_wrong_lists(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_compounds(saved(text))


def test_a_missing_value_in_a_dataframe_is_named_by_row():
    with pytest.raises(InputError, match=r"row 1 \(from 0\): a transcription is empty"):
        read_compounds(pd.DataFrame({"first": ["a", None], "second": ["a", "a"]}))


def test_bundled_english_has_true_compounds_and_no_suffixes():
    splits = {(c.word, c.first.spelling, c.second.spelling) for c in read_compounds("english")}
    assert {
        ("bookcase", "book", "case"),
        ("bus stop", "bus", "stop"),
        ("hat trick", "hat", "trick"),
        ("penknife", "pen", "knife"),
    } <= splits
    words = {word for word, _, _ in splits}
    assert not words & {"setting", "carpet", "friendship", "mushroom", "hot dog", "manage"}
    simple = {word.spelling for word in read_monomorphemes("english")}
    assert {"book", "blizzard"} <= simple
    assert not simple & (words | {"setting", "keeper", "happiness"})


def test_bundled_english_agrees_with_an_independent_list(shared_data):
    def splits(source):
        return {c.word: (c.first.spelling, c.second.spelling) for c in read_compounds(source)}

    ours, theirs = splits("english"), splits(shared_data / "compounds/en_wordnet_compounds.tsv")
    common = ours.keys() & theirs.keys()
    assert len(common) > 0.9 * max(len(ours), len(theirs))
    assert sum(ours[word] != theirs[word] for word in common) < 0.001 * len(common)


@pytest.mark.parametrize(
    ("text", "segments"),
    [
        ("tʃʰoʒ+tsʼin", "tʃʰ o ʒ + tsʼ i n"),
        ("/ˈbʊk+ˌkeɪ̯s/", "b ˈʊ k + k ˌeɪ̯ s"),
        ("kæts+t͡ʃíːz", "k æ t s + tʃ íː z"),
        ("aⁿda+mai", "a ⁿd a + m a i"),
        ("kæt.sə+ʧa", "k æ t s ə + tʃ a"),
    ],
)
def test_unspaced_ipa(saved, text, segments):
    ((_, *members),) = read_compounds(saved(f"word,IPA\nx,{text}"))
    assert " + ".join(" ".join(map(str, each.segments)) for each in members) == segments


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("segments\nkæts+aɪ", "line 2: 'ts' in 'kæts' may be one segment or two"),
        ("segments\nkas'ta+ma", "write the apostrophe as"),
        ("first,second\nbook,case", "may hold spellings"),
        ("segments\nb a + t a\nka + t a", "line 3: 'ka' in 'ka . t a' is not a segment"),
        ("segments\n'b a + t a", "is not a segment"),
    ],
)
def test_unclear_transcriptions_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_compounds(saved(text))


def test_members_in_two_columns_are_read_as_words_with_a_boundary(tmp_path):
    path = tmp_path / "compounds.csv"
    path.write_text("word,first_segments,second_segments\nkitten,k ɪ t,t ɛ n\n", encoding="utf-8")
    assert lexevo.read_words(path).transcriptions == ["k ɪ t + t ɛ n"]


def test_a_saved_list_keeps_its_syllable_breaks(tmp_path):
    compounds = read_compounds(["p i . a + s a . a", "t a + k a . u"])
    compounds.save(tmp_path / "saved.csv")
    again = read_compounds(tmp_path / "saved.csv")
    assert again.transcriptions == ["p i . a + s a . a", "t a + k a . u"]


def test_syllable_breaks_are_not_segments_to_a_grammar():
    scores = lexevo.score({"*[+syl][+syl]": 2.0}, ["p i . a", "p i a"], features="ipa")
    assert scores.table["score"].tolist() == [2.0, 2.0]
