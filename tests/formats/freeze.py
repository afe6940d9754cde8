"""`python -m tests.formats.freeze N` keeps a home of this version as N.zip, with its backup and its export.

It holds one locked, aided study of noise images and scripted readers.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.support.product import Product

STUDY = """
from readerstudy.apps.conduct.locking import lock_study
from readerstudy.apps.reading.services import Edit, submit_correction
from readerstudy.apps.studies.services import close_study
from tests.support import designs, studies
study = designs.aided(readers=3)
for reader in study.readers.all():
    for own in reader.assignments.all():
        designs.read([own], 1 + (own.case.number * reader.number + own.arm_id) % 5)
another = designs.answer(1 + own.reading.revision.answer["lesions"][0]["t2"] % 5)
submit_correction(own, Edit(another, "w", 2, 1), "A slip")
close_study(study, studies.admin())
lock_study(study, studies.admin(), studies.PASSWORD)
studies.run_jobs()
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        product = Product(
            folder / "home", READERSTUDY_PSEUDONYM_KEY="the tests' key", READERSTUDY_SECRET_KEY="none"
        )
        product.run("verify_audit")
        product.python(STUDY)
        product.run("export_study", "study", "--out", folder / "export")
        product.run("export_cases", "cohort", "--out", folder / "cases")
        product.run("backup", folder / "backup.zip")
        shutil.rmtree(folder / "export" / "figures")
        shutil.make_archive(str(Path(__file__).with_name(sys.argv[1])), "zip", folder)
