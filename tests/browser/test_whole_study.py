"""The main job: five public exams, from upload to exported results, with scripted readers."""

import csv
import io
import json
import re
import zipfile
from xml.etree import ElementTree

import pytest
from python_calamine import CalamineWorkbook
from sklearn.metrics import roc_auc_score

from tests.browser.staff_pages import JOB_TIMEOUT_MS, Person
from tests.browser.workstation_page import Workstation
from tests.support.product import Product
from tests.support.studies import large_ratings

LABELLED = ("0000", "0001", "0003", "0005", "0010")
READERS = {
    "first": (12, "Experienced"),
    "second": (15, "Experienced"),
    "third": (1, "Inexperienced"),
    "fourth": (2, "Inexperienced"),
}
# T2, DWI and DCE in the PZ, and the category that PI-RADS v2.1 gives them.
SCRIPT = [((2, 1, False), 1), ((4, 3, True), 4), ((3, 3, False), 3), ((5, 5, True), 5), ((4, 2, True), 2)]


def scripted(reader_number, position):
    return SCRIPT[(reader_number + position * reader_number) % len(SCRIPT)]


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_a_whole_study_on_real_exams(browser, real_data, tmp_path):
    with Product(tmp_path / "home").serving() as product:
        coordinator = Person(browser, product)
        coordinator.join(product.printed(r"http://\S+/join/\S+"), "coordinator", "Test coordinator")
        coordinator.screenshot("studies-empty")
        import_cohort(coordinator, real_data / "prostatex-dicom")
        check = f"from tests.support.publisher import check_indices as c; print(c({str(real_data)!r}))"
        assert int(product.python(check)) > 80
        links = set_up_study(coordinator)
        train(coordinator)
        received = [
            read(browser, product, number, name, links[name]) for number, name in enumerate(READERS, 1)
        ]
        analyse(coordinator)
        files = export(coordinator)
        download_from_a_job(coordinator, tmp_path)
        assert coordinator.faults == []
        assert "Traceback" not in product.log.read_text()

    check_numbers(files, product, tmp_path, real_data)
    secrets = {row["patient"] for row in rows(files["cases.csv"])} | {
        "truth",
        "significant",
        "ProstateX",
        "CNN",
    }
    secrets |= {
        row["score"][:6]
        for row in rows(files["ratings.csv"])
        if row["modality"] == "raw" and row["score"][6:]
    }
    assert all(len(texts) > 10 for texts in received)
    assert not {
        secret
        for texts in received
        for text in texts
        for secret in secrets
        if re.search(rf"\b{re.escape(secret)}", text)
    }
    assert product.run("verify_audit").stdout.startswith("The audit trail is sound")
    assert not list((product.home / "quarantine").iterdir())


def import_cohort(coordinator, data):
    coordinator.new_cohort("PROSTATEx")
    coordinator.screenshot("cohort-empty")
    exams = [data / f"exams/ProstateX-{number}.zip" for number in LABELLED]
    coordinator.upload(exams, data / "findings.csv", folder=data / "ktrans")
    coordinator.sees("Importing", 60_000)
    coordinator.screenshot("upload-busy")
    coordinator.sees("Preview of the table", JOB_TIMEOUT_MS)
    coordinator.sees("5 exams de-identified")
    coordinator.screenshot("upload-preview")
    coordinator.press("Add 8 rows")
    coordinator.follow("Go to the cohort")
    assert "ProstateX-0" not in coordinator.page.content()
    coordinator.screenshot("cohort")
    coordinator.page.get_by_role("link", name=re.compile("^P-")).first.click()
    coordinator.sees("Series in use")
    assert coordinator.pictures_are_shown() >= 10
    coordinator.screenshot("exam")
    coordinator.follow("PROSTATEx")


def set_up_study(coordinator):
    coordinator.follow("Start a study")
    coordinator.fill(Title="Five exams")
    coordinator.screenshot("study-new")
    coordinator.press("Create study")
    coordinator.page.get_by_role("row", name="Not significant").first.get_by_role("checkbox").check()
    coordinator.press("Save these cases")
    coordinator.sees("one class only")
    coordinator.fill(Number_of_cases=6)
    coordinator.press("Draw sample")
    coordinator.sees("6 cases were drawn")
    coordinator.page.get_by_label("Tick all").check()
    coordinator.press("Save these cases")
    coordinator.sees("The study now has 8 cases")
    coordinator.screenshot("study-cases")
    coordinator.follow("Readers")
    links = {
        name: coordinator.invite_reader(f"Scripted {name}", *details) for name, details in READERS.items()
    }
    coordinator.screenshot("study-readers")
    coordinator.follow("Results")
    coordinator.sees("No readings yet")
    coordinator.follow("Overview")
    coordinator.sees("Grade group 2 or more")
    coordinator.screenshot("study-overview")
    coordinator.press("Open for reading")
    coordinator.sees("The study is open")
    coordinator.follow("Readers")
    coordinator.follow("Correct R1")
    coordinator.fill(Years_of_experience=12, Reason="A slip")
    coordinator.screenshot("study-correct-reader")
    coordinator.press("Save the correction")
    coordinator.sees("The correction of R1 is saved")
    coordinator.screenshot("study-readers-open")
    return links


