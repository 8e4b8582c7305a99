"""Lists as phonologists write them: other symbols, other layouts, and ordinary spelling."""

import json

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import lexevo
from lexevo import InputError, montecarlo, read_compounds, read_monomorphemes
from lexevo.cli import montecarlo as montecarlo_command
from lexevo.cli import segments as segments_command
from lexevo.files.paths import ReadingNote
from lexevo.phonology.listing import segments
from lexevo.phonology.wordlists import read_words

pytestmark = pytest.mark.filterwarnings("ignore::lexevo.files.paths.ReadingNote")

HUNGARIAN = ["k ő + t ö r", "t ű z + k ö r", "k ő + h a z", "h a z + f a l"]
TABLE = "\tsyllabic\tcg\nk\t-\t-\nk'\t-\t+\nsh\t-\t-\ns\t-\t\na\t+\t-\n"


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(text, name="list.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return name

    return save


def run(function, *arguments):
    app = typer.Typer()
    app.command()(function)
    return CliRunner().invoke(app, list(arguments), catch_exceptions=False).stdout


@pytest.mark.parametrize(
    ("words", "pattern", "violating"),
    [
        (["t á + t á", "t à + t à", "t à + t á"], "ban: á / á on [+syl]", [0]),
        (["t á + t á", "t à + t à", "t i + t á"], "ban: a / a on [+syl]", [0, 1]),
        (["B AA1 + T AA1", "B AA0 + T AA0"], "ban: AA1 / AA1 on [+syl]", [0]),
        (["ˈta+ˈta", "ˈtata+ˈta"], "*[+stress][+stress] on [+syl]", [0]),
        (["m a ˧˥ + t a ˦ˀ˥", "m a t + t a"], "geminate", [1]),
        (["m a n ⁵¹ + t a ⁵¹", "m a ³⁵ + t a ⁵¹"], "*[+falling][+falling] (tier=[+syl])", [0]),
        (["a k + kʰ a", "a t̚ + t a", "a s + s a", "a t + b a"], "geminate: k t s", [0, 1, 2]),
        (["t.a.s.a+ʃ.a", "t.a.s.a+s.a", "t.a.s+ʃ.a", "t.a.ʃ+s.a"], "navajo", [0, 2, 3]),
        (["mɪʰt+ʰta", "ka+ta"], "ban: ʰt / ʰt", [0]),
        (["a k͈ + k a", "a ʡ + ⱱ a", "a ȵ + ȵ a", "a tˁ + d a"], "geminate", [0, 2]),
    ],
)
def test_symbols_mean_what_they_say(words, pattern, violating):
    found = montecarlo(words, pattern, draws=1).violating
    assert [word.replace(" ", "") for word in found] == [
        words[n].replace(" ", "") for n in violating
    ]


def test_a_diacritic_that_stands_alone_joins_its_segment():
    words = read_words(["t ʲ a ː", "ʰ t a ʰ k ʰ", "m a ◌̃ n ˀ"])
    assert words.transcriptions == ["tʲ aː", "ʰt a ʰkʰ", "m ã nˀ"]
    assert "ʲ as part of its neighbour" in words.notes()[0]


def test_the_user_chooses_what_is_identical():
    words = ["a k + kʰ a", "a k + k a", "a k + ɡ a", "a k + t a"]
    tests = [montecarlo(words, "geminate", identical=by) for by in (None, "exact", "dorsal, cont")]
    assert [test.observed for test in tests] == [2, 1, 3]
    assert "k+kʰ" in repr(tests[0])
    with pytest.raises(InputError, match="applies only to a geminate"):
        montecarlo(words, "ban: k / k", identical="exact")


def test_spelled_vowels_are_refused_unless_they_are_defined():
    with pytest.raises(InputError, match=r"(?s)'ő' \(2\), 'ö' \(2\), 'ű' \(1\).*--orthography"):
        read_compounds(HUNGARIAN)
    with pytest.raises(InputError, match="--orthography"):
        lexevo.parse_pattern("harmony: a / ä")
    define = {"ö": "ø", "ő": "øː", "ü": "y", "ű": "yː"}
    result = montecarlo(HUNGARIAN, "harmony: a o u / ö ü", define=define)
    assert (result.violating, result.classes) == (["k ő + h a z"], [["a"], ["ö", "ő", "ű"]])
    assert result.to_dict()["normalised"] == {"ö": "ø", "ő": "øː", "ű": "yː"}


def test_definitions_of_every_kind():
    define = ["x=k s", "-=", "K=k[+tense]", "ä=ä", "ö=ø"]
    words = read_words(["x-äK", "ˈköːx"], define=define)
    assert words.transcriptions == ["k s ä K", "k ˈöː k s"]
    assert {"+stress", "+long", "+round", "-back"} <= words[1].segments[1].features
    assert list(map(str, segments("[+tense -syl]", words=["K k"], define=define))) == ["K"]
    assert (
        montecarlo(["a + t a"], "ban: a / t", monomorphemes=["a T a"], define=["T=tː"]).within.n
        == 3
    )


def test_a_definition_leaves_other_spellings_of_its_symbol_alone():
    result = montecarlo(["a t͡s + t͡s a", "a ts + ts a"], "geminate", define=["ts=t s"])
    assert result.violating == ["a t͡s + t͡s a"]


def test_unknown_symbols_can_be_left_out_and_are_counted(saved):
    path = saved("segments,kind\na sh + sh a,x\na t + t a,y\na 7 + t a,z\n,w\n")
    with pytest.raises(InputError, match=r"'sh' \(2\), '7' \(1\)"):
        read_compounds(path)
    with pytest.warns(ReadingNote, match="Left out 2 of 4 rows"):
        result = montecarlo(path, "geminate", by="kind", skip_unknown=True)
    assert (result.n, list(result.groups), sum(result.left_out.values())) == (1, ["y"], 3)
    with pytest.raises(InputError, match="'sh'"):
        read_compounds(["m.a.sh+sh.a.n", "m.a.t+t.a"])


def test_a_users_table_splits_unspaced_words_by_longest_match(saved):
    with pytest.warns(ReadingNote, match="blank cells are read as 0"):
        words = read_compounds(["ak'+k'a", "ash+sa"], features=saved(TABLE, "f.txt"))
    assert words.transcriptions == ["a k' + k' a", "a sh + s a"]


@given(st.lists(st.sampled_from(["t͡s", "kʰ", "aː", "ˈi", "ã", "ⁿd", "m", "o˥˩"]), min_size=1))
def test_spaces_between_ipa_segments_change_nothing(symbols):
    symbols = ["t͡s", "a", *symbols]
    assert read_words(["".join(symbols)]).forms == read_words([" ".join(symbols)]).forms


@pytest.mark.parametrize(
    ("text", "frequencies"),
    [
        ("word\tw a d\nform\tk a t i\n", [1, 1]),
        ("wad\tw a d\t3\nkati\tk a t i\t2\n", [3, 2]),
        ("wad\t/wad/\nkati\t/kati/\n", [1, 1]),
        ("My words\n\nWord;IPA;Count\nwad;w a d;3\nkati;k a t i;0,5\n", [3, 0.5]),
        ("n,segments\n3,w a d\n,k a t i\n", [3, 1]),
        ("w a d\t3\nk a t i\n", [3, 1]),
        ("wad\nkati\n", [1, 1]),
    ],
)
def test_layouts_of_word_lists(saved, text, frequencies):
    words = read_words(saved(text), features="ipa")
    assert words.transcriptions == ["w a d", "k a t i"]
    assert words.frequencies().tolist() == frequencies


def test_rows_keep_their_order_and_their_other_columns(saved):
    words = read_words(saved("word\tRating\nb l i k\t5.2\nb n i k\t2\nb l i k\t4\n"))
    assert words.columns["Rating"] == ("5.2", "2", "4")
    assert (words.numbers("rating").tolist(), words.form_index.tolist()) == ([5.2, 2, 4], [0, 1, 0])
    assert (words.notes(), words.notes("rating")) == (["Columns not used: Rating."], [])
    assert read_words(saved("K\tword\nB L\tnonword\n")).transcriptions == ["K", "B L"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cat\ndog\n", "may hold spellings"),
        ("cat\tkat\ndog\tdog\n", "no telling which column"),
        ("segments\nk a + t a\n", "line 2: .* no monomorpheme"),
    ],
)
def test_unclear_word_lists_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_monomorphemes(saved(text))


