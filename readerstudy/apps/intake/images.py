"""The import of images, for the page and the command alike."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from readerstudy.apps.accounts.models import User
from readerstudy.apps.cases.models import Cohort, Exam
from readerstudy.apps.cases.services import pseudonymiser, require_known_key
from readerstudy.apps.files import storage_fault
from readerstudy.apps.intake import placing
from readerstudy.apps.intake.completeness import remarks
from readerstudy.apps.intake.storing import store
from readerstudy.errors import InputError
from readerstudy.imaging.delivery import Delivery, Progress
from readerstudy.imaging.incoming import IncomingExam
from readerstudy.imaging.problems import Level, Problem
from readerstudy.imaging.sources import Files, Source


@dataclass
class Account:
    """Filled as the import goes, so that one which stops early still says what it did."""

    exam_ids: set[int] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class ImageImport:
    cohort: Cohort
    actor: User | None
    skip_damaged: bool = False
    """Imports an exam without its damaged series, where it would otherwise be refused whole."""
    account: Account = field(default_factory=Account)

    def run(self, sources: Sequence[Source], quarantine: Path, progress: Progress) -> Account:
        require_known_key()
        with (
            _errors_unquoted(),
            tempfile.TemporaryDirectory(dir=quarantine) as scratch,
            closing(Files(Path(scratch))) as files,
        ):
            delivery = Delivery(sources, files, pseudonymiser())
            for incoming in delivery.exams(progress):
                self._take(incoming)
            self.account.problems += delivery.problems()
        exams = Exam.objects.filter(pk__in=self.account.exam_ids).select_related("patient")
        for exam in exams.prefetch_related("series").iterator(chunk_size=10):
            self.account.problems += remarks(exam)
        return self.account

    def _take(self, incoming: IncomingExam) -> None:
        pseudonym = ""
        try:
            patient = placing.patient_for(self.cohort, incoming)
            pseudonym = patient.pseudonym
            if incoming.damage and not self.skip_damaged:
                raise InputError(
                    f"{' '.join(incoming.damage)} Nothing of it was imported. Export it again, or choose to "
                    "skip damaged series."
                )
            for damage in incoming.damage:
                incoming.report(Level.WARNING, f"{damage} It was skipped.")
            exam = placing.exam_for(self.cohort, patient, incoming)
            store(exam, incoming, self.actor)
            self.account.exam_ids.add(exam.pk)
        except InputError as refusal:
            incoming.report(Level.ERROR, str(refusal))
        self.account.problems += [replace(problem, pseudonym=pseudonym) for problem in incoming.problems]


@contextmanager
def _errors_unquoted() -> Iterator[None]:
    """An error that nobody foresaw may quote a header or a name, and it is about to be logged."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if fault := storage_fault(error):
            raise InputError(fault) from None
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror).with_traceback(error.__traceback__) from None
        raise RuntimeError(type(error).__name__).with_traceback(error.__traceback__) from None
