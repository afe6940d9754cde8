"""Two designs from set-up to report, with everything that a reader is sent recorded and searched."""

import json
import re
import sqlite3
import uuid
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect

from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.image_files import write_volume
from tests.browser.staff_pages import JOB_TIMEOUT_MS, PASSWORD, Person
from tests.browser.workstation_page import Workstation
from tests.support import exams
from tests.support.product import Product

# What the other readers submit, before the one at the browser reads.
OTHERS_COMMENT = "an opinion of their own"
READ_FOR_THE_OTHERS = f"""
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.services import submit_reading
from readerstudy.apps.studies.models import Assignment
for own in Assignment.objects.filter(reader__number__gt=1, submitted_at=None, **%r):
    score = 1 + (own.case.number + own.reader.number * (1 + own.arm.is_aided)) %% 5
    place = own.case.exam.findings.first().position_lps_mm
    lesion = Lesion("PZ", score, score, False, tuple(place))
    submit_reading(own, Answer((lesion,), comment={OTHERS_COMMENT!r}), 20)
"""
RAW_SCORE = "0.7312"


@pytest.fixture(scope="module")
def coordinator(browser, tmp_path_factory):
    with Product(tmp_path_factory.mktemp("designs") / "home").serving() as product:
        person = Person(browser, product)
        person.join(product.printed(r"http://\S+/join/\S+"), "coordinator", "Test coordinator")
        person.product = product
        yield person
        assert person.faults == []
        assert "Traceback" not in product.log.read_text()


def query(product, statement, *values):
    with closing(sqlite3.connect(product.home / "readerstudy.sqlite3", timeout=20)) as database, database:
        return database.execute(statement, values).fetchall()


def test_a_sequential_study_in_which_readers_find_lesions_on_real_exams(
    browser, coordinator, real_data, tmp_path
):
    product, data = coordinator.product, real_data / "prostatex-dicom"
    (tmp_path / "glands.csv").write_text("patient,truth\nProstateX-0001,no\nProstateX-0003,no\n")
    chosen = [data / f"exams/ProstateX-{number}.zip" for number in ("0000", "0001", "0003", "0005")]
    product.run("import_cases", "real", *chosen, "--findings", data / "findings.csv", check=False)
    product.run("import_cases", "real", "--findings", tmp_path / "glands.csv")
    link = begin(coordinator, "Sequential", "real", "Find and mark lesions", cases=3, readers=2)
    choose_design(coordinator, "Sequential")
    coordinator.fill(**{"Cut-points, if typed": "0.2 0.4 0.6 0.8"})
    coordinator.press("Save and go on")
    coordinator.sees("3 missing")
    coordinator.screenshot("protocol-aid-maps")
    coordinator.page.get_by_label("Files, or a zip").set_input_files(write_maps(product, tmp_path))
    coordinator.press("Upload the maps")
    coordinator.sees("Every case has one")
    coordinator.open_tab("Training", "Protocol")
    finish_protocol(coordinator, training=1)
    product.python(READ_FOR_THE_OTHERS % {"reader__study__slug": "sequential"})

    reader = Person(browser, product)
    reader.join(link, "sequential")
    received = reader.record_responses()
    reader.page.reload()
    page = reader.page
    station = Workstation.from_worklists(page)
    mark(station, 4)
    take_feedback(reader, station, "sequential")
    while not station.is_finished:
        expect(page.locator("#aid:visible, .heat:visible")).to_have_count(0)
        mark(station, 2)
        station.submit()
        reader.sees("Your first is locked: PZ, T2 2, DWI 2")
        expect(page.locator("#aid-category")).to_have_text("4")
        for pane in range(3):
            assert hottest_mm_from_the_mark(station.pane(pane)) == pytest.approx([10, 0], abs=1)
        reader.screenshot(f"reading-aided-{station.position}")
        page.keyboard.press("o")
        expect(page.locator(".heat:visible")).to_have_count(0)
        station.score(t2=4, dwi=4)
        station.submit()
    correct_the_last_case(reader)
    references = query(
        product,
        "select position_lps_mm from cases_finding join studies_studycase using (exam_id) "
        "where finding_id is null",
    )
    check_blinding(
        product, "sequential", received, {str(axis) for (one,) in references for axis in json.loads(one)}
    )

    report = lock_and_report(coordinator, "sequential")
    for text in ("Reading was sequential", "Changes of mind", "By lesion", "Reason: I pressed the wrong key"):
        assert text in report
    assert reader.faults == []


