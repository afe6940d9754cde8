import secrets
import uuid

from django.db import models

from readerstudy.apps.accounts.models import User
from readerstudy.apps.cases.models import Cohort, Exam, Finding
from readerstudy.apps.jobs.models import Job
from readerstudy.apps.predictions.models import TrainedModel
from readerstudy.apps.truth.models import DEFAULT_SIGNIFICANT_GRADE_GROUP


def new_seed() -> int:
    return secrets.randbelow(1_000_000)


class StudyManager(models.Manager["Study"]):
    def visible_to(self, user: User) -> models.QuerySet["Study"]:
        """The studies whose set-up, truth and results this person may see."""
        return self.all() if user.is_admin else self.filter(team=user)


class Study(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open", "Open for reading"
        CLOSED = "closed"
        LOCKED = "locked"

    class Task(models.TextChoices):
        SCORE = "score", "Score given findings"
        DETECT = "detect", "Find and mark lesions"

    title = models.CharField(max_length=150)
    slug = models.SlugField(max_length=150, unique=True, allow_unicode=True)
    task = models.CharField(max_length=16, choices=Task, default=Task.SCORE)
    instructions = models.TextField(blank=True, max_length=5000)
    status = models.CharField(max_length=16, choices=Status, default=Status.DRAFT)
    seed = models.PositiveIntegerField(default=new_seed)
    significant_grade_group = models.PositiveSmallIntegerField(default=DEFAULT_SIGNIFICANT_GRADE_GROUP)
    cohorts = models.ManyToManyField(Cohort, related_name="+")
    team = models.ManyToManyField(User, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    opened_at = models.DateTimeField(null=True)

    objects = StudyManager()

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.title

    @property
    def is_draft(self) -> bool:
        return self.status == self.Status.DRAFT

    @property
    def is_open(self) -> bool:
        return self.status == self.Status.OPEN

    @property
    def is_locked(self) -> bool:
        return self.status == self.Status.LOCKED

    def training_cases(self) -> models.QuerySet["StudyCase"]:
        return StudyCase.with_training.filter(study=self, is_training=True)

    def cases_and_training(self) -> models.QuerySet["StudyCase"]:
        return StudyCase.with_training.filter(study=self)

    @property
    def is_aided(self) -> bool:
        return self.arms.filter(is_aided=True).exists()

    def active_readers(self) -> models.QuerySet["StudyReader"]:
        return self.readers.filter(withdrawn_at=None)

    def patient_count(self) -> int:
        return self.cases.values("exam__patient").distinct().order_by().count()

    def exams(self) -> models.QuerySet[Exam]:
        return Exam.objects.filter(pk__in=self.cases.values("exam"))

    def findings(self) -> models.QuerySet[Finding]:
        return Finding.objects.filter(pk__in=self.cases.values("finding"))

    def simulation_notice(self) -> str:
        """What in this study is simulated, for every page and export to say; empty where nothing is."""
        of_phantoms = models.Q(model_readers__model__is_simulated=True) | models.Q(
            protocol__detector__is_simulated=True
        )
        parts = [
            (self.cases.filter(exam__is_simulated=True).exists(), "the exams are phantoms"),
            (self.readers.filter(is_simulated=True).exists(), "the readers are simulated"),
            (Study.objects.filter(of_phantoms, pk=self.pk).exists(), "a model was trained on phantoms"),
        ]
        simulated = "; ".join(text for applies, text in parts if applies)
        return f"Simulated data: {simulated}." if simulated else ""


class Arm(models.Model):
    """A condition under which cases are read. It is the modality of the ratings table.

    A study's first arm is its baseline.
    """

    class Sequences(models.TextChoices):
        MULTIPARAMETRIC = "multiparametric", "Multiparametric: T2, DWI and DCE"
        BIPARAMETRIC = "biparametric", "Biparametric: T2 and DWI"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="arms")
    name = models.CharField(max_length=40)
    is_aided = models.BooleanField(default=False)
    # Left empty, those of the reading form.
    sequences = models.CharField(max_length=16, choices=Sequences, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="arm_name_once")]


