from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from django.db import connection, models

from readerstudy.apps.accounts.models import User
from readerstudy.apps.prepared import prepared
from readerstudy.apps.studies.models import Assignment
from tests.support import studies


def own(pk, user):
    return Assignment.objects.filter(pk=pk, reader__user=user, submitted_at=None).select_related(
        "case__finding"
    )


@pytest.mark.django_db
def test_a_prepared_query_gives_what_the_query_gives(django_assert_num_queries):
    study = studies.opened(source=studies.filled_cohort(2))
    quick = prepared(own, models.UUIDField(), models.BigIntegerField())
    asked = [
        (pk, one.user_id)
        for pk in [uuid4(), *Assignment.objects.values_list("pk", flat=True)]
        for one in study.readers.all()
    ]
    expected = [own(*values).first() for values in asked]
    with django_assert_num_queries(len(asked)):
        found = [quick(*values) for values in asked]
        places = [one.case.finding.position_lps_mm for one in found if one]
    assert (found, places) == (expected, [[25, 35, 6]] * 4)


@pytest.mark.django_db(transaction=True)
def test_threads_do_not_get_each_others_rows():
    names = [User.objects.create(name=f"{number}' OR 1=1 --").name for number in range(4)]
    named = prepared(
        lambda name: User.objects.filter(name=name).values_list("name", flat=True), models.CharField()
    )

    def ask(name):
        found = {named(name) for _ in range(300)}
        connection.close()
        return found

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, names)) == [{name} for name in names]
