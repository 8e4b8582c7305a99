import gzip
import warnings

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexevo.errors import InputError
from lexevo.files.numbers import Layout, read_numbers
from lexevo.files.paths import tell
from lexevo.files.reading import read_sheet, read_text, read_toml

ROWS = [["word", "count"], ["NA", "007"], ["é", "1e3"]]


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        "word,count\nNA,007\né,1e3\n",
        "\ufeffword;count\r\nNA;007\r\né;1e3",
        "word\tcount\t\r\rNA\t007\t\t\ré\t1e3\r",
        "sep=;\nword;count\nNA;007\n;\ne\u0301;1e3\n",
        '"word", "count"\n"NA", "007"\n é ,1e3\n',
    ],
)
def test_saved_forms_give_the_same_rows(tmp_path, text):
    assert read_sheet(saved(tmp_path, text)).rows == ROWS


def test_gzip_and_workbooks(tmp_path):
    packed = gzip.compress("word,count\nNA,007\né,1e3".encode())
    assert read_sheet(saved(tmp_path, packed, "table.csv.gz")).rows == ROWS
    book = openpyxl.Workbook()
    for row in [*ROWS, ["x", 2.0]]:
        book.active.append(row)
    book.save(tmp_path / "table.xlsx")
    assert read_sheet(tmp_path / "table.xlsx").rows == [*ROWS, ["x", "2"]]


def test_titles_comments_and_line_numbers(tmp_path):
    sheet = read_sheet(saved(tmp_path, "My words\n# a, b\n\n WORD ,Count\nx,y\n"), comments="#")
    assert sheet.find_header(["word", "count"]) == 1
    with pytest.raises(InputError, match="line 5: 'y' is not a number"):
        sheet.number(2, "y")


def test_symbols_are_not_separators(tmp_path):
    assert read_sheet(saved(tmp_path, "a | b\nc | d"), symbols="|").rows == [["a | b"], ["c | d"]]


@pytest.mark.parametrize(
    ("text", "value"),
    [("a;1,5", 1.5), ("a;1,234", 1.234), ("a;1.234\nb;0.5", 1.234), ("a\t0,25", 0.25)],
)
def test_decimal_marks(tmp_path, text, value):
    sheet = read_sheet(saved(tmp_path, f"h{text[1]}h\n{text}"))
    assert sheet.number(1, sheet.rows[1][1]) == value


@pytest.mark.parametrize("text", ["h\th\na\t1,234", "h;h\na;1.234\nb;5"])
def test_a_mark_that_may_be_for_thousands_is_refused(tmp_path, text):
    sheet = read_sheet(saved(tmp_path, text))
    with pytest.raises(InputError, match="thousands or decimals"):
        sheet.number(1, sheet.rows[1][1])


