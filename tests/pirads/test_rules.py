from itertools import product

import pytest
from pydicom.sr.codedict import codes

from readerstudy.errors import InputError
from readerstudy.pirads import SCORES, SECTORS, category

# Rows are the T2 score and columns the DWI score.
TRANSITION_ZONE = ["11111", "22233", "33334", "44444", "55555"]


@pytest.mark.parametrize(("dce", "expected"), [(False, "12345"), (None, "12345"), (True, "12445")])
def test_in_the_peripheral_zone_dwi_leads_and_enhancement_raises_only_a_three(dce, expected):
    for t2 in (*SCORES, None):
        assert "".join(str(category("PZ", t2, dwi, dce)) for dwi in SCORES) == expected


@pytest.mark.parametrize("dce", [False, True, None])
def test_in_the_transition_zone_t2_leads_and_dwi_raises_a_two_or_a_three(dce):
    assert ["".join(str(category("TZ", t2, dwi, dce)) for dwi in SCORES) for t2 in SCORES] == TRANSITION_ZONE


@pytest.mark.parametrize("zone", ["PZ", "TZ"])
@pytest.mark.parametrize(("dce", "expected"), [(False, "12345"), (True, "12445")])
def test_without_dwi_t2_leads_in_either_zone(zone, dce, expected):
    assert "".join(str(category(zone, t2, None, dce)) for t2 in SCORES) == expected


def test_there_is_no_category_without_dwi_and_dce_or_without_a_leading_t2():
    assert {category(zone, t2, None, None) for zone, t2 in product(("PZ", "TZ"), SCORES)} == {None}
    assert {category("TZ", None, dwi, dce) for dwi, dce in product(SCORES, (True, False, None))} == {None}
    assert {category(zone, None, None, dce) for zone, dce in product(("PZ", "TZ"), (True, False))} == {None}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("AS", 3, 3, True), "zone"),
        (("PZ", 0, 3, True), "T2"),
        (("PZ", 3, "4", True), "DWI"),
        (("PZ", 3, 3, "+"), "DCE"),
    ],
)
def test_a_value_outside_the_standard_is_refused_by_name(arguments, named):
    with pytest.raises(InputError, match=named):
        category(*arguments)


def test_each_kind_of_sector_is_as_many_as_in_dicom():
    standard = [code.meaning.lower() for code in codes.CID6304.concepts.values()]
    names = [name.lower() for name in SECTORS.values()]
    assert len(set(names)) == len(standard) == 41
    for kind in ("left", "right", "peripheral", "transition", "central", "stroma", "seminal"):
        assert sum(kind in name for name in names) == sum(kind in meaning for meaning in standard), kind
