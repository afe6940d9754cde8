import pytest

from readerstudy.apps.audit import trail
from readerstudy.apps.audit.models import Entry
from tests.support.studies import account

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("tamper", "fault"),
    [
        (lambda: None, None),
        (lambda: Entry.objects.filter(number=2).update(details="{}"), "entry 2 was edited"),
        (lambda: Entry.objects.filter(number=2).update(actor_id=9), "entry 2 was edited"),
        (lambda: Entry.objects.filter(number=2).delete(), "entry 2 was removed"),
        (lambda: Entry.objects.filter(number=3).delete(), "the trail ends at entry 2, but 3 were written"),
    ],
)
def test_an_edited_or_removed_entry_is_found(tamper, fault):
    for name in "abc":
        account(name)
    tamper()
    assert trail.first_fault(trail.current_head()) == fault
