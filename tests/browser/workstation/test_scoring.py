from itertools import product

import numpy as np
import pytest
from playwright.sync_api import expect

from readerstudy import pirads
from tests.browser.workstation.known_exams import MIDDLE, T2

TEXT_COLOURS = """() => [...document.querySelectorAll("header *, #tools *, #answer *")]
  .filter((it) => [...it.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim()))
  .filter((it) => it.checkVisibility() && !it.closest(":disabled, svg"))
  .map((it) => {
    let behind = it;
    while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
    const colours = [getComputedStyle(it).color, getComputedStyle(behind).backgroundColor];
    return [it.textContent, ...colours.map((colour) => colour.match(/\\d+/g).map(Number))];
  })"""


def press(page, *keys):
    """A key by its name, or a run of letters and digits."""
    for key in keys:
        (page.keyboard.press if key[0].isupper() else page.keyboard.type)(key)


def luminance(colour):
    """As WCAG 2 defines it."""
    parts = np.array(colour) / 255
    return np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4) @ [
        0.2126,
        0.7152,
        0.0722,
    ]


def test_the_page_shows_the_category_that_the_rules_give(desk):
    station = desk.open("score")
    combinations = list(product(pirads.ZONES, pirads.SCORES, pirads.SCORES, (True, False)))
    shown = station.page.evaluate(
        """(combinations) => combinations.map((values) => {
          ["zone", "t2", "dwi", "dce"].forEach((name, at) => {
            document.querySelector(`[name=${name}][value="${values[at]}"]`).click();
          });
          return Number(document.querySelector("#category").value);
        })""",
        combinations,
    )
    assert shown == [pirads.category(*combination) for combination in combinations]
    station.option("inadequate", "dwi").check()
    station.option("inadequate", "dce").check()
    expect(station.page.locator("#category-note")).to_have_text("No category with these sequences")
    station.submit()
    assert desk.answers("score")[-1]["lesions"][0]["computed_category"] is None


def test_every_kind_of_answer_can_be_given_from_the_keyboard(desk):
    station = desk.open("options")
    page = station.page
    expect(page.locator("#clinical")).to_contain_text("Age67 years")
    press(page, "?")
    expect(page.get_by_role("dialog", name="Reading a case")).to_be_visible()
    press(page, "Escape", "p11", "t2", "Backspace", "35i", "3", "85", "Enter", "y2")
    expect(station.category).to_have_text("4")
    press(page, "s", "12,5", "Enter", "x", "u2", "extruded nodule", "Enter")
    press(page, "a", "ArrowRight", "Space", "ArrowRight", "ArrowRight", "Space", "Escape")
    press(page, "c", "=p1", "Enter", "two", "Control+Enter")
    expect(station.heading).to_have_text("Case 2 of 2")
    answer = desk.answers("options")[-1]
    assert answer.pop("lesions") == [
        {
            "zone": "TZ",
            "t2": 3,
            "dwi": 5,
            "dce": None,
            "position_lps_mm": None,
            "size_mm": 12.5,
            "extension": True,
        }
        | {"sectors": ["right-base-TZa", "left-SV"], "computed_category": 4}
        | {"overruled_category": 2, "overrule_reason": "extruded nodule"}
    ]
    assert answer == {"format": 1, "inadequate": ["dce"], "no_lesion": False, "no_lesion_category": None} | {
        "quality": "good",
        "confidence": 85,
        "questions": {"q1": "Yes", "q2": "T3a"},
        "comment": "=p1\ntwo",
    }
    assert page.locator("#fields :checked").count() == 0
    assert {
        field.input_value() for field in page.locator("#fields :is(input:not([type]), textarea)").all()
    } == {""}
    expect(station.option("dce", "true")).to_be_hidden()


