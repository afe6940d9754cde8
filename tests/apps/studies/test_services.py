import pytest

from readerstudy.apps.cases.models import Exam, Series
from readerstudy.apps.cases.services import choose_series, set_exclusion, set_role
from readerstudy.apps.studies import services
from readerstudy.apps.studies.candidates import candidates
from readerstudy.apps.studies.models import Protocol, Study, StudyReader
from readerstudy.errors import InputError
from readerstudy.imaging.roles import Role
from tests.support import studies
from tests.support.importing import import_table
from tests.support.studies import admin

pytestmark = pytest.mark.django_db


def worklists(study):
    return [
        [assignment.case.number for assignment in reader.assignments.all()] for reader in study.readers.all()
    ]


def test_each_reader_has_every_case_in_an_order_that_a_newcomer_does_not_change():
    study = studies.opened(readers=3)
    before = worklists(study)
    assert [sorted(worklist) for worklist in before] == [[1, 2, 3, 4, 5, 6]] * 3
    assert len(set(map(tuple, before))) == 3
    studies.add_reader(study)
    assert worklists(study)[:3] == before
    assert sorted(worklists(study)[3]) == [1, 2, 3, 4, 5, 6]


def test_cases_of_one_class_are_refused_and_the_earlier_pick_stays():
    study = studies.draft()
    significant = [pk for pk, case in candidates(study).items() if case.is_significant]
    with pytest.raises(InputError, match="one class only: all are significant"):
        services.set_cases(study, significant, admin())
    assert study.cases.count() == 6


def test_a_finding_of_unknown_truth_or_of_an_excluded_exam_is_no_candidate():
    study = studies.draft()
    import_table("patient,position,zone\ncohort1,20 30 3,TZ\n")
    set_exclusion(Exam.objects.latest("pk"), "quality", admin())
    assert len(candidates(study)) == 5
    with pytest.raises(InputError, match="was excluded or changed"):
        services.open_study(study, admin())
    assert not Exam.objects.filter(is_frozen=True).exists()


def test_opening_fixes_the_cases_and_their_images():
    study = studies.opened()
    series = Series.objects.filter(role="adc").first()
    changes = [
        lambda: services.set_cases(study, candidates(study), admin()),
        lambda: services.remove_reader(study.readers.first(), admin()),
        lambda: services.delete_draft(study, admin()),
        lambda: set_role(series, Role.DWI, admin()),
        lambda: choose_series(series, admin()),
        lambda: set_exclusion(series.exam, "quality", admin()),
    ]
    for change in changes:
        with pytest.raises(InputError, match="opened"):
            change()


def test_those_who_see_truth_never_read():
    study = studies.draft()
    with pytest.raises(InputError, match="cannot read"):
        services.add_reader(
            StudyReader(study=study, user=admin(), group="experienced", years_of_experience=1), admin()
        )
    with pytest.raises(InputError, match="cannot join"):
        services.add_to_team(study, study.readers.first().user, admin())


def test_a_coordinator_cannot_get_a_link_to_a_reader_who_has_joined(client):
    study = studies.draft()
    client.force_login(admin())
    assert client.post(f"/studies/{study.slug}/readers/1/link/").status_code == 404


def test_where_readers_find_lesions_the_cases_are_exams_of_known_truth():
    source = studies.filled_cohort()
    import_table("patient,truth\ncohort2,no\n")
    study = studies.draft(source=source, task=Study.Task.DETECT)
    assert sorted(case.is_significant for case in candidates(study).values()) == [False, True, True, True]
    assert {case.finding for case in study.cases.all()} == {None}


def test_a_drafts_title_cohorts_and_instructions_can_be_edited_until_it_opens(client):
    study = studies.draft()
    cohorts = [study.cohorts.get(), studies.filled_cohort(2, "second")]
    studies.draft("Taken", source=cohorts[0])
    client.force_login(admin())

    def edit(title):
        given = {"title": title, "cohorts": [one.pk for one in cohorts], "instructions": "Use the ruler."}
        return client.post("/studies/study/details/", given, follow=True).text

    assert "already a study with that title" in edit("taken")
    assert "Use the ruler." in edit("Pilot")
    assert len(candidates(study)) == 8
    services.open_study(study, admin())
    assert "fixed once a study has opened" in edit("Late")
    assert Study.objects.get(slug="study").title == "Pilot"


def test_someone_taken_off_the_team_no_longer_finds_the_study(client):
    study, member = studies.draft(), studies.account("member", "is_statistician")
    services.add_to_team(study, member, admin())
    client.force_login(member)
    assert client.get("/studies/study/cases/").status_code == 200
    services.remove_from_team(study, member, admin())
    assert client.get("/studies/study/cases/").status_code == 404
    with pytest.raises(InputError, match="Another coordinator"):
        services.remove_from_team(study, admin(), admin())


def test_a_readers_group_is_corrected_by_an_amendment_that_leaves_the_worklists():
    study = studies.opened(readers=3)
    before = worklists(study)
    services.correct_reader(study.readers.first(), "inexperienced", 1, "A slip", admin())
    assert study.readers.values_list("group", "years_of_experience").first() == ("inexperienced", 1)
    assert study.amendments.get().new == {
        "Readers": "R1 (inexperienced), R2 (inexperienced), R3 (experienced)"
    }
    assert worklists(study) == before


def test_a_correction_cannot_empty_a_group_of_the_primary_comparison():
    study = studies.opened()
    Protocol.objects.update(primary=[["experienced", "unaided"], ["inexperienced", "unaided"]])
    with pytest.raises(InputError, match="leave empty"):
        services.correct_reader(StudyReader.objects.first(), "inexperienced", 1, "A slip", admin())
    assert study.readers.first().group == "experienced"
