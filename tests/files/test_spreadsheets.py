import re
import unicodedata
import warnings
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lexevo.errors import InputError
from lexevo.files.numbers import Layout, read_numbers
from lexevo.files.paths import ReadingNote, file_of
from lexevo.files.reading import read_sheet, read_text

SAMPLES = Path(__file__).with_name("samples")


def workbook(path, merged=(), hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.active = len(sheets) - 1
    book.save(path)
    return path


@pytest.mark.parametrize("name", ["error_cells_matrix.xlsx", "error_cells_tableau.xlsx"])
def test_an_error_cell_is_refused_by_its_address(name):
    cells = (cell for row in openpyxl.load_workbook(SAMPLES / name).active for cell in row)
    first = next(cell for cell in cells if cell.data_type == "e")
    with pytest.raises(InputError, match=f"cell {first.coordinate} holds the error {first.value}"):
        read_sheet(SAMPLES / name)


def test_an_exported_error_is_no_comment_and_no_label(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("a,b,c\n" + "x,y,1\n" * 60 + "#N/A,y,1\n")
    with pytest.raises(InputError, match="cell A62 holds the error #N/A"):
        read_sheet(path, comments="#")
    with pytest.raises(InputError, match="cell A62"):
        read_numbers(path, lambda sheet: Layout(range(1), [0, 1], [2]))
    path.write_text("x," * 27 + "#REF!")
    with pytest.raises(InputError, match="cell AB1"):
        read_sheet(path)


def test_the_sheet_is_chosen_and_reported(tmp_path):
    sheets = {"old": [["o"]], "blank": [], "Fall": [["f"]], "Late spring": [["s"]]}
    path = workbook(tmp_path / "book.xlsx", hidden=["old"], **sheets)
    with pytest.warns(ReadingNote, match=r"read the sheet 'Fall'.*'old' \(hidden\)"):
        assert read_sheet(path).rows == [["f"]]
    with warnings.catch_warnings(action="error"):
        for part, cell in {"late SPRING": "s", "2": "f", "old": "o"}.items():
            assert read_sheet(f"{path}#{part}").rows == [[cell]]
        assert read_sheet(workbook(tmp_path / "one.xlsx", only=[["x"]])).rows == [["x"]]
    with pytest.raises(InputError, match=r"no single sheet called 'Winter'.*2 'Fall'"):
        read_sheet(f"{path}#Winter")


def test_paths_with_a_tilde_or_a_hash(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    workbook(tmp_path / "book.xlsx", one=[["1"]], two=[["2"]])
    for name in ("a.csv", "a.csv#2", "wave#1.csv"):
        (tmp_path / name).write_text(name)
        assert read_text(f"~/{name}") == name
    assert read_sheet(Path("~/book.xlsx#two")).rows == [["2"]]
    assert file_of("~/book.xlsx#two") == tmp_path / "book.xlsx"
    with pytest.raises(InputError, match="has no sheets"):
        read_text("~/a.csv#3")


def test_merged_cells_fill_their_range_but_titles_do_not(tmp_path):
    rows = [["Title"], ["id", "a", "b"], ["ann", "north", 1], ["bo", None, 2], ["cy", 3], ["Note"]]
    path = workbook(tmp_path / "a.xlsx", ["A1:C1", "B3:B4", "B5:C5", "A6:C7"], only=rows)
    assert list(map(" ".join, read_sheet(path).rows)) == [
        *("Title", "id a b", "ann north 1", "bo north 2", "cy 3 3", "Note")
    ]


def test_merged_cells_of_an_opendocument_sheet(tmp_path):
    def cell(text, extra=""):
        opening = f'<table:table-cell office:value-type="string" {extra}>'
        return f"{opening}<text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("ann") + cell("north", 'table:number-rows-spanned="2"'),
        cell("bo") + "<table:covered-table-cell/>",
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="s">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert read_sheet(tmp_path / "a.ods").rows == [["ann", "north"], ["bo", "north"]]


@pytest.mark.parametrize(
    ("name", "encoding", "label"), [("utf16.txt", "UTF-16", "ed"), ("cp1252.csv", "1252", "éd")]
)
def test_excels_exports_load_and_name_their_encoding(name, encoding, label):
    with pytest.warns(ReadingNote, match=encoding):
        assert read_sheet(SAMPLES / name).rows[-1][0] == label


@given(st.text("aptkʰʷ͈̃˥˩éőŋð’ ,\t\n*[]+-#"), st.sampled_from(["utf-8", "utf-8-sig"]))
@example("*͈]", "utf-8")
@example("-\n˩", "utf-8")
@example("# coding: cp1252\né", "utf-8")
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text, encoding):
    path = tmp_path_factory.mktemp("text") / "a.txt"
    path.write_bytes(text.encode(encoding))
    with warnings.catch_warnings(action="error"):
        assert read_text(path) == unicodedata.normalize("NFC", text)


def test_comments_are_kept_apart_and_lines_keep_their_numbers(tmp_path):
    (tmp_path / "a.txt").write_text("% one\n  # two\n1 2\n# three\n3 4")
    sheet = read_sheet(tmp_path / "a.txt", whitespace=True, comments="#%")
    assert (sheet.comments, sheet.lines) == (("% one", "# two", "# three"), [3, 5])


def with_formula_value(path, value):
    """The workbook as if its formulas had been saved with this value."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>%d</v>" % value, content))
    return path


def test_a_formula_that_was_never_calculated_is_refused(tmp_path):
    path = workbook(tmp_path / "book.xlsx", plain=[["a", 1]], sums=[["a", 1], ["b", "=B1+1"]])
    assert read_sheet(f"{path}#plain").rows == [["a", "1"]]
    with pytest.raises(InputError, match="cell B2 holds a formula"):
        read_sheet(f"{path}#sums")
    with pytest.raises(InputError, match="cell B2 holds a formula"):
        read_sheet(f"{with_formula_value(path, 0)}#sums")


def test_a_calculated_formula_gives_its_value(tmp_path):
    path = workbook(tmp_path / "book.xlsx", sums=[["a", 1], ["b", "=B1+1"]])
    assert read_sheet(with_formula_value(path, 2)).rows[1] == ["b", "2"]


@pytest.mark.parametrize("error", ["#NV", "#WERT!", "#¡VALOR!", "#HIÁNYZIK", "#NOM?", "#ERROR!"])
def test_an_exported_error_is_refused_in_any_language(tmp_path, error):
    (tmp_path / "ties.csv").write_text(f"from;to\n{error};b\n", encoding="utf-8")
    with pytest.raises(InputError, match="cell A2 holds the error"):
        read_sheet(tmp_path / "ties.csv", comments="#")


def test_quotation_marks_do_not_join_rows_between_tabs(tmp_path):
    (tmp_path / "words.tsv").write_text('"a\tt a\nb"\tk a\n')
    assert read_sheet(tmp_path / "words.tsv").rows == [['"a', "t a"], ['b"', "k a"]]
