from dataclasses import dataclass

from django.db import models

from readerstudy.apps.cases.models import Series
from readerstudy.apps.studies.models import Arm, Assignment, Study
from readerstudy.imaging.roles import Role

YES_OR_NO = ("No", "Yes")
SEQUENCE_OF_ROLE = {
    Role.T2_AXIAL: "t2",
    Role.T2_SAGITTAL: "t2",
    Role.T2_CORONAL: "t2",
    Role.ADC: "dwi",
    Role.DWI: "dwi",
    Role.DCE: "dce",
    Role.KTRANS: "dce",
}


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    choices: tuple[str, ...]
    """From the least suspicious to the most, which makes the answer a score."""

    @property
    def is_yes_or_no(self) -> bool:
        return self.choices == YES_OR_NO


class ReadingForm(models.Model):
    """What a study shows its readers and asks of them. It is fixed once the study opens."""

    study = models.OneToOneField(Study, on_delete=models.CASCADE, related_name="reading_form")
    protocol = models.CharField(max_length=16, choices=Arm.Sequences, default=Arm.Sequences.MULTIPARAMETRIC)
    shows_age = models.BooleanField("Age", default=False)
    shows_psa = models.BooleanField("PSA", default=False)
    shows_volume = models.BooleanField("Prostate volume", default=False)
    shows_psa_density = models.BooleanField("PSA density", default=False)
    asks_confidence = models.BooleanField("Confidence of significant cancer, 0 to 100", default=False)
    asks_quality = models.BooleanField("Image quality", default=False)
    asks_comment = models.BooleanField("An optional comment", default=False)
    # [{"text", "choices"}]
    own_questions = models.JSONField(default=list)
    analysed_answer = models.CharField(max_length=16, default="category")

    @classmethod
    def of(cls, study: Study) -> "ReadingForm":
        """The defaults, unsaved, where the coordinator has changed nothing."""
        return cls.objects.filter(study=study).first() or cls(study=study)

    @property
    def questions(self) -> list[Question]:
        return [
            Question(f"q{number}", question["text"], tuple(question["choices"]))
            for number, question in enumerate(self.own_questions, 1)
        ]

    def shown_series(self, assignment: Assignment) -> list[Series]:
        is_biparametric = (assignment.arm.sequences or self.protocol) == Arm.Sequences.BIPARAMETRIC
        shown = ("t2", "dwi") if is_biparametric else ("t2", "dwi", "dce")
        return [
            one for one in assignment.case.exam.series.all() if SEQUENCE_OF_ROLE.get(Role(one.role)) in shown
        ]


class Revision(models.Model):
    """One state of an answer. Rows are only ever added."""

    assignment = models.ForeignKey(
        Assignment, on_delete=models.PROTECT, related_name="revisions", db_index=False
    )
    # The page's own count, so that the order of arrival does not matter.
    number = models.PositiveIntegerField()
    # The number of the revision before it, or 0. Of two writers who saw the same one, only one can follow it.
    follows = models.PositiveIntegerField(default=0)
    # Random for each opening of the case, which tells two tabs apart.
    writer = models.CharField(max_length=32)
    answer = models.JSONField()
    saved_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["assignment", "number"], name="revision_number_once"),
            models.UniqueConstraint(fields=["assignment", "follows"], name="revision_followed_once"),
        ]


class ActiveTime(models.Model):
    """The time spent on a case in one opening of it. It only grows, so a repeated report does no harm."""

    assignment = models.ForeignKey(Assignment, on_delete=models.PROTECT, related_name="active_times")
    writer = models.CharField(max_length=32)
    active_ms = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "writer"], name="time_once_a_writer")]


class Reading(models.Model):
    """The revision that was submitted or, after a correction, the one that replaced it."""

    assignment = models.OneToOneField(Assignment, on_delete=models.PROTECT, related_name="reading")
    revision = models.OneToOneField(Revision, on_delete=models.PROTECT, related_name="+")
    active_ms = models.PositiveBigIntegerField()
