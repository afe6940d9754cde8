"""The two ways to install the product, with the means to break each."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psycopg

from tests.support.product import MANAGE, Product, wait_for

IMPATIENT = {"READERSTUDY_JOB_LEASE_S": "3"}


def descendants(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for listed in tasks for child in listed.read_text().split()]
    return children + [inner for child in children for inner in descendants(child)]


class Embedded:
    """One machine: `serve` and its own workers."""

    def __init__(self, folder, **variables):
        self.folder = folder
        self.web = Product(folder / "home", **IMPATIENT | variables)

    def running(self):
        return self.web.serving()

    def connect(self):
        return sqlite3.connect(self.web.home / "readerstudy.sqlite3", timeout=20)

    def query(self, sql):
        with closing(self.connect()) as connection:
            return connection.execute(sql).fetchall()

    def last_job(self):
        return self.query("SELECT status, attempts, message FROM jobs_job ORDER BY id DESC LIMIT 1")[0]

    def job_outcome(self):
        return wait_for(lambda: (job := self.last_job())[0] not in ("queued", "running") and job)

    def kill_worker(self, queue):
        """`serve` starts another."""
        (worker,) = (
            pid
            for pid in descendants(self.web.server.pid)
            if Path(f"/proc/{pid}/cmdline").read_text().endswith(f"worker\0{queue}\0")
        )
        os.kill(worker, signal.SIGKILL)

    def stored_files(self):
        return [path for path in (self.web.home / "files").rglob("*") if path.is_file()]

    def quarantined(self):
        return list(self.folder.glob("*/quarantine/*"))


class Spread(Embedded):
    """A web server and two workers that share PostgreSQL, Redis and a bucket, and no folder."""

    def __init__(self, folder, servers):
        self.servers, self.variables = servers, servers.new_installation()
        super().__init__(folder, **self.variables)
        self.workers = {}

    @contextmanager
    def running(self):
        with ExitStack() as stack:
            stack.callback(lambda: [(worker.kill(), worker.wait()) for worker in self.workers.values()])
            for queue in ("short", "models"):
                self.start_worker(queue)
            yield stack.enter_context(self.web.serving("serve", "--no-workers"))

    def start_worker(self, queue):
        machine = Product(self.folder / queue, **IMPATIENT | self.variables)
        with machine.log.open("a") as log:
            command = [sys.executable, MANAGE, "worker", queue]
            self.workers[queue] = subprocess.Popen(command, env=machine.environment, stdout=log, stderr=log)

    def connect(self):
        return psycopg.connect(self.variables["READERSTUDY_DATABASE_URL"])

    def kill_worker(self, queue):
        self.workers[queue].kill()
        self.workers[queue].wait()
        self.start_worker(queue)

    def stored_files(self):
        return self._in_bucket("files/")

    def quarantined(self):
        return super().quarantined() + self._in_bucket("quarantine/")

    def _in_bucket(self, folder):
        return [
            one
            for one in self.servers.s3.names(self.variables["READERSTUDY_BUCKET"])
            if one.startswith(folder)
        ]
