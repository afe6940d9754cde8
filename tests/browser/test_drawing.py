"""A coordinator draws on a real exam, in Chromium, with a real server and worker."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.viewer import CLAIM_A_GRAPHICS_CARD
from tests.browser.staff_pages import JOB_TIMEOUT_MS, Person
from tests.browser.workstation_page import Workstation
from tests.support.product import Product

FINDING_LPS_MM = (25.7457, 31.8707, -38.511)
MARK_RADIUS_MM = 11
SHARE_OF_STRONGEST = """(canvas, place) => {
  const [x, y] = place.map((at) => Math.floor((at * canvas.width) / canvas.clientWidth));
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const opacities = data.filter((_, index) => index % 4 === 3);
  return opacities[y * canvas.width + x] / Math.max(...opacities);
}"""
TRAIN = """
from tests.support.phantoms import phantom_cohort, trained
cohort = phantom_cohort()
trained("simulated-biopsy", cohort), trained("pixelwise", cohort)
"""


class Desk(Person):
    def open(self, exam):
        self.page.goto(f"{self.url}/cohorts/{exam}/")
        self.follow("Outlines and tracks")
        self.station = Workstation(self.page).wait_for_images()
        self.sees("Urine reference")

    def row(self, name):
        return self.page.locator("#panel li").filter(has=self.page.get_by_text(name, exact=True))

    def use(self, name, button):
        self.row(name).get_by_role("button", name=button, exact=True).click()

    def beside_the_finding(self, pane, offsets_mm):
        """Places on the screen, by the ring that marks the finding."""
        ring = self.station.pane(pane).locator(".mark circle").first
        *centre, radius = (float(ring.get_attribute(name)) for name in ("cx", "cy", "r"))
        box = self.station.pane(pane).bounding_box()
        return np.add(centre, (box["x"], box["y"])) + np.multiply(offsets_mm, radius / MARK_RADIUS_MM)

    def circle(self, pane, radius_mm, offset_mm=(0, 0)):
        angles = np.linspace(0, 2 * np.pi, 25)
        points = self.beside_the_finding(pane, offset_mm + radius_mm * np.c_[np.cos(angles), np.sin(angles)])
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*point)
        self.page.mouse.up()

    def stored(self):
        self.page.wait_for_selector("#saved.good")
        return self.page.request.get(f"{self.page.url}state/").json()

    def polygons(self, key):
        return next(one["polygons"] for one in self.stored()["outlines"] if one["key"] == key)


@pytest.fixture(scope="module")
def desk(browser, real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawing")
    product = Product(folder / "home", OMP_NUM_THREADS="1")
    position = " ".join(map(str, FINDING_LPS_MM))
    (folder / "findings.csv").write_text(f"patient,position,zone,PI-RADS\nProstateX-0000,{position},PZ,4\n")
    files = [
        *real_data.glob("prostatex-dicom/exams/*-0000.zip"),
        *real_data.glob("picai*/masks/*-0000_gland*"),
    ]
    product.run("import_cases", "real", *files, "--findings", folder / "findings.csv")
    product.python(TRAIN)
    with product.serving():
        desk = Desk(browser, product)
        desk.page.add_init_script(CLAIM_A_GRAPHICS_CARD)
        desk.sign_in("admin")
        yield desk
        assert desk.faults == []


@pytest.fixture(autouse=True)
def opened(desk):
    desk.open("real/exams/1")


def test_an_outline_is_stored_where_it_was_drawn_and_its_repeat_is_drawn_blind(desk):
    desk.screenshot("drawing-opened")
    expect(desk.row("Gland")).to_contain_text("Imported: 44.28 ml")
    desk.use("Lesion 1 · PZ", "Draw")
    desk.circle(0, 3)
    desk.circle(2, 5)
    (polygon,) = desk.polygons("lesion-1-1")
    # The finding lies between two slices.
    distances = np.linalg.norm(np.subtract(polygon, FINDING_LPS_MM), axis=1)
    assert np.ptp(distances) < 0.3
    assert 4.95 < distances.mean() < np.hypot(5, 1.5)
    expect(desk.row("Lesion 1 · PZ")).to_contain_text("Drawn: 0.23 ml on 1 slice")
    desk.screenshot("drawing-outline")

    desk.page.keyboard.press("u")
    expect(desk.row("Lesion 1 · PZ")).to_contain_text("Drawn: 0.08 ml")
    lesion_lines = desk.station.pane(0).locator(".sketch.lesion path")
    expect(lesion_lines).not_to_have_count(0)
    desk.use("Lesion 1 · PZ, repeat 1", "Draw")
    expect(lesion_lines).to_have_count(0)
    desk.circle(0, 4)
    assert len(desk.polygons("lesion-1-2")) == 1
    desk.page.keyboard.press("x")
    expect(desk.row("Lesion 1 · PZ, repeat 1")).not_to_contain_text("Drawn")


def test_strokes_wait_while_the_server_cannot_be_reached(desk):
    desk.use("Urine reference", "Draw")
    desk.page.route("**/state/", lambda route: route.abort())
    desk.circle(0, 3, (0, -30))
    desk.circle(0, 3, (10, -30))
    desk.sees("Not saved")
    desk.screenshot("drawing-offline")
    desk.page.unroute("**/state/")
    desk.press("Try again")
    assert len(desk.polygons("urine")) == 2
    desk.use("Urine reference", "Remove")
    expect(desk.row("Urine reference")).not_to_contain_text("Drawn")


def test_the_probability_map_is_strong_where_its_peak_is_ringed(desk):
    desk.use("pixelwise", "Compute")
    heat = desk.station.pane(0).locator(".heat")
    expect(heat).to_be_visible(timeout=JOB_TIMEOUT_MS)
    desk.screenshot("drawing-map")
    ring = desk.station.pane(0).locator(".mark.here circle").first
    place = [float(ring.get_attribute(name)) for name in ("cx", "cy")]
    assert heat.evaluate(SHARE_OF_STRONGEST, place) > 0.8
    desk.use("pixelwise", "Show")
    expect(heat).to_have_count(0)


def test_a_track_runs_between_two_clicks_and_gets_its_probability(desk):
    desk.page.keyboard.press("t")
    start, end = desk.beside_the_finding(0, [(3, 8), (-3, -8)])
    desk.page.mouse.click(*start)
    desk.page.mouse.click(*end)
    expect(desk.row("Track 1")).to_contain_text("17.1 mm")
    assert np.linalg.norm(np.mean(desk.stored()["tracks"][0]["points"], axis=0) - FINDING_LPS_MM) < 1.5
    desk.screenshot("drawing-busy")
    expect(desk.row("Track 1").locator("progress")).to_have_count(0, timeout=JOB_TIMEOUT_MS)
    expect(desk.row("Track 1")).to_contain_text(re.compile(r"[01]\.\d\d\s+Probability by .* PI-RADS 4"))
    expect(desk.row("Track 1")).to_contain_text("Trained on simulated data")
    desk.page.keyboard.press("l")
    desk.station.wait_for_images()
    desk.screenshot("drawing-track")
    desk.use("Gland", "Edit")
    desk.circle(4, 5)
    desk.sees("Outlines lie on the slices of the axial T2")
    desk.screenshot("drawing-refused")
    desk.page.keyboard.press("?")
    desk.screenshot("drawing-help")
