from typing import Any

from readerstudy.apps.audit import trail
from readerstudy.apps.command import HomeCommand
from readerstudy.errors import InputError


class Command(HomeCommand):
    help = "Checks that no entry of the audit trail was edited or removed."

    def handle(self, *args: Any, **options: Any) -> None:
        head = trail.current_head()
        if fault := trail.first_fault(head):
            raise InputError(f"The audit trail is not sound: {fault}.")
        self.stdout.write(f"The audit trail is sound: {head.length} entries, head {head.digest or 'empty'}.")
