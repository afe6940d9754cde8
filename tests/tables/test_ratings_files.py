from dataclasses import replace

import numpy as np
import pytest

from readerstudy.errors import InputError
from readerstudy.stats import FreeResponse, Rating, Ratings
from readerstudy.tables.imrmc import imrmc_bytes
from readerstudy.tables.jafroc import jafroc_bytes
from readerstudy.tables.ratings import ratings_csv, ratings_rows, read_ratings, read_study_file
from readerstudy.tables.writer import xlsx_bytes

SCORES = {("R1", "ct"): (1, 2.5), ("R2", "ct"): (2, 4), ("R1", "mri"): (3, 5), ("R2", "mri"): (1, 3)}
EXPECTED = [
    Rating(reader, modality, str(index + 1), bool(index), score)
    for (reader, modality), scores in SCORES.items()
    for index, score in enumerate(scores)
]
SAVED = {
    "long, as typed": """Prostate study;;;;;
        ;;;;;
        Reader ID;MODALITY;Case;Truth;Rating;Remarks
        R1;ct;1;no;1;fine
        R1;CT;2,0;YES;2,5;
        r1;mri;1;FALSE;3;

        R1;mri;2;TRUE;5;
        R2;ct;1;benign;2;
        R2\u200b;ct;\uff12;1;4;
        R2;mri;1;0;1;
        R2;mri;2;1;3;
        R2;mri;3;1;n/a;""",
    "a column a reader": "case,truth,modality,R1,R2\n1,0,ct,1,2\n2,1,ct,2.5,4\n1,0,mri,3,1\n2,1,mri,5,3",
    "a column a modality": "case,truth,reader,ct,mri\n1,0,R1,1,3\n2,1,R1,2.5,5\n1,0,R2,2,1\n2,1,R2,4,3",
    "a column for both": "case,truth,R1_ct,ct R2,R1 / mri,R2 (mri),notes\n1,0,1,2,3,1,poor\n2,1,2.5,4,5,3,",
    "headers typed unalike": "case,truth,R1_ct,R2_ct,r1_mri,R 2 MRI\n1,0,1,2,3,1\n2,1,2.5,4,5,3",
    "imrmc": """A "study\r\nBEGIN DATA:\r\n-1,1,truth,0\r\ntruth, 2, truth, 1\r\nR1,1,ct,1
        R1,2,ct,2.5\nR2,1,ct,2\nR2,2,ct,4\nR1,1,mri,3\nR1,2,mri,5\nR2,1,mri,1\nR2,2,mri,3\n\n""",
    "or-dbm": 'Title\nR1\n"ct" "mri"\nL S\n1 -3 first\n*\n2.5 -5\n*\nR2\n2 -1\n*\n4 -3\n*\n#\n',
}


@pytest.mark.parametrize("layout", SAVED)
def test_every_layout_gives_the_same_ratings(layout):
    assert list(read_ratings(SAVED[layout].encode(), "ratings").rows()) == EXPECTED


@pytest.mark.parametrize(
    "write", [ratings_csv, imrmc_bytes, jafroc_bytes, lambda r: xlsx_bytes({"A": ratings_rows(r)})]
)
@pytest.mark.parametrize("simulated", [False, True])
def test_every_format_that_is_written_reads_back_the_same(write, simulated):
    read = read_ratings(write(replace(Ratings.from_rows(EXPECTED), simulated=simulated)), "ratings")
    assert (list(read.rows()), read.simulated) == (EXPECTED, simulated)


@pytest.mark.parametrize("suffix", ["imrmc", "lrc", "xlsx"])
def test_the_other_programs_own_files_equal_the_long_table(real_data, suffix):
    long = read_ratings(real_data / "mrmc" / "vandyke.csv", "long")
    native = read_ratings(real_data / "mrmc" / "native" / f"vandyke.{suffix}", "native")
    assert native.cases == long.cases
    np.testing.assert_array_equal(native.scores, long.scores)


def test_patients_groups_strata_and_algorithms_survive_the_long_table():
    rows = [Rating("=R1", "with CNN, unrounded", "007", True, 0.1 + 0.2, "P1", "junior", "PZ")]
    rows.append(Rating("net", "with CNN, unrounded", "007", True, -1e-9, "P1", "", "PZ", algorithm=True))
    assert list(read_ratings(ratings_csv(Ratings.from_rows(rows)), "ratings").rows()) == rows


@pytest.mark.parametrize("write", [imrmc_bytes, jafroc_bytes])
def test_other_programs_get_an_algorithm_as_a_modality_that_every_reader_scored(write):
    model = [Rating("CNN", "raw, 3D", case, case == "2", float(case) / 4, algorithm=True) for case in "12"]
    written = read_ratings(write(Ratings.from_rows(EXPECTED + model)), "ratings")
    assert [(c.reader, c.modality) for c in written.columns[:2]] == [
        ("R1", "CNN_raw_3D"),
        ("R2", "CNN_raw_3D"),
    ]
    assert written.scores[:2].tolist() == [[0.25, 0.5]] * 2