def train(coordinator):
    coordinator.open_tab("Models")
    coordinator.screenshot("study-cnn-empty")
    coordinator.press("Train the CNN")
    coordinator.page.get_by_role("progressbar").first.wait_for()
    coordinator.screenshot("study-cnn-busy")
    coordinator.sees("2 folds were used, not 5", JOB_TIMEOUT_MS)
    coordinator.sees("8 findings were scored by the fold that never saw that patient", JOB_TIMEOUT_MS)
    coordinator.screenshot("study-cnn")


def read(browser, product, number, name, link):
    """Returns the text of all that the server sent this reader."""
    reader = Person(browser, product)
    reader.join(link, name)
    received = reader.record_responses()
    reader.page.reload()
    reader.screenshot("worklists")
    station = Workstation.from_worklists(reader.page)
    while not station.is_finished:
        t2, dwi, dce = scripted(number, station.position)[0]
        station.score(zone="PZ", t2=t2, dwi=dwi, dce=dce)
        if number == 1:
            reader.screenshot(f"reading-{station.position}")
        station.submit()
    reader.screenshot("worklist-done")
    reader.page.unroute_all(behavior="ignoreErrors")
    assert reader.page.goto(link).status == 410
    assert reader.page.goto(f"{product.url}/studies/five-exams/results/").status == 403
    reader.screenshot("forbidden")
    assert reader.faults == []
    reader.page.context.close()
    return [text for url, text in received if "/volumes/" not in url]


def analyse(coordinator):
    coordinator.follow("Results")
    coordinator.sees("Results are blinded")
    coordinator.screenshot("results-blinded")
    coordinator.follow("Overview")
    coordinator.press("Close reading")
    coordinator.follow("Results")
    coordinator.screenshot("results-not-run")
    coordinator.press("Run the analysis")
    coordinator.sees("Export everything", JOB_TIMEOUT_MS)
    overall = coordinator.page.locator("#overall").inner_text()
    for group in ("all readers", "experienced", "inexperienced"):
        assert f"{group} (unaided)" in overall
        assert f"{group} (with CNN)" in overall
    assert "CNN (raw)" in overall
    assert "CNN (binned)" in overall
    assert coordinator.page.get_by_text("Small stratum:").count() == 3
    coordinator.sees("2 folds were used")
    assert coordinator.pictures_are_shown() == 4
    coordinator.screenshot("results")


def download_from_a_job(coordinator, folder):
    (folder / "large.csv").write_text(large_ratings())
    coordinator.follow("Ratings files")
    coordinator.page.locator("[name=file]").set_input_files(folder / "large.csv")
    coordinator.press("Upload and analyse")
    coordinator.sees("Export everything", JOB_TIMEOUT_MS)
    assert len(rows(coordinator.download("Ratings (CSV)"))) == len(rows(large_ratings().encode()))
    coordinator.sees("ratings.csv is ready")
    coordinator.screenshot("download-ready")


def export(coordinator):
    archive = zipfile.ZipFile(io.BytesIO(coordinator.download("Export everything")))
    files = {name: archive.read(name) for name in archive.namelist()}
    assert coordinator.download("Ratings (CSV)") == files["ratings.csv"]
    assert coordinator.download("Download ROC curves as SVG") == files["figures/roc.svg"]
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(coordinator.download("Results (XLSX)")))
    assert len(workbook.get_sheet_by_name("readings").to_python()) == 1 + 4 * 8
    for name in ("intervals", "roc", "scores", "bins-1"):
        assert ElementTree.fromstring(files[f"figures/{name}.svg"]).tag.endswith("svg")
    return files


def check_numbers(files, product, tmp_path, real_data):
    readings = rows(files["readings.csv"])
    orders = {
        tuple(
            sorted((row["position_in_worklist"], row["case"]) for row in readings if row["reader"] == f"R{n}")
        )
        for n in range(1, 5)
    }
    assert len(orders) > 1
    for row in readings:
        assert int(row["category"]) == scripted(int(row["reader"][1:]), int(row["position_in_worklist"]))[1]

    published = {
        float(row["pos"].split()[0]): row
        for row in rows((real_data / "prostatex-dicom/findings.csv").read_bytes())
    }
    truth = {
        row["case"]: published[float(row["l_mm"])]["ClinSig"] == "TRUE" for row in rows(files["cases.csv"])
    }

    def auc(scored, column):
        return roc_auc_score([truth[row["case"]] for row in scored], [float(row[column]) for row in scored])

    by_reader = [auc([row for row in readings if row["reader"] == f"R{n}"], "category") for n in range(1, 5)]
    shown = json.loads(files["results.json"])
    estimates = {one["name"]: one["estimate"] for one in shown["estimates"]}
    assert estimates["experienced (unaided)"] == pytest.approx(sum(by_reader[:2]) / 2)
    assert estimates["inexperienced (unaided)"] == pytest.approx(sum(by_reader[2:]) / 2)
    raw = [row for row in rows(files["ratings.csv"]) if row["modality"] == "raw"]
    assert estimates["CNN (raw)"] == pytest.approx(auc(raw, "score"))

    (tmp_path / "ratings.csv").write_bytes(files["ratings.csv"])
    again = json.loads(product.run("analyze", tmp_path / "ratings.csv", "--json").stdout)
    assert (again["estimates"], again["comparisons"]) == (shown["estimates"], shown["comparisons"])