@pytest.mark.parametrize(
    ("code", "word", "expected"),
    [
        ("hun-Latn", "Kő+ház", "k øː + h aː z"),
        ("hun-Latn", "víz+szint", "v iː z + s i n t"),
        ("hun-latn", "köz+ség", "k ø z + ʃ eː ɡ"),
        ("fin-Latn", "ultraääni+kuva", "u l̪ t r ɑ æː n i + k u ʋ ɑ"),
        ("tur-Latn", "Irmak+İçi", "ɯ ɾ m a k + i tʃ i"),
    ],
)
def test_epitran_transcribes_each_member(code, word, expected):
    assert read_compounds([word], orthography=code).transcriptions == [expected]


@pytest.mark.parametrize("code", ["eng-Latn", "cmn-Hans", "jpn-Jpan", "hungarian"])
def test_orthographies_without_rules_are_refused(code):
    with pytest.raises(InputError, match="orthography"):
        read_words(["a"], orthography=code)


def test_finnish_spelling_goes_to_a_harmony_test_in_one_command(saved, tmp_path):
    path = saved("word\nkesä+yö\ntyö+päivä\nsyys+päivä\ntalo+koira\npää+ovi\nrosé+viini\n")
    command = [path, "--pattern", "finnish", "--orthography", "fin-Latn", "--json", "--list"]
    command += ["--save-compounds", "out.csv"]
    result = json.loads(run(montecarlo_command.montecarlo, *command))
    assert (result["n"], result["violating"]) == (5, ["pää+ovi"])
    assert result["left_out"] == {"the orthography lacks a letter": 1}
    assert "rosé+viini,,the orthography lacks a letter: é" in (tmp_path / "out.csv").read_text(
        "utf-8"
    )
    assert montecarlo("out.csv", "finnish", skip_unknown=True).violating == ["pää+ovi"]
    saved("mine", "out.csv")
    with pytest.raises(InputError, match="already exists"):
        run(montecarlo_command.montecarlo, *command)
    assert (tmp_path / "out.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("text", "bus"),
    [
        (";;; notice\nBUS  B AH1 S\nBUS(1)  B UH1 S\nSTOP  S T AA1 P\n", "B AH1 S"),
        ("bus B AH1 S # a comment\nbus(2) B UH1 S\nstop S T AA1 P\n", "B AH1 S"),
        ("bus\tb ʌ s\nbus\tb ʊ s\nstop\ts t ɒ p\n", "b ʌ s"),
        ("IPA,word\n/bʌs/,bus\n/bʊs/,bus\n/stɒp/,stop\n", "b ʌ s"),
    ],
)
def test_dictionaries(saved, text, bus):
    path = saved("first,second\nBus,stop\nbus,lane\nstop,bus\n", "list.csv")
    compounds = read_compounds(path, dictionary=saved(text))
    assert (compounds.rows.tolist(), compounds.transcriptions[0].split(" + ")[0]) == ([0, 2], bus)
    assert "the dictionary lacks a word: 'lane' (1)" in " ".join(compounds.notes())
    with pytest.raises(InputError, match="2 of 3 rows could not be read"):
        read_words(["bus", "a", "b"], dictionary="list.txt")


