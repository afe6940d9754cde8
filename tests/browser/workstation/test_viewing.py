import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.workstation import screen
from tests.browser.workstation.known_exams import ADC, BACKGROUND, DCE, DWI, ENHANCEMENT, MIDDLE, PANES, T2
from tests.browser.workstation.known_studies import EXTREMES

on_both = pytest.mark.parametrize("renderer", ["webgl", "cpu"])


def six_panes(desk, study="score", **options):
    station = desk.open(study, **options)
    station.page.keyboard.press("l")
    return station.wait_for_images()


def slices(station):
    return [screen.slice_index(station.pane(number)) for number in range(6)]


def towards(station, source, pane_number, index):
    """Where a voxel of an upright series is on the page, from where its dot is."""
    pane = station.pane(pane_number)
    return screen.dot(pane) + (index - source.dot)[:2] * source.spacing[:2] * screen.px_per_mm(pane)


@on_both
@pytest.mark.parametrize("density", [1, 1.25])
def test_a_click_gives_the_dicom_position_within_a_twentieth_of_a_millimetre(desk, renderer, density):
    station = six_panes(desk, "detect", device_scale_factor=density)
    page = station.page
    expect(page.locator("body")).to_have_attribute("data-renderer", renderer)
    for number, source in enumerate(PANES):
        page.keyboard.press("b")
        pane = station.pane(number)
        if number % 2:
            page.keyboard.type(" " * number + "f+")
            screen.drag(page, (500, 300), (513, 291), button="middle")
        page.mouse.click(*screen.dot(pane))
        page.keyboard.press("m")
        marked = desk.saved(station, "detect")["lesions"][0]["position_lps_mm"]
        assert np.linalg.norm(marked - source.position(source.dot)) < 0.05, number
        page.get_by_role("button", name="Remove").click()


@on_both
def test_every_pane_has_the_same_scale_and_the_patients_right_on_its_left(desk):
    station = six_panes(desk)
    scale = screen.px_per_mm(station.pane(0))
    for number, source in enumerate(PANES):
        pane = station.pane(number)
        letters = [
            pane.locator(f".side.{side}").inner_text()[0] for side in ("left", "right", "top", "bottom")
        ]
        assert "".join(letters) == ["RLAP", "APHF", "RLHF"][max(number - 3, 0)]
        towards_letters = {"L": (0, 1), "P": (1, 1), "F": (2, -1)}
        right, down = (
            max((*source.axes[:2], *-np.array(source.axes[:2])), key=lambda axis: axis[part] * sign)
            for part, sign in (towards_letters[letters[1]], towards_letters[letters[3]])
        )
        mark = [float(pane.locator(".mark circle").get_attribute(name)) for name in ("cx", "cy")]
        offset = source.position(source.dot) - MIDDLE
        assert (screen.dot_in_pane(pane) - mark) / scale == pytest.approx(
            [offset @ right, offset @ down], abs=0.05
        )


@on_both
def test_values_and_greys_equal_the_sources_with_a_fractional_slope(desk):
    station = desk.open("score")
    page, pane = station.page, station.pane(2)
    for number, source in enumerate(PANES[:3]):
        page.mouse.move(*screen.dot(station.pane(number)))
        assert screen.numbers(station.pane(number).locator(".value"))[0] == source.value(source.dot)

    levels, corner = screen.greys(pane), screen.on_page(pane, 0)
    first = towards(station, ADC, 2, ADC.block)
    for step in np.ndindex(3, 3):
        index = ADC.block + np.array([*step, 0])
        point = first + np.multiply(step, ADC.spacing[:2]) * screen.px_per_mm(pane)
        page.mouse.move(*point)
        assert screen.numbers(pane.locator(".value")) == pytest.approx([ADC.value(index)], abs=0.0051)
        column, row = (point - corner).astype(int)
        assert levels[row, column] == pytest.approx(255 * (ADC.value(index) - 250) / 2100, abs=6)
    expect(pane.locator(".value")).to_contain_text("10⁻⁶ mm²/s")
    assert np.median(levels[levels > 0]) == pytest.approx(
        255 * (BACKGROUND * 0.3125 - 0.5 - 250) / 2100, abs=1
    )


@on_both
def test_every_type_of_voxel_is_shown(desk):
    station = desk.open("score", 2)
    for value in EXTREMES.values():
        station.page.keyboard.press("ArrowRight")
        station.wait_for_images()
        assert screen.numbers(station.pane(0).locator(".value")) == [value]
        assert value < 0 or screen.greys(station.pane(0)).max() > 200


def test_a_bright_voxel_does_not_darken_the_dwi_and_adc_has_one_window(desk):
    station = desk.open("score")
    levels = screen.greys(station.pane(1))
    assert np.median(levels[levels > 0]) > 50
    window = station.pane(2).locator(".window").inner_text()
    screen.drag(station.page, (200, 600), (260, 640))
    assert station.pane(2).locator(".window").inner_text() != window
    station.page.get_by_role("button", name="Skip").click()
    expect(station.heading).to_have_text("Case 2 of 3")
    assert station.wait_for_images().pane(1).locator(".window").inner_text() == window


