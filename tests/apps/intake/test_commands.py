import json

from tests.support import exams
from tests.support.product import Product


def test_import_cases_on_an_empty_home_prints_one_json_document(tmp_path):
    product, table = Product(tmp_path / "home"), tmp_path / "findings.csv"
    table.write_text(f"patient,position,zone,truth\n123,{exams.INSIDE},PZ,yes\n")
    folder = exams.write(exams.exam(), tmp_path / "exam")
    previewed = json.loads(
        product.run("import_cases", "c", folder, "--findings", table, "--preview", "--json").stdout
    )
    assert previewed["cases"][0]["findings"] == []
    result = json.loads(product.run("import_cases", "c", folder, "--findings", table, "--json").stdout)
    (case,) = result["cases"]
    assert [(one["role"], one["b_value"]) for one in case["series"]] == [
        ("t2_axial", None),
        ("adc", None),
        ("dwi", 1400),
    ]
    assert ([finding["zone"] for finding in case["findings"]], result["problems"]) == (["PZ"], [])


def test_bad_input_exits_with_its_cause_and_leaves_no_cohort(tmp_path):
    product = Product(tmp_path / "home")
    (tmp_path / "notes.txt").write_text("not an image")
    for arguments, cause in [
        (("import_cases", "c", tmp_path / "notes.txt"), "notes.txt: It is not DICOM"),
        (("import_cases", "c", tmp_path / "absent.zip"), "No such file"),
        (("export_cases", "c", "--out", tmp_path / "out"), "The cohorts are: none"),
        (("export_study", "s", "--out", tmp_path / "out"), "no study called s"),
    ]:
        done = product.run(*arguments, check=False)
        assert done.returncode == 1
        assert cause in done.stderr