def test_a_jafroc_workbook_is_refused_for_missing_readings():
    with pytest.raises(InputError, match="Write an iMRMC file"):
        jafroc_bytes(Ratings.from_rows(EXPECTED[1:]))


def test_a_jafroc_workbook_with_an_unmarked_case_is_free_response():
    sheets = {
        "Truth": [("CaseID", "LesionID", "Weight"), (1, 0, 0), (2, 1, 0)],
        "NL": [("ReaderID", "ModalityID", "CaseID", "NLRating")],
        "LL": [("ReaderID", "ModalityID", "CaseID", "LesionID", "LLRating"), (1, 1, 2, 1, 4)],
    }
    assert isinstance(read_study_file(xlsx_bytes(sheets), "marks"), FreeResponse)
    with pytest.raises(InputError, match="holds free-response marks"):
        read_ratings(xlsx_bytes(sheets), "marks")


def test_lesions_numbered_within_their_patient_are_separate_cases():
    ratings = read_ratings(
        b"patient,lesion,truth,PI-RADS,CNN\nA,1,0,2,0.1\nA,2,1,4,0.7\nB,1,1,5,0.9", "ratings"
    )
    assert [(case.label, case.patient) for case in ratings.cases] == [
        ("A/1", "A"),
        ("A/2", "A"),
        ("B/1", "B"),
    ]
    assert [(column.reader, column.algorithm) for column in ratings.columns] == [
        ("CNN", True),
        ("PI-RADS", False),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("reader,case,truth,score\nA,1,,3", "row 2: the truth is empty"),
        ("reader,case,truth,score\nA,1,1,3\nA,2,2,3", 'row 3: the truth is "2"'),
        ("reader,case,truth,score\nA,1,1,about 3", 'row 2: the score is "about 3"'),
        ("reader,case,truth,score\nA,1,1,#DIV/0!", 'row 2: the score is "#DIV/0!"'),
        ("reader,case,truth,score\n,1,1,3", "row 2: the reader is empty"),
        ('reader,case,truth,score\nA,1,1,"1,250"\nA,2,0,980', "decimals or thousands"),
        ("Leser,case,truth,score\nA,1,1,3\nB,1,1,3", "repeats row 2.*No column is called reader"),
        ("reader,modality,case,truth,age\nA,ct,1,1,60", "has no scores"),
        ("reader,truth,score\nA,1,3", "no column called case"),
        ("reader,modality,case,lesion,score\nA,ct,1,0,3", "lacks a column.*truth.*Free-response marks need"),
        ("case,truth,R1,R2,CRP\n1,1,3,4,4.5", 'the column "CRP" holds numbers'),
        ("case,truth,Ann,Bo,years\n1,1,3,4,67", 'the column "years" holds numbers'),
        ("case,truth,R1,R2\n1,1,3,4\n2,0,2,3-4", 'row 3: the score under "R2" is "3-4"'),
        ("case,truth,R1,R1\n1,1,3,4", 'two columns called "R1"'),
        ("case,truth,Ann ct,Ann mri,Bo ct,Bo mri\n1,1,3,4,3,4", "both a reader and a modality"),
        ("x\n\nBEGIN DATA:\ntruth,1,truth,1\nA,2,ct,3", "row 5: case 2 has no truth"),
        ("BEGIN DATA:\ntruth,1,truth,1\ntruth,1,truth,0", "row 3: case 1 needs one truth"),
        ('T\nA\n"ct"\nL\n1\n*\n2\n*\nB\n1\n1\n*\n2\n*\n#', "reader B has 2 healthy cases"),
        ('T\nA\n"ct"\nL\n1\n*\n2\n', "cut short"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_an_ambiguous_or_broken_file_is_refused_with_the_place_and_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_ratings(text.encode(), "ratings")


@pytest.mark.parametrize("header", ["Patient No.", "patient_number", "MRN", "Hospital number", "pseudonym"])
def test_lesions_stay_with_their_patient_under_any_usual_header(header):
    ratings = read_ratings(f"{header},case,truth,score\n7,a,0,1\n7,b,1,4".encode(), "ratings")
    assert ratings.counts().patients == 1


@pytest.mark.parametrize(
    "table",
    [
        "case,truth,Smith,Jones,ISUP grade\n1,0,1,2,0\n2,1,5,4,4",
        "case,truth,modality,Smith,Jones,GG\n1,0,mri,1,2,0\n2,1,mri,5,4,4",
        "case,truth,reader,mri,Age (years)\n1,0,R1,2,61\n2,1,R1,4,70",
    ],
)
def test_a_clinical_value_is_never_taken_for_a_reader_or_a_modality(table):
    with pytest.raises(InputError, match="seems to hold a clinical value"):
        read_ratings(table.encode(), "ratings")


def test_readers_beside_a_column_called_pi_rads_are_not_passed_over():
    with pytest.raises(InputError, match='"Smith" holds numbers like the scores'):
        read_ratings(b"case,truth,PI-RADS,Smith,Jones\n1,0,2,3,2\n2,1,5,4,5", "table")
    assert len(read_ratings(b"case,truth,PI-RADS,ISUP,weight\n1,0,2,2,81\n2,1,5,4,75", "table").columns) == 1
