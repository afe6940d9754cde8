import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.workstation import screen
from tests.browser.workstation_page import Workstation
from tests.support.studies import PASSWORD

HIDE = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def scores(answer):
    return [answer["lesions"][0][name] for name in ("t2", "dwi")]


def hold(page, pattern):
    """Keeps matching requests from the server until the test lets them go."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def until(page, condition):
    for _ in range(400):
        if condition():
            return
        page.wait_for_timeout(25)
    pytest.fail("timed out")


def test_a_reload_straight_after_typing_loses_nothing(desk):
    station = desk.open("options")
    for text in ("first", " second", " third"):
        station.page.get_by_label("Comment").press("End")
        station.page.keyboard.type(text)
        station.page.reload()
        station.wait_for_images()
    expect(station.page.get_by_label("Comment")).to_have_value("first second third")
    assert desk.saved(station, "options")["comment"] == "first second third"
    stored = "Object.keys(localStorage).filter((key) => key.includes('/read/'))"
    until(station.page, lambda: station.page.evaluate(stored) == [])


def test_a_save_that_overtakes_a_reload_is_on_the_new_page(desk):
    station = desk.open("options")
    page = station.page
    drafts, documents = hold(page, "**/draft/"), hold(page, page.url)
    page.get_by_label("Comment").fill("typed")
    page.evaluate("setTimeout(() => location.reload())")
    until(page, lambda: drafts and documents)
    stale = documents[0].fetch()
    with page.expect_response("**/draft/"):
        drafts[0].continue_()
    page.wait_for_timeout(300)
    with page.expect_event("load"):
        documents[0].fulfill(response=stale)
    page.unroute_all()
    station.wait_for_images()
    expect(page.get_by_label("Comment")).to_have_value("typed")
    assert desk.saved(station, "options")["comment"] == "typed"


def test_a_lost_connection_shows_and_loses_nothing_even_if_the_tab_closes(desk):
    station = desk.open("score")
    station.page.route("**/{draft,submit}/", lambda route: route.abort())
    station.score(t2=4, dwi=5)
    station.submit_button.click()
    expect(station.saved).to_have_text("Not saved")
    expect(station.page.locator("#refusal")).to_contain_text("Not submitted")
    station.page.goto("about:blank", wait_until="commit")
    assert desk.active_ms("score") is None

    again = desk.open("score")
    expect(again.category).to_have_text("5")
    assert scores(desk.saved(again, "score")) == [4, 5]
    desk.context.set_offline(True)
    again.score(t2=1, dwi=2)
    expect(again.saved).to_have_text("Not saved")
    desk.context.set_offline(False)
    assert scores(desk.saved(again, "score")) == [1, 2]


def test_an_expired_sign_in_loses_nothing(desk):
    station = desk.open("score")
    desk.context.clear_cookies(name="sessionid")
    station.score(t2=4, dwi=5)
    with desk.context.expect_page() as opened:
        station.page.get_by_role("link", name="Sign in").click()
    opened.value.get_by_label("Username").fill(desk.reader["username"])
    opened.value.get_by_label("Password").fill(PASSWORD)
    opened.value.get_by_role("button", name="Sign in").click()
    assert scores(desk.saved(station, "score")) == [4, 5]
    station.submit()
    assert station.position == 2


def test_a_saved_draft_that_is_submitted_after_the_sign_in_expired_offers_the_way_back(desk):
    station = desk.open("score")
    station.score()
    desk.saved(station, "score")
    desk.context.clear_cookies(name="sessionid")
    station.page.keyboard.press("Enter")
    with desk.context.expect_page() as opened:
        station.page.get_by_role("link", name="Sign in").click()
    opened.value.get_by_label("Username").fill(desk.reader["username"])
    opened.value.get_by_label("Password").fill(PASSWORD)
    opened.value.get_by_role("button", name="Sign in").click()
    opened.value.get_by_role("heading", name="Worklists").wait_for()
    station.submit()
    assert station.position == 2


def test_a_double_click_or_a_held_key_submits_one_case(desk):
    page = desk.tab()
    for position in (3, 2, 1):
        station = desk.open("score", position, page)
        station.score()
        desk.saved(station, "score", position)
    station.submit()
    expect(station.submit_button).to_be_enabled()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(300)
    assert desk.active_ms("score", 2) is None

    page.keyboard.down("Enter")
    expect(station.heading).to_have_text("Case 3 of 3")
    expect(station.submit_button).to_be_enabled()
    page.keyboard.down("Enter")
    page.wait_for_timeout(300)
    assert desk.active_ms("score", 3) is None


@pytest.mark.parametrize(("choice", "kept"), [("Keep this tab", [1, 2]), ("Use the other", [4, 5])])
def test_of_two_tabs_neither_overwrites_the_other_unasked(desk, choice, kept):
    first, second = desk.open("score"), desk.open("score")
    first.score(t2=4, dwi=5)
    desk.saved(first, "score")
    second.page.keyboard.type("p12n")
    expect(second.page.get_by_role("button", name="Use the other")).to_contain_text("T2 4, DWI 5")
    second.page.keyboard.press("Escape")
    assert scores(desk.answers("score")[-1]) == [4, 5]
    second.page.get_by_role("button", name=choice).click()
    expect(second.category).to_have_text(str(kept[1]))
    second.submit()
    assert scores(desk.answers("score")[-1]) == kept

    first.option("t2", 3).check()
    first.page.get_by_role("button", name="Go to the next case").click()
    expect(first.heading).to_have_text("Case 2 of 3")
    assert scores(desk.answers("score")[-1]) == kept


def test_a_draft_that_arrives_after_the_submission_changes_nothing(desk):
    station = desk.open("score")
    held = hold(station.page, "**/draft/")
    station.option("t2", 1).check()
    until(station.page, lambda: held)
    station.score(t2=4, dwi=5)
    station.submit()
    assert held[0].fetch().status == 410
    held[0].abort()
    assert [scores(answer) for answer in desk.answers("score")] == [[4, 5]]
    expect(station.page.locator("#trouble")).to_be_hidden()


def test_a_submission_whose_reply_was_lost_counts_once(desk):
    station = desk.open("score")
    station.score()
    desk.saved(station, "score")
    station.page.route("**/submit/", lambda route: (route.fetch(), route.abort()), times=1)
    station.submit_button.click()
    expect(station.page.locator("#refusal")).to_contain_text("cannot be reached")
    count = len(desk.answers("score"))
    station.submit()
    assert (station.position, len(desk.answers("score"))) == (2, count)


def test_a_lost_reply_is_asked_for_again_once_a_draft_shows_that_the_case_was_submitted(desk):
    station = desk.open("score")
    drafts = hold(station.page, "**/draft/")
    station.page.route("**/submit/", lambda route: (route.fetch(), route.abort()), times=1)
    station.score(t2=4, dwi=5)
    station.submit_button.click()
    expect(station.page.locator("#refusal")).to_contain_text("cannot be reached")
    until(station.page, lambda: drafts)
    drafts[0].continue_()
    expect(station.heading).to_have_text("Case 2 of 3")
    expect(station.page.locator(":is(#trouble, #refusal):visible")).to_have_count(0)
    assert [scores(answer) for answer in desk.answers("score")] == [[4, 5]]


def test_a_second_enter_does_not_submit_a_case_that_opens_with_its_answer_complete(desk):
    page = desk.tab()
    page.clock.install()
    for position in (2, 1):
        station = desk.open("score", position, page)
        station.score()
        desk.saved(station, "score", position)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 10)
    page.keyboard.press("Enter")
    expect(station.heading).to_have_text("Case 2 of 3")
    expect(station.option("t2", 1)).to_be_enabled()
    while page.locator("body[data-images=ready]").count() == 0:
        page.clock.run_for(20)
    page.clock.run_for(250)
    expect(station.submit_button).to_be_disabled()
    page.clock.run_for(500)
    expect(station.submit_button).to_be_enabled()


@pytest.mark.parametrize("fault", ["error", "cut short", "damaged"])
def test_scores_cannot_be_submitted_for_images_that_failed_to_load(desk, fault):
    def spoil(route):
        body = route.fetch().body()
        if fault == "error":
            route.fulfill(status=500)
        else:
            route.fulfill(body=body[:-9] if fault == "cut short" else body[:-9] + bytes(9))

    page = desk.tab()
    page.route(desk.url("score") + "volumes/0/", spoil, times=1)
    page.goto(desk.url("score"))
    station = Workstation(page)
    expect(station.pane(0)).to_contain_text("did not load")
    station.score()
    page.keyboard.press("Enter")
    desk.saved(station, "score")
    assert desk.active_ms("score") is None
    page.get_by_role("button", name="Try again").click()
    station.wait_for_images().submit()
    assert station.position == 2


@pytest.mark.parametrize("renderer", ["webgl", "cpu"])
@pytest.mark.parametrize("slow", ["case/", "volumes/*/"])
def test_one_cases_images_never_stand_beside_anothers_form(desk, slow):
    page = desk.tab()
    held = hold(page, desk.url("score", 2) + slow)
    station = desk.open("score", page=page)
    station.score()
    until(page, lambda: held)
    station.submit_button.click()
    expect(station.heading).to_have_text("Case 2 of 3")
    assert page.locator(":is(canvas, .mark, #fields :checked):visible").count() == 0
    expect(station.submit_button).to_be_disabled()
    until(page, lambda: len(held) == (1 if slow == "case/" else 2))
    for route in held:
        route.continue_()
    expect(station.wait_for_images().pane(0).locator(".slice")).to_have_text("3 / 5")


def scored_with_the_next_case_fetched(desk):
    page = desk.tab()
    with page.expect_response(desk.url("score", 2) + "volumes/0/"):
        station = desk.open("score", page=page)
    station.score(t2=4, dwi=5)
    desk.saved(station, "score")
    return station


def test_the_next_case_shows_during_a_submission_and_its_form_opens_once_that_is_stored(desk):
    station = scored_with_the_next_case_fetched(desk)
    page, held = station.page, hold(station.page, "**/submit/")
    page.keyboard.press("Enter")
    expect(station.heading).to_have_text("Case 2 of 3")
    expect(station.saved).to_have_text("Submitting…")
    station.wait_for_images()
    page.keyboard.type("t11n\n")
    assert (page.locator("#fields :checked").count(), page.url) == (0, desk.url("score"))

    held[0].continue_()
    expect(station.option("t2", 1)).to_be_enabled()
    assert (len(held), page.url, scores(desk.answers("score")[-1])) == (1, desk.url("score", 2), [4, 5])
    assert desk.active_ms("score") is not None


def test_a_submission_that_fails_after_the_next_case_has_shown_brings_its_own_case_back(desk):
    station = scored_with_the_next_case_fetched(desk)
    page, held = station.page, hold(station.page, "**/submit/")
    own = screen.greys(station.pane(0))
    page.keyboard.press("Enter")
    expect(station.heading).to_have_text("Case 2 of 3")
    assert not np.array_equal(screen.greys(station.wait_for_images().pane(0)), own)

    page.wait_for_timeout(2500)
    held[0].abort()
    expect(page.locator("#refusal")).to_contain_text("Not submitted")
    assert (station.position, station.category.inner_text()) == (1, "5")
    assert np.array_equal(screen.greys(station.wait_for_images().pane(0)), own)
    page.unroute_all()
    station.submit()
    assert (station.position, scores(desk.answers("score")[-1])) == (2, [4, 5])
    station.score()
    station.submit()
    assert desk.active_ms("score", 2) > 2500


def test_an_incomplete_answer_stays_in_sight_until_it_is_refused(desk):
    station = scored_with_the_next_case_fetched(desk)
    held = hold(station.page, "**/submit/")
    station.page.keyboard.type("u2")
    station.submit_button.click()
    until(station.page, lambda: held)
    assert (station.position, station.saved.inner_text()) == (1, "Submitting…")
    held[0].continue_()
    expect(station.page.locator("#refusal")).to_contain_text("the reason for overruling")


def test_active_time_leaves_out_breaks_and_a_hidden_tab_and_survives_a_reload(desk):
    page = desk.tab()
    page.clock.install()
    station = desk.open("score", page=page)
    for seconds, is_hidden in ((40, False), (600, False), (50, True), (30, False)):
        page.evaluate(HIDE, is_hidden)
        page.clock.fast_forward(seconds * 1000)
        page.keyboard.press("ArrowUp")
    with page.expect_response("**/time/"):
        page.evaluate(HIDE, True)
    page.reload()
    station.wait_for_images().score()
    page.clock.fast_forward(20_000)
    station.submit()
    assert 90_000 <= desk.active_ms("score") < 115_000


def test_time_that_a_lost_connection_held_back_counts_once_the_case_is_submitted(desk):
    page = desk.tab()
    page.clock.install()
    station = desk.open("score", page=page)
    page.route("**/time/", lambda route: route.abort())
    page.clock.fast_forward(40_000)
    page.keyboard.press("q")
    expect(station.heading).to_have_text("Case 2 of 3")

    again = desk.open("score")
    again.score()
    again.submit()
    assert 40_000 <= desk.active_ms("score") < 55_000
