import csv
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from readerstudy.errors import InputError
from readerstudy.simulation.cohort import mixed_lesions, plan_cohort, plan_patient, write_findings

KINDS = st.tuples(st.sampled_from(["PZ", "TZ", "AS"]), st.booleans())


@given(st.lists(KINDS, min_size=6, max_size=18), st.integers(0, 1000))
def test_every_lesion_is_dealt_and_each_patient_has_one_to_three(kinds, seed):
    patients = plan_cohort(kinds, 6, seed, first_number=27)
    assert [patient.patient_id for patient in patients] == [f"SIM-00{n}" for n in range(27, 33)]
    assert all(1 <= len(patient.lesions) <= 3 for patient in patients)
    assert Counter((x.zone, x.significant) for patient in patients for x in patient.lesions) == Counter(kinds)


@given(st.lists(KINDS, min_size=1, max_size=3), st.integers(0, 1000))
def test_lesions_lie_in_the_gland_and_apart(kinds, seed):
    patient = plan_patient(1, kinds, seed)
    positions = [lesion.position_lps_mm for lesion in patient.lesions]
    assert all(np.linalg.norm(patient.in_gland_frame(p) / patient.gland_radii_mm) < 1.05 for p in positions)
    assert all(np.linalg.norm(a - b) > 5 for a, b in combinations(positions, 2))


def test_impossible_plans_are_refused():
    with pytest.raises(InputError, match="7 lesions cannot be dealt to 2 patients"):
        plan_cohort(mixed_lesions(7), 2)
    with pytest.raises(InputError, match="PZ, TZ, AS"):
        plan_patient(1, [("SV", True)])


def test_a_mixed_cohort_has_both_classes_in_every_zone():
    counts = Counter(mixed_lesions(100))
    assert [counts[zone, True] + counts[zone, False] for zone in ("PZ", "TZ", "AS")] == [45, 33, 22]
    assert all(abs(counts[zone, True] - counts[zone, False]) <= 1 for zone in ("PZ", "TZ", "AS"))


def test_the_findings_table_gives_each_lesion_in_lps(tmp_path):
    patient = plan_patient(3, [("PZ", True), ("AS", False)])
    write_findings([patient], tmp_path / "findings.csv")
    rows = list(csv.DictReader((tmp_path / "findings.csv").read_text().splitlines()))
    assert [(row["patient"], row["zone"], row["truth"]) for row in rows] == [
        ("SIM-0003", "PZ", "TRUE"),
        ("SIM-0003", "AS", "FALSE"),
    ]
    position = np.array(rows[1]["pos"].split(), float)
    assert position == pytest.approx(patient.lesions[1].position_lps_mm, abs=1e-3)