def test_lesions_can_be_marked_from_the_keyboard_up_to_four_or_none(desk):
    station = desk.open("detect")
    page = station.page
    press(page, "Enter")
    expect(page.locator("#refusal")).to_have_text("Mark a lesion, or say that there is none.")
    for score in "25345":
        press(page, "Shift+ArrowRight", "ArrowUp", "m")
        if page.locator("#fields [name=zone]:checked").count() == 0:
            press(page, f"p{score}{score}n")
    expect(page.get_by_role("dialog", name="4 lesions at most")).to_be_visible()
    press(page, "p11n", "Enter")
    expect(page.locator("#exam-category")).to_have_text("Whole exam: PI-RADS 5")
    station.submit()
    lesions = desk.answers("detect")[-1]["lesions"]
    assert [lesion["computed_category"] for lesion in lesions] == [2, 5, 3, 4]
    expected = [MIDDLE + steps * (T2.axes[0] + T2.steps[2]) for steps in range(1, 5)]
    assert np.array([lesion["position_lps_mm"] for lesion in lesions]) == pytest.approx(
        np.array(expected), abs=1e-3
    )

    assert page.locator(".mark:visible").count() == 0
    press(page, "02", "Enter")
    expect(page.get_by_text("You have read every case")).to_be_visible()
    assert desk.answers("detect", 2)[-1]["no_lesion_category"] == 2


def test_a_mark_can_be_placed_and_moved_with_the_mouse(desk):
    station = desk.open("detect")
    positions = []
    for button, x in (("Mark a lesion", 250), ("Move", 300)):
        station.page.get_by_role("button", name=button, exact=True).click()
        station.page.mouse.click(x, 200)
        (lesion,) = desk.saved(station, "detect")["lesions"]
        positions.append(lesion["position_lps_mm"])
    assert positions[1][0] > positions[0][0] + 10


def test_each_of_the_41_sectors_can_be_clicked_with_the_right_on_the_left(desk):
    station = desk.open("score")
    middles = {}
    for key, name in pirads.SECTORS.items():
        box = station.page.get_by_role("checkbox", name=name, exact=True).locator("text").bounding_box()
        middles[key] = box["x"] + box["width"] / 2
        station.page.mouse.click(middles[key], box["y"] + box["height"] / 2)
    assert desk.saved(station, "score")["lesions"][0]["sectors"] == list(pirads.SECTORS)
    assert all(x < middles[key.replace("right", "left")] for key, x in middles.items() if "right" in key)


def test_a_size_that_is_no_number_stops_the_submission(desk):
    station = desk.open("score")
    station.score()
    station.page.get_by_label("Size, mm").fill("12 x 8")
    station.submit_button.click()
    expect(station.page.locator("#size:invalid")).to_be_focused()
    assert (desk.saved(station, "score")["lesions"][0]["size_mm"], desk.active_ms("score")) == (None, None)


def test_controls_are_named_legible_and_fit_a_laptop(desk):
    # What a 1366 x 768 screen leaves to a page.
    station = desk.open("score", viewport={"width": 1366, "height": 625})
    page = station.page
    for part in ("#fields", "#tools", "body"):
        assert page.locator(part).evaluate("(it) => it.scrollHeight <= it.clientHeight"), part
    desk.open("options", page=page).score()
    for part in ("#fields", "header"):
        assert page.locator(part).evaluate("(it) => it.scrollWidth <= it.clientWidth"), part
    expect(station.submit_button).to_be_in_viewport(ratio=1)

    tree = desk.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    kinds = ("button", "radio", "checkbox", "textbox", "combobox", "link", "radiogroup", "progressbar")
    controls = [node for node in tree if node.get("role", {}).get("value") in kinds]
    assert len(controls) > 80
    assert [node["role"] for node in controls if not node["name"]["value"].strip()] == []
    for text, *colours in page.evaluate(TEXT_COLOURS):
        dark, light = sorted(map(luminance, colours))
        assert (light + 0.05) / (dark + 0.05) >= 4.5, text
