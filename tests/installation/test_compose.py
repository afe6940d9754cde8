import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.servers import program

SECRETS = dict.fromkeys(["POSTGRES_PASSWORD", "BUCKET_PASSWORD", "READERSTUDY_PSEUDONYM_KEY"], "given")


def configured(secrets):
    file = Path(__file__).parents[2] / "docker-compose.yml"
    command = [program("docker-compose"), "-f", file, "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, env=secrets, capture_output=True, text=True)


def test_every_service_has_a_health_check_and_none_shares_a_folder():
    services = json.loads(configured(SECRETS).stdout)["services"]
    assert set(services) == {"web", "worker", "model-worker", "postgres", "redis", "storage"}
    assert all(service["healthcheck"]["test"] for service in services.values())
    volumes = [volume["source"] for service in services.values() for volume in service.get("volumes", ())]
    assert sorted(volumes) == ["postgres", "storage", "web"]


@pytest.mark.parametrize("absent", SECRETS)
def test_no_secret_has_a_default(absent):
    assert f"Set {absent}" in configured({name: "given" for name in SECRETS if name != absent}).stderr
