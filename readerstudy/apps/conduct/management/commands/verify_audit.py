from argparse import ArgumentParser
from itertools import islice
from typing import Any

from readerstudy.apps.audit import trail
from readerstudy.apps.audit.models import Entry
from readerstudy.apps.command import HomeCommand
from readerstudy.errors import InputError

_FAULTS_SHOWN = 20


class Command(HomeCommand):
    help = "Checks the audit trail, and that readings and locked studies still match it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--head", dest="printed", metavar="DIGEST", help="From a lock, export or report.")

    def handle(self, *args: Any, printed: str | None, **options: Any) -> None:
        self.loading()
        from readerstudy.apps.conduct.verification import faults

        head = trail.current_head()
        found = list(islice(faults(head, self.progress), _FAULTS_SHOWN))
        if printed and not Entry.objects.filter(digest=printed.strip().lower()).exists():
            found.append("it does not hold the head that you gave, so its tail was cut or rewritten")
        if found:
            raise InputError("The audit trail is not sound: " + "; ".join(found) + ".")
        self.stdout.write(f"The audit trail is sound: {head.length} entries, head {head.digest or 'empty'}.")
