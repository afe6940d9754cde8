import pytest

# Weakly, so that what the browser has collected no longer counts.
COUNT_WEBGL_OBJECTS = """window.held = new Set();
for (const kind of ["Texture", "Buffer", "Program"]) {
  const prototype = window.WebGL2RenderingContext?.prototype ?? {};
  const [create, remove] = [prototype[`create${kind}`], prototype[`delete${kind}`]];
  prototype[`create${kind}`] = function () {
    const made = create.call(this);
    held.add((made.reference = new WeakRef(made)));
    return made;
  };
  prototype[`delete${kind}`] = function (made) {
    held.delete(made?.reference);
    remove.call(this, made);
  };
}"""
# This reader is quicker than the pause before the next case is fetched, which would then never be.
PREFETCH_AT_ONCE = "const wait = setTimeout; window.setTimeout = (run, ms) => wait(run, ms === 300 ? 0 : ms)"
READ_CASES = """async (count) => {
  const until = async (holds) => {
    for (const start = Date.now(); !holds(); await new Promise(requestAnimationFrame)) {
      if (Date.now() - start > 60_000) throw new Error("The next case did not open.");
    }
  };
  const [heading, submit] = ["#case-name", "#submit"].map((id) => document.querySelector(id));
  for (let read = 0; read < count; read++) {
    const before = heading.textContent;
    for (const key of [..."p33n", "Enter"]) {
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    }
    await until(() => heading.textContent !== before && !submit.disabled);
    await new Promise((done) => setTimeout(done));
  }
}"""


def in_use(page, session):
    page.wait_for_timeout(1000)
    session.send("HeapProfiler.collectGarbage")
    heap = session.send("Runtime.getHeapUsage")
    return session.send("Memory.getDOMCounters") | {
        "megabytes": (heap["usedSize"] + heap["backingStorageSize"]) / 1e6,
        "webgl": page.evaluate("[...held].filter((reference) => reference.deref()).length"),
    }


@pytest.mark.parametrize("renderer", ["webgl", "cpu"])
def test_memory_stays_flat_over_200_cases(desk):
    page = desk.tab(viewport={"width": 640, "height": 300})
    page.add_init_script(COUNT_WEBGL_OBJECTS)
    page.add_init_script(PREFETCH_AT_ONCE)
    station, session = desk.open("long", page=page), desk.context.new_cdp_session(page)
    page.evaluate(READ_CASES, 10)
    before = in_use(page, session)
    page.evaluate(READ_CASES, 200)
    after = in_use(page, session)
    assert station.position == 211
    # Keeping even one pane's picture of each case would take more than this.
    assert after["megabytes"] < before["megabytes"] + 3
    for counter in ("nodes", "jsEventListeners", "webgl"):
        assert after[counter] <= before[counter] + 10, counter
