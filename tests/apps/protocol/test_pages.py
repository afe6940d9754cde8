import json
from datetime import timedelta

import pytest
from django.urls import reverse

from readerstudy.apps.analysis.running import up_to_date_analysis
from readerstudy.apps.studies import scoring, services
from readerstudy.apps.studies.candidates import outcomes
from readerstudy.apps.studies.checklist import checklist
from readerstudy.apps.studies.models import Aid, Protocol, Study
from readerstudy.apps.truth.models import Exposure, FindingTruth
from readerstudy.errors import InputError
from tests.support import designs, studies
from tests.support.importing import no_progress
from tests.support.studies import admin

pytestmark = pytest.mark.django_db
DESIGN = {"design": "crossover", "difference": "aid", "blocks": 1, "repeated_patients": 0, "washout_days": 28}
ANALYSIS = {"alternative": "two-sided", "margin": 0, "method": "or", "seed": 7}
SIDES = {"a": json.dumps(["", "aided"]), "b": json.dumps(["", "unaided"])}
POWER = {"effect": 0.05, "pilot": "alike", "auc": 0.8}


@pytest.fixture
def post(client):
    client.force_login(admin())
    return lambda step, **data: (
        client.post(reverse(f"protocol:{step}", args=["study"]), data, follow=True).text
    )


def missing():
    return {item.title: item.note for item in checklist(Study.objects.get(slug="study")) if item.is_missing}


def test_the_checklist_names_what_is_missing_and_keeps_the_study_shut(post):
    study = studies.draft()
    assert missing() == {}
    assert "no model yet" in post("design", **DESIGN | {"blocks": 3})
    assert "3 blocks needs a reader" in missing()["Design"]
    assert missing()["Aid"] == "Choose the model that aids the readers."
    with pytest.raises(InputError, match="needs a reader"):
        services.open_study(study, admin())
    assert not study.exams().filter(is_frozen=True).exists()


def test_only_the_chosen_kinds_of_truth_count(post):
    study = studies.draft()
    FindingTruth.objects.update(basis="biopsy")
    FindingTruth.objects.filter(finding=study.cases.first().finding).update(basis="presumed")
    post("analysis", **ANALYSIS, truth_bases=["biopsy"])
    assert study.cases.first().exam.patient.pseudonym in missing()["Cases"]


@pytest.mark.parametrize(
    ("step", "data", "cause"),
    [
        ("analysis", ANALYSIS | SIDES | {"margin": 0.05}, "A margin goes with"),
        ("analysis", ANALYSIS | {"a": SIDES["a"], "b": SIDES["a"]}, "two different sides"),
        ("analysis", ANALYSIS | {"thresholds": "3,4"}, "with spaces between"),
        ("aid", {"source": "typed", "points": "4 3 2 1"}, "four rising scores"),
        ("aid", {"source": "reports"}, "cover no other patients"),
        ("training", {"count": 1}, "Only 0 of"),
        ("power", POWER | {"effect": 0}, "above 0 and below 1"),
    ],
)
def test_a_bad_choice_is_explained_and_changes_nothing(post, step, data, cause):
    study = designs.aided_draft(source=studies.filled_cohort(2))
    before = Protocol.objects.values().get()
    assert cause in post(step, model=study.model_readers.get().pk, **data)
    assert Protocol.objects.values().get() == before


def test_power_is_for_the_studys_size_and_lapses_when_that_changes(post):
    study = designs.aided_draft()
    assert "with 2 readers and 6 patients" in post("power", **POWER)
    studies.add_reader(study)
    assert "another size" in missing()["Power"]
    pilot = studies.read_all(designs.aided(title="Pilot", source=study.cohorts.get(), readers=3))
    services.close_study(pilot, admin())
    page = post("power", **POWER | {"pilot": up_to_date_analysis(pilot, no_progress).pk})
    assert "variances from the pilot “Pilot”" in page
    assert missing() == {}


def test_after_opening_a_change_is_an_amendment_that_the_analysis_follows(post):
    study = designs.aided()
    claim = ANALYSIS | SIDES | {"alternative": "greater", "margin": 0.05}
    assert "This field is required" in post("analysis", **claim)
    assert "The amendment is recorded" in post("analysis", **claim, reason="The reviewer asked")
    assert (
        "Hypothesis",
        "A difference",
        "Non-inferiority, with a margin of 0.05",
    ) in study.amendments.get().changes

    analysis = up_to_date_analysis(Study.objects.get(pk=studies.read_all(study).pk), no_progress)
    settings = analysis.result.settings
    assert (settings.method, settings.seed, settings.margin, analysis.is_exploratory) == (
        "or",
        7,
        0.05,
        False,
    )
    assert settings.primary == ("all readers (aided)", "all readers (unaided)")


