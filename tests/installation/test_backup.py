import sqlite3
import threading
import zipfile
from contextlib import closing
from itertools import count

import pytest

from tests.installation.scenes import arrange, edit, exported, readers
from tests.installation.setups import Embedded, Spread
from tests.support.product import Product

SEALED = {"READERSTUDY_BACKUP_PASSPHRASE": "a long enough passphrase"}
# The last patient's id stays in the audit trail, and must not be given out again.
READ_STUDY = """
study = read_all(opened(readers=3))
from readerstudy.apps.cases.models import Patient
from readerstudy.apps.erasure.services import erase_patient
erase_patient(Patient.objects.last(), admin())
"""
DOWNLOADS = """
from django.test import Client
from readerstudy.apps.jobs import downloads
downloads.ROWS_AT_ONCE, client = 0, Client(HTTP_HOST="localhost")
client.force_login(admin())
downloaded(client, "/studies/study/readings.csv")
"""
MATCHES = """
from readerstudy.apps.cases.services import link_table
print(bool(link_table(cohort(), ["cohort1"], admin())[0][1]))
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    installation = Embedded(tmp_path_factory.mktemp("source"), **SEALED)
    arrange(installation, READ_STUDY)
    installation.export = exported(installation.web, installation.folder / "export")
    installation.backup = installation.folder / "sealed.zip"
    installation.web.run("backup", installation.backup)
    return installation


def test_a_backup_during_reading_restores_to_the_same_export(installation, tmp_path):
    arrange(installation, "read_all(opened(readers=3)); opened(title='Other', readers=1, source=cohort())")
    stop, saved = threading.Event(), []

    def keep_saving(reader, case):
        for number in count(1):
            saved.append(reader.post(f"{case}draft/", json=edit(number)).status_code)
            if stop.wait(0.01):
                return

    with installation.web.serving("serve", "--no-workers"):
        before = exported(installation.web, tmp_path / "before")
        reader, cases = readers(installation)[0]
        saver = threading.Thread(target=keep_saving, args=[reader, cases[0]])
        saver.start()
        said = installation.web.run("backup", tmp_path / "backup.zip", check=False)
        stop.set()
        saver.join()
    assert "will no longer match" in said.stdout
    assert set(saved) == {200}

    (tmp_path / "new").mkdir()
    restored = Embedded(tmp_path / "new")
    said = restored.web.run("restore", tmp_path / "backup.zip").stdout
    assert "will no longer match" in said
    assert "is sound" in said
    assert exported(restored.web, tmp_path / "after") == before
    assert restored.query("SELECT count(*) FROM reading_revision WHERE writer = 'tab'")[0][0] > 0
    assert len(restored.stored_files()) == len(installation.stored_files()) == 18
    assert arrange(restored, MATCHES + "filled_cohort(2, 'later')") == "False\n"


def test_a_study_moves_from_sqlite_to_postgresql_with_its_key(source, servers, tmp_path):
    moved = Spread(tmp_path, servers)
    moved.web.environment |= SEALED
    assert "not the backup's key" in moved.web.run("restore", source.backup, check=False).stderr
    del moved.web.environment["READERSTUDY_PSEUDONYM_KEY"]
    assert "no longer match" not in moved.web.run("restore", source.backup).stdout
    assert exported(moved.web, tmp_path / "export") == source.export
    assert arrange(moved, MATCHES + "filled_cohort(2, 'later')") == "True\n"
    assert moved.query("SELECT id FROM cases_patient ORDER BY id") == [(pk,) for pk in (1, 2, 3, 4, 5, 7, 8)]


def test_a_backup_holds_neither_the_key_nor_a_sign_in_nor_a_download(source, tmp_path):
    arrange(source, DOWNLOADS)
    source.web.run("backup", tmp_path / "backup.zip")
    secrets = [path.read_bytes() for path in (source.web.home / "secrets").iterdir()]
    secrets.append(source.query("SELECT session_key FROM django_session")[0][0].encode())
    (file,) = (source.web.home / "files" / "downloads").glob("*/*")
    secrets += [file.read_bytes(), b"study-readings.csv"]
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert not [name for name in backup.namelist() for secret in secrets if secret in backup.read(name)]
    assert "exists" in source.web.run("backup", tmp_path / "backup.zip", check=False).stderr


def test_restore_overwrites_nothing_unasked_or_from_a_bad_file(source, tmp_path):
    used = Embedded(tmp_path, **SEALED)
    arrange(used, "filled_cohort(2, 'own')")
    own = used.stored_files()

    with zipfile.ZipFile(source.backup) as backup:
        middle = (
            next(one for one in backup.infolist() if one.filename.startswith("files/")).header_offset + 500
        )
        with closing(sqlite3.connect(backup.extract("database.sqlite3", tmp_path))) as database, database:
            database.execute(
                "INSERT INTO django_migrations VALUES (999, 'cases', '9999_later', '2030-01-01')"
            )
        with zipfile.ZipFile(tmp_path / "later.zip", "w") as later:
            later.write(tmp_path / "database.sqlite3", "database.sqlite3")
            later.writestr("manifest.json", backup.read("manifest.json"))
    content = source.backup.read_bytes()
    (tmp_path / "cut.zip").write_bytes(content[:-1000])
    (tmp_path / "flipped.zip").write_bytes(
        content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]
    )
    mistyped = Product(used.web.home, READERSTUDY_BACKUP_PASSPHRASE="another passphrase")
    for product, arguments, cause in [
        (used.web, [source.backup], "--replace"),
        (mistyped, [source.backup, "--replace"], "not the backup's passphrase"),
        (used.web, [tmp_path / "cut.zip", "--replace"], "damaged"),
        (used.web, [tmp_path / "flipped.zip", "--replace"], "damaged"),
        (used.web, [tmp_path / "later.zip", "--replace"], "later version"),
    ]:
        refused = product.run("restore", *arguments, check=False)
        assert (refused.returncode, cause in refused.stderr) == (1, True), refused.stderr
        assert (used.query("SELECT slug FROM cases_cohort"), used.stored_files()) == ([("own",)], own)

    used.web.run("restore", source.backup, "--replace")
    assert exported(used.web, tmp_path / "export") == source.export
    assert not set(own) & set(used.stored_files())
    assert arrange(used, MATCHES) == "True\n"