def test_a_crossover_split_plot_study(browser, coordinator, tmp_path):
    product, patients = coordinator.product, [f"small{number}" for number in range(10)]
    exams.write([image for one in patients for image in exams.exam(one)], tmp_path / "images")
    rows = (f"{one},{exams.INSIDE},PZ,{number % 2}\n" for number, one in enumerate(patients))
    (tmp_path / "findings.csv").write_text("patient,position,zone,truth\n" + "".join(rows))
    product.run("import_cases", "small", tmp_path / "images", "--findings", tmp_path / "findings.csv")
    link = begin(coordinator, "Crossover", "small", "Score given findings", cases=8, readers=4)
    choose_design(coordinator, "Crossover", Blocks=2, Patients_to_repeat=1)
    coordinator.screenshot("protocol-aid-empty")
    coordinator.follow("Add a model")
    (tmp_path / "scores.csv").write_text(
        "case,score\n" + "".join(f"C{n},{RAW_SCORE}{n}\n" for n in range(1, 9))
    )
    upload = coordinator.page.locator("details", has_text="Upload your own model's scores")
    upload.locator("summary").click()
    upload.locator("[name=table-name]").fill("Theirs")
    upload.locator("[type=file]").set_input_files(tmp_path / "scores.csv")
    coordinator.press("Upload the scores")
    coordinator.open_tab("Protocol")
    coordinator.open_tab("Aid", "Protocol")
    coordinator.fill(**{"Cut-points, if typed": "0.73122 0.73124 0.73126 0.73128"})
    coordinator.screenshot("protocol-aid")
    coordinator.press("Save and go on")
    finish_protocol(coordinator, training=1)

    reader = Person(browser, product)
    reader.join(link, "crossover")
    received, was_aided = reader.record_responses(), []
    for session in (1, 2, 3):
        product.python(READ_FOR_THE_OTHERS % {"reader__study__slug": "crossover", "session__lte": session})
        reader.page.goto(product.url)
        station = Workstation.from_worklists(reader.page)
        if session == 1:
            station.score()
            take_feedback(reader, station, "crossover")
        while not station.is_finished:
            was_aided.append(reader.page.locator("#aid").is_visible())
            station.score(t2=3, dwi=1 + station.position % 5)
            station.submit()
        if session == 1:
            reader.sees("Your next cases open on")
            reader.screenshot("worklist-washout")
            coordinator.open_tab("Progress")
            coordinator.sees("2 waiting, the first until")
            coordinator.screenshot("progress")
        query(product, "update studies_assignment set seen_at = datetime(seen_at, '-29 days')")
    assert (len(was_aided), sum(was_aided[:4]), sum(was_aided[4:8])) == (9, 2, 2)
    check_blinding(product, "crossover", received, set())

    coordinator.open_tab("Protocol")
    coordinator.fill(Days_allowed=42, Reason_for_the_amendment="The holidays")
    coordinator.press("Record the amendment")
    coordinator.sees("1. The holidays")
    coordinator.screenshot("protocol-amended")
    report = lock_and_report(coordinator, "crossover")
    for text in (
        "In this split-plot",
        "washout of at least 28 days",
        "with themselves",
        "Reason: The holidays",
    ):
        assert text in report
    assert reader.faults == []


def begin(coordinator, title, cohort, task, cases, readers):
    """Returns the first reader's link."""
    page = coordinator.page
    page.goto(f"{coordinator.url}/studies/new")
    coordinator.fill(Title=title)
    page.get_by_label(cohort, exact=True).check()
    page.get_by_label(task).check()
    coordinator.press("Create study")
    coordinator.fill(Number_of_cases=cases)
    coordinator.press("Draw sample")
    coordinator.open_tab("Reading form")
    page.get_by_label("An optional comment").check()
    page.get_by_role("button", name="Save").click()
    coordinator.open_tab("Readers")
    groups = ["Experienced", "Inexperienced"] * 2
    return next(iter([coordinator.invite_reader(f"{title} {n}", 5, groups[n]) for n in range(readers)]))


def choose_design(coordinator, design, **numbers):
    coordinator.open_tab("Protocol")
    coordinator.page.get_by_label(f"{design}:").check()
    coordinator.fill(**numbers)
    coordinator.screenshot("protocol-design")
    coordinator.press("Save and go on")
    coordinator.open_tab("Overview")
    expect(coordinator.page.get_by_role("button", name="Open for reading")).to_be_disabled()
    coordinator.screenshot("checklist")
    coordinator.follow("Aid")


def finish_protocol(coordinator, training):
    coordinator.fill(Number_of_training_cases=training)
    coordinator.press("Save and go on")
    coordinator.screenshot("protocol-analysis")
    coordinator.press("Save and go on")
    coordinator.press("Work it out")
    coordinator.sees("to show the difference")
    coordinator.screenshot("protocol-power")
    coordinator.follow("Go to the checklist")
    coordinator.press("Open for reading")
    coordinator.follow("Prepare the aid")
    coordinator.sees("The aid is prepared", JOB_TIMEOUT_MS)