def test_scrolling_follows_position_and_other_planes_only_move_their_line(desk):
    station = six_panes(desk)
    page, line = station.page, station.pane(4).locator(".reference").first
    before, height = slices(station), float(line.get_attribute("y1"))
    page.mouse.move(200, 200)
    for step in range(1, 6):
        page.mouse.wheel(0, -100)
        expect(station.pane(0).locator(".slice")).to_have_text(f"{before[0] + step + 1} / 15")
        position = MIDDLE + step * T2.steps[2]
        assert slices(station) == [source.index(position)[2] for source in PANES[:4]] + before[4:]
    assert float(line.get_attribute("y1")) < height - 14 * screen.px_per_mm(station.pane(4))
    page.keyboard.press("ArrowUp")
    expect(station.pane(1)).to_contain_text("does not reach this position")
    expect(station.pane(1).locator("canvas")).to_be_hidden()


def test_zoom_and_pan_move_all_panes_until_they_are_unlinked(desk):
    station = desk.open("score")
    page = station.page

    def dots():
        return np.array([screen.dot_in_pane(station.pane(number)) for number in range(3)])

    start = dots()
    screen.drag(page, (300, 200), (330, 180), button="middle")
    assert dots() - start == pytest.approx(np.array([[30, -20]] * 3), abs=0.3)
    page.keyboard.type("b+")
    zoomed = dots()
    assert zoomed[1:] - zoomed[0] == pytest.approx(1.2 * (start[1:] - start[0]), abs=0.5)
    page.keyboard.press("k")
    screen.drag(page, (300, 200), (330, 180), button="middle")
    assert dots() - zoomed == pytest.approx(np.array([[30, -20], [0, 0], [0, 0]]), abs=0.3)
    page.keyboard.press("b")
    assert dots() == pytest.approx(start, abs=0.01)


def test_a_click_locates_the_same_point_in_all_panes(desk):
    station = six_panes(desk)
    source = PANES[5]
    station.page.mouse.click(*screen.dot(station.pane(5)))
    assert slices(station) == [other.index(source.position(source.dot))[2] for other in PANES]
    assert station.page.locator(".crosshair").count() == 6
    station.page.keyboard.press("o")
    expect(station.pane(0).locator(".drawing")).to_be_hidden()


def test_the_ruler_and_the_ellipse_measure_the_source(desk):
    station = desk.open("score")
    page, pane = station.page, station.pane(2)
    centre, scale = towards(station, ADC, 2, ADC.block), screen.px_per_mm(pane)
    page.keyboard.press("e")
    screen.drag(page, centre - np.array([5.5, 4.7]) * scale, centre + np.array([5.5, 4.7]) * scale)
    inside = [
        ADC.value(ADC.block + np.array([column, row, 0]))
        for column in range(-4, 5)
        for row in range(-4, 5)
        if np.hypot(column * 1.6 / 5.5, row * 2 / 4.7) <= 1
    ]
    mean, deviation = screen.numbers(pane.locator(".ellipse text").first)
    assert (mean, deviation) == pytest.approx((np.mean(inside), np.std(inside, ddof=1)), abs=0.5)

    page.keyboard.press("r")
    screen.drag(page, screen.dot(pane), centre)
    length = np.linalg.norm(ADC.position(ADC.dot) - ADC.position(ADC.block))
    expect(pane.locator(".ruler")).to_have_text(f"{length:.1f} mm")
    page.get_by_role("button", name=f"Use {length:.1f}").click()
    assert desk.saved(station, "score")["lesions"][0]["size_mm"] == round(length, 1)


def test_b_values_and_phases_load_when_needed_and_give_a_curve(desk):
    page, asked = desk.tab(), []
    page.on(
        "request",
        lambda request: request.url.startswith(desk.url("score") + "volumes") and asked.append(request),
    )
    station = desk.open("score", page=page)
    assert len(asked) == 4
    page.mouse.click(*screen.dot(station.pane(1)))
    page.keyboard.press("ArrowLeft")
    expect(station.wait_for_images().pane(1).locator(".step")).to_have_text("b 50")
    assert screen.numbers(station.pane(1).locator(".value")) == [2 * DWI.value(DWI.dot)]

    page.keyboard.type("bg")
    expect(station.pane(3).locator(".curve")).to_contain_text("Signal at the cursor")
    page.mouse.move(*screen.dot(station.pane(3)))
    points = station.pane(3).locator("polyline").get_attribute("points").split()
    heights = 100 - np.array([point.split(",")[1] for point in points], float)
    assert heights / heights[0] == pytest.approx(ENHANCEMENT)
    expect(station.pane(3).locator(".curve")).to_contain_text(f"{2 * DCE.value(DCE.dot)}")
    assert len(asked) == 4 + 1 + 5


def test_a_series_can_be_swapped(desk):
    station = desk.open("score")
    station.pane(3).get_by_label("Series", exact=True).select_option(label="T2 coronal")
    station.page.mouse.move(*screen.dot(station.wait_for_images().pane(3)))
    assert screen.numbers(station.pane(3).locator(".position")) == pytest.approx(
        PANES[5].position(PANES[5].dot), abs=0.1
    )


@pytest.mark.parametrize("renderer", ["webgl"])
def test_reading_goes_on_when_the_graphics_card_is_lost(desk):
    page = desk.tab()
    page.add_init_script("""const { drawArrays } = WebGL2RenderingContext.prototype;
      WebGL2RenderingContext.prototype.drawArrays = function (...given) {
        window.gl = this;
        drawArrays.apply(this, given);
      };""")
    station = desk.open("score", page=page)
    before = screen.dot(station.pane(2))
    page.evaluate("gl.getExtension('WEBGL_lose_context').loseContext()")
    expect(page.locator("body")).to_have_attribute("data-renderer", "cpu")
    assert screen.dot(station.pane(2)) == pytest.approx(before, abs=0.2)