def test_a_language_lists_its_profile_and_dictionary(saved, tmp_path):
    saved("Grapheme\tIPA\nsh\tʃ\ns\ts\na\ta\ne$\tNULL\n", "profile.tsv")
    saved("sza\tʃ a\n", "dictionary.tsv")
    saved("word\nsa+sha\nSha+sza\nsa+sase\n", "compounds.csv")
    saved("sasa\nshash\n", "stems.txt")
    language = lexevo.load_language(
        saved(
            'compounds = "compounds.csv"\nmonomorphemes = "stems.txt"\n'
            'orthography = "profile.tsv"\n'
            'dictionary = "dictionary.tsv"\n[patterns]\nclash = "sibilant-harmony"\n',
            "own.toml",
        )
    )
    assert {path.name for path in language.files} == {path.name for path in tmp_path.iterdir()}
    assert language.counts.tolist() == [0, 2, 1, 2]


def test_every_pattern_is_tested_as_it_would_be_alone(saved, tmp_path):
    command = [saved("segments\na s + s a\na ʃ + s a\na ʃ + ʃ a\n"), "--seed", "1", "--json"]
    patterns = ["--pattern", "geminate", "--pattern", "sibilant-harmony"]
    both = json.loads(run(montecarlo_command.montecarlo, *command, *patterns))["patterns"]
    alone = json.loads(run(montecarlo_command.montecarlo, *command, *patterns[2:]))
    assert ([each["observed"] for each in both], both[1]) == ([2, 1], alone)


