import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readerstudy.apps.reading.answers import Answer, Lesion, parse_answer
from readerstudy.errors import InputError

FIRST_FORMAT = """{"format": 1, "inadequate": ["dce"], "no_lesion": false, "no_lesion_category": null,
"confidence": 85, "quality": "good", "comment": "=1+1", "questions": {"q1": "Yes"},
"lesions": [{"zone": "TZ", "t2": 3, "dwi": 5, "dce": null, "position_lps_mm": [1.5, -2, 3], "size_mm": 12,
"extension": true, "sectors": ["left-mid-TZa"], "overruled_category": 2, "overrule_reason": "nodule",
"computed_category": 4}]}"""

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 7) | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
)


def test_an_answer_stored_in_the_first_format_stays_readable():
    lesion = Lesion("TZ", 3, 5, None, (1.5, -2, 3), 12, True, ("left-mid-TZa",), 2, "nodule", 4)
    answer = parse_answer(json.loads(FIRST_FORMAT))
    assert answer == Answer((lesion,), ("dce",), False, None, 85, "good", "=1+1", {"q1": "Yes"})
    assert json.loads(json.dumps(answer.as_json())) == json.loads(FIRST_FORMAT)
    assert answer.category == 2


@pytest.mark.parametrize("field", [*vars(Answer()), *vars(Lesion())])
@given(value=VALUES)
def test_any_value_is_refused_or_can_be_stored_and_read_again(field, value):
    sent = {field: value} if field in vars(Answer()) else {"lesions": [{field: value}]}
    with suppress(InputError):
        answer = parse_answer(sent)
        stored = json.dumps(answer.as_json(), allow_nan=False, ensure_ascii=False).encode()
        assert b"\\u0000" not in stored
        assert json.loads(stored) == json.loads(json.dumps(parse_answer(json.loads(stored)).as_json()))


@pytest.mark.parametrize(
    "sent",
    [
        [],
        {"format": 2},
        {"truth": True},
        {"confidence": 101},
        {"lesions": [{}] * 5},
        {"lesions": [{"t2": True}]},
        {"lesions": [{"dce": 1}]},
        {"lesions": [{"size_mm": float("nan")}]},
        {"lesions": [{"position_lps_mm": [1, 2]}]},
        {"lesions": [{"sectors": ["left-apex-CZ"]}]},
    ],
)
def test_what_no_page_could_mean_is_refused(sent):
    with pytest.raises(InputError):
        parse_answer(sent)


def test_the_index_lesion_has_the_highest_category_then_extension_then_size():
    ranked = (
        Lesion(computed_category=None, extension=True, size_mm=40),
        Lesion(computed_category=5, overruled_category=2, size_mm=30),
        Lesion(computed_category=4, size_mm=20),
        Lesion(computed_category=4, extension=True, size_mm=5),
        Lesion(computed_category=4, extension=True, size_mm=6),
    )
    for count in range(1, 6):
        assert Answer(ranked[:count]).index_lesion == ranked[count - 1]
