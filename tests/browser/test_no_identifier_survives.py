import pytest

from tests.browser.staff_pages import JOB_TIMEOUT_MS, Person
from tests.support import exams, planting
from tests.support.product import Product


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_nothing_is_left_of_any_identifier_after_good_and_failed_imports(browser, real_data, tmp_path):
    attributes = planting.attributes(real_data)
    sent, temporary, exported = tmp_path / "sent", tmp_path / "temporary", tmp_path / "exported"
    good = exams.write(planting.planted_exam(attributes), sent / "PLANTED^Name.PLANTED")
    damaged = exams.write(planting.planted_exam(attributes, "PLANTED0043"), sent / "PLANTED damaged")
    (damaged / "IM3").write_bytes((damaged / "IM3").read_bytes()[:-1000])
    (damaged / "PLANTED letter.txt").write_text("PLANTED")
    (damaged / "PLANTED0044_t2w.mha").write_text("ObjectType = PLANTED\nElementDataFile = LOCAL\n")
    (sent / "report.PLANTED").write_text("PLANTED")
    (sent / "PLANTED headless.csv").write_text("PLANTED0042,PLANTED\n")
    (sent / "PLANTED.csv").write_text(
        "PLANTED export\npatient,PLANTED name,MRI date,position,zone,truth\n"
        f"{planting.NUMBER},PLANTED,2019-02-17,{exams.INSIDE},PZ,yes\n"
        f"PLANTED0099,PLANTED,2019-02-17,{exams.INSIDE},PZ,yes\n"
        "PLANTED0098,PLANTED,PLANTED,PLANTED,PLANTED,PLANTED\n"
    )
    temporary.mkdir()
    assert len(planting.traces_in(sent)) > 30

    product = Product(tmp_path / "home", TMPDIR=str(temporary))
    with product.serving():
        coordinator = Person(browser, product)
        coordinator.join(product.printed(r"http://\S+/join/\S+"), "coordinator", "Test coordinator")
        coordinator.new_cohort("Cohort")
        coordinator.upload(
            [exams.zipped(damaged), sent / "report.PLANTED"], sent / "PLANTED headless.csv", good
        )
        coordinator.sees("no header was found")
        coordinator.screenshot("upload-refused")
        coordinator.upload(table=sent / "PLANTED.csv")
        coordinator.sees("Preview of the table", JOB_TIMEOUT_MS)
        for text in (
            "1 exam de-identified",
            "truncated",
            "It is not DICOM",
            "Unknown patient",
            "report.PLANTED",
        ):
            coordinator.sees(text)
        coordinator.screenshot("upload-problems")
        assert planting.traces_in(product.home, product.log, temporary) == []

        coordinator.press("Add 1 row")
        coordinator.follow("Go to the cohort")
        coordinator.page.get_by_text("Link table", exact=True).click()
        coordinator.fill(Hospital_numbers=f"{planting.NUMBER.lower()}\nPLANTED0099")
        with coordinator.page.expect_download() as download:
            coordinator.press("Download link table")
        _, known, unknown = download.value.path().read_text().splitlines()
        coordinator.sees(known.split(",")[1])
        assert (known[:14], unknown) == ("planted0042,P-", "PLANTED0099,")
        assert coordinator.faults == []

    assert (
        product.run("import_cases", "other", sent, "--findings", sent / "PLANTED.csv", check=False).returncode
        == 1
    )
    product.run("export_cases", "cohort", "--out", exported)
    assert len(list(exported.rglob("*.dcm"))) == 15
    assert planting.traces_in(product.home, product.log, temporary, exported) == []
    assert not list((product.home / "quarantine").iterdir())
