import io

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from readerstudy.errors import InputError
from readerstudy.tables import sheets
from readerstudy.tables.cells import parse_number, parse_yes_no
from readerstudy.tables.reader import read_table
from readerstudy.tables.writer import csv_bytes, xlsx_bytes

COLUMNS = {"patient": ("ProxID", "id"), "size": (), "note": ()}


def read(content):
    return read_table(content, "findings.csv", COLUMNS, required=("patient", "size"))


@pytest.mark.parametrize(
    ("content", "numbers"),
    [
        (b"patient,size\n007,1.5\n008,2\n", [2, 3]),
        (b"\xef\xbb\xbfPATIENT ;Size\r\n007;1,5\r\n;\r\n008;2\r\n;\r\n", [2, 4]),
        (b"Patient list\r\rsize\tspare\tProx_ID\r1.5\tx\t007\r2\ty\t008", [4, 5]),
        (b'sep=;\n"patient"; "size";\n"007"; "1,5";\n  \n"008"; "2";\n', [3, 5]),
        (b"id,patient,size\n1,007,1.5\nid,patient,size\n2,008,2\n", [2, 4]),
        (xlsx_bytes({"A": [["x"]], "B": [[], [None, "patient", "size"], [0, "007", 1.5], [0, "008", 2.0]]}),
         [3, 4]),
    ],
    ids=["clean", "semicolons", "title and tabs", "quoted", "joined files", "workbook"],
)  # fmt: skip
def test_a_table_reads_the_same_however_it_was_saved(content, numbers):
    rows = list(read(content).rows())
    assert [row.number for row in rows] == numbers
    assert [row.cells["patient"] for row in rows] == ["007", "008"]
    assert [parse_number(row.cells["size"]) for row in rows] == [1.5, 2]
    assert [row.cells["note"] for row in rows] == ["", ""]


def test_workbook_cells_read_as_the_user_sees_them():
    output = io.BytesIO()
    with xlsxwriter.Workbook(output) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(2, 3, ["patient", "size", "note"])
        sheet.write_row(3, 3, [12.0, True])
        sheet.write_formula(3, 5, "=1/0", None, "#DIV/0!")
    table = read(output.getvalue())
    assert table.columns == {"patient": ["12"], "size": ["TRUE"], "note": ["#DIV/0!"]}
    assert (list(table.row_numbers), table.positions["patient"]) == ([4], 4)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"SECRET,1\n", "no header was found.*patient or ProxID or id; size"),
        (b"patient,SECRET\nSECRET,1\n", "row 1: the header lacks a column.*: size"),
        (b"patient,size\n", "no rows below"),
        (b"patient,size,Size\nSECRET,1,2\n", "columns 2 and 3 both give the size"),
        (b"patient,size\nSECRET,1,5\n", "row 2: it has more cells"),
        (b'patient,size\n1,1\n"SECRET,1\n2,2\n', "row 3: a quotation mark"),
        (b"patient,size\nSECRET\xe9,1\n", "UTF-8"),
        (b"PK\x03\x04SECRET", "cannot be opened as a workbook"),
        (xlsx_bytes({title: [["patient", "size"], [1, 2]] for title in ("SECRET", "b")}), "sheets 1 and 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause_and_never_quotes_the_file(content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(content)
    assert "SECRET" not in str(refusal.value)
    assert refusal.value.__cause__ is None


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_UNPACKED_BYTES", "MAX_SHEET_CELLS"])
def test_a_file_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(sheets, limit, 3)
    with pytest.raises(InputError, match="the limit of"):
        read(xlsx_bytes({"A": [["patient", "size"], [1, 2]]}))


TEXT = st.text(st.sampled_from("=+-@'\",;\n 0ab\N{GREEK SMALL LETTER MU}"), min_size=1).map(str.strip)


@given(st.lists(st.tuples(TEXT, st.floats(-1e9, 1e9, width=32)), min_size=1, max_size=5), st.booleans())
def test_what_is_written_reads_back_the_same(rows, as_workbook):
    written = [("patient", "size"), *rows]
    table = read(xlsx_bytes({"Sheet": written}) if as_workbook else csv_bytes(written))
    assert table.columns["patient"] == [text for text, _ in rows]
    assert [parse_number(cell) for cell in table.columns["size"]] == pytest.approx(
        [n for _, n in rows], 1e-15
    )


def test_text_never_becomes_a_formula_and_numbers_stay_numbers():
    assert csv_bytes([["=1+1", " @x", "-a", -1.5, None, True]]) == b"'=1+1,' @x,'-a,-1.5,,1\r\n"
    assert read(xlsx_bytes({"A": [["patient", "size"], ["=1+1", 1]]})).columns["patient"] == ["=1+1"]


@pytest.mark.parametrize(
    ("text", "number"),
    [("-1,5", -1.5), ("1E-2", 0.01), ("\N{MINUS SIGN}.5", -0.5), ("1.234,5", None), ("nan", None),
     ("1e999", None), ("1_0", None), ("", None)],
)  # fmt: skip
def test_numbers(text, number):
    assert parse_number(text) == number


def test_unknown_truth_is_never_no():
    assert [parse_yes_no(text) for text in ("TRUE", "1.0", "No", "0")] == [True, True, False, False]
    assert {parse_yes_no(text) for text in ("", "?", "n/a", "2", "unknown")} == {None}
