"""A study's whole life through its pages. These run in the product's home."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from django.urls import reverse

from benchmarks import _scenes
from benchmarks.pages.long_work import begin_and_cancel_long_work
from benchmarks.pages.visitor import Saver, Visit, Visitor, edit
from readerstudy.apps.accounts import links
from readerstudy.apps.accounts.models import User
from readerstudy.apps.analysis.blinding import unblind
from readerstudy.apps.analysis.export import Export
from readerstudy.apps.analysis.models import RatingsFile
from readerstudy.apps.cases.services import pseudonymiser
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.studies import services
from readerstudy.apps.studies.candidates import outcomes
from readerstudy.apps.studies.models import Assignment, Study
from tests.every_url.world import url_patterns

CASES, READERS = 2_000, 50
_WHY = {"reason": "To time it"}
_DESIGN = {"difference": "aid", "blocks": 1, "repeated_patients": 0, "days_per_session": 28}
_NEWCOMER = {"name": "Simulated newcomer", "years_of_experience": 1, "group": "experienced"}


def set_up_large() -> None:
    _scenes.large_cohort(CASES)
    _scenes.draft_study("draft", CASES, READERS)
    study = _scenes.draft_study("large", CASES, READERS)
    services.open_study(study, _scenes.admin())
    _scenes.read(study, leave=5)
    unblind(study, "To time it", _scenes.admin())


def url_count() -> int:
    return len(list(url_patterns()))


def tour(port: int, slug: str, bundle: str) -> tuple[list[Visit], list[str]]:
    """The visits, and the names of the URLs that none went to. bundle: a trained model's folder."""
    study, admin = Study.objects.get(slug=slug), _scenes.admin()
    admin.set_password(password := "a simulated password")
    admin.save()
    study.team.add(admin)
    beside = _scenes.draft_study("beside", 12, 1)
    services.open_study(beside, admin)
    staff = Visitor(port, admin, Saver(port, beside.readers.get().assignments.earliest("position")))
    unread = Assignment.objects.filter(submitted_at=None, reader__user__is_active=True)
    own = unread.exclude(reader__study=beside).earliest("reader", "position")
    reader = Visitor(port, own.reader.user)
    for _ in range(10):  # Each of the server's processes loads its code at its first request.
        staff.ask("GET", "/", headers={"Connection": "close"})

    _read(reader, own)
    _look_at_everything(staff, study)
    _set_up_and_open(staff, study)
    _import_a_table(staff, study)
    _amend(staff, study)
    _finish(staff, study, password)
    begin_and_cancel_long_work(staff, study, Path(bundle))
    staff.post("sign out", "accounts:sign_out")
    return staff.visits + reader.visits, sorted(dict(url_patterns()).keys() - staff.names - reader.names)


def _addresses(study: Study, *apps: str) -> Iterator[str]:
    exam, analysis = study.exams().earliest("pk"), study.analyses.first()
    model = study.model_readers.first()
    for name, arguments in url_patterns():
        app = name.partition(":")[0]
        subject = {
            "accounts": User.objects.earliest("pk"),
            "analysis": analysis,
            "predictions": model and model.model,
            "studies": model,
        }.get(app, exam)
        values = {
            "slug": exam.cohort.slug if app == "intake" else study.slug,
            "pk": subject and subject.pk,
            "number": 1,
            "series_id": exam.series.earliest("pk").pk,
            "pseudonym": exam.patient.pseudonym,
        }
        if (app in apps or not apps) and app != "workstation" and all(map(values.get, arguments)):
            yield reverse(name, kwargs={argument: values[argument] for argument in arguments})


