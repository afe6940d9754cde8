"""200 simulated readers on the embedded set-up, and its saves beside a bare Django view's inserts."""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import Measurement
from benchmarks._product import Product, free_port
from benchmarks.load import traffic

READERS, SECONDS = 200, 60
ROUNDS, ROUND_S = 7, 3
LIMIT_S = 0.1
SCENE, PROCESSES = "benchmarks.load.scene", "readerstudy.config.processes"


def run() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        product = Product(Path(folder))
        product.run("verify_audit")
        readers = [traffic.Reader(**one) for one in product.call(SCENE, "set_up", READERS)]
        with product.serving() as port:
            asyncio.run(traffic.saves_a_second(port, readers, 1))
            product.call(SCENE, "keep_analysing")
            tally = asyncio.run(traffic.evening(port, readers, SECONDS))
            jobs = product.call(SCENE, "stop_analysing")
        if not jobs["running"] or jobs["failed"]:
            raise RuntimeError(f"An analysis did not run throughout: {jobs}.")
        yield from _evening(tally)
        yield _beside_a_bare_view(product, readers)


def _evening(tally: traffic.Tally) -> Iterator[Measurement]:
    saves, openings = (statistics.quantiles(times, n=100) for times in (tally.save_s, tally.open_s))
    detail = (
        f"{len(tally.save_s):,} saves: median {saves[49] * 1e3:.0f} ms, 95th percentile "
        f"{saves[94] * 1e3:.0f} ms, 99th {saves[98] * 1e3:.0f} ms; {len(tally.open_s)} cases submitted and "
        f"the next opened, 95th percentile {openings[94] * 1e3:.0f} ms"
    )
    yield Measurement("100 ms over the 95th percentile of saves", LIMIT_S / saves[94], 1, detail)
    yield Measurement("No request failed", float(not tally.errors), 1, f"{tally.errors} errors")


def _beside_a_bare_view(product: Product, readers: list[traffic.Reader]) -> Measurement:
    own, others = readers[::2], readers[1::2]
    with product.serving("--no-workers") as port, _bare(product) as bare_port:
        rounds = [
            [asyncio.run(traffic.saves_a_second(*one, ROUND_S)) for one in ((port, own), (bare_port, others))]
            for _ in range(1 + ROUNDS)
        ]
    # The first round loads the code.
    ours, bare = map(statistics.median, zip(*rounds[1:], strict=True))
    return Measurement(
        "Saves a second, against a bare view's inserts", ours / bare, 0.5, f"{ours:.0f} against {bare:.0f}"
    )


@contextmanager
def _bare(product: Product) -> Iterator[int]:
    """Under the same web server, with the same options and the same database."""
    port = free_port()
    command = [sys.executable, "-m", *product.call(PROCESSES, "web_command", "127.0.0.1", port)[:-1]]
    with subprocess.Popen([*command, "benchmarks.load.bare:application"], env=product.environment) as server:
        try:
            while not product.call(PROCESSES, "is_listening", "127.0.0.1", port):
                time.sleep(0.1)
            yield port
        finally:
            server.terminate()