def test_an_open_studys_design_stays_and_its_due_dates_follow_its_times(post):
    study = designs.aided("crossover")
    post(
        "design", **DESIGN | {"design": "single", "washout_days": 40}, days_per_session=10, reason="Holidays"
    )
    assert Protocol.objects.get().design == "crossover"
    reader = study.readers.first()
    assert reader.assignments.last().due_at == reader.started_at + timedelta(days=10 + 40 + 10)


def test_the_aid_can_be_amended_until_a_reader_has_been_shown_it(post):
    study = designs.aided()
    change = {"model": study.model_readers.get().pk, "source": "typed", "reason": "A typing error"}
    post("aid", **change, points="1 2 3 4")
    studies.run_jobs()
    assert Aid.objects.get(case__number=1).category == 2
    designs.read(study.readers.first().assignments.all()[:2])
    post("aid", **change, points="2 3 4 5")
    assert (study.amendments.count(), Aid.objects.get(case__number=1).category) == (1, 2)
    with pytest.raises(InputError, match="the study's aid"):
        scoring.remove_model(study.model_readers.get(), admin())


def test_a_model_joins_an_open_study_by_amendment_and_a_locked_study_takes_no_change(post):
    study = studies.opened(source=studies.filled_cohort(2))
    scoring.add_score_table(study, b"case,score\nC1,1\nC2,2\n", "Late", None, admin())
    assert ("Models", "None", "Late") in study.amendments.get().changes
    Study.objects.update(status="locked")
    with pytest.raises(InputError, match="locked"):
        scoring.add_score_table(study, b"case,score\nC1,1\nC2,2\n", "Later", None, admin())
    with pytest.raises(InputError, match="locked"):
        scoring.remove_model(study.model_readers.get(), admin())
    post("analysis", **ANALYSIS, reason="Too late")
    assert (Protocol.objects.get().method, study.amendments.count()) == ("bootstrap", 1)


def test_a_statistician_decides_the_analysis_and_not_the_design(client):
    study = studies.draft(source=studies.filled_cohort(2))
    services.add_to_team(study, statistician := studies.account("statistician", "is_statistician"), admin())
    client.force_login(statistician)
    assert client.post("/studies/study/protocol/", DESIGN).status_code == 403
    assert client.post("/studies/study/protocol/analysis/", ANALYSIS).status_code == 302


def test_an_amended_truth_holds_in_its_study_alone_and_reading_its_reason_is_an_exposure(client, post):
    study = designs.aided("crossover")
    other = studies.opened(title="Other", source=study.cohorts.get())
    case, before = study.cases.first(), outcomes(study)
    client.post("/studies/study/cases/truth/", {"case": case.pk, "reason": "Pathology was revised"})
    assert outcomes(study) == before | {case.subject_id: not before[case.subject_id]}
    assert outcomes(other) == before
    assert study.amendments.get().changes == [("Truth reversed", "None", case.label)]

    joined = studies.add_reader(study)
    (twin,) = study.readers.filter(turn=joined.turn).exclude(pk=joined.pk)
    assert set(joined.assignments.values_list("case", "arm", "session")) == set(
        twin.assignments.values_list("case", "arm", "session")
    )
    for page in ("audit", "lock", "protocol"):
        services.add_to_team(study, member := studies.account(page, "is_statistician"), admin())
        client.force_login(member)
        assert "Pathology was revised" in client.get(f"/studies/study/{page}/").text
        assert Exposure.objects.get(user=member).patient == case.exam.patient


def test_cut_points_on_another_scale_than_the_uploaded_scores_keep_the_study_shut(post):
    model = designs.aided_draft().model_readers.get().pk
    assert "a point for decimals" in post("aid", model=model, source="typed", points="2,5 3 4 5")
    post("aid", model=model, source="typed", points="20 40 60 80")
    assert "run from 1.125 to 6.125" in missing()["Aid"]
    post("aid", model=model, source="typed", points="2 4 6 8")
    assert missing() == {}


def test_power_for_a_group_of_one_reader_says_what_is_lacking(post):
    designs.aided_draft()
    sides = {"a": json.dumps(["experienced", "aided"]), "b": json.dumps(["experienced", "unaided"])}
    post("analysis", **ANALYSIS | sides)
    assert "has 1 reader and 6 patients" in post("power", **POWER)
