from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readerstudy.errors import InputError
from readerstudy.tables.findings import read_findings
from readerstudy.tables.writer import xlsx_bytes


def one_row(header, cells):
    return read_findings(f"patient;{header}\n007;{cells}\n".encode()).rows[0]


@pytest.mark.parametrize(
    ("column", "cell", "significant", "grade_group"),
    [
        *(("truth", cell, True, None) for cell in ("yes", "TRUE", "1", "Significant")),
        *(("ClinSig", cell, False, None) for cell in ("No", "false", "0", "not significant")),
        *(("truth", cell, None, None) for cell in ("", "N/A", "unknown", "?", "pending")),
        ("truth", "3+4", None, 2),
        ("truth", "GG 4", None, 4),
        ("truth", "benign", None, 0),
        ("Gleason", "3 + 3", None, 1),
        ("Gleason", "4+3=7", None, 3),
        ("Gleason", "7 (3+4)", None, 2),
        ("Gleason", "5+3", None, 4),
        ("Gleason", "9", None, 5),
        ("Gleason", "0+0", None, 0),
        ("ISUP", "1", None, 1),
        ("ggg", "0", None, 0),
    ],
)
def test_truth_in_each_spelling(column, cell, significant, grade_group):
    row = one_row(column, cell)
    assert (row.error, row.statement.stated_significant, row.statement.grade_group) == (
        "",
        significant,
        grade_group,
    )


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("Gleason", "7", "3+4 or 4+3"),
        ("Gleason", "3", "two patterns"),
        ("Gleason;ISUP", "3+4;3", "disagree"),
        ("truth", "Smith", "must be yes or no"),
        ("pos;zone", "1 2;PZ", "three numbers"),
        ("pos;zone", "1 2 3;Smith", "zone must be one of"),
        ("pos;zone", ";PZ", "no position"),
        ("psa", "<0.1", "plain number"),
        ("psa;MRI date", "4;Smith", "date cannot be read"),
    ],
)
def test_a_faulty_cell_is_explained_and_never_quoted(header, cells, cause):
    error = one_row(header, cells).error
    assert cause in error
    assert "Smith" not in error


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("patient,truth\na,1\nb,3\n", "name it grade group"),
        ("patient,where,zone,truth\na,1 2 3,PZ,1\n", "has no position"),
        ("patient,comment\na,b\n", "no column to import"),
        ("name,pos,zone\na,1 2 3,PZ\n", "patient"),
    ],
)
def test_a_table_that_would_be_misread_is_refused_whole(text, cause):
    with pytest.raises(InputError, match=cause):
        read_findings(text.encode())


@pytest.mark.parametrize(
    ("cell", "days"),
    [
        ("2020-03-04", [(3, 4)]),
        ("4 March 2020", [(3, 4)]),
        ("25.03.2020", [(3, 25)]),
        ("03/04/2020", [(3, 4), (4, 3)]),
    ],
)
def test_a_date_gives_every_day_that_it_could_mean(cell, days):
    assert one_row("psa;exam date", f"4;{cell}").exam_days == {date(2020, *day) for day in days}


@given(
    patient=st.from_regex(r"0{0,3}[1-9][0-9]{0,6}", fullmatch=True),
    position=st.tuples(*[st.floats(-300, 300).map(lambda value: round(value, 3))] * 3),
    layout=st.sampled_from(
        ["{} {} {}", " {}  {}  {}", "({}, {}, {})", "{},{},{}", "decimal commas", "columns"]
    ),
    case=st.sampled_from([str.upper, str.lower, str.title]),
    title_rows=st.integers(0, 3),
    is_workbook=st.booleans(),
)
def test_any_way_of_saving_a_finding_reads_the_same(patient, position, layout, case, title_rows, is_workbook):
    if layout == "columns":
        header, cells = ["x", "y", "z"], list(map(str, position))
    elif layout == "decimal commas":
        header, cells = ["pos"], [" ".join(map(str, position)).replace(".", ",")]
    else:
        header, cells = ["position"], [layout.format(*position)]
    rows = [["Findings"]] * title_rows + [[case(name) for name in ["Patient ID", *header, "Zone", "Truth"]]]
    rows += [[""], [patient, *cells, case("pz"), case("yes")]]
    content = (
        xlsx_bytes({"Sheet": rows}) if is_workbook else "\r\n".join(map(";".join, rows)).encode("utf-8-sig")
    )
    (row,) = read_findings(content).rows
    assert (row.hospital_number, row.statement.position_lps_mm) == (patient, position)
    assert (row.number, row.statement.zone, row.statement.stated_significant) == (title_rows + 3, "PZ", True)


@pytest.mark.parametrize(
    ("name", "rows", "with_truth"),
    [
        ("tables/ProstateX-Findings-Train.csv", 266, 266),
        ("tables/ProstateX-2-Findings-Train.csv", 90, 90),
        ("prostatex-lesions/findings.csv", 257, 257),
        ("picai-noncommercial/marksheet.csv", 1196, 1196),
    ],
)
def test_the_public_tables_are_read_unchanged(real_data, name, rows, with_truth):
    found = read_findings(real_data / name).rows
    assert [row.error for row in found] == [""] * rows
    known = [
        row.statement.stated_significant is not None or row.statement.grade_group is not None for row in found
    ]
    assert sum(known) == with_truth