@pytest.mark.parametrize(
    ("natural_class", "among", "members"),
    [
        ("[+spread]", "h ʔ p pʰ", "h pʰ"),
        ("[+son]", "h ʔ m", "m"),
        ("[+round]", "ER R UW", "UW"),
        ("[+delrel]", "ɕ ʃ tɕ tʃ", "tɕ tʃ"),
        ("[+dorsal -syl]", "k q t ç ɬ", "k q ç"),
        ("[+ATR]", "i ɪ e ɛ a a̘", "a̘ e i"),
        ("[+sibilant]", "s ɕ f θ", "s ɕ"),
        ("t {k}", "t tʰ k kʰ", "k t tʰ"),
    ],
)
def test_the_members_of_classes(natural_class, among, members):
    assert " ".join(map(str, segments(natural_class, words=[among]))) == members


def test_the_command_lists_members():
    assert run(segments_command.segments, "[+nas]", "--words", "english") == "M N NG\n"
    assert {"m", "ȵ"} <= set(
        json.loads(run(segments_command.segments, "[+nas]", "--json"))["segments"]
    )


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("eng", (9019, 106, 306.5)),
        ("swe", (8646, 416, 575.5)),
        ("nld", (1684, 53, 72.4)),
        ("deu", (4686, 100, 131.7)),
        ("fin", (9646, 125, 148.1)),
        ("hun", (2248, 59, 64.0)),
    ],
)
def test_the_survey(shared_data, name, figures):
    result = montecarlo(shared_data / "survey" / name / "compounds.tsv", "geminate", draws=1)
    assert (result.n, result.observed, round(result.expected, 1)) == figures


def test_the_danish_reference_takes_a_glide_for_a_vowel_and_epsilon_for_a_consonant(shared_data):
    path = shared_data / "survey/dan/compounds.tsv"
    ours = montecarlo(path, "geminate", draws=1)
    theirs = montecarlo(path, "geminate: [-syl] except ɐ̯", define=["ε=ʔ"], draws=1)
    assert (ours.n, ours.observed, round(ours.expected, 1)) == (13_180, 494, 623.9)
    assert (theirs.observed, round(theirs.expected, 1)) == (493, 623.4)


@pytest.mark.parametrize(
    ("word", "page", "code", "message"),
    [("kő+fal", "cp1250", "hun-Latn", "õ for ő"), ("kır+at", "cp1254", "tur-Latn", "ý for ı")],
)
def test_a_local_encoding_does_not_cost_a_list_its_vowels(tmp_path, word, page, code, message):
    (tmp_path / "list.csv").write_text(f"word\nal+ma\nel+ma\n{word}\n", encoding=page)
    with pytest.raises(InputError, match=f"{message}.*UTF-8"):
        read_compounds(tmp_path / "list.csv", orthography=code)
    assert len(read_compounds(tmp_path / "list.csv", orthography=code, skip_unknown=True)) == 2


def test_an_unknown_header_is_not_transcribed_in_silence(saved):
    words = read_words(saved("szó\nkő\nház\n"), orthography="hun-Latn")
    assert "No header was found, so 'szó' is a word." in words.notes()


def test_spellings_that_could_be_segments_are_not_taken_for_them(saved):
    assert read_words(saved("ai\ta j\nei\tɛ j\na\ta\n")).transcriptions == ["a j", "ɛ j", "a"]
