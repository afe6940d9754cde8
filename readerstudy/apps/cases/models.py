from itertools import accumulate

import numpy as np
from django.core.files.storage import default_storage
from django.db import models

from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.packing import unpack_slices
from readerstudy.imaging.roles import Role


class Cohort(models.Model):
    """Exams and findings imported from one site."""

    MAX_NAME_LENGTH = 100

    name = models.CharField(max_length=MAX_NAME_LENGTH)
    slug = models.SlugField(max_length=MAX_NAME_LENGTH, unique=True, allow_unicode=True)
    # Left empty, each exam's header says where it is from.
    site = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def simulation_notice(self) -> str:
        has_phantoms = self.exams.filter(is_simulated=True).exists()
        return "Simulated data: the exams are phantoms." if has_phantoms else ""


class Patient(models.Model):
    """One person at one site, in any number of cohorts."""

    key = models.CharField(max_length=64, unique=True)
    # Of the hospital number alone, which is all that a spreadsheet gives.
    number_key = models.CharField(max_length=64, db_index=True)
    pseudonym = models.CharField(max_length=20, unique=True)


class Exclusion(models.TextChoices):
    """A fixed list, because a typed reason could name the patient."""

    QUALITY = "quality", "Poor image quality"
    ARTEFACT = "artefact", "Hip prosthesis or other artefact"
    INCOMPLETE = "incomplete", "Incomplete protocol"
    TREATED = "treated", "Earlier treatment"
    NO_TRUTH = "no-truth", "No adequate reference standard"
    TEXT = "text", "Text in the images"
    DUPLICATE = "duplicate", "Duplicate exam"
    INELIGIBLE = "ineligible", "Otherwise not eligible"


class Exam(models.Model):
    cohort = models.ForeignKey(Cohort, on_delete=models.PROTECT, related_name="exams")
    patient = models.ForeignKey(Patient, on_delete=models.PROTECT, related_name="exams")
    uid = models.CharField(max_length=64)
    shifted_date = models.DateField(null=True)
    age_years = models.PositiveSmallIntegerField(null=True)
    psa_ng_ml = models.FloatField(null=True)
    prostate_volume_ml = models.FloatField(null=True)
    psa_density = models.FloatField(null=True)
    is_simulated = models.BooleanField(default=False)
    exclusion = models.CharField(max_length=16, choices=Exclusion, blank=True)
    # Set when a study opens with it: every reader must see the same images.
    is_frozen = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["cohort", "patient", "uid"], name="exam_once_a_cohort")
        ]

    @property
    def known_psa_density(self) -> float | None:
        """As imported or, failing that, from the imported PSA and volume."""
        if self.psa_density is None and self.psa_ng_ml is not None and self.prostate_volume_ml:
            return self.psa_ng_ml / self.prostate_volume_ml
        return self.psa_density

    def preferred_series(self) -> dict[Role, "Series"]:
        """The one series of each role that readers open on and models take: for DWI, the high b-value."""
        return {Role(series.role): series for series in self.series.all() if series.is_preferred}


class StoredVolume(models.Model):
    # Of the pixels alone, so it recognises the patient under another number or in another installation.
    fingerprint = models.CharField(max_length=64, db_index=True)
    size = models.JSONField()
    affine = models.JSONField()
    dtype = models.CharField(max_length=16)
    # Stored value x slope + intercept is the real value; for ADC, in 1e-6 mm2/s.
    slope = models.FloatField()
    intercept = models.FloatField()
    file = models.CharField(max_length=100)
    slice_lengths = models.JSONField()

    class Meta:
        abstract = True

    @property
    def grid(self) -> Grid:
        columns, rows, slices = self.size
        return Grid((columns, rows, slices), np.array(self.affine))

    def packed_slices(self) -> list[bytes]:
        with default_storage.open(self.file) as file:
            content = file.read()
        ends = accumulate(self.slice_lengths)
        return [content[end - length : end] for end, length in zip(ends, self.slice_lengths, strict=True)]

    def volume(self) -> Volume:
        columns, rows, _ = self.size
        voxels = unpack_slices(self.packed_slices(), self.dtype, rows, columns)
        return Volume(voxels, self.grid, self.slope, self.intercept)


class Series(StoredVolume):
    """One volume. A DICOM series with several b-values or phases gives several."""

    exam = models.ForeignKey(Exam, on_delete=models.CASCADE, related_name="series")
    uid = models.CharField(max_length=64)
    # The DICOM series number, which the b-values or phases of one acquisition share.
    number = models.IntegerField(null=True)
    role = models.CharField(max_length=16, choices=[(role.value, role.label) for role in Role])
    b_value = models.FloatField(null=True)
    # For a DCE phase, the time since the first.
    time_s = models.FloatField(null=True)
    is_preferred = models.BooleanField(default=False)
    attributes = models.JSONField(default=dict)

    class Meta:
        ordering = ["number", "time_s", "b_value", "id"]
        constraints = [models.UniqueConstraint(fields=["exam", "uid"], name="series_once_an_exam")]

    @property
    def label(self) -> str:
        b_value = "" if self.b_value is None else f" b {self.b_value:g}"
        time = "" if self.time_s is None else f" {self.time_s:.0f} s"
        return f"{Role(self.role).label}{b_value}{time}"


class AnatomyMask(StoredVolume):
    """An outline of the gland or its zones."""

    exam = models.ForeignKey(Exam, on_delete=models.CASCADE, related_name="anatomy_masks")
    kind = models.CharField(max_length=16)


class KeyDigest(models.Model):
    """The one row that tells which pseudonym key the patients were named with."""

    digest = models.CharField(max_length=64)


class Zone(models.TextChoices):
    PZ = "PZ", "Peripheral zone"
    TZ = "TZ", "Transition zone"
    AS = "AS", "Anterior stroma"
    CZ = "CZ", "Central zone"
    SV = "SV", "Seminal vesicle"


class Finding(models.Model):
    """A reference lesion's place. Whether it is cancer is the `truth` app's to know."""

    exam = models.ForeignKey(Exam, on_delete=models.CASCADE, related_name="findings")
    number = models.PositiveSmallIntegerField()
    position_lps_mm = models.JSONField()
    zone = models.CharField(max_length=2, choices=Zone)

    class Meta:
        ordering = ["exam_id", "number"]
        constraints = [models.UniqueConstraint(fields=["exam", "number"], name="finding_number_once")]
