"""What the tests of a whole installation start from."""

from uuid import UUID

from tests.support import exams
from tests.support.visitor import Visitor

PRELUDE = """
import io
from django.core.management import call_command
from tests.support.importing import cohort
from tests.support.studies import *
call_command("verify_audit", stdout=io.StringIO())  # Unlike the shell, it makes the database.
"""


def arrange(installation, code):
    return installation.web.python(PRELUDE + code)


def delivery(folder, patients, findings=0):
    """A zip of small exams, and a table with a finding for the first few."""
    numbers = [f"HOSPITAL{number:04}" for number in range(patients)]
    archive = exams.zipped(exams.write([image for one in numbers for image in exams.exam(one)], folder))
    lines = (f"{one},{exams.INSIDE},PZ,{place % 2}\n" for place, one in enumerate(numbers[:findings]))
    return archive, "patient,position,zone,truth\n" + "".join(lines)


def readers(installation):
    """Each one signed in, with the addresses of their cases."""
    rows = installation.query(
        "SELECT username, a.id FROM studies_assignment a JOIN studies_studyreader r ON r.id = reader_id "
        "JOIN accounts_user u ON u.id = user_id ORDER BY username, position"
    )
    return [
        (
            Visitor(installation.web.url).sign_in(name),
            [f"/read/cases/{UUID(str(pk))}/" for of, pk in rows if of == name],
        )
        for name in dict(rows)
    ]


def edit(number, score=3):
    answer = {"lesions": [{"zone": "PZ", "t2": score, "dwi": score}]}
    return {"writer": "tab", "number": number, "base": 0, "active_ms": 1000, "answer": answer}


def exported(product, folder):
    """Less the two files that name the audit trail's end, which each export moves."""
    product.run("export_study", "study", "--out", folder, "--unblind", "To compare exports")
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    return {name: content for name, content in files.items() if name not in ("README.txt", "results.xlsx")}