def test_unreadable_files_name_the_cause(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_text(tmp_path / "absent.txt")
    with pytest.raises(InputError, match="not UTF-8"):
        read_text(saved(tmp_path, b"PK\x03\x04\x00\x00"))
    with pytest.raises(InputError, match="is empty"):
        read_sheet(saved(tmp_path, "\n \n"))
    with pytest.raises(InputError, match="not valid TOML"):
        read_toml(saved(tmp_path, "a = "))


def numbers_in(path):
    return read_numbers(path, lambda s: Layout(range(1), [0, 1], [*range(2, len(s.rows[0]))]))


@given(
    st.lists(st.sampled_from(["NA", "007", "1e3", " é ", '"a b"', "null"]), min_size=2, max_size=2),
    st.lists(st.sampled_from(["", "0", "12", "-1.5", "1e3", " 2", ".5"]), min_size=3, max_size=3),
    st.sampled_from(",;\t"),
)
def test_long_and_short_tables_are_read_alike(tmp_path_factory, labels, cells, separator):
    header, row = separator.join("abcde"), separator.join(labels + cells)
    folder = tmp_path_factory.mktemp("numbers")
    for rows in (2, 60):
        table = numbers_in(saved(folder, "\n".join([header, *[row] * rows])))
        assert [column.to_pylist() for column in table.labels] == [
            [label.strip(' "')] * rows for label in labels
        ]
        assert np.array_equal(table.numbers, [[float(cell or 0) for cell in cells]] * rows)
        assert table.lines.tolist() == list(range(2, rows + 2))


@pytest.mark.parametrize("end", ["", "\n", "\n\n\n"])
def test_digits_blanks_and_longer_numbers_keep_their_places(tmp_path, monkeypatch, end):
    cells = np.random.default_rng(0).choice(["", "0", "7", "9", "10", "255", "-3", ".5"], (90, 4))
    rows = [",".join([f"é{n}", "8", *row]) for n, row in enumerate(cells)]
    path = saved(tmp_path, "\n".join(["ə,b,c,d,e,f", *rows]) + end)
    monkeypatch.setattr("lexevo.files.numbers._BLOCK", 100)
    monkeypatch.setattr("lexevo.files.reading.Sheet.number", None)  # Not cell by cell.
    table = numbers_in(path)
    assert table.numbers.tolist() == [[float(cell or 0) for cell in row] for row in cells]
    assert table.labels[0].to_pylist() == [f"é{n}" for n in range(90)]


def test_a_point_that_may_mark_thousands_is_refused_in_a_long_table(tmp_path):
    with pytest.raises(InputError, match=r"line 62: the point in '1\.234' may mark thousands"):
        numbers_in(saved(tmp_path, "a;b;c\n" + "x;y;1\n" * 60 + "x;y;1.234\n"))


def test_a_row_of_separators_in_a_long_table_is_passed_over(tmp_path):
    table = numbers_in(saved(tmp_path, "a,b,c\n" + "x,y,1\n" * 60 + ",,\nx,y,2\n"))
    assert table.numbers[:, 0].tolist() == [1] * 60 + [2]
    assert table.lines[-1] == 63


def test_a_short_row_and_a_long_one_do_not_cancel_out(tmp_path):
    with pytest.raises(InputError, match="line 63: this row has more cells"):
        numbers_in(saved(tmp_path, "a,b,c\n" + "1,1,1\n" * 60 + "1,1\n1,1,1,1\n"))


@pytest.mark.parametrize("cell", ["x", ":", "-", "nan", "inf", "NA", "1e999", "1,2"])
def test_a_bad_number_far_down_is_found(tmp_path, cell):
    with pytest.raises(InputError, match="line 62"):
        numbers_in(saved(tmp_path, "a,b,c\n" + "x,y,1\n" * 60 + f"x,y,{cell}\n"))


def test_an_open_quote_swallows_no_rows(tmp_path):
    with pytest.raises(InputError, match="line 2: a quotation mark is open"):
        read_sheet(saved(tmp_path, 'a,b\nc,"d\ne,f\n'))
    rows = [["a", '"pa'], ["b", 'p"a']]
    assert read_sheet(saved(tmp_path, "\n".join(map("\t".join, rows)))).rows == rows
    assert read_sheet(saved(tmp_path, '"a" , "b" \n"c\nd",e')).rows == [["a", "b"], ["c\nd", "e"]]


@pytest.mark.parametrize("label", ['"x,y"', '"x""y"', '" x "', '""', 'x"y', '\xa0"x"'])
def test_quotes_in_a_long_table(tmp_path, label):
    path = saved(tmp_path, "a,b,c\n" + "x,y,1\n" * 60 + f"{label},y,2\n")
    assert numbers_in(path).labels[0].to_pylist() == [row[0] for row in read_sheet(path).rows[1:]]


def test_a_note_names_its_file_from_here_and_is_told_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with warnings.catch_warnings(record=True, action="default") as told:
        tell(tmp_path / "results" / ".." / "stems.csv", "A note.")
        tell("stems.csv", "A note.")
    shown = [warnings.formatwarning(w.message, w.category, w.filename, w.lineno) for w in told]
    assert [str(each.message) for each in told] == ["stems.csv: A note."]
    assert shown[0].count("\n") == 1
