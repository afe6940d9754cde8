"""A whole study, with each kind of job cut off once."""

import csv
import io
import re

from tests.installation.scenes import arrange, delivery, edit, readers
from tests.installation.setups import Spread
from tests.support.product import Product, wait_for
from tests.support.studies import large_ratings
from tests.support.visitor import Visitor

PATIENTS, FINDINGS = 40, 10


def survives_a_kill(installation, queue, is_under_way=lambda: True):
    wait_for(lambda: installation.last_job()[0] == "running" and is_under_way())
    installation.kill_worker(queue)
    assert installation.job_outcome() == ("done", 2, "")


def test_each_job_finishes_once_after_its_worker_is_killed(installation, tmp_path):
    archive, table = delivery(tmp_path / "sent", PATIENTS, FINDINGS)
    arrange(installation, "admin(); cohort()")

    def count(table):
        return installation.query(f"SELECT count(*) FROM {table}")[0][0]

    with installation.running() as web:
        coordinator = Visitor(web.url).sign_in("admin")
        page = coordinator.upload("cohort", archive, table).json()["next"]
        survives_a_kill(installation, "short", lambda: count("cases_exam") > 1)
        coordinator.post(f"{page}table/")
        assert [count(f"cases_{kind}") for kind in ("exam", "finding", "series")] == [40, 10, 120]
        assert count("audit_entry WHERE action = 'exam.imported'") == PATIENTS
        wait_for(lambda: not installation.quarantined(), 20)

        arrange(installation, "opened(source=cohort())")
        kind = re.search(r'name="kind".*?value="([^"]+)"', coordinator.get("/studies/study/cnn/").text, re.S)[
            1
        ]
        coordinator.post("/studies/study/cnn/train/", {"cohorts": 1, "kind": kind, "sequences": "t2"})
        survives_a_kill(installation, "models", lambda: count("predictions_checkpoint"))
        assert (count("predictions_trainedmodel"), count("predictions_score")) == (1, FINDINGS)

        for reader, cases in readers(installation):
            for place, case in enumerate(cases):
                assert reader.get(f"{case}volumes/0/").content
                assert reader.post(f"{case}submit/", json=edit(1, 1 + place % 5)).ok
        coordinator.post("/studies/study/status/", {"change": "close"})
        coordinator.post("/studies/study/results/", {"by_protocol": ""})
        survives_a_kill(installation, "short")
        assert count("analysis_analysis") == 1
        ratings = coordinator.get("/analyses/1/files/ratings.csv").content.decode("utf-8-sig")

    rows = list(csv.DictReader(io.StringIO(ratings)))
    assert [sum(row["modality"] == kind for row in rows) for kind in ("unaided", "raw")] == [20, 10]
    assert "is sound" in web.run("verify_audit").stdout


def test_a_job_outlives_a_restart_of_redis_and_the_bucket_holds_no_identifier(servers, tmp_path):
    installation = Spread(tmp_path, servers)
    archive, _ = delivery(tmp_path / "sent", 2)
    arrange(installation, "admin(); cohort()")
    with installation.running() as web:
        coordinator = Visitor(web.url).sign_in("admin")
        coordinator.upload("cohort", archive)
        assert installation.job_outcome()[0] == "done"

        servers.redis.stop()
        try:
            plain = tmp_path / "sent" / "IM0"
            assert b"HOSPITAL" in plain.read_bytes()
            assert coordinator.upload("cohort", plain.rename(tmp_path / "HOSPITAL name")).ok
            assert installation.last_job()[0] == "queued"
            assert len(installation.quarantined()) == 2
        finally:
            servers.redis.start()
        assert installation.job_outcome() == ("done", 1, "")
        assert installation.quarantined() == []

        coordinator.post("/ratings/", files={"file": ("large.csv", large_ratings())})
        installation.job_outcome()
        page = coordinator.get("/analyses/1/files/ratings.csv").url.removeprefix(web.url)
        assert installation.job_outcome()[0] == "done"
        assert coordinator.get(f"{page}&file").text.count("\n") == large_ratings().count("\n")

        patient = installation.query("SELECT pseudonym FROM cases_patient")[0][0]
        assert sum(patient in name for name in installation.stored_files()) == 3
        coordinator.post(f"/patients/{patient}/erase/", {"pseudonym": patient})
        assert [patient in name for name in installation.stored_files()] == [False] * 3
    on_disk = [path for path in servers.s3.folder.rglob("*") if path.is_file()]
    assert any(path.suffix == ".dat" for path in on_disk)
    assert not [path for path in on_disk if b"HOSPITAL" in path.read_bytes()]


def test_a_worker_with_another_pseudonym_key_does_not_start(servers, tmp_path):
    installation = Spread(tmp_path, servers)
    arrange(installation, "filled_cohort(2)")
    stranger = Product(tmp_path / "other", **installation.variables | {"READERSTUDY_PSEUDONYM_KEY": ""})
    assert "same READERSTUDY_PSEUDONYM_KEY" in stranger.run("worker", "short", check=False).stderr