def _look_at_everything(staff: Visitor, study: Study) -> None:
    staff.post("run the analysis", "analysis:results", study.slug, data={"by_protocol": ""})
    for address in _addresses(study):
        if not address.endswith("/plan/"):  # It needs a comparison, which comes later.
            staff.get(address)
    analysis = study.analyses.latest("pk")
    for figure in analysis.figures.defer("svg"):
        staff.get(reverse("analysis:figure", args=[analysis.pk, figure.name]))
    # RJafroc's format takes no missing readings.
    for name in Export(analysis).downloads():
        if not (analysis.result.counts.missing_readings and "jafroc" in name):
            staff.get(reverse("analysis:download", args=[analysis.pk, name]))
    ratings = staff.get(reverse("analysis:download", args=[analysis.pk, "ratings.csv"])).content
    staff.post("upload its ratings as a file", "analysis:files", files={"file": ("ratings.csv", ratings)})
    file = RatingsFile.objects.latest("pk")
    staff.get(reverse("analysis:file", args=[file.pk]))
    staff.post("delete that file", "analysis:delete_file", file.pk)


def _read(reader: Visitor, own: Assignment) -> None:
    reader.get(reverse("workstation:worklists"))
    reader.get(reverse("workstation:worklist", args=[own.reader.study.slug]))
    for number, app in ((1, "workstation"), (3, "workstation:correction")):
        for name, *more in (("read",), ("case",), ("volume", 0)):
            reader.get(reverse(f"{app}:{name}", args=[own.pk, *more]))
        for name, sent in (("draft", number), ("time", number), ("submit", number + 1)):
            reader.post(f"{app}:{name}", f"{app}:{name}", own.pk, json=edit(sent, number) | _WHY)


def _set_up_and_open(staff: Visitor, like: Study) -> None:
    """A crossover study of the same cases and as many readers, and a draft that is deleted."""
    details = {"cohorts": like.cohorts.get().pk, "task": "score", "significant_grade_group": 2}
    for slug in ("unwanted", "second"):
        staff.post("make a study", "studies:new", data=details | {"title": slug})
        staff.post("draw its cases", "studies:sample", slug, data={"size": like.cases.count()})
    staff.post("delete a draft", "studies:delete", "unwanted")
    staff.post("edit the details", "studies:details", slug, data=details | {"title": "Second"})
    picked = [case.subject_id for case in like.cases.all()][5:]
    staff.post("pick the cases", "studies:pick", slug, data={"case": picked})
    study = Study.objects.get(slug=slug)
    _scenes.add_readers(study, like.readers.count())
    staff.post("invite a reader to a draft", "studies:invite", slug, data=_NEWCOMER)
    last = study.readers.count()
    staff.post("renew their link", "studies:invite_again", slug, last)
    staff.post("remove them", "studies:remove_reader", slug, last)
    form = {"protocol": "multiparametric", "analysed_answer": "category"}
    staff.post("set the reading form", "reading:form", slug, data=form)
    design = _DESIGN | {"design": "crossover", "washout_days": 28}
    staff.post("set the design", "protocol:design", slug, data=design)
    _add_scores(staff, study)
    aid = {"model": study.model_readers.get().pk, "source": "typed", "points": "0.2 0.4 0.6 0.8"}
    staff.post("set the aid", "protocol:aid", slug, data=aid)
    staff.post("draw no training cases", "protocol:training", slug, data={"count": 0})
    power = {"effect": 0.05, "pilot": "varied", "auc": 0.8}
    staff.post("work out the power", "protocol:power", slug, data=power)
    for address in _addresses(study, "studies", "reading", "protocol", "conduct"):
        staff.get(address)
    staff.post("open the crossover study", "studies:change_status", slug, data={"change": "open"})
    for name in ("protocol:aid", "studies:readers", "conduct:progress", "conduct:lock"):
        staff.get(reverse(name, args=[slug]))
    staff.post("add a reader to it", "studies:invite", slug, data=_NEWCOMER)
    staff.post("amend its washout", "protocol:design", slug, data={"washout_days": 30} | _DESIGN | _WHY)


def _add_scores(staff: Visitor, study: Study) -> None:
    truth, noise = outcomes(study), random.Random(0)
    rows = (f"{case},{(truth[case.subject_id] + 2 * noise.random()) / 3}\n" for case in study.cases.all())
    table = {"table-file": ("scores.csv", "case,score\n" + "".join(rows))}
    staff.post(
        "upload scores", "studies:add_score_table", study.slug, data={"table-name": "Simulated"}, files=table
    )


