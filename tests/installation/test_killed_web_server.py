import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from uuid import UUID

import requests

from readerstudy.config.processes import web_command
from tests.installation.scenes import arrange, edit, readers
from tests.support.product import free_port, wait_for

KILLS = 50
DRAFTS_A_CASE = 12


class Saver(threading.Thread):
    """Does as the reading page does: what is not acknowledged is sent again."""

    def __init__(self, visitor, cases, stop):
        super().__init__()
        self.visitor, self.cases, self.stop = visitor, cases, stop
        self.acknowledged, self.refused, self.repeats = [], [], 0

    def run(self):
        for case in self.cases:
            # The last case takes drafts for as long as the test goes on.
            last = 10**6 if case == self.cases[-1] else DRAFTS_A_CASE + 1
            for number in range(1, last + 1):
                if not self.save(case, "submit" if number == last else "draft", number):
                    return

    def save(self, case, action, number):
        while not self.stop.is_set():
            with suppress(requests.RequestException):
                response = self.visitor.post(f"{case}{action}/", json=edit(number, 1 + number % 5))
                saved = (UUID(case.split("/")[-2]), number, action)
                (self.acknowledged if response.status_code == 200 else self.refused).append(saved)
                return True
            self.repeats += 1
            time.sleep(0.05)
        return False


def test_every_acknowledged_answer_is_there_once_after_fifty_kills(installation, settings):
    settings.WEB_PROCESSES = 1  # Most of this test's time goes on starting them.
    arrange(installation, "opened(readers=4, source=filled_cohort(20))")
    port, stop, delays = free_port(), threading.Event(), random.Random(0)
    installation.web.url = f"http://127.0.0.1:{port}"

    def start():
        command = [sys.executable, "-m", *web_command("127.0.0.1", port)]
        return subprocess.Popen(command, env=installation.web.environment, start_new_session=True)

    def is_up():
        with suppress(requests.RequestException):
            return requests.get(f"{installation.web.url}/health/").ok

    def total():
        return sum(len(saver.acknowledged) for saver in savers)

    def has_more_than(count):
        return total() > count

    server, savers = start(), []
    try:
        wait_for(is_up)
        savers = [Saver(visitor, cases, stop) for visitor, cases in readers(installation)]
        for saver in savers:
            saver.start()
        for _ in range(KILLS):
            wait_for(partial(has_more_than, total()))
            time.sleep(delays.uniform(0, 0.05))
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()
            server = start()
    finally:
        stop.set()
        os.killpg(server.pid, signal.SIGKILL)
        for saver in savers:
            saver.join()

    assert not [one for saver in savers for one in saver.refused]
    assert sum(saver.repeats for saver in savers) >= KILLS
    acknowledged = [one for saver in savers for one in saver.acknowledged]
    rows = installation.query("SELECT assignment_id, number, CAST(answer AS TEXT) FROM reading_revision")
    stored = Counter((UUID(str(case)), number) for case, number, _ in rows)
    assert {stored[case, number] for case, number, _ in acknowledged} == {1}
    assert all(f'"t2": {1 + number % 5}' in answer for _, number, answer in rows)
    submitted = Counter(
        UUID(str(case)) for (case,) in installation.query("SELECT assignment_id FROM reading_reading")
    )
    assert {submitted[case] for case, _, action in acknowledged if action == "submit"} == {1}
    assert "is sound" in installation.web.run("verify_audit").stdout
