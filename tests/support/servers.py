"""Real PostgreSQL, Redis and S3 servers, on loopback and in a folder of their own."""

import os
import secrets
import shutil
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path

import boto3
import psycopg
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from readerstudy.config.processes import is_listening
from tests.support.product import free_port, wait_for


def program(name):
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *debian])) or pytest.skip(
        f"{name} is not installed"
    )


class Server:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        folder.mkdir()

    def launch(self, *command, **options):
        with self.folder.with_suffix(".log").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **options)
        wait_for(lambda: is_listening("127.0.0.1", self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, self.folder.with_suffix(".log").read_text()

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class PostgreSQL(Server):
    def start(self):
        # It refuses to run as root.
        self.account = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self.account:
            shutil.chown(self.folder, "nobody")
        made = [program("initdb"), "--no-sync", "-U", "test", "-A", "trust", "-E", "UTF8", self.folder]
        subprocess.run(made, cwd=self.folder, check=True, capture_output=True, **self.account)
        where = ["-D", self.folder, "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.launch(program("postgres"), *where, **self.account)
        wait_for(lambda: subprocess.run([program("pg_isready"), "-qd", self.url("postgres")]).returncode == 0)

    def stop(self):
        if self.process:
            subprocess.run([program("pg_ctl"), "stop", "-sD", self.folder, "-m", "immediate"], **self.account)

    def url(self, database):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def new_database(self, name):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    def start(self):
        """It keeps nothing, so a restart loses every waiting message."""
        self.launch(program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", "")


class S3(Server):
    def __init__(self, folder):
        super().__init__(folder)
        self.variables = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.client = boto3.client(
            "s3",
            region_name="us-east-1",
            endpoint_url=self.variables["AWS_ENDPOINT_URL"],
            aws_access_key_id="test",
            aws_secret_access_key=self.variables["AWS_SECRET_ACCESS_KEY"],
            config=Config(retries={"total_max_attempts": 1}),
        )

    def start(self):
        inner = ("master.port", "volume.port", "filer.port")
        ports = [
            f"-{name}={free_port()}" for name in (*inner, *(f"{one}.grpc" for one in (*inner, "s3.port")))
        ]
        self.launch(
            *(program("weed"), "server", "-dir=.", "-ip=127.0.0.1", "-s3", f"-s3.port={self.port}", *ports),
            *(
                "-s3.port.iceberg=0",
                "-master.telemetry=false",
                "-master.electionTimeout=1s",
                "-volume.max=200",
            ),
            *("-master.volumeSizeLimitMB=64", "-volume.minFreeSpace=1MiB"),
            *(f"-filer.localSocket={self.folder}/filer.sock", f"-s3.localSocket={self.folder}/s3.sock"),
            env=os.environ | self.variables,
        )

        def answers():
            with suppress(BotoCoreError, ClientError):
                return self.client.list_buckets()

        wait_for(answers)

    def names(self, bucket):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=bucket)
        return [one["Key"] for page in pages for one in page.get("Contents", ())]


class Servers:
    def __init__(self, folder):
        self.postgresql = PostgreSQL(folder / "postgresql")
        self.redis = Redis(folder / "redis")
        self.s3 = S3(folder / "s3")
        self.all = (self.postgresql, self.redis, self.s3)
        self._numbers = count(1)

    def new_installation(self):
        """The variables that each of its processes needs."""
        number = next(self._numbers)
        return self.s3.variables | {
            "READERSTUDY_DATABASE_URL": self.postgresql.new_database(f"installation{number}"),
            "READERSTUDY_BROKER_URL": f"redis://127.0.0.1:{self.redis.port}/{number % 16}",
            "READERSTUDY_BUCKET": f"installation{number}",
            "READERSTUDY_PSEUDONYM_KEY": secrets.token_hex(32),
        }