def _import_a_table(staff: Visitor, study: Study) -> None:
    cohort = study.cohorts.get()
    numbers = {pseudonymiser().number_key(one): one for one in (f"SIM-{n:04}" for n in range(CASES + 1))}
    places = dict(study.findings().values_list("exam__patient__number_key", "position_lps_mm"))
    rows = [f"{numbers[key]},{x + 1} {y} {z},PZ,0,7\n" for key, (x, y, z) in places.items()]
    typed = {"numbers": "\n".join(numbers[key] for key in places)}
    staff.post("make a link table", "intake:link_table", cohort.slug, data=typed)
    table = "patient,position,zone,truth,PSA\n" + "".join(rows)
    staff.post(
        "upload a finding for each patient", "intake:begin", cohort.slug, files={"table": ("t.csv", table)}
    )
    upload = Upload.objects.latest("pk")
    staff.get(reverse("intake:upload", args=[cohort.slug, upload.pk]))
    staff.post("accept that table", "intake:settle_table", cohort.slug, upload.pk)
    rows = [f"{numbers[key]},{x} {y} {z - 4},{x} {y} {z + 4},0\n" for key, (x, y, z) in places.items()]
    tracks = {"table": ("t.csv", "patient,start,end,grade group\n" + "".join(rows))}
    title = "upload a biopsy track for each patient"
    staff.post(title, "intake:region_tables", cohort.slug, data={"kind": "tracks"}, files=tracks)


def _amend(staff: Visitor, study: Study) -> None:
    slug = study.slug
    if not study.is_open:
        staff.post("reopen", "studies:change_status", slug, data={"change": "reopen"})
        staff.post("unblind", "analysis:unblind", slug, data=_WHY)
    member = User.objects.create(name="Simulated statistician", is_statistician=True)
    staff.post("add to the team", "studies:add_member", slug, data={"member": member.pk})
    staff.post("take off the team", "studies:remove_member", slug, member.pk)
    for name in ("new_link", "remove_methods"):
        staff.post(f"accounts:{name}", f"accounts:{name}", member.pk)
    staff.get(links.issue_path(member, None))
    staff.post("add a reader", "studies:invite", slug, data=_NEWCOMER)
    staff.post("withdraw a reader", "studies:withdraw_reader", slug, study.readers.count(), data=_WHY)
    case = {"case": study.cases.earliest("number").pk}
    staff.post("reverse a truth", "studies:reverse_truth", slug, data=case | _WHY)
    _add_scores(staff, study)
    sides = {"a": json.dumps(["Simulated", "raw"]), "b": json.dumps(["", services.UNAIDED])}
    plan = sides | {"alternative": "two-sided", "margin": 0, "method": "bootstrap", "seed": 0}
    staff.post("amend the analysis", "protocol:analysis", slug, data=plan | _WHY)


def _finish(staff: Visitor, study: Study, password: str) -> None:
    slug = study.slug
    staff.post("close", "studies:change_status", slug, data={"change": "close"})
    staff.post("lock, and analyse with the scores", "conduct:sign", slug, data={"password": password})
    analysis = study.analyses.latest("pk")
    for name in ("analysis:results", "studies:model", "studies:overview"):
        staff.get(reverse(name, args=[slug]))
    staff.get(reverse("studies:model_scores", args=[slug, study.model_readers.latest("pk").pk]))
    staff.get(reverse("analysis:plan", args=[analysis.pk]))
    pseudonym = study.cases.earliest("number").exam.patient.pseudonym
    for other in Study.objects.all():
        other.team.add(_scenes.admin())
    staff.post("analysis:cancel", "analysis:cancel", analysis.pk)
    staff.post("erase a patient", "erasure:erase", pseudonym, data={"pseudonym": pseudonym})
