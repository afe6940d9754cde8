"""The workstation beside OHIF: the same exam, the same Chromium and the same stopwatch."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, Playwright, sync_playwright

from benchmarks import Measurement
from benchmarks.viewer import exam, ohif, ours

ROUNDS = 3
CASES_A_ROUND = 4
FIFTY_MBIT = 50e6 / 8
NETWORKS = {
    "loopback": None,
    "50 Mbit/s, 20 ms": {"latency": 20, "downloadThroughput": FIFTY_MBIT, "uploadThroughput": FIFTY_MBIT},
}
FLAGS = [
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Without a graphics card the workstation takes the CPU fallback, and OHIF takes WebGL in software.
# Told that there is a card, it takes OHIF's path, which shows how much of the ratio that choice gives.
CLAIM_A_GRAPHICS_CARD = """const { getParameter } = WebGL2RenderingContext.prototype;
WebGL2RenderingContext.prototype.getParameter = function (name) {
  return name === 0x9246 ? "A graphics card" : getParameter.call(this, name);
};"""
# The next case shows while the answer is on its way, and its form opens once the server has stored that.
TIME_THE_FORM = """window.opening = new Promise((resolve) =>
  addEventListener("keydown", ({ timeStamp }) => {
    const fields = document.querySelector("#fields");
    const check = () => fields.disabled || resolve(performance.now() - timeStamp);
    new MutationObserver(check).observe(fields, { attributeFilter: ["disabled"] });
  }, { capture: true, once: true })
); null"""
FORM = "next case, until it can be scored"
TARGETS = {"four panes, cold": 2, "next case": 20, FORM: 20, "scrolling": 1}

Times = dict[str, list[float]]


def run() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        source = exam.extract(Path(scratch))
        with ohif.serving(source) as ohif_url, ours.serving(source, Path(scratch)) as server:
            _check_same_voxels(playwright, ohif_url, server, source.positions_lps_mm[0])
            for network in NETWORKS:
                theirs: Times = defaultdict(list)
                mine: Times = defaultdict(list)
                on_webgl: Times = defaultdict(list)
                for _ in range(ROUNDS):
                    with _fresh_page(playwright, network, ohif.NO_TOUR) as page:
                        _time_ohif(page, ohif_url, theirs)
                    for times, script in ((mine, ""), (on_webgl, CLAIM_A_GRAPHICS_CARD)):
                        with _fresh_page(playwright, network, script) as page:
                            _time_ours(page, server, times)
                for task, target in TARGETS.items():
                    peer, own, forced = (median(times[task]) for times in (theirs, mine, on_webgl))
                    detail = f"OHIF {peer:.0f} ms; ours {own:.0f} ms, or {forced:.0f} ms if made to use WebGL"
                    yield Measurement(f"{task} ({network})", peer / own, target, detail)


@contextmanager
def _fresh_page(playwright: Playwright, network: str, script: str) -> Iterator[Page]:
    """In a new browser, so that nothing is cached or compiled."""
    with playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS) as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        page.add_init_script(script)
        page.add_init_script(path=Path(__file__).with_name("probe.js"))
        if conditions := NETWORKS[network]:
            session = page.context.new_cdp_session(page)
            session.send("Network.enable")
            session.send("Network.emulateNetworkConditions", {"offline": False, **conditions})
        page.wait_for_timeout(500)
        yield page


def _open(page: Page, url: str) -> float:
    page.goto(url, wait_until="commit")
    opened = page.evaluate("window.opened")
    _settle(page)
    return opened


def _settle(page: Page) -> None:
    """Until nothing more arrives, as when a reader has spent some time on the case."""
    page.evaluate("performance.setResourceTimingBufferSize(10000)")
    counts = [-2, -1]
    while counts[-1] != counts[-2]:
        page.wait_for_timeout(1500)
        counts.append(page.evaluate("performance.getEntriesByType('resource').length"))


def _time_ohif(page: Page, url: str, times: Times) -> None:
    times["four panes, cold"].append(_open(page, url))
    # Chromium keeps a script's compiled form from its second run, so only the third is fully cached.
    _open(page, url)
    times["next case"].append(_open(page, url))
    times[FORM] = times["next case"]
    times["scrolling"] += _time_scrolling(page, page.evaluate(ohif.PANE_OF_SERIES, exam.SERIES_NUMBERS[0]), 1)


def _time_ours(page: Page, server: ours.Server, times: Times) -> None:
    times["four panes, cold"].append(_open(page, _first_unread(page, server)))
    for _ in range(CASES_A_ROUND):
        page.keyboard.type("p33")
        page.wait_for_selector("#saved.good")
        page.evaluate("timeResponse('keydown', 4)")
        page.evaluate(TIME_THE_FORM)
        page.keyboard.press("Enter")
        times["next case"].append(page.evaluate("window.response"))
        times[FORM].append(max(times["next case"][-1], page.evaluate("window.opening")))
        _settle(page)
    # Its three axial panes are linked, so it has three slices to draw for OHIF's one.
    times["scrolling"] += _time_scrolling(page, 0, 3)


def _time_scrolling(page: Page, pane: int, moving_panes: int) -> list[float]:
    page.locator("canvas.cornerstone-canvas").nth(pane).hover(force=True)
    times = []
    for direction in ([1] * 8 + [-1] * 8) * 3:
        page.evaluate(f"timeResponse('wheel', {moving_panes})")
        page.mouse.wheel(0, 100 * direction)
        times.append(page.evaluate("window.response"))
    # The first pass may still have had slices to decode.
    return times[16:]


def _first_unread(page: Page, server: ours.Server) -> str:
    """Found outside the browser, whose cache stays empty."""
    page.context.add_cookies([{"name": "sessionid", "value": server.session, "url": server.origin}])
    worklist = page.request.get(server.origin + server.worklist).text()
    return server.origin + worklist.split('class="button push" href="')[1].split('"')[0]


def _check_same_voxels(
    playwright: Playwright, ohif_url: str, server: ours.Server, position: list[float]
) -> None:
    with _fresh_page(playwright, "loopback", ohif.NO_TOUR) as page:
        _open(page, ohif_url)
        by_series = page.evaluate(ohif.VALUES_AT, position)
        theirs = [by_series[str(number)] for number in exam.SERIES_NUMBERS]
        _open(page, _first_unread(page, server))
        mine = [float(text.split()[0]) for text in page.locator(".pane:visible .value").all_inner_texts()]
    if mine != theirs:
        raise SystemExit(f"The viewers show different voxels at the finding: {mine} and OHIF's {theirs}.")
