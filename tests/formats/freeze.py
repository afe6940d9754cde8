"""`python -m tests.formats.freeze FOLDER` makes a home of this version there, with its backup and its export.

It holds one locked, aided study of noise images and scripted readers.
"""

import sys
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
    folder = Path(sys.argv[1])
    product = Product(folder / "home", READERSTUDY_PSEUDONYM_KEY="the tests' key")
    product.run("verify_audit")
    product.python(STUDY)
    product.run("export_study", "study", "--out", folder / "export")
    product.run("export_cases", "cohort", "--out", folder / "cases")
    product.run("backup", folder / "backup.zip")