class AnalysedCases(models.Manager["StudyCase"]):
    def get_queryset(self) -> models.QuerySet["StudyCase"]:
        return super().get_queryset().filter(is_training=False)


class StudyCase(models.Model):
    """What one reading is about: a given finding or, where readers find lesions themselves, a whole exam."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="cases")
    number = models.PositiveIntegerField()
    exam = models.ForeignKey(Exam, on_delete=models.PROTECT, related_name="+")
    # A finding can be removed only while no open study has its exam.
    finding = models.ForeignKey(Finding, null=True, on_delete=models.CASCADE, related_name="+")
    # From 1, set on opening.
    block = models.PositiveSmallIntegerField(default=1)
    is_training = models.BooleanField(default=False)
    # For this study alone, since others may be locked on the truth as it was. Null if never amended.
    is_truth_reversed = models.BooleanField(null=True)
    # What a reader is told after submitting a training case, written on opening:
    # {"lines": [text], "marks": [{"position_lps_mm", "label"}]}.
    feedback = models.JSONField(default=dict)

    # The default, and so `study.cases`, leaves training cases out: none can slip into a result.
    objects = AnalysedCases()
    with_training = models.Manager["StudyCase"]()

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "is_training", "number"], name="case_number_once")
        ]

    def __str__(self) -> str:
        return self.label

    @property
    def label(self) -> str:
        return f"{'T' if self.is_training else 'C'}{self.number}"

    @property
    def subject_id(self) -> int:
        """Its finding's id or, without one, its exam's."""
        return self.finding_id or self.exam_id


class StudyReader(models.Model):
    class Group(models.TextChoices):
        EXPERIENCED = "experienced"
        INEXPERIENCED = "inexperienced"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="readers")
    user = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    group = models.CharField(max_length=16, choices=Group)
    years_of_experience = models.PositiveSmallIntegerField()
    is_simulated = models.BooleanField(default=False)
    # These three are set when the reader gets a seat. See `allocation.blocks.Seat`.
    block = models.PositiveSmallIntegerField(default=1)
    turn = models.PositiveSmallIntegerField(default=0)
    started_at = models.DateTimeField(null=True)
    # In a large study that has just opened, until a job has written it.
    awaits_worklist = models.BooleanField(default=False)
    withdrawn_at = models.DateTimeField(null=True)
    withdrawal_reason = models.CharField(max_length=500, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "user"], name="reader_once_a_study"),
            models.UniqueConstraint(fields=["study", "number"], name="reader_number_once"),
        ]

    @property
    def label(self) -> str:
        return f"R{self.number}"


class ModelReader(models.Model):
    """A model that scores a study's cases."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="model_readers")
    # What the ratings table calls it.
    name = models.CharField(max_length=40)
    model = models.ForeignKey(TrainedModel, on_delete=models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, null=True, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="model_name_once_a_study")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_busy(self) -> bool:
        return bool(self.job and self.job.is_active)


class Assignment(models.Model):
    """One case for one reader in one arm."""

    # Random, because serial ids would let a reader tell which cases belong together.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    reader = models.ForeignKey(StudyReader, on_delete=models.CASCADE, related_name="assignments")
    case = models.ForeignKey(StudyCase, on_delete=models.PROTECT, related_name="assignments")
    arm = models.ForeignKey(Arm, on_delete=models.PROTECT, related_name="+")
    # From 1, in the reader's own order.
    position = models.PositiveIntegerField()
    # From 1, or 0 for training. A washout parts a patient's readings in different sessions.
    session = models.PositiveSmallIntegerField(default=1)
    # A second reading of the case in the same arm, which serves agreement alone.
    is_repeat = models.BooleanField(default=False)
    # When anything of the case was last sent to the reader, if only ahead of time, or was submitted.
    seen_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(null=True)
    submitted_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["reader", "position"], name="position_once_a_reader")]
