"""The homes lie on a small file system of their own, which really fills."""

import subprocess
from contextlib import suppress

import numpy as np
import pytest

from tests.installation.scenes import arrange, edit, readers
from tests.installation.setups import Embedded, Spread
from tests.support import exams
from tests.support.visitor import Visitor

MB = 2**20


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=48m", "small", tmp_path]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a file system needs root")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.fixture
def large_exam(tmp_path_factory):
    """About 4 MB, which does not compress."""
    voxels = np.random.default_rng(0).integers(0, 2**16, (10, 256, 256))
    series = [exams.series("large", number, voxels=voxels ^ number, **exams.T2) for number in (1, 2, 3)]
    return exams.zipped(
        exams.write([image for one in series for image in one], tmp_path_factory.mktemp("sent"))
    )


def fill(disk, leave):
    with (disk / "ballast").open("wb", buffering=0) as ballast:
        with suppress(OSError):
            while ballast.write(bytes(4096)):
                pass
        ballast.truncate(ballast.tell() - leave)


def require_nothing_half_written(installation):
    counts = [installation.query(f"SELECT count(*) FROM cases_{kind}")[0][0] for kind in ("exam", "series")]
    assert (counts, len(installation.stored_files()), installation.quarantined()) == ([2, 6], 6, [])


def test_on_one_machine_a_full_disk_is_named_and_loses_nothing(small_disk, large_exam):
    installation = Embedded(small_disk)
    arrange(installation, "opened(readers=1, source=filled_cohort(2))")
    with installation.running() as web:
        coordinator = Visitor(web.url).sign_in("admin")
        ((reader, (case, _)),) = readers(installation)

        fill(small_disk, leave=2 * MB)
        assert "disk is full" in coordinator.upload("cohort", large_exam).json()["error"]
        assert "disk is full" in web.run("import_cases", "cohort", large_exam, check=False).stderr
        fill(small_disk, leave=6 * MB)
        assert coordinator.upload("cohort", large_exam).ok
        assert "disk is full" in installation.job_outcome()[2]
        require_nothing_half_written(installation)

        fill(small_disk, leave=0)
        refused, number = next(
            (response, number)
            for number in range(1, 2000)
            if not (response := reader.post(f"{case}draft/", json=edit(number))).ok
        )
        assert (refused.status_code, "disk is full" in refused.text) == (507, True)

        (small_disk / "ballast").unlink()
        assert reader.post(f"{case}submit/", json=edit(number)).ok
        assert installation.query("SELECT count(*) FROM reading_revision") == [(number,)]
        coordinator.upload("cohort", large_exam)
        assert installation.job_outcome()[0] == "done"
    assert "is sound" in web.run("verify_audit").stdout


def test_on_several_machines_a_full_disk_is_named_and_loses_nothing(servers, small_disk, large_exam):
    installation = Spread(small_disk, servers)
    arrange(installation, "opened(readers=1, source=filled_cohort(2))")
    with installation.running() as web:
        coordinator = Visitor(web.url).sign_in("admin")
        worker = installation.workers["short"]
        worker.kill()
        worker.wait()
        assert coordinator.upload("cohort", large_exam).ok

        fill(small_disk, leave=2 * MB)
        assert "disk is full" in coordinator.upload("cohort", large_exam).json()["error"]
        installation.start_worker("short")
        assert "disk is full" in installation.job_outcome()[2]
        require_nothing_half_written(installation)

        (small_disk / "ballast").unlink()
        coordinator.upload("cohort", large_exam)
        assert installation.job_outcome()[0] == "done"

    web.environment["AWS_ENDPOINT_URL"] = web.url  # Where nothing listens any longer.
    assert "cannot be reached" in web.run("import_cases", "cohort", large_exam, check=False).stderr