def write_maps(product, folder):
    """Each with one spot, 10 mm along the rows from where its case opens."""
    rows = query(
        product,
        "select c.number, s.size, s.affine from studies_studycase c join cases_series s using (exam_id) "
        "where s.role = 't2_axial' and s.is_preferred and c.finding_id is null",
    )
    for number, size, affine in rows:
        grid = Grid(tuple(json.loads(size)), np.array(json.loads(affine)))
        columns, lines, slices = grid.size
        centre = np.array([slices // 2, (lines - 1) / 2, (columns - 1) / 2 + 10 / grid.spacing_mm[0]])
        offsets_mm = (np.moveaxis(np.indices(grid.size[::-1]), 0, -1) - centre) * grid.spacing_mm[::-1]
        spot = np.exp(-(offsets_mm**2).sum(axis=-1) / 60)
        write_volume(
            Volume((float(RAW_SCORE) * spot / spot.max()).astype("f4"), grid), folder / f"C{number}.nii.gz"
        )
    return sorted(folder.glob("C*.nii.gz"))


def mark(station, score):
    """At the crosshair, which is where the case opens."""
    station.page.keyboard.type("mm")
    station.score(t2=score, dwi=score)


def hottest_mm_from_the_mark(pane):
    return pane.evaluate(
        """(pane) => {
            const heat = pane.querySelector(".heat"), ring = pane.querySelector(".mark circle");
            const { data } = heat.getContext("2d").getImageData(0, 0, heat.width, heat.height);
            let [x, y, total] = [0, 0, 0];
            for (let at = 0; at < data.length / 4; at++) {
                const alpha = data[4 * at + 3];
                x += alpha * (at % heat.width + 0.5);
                y += alpha * (Math.floor(at / heat.width) + 0.5);
                total += alpha;
            }
            const mm = 11 / ring.r.baseVal.value;
            return [
                (x / total * heat.clientWidth / heat.width - ring.cx.baseVal.value) * mm,
                (y / total * heat.clientHeight / heat.height - ring.cy.baseVal.value) * mm,
            ];
        }"""
    )


def take_feedback(reader, station, name):
    reader.sees("Training. Submit to see the truth")
    station.submit_button.click()
    expect(reader.page.locator("#feedback")).to_contain_text("significant cancer")
    reader.screenshot(f"reading-feedback-{name}")
    expect(reader.page.get_by_role("button", name="Next case")).to_be_enabled()
    reader.page.keyboard.press("Enter")
    expect(station.heading).to_contain_text("Case 2 ")
    station.wait_for_images()


def correct_the_last_case(reader):
    links = reader.page.get_by_role("link", name="Correct case")
    expect(links).to_have_count(3)
    reader.screenshot("worklist-read")
    links.last.click()
    station = Workstation(reader.page).wait_for_images()
    station.score(t2=5, dwi=5)
    station.submit_button.click()
    reader.sees("Give the reason for the correction")
    reader.fill(Reason_for_the_correction="I pressed the wrong key")
    reader.screenshot("reading-correction")
    station.submit()


def check_blinding(product, slug, received, secrets):
    """received: in order, so what had been submitted when each response was sent can be told."""
    rows = query(
        product,
        "select a.id, c.exam_id, m.is_aided, a.session from studies_assignment a "
        "join studies_studycase c on c.id = a.case_id join studies_arm m on m.id = a.arm_id "
        "join studies_studyreader r on r.id = a.reader_id join studies_study s on s.id = r.study_id "
        "where r.number = 1 and s.slug = ?",
        slug,
    )
    own = {str(uuid.UUID(pk)): rest for pk, *rest in rows}
    secrets |= {pseudonym for (pseudonym,) in query(product, "select pseudonym from cases_patient")}
    secrets |= {"truth", "significant", "grade group", "ProstateX", OTHERS_COMMENT, RAW_SCORE}
    submitted, aids, feedbacks = set(), 0, 0
    for url, text in received:
        about = next((pk for pk in own if pk in url), None)
        if about and url.endswith("/submit/"):
            submitted.add(about)
            if own[about][2] == 0:
                feedbacks += "significant cancer" in text
                continue
        assert not [secret for secret in secrets if secret.lower() in text.lower()], url
        if re.search(r'"aid": \{|strengths', text):
            exam, is_aided, session = own[about]
            earlier = {
                pk for pk, its in own.items() if its[0] == exam and (its[2], its[1]) < (session, is_aided)
            }
            assert is_aided
            assert earlier <= submitted
            aids += 1
    assert feedbacks == 1
    assert aids >= sum(is_aided for _, is_aided, _ in own.values()) > 0


def lock_and_report(coordinator, slug):
    coordinator.open_tab("Overview")
    coordinator.press("Close reading")
    coordinator.open_tab("Lock and report")
    coordinator.fill(Your_password=PASSWORD)
    coordinator.press("Sign and lock")
    coordinator.sees("Download the report", JOB_TIMEOUT_MS)
    coordinator.screenshot(f"lock-{slug}")
    report = coordinator.download("Download the report").decode()
    head = re.search(r"Trail at this report.*?<code>(\w+)", report)[1]
    assert "is sound" in coordinator.product.run("verify_audit", "--head", head).stdout
    assert "not locked" not in report
    assert "Exploratory" not in report
    coordinator.page.goto("about:blank")
    coordinator.page.set_content(report)
    coordinator.screenshot(f"report-{slug}")
    return report
