import csv
import json
import re
from collections import Counter

from tests.browser.staff_pages import Person
from tests.browser.workstation_page import Workstation
from tests.support.product import Product


def password(product, username):
    return product.printed(rf"{username} +password \S+").split()[-1]


def test_the_demo_has_the_papers_shape_and_says_everywhere_that_it_is_simulated(browser, tmp_path):
    product, out = Product(tmp_path / "home"), tmp_path / "export"
    first_start = product.run("demo", "--no-serve").stdout
    product.run("export_study", "demo", "--out", out)
    cases = Counter(
        (row["zone"], row["truth"]) for row in csv.DictReader((out / "cases.csv").read_text().splitlines())
    )
    assert cases == {
        ("PZ", "1"): 7,
        ("PZ", "0"): 7,
        ("TZ", "1"): 5,
        ("TZ", "0"): 6,
        ("AS", "1"): 4,
        ("AS", "0"): 3,
    }
    result = json.loads(product.run("analyze", out / "ratings.csv", "--json").stdout)
    estimates = {one["name"]: one for one in result["estimates"]}
    assert [
        len(estimates[f"{group} (unaided)"]["readers"]) for group in ("experienced", "inexperienced")
    ] == [3, 3]
    assert estimates["CNN (raw)"]["estimate"] > 0.6
    assert "Simulated data" in result["notes"][0]
    for path in out.rglob("*.*"):
        assert path.suffix == ".xlsx" or re.search("Simulated data|,simulated\n", path.read_text()), path

    with product.serving("demo"):
        assert password(product, "demo-admin") not in first_start
        assert "phantom exam" not in product.log.read_text()
        admin = Person(browser, product)
        admin.sign_in("demo-admin", password(product, "demo-admin"))
        admin.screenshot("demo-studies")
        admin.follow("Radiologists and a CNN on 32 lesions")
        for tab in admin.page.get_by_role("navigation", name="Study").get_by_role("link").all_inner_texts():
            admin.open_tab(tab)
            admin.sees("the readers are simulated")
            admin.pictures_are_shown()
            admin.screenshot(f"demo-{tab.lower().replace(' ', '-')}")
        admin.open_tab("Results")
        admin.follow("Plan a study from this")
        admin.sees("power to show")
        admin.sees("the readers are simulated")
        admin.screenshot("demo-plan")

        admin.follow("Studies")
        admin.follow("Reading with the CNN's aid")
        for tab in ("Protocol", "Progress", "Results", "Lock and report"):
            admin.open_tab(tab)
            admin.sees("the readers are simulated")
            admin.screenshot(f"demo-aided-{tab.split()[0].lower()}")
        report = admin.download("Download the report").decode()
        assert re.search(r"Changes of mind.*?all readers</th><td[^>]*>192<", report, re.DOTALL)
        assert "Simulated data" in report

        reader = Person(browser, product)
        reader.sign_in("demo-reader", password(product, "demo-reader"))
        station = Workstation.from_worklists(reader.page)
        reader.sees("Simulated data")
        station.score(zone="PZ", t2=4, dwi=4, dce=True)
        reader.screenshot("demo-reading")
        station.submit()
        assert station.position == 2
        assert admin.faults == reader.faults == []
